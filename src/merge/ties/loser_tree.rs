//! The order in which Java's default sort engine, a tournament among the runs, gives records that tie.
//!
//! Each match merges the records of a key from two groups of runs. Its first tie goes to the side that has waited
//! longer, and each further one to the side that gave the record before. So one bit for each match is enough, and the
//! tournament itself need not be played.

use super::Round;
use crate::column::RowRef;

/// Node 1 is the final, the sides of node `n` are `2n` and `2n + 1`, and run `r` is node `runs + r`.
pub(super) struct LoserTree {
    runs: usize,
    /// For each match, the side that wins its next first tie.
    favoured: Vec<usize>,
    /// For each node, the number of the last key that came through it.
    last_key: Vec<u64>,
    keys: u64,
}

impl LoserTree {
    pub(super) fn new(runs: usize) -> Self {
        let mut tree = Self { runs, favoured: vec![0; runs], last_key: vec![0; 2 * runs], keys: 0 };
        // Java opens the runs from the last to the first.
        for run in (0..runs).rev() {
            tree.note_key([run]);
        }
        tree
    }

    /// `records` are all those of the next key, in order but for their ties.
    pub(super) fn reorder(&mut self, round: &Round, records: &mut [RowRef]) {
        if records.windows(2).any(|pair| round.compare(pair[0], pair[1]).is_eq()) {
            records.copy_from_slice(&self.merged_at(1, round, records.to_vec()));
        }
        self.note_key(records.iter().map(|record| round.place(*record).run));
    }

    fn merged_at(&self, node: usize, round: &Round, records: Vec<RowRef>) -> Vec<RowRef> {
        if records.len() < 2 || node >= self.runs {
            return records;
        }
        let side_of = |record: &RowRef| {
            let leaf = self.runs + round.place(*record).run;
            leaf >> (leaf.ilog2() - node.ilog2() - 1)
        };
        let mut merged = Vec::with_capacity(records.len());
        let (left, right) = records.into_iter().partition(|record| side_of(record) == 2 * node);
        let mut sides = [(0, left), (1, right)]
            .map(|(side, records)| self.merged_at(2 * node + side, round, records).into_iter().peekable());
        let mut side = self.favoured[node] % 2;
        loop {
            let own = sides[side].peek().copied();
            let other = sides[1 - side].peek().copied();
            match (own, other) {
                (None, None) => return merged,
                (None, Some(_)) => side = 1 - side,
                (Some(own), Some(other)) if round.compare(other, own).is_lt() => side = 1 - side,
                (Some(_), _) => {}
            }
            merged.extend(sides[side].next());
        }
    }

    /// After a key, its runs move on. Where both sides of a match held it, the side that gave its last record moves
    /// first and then waits. Where only one did, the other has been waiting all along.
    fn note_key(&mut self, runs_in_order: impl IntoIterator<Item = usize>) {
        self.keys += 1;
        for run in runs_in_order {
            let mut node = self.runs + run;
            while node > 1 {
                let rival = node ^ 1;
                self.last_key[node] = self.keys;
                self.favoured[node / 2] = if self.last_key[rival] == self.keys { node } else { rival };
                node /= 2;
            }
        }
    }
}
