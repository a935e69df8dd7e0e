//! Writes rows as lithify does, or stands in for Flink and Spark where only they can.

use std::cell::RefCell;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::Int64Type;
use arrow_array::{ArrayRef, Int64Array, RecordBatch, StringArray};

use super::model::{COLUMNS, Manner, Row};
use crate::column::Records;
use crate::commit::settled_state;
use crate::datafile::{Destination, RollingWriter, WriteSettings};
use crate::error::Result;
use crate::input::arrow::Slices;
use crate::io::Io;
use crate::kinds::evolution::row_ranges::row_ranges;
use crate::memory::MemoryBudget;
use crate::message::{CommitMessage, Increment};
use crate::read::{BucketReader, Deletes};
use crate::spec::deletion_vector::{DeletionVector, VectorFile};
use crate::spec::index_manifest::{DELETION_VECTORS, IndexFileMeta};
use crate::spec::manifest::{DataFileMeta, SOURCE_APPEND};
use crate::spec::schema::Schema;
use crate::spec::types::Field;
use crate::table::config::TableKind;
use crate::table::{Bucket, LiveFile, TableSchema, TableState};
use crate::write::{Batches, NextBatch};

pub(super) async fn write(io: &Io, manner: Manner, rows: &[(Row, bool)]) -> Result<Vec<CommitMessage>> {
    let memory = MemoryBudget::new(None)?;
    if manner == Manner::Plain {
        return crate::write::write(io, &memory, &mut source(rows)).await;
    }
    // The guarantees end where a foreign job reads a snapshot that is then replaced.
    let table = settled_state(io).await?;
    let peer = Peer { io, memory, rows, begun: RefCell::default() };
    let written = peer.edit(&table, manner).await;
    if written.is_err() {
        io.discard(&peer.begun.take()).await;
    }
    Ok(written?.into_iter().map(|message| CommitMessage { from_java: true, origin: None, ..message }).collect())
}

pub(super) fn rows_of(columns: &[ArrayRef]) -> Vec<Row> {
    let values = |column: &ArrayRef| column.as_primitive::<Int64Type>().iter().collect();
    let columns: Vec<Vec<Option<i64>>> = columns.iter().map(values).collect();
    (0..columns[0].len()).map(|row| std::array::from_fn(|at| columns.get(at)?[row])).collect()
}

impl Batches for Slices {
    fn next<'a>(&'a mut self, fields: &'a [Field]) -> NextBatch<'a> {
        Box::pin(std::future::ready(Slices::next(self, fields)))
    }
}

pub(super) fn source(rows: &[(Row, bool)]) -> Slices {
    let values = |at: usize| Arc::new(Int64Array::from_iter(rows.iter().map(|(row, _)| row[at]))) as ArrayRef;
    let filled = COLUMNS.into_iter().enumerate().filter(|(at, _)| rows.iter().any(|(row, _)| row[*at].is_some()));
    let kinds = StringArray::from_iter_values(rows.iter().map(|(_, is_delete)| if *is_delete { "-D" } else { "+I" }));
    let columns = filled.map(|(at, name)| (name, values(at))).chain([("_kind", Arc::new(kinds) as ArrayRef)]);
    let mut source = Slices::default();
    source.offer(RecordBatch::try_from_iter(columns).unwrap());
    source
}

struct Peer<'a> {
    io: &'a Io,
    memory: MemoryBudget,
    rows: &'a [(Row, bool)],
    begun: RefCell<Vec<String>>,
}

