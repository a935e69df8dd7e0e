//! Decides, by Java's rules, where the kept snapshots and changelogs begin.

use super::ExpireOptions;
use crate::history::{Branch, Root, RootKind};
use crate::table::config::retention::{Retention, Window};

pub(super) struct Cutoff<'a> {
    branch: &'a Branch,
    table: Retention,
    /// The retention of snapshots. The caller's options override the table's.
    window: Window,
    min_is_from_table: bool,
    limit: i64,
    latest: i64,
}

impl<'a> Cutoff<'a> {
    pub(super) fn new(branch: &'a Branch, table: Retention, options: &ExpireOptions) -> Self {
        let unbounded = i64::from(i32::MAX);
        let retain = options.retain.map(|count| count.min(unbounded as u64) as i64);
        let millis = options.older_than.map(|age| i64::try_from(age.as_millis()).unwrap_or(i64::MAX));
        let (window, limit) = match (retain, millis) {
            (None, None) => (table.snapshots, table.limit),
            (Some(count), None) => (Window { min: count, max: count, millis: 0 }, None),
            (_, Some(millis)) => (Window { min: retain.unwrap_or(table.snapshots.min), max: unbounded, millis }, None),
        };
        let (latest, limit) = (branch.snapshot_ids.last().copied().unwrap_or(0), limit.unwrap_or(unbounded));
        Self { branch, table, window, min_is_from_table: retain.is_none(), limit, latest }
    }

    /// The oldest snapshot to keep, and a note on why it stays. There is no note if the caller's count decided.
    pub(super) fn snapshot_end(&self) -> (i64, Option<String>) {
        let Window { min, max, millis } = self.window;
        let earliest = self.branch.snapshot_ids.first().copied().unwrap_or(0);
        // A snapshot is in use until the next one is made.
        let successors = self.branch.roots_of(RootKind::Snapshot).skip(1).map(|root| &root.snapshot);
        let mut young =
            successors.filter(|next| next.id - 1 > self.latest - max && self.is_young(next.time_millis, millis));
        let consumer = self.slowest_consumer().filter(|_| self.table.consumers_hold_snapshots);
        let table_minimum = format!("the table keeps at least {min} (snapshot.num-retained.min)");
        let bounds = [
            Some((self.latest - min + 1, self.min_is_from_table.then_some(table_minimum))),
            consumer.map(|(name, next)| (*next, Some(format!("the consumer {name:?} has yet to read it")))),
            Some((earliest.saturating_add(self.limit), Some("snapshot.expire.limit ends this run".into()))),
            young.next().map(|next| (next.id - 1, Some("it is too recent".into()))),
        ];
        let (end, reason) = bounds.into_iter().flatten().min_by_key(|(end, _)| *end).unwrap_or_default();
        let end = end.max(earliest);
        (end, reason.filter(|_| end < self.latest).map(|reason| format!("Snapshot {end} stays: {reason}.")))
    }

    /// The strays that go if the kept snapshots begin at `end`. They can be read, so they are retained like the others.
    pub(super) fn expiring_strays(&self, end: i64) -> Vec<i64> {
        let Window { min, max, millis } = self.window;
        let later_ones_go = self.branch.snapshot_ids.first().is_some_and(|earliest| *earliest < end);
        let consumer = self.slowest_consumer().filter(|_| self.table.consumers_hold_snapshots);
        let is_retained = |id: i64| {
            let successor = self.branch.roots.iter().map(|root| &root.snapshot).find(|next| next.id > id);
            let is_recent = successor.is_some_and(|next| self.is_young(next.time_millis, millis));
            id > self.latest - min
                || id > self.latest - max && is_recent
                || consumer.is_some_and(|(_, next)| *next <= id)
        };
        self.branch.strays.iter().copied().take_while(|id| later_ones_go || !is_retained(*id)).collect()
    }

    /// The retention of changelogs, if they outlive their snapshots.
    pub(super) fn changelog_window(&self) -> Option<Window> {
        self.table.changelogs.filter(|window| window.exceeds(self.table.snapshots) || window.exceeds(self.window))
    }

    /// The oldest of these changelogs to keep. The newest always stays.
    pub(super) fn changelog_end(&self, Window { min, max, millis }: Window, changelogs: &[&Root]) -> i64 {
        let all = || changelogs.iter().map(|root| &root.snapshot);
        let young = all().filter(|one| one.id > self.latest - max && self.is_young(one.time_millis, millis));
        let bounds = [
            Some(self.latest - min + 1),
            self.slowest_consumer().map(|(_, next)| *next),
            all().map(|one| one.id.saturating_add(self.limit)).min(),
            all().map(|one| one.id).max(),
            young.map(|one| one.id).min(),
        ];
        bounds.into_iter().flatten().min().unwrap_or(0)
    }

    fn slowest_consumer(&self) -> Option<&(String, i64)> {
        self.branch.consumers.iter().min_by_key(|(_, next)| *next)
    }

    /// An age of zero spares nothing, whatever the writer's clock said.
    fn is_young(&self, time_millis: i64, age: i64) -> bool {
        age > 0 && time_millis >= self.branch.io.now_millis().saturating_sub(age)
    }
}
