//! Finds the stored records that are to go, file by file and without a merge.

use std::rc::Rc;

use crate::collections::Arrange;
use crate::column::Records;
use crate::datafile::{DataFileReader, Pushdown, ReadContext};
use crate::error::Result;
use crate::io::{Io, out_of_line};
use crate::memory::{MemoryBudget, Reservation};
use crate::predicate::Predicate;
use crate::read::{BucketReader, Deletes};
use crate::scan::{BucketScan, Scan};
use crate::spec::datum::Datum;
use crate::spec::schema::Schema;
use crate::table::config::TableKind;
use crate::table::state::{Bucket, LiveFile, TableState};

/// A record is unwanted if it matches the predicate, or has one of the keys.
#[derive(Clone, Copy)]
pub(crate) struct Unwanted<'a> {
    pub(crate) predicate: Option<&'a Rc<Predicate>>,
    pub(crate) keys: Option<&'a KeySet>,
}

/// Primary keys. Those of their columns that files are sorted by come first.
pub(crate) struct KeySet {
    positions: Vec<usize>,
    /// They are sorted, except while more are being added.
    keys: Vec<Vec<Datum>>,
    memory: Reservation,
}

/// The records of one file, or the joined rows of one range with data evolution. Deletion vectors are not applied.
pub(crate) enum StoredRows<'a> {
    File(Box<DataFileReader<'a>>),
    Range { reader: BucketReader<'a>, position: u64 },
}

impl Unwanted<'_> {
    pub(crate) fn includes(&self, schema: &Schema, records: &Records, row: usize) -> bool {
        self.predicate.is_some_and(|predicate| predicate.matches(&schema.fields, &records.columns, row))
            || self.keys.is_some_and(|keys| keys.contains(schema, records, row))
    }

    /// What must be read to tell. With `may_skip`, statistics are trusted.
    pub(crate) fn pushdown(&self, schema: &Schema, may_skip: bool) -> Pushdown {
        let mut columns = schema.key_positions();
        columns.extend(self.predicate.iter().flat_map(|predicate| predicate.positions()));
        columns.extend(self.keys.iter().flat_map(|keys| &keys.positions));
        let predicate = self.predicate.filter(|_| may_skip && self.keys.is_none()).cloned();
        Pushdown { columns, folds_columns: false, predicate }
    }
}

impl KeySet {
    pub(crate) fn new(schema: &Schema, memory: &MemoryBudget) -> Self {
        let in_key = schema.partition_keys.iter().filter(|name| schema.primary_keys.contains(name));
        let positions = schema.key_positions().into_iter().chain(in_key.filter_map(|name| schema.position(name)));
        Self { positions: positions.collect(), keys: Vec::new(), memory: memory.reservation() }
    }

    /// Adds the keys of the buckets' merged rows that match, those that await a compaction included.
    pub(crate) async fn add_matching(
        &mut self,
        io: &Io,
        memory: &MemoryBudget,
        table: &TableState,
        buckets: &[&Bucket],
        predicate: Option<&Rc<Predicate>>,
    ) -> Result<()> {
        let scan = Scan { columns: self.positions.clone(), predicate: predicate.cloned(), limit: None };
        for bucket in buckets.iter().filter(|bucket| !bucket.is_postponed()) {
            let mut rows = BucketScan::new(io, memory, table, bucket, bucket.files.iter().collect(), &scan);
            while let Some(records) = rows.next().await? {
                let keys = (0..records.len()).map(|row| records.values_at(&table.schema.fields, &self.positions, row));
                let mut bytes = 0;
                for key in keys {
                    bytes += 2 * size_of_val(&key)
                        + key.iter().map(|value| size_of_val(value) + value.bytes().len()).sum::<usize>();
                    self.keys.push(key);
                }
                self.memory.grow(bytes).map_err(|cause| {
                    cause.with_hint("Raise the budget, or take fewer rows at a time. The keys of the rows are held.")
                })?;
            }
        }
        self.keys.arrange_by(Ord::cmp);
        Ok(())
    }

    pub(crate) fn len(&self) -> usize {
        self.keys.len()
    }

    /// Whether one of the keys lies within the file's range.
    pub(crate) fn reaches(&self, file: &LiveFile) -> bool {
        let sorted_part = ..file.min_key.len();
        let next = self.keys.get(self.keys.partition_point(|key| key[sorted_part] < *file.min_key));
        next.is_some_and(|key| key[sorted_part] <= *file.max_key)
    }

    fn contains(&self, schema: &Schema, records: &Records, row: usize) -> bool {
        !self.keys.is_empty()
            && self.keys.binary_search(&records.values_at(&schema.fields, &self.positions, row)).is_ok()
    }
}

impl<'a> StoredRows<'a> {
    pub(crate) async fn open(
        context: &ReadContext,
        table: &'a TableState,
        bucket: &'a Bucket,
        files: &[&'a LiveFile],
    ) -> Result<Self> {
        if table.kind() != TableKind::Evolution {
            return Self::of_file(context, table, bucket, files[0]).await;
        }
        let mut reader = BucketReader::new(&context.io, &context.memory, table, bucket, files.to_vec(), Deletes::Kept)?;
        reader.context_mut().pushdown = context.pushdown.clone();
        Ok(Self::Range { reader, position: 0 })
    }

    pub(crate) async fn of_file(
        context: &ReadContext,
        table: &'a TableState,
        bucket: &Bucket,
        file: &'a LiveFile,
    ) -> Result<Self> {
        Ok(Self::File(out_of_line(DataFileReader::open(context, table, bucket, file)).await?.into()))
    }

    /// A batch, after the position of its first row.
    pub(crate) async fn next(&mut self) -> Result<Option<(u64, Records)>> {
        Ok(match self {
            Self::File(reader) => reader.next().await?.map(|records| (reader.position_of(&records), records)),
            Self::Range { reader, position } => reader.next().await?.map(|records| {
                *position += records.len() as u64;
                (*position - records.len() as u64, records)
            }),
        })
    }
}
