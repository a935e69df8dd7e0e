//! Takes records out of a bucket's files: it drops a file, marks rows in its deletion vector, or rewrites it.
//!
//! Nothing is merged. Each record that stays keeps its level, sequence number and row id, so this is right under every
//! merge engine.

use itertools::Itertools;

use super::{Editor, StoredRows, Unwanted};
use crate::column::Records;
use crate::datafile::orc_text::{CHANGED_KEYS_HINT, KeyForm};
use crate::datafile::{Destination, FileSizes, ReadContext, RollingWriter, WriteSettings};
use crate::error::{Result, ensure, error};
use crate::io::compiled_once;
use crate::io::out_of_line;
use crate::kinds::append::order::{number_within, sequence_range};
use crate::kinds::evolution::row_ranges::row_ranges;
use crate::message::CommitMessage;
use crate::plan::{BucketTask, total_buckets};
use crate::read::filtered::DeletedRows;
use crate::read::{Marks, read_vector};
use crate::scan::may_match;
use crate::spec::datum::Datum;
use crate::spec::deletion_vector::DeletionVector;
use crate::spec::file_format::is_dedicated;
use crate::spec::manifest::{DataFileMeta, SOURCE_COMPACT};
use crate::table::config::{BucketMode, TableKind};
use crate::table::state::{Bucket, LiveFile, TableState};

/// Joining positions into a bitmap costs the bitmap's size, so it is done only for so many at a time.
const POSITIONS_AT_ONCE: usize = 1 << 16;
/// With data evolution, each gap in the row ids ends a file.
const MOST_PIECES: usize = 1000;

pub(crate) struct Removal<'a> {
    pub(crate) editor: &'a Editor<'a>,
    pub(crate) table: &'a TableState,
    pub(crate) unwanted: Unwanted<'a>,
    /// If so, every file that is handed in is rewritten, with no trust in statistics and no use of deletion vectors.
    pub(crate) leaves_no_trace: bool,
}

/// One file or, with data evolution, the files of one range of rows.
pub(crate) struct Unit<'a> {
    pub(crate) files: Vec<&'a LiveFile>,
    /// The file under whose name its deletion vector is kept.
    anchor: &'a LiveFile,
}

