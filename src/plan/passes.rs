//! The files that a task reads, and at most how many of them share the memory at a time.

use super::BucketTask;
use crate::table::config::BucketKind;
use crate::table::sections::{newest_first, runs};
use crate::table::{LiveFile, TableState};

/// What one reader goes through.
pub(crate) struct Pass<'a> {
    pub(crate) files: Vec<&'a LiveFile>,
    /// Opened only if a key turns out to lie in their range.
    pub(super) looked_up: Vec<&'a LiveFile>,
    pub(crate) open_files: usize,
}

impl<'a> BucketTask<'a> {
    pub(crate) fn passes(&self, table: &TableState) -> Vec<Pass<'a>> {
        if self.tracks_changes(table) {
            let looked_up = self.looked_up(table);
            let open_files = runs(self.inputs()).len() + newest_first(looked_up.iter().copied()).len();
            return vec![Pass {
                files: [self.rewrites.concat(), self.moves_to_read(table)].concat(),
                looked_up,
                open_files,
            }];
        }
        let pass = |files: &Vec<&'a LiveFile>| {
            let open_files = match table.kind_of(self.bucket) {
                BucketKind::Keyed => runs(files.iter().copied()).len(),
                BucketKind::Evolution => files.len().min(table.schema.fields.len()),
                BucketKind::Append | BucketKind::Postponed => 1,
            };
            Pass { files: files.clone(), looked_up: Vec::new(), open_files }
        };
        self.rewrites.iter().map(pass).collect()
    }
}
