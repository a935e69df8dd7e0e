//! Finds what is due on one branch, from its metadata.

use super::figures::{Chore, Figures};
use super::outline::BranchOutline;
use super::writers::{leave_to_other_writers, time_of_last_commits};
use crate::catalog::{Catalog, try_snapshot};
use crate::collections::Set;
use crate::error::{Error, ErrorKind, Result};
use crate::history::Branch;
use crate::iceberg;
use crate::io::Io;
use crate::maintain::ensure_understood;
use crate::maintain::expiry::{Expiry, Scope};
use crate::maintain::partitions::{Overdue, overdue_partitions};
use crate::note::{Note, NoteCode};
use crate::plan::CompactionPlan;
use crate::plan::upkeep::UpkeepPlanner;
use crate::table::config::upkeep::{Compacting, Upkeep};
use crate::table::gate::{Access, ensure_expirable, ensure_supported};
use crate::table::horizon::Horizon;
use crate::table::load::{Detail, latest_schema, latest_schema_and_snapshot, load_state, read_schema};
use crate::table::{TableSchema, TableState};

/// What readers gain from rows that become visible, and from an expired snapshot, counted in files that they need not
/// open.
const BENEFIT_OF_VISIBILITY: f64 = 100.0;
const BENEFIT_OF_SNAPSHOT: f64 = 0.1;

#[derive(Default)]
pub(super) struct Examination {
    /// `None` for `main`.
    pub(super) branch: Option<String>,
    pub(super) figures: Figures,
    /// In their order.
    pub(super) due: Vec<Chore>,
    pub(super) benefit: f64,
    /// Why lithify cannot do some chore. The others can be done all the same.
    pub(super) refusal: Option<Error>,
    pub(super) notes: Vec<Note>,
}

/// The newest schema, with as few requests as the listing allows.
pub(super) async fn schema_of(outline: &BranchOutline) -> Result<TableSchema> {
    match (Catalog::of(&outline.io), outline.schema_ids().max()) {
        (Catalog::Files(io), Some(id)) => read_schema(io, id).await,
        _ => latest_schema(&outline.io).await,
    }
}

pub(super) fn opt_out_note() -> Note {
    Note::new(NoteCode::NotMaintained, "It has opted out with lithify.maintain=false.")
}

pub(super) fn other_type_note() -> Note {
    Note::new(NoteCode::NotMaintained, "Its option type says that it is not a Paimon table.")
}

/// `schema` is what [`schema_of`] gave. An error is damage, or the store's.
pub(super) async fn examine(outline: &BranchOutline, schema: TableSchema, horizon: &Horizon) -> Result<Examination> {
    let mut found = Examination { branch: outline.io.branch().map(Into::into), ..Examination::default() };
    let examined = found.fill(outline, schema, horizon).await;
    found.set_aside(examined).map_err(|cause| outline.io.with_file_located(cause))?;
    found.refusal = found.refusal.map(|refusal| outline.io.with_file_located(refusal));
    found.notes = on_branch(&outline.io, found.notes);
    Ok(found)
}

/// The compaction that is due, with a note on what is left to others. Partitions that are to be dropped get none.
pub(super) async fn plan_compaction(
    io: &Io,
    table: &TableState,
    upkeep: Upkeep,
    overdue: &Overdue<'_>,
    horizon: &Horizon,
) -> Result<(CompactionPlan, Option<Note>)> {
    let full_since_millis = match upkeep.full_after_commits.filter(|_| table.has_primary_key()) {
        Some(1) => Some(i64::MAX),
        Some(count) => time_of_last_commits(io, table, count).await?,
        None => None,
    };
    let mut tasks = UpkeepPlanner { table, upkeep, horizon, full_since_millis }.tasks()?;
    let dropped: Set<_> = overdue.partitions.iter().map(|(partition, _)| *partition).collect();
    tasks.retain(|task| !dropped.contains(&task.bucket.partition));
    let note = leave_to_other_writers(io, table, upkeep.other_writer_millis, horizon, &mut tasks).await?;
    Ok((CompactionPlan::new(table, "maintain", tasks, Default::default())?, note))
}

/// Says of each note which branch it is about.
pub(super) fn on_branch(io: &Io, mut notes: Vec<Note>) -> Vec<Note> {
    if let Some(name) = io.branch() {
        notes.iter_mut().for_each(|note| note.message = format!("Branch {name}: {}", note.message));
    }
    notes
}

