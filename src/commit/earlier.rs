//! Recognises messages that have been committed before, by this process or another.

use std::collections::BTreeSet;

use twox_hash::XxHash64;

use crate::error::{Result, error};
use crate::format::snapshot::Snapshot;
use crate::io::{Io, try_join};
use crate::message::CommitMessage;
use crate::table::load::{load_delta, try_snapshot};

const USER_PREFIX: &str = "lithify-";
const SNAPSHOTS_AT_ONCE: i64 = 64;

/// The same for the same files in any order. It is stored as the snapshot's `commitUser`.
pub(super) fn commit_id(messages: &[CommitMessage]) -> String {
    let removed = messages.iter().flat_map(|message| &message.compact_increment.compact_before);
    let files = messages.iter().flat_map(CommitMessage::added).chain(removed);
    let mut names: Vec<&str> = files.map(|file| &*file.file_name).collect();
    names.sort_unstable();
    let [high, low] = [1, 2].map(|seed| XxHash64::oneshot(seed, names.join("/").as_bytes()));
    format!("{USER_PREFIX}{high:016x}{low:016x}")
}

/// The snapshot after `after`, up to `latest`, that holds exactly these messages. Holding some of them is a conflict.
pub(super) async fn find(io: &Io, messages: &[CommitMessage], after: i64, mut latest: i64) -> Result<Option<i64>> {
    let user = commit_id(messages);
    let names = messages.iter().flat_map(CommitMessage::added).map(|file| &file.file_name).collect();
    // Newest first, so that a stray file among expired snapshots is never reached.
    while latest > after {
        let ids = (after.max(latest - SNAPSHOTS_AT_ONCE) + 1..=latest).rev();
        let snapshots = try_join(ids.map(|id| try_snapshot(io, id))).await?;
        let kept: Vec<&Snapshot> = snapshots.iter().map_while(Option::as_ref).collect();
        if let Some(snapshot) = kept.iter().find(|snapshot| snapshot.commit_user == user) {
            return Ok(Some(snapshot.id));
        }
        if kept.len() < snapshots.len() {
            return Err(error!(Conflict, "snapshots made since these files were written have expired").with_hint(
                "So there is no telling whether they were committed. Check the table, and write the rows again.",
            ));
        }
        let writes = kept.into_iter().filter(|snapshot| snapshot.commit_user.starts_with(USER_PREFIX));
        try_join(writes.map(|snapshot| ensure_adds_none(io, snapshot, &names))).await?;
        latest -= SNAPSHOTS_AT_ONCE;
    }
    Ok(None)
}

/// The live files cannot tell, since a compaction may have replaced them.
async fn ensure_adds_none(io: &Io, snapshot: &Snapshot, names: &BTreeSet<&String>) -> Result<()> {
    match load_delta(io, snapshot).await?.find(|entry| names.contains(&entry.file.file_name)) {
        Some(entry) => {
            let (name, id) = (entry.file.file_name, snapshot.id);
            Err(error!(Conflict, "{name} has been committed already, with other messages, in snapshot {id}")
                .with_hint("Nothing was committed. Leave out the messages that were."))
        }
        None => Ok(()),
    }
}
