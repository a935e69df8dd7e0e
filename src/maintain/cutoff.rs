//! Decides, by Java's rules, where the kept snapshots and changelogs begin.

use super::expiry::Scope;
use crate::catalog::Catalog;
use crate::history::{Branch, Root, RootKind};
use crate::spec::calendar::MILLIS_PER_HOUR;
use crate::table::config::retention::{Retention, Window};
use crate::table::horizon::Horizon;

/// For this long after a compaction, a writer that began before it may have a REST catalog roll it back.
const ROLLBACK_MILLIS: i64 = MILLIS_PER_HOUR;

pub(super) struct Cutoff<'a> {
    branch: &'a Branch,
    table: Retention,
    /// The retention of snapshots. The caller's options override the table's.
    window: Window,
    min_is_from_table: bool,
    limit: i64,
    latest: i64,
    /// The consumers that expire, and so hold nothing.
    stale_consumers: &'a [String],
    horizon: &'a Horizon,
}

impl<'a> Cutoff<'a> {
    pub(super) fn new(
        branch: &'a Branch,
        table: Retention,
        scope: Scope,
        stale_consumers: &'a [String],
        horizon: &'a Horizon,
    ) -> Self {
        let unbounded = i64::from(i32::MAX);
        let retain = scope.retain.map(|count| count.min(unbounded as u64) as i64);
        let (window, limit) = match (retain, scope.older_than_millis) {
            // The limit keeps a writer's commit short. A run of `maintain` has budgets for that.
            (None, None) => (table.snapshots, table.limit.filter(|_| !scope.is_upkeep)),
            (Some(count), None) => (Window { min: count, max: count, millis: 0 }, None),
            (_, Some(millis)) => (Window { min: retain.unwrap_or(table.snapshots.min), max: unbounded, millis }, None),
        };
        let latest = branch.snapshot_ids.last().copied().unwrap_or(0);
        let limit = limit.unwrap_or(unbounded);
        Self { branch, table, window, min_is_from_table: retain.is_none(), limit, latest, stale_consumers, horizon }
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
            self.before_revocable_compactions()
                .map(|id| (id, Some("the catalog may yet roll back the compaction after it".into()))),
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

    /// The snapshot before the compactions that end the history, if a writer in conflict may still have them undone.
    fn before_revocable_compactions(&self) -> Option<i64> {
        let Catalog::Rest(_) = Catalog::of(&self.branch.io) else { return None };
        let newest_first = self.branch.roots_of(RootKind::Snapshot).rev().map(|root| &root.snapshot);
        let revocable =
            newest_first.take_while(|one| one.is_compaction() && self.is_young(one.time_millis, ROLLBACK_MILLIS));
        revocable.last().map(|oldest| oldest.id - 1)
    }

    fn slowest_consumer(&self) -> Option<&(String, i64)> {
        let staying = self.branch.consumers.iter().filter(|(name, _)| !self.stale_consumers.contains(name));
        staying.min_by_key(|(_, next)| *next)
    }

    /// An age of zero spares nothing, whatever the writer's clock said.
    fn is_young(&self, time_millis: i64, age: i64) -> bool {
        age > 0 && !self.horizon.has_passed(time_millis, age)
    }
}
