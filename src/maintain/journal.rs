//! What an expiry means to remove. Snapshots go before their files, so only this lets a later run finish the work.

use serde::{Deserialize, Serialize};

use crate::error::{Result, error};
use crate::format::external;
use crate::format::paths::{SNAPSHOT_FOLDER, is_plain_name};
use crate::history::Branch;
use crate::io::{Io, try_join};

pub(super) const PREFIX: &str = "EXPIRING-";

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Journal {
    /// The oldest snapshot that its run keeps.
    pub(super) keeps: i64,
    pub(super) paths: Vec<String>,
}

impl Journal {
    /// With their own paths. One that is damaged names nothing, which leaves its files to `clean`.
    pub(super) async fn read_all(branch: &Branch) -> Result<Vec<(String, Self)>> {
        let names = branch.snapshot_names.iter().filter(|name| name.starts_with(PREFIX));
        try_join(names.map(|name| async move {
            let path = format!("{SNAPSHOT_FOLDER}/{name}");
            let bytes = branch.io.try_get(&path).await?.unwrap_or_default();
            let mut journal: Self = serde_json::from_slice(&bytes).unwrap_or_default();
            journal.paths.retain(|path| is_removable(path));
            Ok((path, journal))
        }))
        .await
    }

    /// Returns its path. A failure passes, since a full disk is just when expiry is wanted.
    pub(super) async fn write(&self, io: &Io) -> Result<String> {
        let path = format!("{SNAPSHOT_FOLDER}/{PREFIX}{}", io.uuid());
        let bytes = serde_json::to_vec(self).map_err(|cause| error!(Internal, "cannot write a journal: {cause}"))?;
        drop(io.put(&path, bytes.into()).await);
        Ok(path)
    }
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
