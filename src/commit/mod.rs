//! Turns messages into the next snapshot, and has the catalog publish it.

mod applies;
mod changes;
mod claim;
mod conflict;
mod delta;
mod draft;
mod drop;
mod earlier;
mod latest;
mod manifests;
mod origins;
mod pauses;
mod publish;
mod renames;
mod successor;
#[cfg(test)]
mod tests;
mod transaction;
mod vectors;

pub(crate) use self::changes::ensure_only_compacted;
pub(crate) use self::claim::{Claim, claim};
pub(crate) use self::conflict::{conflict, ensure_unchanged};
pub(crate) use self::delta::Delta;
use self::draft::Draft;
pub(crate) use self::drop::{drop_partitions, removals};
use self::earlier::Search;
use self::latest::newer_settled_state;
pub(crate) use self::latest::{newer_state, settled_state};
pub(crate) use self::origins::{ensure_in_history, state_at};
use self::publish::Outcome;
pub(crate) use self::publish::partition_statistics;
pub(crate) use self::renames::{id_in_temporary_name, is_settled};
use self::successor::is_built_on;
pub(crate) use self::transaction::Transaction;
use crate::error::{Error, ErrorKind, Result, error};
use crate::iceberg;
use crate::io::compiled_once;
use crate::io::{Io, Phase};
use crate::message::Change;
use crate::spec::paths;
use crate::spec::snapshot::{OWN_USER, Snapshot};
use crate::table::info::FileTotals;
use crate::table::{TableSchema, TableState};

pub(crate) struct Committed {
    pub(crate) snapshot: i64,
    /// False if another committer of the same messages was first.
    pub(crate) is_new: bool,
    pub(crate) before: FileTotals,
    pub(crate) after: FileTotals,
}

pub(crate) struct Committer<'a> {
    io: &'a Io,
    /// For a compaction of lithify's, the state that it was planned from; else any recent state.
    pub(crate) known: &'a TableState,
    delta: Delta<'a>,
    transaction: Transaction,
    user: String,
    /// `None` where nobody else can have committed the messages.
    search: Option<Search<'a>>,
    /// A snapshot that is known to be final, so that it need not be waited for again.
    settled: Option<&'a Snapshot>,
    /// Whether the last attempt may be in the table.
    may_have_landed: bool,
    /// Our snapshots that Java or pypaimon has replaced, and whose successors have not been looked at yet.
    replaced: Vec<Snapshot>,
}

impl<'a> Committer<'a> {
    /// For messages that only this call has seen.
    pub(crate) fn new(io: &'a Io, known: &'a TableState, delta: Delta<'a>) -> Self {
        let user = format!("{OWN_USER}:{}", io.uuid());
        let transaction = Transaction::of_messages(delta);
        let replaced = Vec::new();
        Self { io, known, delta, transaction, user, search: None, settled: None, may_have_landed: false, replaced }
    }

    /// Shows in the snapshot's `commitUser` which job made it.
    pub(crate) fn signed(self, job: &str) -> Self {
        Self { user: format!("{OWN_USER}:{job}:{}", self.io.uuid()), ..self }
    }

    pub(crate) fn intending(self, transaction: Transaction) -> Self {
        Self { transaction, ..self }
    }

    /// For messages that another call or process may commit too. `settled` is what [`settled_state`] gave.
    pub(crate) fn repeatable(io: &'a Io, settled: &'a TableState, delta: Delta<'a>) -> Self {
        Self {
            user: earlier::commit_id(delta),
            search: Some(Search::new(io, delta)),
            settled: settled.snapshot.as_ref(),
            ..Self::new(io, settled, delta)
        }
    }

    /// Whether some snapshot names the messages' files, or may come to. While it is true, none of them may be removed.
    pub(crate) fn needs_files(&self) -> bool {
        self.may_have_landed || !self.replaced.is_empty()
    }

    /// The snapshot up to `latest` that already holds the messages.
    pub(crate) async fn find_earlier(&mut self, latest: Option<i64>) -> Result<Option<i64>> {
        let Some(search) = &mut self.search else { return Ok(None) };
        search.up_to(&self.user, latest.unwrap_or(0)).await
    }

    #[compiled_once(?Send)]
    pub(crate) async fn commit(&mut self) -> Result<Committed> {
        self.io.begin(Phase::Commit, 0);
        iceberg::ensure_publishable(self.io, &self.known.schema).await?;
        let committed = self.land().await?;
        follow_up(self.io, &self.known.schema, committed.snapshot).await.map(|()| committed)
    }

