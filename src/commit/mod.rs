//! Turns messages into the next snapshot, by create-if-absent.

mod applies;
mod conflict;
mod delta;
mod draft;
mod earlier;
mod hashes;
mod manifests;
mod vectors;

use bytes::Bytes;

pub(crate) use self::conflict::ensure_unchanged;
pub(crate) use self::delta::Delta;
use self::draft::Draft;
use self::earlier::Search;
use crate::error::{Error, Result, ensure, error};
use crate::format::paths;
use crate::io::{Io, Phase, apart};
use crate::message::Change;
use crate::table::TableState;
use crate::table::gate::{Access, ensure_supported};
use crate::table::ids::expired_below;
use crate::table::info::FileTotals;
use crate::table::load::{latest_schema, latest_schema_and_snapshot, listed_latest_snapshot, load_files};

const CREATE_TRIES: u32 = 4;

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
    user: String,
    /// `None` where nobody else can have committed the messages.
    search: Option<Search<'a>>,
    /// Whether some snapshot may name the messages' files. While it is true, none of them may be removed.
    pub(crate) may_have_landed: bool,
}

enum Outcome {
    Landed { is_newest: bool },
    Lost,
}

impl<'a> Committer<'a> {
    /// For messages that only this call has seen.
    pub(crate) fn new(io: &'a Io, known: &'a TableState, delta: Delta<'a>) -> Self {
        Self { io, known, delta, user: io.uuid(), search: None, may_have_landed: false }
    }

    /// For messages that another call or process may commit too.
    pub(crate) fn repeatable(io: &'a Io, known: &'a TableState, delta: Delta<'a>) -> Self {
        Self { user: earlier::commit_id(delta), search: Some(Search::new(io, delta)), ..Self::new(io, known, delta) }
    }

    /// The snapshot up to `latest` that already holds the messages.
    pub(crate) async fn find_earlier(&mut self, latest: Option<i64>) -> Result<Option<i64>> {
        let Some(search) = &mut self.search else { return Ok(None) };
        search.up_to(&self.user, latest.unwrap_or(0)).await
    }

    pub(crate) async fn commit(&mut self) -> Result<Committed> {
        self.io.begin(Phase::Commit, 0);
        let retries: u32 = self.known.options().number("commit.max-retries")?.unwrap_or(10);
        for attempt in 0..=retries {
            if attempt > 0 {
                self.back_off(attempt).await?;
            }
            let newer = newer_state(self.io, self.known).await?;
            let base = newer.as_ref().unwrap_or(self.known);
            let before = base.totals();
            if let Some(snapshot) = self.find_earlier(base.snapshot_id()).await? {
                return Ok(Committed { snapshot, is_new: false, before, after: before });
            }
            self.ensure_no_conflict(base)?;
            hashes::ensure_unchanged(self.io, base, self.delta).await?;
            apart(vectors::ensure_none_shrinks(self.io, base, self.delta)).await?;
            let mut draft = Draft::new(self.io, base, self.delta);
            let outcome = self.attempt(&mut draft).await;
            if !self.may_have_landed {
                self.io.discard(&draft.paths).await;
            }
            if let Outcome::Landed { is_newest } = outcome? {
                // Readers find the snapshot without the hint, so failing to write it fails nothing.
                if is_newest {
                    drop(self.io.put(paths::LATEST_HINT, draft.id.to_string().into()).await);
                }
                return Ok(Committed { snapshot: draft.id, is_new: true, before, after: self.totals_after(base) });
            }
        }
        Err(error!(Conflict, "other writers took the next snapshot {} times in a row", u64::from(retries) + 1)
            .with_hint("Nothing was committed. Run again, or raise the table's commit.max-retries."))
    }

    fn ensure_no_conflict(&self, latest: &TableState) -> Result<()> {
        match self.delta.change {
            _ if self.delta.is_from_java() => ensure_supported(latest, Access::Commit)?,
            Change::Append => ensure_supported(latest, Access::Write)?,
            Change::Compaction => ensure_unchanged(self.known, latest, self.delta)?,
        }
        applies::ensure_applies(latest, self.delta)
    }

