//! Folds each key's records into one.

use super::KeyGroups;
use crate::column::{Records, RowRef};
use crate::error::Result;

pub(crate) enum MergeEngine {
    /// The last record wins.
    Deduplicate,
}

impl MergeEngine {
    /// One record for each key that is not deleted.
    pub(crate) fn fold(&self, sources: &[&Records], groups: &KeyGroups) -> Result<Records> {
        let is_added = |&(source, row): &RowRef| !sources[source].kinds[row].is_retraction();
        let winners: Vec<RowRef> = groups.iter().filter_map(|group| group.last().copied()).filter(is_added).collect();
        Records::gather(sources, &winners)
    }
}
