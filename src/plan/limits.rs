//! Keeps a plan within a run's limits on bytes, tasks and requests, by choosing the tasks that gain most for each byte.

use super::estimate::estimate;
use super::requests::RequestModel;
use super::shrink::shrink;
use super::{BucketTask, ExecutionOptions, TaskEstimate};
use crate::collections::Arrange;
use crate::error::Result;
use crate::note::{Note, NoteCode};
use crate::table::TableState;

const MAX_NAMED: usize = 5;

#[derive(Clone, Copy)]
pub(super) struct Limits {
    pub(super) bytes: u64,
    pub(super) tasks: u64,
    /// For the tasks.
    pub(super) requests: u64,
    /// If requests are limited, those that go to reading the table and committing.
    pub(super) overhead: Option<u64>,
    pub(super) verifies: bool,
}

impl Limits {
    fn covers(&self, cost: &TaskEstimate) -> bool {
        cost.bytes <= self.bytes && cost.requests <= self.requests
    }
}

/// A task that is beyond the limits by itself is cut down. One that only exceeds what is left waits for a later run.
pub(super) fn choose<'a>(
    table: &TableState,
    execution: ExecutionOptions,
    limits: Limits,
    tasks: Vec<BucketTask<'a>>,
    notes: &mut Vec<Note>,
) -> Result<Vec<BucketTask<'a>>> {
    let model = RequestModel::new(table, execution)?;
    let cost_of = |task: &BucketTask| {
        let verifying = if limits.verifies { model.to_verify(task)? } else { 0 };
        estimate(table, task, execution).map(|cost| TaskEstimate { requests: cost.requests + verifying, ..cost })
    };
    let fits = |task: &BucketTask| cost_of(task).is_ok_and(|cost| limits.covers(&cost));
    let mut affordable = Vec::new();
    let mut stuck = Vec::new();
    let mut unfinished = 0;
    for task in tasks {
        let whole = cost_of(&task)?;
        if limits.covers(&whole) {
            affordable.push((whole, task));
        } else if let Some(part) = shrink(table, &task, &fits)? {
            affordable.push((cost_of(&part)?, part));
            unfinished += 1;
        } else {
            stuck.push((&task.bucket.directory, whole));
        }
    }
    affordable.arrange_by(|(a, _), (b, _)| benefit_per_byte(b).total_cmp(&benefit_per_byte(a)));
    let mut left = limits;
    let mut chosen = Vec::new();
    for (cost, task) in affordable {
        if left.tasks > 0 && left.covers(&cost) {
            left = Limits {
                bytes: left.bytes - cost.bytes,
                tasks: left.tasks - 1,
                requests: left.requests - cost.requests,
                ..left
            };
            chosen.push(task);
        } else {
            unfinished += 1;
        }
    }
    if unfinished > 0 {
        notes.push(Note::new(NoteCode::WorkRemains, "The budget leaves work for a later run."));
    }
    let mut too_low = |text: String| notes.push(Note::new(NoteCode::LimitsTooLow, text));
    for (directory, TaskEstimate { bytes, requests, .. }) in stuck.iter().take(MAX_NAMED) {
        too_low(format!(
            "No useful part of the work on {directory} fits the budget. All of it takes {bytes} bytes and about \
             {requests} requests."
        ));
    }
    if stuck.len() > MAX_NAMED {
        too_low(format!("The same holds for {} more buckets.", stuck.len() - MAX_NAMED));
    }
    if let Some(overhead) = limits.overhead.filter(|_| !stuck.is_empty()) {
        too_low(format!("Beside those, {overhead} requests are set aside for reading the table and committing."));
    }
    Ok(chosen)
}

fn benefit_per_byte(task: &TaskEstimate) -> f64 {
    task.benefit() / (task.bytes + 1) as f64
}
