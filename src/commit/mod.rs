//! Turns messages into the next snapshot, by create-if-absent.

mod applies;
mod claim;
mod conflict;
mod delta;
mod draft;
mod earlier;
mod latest;
mod manifests;
mod origins;
mod pauses;
mod renames;
mod successor;
#[cfg(test)]
mod tests;
mod vectors;

pub(crate) use self::claim::{Claim, claim};
pub(crate) use self::conflict::{conflict, ensure_unchanged};
pub(crate) use self::delta::Delta;
use self::draft::Draft;
use self::earlier::Search;
use self::latest::{listed_settled_state, newer_settled_state};
pub(crate) use self::latest::{newer_state, settled_state};
pub(crate) use self::origins::{ensure_in_history, state_at};
pub(crate) use self::renames::{id_in_temporary_name, is_settled};
use self::successor::is_built_on;
use crate::error::{Error, Result, error};
use crate::io::{Io, Phase};
use crate::kinds::dynamic;
use crate::message::Change;
use crate::spec::paths::{self, SNAPSHOT_FOLDER};
use crate::spec::snapshot::{OWN_USER, Snapshot};
use crate::table::TableState;
use crate::table::gate::{Access, ensure_supported};
use crate::table::ids::expired_below;
use crate::table::info::FileTotals;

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
    /// A snapshot that is known to be final, so that it need not be waited for again.
    settled: Option<&'a Snapshot>,
    /// Whether the last attempt may be in the table.
    may_have_landed: bool,
    /// Our snapshots that Java or pypaimon has replaced, and whose successors have not been looked at yet.
    replaced: Vec<Snapshot>,
}

enum Outcome {
    Landed { is_newest: bool },
    Lost,
    Replaced,
}

impl<'a> Committer<'a> {
    /// For messages that only this call has seen.
    pub(crate) fn new(io: &'a Io, known: &'a TableState, delta: Delta<'a>) -> Self {
        let user = format!("{OWN_USER}:{}", io.uuid());
        Self { io, known, delta, user, search: None, settled: None, may_have_landed: false, replaced: Vec::new() }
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

    pub(crate) async fn commit(&mut self) -> Result<Committed> {
        self.io.begin(Phase::Commit, 0);
        let options = &self.known.config().commit;
        let (retries, pauses) = (options.max_retries.get()?, options.pauses.get()?);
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
            dynamic::conflict::ensure_unchanged(self.io, base, self.delta).await?;
            dynamic::keys::ensure_each_in_one_bucket(self.io, base, self.delta).await?;
            vectors::ensure_none_shrinks(self.io, base, self.delta).await?;
            let mut draft = Draft::new(self.io, base, self.delta);
            let outcome = self.attempt(&mut draft).await;
            if !self.may_have_landed && !matches!(outcome, Ok(Outcome::Replaced)) {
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
        let snapshot = draft.write(&self.user).await?;
        self.io.checkpoint().await?;
        self.may_have_landed = true;
        let outcome = self.publish(&snapshot).await.map_err(|cause| unknown_outcome(cause, draft.id))?;
        self.may_have_landed = matches!(outcome, Outcome::Landed { .. });
        if matches!(outcome, Outcome::Replaced) {
            self.replaced.push(snapshot);
        }
        Ok(outcome)
    }

    async fn publish(&self, snapshot: &Snapshot) -> Result<Outcome> {
        let (id, path) = (snapshot.id, paths::snapshot(snapshot.id));
        let claim = claim(self.io, SNAPSHOT_FOLDER, id, &snapshot.to_json()?.into()).await?;
        // Creating also succeeds on a number that has been used and has expired. Then its base is gone too, or is
        // itself such a stray; and the file that is in our way may be a stray in place of our own.
        let base = self.io.size(&paths::snapshot(id - 1));
        let (is_expired, has_base) = (expired_below(self.io).await? > id, base.await?.is_some());
        match claim {
            _ if is_expired => {}
            Claim::Lost => return Ok(Outcome::Lost),
            Claim::Replaced => return Ok(Outcome::Replaced),
            Claim::Won { is_followed: false } if has_base => return Ok(Outcome::Landed { is_newest: true }),
            // The hint is no proof, since one of two expiries can lower it.
            Claim::Won { is_followed: true } if is_built_on(self.io, snapshot, self.delta).await? == Some(true) => {
                return Ok(Outcome::Landed { is_newest: false });
            }
            _ => {}
        }
        let is_ours = matches!(claim, Claim::Won { .. });
        let latest = listed_settled_state(self.io).await?;
        let is_newest = latest.snapshot_id() == Some(id);
        let is_applied = self.delta.is_applied(&latest);
        // Expiry goes oldest first, so a real snapshot does not outlive its successor.
        let has_successor = self.io.size(&paths::snapshot(id + 1)).await?.is_some();
        let is_stray = is_expired && !has_base || !has_successor && !is_applied;
        if is_ours && !is_newest && is_stray {
            drop(self.io.delete(&path).await);
        }
        if is_applied {
            return Ok(Outcome::Landed { is_newest });
        }
        if self.delta.change == Change::Append {
            return Err(moved_on());
        }
        // Inputs that are still live prove that no snapshot of the table's history replaced them.
        self.ensure_no_conflict(&latest)?;
        if is_ours {
            self.io.delete(&path).await?;
        }
        Ok(Outcome::Lost)
    }

    fn totals_after(&self, base: &TableState) -> FileTotals {
        base.totals_of(self.delta.files_after(base).into_values())
    }
}

fn moved_on() -> Error {
    error!(Conflict, "the table moved on while the commit was under way")
}

fn unknown_outcome(cause: Error, id: i64) -> Error {
    cause.with_hint(format!(
        "Snapshot {id} may or may not have been committed. The table is whole either way, and no file was removed."
    ))
}