impl Examination {
    async fn fill(&mut self, outline: &BranchOutline, schema: TableSchema, horizon: &Horizon) -> Result<()> {
        let io = &outline.io;
        let table = load_outlined(outline, schema).await?;
        self.figures = Figures { snapshots: outline.snapshot_ids().count() as u64, ..Figures::of_files(&table) };
        let Some(upkeep) = table.config().upkeep.get()? else {
            self.notes.push(opt_out_note());
            return Ok(());
        };
        self.notes.extend(self.figures.rescale_note());
        let overdue = overdue_partitions(io, &table, horizon).await;
        let mut overdue = self.set_aside(overdue)?.unwrap_or_default();
        self.notes.append(&mut overdue.notes);
        self.figures.overdue_partitions = overdue.partitions.len() as u64;
        if !overdue.partitions.is_empty() && self.set_aside(ensure_supported(&table, Access::Commit))?.is_some() {
            self.add(Chore::ExpirePartitions, overdue.partitions.len() as f64);
        }
        if upkeep.compaction != Compacting::Never {
            let compaction = self.add_compaction(io, &table, upkeep, &overdue, horizon).await;
            self.set_aside(compaction)?;
        }
        let is_behind = iceberg::is_behind(io, &table).await;
        if self.set_aside(is_behind)? == Some(true) {
            self.add(Chore::PublishIceberg, BENEFIT_OF_VISIBILITY);
        }
        self.add_expiry(outline, &table.schema, horizon).await
    }

    async fn add_compaction(
        &mut self,
        io: &Io,
        table: &TableState,
        upkeep: Upkeep,
        overdue: &Overdue<'_>,
        horizon: &Horizon,
    ) -> Result<()> {
        ensure_supported(table, Access::Compact)?;
        let (plan, note) = plan_compaction(io, table, upkeep, overdue, horizon).await?;
        self.notes.extend(note);
        self.figures.bytes_to_rewrite = plan.tasks.iter().map(|task| task.estimate.bytes).sum();
        if !plan.tasks.is_empty() {
            table.ensure_zone_known(Access::Compact)?;
            let visibility = if self.figures.invisible_rows > 0 { BENEFIT_OF_VISIBILITY } else { 0.0 };
            self.add(Chore::Compact, visibility + plan.tasks.iter().map(|task| task.estimate.benefit()).sum::<f64>());
        }
        Ok(())
    }

    async fn add_expiry(&mut self, outline: &BranchOutline, schema: &TableSchema, horizon: &Horizon) -> Result<()> {
        ensure_expirable(schema)?;
        let retention = schema.config().retention.get()?;
        let tags = schema.config().tags.as_ref()?;
        // The whole history is read only where the listings leave room for something to be due.
        let may_be_due = self.figures.snapshots as i64 > retention.snapshots.min
            || tags.automatic.is_some()
            || tags.expire_by_time && !outline.tags.is_empty()
            || retention.consumer_millis.is_some() && !outline.consumers.is_empty()
            || retention.changelogs.is_some() && outline.may_have_changelogs;
        if may_be_due {
            let branch = Branch::survey(&outline.io).await?;
            ensure_understood(&branch)?;
            let Expiry { snapshots, old_changelogs, tags, consumers, notes, .. } =
                Expiry::decide(&branch, Scope::UPKEEP, horizon).await?;
            self.notes.extend(notes.into_iter().filter(|note| note.code != NoteCode::SnapshotKept));
            self.figures.missing_tags = tags.missing.len() as u64;
            self.figures.overdue_tags = tags.expired.len() as u64;
            self.figures.overdue_consumers = consumers.len() as u64;
            self.figures.overdue_snapshots = (snapshots.len() + old_changelogs.len()) as u64;
        }
        self.add(Chore::CreateTags, self.figures.missing_tags as f64);
        self.add(Chore::ExpireTags, self.figures.overdue_tags as f64);
        self.add(Chore::ExpireConsumers, self.figures.overdue_consumers as f64);
        let unfinished = u64::from(outline.has_journal());
        self.add(Chore::ExpireSnapshots, (self.figures.overdue_snapshots + unfinished) as f64 * BENEFIT_OF_SNAPSHOT);
        Ok(())
    }

    fn add(&mut self, chore: Chore, benefit: f64) {
        self.due.extend((benefit > 0.0).then_some(chore));
        self.benefit += benefit;
    }

    /// Keeps a refusal for the report, and passes any other error on.
    fn set_aside<T>(&mut self, result: Result<T>) -> Result<Option<T>> {
        match result {
            Err(cause) if cause.kind() == ErrorKind::Unsupported => {
                self.refusal.get_or_insert(cause);
                Ok(None)
            }
            result => result.map(Some),
        }
    }

    /// Whether Iceberg metadata, tags, consumers or snapshots are due, which one expiry sees to.
    pub(super) fn needs_expiry(&self) -> bool {
        self.due.iter().any(|chore| *chore > Chore::Compact)
    }
}

async fn load_outlined(outline: &BranchOutline, schema: TableSchema) -> Result<TableState> {
    let io = &outline.io;
    let listed = match (Catalog::of(io), outline.snapshot_ids().max()) {
        (Catalog::Files(_), Some(id)) => try_snapshot(io, id).await?,
        _ => None,
    };
    let (schema, snapshot) = if listed.is_some() { (schema, listed) } else { latest_schema_and_snapshot(io).await? };
    load_state(io, schema, snapshot, Detail::Outline).await?.with_shown_zone(io).await
}
