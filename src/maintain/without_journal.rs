//! Drops snapshots without a journal, as an expiry must on a full disk.
//!
//! If messages are committed again, and their files exist but no snapshot names them, they look uncommitted and are
//! added twice. So each replaced file is removed while the snapshot that replaced it is still there.

use super::branches::concurrent_expiry;
use super::expiry::Expiry;
use super::garbage::replaced_files;
use super::removal::{ensure_no_new_tags_or_branches, raise_earliest_hint};
use super::remove;
use crate::collections::{Map, in_key_order};
use crate::error::{ErrorKind, Result};
use crate::history::Branch;
use crate::spec::paths;

/// Removes the expiry's snapshots, oldest first, and that part of the garbage which they replaced.
pub(super) async fn drop_snapshots(branches: &[Branch], expiry: &Expiry, garbage: &mut Vec<String>) -> Result<()> {
    let ids = &expiry.snapshots;
    let branch = &branches[0];
    let io = &branches[0].io;
    let mut replaced_by = Map::default();
    let first_kept = ids.last().map(|last| last + 1);
    for root in branch.current_snapshots().take_while(|root| Some(root.snapshot.id) <= first_kept) {
        let replaced = replaced_files(branch, root).await;
        // These manifests were read a moment ago, so if they look damaged, another expiry has removed them.
        let replaced =
            replaced.map_err(|cause| if cause.kind() == ErrorKind::Corrupt { concurrent_expiry() } else { cause })?;
        replaced_by.extend(replaced.paths.into_iter().map(|path| (path, root.snapshot.id)));
    }
    let mut due: Map<Option<i64>, Vec<String>> = Map::default();
    for path in garbage.drain(..) {
        due.entry(replaced_by.get(&path).copied()).or_default().push(path);
    }
    for &id in ids {
        if let Some(replaced) = due.remove(&Some(id)) {
            ensure_no_new_tags_or_branches(branches, expiry).await?;
            remove(io, &replaced).await?;
        }
        raise_earliest_hint(io, id + 1).await?;
        remove(io, &[paths::snapshot(id)]).await?;
    }
    garbage.extend(in_key_order(due).flat_map(|(_, paths)| paths));
    Ok(())
}
