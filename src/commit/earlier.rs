//! Recognises messages that have been committed before, by this process or another.

use twox_hash::XxHash64;

use crate::error::{Result, error};
use crate::io::{Io, try_join};
use crate::message::CommitMessage;
use crate::table::load::try_snapshot;

const SNAPSHOTS_AT_ONCE: i64 = 64;

/// The same for the same files in any order. It is stored as the snapshot's `commitUser`.
pub(super) fn commit_id(messages: &[CommitMessage]) -> String {
    let mut names: Vec<&str> = messages.iter().flat_map(CommitMessage::added).map(|file| &*file.file_name).collect();
    names.sort_unstable();
    let [high, low] = [1, 2].map(|seed| XxHash64::oneshot(seed, names.join("/").as_bytes()));
    format!("lithify-{high:016x}{low:016x}")
}

/// The snapshot after `after`, up to `latest`, that `user` committed.
pub(super) async fn find(io: &Io, user: &str, after: i64, mut latest: i64) -> Result<Option<i64>> {
    // Newest first, so that a stray file among expired snapshots is never reached.
    while latest > after {
        let ids = (after.max(latest - SNAPSHOTS_AT_ONCE) + 1..=latest).rev();
        for snapshot in try_join(ids.map(|id| try_snapshot(io, id))).await? {
            let Some(snapshot) = snapshot else {
                return Err(error!(Conflict, "snapshots made since these files were written have expired").with_hint(
                    "So there is no telling whether they were committed. Check the table, and write the rows again.",
                ));
            };
            if snapshot.commit_user == user {
                return Ok(Some(snapshot.id));
            }
        }
        latest -= SNAPSHOTS_AT_ONCE;
    }
    Ok(None)
}
