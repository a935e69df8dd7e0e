//! What an expiry means to remove. It is lithify's own, and lies in the snapshot folder until that work is done.

use serde::{Deserialize, Serialize};

use super::paths::{JOURNAL_PREFIX, SNAPSHOT_FOLDER};
use crate::error::{Result, error};

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Journal {
    /// The oldest snapshot that its run keeps.
    pub(crate) keeps: i64,
    pub(crate) paths: Vec<String>,
}

impl Journal {
    pub(crate) fn path(uuid: &str) -> String {
        format!("{SNAPSHOT_FOLDER}/{JOURNAL_PREFIX}{uuid}")
    }

    /// The path of what has this name in the snapshot folder, if that is a journal.
    pub(crate) fn path_of_listed(name: &str) -> Option<String> {
        name.strip_prefix(JOURNAL_PREFIX).map(Self::path)
    }

    pub(crate) fn parse(bytes: &[u8]) -> Result<Self> {
        serde_json::from_slice(bytes).map_err(|cause| error!(Corrupt, "not a valid journal of an expiry: {cause}"))
    }

    pub(crate) fn to_json(&self) -> Result<Vec<u8>> {
        serde_json::to_vec(self).map_err(|cause| error!(Internal, "cannot write a journal: {cause}"))
    }
}
