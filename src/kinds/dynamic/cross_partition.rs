//! Dynamic buckets whose primary key lacks a partition column. No index records where a key is, so a write first reads
//! every key of the table.

use arrow_array::ArrayRef;

use crate::collections::Map;
use crate::column::digest::row_bytes;
use crate::column::{Records, RowKind, RowRef, build};
use crate::datafile::orc_text::KeyForm;
use crate::error::{Result, ensure};
use crate::io::Io;
use crate::memory::{MemoryBudget, Reservation};
use crate::scan::{BucketScan, Scan};
use crate::spec::binary_row::BinaryRow;
use crate::spec::datum::Datum;
use crate::spec::schema::Schema;
use crate::table::config::merge::Engine;
use crate::table::gate::{Access, ensure_supported};
use crate::table::state::TableState;
use crate::write::route::Routes;

/// Beside its own bytes, with room for the map to grow.
const BYTES_PER_KEY: usize = 64;

pub(crate) struct KeyPlaces<'a> {
    table: &'a TableState,
    /// The positions of all the columns of the primary key.
    key: Vec<usize>,
    places: Map<Vec<u8>, Place>,
    partitions: Vec<Partition>,
    partition_numbers: Map<BinaryRow, usize>,
    memory: Reservation,
}

#[derive(Clone, Copy)]
struct Place {
    /// An index of `partitions`.
    partition: usize,
    bucket: i32,
}

struct Partition {
    row: BinaryRow,
    values: Vec<Datum>,
    keys_by_bucket: Map<i32, u64>,
}

impl<'a> KeyPlaces<'a> {
    pub(crate) async fn load(io: &Io, table: &'a TableState, memory: &MemoryBudget) -> Result<Self> {
        ensure_supported(table, Access::Read)?;
        let has_changed_keys = table.files().any(|file| KeyForm::of_file(&table.schema, file).is_some());
        ensure!(
            !has_changed_keys,
            Unsupported,
            "following a CHAR or VARCHAR(n) key through ORC files is not supported"
        );
        let key = whole_key(&table.schema);
        let scan = Scan { columns: key.clone(), predicate: None, limit: None };
        let (places, partitions, partition_numbers) = Default::default();
        let mut all = Self { table, key, places, partitions, partition_numbers, memory: memory.reservation() };
        let progress = io.progress();
        for bucket in table.real_buckets() {
            let place = Place { partition: all.partition_of(bucket.partition_values.clone()), bucket: bucket.number };
            let mut rows = BucketScan::new(io, memory, table, bucket, bucket.files.iter().collect(), &scan);
            while let Some(records) = rows.next().await? {
                (0..records.len()).try_for_each(|row| all.put(all.key_at(&records, row), place))?;
            }
        }
        // These are not the rows that the write counts.
        progress.into_iter().for_each(|progress| io.report(progress));
        Ok(all)
    }

    /// As in Java, a key that comes with another partition moves there under deduplicate. Other engines keep it where it is.
    pub(crate) fn route(&mut self, records: &mut Records) -> Result<Routes> {
        let schema = &self.table.schema;
        let merge = self.table.config().rows.merge.as_ref()?;
        let positions = schema.partition_positions();
        let mut placed: Vec<(usize, RowKind, Place)> = Vec::new();
        for (row, &kind) in records.kinds.iter().enumerate() {
            let key = self.key_at(records, row);
            let partition = self.partition_of(records.values_at(&schema.fields, &positions, row));
            match (self.places.get(&key).copied(), &merge.engine) {
                (Some(old), Engine::FirstRow) if old.partition != partition => continue,
                (Some(old), Engine::Deduplicate) if old.partition != partition && !kind.is_retraction() => {
                    let can_delete = !merge.ignore_delete && merge.sequence.is_empty();
                    ensure!(
                        can_delete,
                        Unsupported,
                        "under ignore-delete or a sequence.field, a key cannot change its partition"
                    );
                    placed.push((row, RowKind::Delete, old));
                    *self.partitions[old.partition].keys_by_bucket.entry(old.bucket).or_insert(1) -= 1;
                }
                (Some(old), _) => {
                    placed.push((row, kind, old));
                    continue;
                }
                (None, _) => {}
            }
            let place = Place { partition, bucket: self.bucket_with_room(partition)? };
            self.put(key, place)?;
            placed.push((row, kind, place));
        }

        let rows: Vec<RowRef> = placed.iter().map(|(row, ..)| (0, *row)).collect();
        *records =
            Records { kinds: placed.iter().map(|(_, kind, _)| *kind).collect(), ..Records::gather(&[records], &rows)? };
        for (part, position) in positions.into_iter().enumerate() {
            let values: Vec<&Datum> =
                placed.iter().map(|(.., place)| &self.partitions[place.partition].values[part]).collect();
            records.columns[position] = build::from_datums(schema.fields[position].kind(), &values)?;
        }
        let mut routes = Routes::default();
        for (row, (.., place)) in placed.iter().enumerate() {
            routes.entry((self.partitions[place.partition].row.clone(), place.bucket)).or_default().push(row);
        }
        Ok(routes)
    }

    fn key_at(&self, records: &Records, row: usize) -> Vec<u8> {
        key_bytes(self.key.iter().map(|position| &records.columns[*position]), row)
    }

    fn put(&mut self, key: Vec<u8>, place: Place) -> Result<()> {
        // Twice over, since the write buffer has half of the budget.
        self.memory.grow(2 * (key.len() + BYTES_PER_KEY)).map_err(|cause| {
            cause.with_hint("Raise the budget. Where keys may change partition, a write holds every key of the table.")
        })?;
        *self.partitions[place.partition].keys_by_bucket.entry(place.bucket).or_default() += 1;
        self.places.insert(key, place);
        Ok(())
    }

    fn partition_of(&mut self, values: Vec<Datum>) -> usize {
        let schema = &self.table.schema;
        let row = BinaryRow::encode(schema.partition_positions().iter().map(|at| &schema.fields[*at]), &values);
        *self.partition_numbers.entry(row.clone()).or_insert_with(|| {
            self.partitions.push(Partition { row, values, keys_by_bucket: Map::default() });
            self.partitions.len() - 1
        })
    }

    fn bucket_with_room(&self, partition: usize) -> Result<i32> {
        let target = self.table.config().writing.dynamic_buckets.get()?.target_keys;
        let counts = &self.partitions[partition].keys_by_bucket;
        Ok((0..).find(|bucket| counts.get(bucket).is_none_or(|keys| *keys < target)).unwrap_or_default())
    }
}

/// The positions of all the columns of the primary key, those of the partition too.
pub(super) fn whole_key(schema: &Schema) -> Vec<usize> {
    schema.primary_keys.iter().filter_map(|name| schema.position(name)).collect()
}

/// Bytes that are equal for equal keys.
pub(super) fn key_bytes<'a>(columns: impl Iterator<Item = &'a ArrayRef>, row: usize) -> Vec<u8> {
    columns.flat_map(|column| row_bytes(std::slice::from_ref(column), row)).collect()
}
