//! Files that hold columns of the same rows are joined by position, so a commit must leave their ranges the same.

use itertools::Itertools;

use crate::collections::Arranged;
use crate::commit::{Delta, conflict};
use crate::error::Result;
use crate::message::{Change, Increment};
use crate::spec::file_format::is_dedicated;
use crate::spec::manifest::DataFileMeta;
use crate::table::TableState;
use crate::table::config::TableKind;

pub(crate) fn ensure_applies(latest: &TableState, delta: Delta) -> Result<()> {
    let ranges = |files: &mut dyn Iterator<Item = &'_ DataFileMeta>| {
        files
            .filter(|file| !is_dedicated(&file.file_name))
            .filter_map(DataFileMeta::row_ids)
            .arranged()
            .dedup()
            .collect_vec()
    };
    if delta.change == Change::Append {
        let live = ranges(&mut latest.files());
        let mut updates = delta.increments().flat_map(|increment| &increment.added);
        let next_row_id = latest.snapshot.as_ref().and_then(|snapshot| snapshot.next_row_id).unwrap_or(0);
        if let Some(file) = updates
            .find(|file| file.row_ids().is_some_and(|ids| ids.0 < next_row_id && live.binary_search(&ids).is_err()))
        {
            return conflict(format!("the rows that {} updates have been compacted or removed", file.file_name));
        }
    }
    let after = ranges(&mut delta.files_after(latest).into_values().flatten());
    match after.windows(2).find(|pair| pair[0].1 > pair[1].0) {
        Some(pair) => conflict(format!("another writer has changed the files of the rows from {}", pair[1].0)),
        None => Ok(()),
    }
}

/// The oldest snapshot that an update of stored rows began from. It holds a value for every row of its range, as that row
/// was then.
pub(crate) fn start_of_updates(latest: &TableState, delta: Delta) -> Option<i64> {
    let may_update = delta.change == Change::Append && latest.kind() == TableKind::Evolution;
    let updates =
        delta.parts().filter(|(_, part)| may_update && part.added.iter().any(|file| file.first_row_id.is_some()));
    updates.filter_map(|(message, _)| message.check_from_snapshot).min()
}

/// Blobs or vectors that have come since the plan may cover only part of a joined range, which Java could not read.
pub(crate) fn ensure_no_new_dedicated(new: &[&DataFileMeta], increment: &Increment) -> Result<()> {
    let is_joined =
        |id: i64| increment.removed.iter().filter_map(DataFileMeta::row_ids).any(|ids| (ids.0..ids.1).contains(&id));
    match new.iter().find(|file| is_dedicated(&file.file_name) && file.first_row_id.is_some_and(is_joined)) {
        Some(file) => conflict(format!("another writer has added {} to the rows being joined", file.file_name)),
        None => Ok(()),
    }
}
