//! Interleaves processes from a seed, over a store that fails them.

use std::collections::BTreeMap;

use super::audit::AuditedTable;
use super::files::{changes_files, commits, describe};
use super::jobs::{Job, Output};
use super::process::Process;
use super::rival::{Progress, Rival};
use crate::error::Result;
use crate::io::{Request, Response};
use crate::spec::paths::JOURNAL_PREFIX;
use crate::testing::Random;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Fault {
    /// The request fails, and has no effect.
    Refusal,
    /// The request and the next few fail, and have no effect.
    Outage,
    /// It fails, but has had its effect.
    LostReply,
    /// It fails, and has its effect some time later.
    LateEffect,
    /// The process dies. Each request that it had sent may yet have its effect.
    Crash,
    /// The user stops the job.
    Cancel,
    /// The process stands still while others come and go.
    Stall,
}

pub(super) const FAULTS: [Fault; 7] = {
    use Fault::*;
    [Refusal, Outage, LostReply, LateEffect, Crash, Cancel, Stall]
};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Faults {
    None,
    /// This many of a thousand requests meet a fault. Those that commit meet one far more often.
    Random(u64),
    /// One fault, at the request with this index.
    Once(Fault, usize),
}

/// How often each thing happened.
pub(super) type Tally = BTreeMap<String, u64>;

/// A job that has ended; without a result, it crashed.
pub(super) type Ending = (Job, Option<Result<Output>>);

/// A request that nobody waits for any more.
struct Late {
    request: Request,
    /// Its process's number, and that job's write.
    sender: (usize, Option<usize>),
}

pub(super) struct World {
    pub(super) table: AuditedTable,
    pub(super) random: Random,
    pub(super) faults: Faults,
    pub(super) tally: Tally,
    pub(super) trace: Vec<String>,
    processes: Vec<Process>,
    late: Vec<Late>,
    current: usize,
    begun: usize,
    ended: usize,
}

impl World {
    pub(super) fn new(table: AuditedTable, random: Random, faults: Faults) -> Self {
        let (tally, trace, processes, late) = Default::default();
        Self { table, random, faults, tally, trace, processes, late, current: 0, begun: 0, ended: 0 }
    }

    pub(super) fn running(&self) -> impl Iterator<Item = &Job> {
        self.processes.iter().map(|process| &process.job)
    }

    pub(super) fn awake(&self) -> usize {
        self.processes.iter().filter(|process| process.wakes_at <= self.ended).count()
    }

    pub(super) fn is_idle(&self) -> bool {
        self.processes.is_empty() && self.late.is_empty()
    }

    /// The writes that may still land without another job being begun.
    pub(super) fn open_writes(&self) -> impl Iterator<Item = usize> {
        self.running().filter_map(Job::write).chain(self.late.iter().filter_map(|late| late.sender.1))
    }

    pub(super) fn has_late_requests(&self) -> bool {
        !self.late.is_empty()
    }

    pub(super) fn has_rival(&self) -> bool {
        self.processes.iter().any(|process| process.rival.is_some())
    }

    pub(super) fn begin(&mut self, job: Job) {
        self.begin_as(job, None);
    }

    pub(super) fn begin_as(&mut self, job: Job, rival: Option<Rival>) {
        self.begun += 1;
        self.trace.push(format!("#{} begins to {} {}", self.begun, job.name(), job.details()));
        self.processes.push(Process::new(self.begun, job, rival, &self.table));
    }

    /// Runs a job with no other, and lets its late requests arrive.
    pub(super) fn run_alone(&mut self, job: Job) -> Option<Result<Output>> {
        self.begin(job);
        let mut result = None;
        while !self.is_idle() {
            result = self.tick().and_then(|(_, result)| result).or(result);
        }
        result
    }

    /// One step of a process, or one request.
    pub(super) fn tick(&mut self) -> Option<Ending> {
        if !self.late.is_empty() && (self.processes.is_empty() || self.random.chance(1)) {
            let which = self.random.below(self.late.len() as u64) as usize;
            let Late { request, sender: (number, write) } = self.late.swap_remove(which);
            self.trace.push(format!("#{number} {} arrives late", describe(&request)));
            let (_, committed) = self.table.serve(request, write);
            self.processes.iter_mut().find(|process| process.number == number)?.committed.extend(committed);
            return None;
        }
        let at = self.pick_process()?;
        let process = &mut self.processes[at];
        if !process.can_step() || !process.requests.is_empty() && self.random.chance(70) {
            return self.serve_one(at);
        }
        let result = process.step(self.table.files.now_millis)?;
        let outcome = result.as_ref().map_or_else(|error| error.kind().code(), |_| "done");
        let cause = result.as_ref().err().map(ToString::to_string).unwrap_or_default();
        self.trace.push(format!("#{} ends: {outcome} {cause}", process.number));
        process.assert_truthful(&result, &self.table);
        if result.is_ok() {
            let repeated = process.job.write().and_then(|write| self.table.model.writes[write].landed_in);
            let reported = process.committed.iter().copied().chain(repeated);
            self.table.acknowledged = reported.fold(self.table.acknowledged, i64::max);
        }
        Some((self.end(at, outcome).job, Some(result)))
    }

