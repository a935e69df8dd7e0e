//! Rules out manifests, partitions and buckets.

use crate::collections::{Map, Set};
use crate::datafile::orc_text::{KeyForm, is_orc};
use crate::predicate::{Condition, Predicate};
use crate::spec::binary_row::BinaryRow;
use crate::spec::datum::Datum;
use crate::spec::manifest_list::ManifestFileMeta;
use crate::spec::schema::Schema;
use crate::spec::stats::ColumnStats;
use crate::table::config::BucketMode;
use crate::table::load::PartitionChoice;
use crate::table::state::{Bucket, TableState};
use crate::write::route::Router;

/// More keys than this reach every bucket of most tables.
const MOST_HASHED_KEYS: usize = 10_000;

/// Whether a predicate holds in a partition, if each condition on another column is taken to be `otherwise`.
pub(crate) fn holds_in_partition(schema: &Schema, predicate: &Predicate, values: &[Datum], otherwise: bool) -> bool {
    let positions = schema.partition_positions();
    predicate.evaluate(&mut |_, Condition { position, test }| {
        positions.iter().zip(values).find(|(at, _)| *at == position).map_or(otherwise, |(_, value)| test.holds(value))
    })
}

/// A partition or a manifest that cannot be decoded is kept, so that loading it reports the damage.
impl PartitionChoice for Predicate {
    fn may_be_in(&self, schema: &Schema, manifest: &ManifestFileMeta) -> bool {
        let positions = schema.partition_positions();
        let Some(stats) = manifest.partition_stats.decode(&schema.fields_at(&positions)) else { return true };
        let entries = manifest.added_files + manifest.deleted_files;
        // Java's releases disagree on the order of binary values.
        let has_bounds = |position: usize| !schema.fields[position].kind().is_binary();
        self.evaluate(&mut |_, Condition { position, test }| {
            let own = positions.iter().zip(&stats).find(|(at, _)| *at == position && has_bounds(*position));
            test.may_hold(own.map_or(&ColumnStats::UNKNOWN, |(_, stats)| stats), entries)
        })
    }

    fn includes(&self, schema: &Schema, partition: &BinaryRow) -> bool {
        let values = partition.decode(&schema.fields_at(&schema.partition_positions()));
        values.ok().is_none_or(|values| holds_in_partition(schema, self, &values, true))
    }
}

/// Tells which buckets can hold a matching row.
pub(crate) struct BucketChoice<'a> {
    table: &'a TableState,
    predicate: Option<&'a Predicate>,
    /// For each number of buckets, those that matching rows hash to; `None` if that may be any.
    hashed: Map<i32, Option<Set<i32>>>,
}

impl<'a> BucketChoice<'a> {
    pub(crate) fn new(table: &'a TableState, predicate: Option<&'a Predicate>) -> Self {
        Self { table, predicate, hashed: Map::default() }
    }

    pub(crate) fn among<'b>(mut self, buckets: impl Iterator<Item = &'b Bucket>) -> Vec<&'b Bucket> {
        buckets.filter(|bucket| self.includes(bucket)).collect()
    }

    fn includes(&mut self, bucket: &Bucket) -> bool {
        let (table, Some(predicate)) = (self.table, self.predicate) else { return true };
        let mut is_reached = |total: i32| {
            let numbers = self.hashed.entry(total).or_insert_with(|| hashed_buckets(table, predicate, total));
            numbers.as_ref().is_none_or(|numbers| numbers.contains(&bucket.number))
        };
        holds_in_partition(&table.schema, predicate, &bucket.partition_values, true)
            && bucket.files.iter().any(|file| is_reached(file.total_buckets))
    }
}

fn hashed_buckets(table: &TableState, predicate: &Predicate, total: i32) -> Option<Set<i32>> {
    let router = Router::new(&table.schema, BucketMode::Fixed(Some(total).filter(|total| *total > 1)?)).ok()?;
    // Java hashes a key as it was given, and ORC may then have stored another.
    let may_be_changed = KeyForm::at(&table.schema, router.bucket_key).is_some();
    if may_be_changed && (table.config().decoding.asks_for_orc || table.files().any(is_orc)) {
        return None;
    }
    let mut keys: Vec<Vec<Datum>> = vec![Vec::new()];
    for position in router.bucket_key {
        let values =
            predicate.listed_values(*position).filter(|values| keys.len() * values.len() <= MOST_HASHED_KEYS)?;
        let extended = |key: &Vec<Datum>, value: &Datum| [&key[..], std::slice::from_ref(value)].concat();
        keys = keys.iter().flat_map(|key| values.iter().map(move |value| extended(key, value))).collect();
    }
    Some(keys.iter().map(|key| router.bucket(key)).collect())
}
