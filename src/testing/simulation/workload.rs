//! Decides which jobs begin, and what follows from each that ends.

use super::audit::AuditedTable;
use super::jobs::{Form, Job, Output};
use super::owner;
use super::planning::Planning;
use super::rival::{Rival, TEMPORARY_NAMES};
use super::variants::VARIANTS;
use super::world::{Ending, Faults, World};
use crate::message::CommitMessage;
use crate::testing::Random;

const FRESH_JOBS: usize = 14;

pub(super) struct Workload {
    pub(super) world: World,
    /// Jobs that earlier ones have led to.
    backlog: Vec<Job>,
    most_awake: usize,
    /// The fewest snapshots that an expiry keeps; `None` for no expiry.
    least_retained: Option<u32>,
    /// Whether the number of buckets has changed, after which writes are refused.
    is_rescaled: bool,
    /// Whether some jobs are those of the table's owner.
    has_owner: bool,
    /// If some commits are made by a writer that checks and then renames, the name of its temporary files.
    pub(super) rival_name: Option<&'static str>,
}

impl Workload {
    pub(super) fn new(seed: u64) -> Self {
        let mut random = Random(seed);
        let table = AuditedTable::new(&VARIANTS[seed as usize % VARIANTS.len()], &mut random);
        let faults = *random.pick(&[Faults::None, Faults::Random(0), Faults::Random(5), Faults::Random(25)]);
        let most_awake = 1 + random.below(4) as usize;
        let least_retained = *random.pick(&[None, Some(1), Some(1), Some(2)]);
        let rival_name = Some(*random.pick(&TEMPORARY_NAMES)).filter(|_| random.chance(50));
        Self {
            world: World::new(table, random, faults),
            backlog: Vec::new(),
            most_awake,
            least_retained,
            is_rescaled: false,
            has_owner: false,
            rival_name,
        }
    }

    /// The same with every job behind a REST catalog, which renames nothing over a snapshot.
    pub(super) fn behind_catalog(mut self) -> Self {
        self.world.table.has_catalog = true;
        Self { rival_name: None, ..self }
    }

    /// The same with an owner who changes the rows, the schema, the tags and the branches.
    pub(super) fn with_owner(self) -> Self {
        Self { has_owner: true, rival_name: None, ..self }
    }

    pub(super) fn play(&mut self) {
        self.seed_history();
        let mut fresh = FRESH_JOBS;
        while fresh > 0 || !self.backlog.is_empty() || !self.world.is_idle() {
            let awake = self.world.awake();
            if awake == 0 || awake < self.most_awake && self.world.random.chance(10) {
                if !self.backlog.is_empty() && (fresh == 0 || self.world.random.chance(75)) {
                    let job = self.take_from_backlog();
                    // Two such writers can replace each other's commits, so there is one at a time.
                    let may_rename = matches!(job, Job::Commit { .. }) && !self.world.has_rival();
                    let rival = self.rival_name.filter(|_| may_rename && self.world.random.chance(60));
                    self.world.begin_as(job, rival.map(Rival::new));
                } else if fresh > 0 {
                    fresh -= 1;
                    self.begin_fresh(fresh);
                }
            }
            if let Some(ending) = self.world.tick() {
                self.follow(ending);
            }
        }
    }

    /// Some tables begin with several levels, or with files whose keys lie apart, which few jobs would seldom give.
    fn seed_history(&mut self) {
        let world = &mut self.world;
        let faults = std::mem::replace(&mut world.faults, Faults::None);
        let deepens = world.random.chance(55);
        let rounds = *world.random.pick(if deepens { &[0, 2, 3] } else { &[0, 3, 4] });
        if !deepens && rounds > 0 {
            world.table.model.most_rows = 1;
        }
        for _ in 0..rounds {
            let lane = world.random.below(world.table.model.variant.lanes());
            let job = Job::new_write(&mut world.table.model, lane, &mut world.random);
            let write = job.write();
            let Output::Messages(messages) = world.run_alone(job).unwrap().unwrap() else { unreachable!() };
            world.run_alone(Job::Commit { write, form: Form::Json, messages }).unwrap().unwrap();
            if deepens {
                world.run_alone(Job::Compact { planning: Planning::newest(), verify: false }).unwrap().unwrap();
            }
        }
        // Rivals that plan from the same snapshot.
        for _ in 0..if deepens { 0 } else { rounds } {
            let job = Job::Plan(Planning::blind(&mut self.world.random));
            let result = self.world.run_alone(job.clone());
            self.follow((job, result));
        }
        self.world.faults = faults;
    }

    /// What happens behind lithify's back.
    fn meddle(&mut self, jobs_left: usize) {
        let is_writing = self.world.running().any(|job| matches!(job, Job::Write { .. }));
        if jobs_left < 6
            && !is_writing
            && self.world.table.model.variant.has_fixed_buckets()
            && self.world.random.chance(3)
        {
            self.world.trace.push("the table is rescaled".into());
            self.world.table.rescale();
            self.is_rescaled = true;
        }
        let has_rival = self.world.has_rival();
        let is_expiring = self.world.running().any(|job| matches!(job, Job::Expire { .. }));
        let World { table, random, trace, .. } = &mut self.world;
        if !table.model.has_last_column && random.chance(4) {
            trace.push("a column is added".into());
            table.add_last_column();
        }
        // As in Java, an expiry does not see a tag that is made while it runs, nor a tag a pending rename.
        if !is_expiring && !has_rival && random.chance(3) {
            trace.push("the newest snapshot is tagged".into());
            table.tag_newest();
        }
    }