impl<'a> Removal<'a> {
    pub(crate) fn units_of(&self, bucket: &'a Bucket) -> Result<Vec<Unit<'a>>> {
        if self.table.kind() != TableKind::Evolution {
            return Ok(bucket.files.iter().map(|file| Unit { files: vec![file], anchor: file }).collect());
        }
        Ok(row_ranges(&bucket.files)?
            .into_iter()
            .map(|range| Unit { anchor: range.anchor(), files: range.into_all_files() })
            .collect())
    }

    /// Adds the bucket's message, if anything goes. Gives the number of records that go and were not deleted before.
    #[compiled_once(?Send)]
    pub(crate) async fn remove(
        &self,
        bucket: &'a Bucket,
        units: Vec<Unit<'a>>,
        messages: &mut Vec<CommitMessage>,
    ) -> Result<u64> {
        let mut message =
            CommitMessage::new(self.table, bucket.partition.clone(), bucket.number, total_buckets(bucket)?)?;
        let mut removed = Vec::new();
        let mut marks = Marks::default();
        let mut records = 0;
        let mut held = self.editor.memory.reservation();
        for unit in units {
            if !self.leaves_no_trace && !self.may_hold(bucket, &unit).await? {
                continue;
            }
            let (going, newly) = self.find(bucket, &unit).await?;
            records += newly;
            let is_whole = going.cardinality() == unit.anchor.meta.row_count;
            if newly == 0 && !self.leaves_no_trace {
                continue;
            } else if !is_whole && self.may_mark() {
                held.grow(going.memory_size())?;
                marks.insert(unit.anchor.meta.file_name.clone(), going);
                continue;
            }
            if !is_whole {
                self.ensure_may_cut(bucket, &unit, &going)?;
            }
            if !is_whole && !self.editor.dry_run {
                message.data_increment.added.extend(out_of_line(self.rewrite(bucket, &unit, &going)).await?);
            }
            removed.extend(unit.files);
        }
        message.data_increment.removed = removed.iter().map(|file| file.meta.clone()).collect();
        if !self.editor.dry_run {
            let executor = self.editor.executor(self.table)?;
            let task = BucketTask::new(bucket, 0, vec![removed], String::new());
            let updated = out_of_line(executor.update_vectors(&task, &marks, &mut message.data_increment)).await;
            self.editor.begun.borrow_mut().extend(executor.begun.take());
            updated?;
        }
        messages.extend((!message.data_increment.is_empty()).then_some(message));
        Ok(records)
    }

    /// In a bucket, Java's compactions put back the vectors that they began from, and the rows would return.
    fn may_mark(&self) -> bool {
        !self.leaves_no_trace
            && self.table.change_rules().has_vectors
// Readers of Iceberg would go on seeing rows whose vectors they are not given.
&& self.table.config().iceberg.ok().is_none_or(|iceberg| iceberg.is_none_or(|own| own.publishes_vectors))
            && self.table.config().buckets.ok() == Some(&BucketMode::Unaware)
    }

    async fn may_hold(&self, bucket: &Bucket, unit: &Unit<'_>) -> Result<bool> {
        let has_changed_keys = KeyForm::of_file(&self.table.schema, &unit.anchor.meta).is_some();
        if self.unwanted.keys.is_some_and(|keys| has_changed_keys || keys.reaches(unit.anchor)) {
            return Ok(true);
        }
        let Some(predicate) = self.unwanted.predicate else { return Ok(false) };
        out_of_line(may_match(self.editor.io, self.table, bucket, &unit.files, predicate)).await
    }

    /// The rows that are unwanted or deleted, and how many of them were not deleted before.
    async fn find(&self, bucket: &'a Bucket, unit: &Unit<'a>) -> Result<(DeletionVector, u64)> {
        let (Editor { io, memory, .. }, table) = (self.editor, self.table);
        ensure!(
            u32::try_from(unit.anchor.meta.row_count).is_ok(),
            Unsupported,
            "deleting a row beyond 2^32 is not supported"
        );
        let is_wide = table.config().compaction.has_64_bit_vectors.get()?;
        let mut going =
            read_vector(io, memory, table, bucket, unit.anchor).await?.unwrap_or(DeletionVector::empty(is_wide));
        let before = going.cardinality();
        let context =
            ReadContext::new(io, memory, 1).narrowed(self.unwanted.pushdown(&table.schema, !self.leaves_no_trace));
        let mut rows = out_of_line(StoredRows::open(&context, table, bucket, &unit.files)).await?;
        let mut positions = Vec::new();
        while let Some((first, records)) = out_of_line(rows.next()).await? {
            let unwanted = (0..records.len()).filter(|row| self.unwanted.includes(&table.schema, &records, *row));
            positions.extend(unwanted.map(|row| first as u32 + row as u32));
            if positions.len() >= POSITIONS_AT_ONCE {
                going.delete(&std::mem::take(&mut positions));
            }
            io.checkpoint().await?;
        }
        going.delete(&positions);
        let newly = going.cardinality() - before;
        Ok((going, newly))
    }

    fn ensure_may_cut(&self, bucket: &Bucket, unit: &Unit, going: &DeletionVector) -> Result<()> {
        let has_dedicated = unit.files.iter().any(|file| is_dedicated(&file.meta.file_name));
        if has_dedicated || !self.table.config().blobs.dedicated.is_empty() {
            return Err(error!(Unsupported, "cutting rows out of files of blobs or vectors is not supported")
                .with_hint("Delete with deletion-vectors.enabled, or whole partitions."));
        }
        let gaps = || going.positions().tuple_windows().filter(|(row, next)| row + 1 < *next).count();
        if self.table.kind() != TableKind::Evolution || gaps() < MOST_PIECES {
            return Ok(());
        }
        Err(error!(Unsupported, "to keep their ids, the rows that stay would need more than {MOST_PIECES} files")
            .in_file(&bucket.path_of(&unit.anchor.meta))
            .with_hint("Delete with deletion-vectors.enabled, or overwrite the partition with the rows that stay."))
    }

    async fn rewrite(&self, bucket: &'a Bucket, unit: &Unit<'a>, going: &DeletionVector) -> Result<Vec<DataFileMeta>> {
        let (Editor { io, memory, begun, .. }, table) = (self.editor, self.table);
        let settings = WriteSettings::new(&table.schema, &table.config().data_files, unit.anchor.meta.level, memory)?
            .for_readers_of(table, unit.files.iter().copied())
            .with_sizes(FileSizes { file_bytes: Some(u64::MAX), file_rows: None, row_group_bytes: None });
        let destination =
            Destination { directory: &bucket.directory, file_source: SOURCE_COMPACT, clock: &table.clock, begun };
        let context = ReadContext::new(io, memory, 1);
        let mut rows = StoredRows::open(&context, table, bucket, &unit.files).await?;
        let mut going = DeletedRows::new(&context, going)?;
        let needs_pieces = table.kind() == TableKind::Evolution;
        // The open writer, with the position of its first row and of the one that would follow its last.
        let mut open: Option<(RollingWriter, u64, u64)> = None;
        let mut written = Vec::new();
        let mut last_key = None;
        while let Some((first, records)) = rows.next().await? {
            self.ensure_keys_rise(unit.anchor, &records, &mut last_key)
                .map_err(|cause| cause.in_file(&bucket.path_of(&unit.anchor.meta)))?;
            let kept: Vec<_> =
                (0..records.len()).filter(|row| !going.holds(first + *row as u64)).map(|row| (0, row)).collect();
            for piece in kept.chunk_by(|row, next| !needs_pieces || row.1 + 1 == next.1) {
                let start = first + piece[0].1 as u64;
                if let Some((writer, from, _)) = open.take_if(|(.., end)| needs_pieces && *end != start) {
                    written.extend(self.in_place_of(unit, from, writer.finish().await?));
                }
                let (writer, _, end) =
                    open.get_or_insert_with(|| (RollingWriter::new(io, &settings, destination), start, 0));
                writer.write(&Records::gather(&[&records], piece)?).await?;
                *end = start + piece.len() as u64;
            }
            io.advance(records.len());
            io.checkpoint().await?;
        }
        if let Some((writer, from, _)) = open {
            written.extend(self.in_place_of(unit, from, writer.finish().await?));
        }
        Ok(written)
    }

    /// Gives new files the place of the unit's rows from the position `from` on.
    fn in_place_of(&self, unit: &Unit, mut from: u64, mut files: Vec<DataFileMeta>) -> Vec<DataFileMeta> {
        let numbers = sequence_range(unit.files.iter().map(|file| &file.meta));
        match self.table.kind() {
            TableKind::Append if !self.table.config().rows.tracks_rows => number_within(numbers, &mut files),
            TableKind::Keyed | TableKind::Append => {}
            TableKind::Evolution => {
                for file in &mut files {
                    file.first_row_id = unit.anchor.meta.first_row_id.map(|first| first.saturating_add_unsigned(from));
                    (file.min_sequence_number, file.max_sequence_number) = numbers.clone().into_inner();
                    from += file.row_count;
                }
            }
        }
        files
    }

    /// ORC may have changed a file's keys, so that they would not do for a new file in its place.
    fn ensure_keys_rise(&self, file: &LiveFile, records: &Records, last: &mut Option<Vec<Datum>>) -> Result<()> {
        let schema = &self.table.schema;
        if KeyForm::of_file(schema, &file.meta).is_none() {
            return Ok(());
        }
        for key in (0..records.len()).map(|row| records.values_at(&schema.fields, &schema.key_positions(), row)) {
            if !file.overlaps(&key, &key) || last.as_ref().is_some_and(|last| *last >= key) {
                return Err(error!(Unsupported, "ORC has trimmed or cut its keys, so it cannot be rewritten")
                    .with_hint(CHANGED_KEYS_HINT));
            }
            *last = Some(key);
        }
        Ok(())
    }
}
