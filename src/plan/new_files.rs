//! Foresees the files that some records are written into.

use super::requests::{SYSTEM_COLUMNS, value_leaves};
use super::{Bounds, ExecutionOptions};
use crate::error::Result;
use crate::spec::file_format::FileFormat;
use crate::table::config::files::{BYTES_PER_CHECK, ROWS_PER_CHECK, least_full_size};
use crate::table::{LiveFile, TableState};

/// What a column usually adds to a file's footer and page headers, as Java writes them and as lithify does.
const OLD_BYTES_PER_LEAF: u64 = 200;
const NEW_BYTES_PER_LEAF: u64 = 170;
/// Up to this much of a file may be dictionaries and the like, which a merge shares.
const SHARED_BYTES: u64 = 1 << 20;

/// By how much rows may shrink or grow when they are written again. The bounds on files rest on these.
const SAME_ENCODING: Spread = Spread { smaller: 4, larger: 2 };
const OTHER_ENCODING: Spread = Spread { smaller: 16, larger: 16 };
pub(crate) const MOST_DECODED_RATIO: u64 = 16;

struct Spread {
    smaller: u64,
    larger: u64,
}

pub(crate) struct NewFiles {
    pub(crate) count: Bounds,
    /// What is likely if no record replaces another.
    pub(crate) likely_count: u64,
    value_bytes: u64,
    bytes_per_file: u64,
}

impl NewFiles {
    /// The likely size of the records in so many files.
    pub(crate) fn bytes_in(&self, files: u64) -> u64 {
        self.value_bytes + files * self.bytes_per_file
    }
}

pub(crate) struct FileModel<'a> {
    table: &'a TableState,
    level: i32,
    pub(crate) target_bytes: u64,
    target_rows: u64,
    leaves: u64,
}

impl<'a> FileModel<'a> {
    /// For files at this level.
    pub(crate) fn new(table: &'a TableState, level: i32, execution: ExecutionOptions) -> Result<Self> {
        let target_bytes = execution.target_file_bytes.map_or_else(|| table.target_file_size(), Ok)?.max(1);
        let target_rows = execution.target_file_rows.unwrap_or(u64::MAX).max(1);
        let key_leaves = table.has_primary_key().then(|| SYSTEM_COLUMNS + table.schema.key_positions().len() as u64);
        let leaves = value_leaves(table) + key_leaves.unwrap_or(0);
        Ok(Self { table, level, target_bytes, target_rows, leaves })
    }

    /// The files for so many of the records of `old`, as one run.
    pub(crate) fn files_for(&self, old: &[&LiveFile], records: Bounds) -> NewFiles {
        let stored: u64 = old.iter().map(|file| file.meta.row_count).sum();
        let share = |bytes: u64, records: u64| (bytes as f64 * records as f64 / stored.max(1) as f64) as u64;
        let bytes = self.bytes_of_rows(old);
        let by_size = share(bytes.least, records.least).div_ceil(self.target_bytes.saturating_add(SHARED_BYTES));
        let least = records.least.div_ceil(self.target_rows).max(by_size).min(records.least);
        // A file ends only when its size is looked at, however small the target.
        let old_bytes: u64 = old.iter().map(|file| file.meta.file_size).sum();
        let looks = records.most / ROWS_PER_CHECK as u64
            + old_bytes.saturating_mul(MOST_DECODED_RATIO) / BYTES_PER_CHECK as u64;
        let full_files = looks.min(bytes.most / least_full_size(self.target_bytes));
        let most = (full_files + records.most.div_ceil(self.target_rows)).min(records.most).max(least);

        let count = Bounds { least, most };
        let values = old.iter().map(|file| file.meta.file_size.saturating_sub(self.leaves * OLD_BYTES_PER_LEAF));
        let values = share(values.sum(), records.most);
        let likely_looks = records.most.div_ceil(ROWS_PER_CHECK as u64).max(values.div_ceil(BYTES_PER_CHECK as u64));
        let by_size = values.div_ceil(self.target_bytes).min(likely_looks);
        let likely_count = count.nearest(by_size.max(records.most.div_ceil(self.target_rows)));
        NewFiles { count, likely_count, value_bytes: values, bytes_per_file: self.leaves * NEW_BYTES_PER_LEAF }
    }

    /// What all the records of `old` can come to in new files.
    pub(crate) fn bytes_of_rows(&self, old: &[&LiveFile]) -> Bounds {
        let of_file = |file: &&LiveFile| {
            let Spread { smaller, larger } = if self.keeps_encoding(file) { SAME_ENCODING } else { OTHER_ENCODING };
            let size = file.meta.file_size;
            Bounds { least: size.saturating_sub(SHARED_BYTES) / smaller, most: size.saturating_mul(larger) }
        };
        old.iter().map(of_file).sum()
    }

    /// Whether the file has the format, codec and columns of new ones, by the options that it was written under.
    fn keeps_encoding(&self, file: &LiveFile) -> bool {
        let Ok(stored) = self.table.schema_of(&file.meta) else { return false };
        let old = &stored.config().data_files.at_level(file.meta.level).compression;
        let new = &self.table.config().data_files.at_level(self.level).compression;
        FileFormat::of(&file.meta.file_name).is_ok_and(|format| format == FileFormat::Parquet)
            && old.ok() == new.ok()
            && (stored.id == self.table.schema.id || stored.fields == self.table.schema.fields)
    }
}