    fn begin_fresh(&mut self, jobs_left: usize) {
        if !self.has_owner {
            self.meddle(jobs_left);
        }
        // An edit is drawn from the newest rows, which a rival may be about to replace.
        let may_write = !(self.is_rescaled || self.world.has_rival() && self.world.table.model.variant.has_edits());
        let free_lane = self.free_lane().filter(|_| may_write);
        let World { table, random, .. } = &mut self.world;
        let planning = Planning::draw(table.model.variant, random);
        let draw = if jobs_left + 2 >= FRESH_JOBS { 0 } else { random.below(100) };
        let errand = (self.has_owner && draw > 0 && random.chance(45)).then(|| owner::draw(table, free_lane, random));
        let job = errand.flatten().unwrap_or_else(|| match (draw, free_lane, self.least_retained) {
            (0..42, Some(lane), _) => Job::new_write(&mut table.model, lane, random),
            (42..58, _, Some(least)) => Job::Expire { retain: least + u32::from(random.chance(25)) },
            (58..60, ..) => Job::Clean,
            (60..65, ..) => Job::Read,
            (65..80, ..) => Job::Plan(planning),
            _ => Job::Compact { planning, verify: random.chance(15) },
        });
        let beside_removal = self.world.running().any(Job::removes_versions);
        if !self.would_race(&job) {
            self.world.table.may_keep_unused_files |= self.has_owner && beside_removal && job.removes_versions();
            self.world.begin(job);
        }
    }

    /// As in Java, a tag is safe from an expiry beside it only if its maker lives to check that.
    fn would_race(&self, job: &Job) -> bool {
        let is_unsettled = self.has_owner && self.world.has_late_requests();
        job.names_a_version() && (is_unsettled || self.world.running().any(Job::removes_versions))
            || job.removes_versions() && (is_unsettled || self.world.running().any(Job::names_a_version))
    }

    fn free_lane(&mut self) -> Option<u64> {
        let model = &self.world.table.model;
        let open = self.world.open_writes().chain(self.backlog.iter().filter_map(Job::write));
        let replaceable = Some(model.newest()).filter(|_| self.world.has_rival());
        let unsettled =
            open.map(|write| &model.writes[write]).filter(|write| [None, replaceable].contains(&write.landed_in));
        let (busy, lanes): (Vec<u64>, _) = (unsettled.filter_map(|write| write.lane).collect(), model.variant.lanes());
        let first = self.world.random.below(lanes);
        (first..first + lanes).map(|lane| lane % lanes).find(|lane| !busy.contains(lane))
    }

    /// Now and then, a write's messages and a compaction's are committed in one call.
    fn take_from_backlog(&mut self) -> Job {
        let mut job = self.backlog.swap_remove(self.world.random.below(self.backlog.len() as u64) as usize);
        if let Job::Commit { write: Some(_), messages, .. } = &mut job
            && messages.iter().all(|message| message.compact_increment.is_empty())
            && let Some(Job::Commit { write: None, messages: compacted, .. }) = self.backlog.last()
            && self.world.random.chance(30)
        {
            messages.extend_from_slice(compacted);
        }
        job
    }

    fn follow(&mut self, (job, result): Ending) {
        let random = &mut self.world.random;
        match (result, job) {
            (Some(Ok(Output::Plan(plan))), _) if plan.tasks.is_empty() => {}
            (Some(Ok(Output::Plan(plan))), _) => {
                for tasks in plan.tasks.chunks(*random.pick(&[1, usize::MAX])) {
                    let mut share = plan.clone();
                    share.tasks = tasks.to_vec();
                    self.deliver(Job::Execute(share));
                }
            }
            (Some(Ok(Output::Messages(messages))), job) => self.deliver_messages(job.write(), messages),
            (Some(Ok(_)), job @ Job::Commit { .. }) if random.chance(12) => self.backlog.push(job),
            (None | Some(Err(_)), job @ Job::Commit { .. }) if random.chance(65) => self.backlog.push(job),
            _ => {}
        }
    }

    fn deliver_messages(&mut self, write: Option<usize>, messages: Vec<CommitMessage>) {
        let oldest = if self.has_owner || self.world.table.model.variant.needs_start_snapshot() { 14 } else { 12 };
        let form = *self.world.random.pick(&[Form::Json, Form::Json, Form::Json, Form::Java(oldest), Form::Java(14)]);
        if !messages.is_empty() {
            self.deliver(Job::Commit { write, form, messages });
        }
    }

    /// Queues the job at least once, as a message queue delivers.
    fn deliver(&mut self, job: Job) {
        self.backlog.extend(self.world.random.chance(12).then(|| job.clone()));
        self.backlog.push(job);
    }
}
