//! Recognises messages that have been committed before, by this process or another.

use twox_hash::XxHash64;

use super::conflict::conflict;
use super::delta::Delta;
use super::successor::is_built_on;
use crate::catalog::ids::expired_below;
use crate::catalog::{try_snapshot, try_snapshot_file};
use crate::collections::Arrange;
use crate::collections::Set;
use crate::error::{Error, ErrorKind, Result, error};
use crate::history::branch_names;
use crate::io::compiled_once;
use crate::io::{Io, try_join};
use crate::message::{Change, Increment};
use crate::spec::journal::Journal;
use crate::spec::manifest::{DataFileMeta, FileKind, ManifestEntry};
use crate::spec::paths::{self, SNAPSHOT_FOLDER};
use crate::spec::snapshot::Snapshot;
use crate::table::load::{load_delta, load_files, read_schema};

const USER_PREFIX: &str = "lithify-";
const SNAPSHOTS_AT_ONCE: i64 = 64;

/// The same for the same files in any order and either form. It is stored as the snapshot's `commitUser`.
pub(super) fn commit_id(delta: Delta) -> String {
    let mut names: Vec<&str> = Vec::new();
    for Increment { added, removed, changelog, added_indexes, removed_indexes } in delta.increments() {
        names.extend(added.iter().chain(removed).chain(changelog).map(|file| &*file.file_name));
        names.extend(added_indexes.iter().chain(removed_indexes).map(|file| &*file.file_name));
    }
    names.arrange_by(Ord::cmp);
    let [high, low] = [1, 2].map(|seed| XxHash64::oneshot(seed, names.join("/").as_bytes()));
    format!("{USER_PREFIX}{high:016x}{low:016x}")
}

pub(super) struct Search<'a> {
    io: &'a Io,
    delta: Delta<'a>,
    /// The names of the new data files.
    written: Set<&'a String>,
    /// No snapshot up to this one holds the messages; `None` until the table's history has been searched whole.
    searched: Option<i64>,
}

impl<'a> Search<'a> {
    pub(super) fn new(io: &'a Io, delta: Delta<'a>) -> Self {
        let starts =
            delta.parts().map(|(message, _)| message.check_from_snapshot.or((!message.from_java).then_some(0)));
        let written = delta.written().map(|file| &file.file_name).collect();
        Self { io, delta, written, searched: starts.min().flatten().map(|id| id.max(0)) }
    }

    /// The snapshot up to `latest` that holds exactly these messages. Holding some of them is a conflict.
    #[compiled_once(?Send)]
    pub(super) async fn up_to(&mut self, user: &str, mut latest: i64) -> Result<Option<i64>> {
        let start = self.searched.replace(latest);
        let after = start.unwrap_or(0);
        let newest = latest;
        // The messages would land below where a repeat begins to search.
        if after > latest {
            return Err(error!(Conflict, "the table has been rolled back from snapshot {after} since the work began")
                .with_hint("Nothing was committed. Check the table, and do the work again."));
        }
        // Newest first, so that the search ends where the history does.
        while latest > after {
            let ids = (after.max(latest - SNAPSHOTS_AT_ONCE) + 1..=latest).rev();
            let snapshots = try_join(ids.map(|id| try_snapshot(self.io, id))).await?;
            let earliest = expired_below(self.io).await?.min(newest);
            let kept: Vec<&Snapshot> =
                snapshots.iter().map_while(|found| found.as_ref().filter(|found| found.id >= earliest)).collect();
            for snapshot in kept.iter().filter(|snapshot| snapshot.commit_user == user) {
                if self.is_held_by(snapshot).await? {
                    // One of two expiries can lower the hint, which would let a stray pass for the commit.
                    let needs_proof = snapshot.id < newest && !self.written.is_empty();
                    if needs_proof && is_built_on(self.io, snapshot, self.delta).await? != Some(true) {
                        return Err(no_telling());
                    }
                    return Ok(Some(snapshot.id));
                }
            }
            let has_expired = kept.len() < snapshots.len();
            if has_expired && start.is_some() {
                return Err(no_telling());
            }
            let is_suspect =
                |snapshot: &&Snapshot| self.delta.is_from_java() || snapshot.commit_user.starts_with(USER_PREFIX);
            try_join(kept.into_iter().filter(is_suspect).map(|snapshot| self.ensure_clear_of(snapshot, start))).await?;
            if has_expired {
                return self.ensure_not_retained().await.map(|()| None);
            }
            latest -= SNAPSHOTS_AT_ONCE;
        }
        Ok(None)
    }

    /// Two moves of the same files have the same id, and differ only in their levels.
    async fn is_held_by(&self, snapshot: &Snapshot) -> Result<bool> {
        let moved =
            self.delta.increments().find_map(|increment| increment.added.first()).filter(|_| self.written.is_empty());
        let Some(moved) = moved else { return Ok(true) };
        let adds = |entry: ManifestEntry| entry.kind == FileKind::Add && entry.file.identity() == moved.identity();
        Ok(load_delta(self.io, snapshot).await?.any(adds))
    }

