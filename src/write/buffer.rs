//! Holds rows until the budget is reached, then writes each bucket's as one sorted run.

use std::cell::RefCell;
use std::collections::hash_map::Entry;

use super::route::Routes;
use crate::collections::{Map, in_key_order};
use crate::column::{Records, RowRef};
use crate::datafile::{Destination, RollingWriter, WriteSettings};
use crate::error::{Error, Result, ensure, error};
use crate::io::Io;
use crate::merge::{Input, Merge};
use crate::message::CommitMessage;
use crate::spec::binary_row::BinaryRow;
use crate::spec::datum::Datum;
use crate::spec::manifest::{DataFileMeta, SOURCE_APPEND};
use crate::spec::snapshot::Snapshot;
use crate::table::TableState;
use crate::table::config::{BucketMode, POSTPONE_BUCKET, TableKind};
use crate::table::state::{BucketsById, stored_totals};

/// What sorting takes for each row, beyond the row itself.
const SORT_BYTES_PER_ROW: usize = 64;
const PIECE_BYTES: usize = 1 << 20;

pub(super) struct Buffer<'a> {
    io: &'a Io,
    table: &'a TableState,
    mode: BucketMode,
    merge: &'a Merge<'a>,
    settings: &'a WriteSettings<'a>,
    /// For a table whose changelog is its input.
    pub(super) log_settings: Option<&'a WriteSettings<'a>>,
    begun: &'a RefCell<Vec<String>>,
    stored: BucketsById<'a>,
    batches: Vec<Input>,
    bytes: usize,
    buckets: Map<(BinaryRow, i32), Target>,
    /// The keys whose latest record sets a NOT NULL column to null, each with that column.
    emptied: Map<Vec<Datum>, &'a str>,
}

/// A bucket that this write has touched.
struct Target {
    directory: String,
    total_buckets: i32,
    next_sequence_number: i64,
    rows: Vec<RowRef>,
    files: Vec<DataFileMeta>,
    changelog: Vec<DataFileMeta>,
}

impl<'a> Buffer<'a> {
    pub(super) fn new(
        io: &'a Io,
        table: &'a TableState,
        mode: BucketMode,
        merge: &'a Merge<'a>,
        settings: &'a WriteSettings<'a>,
        begun: &'a RefCell<Vec<String>>,
    ) -> Self {
        let stored = table.buckets_by_id();
        Self {
            io,
            table,
            mode,
            merge,
            settings,
            log_settings: None,
            begun,
            stored,
            batches: Vec::new(),
            bytes: 0,
            buckets: Map::default(),
            emptied: Map::default(),
        }
    }

    pub(super) fn bytes(&self) -> usize {
        self.bytes
    }

    pub(super) fn add(&mut self, routes: Routes, mut records: Records) -> Result<()> {
        self.note_emptied_columns(&records);
        for (id, rows) in routes {
            let target = match self.buckets.entry(id) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(slot) => {
                    let (partition, number) = slot.key();
                    let target = Target::new(self.table, self.mode, partition, *number, &self.stored)?;
                    slot.insert(target)
                }
            };
            for row in rows {
                // With row tracking, the commit gives its own number to every row that has 0.
                records.sequence_numbers[row] =
                    if self.table.config().rows.tracks_rows { 0 } else { target.next_sequence_number };
                target.next_sequence_number += 1;
                target.rows.push((self.batches.len(), row));
            }
        }
        let input = self.merge.input(records, (0, 0))?;
        self.bytes += input.memory_size() + SORT_BYTES_PER_ROW * input.records.len();
        self.batches.push(input);
        Ok(())
    }

    fn note_emptied_columns(&mut self, records: &Records) {
        if !self.merge.may_empty_columns() {
            return;
        }
        let schema = &self.table.schema;
        let key_positions = [schema.partition_positions(), schema.key_positions()].concat();
        for row in 0..records.len() {
            let key = || records.values_at(&schema.fields, &key_positions, row);
            if let Some(field) = self.merge.emptied_column(records, row) {
                self.emptied.insert(key(), &field.name);
            } else if !self.emptied.is_empty() {
                self.emptied.remove(&key());
            }
        }
    }

    pub(super) async fn flush(&mut self) -> Result<()> {
        let batches = std::mem::take(&mut self.batches);
        let inputs: Vec<&Input> = batches.iter().collect();
        let sources: Vec<&Records> = batches.iter().map(|input| &input.records).collect();
        self.bytes = 0;
        // Long rows may all come together once they are sorted, so the average of the whole buffer would not do.
        let row_bytes = |input: &Input| input.memory_size() / input.records.len().max(1) + SORT_BYTES_PER_ROW;
        let row_bytes = batches.iter().map(row_bytes).max().unwrap_or(1);
        let piece_rows = (PIECE_BYTES / row_bytes.max(1)).max(1);
        let mut buckets = std::mem::take(&mut self.buckets);
        for target in buckets.values_mut() {
            let flush = Flush { buffer: self, inputs: &inputs, sources: &sources, piece_rows };
            match self.table.kind() {
                TableKind::Keyed if self.mode != BucketMode::Postponed => flush.sorted(target).await?,
                // Postponed rows are replayed as they were given.
                TableKind::Keyed | TableKind::Append | TableKind::Evolution => flush.in_order(target).await?,
            }
        }
        self.buckets = buckets;
        Ok(())
    }

    fn writer<'w>(&'w self, settings: &'w WriteSettings, directory: &'w str) -> RollingWriter<'w> {
        let clock = &self.table.clock;
        let begun = self.begun;
        RollingWriter::new(self.io, settings, Destination { directory, file_source: SOURCE_APPEND, clock, begun })
    }

    pub(super) fn into_messages(self) -> Result<Vec<CommitMessage>> {
        if let Some(column) = self.emptied.values().min() {
            let cause =
                error!(InvalidInput, "it is NOT NULL, but a -D or -U that no +I or +U follows would set it to null");
            return Err(cause
                .in_column(column)
                .with_hint("Have deletes remove the row, or have the column ignore them."));
        }
        let written = in_key_order(self.buckets).filter(|(_, target)| !target.files.is_empty());
        let message = |((partition, bucket), target): ((BinaryRow, i32), Target)| {
            let mut message = CommitMessage::new(self.table, partition, bucket, target.total_buckets)?;
            message.data_increment.added = target.files;
            message.data_increment.changelog = target.changelog;
            Ok(message)
        };
        written.map(message).collect()
    }
}

