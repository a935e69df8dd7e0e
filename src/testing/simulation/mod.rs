//! Deterministic simulation: writers, compactors, readers and expiry share one table through a store that fails
//! them, and the table is held to a model after each change. `docs/guarantees.md` describes it.
#![allow(clippy::unwrap_used, reason = "only tests run it")]

mod audit;
mod catalog;
mod files;
mod jobs;
mod model;
mod owner;
mod planning;
mod process;
mod rival;
mod variants;
mod workload;
mod world;
mod writers;

use std::sync::Mutex;

use self::audit::AuditedTable;
use self::jobs::{Form, Job, Output};
use self::planning::Planning;
use self::rival::{FENCED, REPLACED};
use self::variants::VARIANTS;
use self::workload::Workload;
use self::world::{FAULTS, Fault, Faults, Tally, World};
use super::{Random, for_each_seed};

#[test]
fn no_interleaving_or_fault_changes_the_rows() {
    play_all(2000, Workload::new, &[REPLACED, FENCED]);
}

#[test]
fn nor_does_any_behind_a_rest_catalog() {
    play_all(1000, |seed| Workload::new(seed).behind_catalog(), &[]);
}

#[test]
fn nor_does_any_beside_an_owner_who_edits_and_names_versions() {
    let workload = |seed| if seed % 4 == 0 { Workload::new(seed).behind_catalog() } else { Workload::new(seed) };
    let endings = owner::ERRANDS.map(|errand| format!("{errand}: done"));
    play_all(800, |seed| workload(seed).with_owner(), &endings.each_ref().map(String::as_str));
}

/// With the usual number of seeds, every fault and every way for a job to end must occur, and `events` too.
fn play_all(usual_seeds: u64, workload_of: impl Fn(u64) -> Workload + Sync, events: &[&str]) {
    let total = Mutex::new(Tally::new());
    let seeds = for_each_seed(usual_seeds, |seed| {
        let mut workload = workload_of(seed);
        workload.play();
        workload.world.table.clone().audit_end();
        let mut total = total.lock().unwrap();
        workload.world.tally.iter().for_each(|(event, count)| *total.entry(event.clone()).or_default() += count);
    });
    let total = total.into_inner().unwrap();
    println!("{seeds} seeds: {total:#?}");
    let endings = ["done", "conflict", "storage", "crash"];
    let endings = ["commit", "compact", "execute", "expire"].map(|job| endings.map(|end| format!("{job}: {end}")));
    // Expiry conflicts with a tag that is made meanwhile, and the workload makes none then.
    let endings = endings.concat().into_iter().filter(|event| event != "expire: conflict");
    let faults = FAULTS.iter().map(|fault| format!("{fault:?}"));
    for event in faults.chain(endings).chain(events.iter().map(ToString::to_string)) {
        assert!(seeds < usual_seeds || total.contains_key(&event), "no seed led to {event}");
    }
}

/// The same rival under a name that nothing waits for, which shows that the audit can see such a loss.
#[test]
#[should_panic(expected = "was replaced after")]
fn a_rename_that_nobody_waits_for_loses_a_commit() {
    for seed in 0..2000 {
        let mut workload = Workload::new(seed);
        workload.rival_name = Some("unannounced-{id}.{uuid}");
        workload.play();
    }
}

#[test]
fn a_seed_replays_request_for_request() {
    let trace = |seed| {
        let mut workload = Workload::new(seed);
        workload.play();
        workload.world.trace.clone()
    };
    for seed in 0..VARIANTS.len() as u64 {
        assert_eq!(trace(seed), trace(seed));
    }
    assert_ne!(trace(0), trace(VARIANTS.len() as u64));
}

#[test]
fn a_fault_at_any_request_leaves_a_table_that_a_second_run_finishes() {
    for_each_seed(VARIANTS.len() as u64 + 2, |seed| {
        let mut random = Random(seed);
        let mut table = AuditedTable::new(&VARIANTS[seed as usize % VARIANTS.len()], &mut random);
        table.has_catalog = seed >= VARIANTS.len() as u64;
        let mut world = World::new(table, random, Faults::None);
        let compact = Job::Compact { planning: Planning::usual(), verify: false };
        for round in 0..3 {
            let job = Job::new_write(&mut world.table.model, 0, &mut world.random);
            let write = job.write();
            let mut run = |job| if round < 2 { world.run_alone(job).unwrap().unwrap() } else { sweep(&mut world, job) };
            let Output::Messages(messages) = run(job) else { unreachable!() };
            run(Job::Commit { write, form: Form::Json, messages });
        }
        for job in [compact, Job::Expire { retain: 1 }] {
            sweep(&mut world, job);
        }
    });
}

/// Tries each fault at each request in turn on a copy of the table, and then runs the job on the table itself.
fn sweep(world: &mut World, job: Job) -> Output {
    for fault in [Fault::Crash, Fault::Refusal, Fault::LostReply, Fault::Cancel] {
        for before in 0.. {
            let mut copy = World::new(world.table.clone(), Random(before as u64), Faults::Once(fault, before));
            copy.run_alone(job.clone());
            if copy.faults != Faults::None {
                assert!(before > 0);
                break;
            }
            copy.run_alone(job.clone()).unwrap().expect("the second run failed");
            if fault == Fault::Crash {
                copy.table.clone().audit_end();
            }
        }
    }
    world.run_alone(job).unwrap().unwrap()
}