    async fn land(&mut self) -> Result<Committed> {
        let options = &self.known.config().commit;
        let retries = options.max_retries.get()?;
        let pauses = options.pauses.get()?;
        for attempt in 0..=retries {
            if attempt > 0 {
                pauses.wait(self.io, attempt).await?;
            }
            let newer = newer_settled_state(self.io, self.known, self.settled).await?;
            let base = newer.as_ref().unwrap_or(self.known);
            let before = base.totals();
            if let Some(snapshot) = self.find_earlier(base.snapshot_id()).await? {
                return Ok(Committed { snapshot, is_new: false, before, after: before });
            }
            if let Some(snapshot) = self.find_heir(base).await? {
                return Ok(Committed { snapshot, is_new: true, before: self.known.totals(), after: before });
            }
            ensure_in_history(self.io, base, self.delta).await?;
            self.ensure_no_conflict(base)?;
            self.transaction.ensure_no_stored_conflict(self.io, self.known, base, self.delta).await?;
            let mut draft = Draft::new(self.io, base, self.delta);
            let outcome = self.attempt(&mut draft).await;
            if !self.may_have_landed && !matches!(outcome, Ok(Outcome::Replaced)) {
                self.io.discard(&draft.paths).await;
            }
            if let Outcome::Landed { needs_hint } = outcome? {
                // Readers find the snapshot without the hint, so failing to write it fails nothing.
                if needs_hint {
                    drop(self.io.put(paths::LATEST_HINT, draft.id.to_string().into()).await);
                }
                return Ok(Committed { snapshot: draft.id, is_new: true, before, after: self.totals_after(base) });
            }
        }
        Err(error!(Conflict, "other writers took the next snapshot {} times in a row", u64::from(retries) + 1)
            .with_hint("Nothing was committed. Run again, or raise the table's commit.max-retries."))
    }

    fn ensure_no_conflict(&self, latest: &TableState) -> Result<()> {
        self.transaction.ensure_no_conflict(self.known, latest, self.delta)
    }

    /// Between our creating a snapshot and its being replaced, a third writer may have begun the next one from it.
    /// Gives that next one if so, since committing again would double the rows.
    async fn find_heir(&mut self, latest: &TableState) -> Result<Option<i64>> {
        while let Some(ours) = self.replaced.first().filter(|ours| Some(ours.id) < latest.snapshot_id()) {
            match is_built_on(self.io, ours, self.delta).await.map_err(|cause| unknown_outcome(cause, ours.id))? {
                Some(true) => {
                    self.may_have_landed = true;
                    return Ok(Some(ours.id + 1));
                }
                Some(false) => {}
                None if self.delta.change == Change::Append && self.delta.written().next().is_some() => {
                    return Err(unknown_outcome(moved_on(), ours.id));
                }
                // The conflict checks keep any other change from being applied twice, but its files must stay.
                None => return Ok(None),
            }
            self.replaced.remove(0);
        }
        Ok(None)
    }

    async fn attempt(&mut self, draft: &mut Draft<'_>) -> Result<Outcome> {
        let snapshot = draft.write(&self.user, self.transaction).await?;
        self.io.checkpoint().await?;
        self.may_have_landed = true;
        let outcome = self.publish(draft.base, &snapshot).await.map_err(|cause| unknown_outcome(cause, draft.id))?;
        self.may_have_landed = matches!(outcome, Outcome::Landed { .. });
        match outcome {
            Outcome::Refused(cause) => return Err(cause),
            Outcome::Replaced => self.replaced.push(snapshot),
            Outcome::Landed { .. } | Outcome::Lost => {}
        }
        Ok(outcome)
    }

    fn totals_after(&self, base: &TableState) -> FileTotals {
        base.totals_of(self.delta.files_after(base).into_values())
    }
}

/// The steps that follow a commit. They can be repeated, and any later commit makes up for them.
pub(crate) async fn follow_up(io: &Io, schema: &TableSchema, snapshot: i64) -> Result<()> {
    iceberg::publish(io, schema, Default::default()).await.map_err(|cause| {
        cause.at("Iceberg metadata").with_kind(ErrorKind::Storage).with_hint(format!(
            "Snapshot {snapshot} is committed, so do not repeat the change. lithify maintain brings the metadata up to it."
        ))
    })
}

fn moved_on() -> Error {
    error!(Conflict, "the table moved on while the commit was under way")
}

fn unknown_outcome(cause: Error, id: i64) -> Error {
    cause.with_hint(format!(
        "Snapshot {id} may or may not have been committed. The table is whole either way, and no file was removed."
    ))
}
