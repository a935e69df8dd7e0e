//! Holds rows until the budget is reached, then writes each bucket's as one sorted run.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use super::route::Routes;
use crate::column::{Records, RowRef};
use crate::datafile::{Destination, RollingWriter, WriteSettings};
use crate::error::{Error, Result, ensure, error};
use crate::format::binary_row::BinaryRow;
use crate::format::manifest::{DataFileMeta, SOURCE_APPEND};
use crate::format::snapshot::Snapshot;
use crate::io::Io;
use crate::merge::{Input, Merge};
use crate::message::CommitMessage;
use crate::table::TableState;
use crate::table::options::POSTPONE_BUCKET;
use crate::table::state::{BucketsById, stored_totals};

/// What sorting takes for each row, beyond the row itself.
const SORT_BYTES_PER_ROW: usize = 64;
const PIECE_BYTES: usize = 1 << 20;

pub(super) struct Buffer<'a> {
    io: &'a Io,
    table: &'a TableState,
    merge: &'a Merge<'a>,
    settings: &'a WriteSettings<'a>,
    /// For a table whose changelog is its input.
    pub(super) log_settings: Option<&'a WriteSettings<'a>>,
    begun: &'a RefCell<Vec<String>>,
    stored: BucketsById<'a>,
    batches: Vec<Input>,
    bytes: usize,
    buckets: BTreeMap<(BinaryRow, i32), Target>,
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
        merge: &'a Merge<'a>,
        settings: &'a WriteSettings<'a>,
        begun: &'a RefCell<Vec<String>>,
    ) -> Self {
        let stored = table.buckets_by_id();
        Self {
            io,
            table,
            merge,
            settings,
            log_settings: None,
            begun,
            stored,
            batches: Vec::new(),
            bytes: 0,
            buckets: BTreeMap::new(),
        }
    }

    pub(super) fn bytes(&self) -> usize {
        self.bytes
    }

    pub(super) fn add(&mut self, routes: Routes, mut records: Records) -> Result<()> {
        for (id, rows) in routes {
            let target = match self.buckets.entry(id) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(slot) => {
                    let (partition, number) = slot.key();
                    let target = Target::new(self.table, partition, *number, &self.stored)?;
                    slot.insert(target)
                }
            };
            for row in rows {
                records.sequence_numbers[row] = target.next_sequence_number;
                target.next_sequence_number += 1;
                target.rows.push((self.batches.len(), row));
            }
        }
        let input = self.merge.input(records, (0, 0))?;
        self.bytes += input.memory_size() + SORT_BYTES_PER_ROW * input.records.len();
        self.batches.push(input);
        Ok(())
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
        for target in self.buckets.values_mut() {
            let rows = std::mem::take(&mut target.rows);
            let destination = Destination {
                directory: &target.directory,
                file_source: SOURCE_APPEND,
                clock: &self.table.clock,
                begun: self.begun,
            };
            let mut writer = RollingWriter::new(self.io, self.settings, destination);
            if self.table.schema.primary_keys.is_empty() {
                for piece in rows.chunks(piece_rows) {
                    writer.write(&Records::gather(&sources, piece)?).await?;
                    self.io.checkpoint().await?;
                }
            } else {
                let sorted = self.merge.sort(&inputs, &rows);
                if let Some(settings) = self.log_settings {
                    let mut log = RollingWriter::new(self.io, settings, destination);
                    for piece in sorted.rows.chunks(piece_rows) {
                        log.write(&Records::gather(&sources, piece)?).await.map_err(Error::blaming_input)?;
                        self.io.checkpoint().await?;
                    }
                    target.changelog.extend(log.finish().await?);
                }
                for piece in sorted.pieces(piece_rows) {
                    // What cannot be folded or stored here is the input's fault, not the table's.
                    let folded = self.merge.fold(&sources, &piece, true).map_err(Error::blaming_input)?;
                    writer.write(&folded).await.map_err(Error::blaming_input)?;
                    self.io.checkpoint().await?;
                }
            }
            target.files.extend(writer.finish().await?);
        }
        Ok(())
    }

    pub(super) fn into_messages(self) -> Result<Vec<CommitMessage>> {
        let written = self.buckets.into_iter().filter(|(_, target)| !target.files.is_empty());
        let message = |((partition, bucket), target): ((BinaryRow, i32), Target)| {
            let mut message = CommitMessage::new(self.table, partition, bucket, target.total_buckets)?;
            message.data_increment.added = target.files;
            message.data_increment.changelog = target.changelog;
            Ok(message)
        };
        written.map(message).collect()
    }
}

impl Target {
    fn new(table: &TableState, partition: &BinaryRow, number: i32, stored: &BucketsById) -> Result<Self> {
        let (directory, total_buckets) = (table.directory_of(partition, number)?, table.options().bucket_count()?);
        if let Some(stored) =
            stored_totals(stored, partition).find(|stored| ![total_buckets, POSTPONE_BUCKET].contains(stored))
        {
            return Err(error!(
                Unsupported,
                "its partition has {stored} buckets, but the table's option says {total_buckets}"
            )
            .in_file(&directory)
            .with_hint("Rescaling is not supported. Overwrite the partition with Java, or set the option back."));
        }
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
