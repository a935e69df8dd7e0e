//! Foresees the requests that a compaction makes. It errs upwards, since a run that meets its limit drops a task.

use super::passes::Pass;
use super::{BucketTask, ExecutionOptions};
use crate::error::Result;
use crate::io::PART_BYTES;
use crate::kinds::postponed;
use crate::memory::MemoryBudget;
use crate::spec::file_format::FileFormat;
use crate::spec::index_manifest::DELETION_VECTORS;
use crate::spec::types::Kind;
use crate::table::config::BucketKind;
use crate::table::{LiveFile, TableState};

const LEAST_WINDOW_BYTES: u64 = 4 << 10;
/// A file's tail, and a footer that is longer.
const FOOTER_REQUESTS: u64 = 3;
/// An ORC column's nulls, data, lengths and dictionary.
const ORC_STREAMS: u64 = 4;
/// Sequence number and kind, or the two of row tracking.
pub(super) const SYSTEM_COLUMNS: u64 = 2;
/// How much larger rows usually are in memory than in a file.
pub(crate) const DECODED_RATIO: u64 = 4;
/// A page and a dictionary, as Java writes them.
const COLUMN_BYTES: u64 = 2 << 20;
const RUNS_PER_SPILL: u64 = 8;
/// An upload is aborted, and the file deleted.
pub(crate) const REMOVAL_REQUESTS: u64 = 2;
/// What the core does not see: `openTable`, and a store's test of its conditional puts.
const UNSEEN_REQUESTS: u64 = 5;
/// The newest snapshot and schema, a look for pending renames, two manifest lists, an index manifest, and the
/// snapshot and schema that were planned from.
const RELOAD_REQUESTS: u64 = 13;
/// Up to seven manifests and lists, the snapshot, a look for pending renames and one at its base, and the two hints.
const PUBLISH_REQUESTS: u64 = 13;
/// A plan that is run later is first compared with the table.
pub(super) const RECHECK_REQUESTS: u64 = 7;

/// All that a run needs after its tasks: one attempt, after another writer has made it read the table again.
pub(crate) fn commit_requests(table: &TableState) -> u64 {
    UNSEEN_REQUESTS + RELOAD_REQUESTS + PUBLISH_REQUESTS + (table.manifests.len() + table.other_schemas.len()) as u64
}

/// The new files that a piece of work is expected to write.
#[derive(Clone, Copy)]
pub(crate) struct Output {
    pub(crate) files: u64,
    bytes_each: u64,
}

impl Output {
    /// They may compress a little worse than the old.
    pub(crate) fn of(old_bytes: u64, files: u64) -> Self {
        Self { files, bytes_each: (old_bytes / 4 * 5).div_ceil(files.max(1)) }
    }
}

pub(crate) struct RequestModel<'a> {
    pub(crate) table: &'a TableState,
    execution: ExecutionOptions,
    pub(crate) memory: MemoryBudget,
    pub(crate) target_file_bytes: u64,
    row_group_bytes: u64,
    leaves: u64,
}

impl<'a> RequestModel<'a> {
    pub(super) fn new(table: &'a TableState, execution: ExecutionOptions) -> Result<Self> {
        let memory = execution.memory()?;
        let target_file_bytes = execution.target_file_bytes.map_or_else(|| table.target_file_size(), Ok)?.max(1);
        // The inputs may be the work of an earlier run with the same options.
        let sizes = [execution.row_group_bytes, Some(memory.row_group_bytes() as u64)].into_iter().flatten();
        let row_group_bytes = sizes.fold(table.config().data_files.row_group_bytes.get()?, u64::min).max(1);
        Ok(Self {
            table,
            execution,
            memory,
            target_file_bytes,
            row_group_bytes,
            leaves: SYSTEM_COLUMNS + value_leaves(table),
        })
    }

    pub(super) fn to_rewrite(&self, task: &BucketTask) -> Result<u64> {
        match self.table.kind_of(task.bucket) {
            BucketKind::Keyed | BucketKind::Append | BucketKind::Evolution => {
                let writes: u64 = self.outputs(task).map(|output| self.to_write(output)).sum();
                // Each index of vectors is read and replaced.
                Ok(self.to_read_inputs(task) + self.to_sort(task) + writes + 2 * self.vector_indexes(task))
            }
            BucketKind::Postponed => postponed::plan::requests(self, task),
        }
    }

    /// The old files are read again, and the new ones too.
    pub(super) fn to_verify(&self, task: &BucketTask) -> Result<u64> {
        match self.table.kind_of(task.bucket) {
            BucketKind::Keyed | BucketKind::Append | BucketKind::Evolution => {
                let reads: u64 = self.outputs(task).map(|output| self.to_read_back(output, 1)).sum();
                Ok(self.to_read_inputs(task) + reads + self.vector_indexes(task))
            }
            BucketKind::Postponed => Ok(2 * postponed::plan::requests(self, task)?),
        }
    }

    /// Clustering reads the files once more, for a sample. Runs that do not fit are spilt, and merged in rounds.
    fn to_sort(&self, task: &BucketTask) -> u64 {
        let Some(order) = &task.order else { return 0 };
        let mut requests = if order.clusters { self.to_read_inputs(task) } else { 0 };
        let bytes = bytes_of(task.inputs());
        let at_once = self.memory.sort_runs_at_once(self.leaves);
        let rows: u64 = task.inputs().map(|file| file.meta.row_count).sum();
        let decoded = (bytes * DECODED_RATIO).max(rows * self.leaves * 16);
        let mut runs = decoded.div_ceil(self.memory.sort_buffer_bytes() as u64);
        while runs > 1 {
            let spills = Output::of(decoded / 2, runs);
            requests += self.to_write(spills) + self.to_read_back(spills, at_once) + REMOVAL_REQUESTS * runs;
            runs = runs.div_ceil(at_once as u64);
        }
        requests
    }