    async fn attempt(&mut self, draft: &mut Draft<'_>) -> Result<Outcome> {
        let snapshot = draft.write(&self.user).await?;
        self.io.checkpoint().await?;
        self.may_have_landed = true;
        let outcome = self.publish(draft, snapshot).await.map_err(|cause| unknown_outcome(cause, draft.id))?;
        self.may_have_landed = matches!(outcome, Outcome::Landed { .. });
        Ok(outcome)
    }

    async fn publish(&self, draft: &Draft<'_>, snapshot: Bytes) -> Result<Outcome> {
        let path = paths::snapshot(draft.id);
        let is_ours = self.create(&path, &snapshot).await?;
        // Creating also succeeds on a number that has been used and has expired. Then its base is gone too, or is
        // itself such a stray; and the file that is in our way may be a stray in place of our own.
        let base = self.io.size(&paths::snapshot(draft.id - 1));
        let (is_expired, has_base) = (expired_below(self.io).await? > draft.id, base.await?.is_some());
        match is_ours.filter(|_| !is_expired) {
            Some(false) => return Ok(Outcome::Lost),
            Some(true) if has_base => return Ok(Outcome::Landed { is_newest: true }),
            _ => {}
        }
        let newest = listed_latest_snapshot(self.io).await?;
        let latest = load_files(self.io, latest_schema(self.io).await?, newest).await?;
        let is_newest = latest.snapshot_id() == Some(draft.id);
        if is_ours == Some(true) && is_expired && !has_base && !is_newest {
            drop(self.io.delete(&path).await);
        }
        if self.delta.is_applied(&latest) {
            return Ok(Outcome::Landed { is_newest });
        }
        ensure!(self.delta.change == Change::Compaction, Conflict, "the table moved on while the commit was under way");
        // Inputs that are still live prove that no snapshot of the table's history replaced them.
        self.ensure_no_conflict(&latest)?;
        if is_ours == Some(true) {
            self.io.delete(&path).await?;
        }
        Ok(Outcome::Lost)
    }

    /// Whether the file at `path` is ours; `None` if one was there and has gone again.
    async fn create(&self, path: &str, snapshot: &Bytes) -> Result<Option<bool>> {
        let mut failures = 0;
        loop {
            // After a lost reply, the file that is in the way may be our own.
            let found = match self.io.create_if_absent(path, snapshot.clone()).await {
                Ok(true) => return Ok(Some(true)),
                Ok(false) => self.io.try_get(path).await,
                Err(cause) => Err(cause),
            };
            failures += 1;
            match found {
                Ok(found) => return Ok(found.map(|bytes| bytes == snapshot)),
                Err(cause) if failures == CREATE_TRIES => return Err(cause),
                Err(_) => self.back_off(failures).await?,
            }
        }
    }

    async fn back_off(&self, attempt: u32) -> Result<()> {
        let millis = (10u32 << (attempt - 1).min(10)).min(10_000);
        self.io.wait(millis + self.io.random() as u32 % (millis / 2)).await
    }

    fn totals_after(&self, base: &TableState) -> FileTotals {
        base.totals_of(self.delta.files_after(base).into_values())
    }
}

/// The table's latest state, unless that is still `known`.
pub(crate) async fn newer_state(io: &Io, known: &TableState) -> Result<Option<TableState>> {
    let (schema, snapshot) = latest_schema_and_snapshot(io).await?;
    if schema == known.schema && snapshot == known.snapshot {
        return Ok(None);
    }
    load_files(io, schema, snapshot).await.map(Some)
}

fn unknown_outcome(cause: Error, id: i64) -> Error {
    cause.with_hint(format!(
        "Snapshot {id} may or may not have been committed. The table is whole either way, and no file was removed."
    ))
}