    /// A process tends to keep its turn, so that some get far ahead of others.
    fn pick_process(&mut self) -> Option<usize> {
        self.ended = self.ended.max(self.processes.iter().map(|process| process.wakes_at).min()?);
        while self.processes.get(self.current).is_none_or(|process| process.wakes_at > self.ended)
            || self.random.chance(12)
        {
            self.current = self.random.below(self.processes.len() as u64) as usize;
        }
        Some(self.current)
    }

    fn serve_one(&mut self, at: usize) -> Option<Ending> {
        let which = self.random.below(self.processes[at].requests.len() as u64) as usize;
        let process = &self.processes[at];
        if process.rival.is_some() && matches!(process.requests[which].1, Request::CreateIfAbsent { .. }) {
            return self.serve_rename(at, which);
        }
        let fault = self.draw_fault(at, which);
        let process = &mut self.processes[at];
        let (id, request) = process.requests.swap_remove(which);
        let write = process.job.write();
        let note = fault.map(|fault| format!("{fault:?}"));
        self.trace.push(format!("#{} {} {}", process.number, describe(&request), note.as_deref().unwrap_or_default()));
        note.into_iter().for_each(|note| *self.tally.entry(note).or_default() += 1);
        if let Request::Put { path, .. } = &request {
            process.written.push(path.clone());
            let may_fail = matches!(fault, Some(Fault::Refusal | Fault::Outage | Fault::LateEffect));
            self.table.may_keep_unused_files |= may_fail && path.contains(JOURNAL_PREFIX);
        }
        let mut answer = Response::Failed("a simulated fault".into());
        match fault {
            Some(Fault::Crash) => {
                let process = self.end(at, "crash");
                let sent = process.requests.into_iter().map(|(_, request)| request).chain([request]);
                let arriving = sent.filter(|request| changes_files(request) && self.random.chance(50));
                self.late.extend(arriving.map(|request| Late { request, sender: (process.number, write) }));
                return Some((process.job, None));
            }
            Some(Fault::Stall) => {
                process.wakes_at = self.ended + 1 + self.random.below(16) as usize;
                process.requests.push((id, request));
                return None;
            }
            Some(Fault::Refusal) => {}
            Some(Fault::Outage) => process.outage = 1 + self.random.below(8),
            Some(Fault::LateEffect) => self.late.push(Late { request, sender: (process.number, write) }),
            Some(Fault::LostReply) => process.committed.extend(self.table.serve(request, write).1),
            Some(Fault::Cancel) | None => {
                let (response, committed) = self.table.serve(request, write);
                process.committed.extend(committed);
                answer = response;
            }
        }
        if fault == Some(Fault::Cancel) {
            process.cancel();
        }
        if fault == Some(Fault::LostReply) && matches!(self.faults, Faults::Random(_)) && self.random.chance(30) {
            process.wakes_at = self.ended + 1 + self.random.below(16) as usize;
        }
        process.has_met_fault |= matches!(answer, Response::Failed(_));
        process.answers.push((id, answer));
        None
    }

    /// One step of what a rival does in place of a create-if-absent. Between any two it may stall or die.
    fn serve_rename(&mut self, at: usize, which: usize) -> Option<Ending> {
        let process = &mut self.processes[at];
        let (id, Request::CreateIfAbsent { path, bytes }) = &process.requests[which] else { unreachable!() };
        let id = *id;
        let rival = process.rival.as_mut().unwrap();
        let Progress { note, replaced, committed, answer } =
            rival.advance(&mut self.table, &mut self.random, path, bytes, process.job.write())?;
        self.trace.push(format!("#{} {path}: {note}", process.number));
        *self.tally.entry(note.into()).or_default() += 1;
        for other in self.processes.iter_mut().filter(|other| replaced.is_some_and(|id| other.committed.contains(&id)))
        {
            other.committed.retain(|id| Some(*id) != replaced);
            other.was_replaced = true;
        }
        let process = &mut self.processes[at];
        process.committed.extend(committed);
        if let Some(answer) = answer {
            process.requests.swap_remove(which);
            process.answers.push((id, answer));
        } else if self.random.chance(3) {
            return Some((self.end(at, "crash").job, None));
        } else if self.random.chance(10) {
            process.wakes_at = self.ended + 1 + self.random.below(4) as usize;
        }
        None
    }

    fn draw_fault(&mut self, at: usize, which: usize) -> Option<Fault> {
        let process = &mut self.processes[at];
        let request = &process.requests[which].1;
        match self.faults {
            _ if matches!(request, Request::Wait { .. }) => None,
            _ if process.outage > 0 => {
                process.outage -= 1;
                Some(Fault::Refusal)
            }
            Faults::None => None,
            Faults::Random(permille) => (self.random.below(1000) < if commits(request) { 350 } else { permille })
                .then(|| *self.random.pick(&FAULTS)),
            Faults::Once(fault, before) => {
                self.faults = before.checked_sub(1).map_or(Faults::None, |before| Faults::Once(fault, before));
                (before == 0).then_some(fault)
            }
        }
    }

    fn end(&mut self, at: usize, outcome: &str) -> Process {
        let process = self.processes.remove(at);
        *self.tally.entry(format!("{}: {outcome}", process.job.name())).or_default() += 1;
        self.ended += 1;
        process
    }
}

impl Drop for World {
    fn drop(&mut self) {
        if std::thread::panicking()
            && std::env::var_os("LITHIFY_SEED").is_some()
            && std::env::var_os("LITHIFY_SEEDS").is_none()
        {
            eprintln!("{}\n{}", self.table.model.variant.name, self.trace.join("\n"));
        }
    }
}