    /// For each group and for the changelog, which may hold two records of a key.
    fn outputs(&self, task: &BucketTask) -> impl Iterator<Item = Output> {
        let changelog = task.reports(self.table).then(|| self.output_of(&task.inputs().collect::<Vec<_>>(), 2));
        task.rewrites.iter().map(|group| self.output_of(group, 1)).chain(changelog)
    }

    fn output_of(&self, files: &[&LiveFile], copies: u64) -> Output {
        let whole = Output::of(bytes_of(files.iter().copied()) * copies, 1);
        let records = files.iter().map(|file| file.meta.row_count).sum::<u64>() * copies;
        let by_rows = self.execution.target_file_rows.map_or(1, |rows| records.div_ceil(rows));
        let files = whole.bytes_each.div_ceil(self.target_file_bytes).max(by_rows).max(1);
        Output { files, bytes_each: whole.bytes_each.div_ceil(files) }
    }

    /// A big file is begun, sent in parts and completed.
    pub(crate) fn to_write(&self, Output { files, bytes_each }: Output) -> u64 {
        let has_indexes = self.table.config().data_files.indexes.ok().is_none_or(|indexes| !indexes.is_empty());
        let parts = bytes_each.div_ceil(PART_BYTES as u64).max(1);
        files * (parts + if parts > 1 { 2 } else { 0 } + u64::from(has_indexes))
    }

    fn vector_indexes(&self, task: &BucketTask) -> u64 {
        if !self.table.change_rules().has_vectors {
            return 0;
        }
        self.table.indexes_of((&task.bucket.partition, task.bucket.number), DELETION_VECTORS).count().max(1) as u64
    }

    pub(crate) fn to_read_inputs(&self, task: &BucketTask) -> u64 {
        let of_pass = |pass: &Pass| {
            self.to_read_all(pass.files.iter().chain(&pass.looked_up).copied(), pass.open_files) + self.to_spill(pass)
        };
        task.passes(self.table).iter().map(of_pass).sum()
    }

    /// Where the runs' pages may not fit together, the files are read once more, into fewer that are then merged.
    fn to_spill(&self, Pass { files, open_files, .. }: &Pass) -> u64 {
        let largest = files.iter().map(|file| file.meta.file_size).max().unwrap_or(0);
        let open_bytes = bytes_of(files.iter().copied()).min(largest * *open_files as u64);
        let held = (open_bytes * DECODED_RATIO).min(*open_files as u64 * self.leaves * COLUMN_BYTES);
        if *open_files < 2 || !self.table.has_primary_key() || held <= self.memory.write_buffer_bytes() as u64 {
            return 0;
        }
        let spills = Output::of(2 * bytes_of(files.iter().copied()), (*open_files as u64).div_ceil(RUNS_PER_SPILL));
        let reads = self.to_read_all(files.iter().copied(), *open_files);
        reads
            + self.to_write(spills)
            + self.to_read_back(spills, spills.files as usize)
            + REMOVAL_REQUESTS * spills.files
    }

    pub(crate) fn to_read_all<'f>(&self, files: impl Iterator<Item = &'f LiveFile>, open_files: usize) -> u64 {
        let of_file = |file: &LiveFile| {
            let format = FileFormat::of(&file.meta.file_name).unwrap_or(FileFormat::Parquet);
            self.to_read(format, file.meta.file_size, open_files) + u64::from(file.vector.is_some())
        };
        files.map(of_file).sum()
    }

    pub(crate) fn to_read_back(&self, Output { files, bytes_each }: Output, open_files: usize) -> u64 {
        files * self.to_read(FileFormat::Parquet, bytes_each, open_files)
    }

    /// A small file takes one request. A big one is read through a window on each column of each row group.
    fn to_read(&self, format: FileFormat, size: u64, open_files: usize) -> u64 {
        let share = self.memory.bytes_per_file(open_files) as u64;
        let streams = match format {
            _ if size <= share => return 1,
            FileFormat::Parquet => self.leaves,
            FileFormat::Orc => self.leaves * ORC_STREAMS,
            FileFormat::Avro => 1,
        };
        let windows = size / (share / streams).max(LEAST_WINDOW_BYTES);
        FOOTER_REQUESTS + size.div_ceil(self.row_group_bytes) * streams + windows
    }
}

pub(crate) fn bytes_of<'f>(files: impl Iterator<Item = &'f LiveFile>) -> u64 {
    files.map(|file| file.meta.file_size).sum()
}

/// The columns that the table's fields take in a file.
pub(crate) fn value_leaves(table: &TableState) -> u64 {
    table.schema.fields.iter().map(|field| leaves_of(field.kind())).sum()
}

fn leaves_of(kind: &Kind) -> u64 {
    match kind {
        Kind::Array(element) => leaves_of(&element.kind),
        Kind::Variant => 2,
        Kind::Row(fields) => fields.iter().map(|field| leaves_of(field.kind())).sum(),
        _ => kind.entry_types().map_or(1, |parts| parts.iter().map(|part| leaves_of(&part.kind)).sum()),
    }
}
