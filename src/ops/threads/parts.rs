//! Gives a task that outweighs a thread's share several threads, each with a range of its keys.

use std::cmp::Reverse;

use super::{Sharing, balance, bytes_of, count, execute, share_of};
use crate::collections::Arrange;
use crate::compact::{Compaction, RunOptions};
use crate::error::Result;
use crate::io::{Io, TableView};
use crate::message::CommitMessage;
use crate::ops::{Hooks, Share};

impl<H: Hooks> Sharing<'_, H> {
    /// `None`, with nothing done, if no task gains by being split.
    pub(super) async fn run_in_parts(
        &self,
        io: &Io,
        compaction: &Compaction,
        run: RunOptions,
        table: &Option<TableView>,
    ) -> Result<Option<Vec<CommitMessage>>> {
        let plan = &compaction.plan;
        let threads = count(self.wanted, plan, usize::MAX, run, self.hooks).await?;
        if threads <= 1 {
            return Ok(None);
        }
        let sizes = Vec::from_iter(plan.tasks.iter().map(bytes_of));
        let counts = part_counts(&sizes, &compaction.most_parts(io, run)?, threads);
        if counts.iter().all(|count| *count == 1) {
            return Ok(None);
        }
        let mut loads = Vec::new();
        let mut parts = Vec::new();
        let mut whole = Vec::new();
        for (task, own) in plan.tasks.iter().zip(compaction.split(io, run, &counts).await?) {
            loads.extend(own.iter().map(|_| (bytes_of(task) / own.len() as u64, vec![task.clone()])));
            whole.extend(own.is_empty().then(|| task.clone()));
            parts.extend(own);
        }
        let threads = threads.min(parts.len() + whole.len());
        loads.resize(threads, (0, Vec::new()));
        let mut parts = parts.into_iter();
        let share = |tasks| Share { part: parts.next(), ..share_of(plan, tasks, run, threads, table) };
        let shares = balance(whole, loads, bytes_of).into_iter().map(share).collect();
        let messages = execute(io, compaction, shares, self.hooks).await?;
        compaction.join_parts(&counts, &messages).map(Some)
    }
}

/// A task gets as many parts as it has shares of the bytes. No thread gets two.
fn part_counts(sizes: &[u64], most_parts: &[usize], threads: usize) -> Vec<usize> {
    let total: f64 = sizes.iter().map(|size| *size as f64).sum();
    let mut largest_first = Vec::from_iter(0..sizes.len());
    largest_first.arrange_by_key(|task| Reverse(sizes[*task]));
    let mut counts = vec![1; sizes.len()];
    let mut free = threads;
    for task in largest_first {
        let shares = (sizes[task] as f64 / total * threads as f64).round() as usize;
        let count = shares.min(most_parts[task]).min(free);
        if count > 1 {
            counts[task] = count;
            free -= count;
        }
    }
    counts
}

#[test]
fn only_tasks_that_outweigh_a_share_are_split_and_never_among_more_threads_than_there_are() {
    assert_eq!(part_counts(&[1, 99], &[9, 9], 2), [1, 2]);
    assert_eq!(part_counts(&[50, 50], &[9, 9], 2), [1, 1]);
    assert_eq!(part_counts(&[50, 50], &[9, 9], 5), [3, 2]);
    assert_eq!(part_counts(&[100], &[3], 64), [3]);
    assert_eq!(part_counts(&[0], &[1], 4), [1]);
}
