//! Reads journals. Snapshots go before their files, so only these let a later run finish an expiry.

use crate::error::Result;
use crate::history::Branch;
use crate::io::compiled_once;
use crate::io::try_join;
use crate::spec::external;
use crate::spec::journal::Journal;
use crate::spec::paths::{SHARED_FOLDERS, is_plain_name};
use crate::table::layout::is_bucket_folder;

/// The path and content of each journal. The content is `None` if it is damaged.
#[compiled_once(?Send)]
pub(super) async fn read_all(branch: &Branch) -> Result<Vec<(String, Option<Journal>)>> {
    let paths = branch.snapshot_names.iter().filter_map(|name| Journal::path_of_listed(name));
    try_join(paths.map(|path| async move {
        let Some(bytes) = branch.io.try_get(&path).await? else { return Ok((path, Some(Journal::default()))) };
        let mut journal = Journal::parse(&bytes).ok();
        if let Some(journal) = &mut journal {
            journal.paths.retain(|path| is_removable(path));
        }
        Ok((path, journal))
    }))
    .await
}

fn is_removable(path: &str) -> bool {
    if external::is_address(path) {
        return external::parts(path).all(is_plain_name);
    }
    let parts: Vec<&str> = path.split('/').collect();
    parts.iter().all(|part| is_plain_name(part))
        && match parts[..] {
            [folder, _] if SHARED_FOLDERS.contains(&folder) => true,
            [.., folder, _] => is_bucket_folder(folder),
            _ => false,
        }
}
