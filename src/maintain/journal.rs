//! Reads and writes journals. Snapshots go before their files, so only these let a later run finish an expiry.

use crate::error::Result;
use crate::format::external;
use crate::format::journal::Journal;
use crate::format::paths::is_plain_name;
use crate::history::Branch;
use crate::io::{Io, try_join};

/// With their own paths. One that is damaged names nothing, which leaves its files to `clean`.
pub(super) async fn read_all(branch: &Branch) -> Result<Vec<(String, Journal)>> {
    let paths = branch.snapshot_names.iter().filter_map(|name| Journal::path_of_listed(name));
    try_join(paths.map(|path| async move {
        let bytes = branch.io.try_get(&path).await?.unwrap_or_default();
        let mut journal = Journal::parse(&bytes).unwrap_or_default();
        journal.paths.retain(|path| is_removable(path));
        Ok((path, journal))
    }))
    .await
}

/// Returns its path. A failure passes, since a full disk is just when expiry is wanted.
pub(super) async fn write(io: &Io, journal: &Journal) -> Result<String> {
    let path = Journal::path(&io.uuid());
    drop(io.put(&path, journal.to_json()?.into()).await);
    Ok(path)
}

fn is_removable(path: &str) -> bool {
    if external::is_address(path) {
        return external::parts(path).all(is_plain_name);
    }
    let parts: Vec<&str> = path.split('/').collect();
    parts.iter().all(|part| is_plain_name(part))
        && match parts[..] {
            ["manifest" | "index" | "statistics", _] => true,
            [.., folder, _] => folder.starts_with("bucket-"),
            _ => false,
        }
}
