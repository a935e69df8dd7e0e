//! One running job, and what it may truthfully report at its end.

use super::audit::AuditedTable;
use super::jobs::{Job, Output};
use super::model::Manner;
use super::owner::Errand;
use super::rival::Rival;
use crate::error::{Error, ErrorKind, Result};
use crate::io::{Operation, Request, RequestId, Response, Step};

pub(super) struct Process {
    pub(super) number: usize,
    pub(super) job: Job,
    /// Set if the job publishes its snapshots by renaming, as Java and pypaimon do.
    pub(super) rival: Option<Rival>,
    operation: Operation<'static, Output>,
    pub(super) requests: Vec<(RequestId, Request)>,
    pub(super) answers: Vec<(RequestId, Response)>,
    is_blocked: bool,
    /// The job is stalled until this number of jobs have ended.
    pub(super) wakes_at: usize,
    /// The number of its next requests that fail.
    pub(super) outage: u64,
    pub(super) has_met_fault: bool,
    is_cancelled: bool,
    pub(super) written: Vec<String>,
    pub(super) committed: Vec<i64>,
    /// A rival has replaced a snapshot of its own, whose files it must then leave.
    pub(super) was_replaced: bool,
    /// The table's newest snapshot, changes and removals when the job's work began.
    began: (i64, u64, u64),
}

impl Process {
    pub(super) fn new(number: usize, job: Job, rival: Option<Rival>, table: &AuditedTable) -> Self {
        let work = job.clone();
        let seed = (i128::from(table.files.now_millis) << 32 | number as i128).to_le_bytes();
        let setting = if table.has_catalog { super::catalog::setting() } else { Default::default() };
        Self {
            number,
            job,
            rival,
            operation: Operation::new(setting, seed, async move |io, _| {
                work.run(crate::ops::enter::resolve(io).await?).await
            }),
            requests: Vec::new(),
            answers: Vec::new(),
            is_blocked: false,
            wakes_at: 0,
            outage: 0,
            has_met_fault: false,
            is_cancelled: false,
            written: Vec::new(),
            committed: Vec::new(),
            was_replaced: false,
            began: (table.model.newest(), table.changes, table.removals),
        }
    }

    pub(super) fn can_step(&self) -> bool {
        !self.is_blocked || !self.answers.is_empty()
    }

    pub(super) fn cancel(&mut self) {
        self.operation.cancel();
        self.is_cancelled = true;
    }

    /// The result, once there is one.
    pub(super) fn step(&mut self, now_millis: i64) -> Option<Result<Output>> {
        match self.operation.step(now_millis, std::mem::take(&mut self.answers)) {
            Step::Done(result) => {
                assert!(self.requests.is_empty(), "a job ended with requests outstanding");
                return Some(result);
            }
            Step::Running { requests, blocked, .. } => {
                self.requests.extend(requests.into_iter().map(|call| (call.id, call.request)));
                self.is_blocked = blocked;
            }
        }
        assert!(self.can_step() || !self.requests.is_empty(), "a job waits for nothing");
        None
    }

    pub(super) fn assert_truthful(&self, result: &Result<Output>, table: &AuditedTable) {
        match result {
            Err(error) => self.assert_explained(error, table),
            Ok(Output::Rows(snapshot, rows)) => {
                assert!(
                    *snapshot >= self.began.0,
                    "a reader got snapshot {snapshot}, which was outdated when it began"
                );
                // A reader does not wait, and may have seen the snapshot that was there first.
                if !table.replaced.contains(snapshot) {
                    table.model.assert_visible(*snapshot, rows.clone());
                }
            }
            Ok(Output::Committed(id)) if matches!(self.job, Job::Compact { .. }) && table.removals == self.began.2 => {
                assert_eq!(self.committed, [*id], "a compaction reports a commit that it did not make");
            }
            Ok(Output::Committed(_)) => {}
            Ok(_) if matches!(self.job, Job::Own { .. }) => self.assert_errand_done(table),
            Ok(_) => assert_eq!(self.committed, [0; 0], "a job does not report its commit"),
        }
        if let (Ok(_), Job::Commit { write: Some(write), .. }) = (result, &self.job) {
            assert!(table.model.writes[*write].landed_in.is_some(), "a commit succeeded, but its rows are lost");
        }
    }

    fn assert_errand_done(&self, table: &AuditedTable) {
        let (Job::Own { write: Some(write), errand }, model) = (&self.job, &table.model) else { return };
        let is_done = model.writes[*write].landed_in.is_some()
            || (self.began.0..=model.newest()).any(|id| model.reflects(id, *write));
        assert!(is_done, "the job succeeded, but no snapshot shows it");
        if let Errand::Erase(_) = errand {
            let holder = table.kept_versions().find(|id| *id <= self.began.0 && !model.reflects(*id, *write));
            assert_eq!(holder, None, "a snapshot that holds erased rows is left");
        }
    }

    /// What is refused because of the state that other jobs have left.
    fn is_fair_refusal(&self, message: &str, table: &AuditedTable) -> bool {
        let is_rescaled = table.model.writes.iter().any(|write| write.manner == Manner::Rescale);
        match &self.job {
            Job::Own { errand: Errand::Rollback(id), .. } => {
                table.files.get(&crate::spec::paths::snapshot(*id)).is_none() || message.contains("expired")
            }
            Job::Own { write: None, .. } => {
                ["exists", "there is no", "no snapshot"].iter().any(|cause| message.contains(cause))
            }
            _ => is_rescaled && message.contains("buckets"),
        }
    }

    /// A job may fail only because of a fault that was injected, or of what another job did.
    fn assert_explained(&self, error: &Error, table: &AuditedTable) {
        let is_staged = matches!(self.job, Job::Execute(_) | Job::Commit { .. });
        let is_explained = match error.kind() {
            ErrorKind::Storage => self.has_met_fault,
            ErrorKind::Aborted => self.is_cancelled,
            ErrorKind::Conflict => {
                is_staged || table.changes > self.began.1 || self.job.removes_versions() || self.job.names_a_version()
            }
            ErrorKind::InvalidInput | ErrorKind::Unsupported => self.is_fair_refusal(&error.to_string(), table),
            ErrorKind::Corrupt if matches!(self.job, Job::Expire { .. } | Job::Clean) => false,
            ErrorKind::Corrupt => table.removals > self.began.2 && error.to_string().contains("missing"),
            _ => false,
        };
        assert!(is_explained, "nothing explains the error {error:?}");
        let hint = error.hint().unwrap_or_default();
        if hint.starts_with("Nothing was committed") || error.kind() == ErrorKind::Aborted && hint.is_empty() {
            // The owner's jobs may compact first, which changes no row.
            let is_compaction = |id: &&i64| matches!(self.job, Job::Own { write: Some(write), .. } if table.model.writes[write].landed_in != Some(**id));
            let committed = self.committed.iter().find(|id| !is_compaction(id));
            assert_eq!(committed, None, "a job that committed says that it did not: {error:?}");
        }
        let tidies_up = matches!(self.job, Job::Write { .. } | Job::Compact { .. } | Job::Execute(_));
        if tidies_up
            && !self.has_met_fault
            && !self.was_replaced
            && !hint.contains("may or may not")
            && self.committed.is_empty()
        {
            let left = self.written.iter().find(|path| table.files.get(path).is_some());
            assert_eq!(left, None, "a job that failed left a file behind");
        }
    }
}
