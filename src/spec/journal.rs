//! The list of files that an expiry is about to remove. It lies in the snapshot folder until they are gone, so that a
//! later run can finish an interrupted one. Only lithify writes and reads it.

use serde::{Deserialize, Serialize};

use super::paths::{JOURNAL_PREFIX, SNAPSHOT_FOLDER};
use crate::error::{Result, error};

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Journal {
    /// The oldest snapshot that the expiry keeps.
    pub(crate) keeps: i64,
    pub(crate) paths: Vec<String>,
}

impl Journal {
    pub(crate) fn path(uuid: &str) -> String {
        format!("{SNAPSHOT_FOLDER}/{JOURNAL_PREFIX}{uuid}")
    }

    /// The path of a file that is listed in the snapshot folder, if its name is a journal's.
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
