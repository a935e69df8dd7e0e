//! What depends on the time zone of a table's writers, and what the table shows of that zone.
//!
//! A file's creation time is read off its writer's wall clock, while a snapshot's time is an instant. So a commit
//! shows its writer's offset from UTC, less the time that its last file waited to be committed.

use std::ops::RangeInclusive;

use itertools::Itertools;

use super::folders::PartitionFolders;
use super::gate::Access;
use super::load::load_delta;
use super::{TableState, evolution};
use crate::catalog::ids::earliest_snapshot_id;
use crate::catalog::try_snapshot;
use crate::collections::Arranged;
use crate::collections::Set;
use crate::error::{ErrorKind, Result};
use crate::io::compiled_once;
use crate::io::{Io, try_join};
use crate::spec::cast::Cast;
use crate::spec::file_format::FileFormat;
use crate::spec::jvm::unknown_zone;
use crate::spec::manifest::FileKind;
use crate::spec::paths::is_copy;
use crate::spec::snapshot::Snapshot;
use crate::spec::types::{Field, Kind};
use crate::spec::zone::Zone;
use crate::table::TableSchema;

const MINUTE_MILLIS: i64 = 60_000;
/// Clocks disagree by a little and commits take a while, but every other zone is an hour or more from UTC.
const LEADS_OF_UTC: RangeInclusive<i64> = -30 * MINUTE_MILLIS..=10 * MINUTE_MILLIS;
/// So many of the newest snapshots are looked at, and as many again from all over the table's history.
const SAMPLED_SNAPSHOTS: i64 = 8;

/// What a table's commits show of its writers' time zone.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum ShownZone {
    Nothing,
    Utc,
    Other,
}

impl TableState {
    /// Takes the zone to be UTC if none was named, something depends on it, and the table shows it.
    pub(crate) async fn with_shown_zone(mut self, io: &Io) -> Result<Self> {
        let matters =
            self.has_orc_instants() || self.needs_zone(Access::Compact).or(self.needs_zone(Access::Write)).is_some();
        if let (None, true, Some(snapshot)) = (io.jvm().zone, matters, &self.snapshot) {
            // Elsewhere lithify writes without knowing the zone, so its own commits do not vouch for UTC.
            let trusts_own = self.config().option_on_creation_times.is_some();
            self.shown_zone = shown_zone(io, snapshot, trusts_own).await?;
            match self.shown_zone {
                ShownZone::Nothing => {}
                ShownZone::Utc => {
                    self.clock = Zone::utc();
                    self.jvm.zone = Some(Zone::utc());
                    self.folders.jvm.zone = Some(Zone::utc());
                }
                ShownZone::Other => self.jvm.zone = None,
            }
        }
        Ok(self)
    }

    /// Refuses work whose result would depend on a zone that is not known.
    pub(crate) fn ensure_zone_known(&self, access: Access) -> Result<()> {
        self.folders.ensure_found()?;
        if self.jvm.zone.is_some() {
            return Ok(());
        }
        self.needs_zone(access).map_or(Ok(()), |what| Err(unknown_zone(&what)))
    }

    /// What would depend on the zone, in words for a refusal.
    fn needs_zone(&self, access: Access) -> Option<String> {
        if let Some(key) = self.config().option_on_creation_times.filter(|_| access != Access::Read) {
            return Some(format!("the creation time of new files, which {key} goes by,"));
        }
        if access == Access::Write {
            if PartitionFolders::depend_on_zone(&self.schema) {
                return Some("the name of a partition's folder".into());
            }
            let has_zoned_default = |field: &&Field| field.default_value.is_some() && field.kind().holds_instants();
            let field = self.schema.fields.iter().find(has_zoned_default)?;
            return Some(format!("the default of the column {:?}", field.name));
        }
        if let Some(field) = self.retyped_by_zone() {
            return Some(format!("the change of type of the column {:?}", field.name));
        }
        // Where the commits show nothing, each file's bounds may yet show its zone to the reader.
        (self.shown_zone == ShownZone::Other && self.has_orc_instants())
            .then(|| "the value of a local-zoned timestamp in an ORC file".into())
    }

    fn retyped_by_zone(&self) -> Option<&Field> {
        self.other_schemas.values().find_map(|stored| {
            let sources = evolution::sources(stored, &self.schema).unwrap_or_default();
            let is_zoned = |source: &Option<(&Field, Cast)>| source.as_ref().is_some_and(|(_, cast)| cast.needs_zone());
            sources.iter().position(is_zoned).map(|position| &self.schema.fields[position])
        })
    }