/// The batches that one flush writes.
struct Flush<'f> {
    buffer: &'f Buffer<'f>,
    inputs: &'f [&'f Input],
    sources: &'f [&'f Records],
    piece_rows: usize,
}

impl Flush<'_> {
    async fn in_order(&self, target: &mut Target) -> Result<()> {
        let rows = std::mem::take(&mut target.rows);
        target.files.extend(self.write_rows(self.buffer.settings, &target.directory, &rows).await?);
        Ok(())
    }

    async fn sorted(&self, target: &mut Target) -> Result<()> {
        let Buffer { io, merge, settings, log_settings, .. } = *self.buffer;
        let sorted = merge.sort(self.inputs, &std::mem::take(&mut target.rows));
        // What cannot be folded or stored here is the input's fault, not the table's.
        if let Some(settings) = log_settings {
            let written = self.write_rows(settings, &target.directory, &sorted.rows).await;
            target.changelog.extend(written.map_err(Error::blaming_input)?);
        }
        let condensed = merge.condense(self.sources, sorted).map_err(Error::blaming_input)?;
        let sources: Vec<&Records> = self.sources.iter().copied().chain(&condensed.retractions).collect();
        for (index, run) in condensed.runs.iter().enumerate() {
            let mut writer = self.buffer.writer(settings, &target.directory);
            for piece in run.pieces(self.piece_rows) {
                let mut folded = merge.fold(&sources, &piece, true).map_err(Error::blaming_input)?;
                // Later runs get later numbers, as if each were a write of its own.
                for number in folded.sequence_numbers.iter_mut().filter(|_| index > 0) {
                    *number = target.next_sequence_number;
                    target.next_sequence_number += 1;
                }
                writer.write(&folded).await.map_err(Error::blaming_input)?;
                io.checkpoint().await?;
            }
            target.files.extend(writer.finish().await?);
        }
        Ok(())
    }

    async fn write_rows(
        &self,
        settings: &WriteSettings<'_>,
        directory: &str,
        rows: &[RowRef],
    ) -> Result<Vec<DataFileMeta>> {
        let mut writer = self.buffer.writer(settings, directory);
        for piece in rows.chunks(self.piece_rows) {
            writer.write(&Records::gather(self.sources, piece)?).await?;
            self.buffer.io.checkpoint().await?;
        }
        writer.finish().await
    }
}

impl Target {
    fn new(
        table: &TableState,
        mode: BucketMode,
        partition: &BinaryRow,
        number: i32,
        stored: &BucketsById,
    ) -> Result<Self> {
        let directory = table.directory_of(partition, number)?;
        let total_buckets = mode.total();
        ensure_same_total(table, stored, partition, number, mode)?;
        let in_files = stored
            .get(&(partition, number))
            .into_iter()
            .flat_map(|bucket| &bucket.files)
            .map(|file| file.meta.max_sequence_number);
        let greatest =
            in_files.chain(table.snapshot.as_ref().and_then(Snapshot::max_sequence_number)).max().unwrap_or(-1);
        ensure!(greatest < i64::MAX / 2, Corrupt, "{directory} has run out of sequence numbers");
        Ok(Self {
            directory,
            total_buckets,
            next_sequence_number: greatest + 1,
            rows: Vec::new(),
            files: Vec::new(),
            changelog: Vec::new(),
        })
    }
}

/// A partition has one number of real buckets.
pub(super) fn ensure_same_total(
    table: &TableState,
    stored: &BucketsById,
    partition: &BinaryRow,
    number: i32,
    mode: BucketMode,
) -> Result<()> {
    let total = mode.total();
    match stored_totals(stored, partition).find(|stored| ![total, POSTPONE_BUCKET].contains(stored)) {
        Some(stored) if mode != BucketMode::Postponed => {
            Err(error!(Unsupported, "its partition has {stored} buckets, but the table's option says {total}")
                .in_file(&table.directory_of(partition, number)?)
                .with_hint(format!("Run lithify rescale --buckets {total}, or set the option back.")))
        }
        _ => Ok(()),
    }
}