    /// The live files cannot tell, since a compaction may have replaced them.
    async fn ensure_clear_of(&self, snapshot: &Snapshot, start: Option<i64>) -> Result<()> {
        let is_update = self.delta.change == Change::Append && start.is_some() && !snapshot.is_compaction();
        let added = self.delta.increments().flat_map(|increment| &increment.added);
        let updates: Vec<&DataFileMeta> = added.filter(|file| is_update && file.first_row_id.is_some()).collect();
        for ManifestEntry { file, .. } in load_delta(self.io, snapshot).await? {
            self.ensure_not_written(&file, &format!("snapshot {}", snapshot.id))?;
            if updates.iter().any(|update| share_cells(update, &file)) {
                return conflict(format!("snapshot {} has updated the same columns of the same rows", snapshot.id));
            }
        }
        Ok(())
    }

    /// Expiry removes a file that was committed and then replaced, unless a tag, branch or old changelog holds it, or the
    /// expiry is not finished. So with those ruled out, a file that is neither live nor named by a kept snapshot, and
    /// still exists, is new.
    async fn ensure_not_retained(&self) -> Result<()> {
        for name in branch_names(self.io).await?.iter().map(String::as_str).chain([paths::MAIN_BRANCH]) {
            let io = &self.io.on_branch(name)?;
            let entries = io.list(SNAPSHOT_FOLDER).await?;
            for path in entries.iter().filter_map(|entry| Journal::path_of_listed(&entry.name)) {
                self.ensure_not_expiring(io, &path).await?;
            }
            // Another branch's snapshots can only have got the files through the one that it began with.
            let first = entries.iter().filter_map(|entry| paths::id_in_name(SNAPSHOT_FOLDER, &entry.name)).min();
            let mut holders = Vec::from_iter(first.filter(|_| io.branch() != self.io.branch()).map(paths::snapshot));
            for folder in [paths::TAG_FOLDER, paths::CHANGELOG_FOLDER] {
                let names = io.list(folder).await?.into_iter().map(|entry| entry.name);
                let roots = names.filter(|name| paths::without_prefix(folder, name).is_some());
                holders.extend(roots.map(|name| paths::join(folder, &name)));
            }
            for path in &holders {
                self.ensure_not_held(io, path).await?;
            }
        }
        Ok(())
    }

    async fn ensure_not_expiring(&self, io: &Io, journal_path: &str) -> Result<()> {
        let Some(bytes) = io.try_get(journal_path).await? else { return Ok(()) };
        let journal = Journal::parse(&bytes).map_err(|cause| {
            cause.in_file(&io.locate(journal_path)).with_hint(
                "Nothing was committed, since this file may have shown that these messages were committed before. \
                 If they were not, delete it and commit again.",
            )
        })?;
        match journal.paths.iter().find(|path| self.written.contains(&paths::file_name(path).to_owned())) {
            Some(path) => conflict(format!("{path} has been committed and replaced already, and is expiring")),
            None => Ok(()),
        }
    }

    /// `path` is that of a snapshot, tag or changelog.
    async fn ensure_not_held(&self, io: &Io, path: &str) -> Result<()> {
        let Some(snapshot) = try_snapshot_file(io, path).await? else { return Ok(()) };
        let schema = read_schema(io, snapshot.schema_id).await?;
        let holder = io.locate(path);
        let checked = async {
            // A changelog also keeps the files that its commit deleted.
            load_delta(io, &snapshot).await?.try_for_each(|entry| self.ensure_not_written(&entry.file, &holder))?;
            let kept = load_files(io, schema, Some(snapshot)).await?;
            kept.files().try_for_each(|file| self.ensure_not_written(file, &holder))
        };
        match checked.await {
            // A changelog that has files of its own keeps no data files, nor their manifests.
            Err(cause)
                if paths::is_within(paths::CHANGELOG_FOLDER, path) && is_about_missing_file(io, &cause).await? =>
            {
                Ok(())
            }
            checked => checked,
        }
    }

    fn ensure_not_written(&self, file: &DataFileMeta, holder: &str) -> Result<()> {
        let name = &file.file_name;
        if !self.written.contains(name) {
            return Ok(());
        }
        Err(error!(Conflict, "{name} has been committed already, with other messages, in {holder}")
            .with_hint("Nothing was committed. Leave out the messages that were."))
    }
}

fn no_telling() -> Error {
    error!(Conflict, "snapshots made since these files were written have expired")
        .with_hint("So there is no telling whether they were committed. Check the table, and write the rows again.")
}

async fn is_about_missing_file(io: &Io, cause: &Error) -> Result<bool> {
    match cause.file().filter(|_| cause.kind() == ErrorKind::Corrupt) {
        Some(path) => Ok(io.size(path).await?.is_none()),
        None => Ok(false),
    }
}

fn share_cells(a: &DataFileMeta, b: &DataFileMeta) -> bool {
    let share_rows = a.row_ids().zip(b.row_ids()).is_some_and(|(a, b)| a.0 < b.1 && b.0 < a.1);
    share_rows
        && a.write_cols.as_ref().zip(b.write_cols.as_ref()).is_none_or(|(a, b)| a.iter().any(|name| b.contains(name)))
}
