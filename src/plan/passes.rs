//! The files that a task reads, and at most how many of them share the memory at a time.

use super::CheckedTask;
use crate::table::sections::{newest_first, runs};
use crate::table::{LiveFile, TableState};

/// What one reader goes through.
pub(crate) struct Pass<'a> {
    pub(crate) files: Vec<&'a LiveFile>,
    /// Opened only if a key turns out to lie in their range.
    pub(super) looked_up: Vec<&'a LiveFile>,
    pub(crate) open_files: usize,
}

impl<'a> CheckedTask<'a> {
    pub(crate) fn passes(&self, table: &TableState) -> Vec<Pass<'a>> {
        if self.minds_levels(table) {
            let looked_up = self.looked_up(table);
            let open_files = runs(self.inputs()).len() + newest_first(looked_up.iter().copied()).len();
            return vec![Pass {
                files: [self.rewrites.concat(), self.moves_to_read(table)].concat(),
                looked_up,
                open_files,
            }];
        }
        let pass = |files: &Vec<&'a LiveFile>| {
            let open_files = match () {
                () if table.joins_columns() => files.len().min(table.schema.fields.len()),
                () if table.is_append() || self.bucket.is_postponed() => 1,
                () => runs(files.iter().copied()).len(),
            };
            Pass { files: files.clone(), looked_up: Vec::new(), open_files }
        };
        self.rewrites.iter().map(pass).collect()
    }
}
