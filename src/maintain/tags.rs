//! Decides, by Java's rules, which automatic tags are missing and which tags have expired.

use crate::collections::Arrange;
use crate::error::{Result, error};
use crate::history::{Branch, Root, RootKind};
use crate::note::{Note, NoteCode, some_of};
use crate::spec::jvm::{ZONE_HINT, unknown_zone};
use crate::spec::paths;
use crate::spec::snapshot::Snapshot;
use crate::spec::tag::{TagEnd, with_retention};
use crate::spec::zone::Zone;
use crate::table::config::tags::{AutomaticTags, TagOptions};
use crate::table::horizon::{Horizon, Passed};
use crate::table::time_zone::writers_zone;

/// What a refusal says depends on the time zone.
pub(super) const CREATION_TIME: &str = "the creation time of a tag";

#[derive(Default)]
pub(crate) struct TagChanges {
    /// Oldest first, each with what its file is to hold.
    pub(crate) missing: Vec<(String, Snapshot)>,
    pub(crate) expired: Vec<String>,
    pub(super) notes: Vec<Note>,
}

/// A tag whose name parses as a period, whoever made it.
struct Automatic {
    name: String,
    start: i64,
    snapshot_id: i64,
}

impl TagChanges {
    pub(super) async fn decide(branch: &Branch, options: &TagOptions, horizon: &Horizon) -> Result<Self> {
        let prefix = branch.io.locate(&paths::tag(""));
        let tags = branch.roots_of(RootKind::Tag).filter_map(|root| Some((root.path.strip_prefix(&prefix)?, root)));
        let tags: Vec<(&str, &Root)> = tags.collect();
        let mut changes = Self::default();
        if let Some(rules) = &options.automatic {
            changes.add_automatic(branch, rules, &tags).await?;
            if let Some(millis) = options.retained_millis.get()?.filter(|_| !changes.missing.is_empty()) {
                let now = required_zone(branch, CREATION_TIME).await?.local_millis(branch.io.now_millis());
                changes.missing.iter_mut().for_each(|(_, tag)| *tag = with_retention(tag, now, millis));
            }
        }
        if options.expire_by_time {
            changes.add_ended(branch, &tags, horizon).await?;
        }
        if !changes.is_empty() {
            options.callbacks.get()?;
        }
        Ok(changes)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.missing.is_empty() && self.expired.is_empty()
    }

    /// Walks the snapshots after the latest automatic tag, as a committer would have.
    async fn add_automatic(&mut self, branch: &Branch, rules: &AutomaticTags, tags: &[(&str, &Root)]) -> Result<()> {
        let period = rules.period;
        let automatic = |(name, root): &(&str, &Root)| {
            Some(Automatic { name: (*name).into(), start: period.start_of(name)?, snapshot_id: root.snapshot.id })
        };
        let mut known: Vec<Automatic> = tags.iter().filter_map(automatic).collect();
        let latest = known.iter().max_by_key(|tag| tag.start);
        let mut next = latest.map(|tag| tag.start.saturating_add(period.millis));
        let tagged_id = latest.map(|tag| tag.snapshot_id);
        let later = branch.current_snapshots().map(|root| &root.snapshot).filter(|one| Some(one.id) > tagged_id);
        let time_of = |one: &Snapshot| if rules.by_watermark { one.watermark } else { Some(one.time_millis) };
        let timed = later.filter_map(|one| Some((one, time_of(one).filter(|time| *time != i64::MIN)?)));
        let mut zone = rules.zone.clone();
        for (snapshot, instant) in timed {
            let zone = match &zone {
                Some(zone) => zone,
                None => zone.insert(required_zone(branch, "which snapshots get automatic tags").await?),
            };
            let time = zone.local_millis(instant);
            if next.is_some_and(|next| time.saturating_sub(rules.delay_millis) < next.saturating_add(period.millis)) {
                continue;
            }
            let previous = (time / period.millis * period.millis).saturating_sub(period.millis);
            let start = next.filter(|_| rules.fills_gaps).unwrap_or(previous);
            next = Some(start.saturating_add(period.millis));
            let name = period.name_of(start);
            if period.start_of(&name) != Some(start) {
                return Err(error!(Unsupported, "its time lies beyond the years that a tag's name can hold")
                    .in_file(&paths::snapshot(snapshot.id)));
            }
            self.missing.push((name.clone(), snapshot.clone()));
            known.push(Automatic { name, start, snapshot_id: snapshot.id });
        }
        if let Some(most) = rules.most.filter(|_| !self.missing.is_empty()) {
            self.retain_newest(known, most)?;
        }
        Ok(())
    }

    /// Java counts the snapshots that have automatic tags. A tag that would go at once is not made.
    fn retain_newest(&mut self, mut known: Vec<Automatic>, most: usize) -> Result<()> {
        known.arrange_by_key(|tag| tag.snapshot_id);
        for tags in known.chunk_by(|a, b| a.snapshot_id == b.snapshot_id).rev().skip(most) {
            let [tag] = tags else {
                let names: Vec<&String> = tags.iter().map(|tag| &tag.name).collect();
                return Err(error!(Unsupported, "one snapshot has the automatic tags {}", some_of(&names))
                    .with_hint("Java fails on that too. Delete or rename all but one of them."));
            };
            if self.missing.extract_if(.., |(name, _)| *name == tag.name).count() == 0 {
                self.expired.insert(0, tag.name.clone());
            }
        }
        Ok(())
    }

    async fn add_ended(&mut self, branch: &Branch, tags: &[(&str, &Root)], horizon: &Horizon) -> Result<()> {
        let ends = tags.iter().map(|(name, root)| (*name, TagEnd::of(&root.snapshot)));
        let ends: Vec<_> =
            ends.filter(|(name, end)| *end != TagEnd::Never && !self.expired.iter().any(|old| old == name)).collect();
        let zone = if ends.is_empty() { None } else { zone_of(branch, false).await? };
        for (name, end) in ends {
            let why = match end {
                TagEnd::At(end) => match horizon.has_passed_locally(zone.as_ref(), end, 0) {
                    Passed::Yes => {
                        self.expired.push(name.into());
                        continue;
                    }
                    Passed::No => continue,
                    Passed::InSomeZones => {
                        format!("it has expired in some time zones, but not yet in all. {ZONE_HINT}")
                    }
                },
                TagEnd::Never | TagEnd::Unreadable => "its retention cannot be read.".into(),
            };
            self.notes.push(Note::new(NoteCode::TagKept, format!("Kept the tag {name:?}: {why}")));
        }
        Ok(())
    }
}

pub(super) async fn zone_of(branch: &Branch, trusts_own: bool) -> Result<Option<Zone>> {
    match branch.current_snapshots().next_back() {
        Some(newest) => writers_zone(&branch.io, &newest.snapshot, trusts_own).await,
        None => Ok(branch.io.jvm().zone),
    }
}

/// lithify's own commits count here. It expires none of such a table's snapshots without knowing the zone, so those
/// that show another zone are still there to outweigh them.
async fn required_zone(branch: &Branch, what: &str) -> Result<Zone> {
    zone_of(branch, true).await?.ok_or_else(|| unknown_zone(what))
}
