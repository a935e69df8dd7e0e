//! Drops old snapshots, and the files that only they need.

use std::time::Duration;

use serde::Serialize;

use super::branches::with_branches;
use super::expiry::{Expiry, Scope};
use super::garbage::Garbage;
use super::removal::carry_out;
use crate::error::{Result, ensure, error};
use crate::history::Branch;
use crate::history::RootKind;
use crate::iceberg::ensure_publishable;
use crate::io::compiled_once;
use crate::io::{Io, Phase};
use crate::note::{Note, messages_of};
use crate::spec::paths::{EARLIEST_CHANGELOG_HINT, LATEST_CHANGELOG_HINT};
use crate::table::horizon::Horizon;
use crate::validate::fault_in_kept_snapshots;

/// Which snapshots to expire. By default, those that the table's retention options let go.
#[derive(Debug, Clone, Default, serde::Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
#[must_use]
pub struct ExpireOptions {
    /// Keeps this many of the newest snapshots and, unless an age is given too, no others.
    pub(crate) retain: Option<u64>,
    /// Keeps every snapshot that was the newest at some time within this age.
    #[serde(rename = "olderThanMillis", deserialize_with = "super::age_in_millis")]
    #[cfg_attr(test, ts(rename = "olderThanMillis", as = "Option<u64>"))]
    pub(crate) older_than: Option<Duration>,
    /// Only reports what would be removed.
    pub(crate) dry_run: bool,
}

impl ExpireOptions {
    /// Keeps the newest `count` snapshots and, unless [`older_than`](Self::older_than) is given too, no others.
    pub fn retain(self, count: u64) -> Self {
        Self { retain: Some(count), ..self }
    }

    /// Keeps every snapshot that was the newest at some time within this age.
    pub fn older_than(self, age: Duration) -> Self {
        Self { older_than: Some(age), ..self }
    }

    /// Only reports what would be removed.
    pub fn dry_run(self, dry_run: bool) -> Self {
        Self { dry_run, ..self }
    }
}

/// What an expiry removed or, in a dry run, would remove.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ExpireResult {
    /// Whether the table was left as it is.
    pub dry_run: bool,
    /// How many snapshots expired.
    pub snapshots: u64,
    /// How many long-lived changelogs expired.
    pub changelogs: u64,
    /// The names of the automatic tags that were made first.
    pub tags_created: Vec<String>,
    /// The names of the tags that expired. Only a table with automatic tags loses any.
    pub tags_expired: Vec<String>,
    /// The oldest snapshot that is kept; `None` before the first commit.
    pub earliest_snapshot: Option<i64>,
    /// How many files were removed, those of the snapshots included.
    pub files: u64,
    /// The size of those files.
    pub bytes: u64,
    /// Their paths, relative to the table.
    pub paths: Vec<String>,
    /// Why no more was removed.
    pub notes: Vec<String>,
    /// The same notes, each with a code and a severity.
    pub note_details: Vec<Note>,
}

pub(crate) async fn expire(io: &Io, options: ExpireOptions) -> Result<ExpireResult> {
    ensure!(options.retain != Some(0), InvalidInput, "at least one snapshot must be retained");
    let older_than_millis = options.older_than.map(|age| i64::try_from(age.as_millis()).unwrap_or(i64::MAX));
    let scope = Scope { retain: options.retain, older_than_millis, is_upkeep: false };
    Ok(expire_within(io, scope, options.dry_run).await?.0)
}

/// Also gives the names of the consumers that expired.
pub(crate) async fn expire_within(io: &Io, scope: Scope, dry_run: bool) -> Result<(ExpireResult, Vec<String>)> {
    expire_by(io, Decision::Retention(scope), dry_run).await
}

/// Expires the snapshots below `end` and every long-lived changelog, whatever the table's options say. It makes no tag.
pub(crate) async fn expire_below(io: &Io, end: i64) -> Result<ExpireResult> {
    let decide = |branches: &[Branch]| {
        let branch = &branches[0];
        if let Some((name, _)) = branch.consumers.iter().find(|(_, next)| *next < end) {
            return Err(error!(Conflict, "the consumer {name:?} has yet to read snapshots that must expire")
                .with_hint("Run again once it has read on, or pass --drop-consumers (dropConsumers)."));
        }
        let end = end.max(branch.snapshot_ids.first().copied().unwrap_or(0));
        Ok(Expiry {
            end,
            snapshots: branch.strays.iter().chain(&branch.snapshot_ids).copied().filter(|id| *id < end).collect(),
            old_changelogs: branch.roots_of(RootKind::Changelog).map(|root| root.snapshot.id).collect(),
            ..Expiry::default()
        })
    };
    let (expired, _) = expire_by(io, Decision::Custom(&decide), false).await?;
    for hint in [LATEST_CHANGELOG_HINT, EARLIEST_CHANGELOG_HINT].into_iter().filter(|_| expired.changelogs > 0) {
        io.delete(hint).await?;
    }
    Ok(expired)
}

/// How an expiry finds what is to go.
#[derive(Clone, Copy)]
pub(super) enum Decision<'a> {
    Retention(Scope),
    /// It gets every branch, `io`'s own first, and gives the expiry of that one.
    Custom(&'a dyn Fn(&[Branch]) -> Result<Expiry>),
}

#[compiled_once(?Send)]
pub(super) async fn expire_by<'a>(
    io: &'a Io,
    decision: Decision<'a>,
    dry_run: bool,
) -> Result<(ExpireResult, Vec<String>)> {
    let decide = async |branches: &[Branch]| {
        let expiry = match decision {
            Decision::Retention(scope) => Expiry::decide(&branches[0], scope, &Horizon::at(io.now_millis())).await?,
            Decision::Custom(decide) => decide(branches)?,
        };
        let garbage = Garbage::find(branches, &expiry).await?;
        if !expiry.snapshots.is_empty() || !expiry.tags.expired.is_empty() || !garbage.paths.is_empty() {
            ensure_keeps_whole_snapshot(&branches[0], expiry.end).await?;
        }
        Ok((expiry, garbage))
    };
    let (branches, (mut expiry, mut garbage)) = with_branches(io, dry_run, decide).await?;
    if let Some(schema) = branches[0].schema() {
        ensure_publishable(io, schema).await?;
    }
    let (paths, bytes) = garbage.measure(io, &expiry).await?;
    expiry.notes.append(&mut garbage.notes);
    if !dry_run {
        io.begin(Phase::Remove, paths.len() as u64);
        carry_out(&branches, &expiry, garbage).await?;
    }
    let result = ExpireResult {
        dry_run,
        snapshots: expiry.snapshots.len() as u64,
        changelogs: expiry.old_changelogs.len() as u64,
        tags_created: expiry.tags.missing.into_iter().map(|(name, _)| name).collect(),
        tags_expired: expiry.tags.expired,
        earliest_snapshot: Some(expiry.end).filter(|end| *end > 0),
        files: paths.len() as u64,
        bytes,
        paths,
        notes: messages_of(&expiry.notes),
        note_details: expiry.notes,
    };
    Ok((result, expiry.consumers))
}

/// Refuses to expire if every kept snapshot is damaged, since the files to be removed may then be the only copy of some
/// rows.
async fn ensure_keeps_whole_snapshot(branch: &Branch, first_kept: i64) -> Result<()> {
    match fault_in_kept_snapshots(branch, first_kept).await? {
        Some(fault) => Err(error!(Corrupt, "{}", fault.message).in_file(&fault.file).with_hint(
            "Nothing was removed, since no snapshot that would stay is whole. \
             validate --deep names the newest whole one, and says what to do.",
        )),
        None => Ok(()),
    }
}