    /// Whether a live ORC file has instants that were stored as local times of a zone that it does not name.
    fn has_orc_instants(&self) -> bool {
        let is_read = |field: &&Field| self.schema.fields.iter().any(|current| current.id == field.id);
        let lacks_zone = |stored: &&TableSchema| {
            let is_plain = |kind: &Kind| matches!(kind, Kind::Timestamp { zoned: false, .. });
            // Java names its zone only in a file that has a plain TIMESTAMP.
            stored.fields.iter().filter(is_read).any(|field| field.kind().holds_instants())
                && !stored.fields.iter().any(|field| field.kind().find(&is_plain).is_some())
        };
        let schemas = self.other_schemas.values().chain([&self.schema]);
        let ids: Vec<i64> = schemas.filter(lacks_zone).map(|schema| schema.id).collect();
        let mut files = self.files().filter(|file| ids.contains(&file.schema_id));
        self.config().decoding.has_legacy_orc_instants.ok() != Some(&false)
            && files.any(|file| FileFormat::of(&file.file_name).is_ok_and(|format| format == FileFormat::Orc))
    }

    /// UTC, or as far ahead of it as the table's files prove their writers' clocks to be. By this clock no new file
    /// looks older than theirs.
    pub(super) fn least_clock(&self) -> Zone {
        const STEP: i64 = 15 * MINUTE_MILLIS;
        const EASTERN_LEADS: RangeInclusive<i64> = 50 * MINUTE_MILLIS..=14 * 60 * MINUTE_MILLIS + STEP / 2;
        let committed = self.snapshot.as_ref().map_or(0, |snapshot| snapshot.time_millis);
        let leads = self.files().filter_map(|file| file.creation_time?.checked_sub(committed));
        let lead = leads.filter(|lead| EASTERN_LEADS.contains(lead)).max();
        Zone::fixed(lead.map_or(0, |lead| (lead + STEP / 2) / STEP * STEP / 1000))
    }
}

/// The zone that the user has named, or UTC if the commits up to `newest` show it.
pub(crate) async fn writers_zone(io: &Io, newest: &Snapshot, trusts_own: bool) -> Result<Option<Zone>> {
    if let Some(zone) = io.jvm().zone {
        return Ok(Some(zone));
    }
    Ok((shown_zone(io, newest, trusts_own).await? == ShownZone::Utc).then(Zone::utc))
}

/// Looks at some of the commits up to `newest`. One that shows another zone outweighs all that show UTC.
#[compiled_once(?Send)]
pub(crate) async fn shown_zone(io: &Io, newest: &Snapshot, trusts_own: bool) -> Result<ShownZone> {
    let earliest = earliest_snapshot_id(io, newest.id).await?;
    let stride = ((newest.id - earliest) / SAMPLED_SNAPSHOTS).max(1);
    let ids = (0..SAMPLED_SNAPSHOTS).flat_map(|step| [newest.id - 1 - step, earliest + step * stride]);
    let ids = ids.filter(|id| (earliest..newest.id).contains(id)).arranged().dedup();
    let older = try_join(ids.map(|id| async move { unless_damaged(try_snapshot(io, id).await) })).await?;
    let samples = older.iter().flatten().chain([newest]).map(|snapshot| async move {
        Ok(match unless_damaged(clock_lead(io, snapshot).await)? {
            Some(lead) if !LEADS_OF_UTC.contains(&lead) => ShownZone::Other,
            Some(_) if trusts_own || !snapshot.is_by_lithify() => ShownZone::Utc,
            _ => ShownZone::Nothing,
        })
    });
    let shown = try_join(samples).await?;
    Ok([ShownZone::Other, ShownZone::Utc].into_iter().find(|zone| shown.contains(zone)).unwrap_or(ShownZone::Nothing))
}

/// How far the creation time of a commit's newest file lies ahead of the commit's time.
async fn clock_lead(io: &Io, snapshot: &Snapshot) -> Result<Option<i64>> {
    let (added, deleted): (Vec<_>, Vec<_>) =
        load_delta(io, snapshot).await?.partition(|entry| entry.kind == FileKind::Add);
    // A file that only changes its level keeps its time, and so does a copy.
    let moved: Set<&String> = deleted.iter().map(|entry| &entry.file.file_name).collect();
    let new = added.iter().filter(|entry| !moved.contains(&entry.file.file_name) && !is_copy(&entry.file.file_name));
    let created = new.filter_map(|entry| entry.file.creation_time).max();
    Ok(created.map(|millis| millis.saturating_sub(snapshot.time_millis)))
}

/// An old snapshot may be damaged, or expire while it is read. It then shows nothing.
fn unless_damaged<T>(read: Result<Option<T>>) -> Result<Option<T>> {
    read.or_else(|cause| if cause.kind() == ErrorKind::Corrupt { Ok(None) } else { Err(cause) })
}