impl Peer<'_> {
    async fn edit(&self, table: &TableState, manner: Manner) -> Result<Vec<CommitMessage>> {
        let mut messages = Vec::new();
        for bucket in &table.buckets {
            let mut message = CommitMessage::new(table, bucket.partition.clone(), bucket.number, -1)?;
            message.data_increment = match manner {
                Manner::Update => self.update(table, bucket).await?,
                _ => self.delete(table, bucket).await?,
            };
            messages.extend((!message.data_increment.is_empty()).then_some(message));
        }
        Ok(messages)
    }

    /// Writes the column `w` again for each range of rows that holds an updated one.
    async fn update(&self, table: &TableState, bucket: &Bucket) -> Result<Increment> {
        let fields = vec![table.schema.fields[3].clone()];
        let partition_keys = Vec::new();
        let options = Default::default();
        let narrow = TableSchema::new(Schema { fields, partition_keys, options, ..Schema::clone(&table.schema) });
        let settings = WriteSettings::new(&narrow, &narrow.config().data_files, 0, &self.memory)?;
        let mut added = Vec::new();
        for range in row_ranges(&bucket.files)? {
            let stored = self.stored(table, bucket, &range.files).await?;
            if stored.iter().all(|row| self.edited(row).is_none()) {
                continue;
            }
            let values = Int64Array::from_iter(stored.iter().map(|row| self.edited(row).unwrap_or(row)[3]));
            let place = Destination {
                directory: &bucket.directory,
                file_source: SOURCE_APPEND,
                clock: &table.clock,
                begun: &self.begun,
            };
            let mut writer = RollingWriter::new(self.io, &settings, place);
            writer.write(&Records::inserts(stored.len(), vec![Arc::new(values)])).await?;
            added.extend(writer.finish().await?.into_iter().map(|file| DataFileMeta {
                first_row_id: Some(range.ids.0),
                write_cols: Some(vec!["w".into()]),
                min_sequence_number: 0,
                max_sequence_number: 0,
                ..file
            }));
        }
        Ok(Increment { added, ..Increment::default() })
    }

    /// Replaces all of the bucket's index files by one, which several data files then share.
    async fn delete(&self, table: &TableState, bucket: &Bucket) -> Result<Increment> {
        let mut index = VectorFile::new();
        let mut has_changed = false;
        let units: Vec<(&LiveFile, Vec<&LiveFile>)> = match table.kind() == TableKind::Evolution {
            true => row_ranges(&bucket.files)?.into_iter().map(|range| (range.anchor(), range.files)).collect(),
            false => bucket.files.iter().map(|file| (file, vec![file])).collect(),
        };
        for (file, files) in units {
            let stored = self.stored(table, bucket, &files).await?;
            let shown = self.read(table, bucket, files).await?;
            has_changed |= shown.iter().any(|row| self.edited(row).is_some());
            let gone = stored.iter().zip(0..).filter(|(row, _)| !shown.contains(row) || self.edited(row).is_some());
            let mut vector = DeletionVector::empty(table.config().compaction.has_64_bit_vectors.get()?);
            vector.delete(&gone.map(|(_, position)| position).collect::<Vec<_>>());
            if vector.cardinality() > 0 {
                index.push(&file.meta.file_name, &vector)?;
            }
        }
        if !has_changed {
            return Ok(Increment::default());
        }
        let added = IndexFileMeta {
            index_type: DELETION_VECTORS.into(),
            file_name: format!("index-{}-0", self.io.uuid()),
            file_size: index.bytes.len() as u64,
            row_count: index.ranges.len() as u64,
            vectors: Some(index.ranges),
            external_path: None,
            global_index: None,
        };
        let path = table.path_of_index(&bucket.directory, &added);
        self.begun.borrow_mut().push(path.clone());
        self.io.put(&path, index.bytes.into()).await?;
        let removed_indexes = table.indexes_of((&bucket.partition, bucket.number), DELETION_VECTORS).cloned().collect();
        Ok(Increment { added_indexes: vec![added], removed_indexes, ..Increment::default() })
    }

    fn edited(&self, stored: &Row) -> Option<&Row> {
        self.rows.iter().map(|(row, _)| row).find(|row| row[2] == stored[2])
    }

    /// With the deleted rows.
    async fn stored(&self, table: &TableState, bucket: &Bucket, files: &[&LiveFile]) -> Result<Vec<Row>> {
        let bare: Vec<LiveFile> = files.iter().map(|file| LiveFile { vector: None, ..(*file).clone() }).collect();
        self.read(table, bucket, bare.iter().collect()).await
    }

    async fn read(&self, table: &TableState, bucket: &Bucket, files: Vec<&LiveFile>) -> Result<Vec<Row>> {
        let mut reader = BucketReader::new(self.io, &self.memory, table, bucket, files, Deletes::Dropped)?;
        let mut rows = Vec::new();
        while let Some(records) = reader.next().await? {
            rows.extend(rows_of(&records.columns[..table.schema.fields.len()]));
        }
        Ok(rows)
    }
}
