//! Checks the records of one data file, as they are stored.

use std::cmp::Ordering;

use arrow_array::ArrayRef;
use arrow_array::cast::AsArray;
use arrow_array::types::{Int32Type, Int64Type};
use twox_hash::XxHash64;

use super::blobs::{check_blob_file, check_packed_blobs};
use super::columns::{contradiction, stats_of};
use crate::column::{Records, RowKind};
use crate::datafile::orc_text::{KeyForm, TextForm, is_orc};
use crate::datafile::{ColumnReader, ReadContext, system_fields};
use crate::error::{ErrorKind, Result, ensure, error};
use crate::history::{Code, Fault};
use crate::io::out_of_line;
use crate::spec::binary_row::BinaryRow;
use crate::spec::datum::Datum;
use crate::spec::file_format::is_blob_file;
use crate::spec::java_hash::row_hash;
use crate::spec::jvm::Jvm;
use crate::spec::manifest::ManifestEntry;
use crate::spec::schema::Schema;
use crate::spec::stats::{ColumnStats, Stats, StatsMode};
use crate::spec::types::{DataType, Field, Kind};
use crate::table::TableSchema;
use crate::table::config::decoding::DecodingOptions;
use crate::table::config::{BucketMode, POSTPONE_BUCKET};
use crate::validate::entries::{column_stats, key_range};
use crate::write::route::Router;

const TRACKING_COLUMNS: [&str; 2] = ["_ROW_ID", "_SEQUENCE_NUMBER"];

pub(super) struct File<'a> {
    pub(super) path: String,
    pub(super) entry: &'a ManifestEntry,
    pub(super) schema: &'a TableSchema,
    /// The table's current options, by which Java reads every file.
    pub(super) options: &'a DecodingOptions,
    pub(super) wants_keys: bool,
}

pub(super) struct FileCheck<'a> {
    /// The file's own schema, without the columns that it does not hold.
    schema: &'a TableSchema,
    path: &'a str,
    entry: &'a ManifestEntry,
    faults: &'a mut Vec<Fault>,
    rows: u64,
    retractions: u64,
    last_key: Option<Vec<Datum>>,
    key_hashes: Option<Vec<u64>>,
    /// The statistics of each column's values so far; `None` if its type cannot be read.
    found: Vec<Option<ColumnStats>>,
}

impl<'a> FileCheck<'a> {
    /// Returns the hashes of its keys, if they are wanted. `hashes` are those of the bucket's hash index, if that can
    /// be read.
    pub(super) async fn run(
        context: &ReadContext,
        jvm: &Jvm,
        &File { ref path, entry, schema, options, wants_keys }: &File<'_>,
        hashes: Option<&[i32]>,
        faults: &mut Vec<Fault>,
    ) -> Result<Vec<u64>> {
        let schema = &as_written(schema, entry);
        if is_blob_file(&entry.file.file_name) {
            return out_of_line(check_blob_file(context, path, schema, &entry.file)).await.map(|()| Vec::new());
        }
        let is_readable = |field: &Field| field.kind().find(&|kind| matches!(kind, Kind::Other(_))).is_none();
        let found = schema.fields.iter().map(|field| is_readable(field).then_some(ColumnStats::EMPTY)).collect();
        let key_hashes = wants_keys.then(Vec::new);
        let mut check =
            FileCheck { schema, path, entry, faults, rows: 0, retractions: 0, last_key: None, found, key_hashes };
        let mut fields = system_fields(schema);
        for field in &schema.fields {
            let mut name = field.name.clone();
            let mut kind = field.kind().clone();
            if !is_readable(field) {
                check.report(Code::NotChecked, format!("the column {name:?} is of type {kind}, which is not read"));
                // No file has a column of this name, so it reads as null.
                name = format!("\0{name}");
                kind = Kind::Int;
            }
            fields.push(Field::new(field.id, name, DataType { kind, nullable: true }));
        }
        let buckets = BucketMode::from_total(schema, entry.total_buckets);
        let router =
            (entry.total_buckets > 1 && entry.bucket >= 0).then(|| Router::new(schema, buckets).ok()).flatten();
        let hashes = hashes.filter(|_| buckets == BucketMode::Dynamic);
        let mut reader = ColumnReader::open(context, options, jvm, schema, path, &entry.file, fields).await?;
        while let Some((rows, arrays)) = reader.next_batch().await? {
            let records = records(schema, rows, arrays)?;
            check.values(&records);
            if !schema.config().blobs.packed.is_empty() {
                out_of_line(check_packed_blobs(context, schema, &records, check.faults)).await?;
            }
            if !schema.is_append() {
                check.keys(&records, hashes);
                check.sequence_numbers(&records);
            }
            if let Some(router) = &router {
                check.buckets(&records, router);
            }
            // Other files are read during the wait, and the budget does not count this batch.
            drop(records);
            check.rows += rows as u64;
            context.io.advance(rows);
            context.io.checkpoint().await?;
        }
        check.totals();
        Ok(check.key_hashes.unwrap_or_default())
    }

    fn report(&mut self, code: Code, message: String) {
        if self.faults.iter().all(|fault| fault.code != code) {
            self.faults.push(Fault::new(code, self.path, message));
        }
    }

    fn report_row(&mut self, code: Code, row: usize, problem: &str) {
        self.report(code, format!("record {} {problem}", self.rows + row as u64 + 1));
    }

    fn values(&mut self, records: &Records) {
        let (schema, ManifestEntry { file, partition, .. }) = (self.schema, self.entry);
        // Values are compared only with the stated bounds, so a prefix that is longer than any bound is enough.
        let stated = [&file.key_stats, &file.value_stats].map(|stats| [&stats.min_values, &stats.max_values]);
        let most_bytes = stated.as_flattened().iter().fold(partition.0.len(), |most, row| most.max(row.0.len())) + 256;
        for (position, (field, column)) in schema.fields.iter().zip(&records.columns).enumerate() {
            let Some(found) = &mut self.found[position] else { continue };
            found.include(&stats_of(field.kind(), column, most_bytes));
            let is_key = schema.primary_keys.contains(&field.name);
            // Readers take partition values from the manifest, and a retraction needs only its key.
            if !field.data_type.nullable && column.null_count() > 0 && !schema.partition_keys.contains(&field.name) {
                let is_wrong = |row: &usize| column.is_null(*row) && (is_key || !records.kinds[*row].is_retraction());
                if let Some(row) = (0..records.len()).find(is_wrong) {
                    self.report_row(Code::NullValue, row, &format!("has null in the NOT NULL column {:?}", field.name));
                }
            }
        }
        self.retractions += records.kinds.iter().filter(|kind| kind.is_retraction()).count() as u64;
    }

    fn keys(&mut self, records: &Records, hashes: Option<&[i32]>) {
        // The files of a postponed bucket are in the order of writing.
        if self.entry.bucket == POSTPONE_BUCKET || self.schema.config().decoding.is_clustered {
            return;
        }
        let positions = self.schema.key_positions();
        let range = key_range(self.schema, self.entry).ok();
        let fields = self.schema.fields_at(&positions);
        let form = self.orc_form(&positions);
        let is_orc = is_orc(&self.entry.file);
        for row in 0..records.len() {
            let key = records.values_at(&self.schema.fields, &positions, row);
            let may_have_changed = form.as_ref().is_some_and(|form| form.may_have_changed(&key));
            match self.last_key.as_ref().map(|last| last.cmp(&key)) {
                None | Some(Ordering::Less) => {}
                _ if is_orc && may_have_changed => {
                    self.report_row(
                        Code::NotChecked,
                        row,
                        "has a key that does not rise once ORC has trimmed or cut it",
                    );
                }
                Some(Ordering::Greater) => self.report_row(Code::KeyOrder, row, "has a lower key than the one before"),
                Some(Ordering::Equal) => self.report_row(Code::KeyDuplicate, row, "repeats the key of the one before"),
            }
            if range.as_ref().is_some_and(|[min, max]| key < *min || *max < key) && !(is_orc && may_have_changed) {
                self.report_row(Code::KeyRange, row, "has a key outside the range that its manifest gives");
            }
            let lacks_key = |all: &[i32]| all.binary_search(&row_hash(&BinaryRow::encode(&fields, &key))).is_err();
            if !may_have_changed && hashes.is_some_and(lacks_key) {
                self.report_row(Code::KeyUnindexed, row, "has a key that its bucket's hash index lacks");
            }
            if let Some(all) = &mut self.key_hashes {
                all.push(XxHash64::oneshot(0, &BinaryRow::encode(&fields, &key).0));
            }
            self.last_key = Some(key);
        }
    }

    fn sequence_numbers(&mut self, records: &Records) {
        let range = self.entry.file.min_sequence_number..=self.entry.file.max_sequence_number;
        // With this option, a commit records the snapshot's id as its files' range, whatever numbers they hold.
        let is_stamped = self.schema.config().decoding.orders_by_snapshot;
        if let Some(row) = records.sequence_numbers.iter().position(|number| !range.contains(number))
            && !is_stamped
            && self.entry.bucket != POSTPONE_BUCKET
        {
            let (number, (min, max)) = (records.sequence_numbers[row], range.into_inner());
            self.report_row(Code::SequenceRange, row, &format!("has sequence number {number}, not {min} to {max}"));
        }
    }

    fn buckets(&mut self, records: &Records, router: &Router) {
        let own = self.entry.bucket;
        let routes = router.route(records);
        let form = self.orc_form(router.bucket_key);
        let is_as_given = |row: &&usize| {
            let key = || records.values_at(&self.schema.fields, router.bucket_key, **row);
            form.as_ref().is_none_or(|form| !form.may_have_changed(&key()))
        };
        let misrouted = routes.iter().filter(|((_, bucket), _)| *bucket != own);
        let misrouted = misrouted.filter_map(|((_, bucket), rows)| Some((*rows.iter().find(is_as_given)?, *bucket)));
        if let Some((row, bucket)) = misrouted.min() {
            self.report_row(Code::WrongBucket, row, &format!("belongs in bucket {bucket}"));
        }
    }

    /// What ORC may have done to these columns, in this file or in those that it was compacted from.
    fn orc_form(&self, positions: &[usize]) -> Option<KeyForm> {
        KeyForm::at(self.schema, positions)
            .filter(|_| is_orc(&self.entry.file) || self.schema.config().decoding.asks_for_orc)
    }

    fn totals(&mut self) {
        let schema = self.schema;
        let file = &self.entry.file;
        let counted = self.retractions;
        if let Some(stated) = file.delete_row_count.filter(|stated| !schema.is_append() && *stated != counted) {
            self.report(Code::RowCount, format!("it has {counted} retractions, but its manifest says {stated}"));
        }
        let partition = schema.partition_positions();
        let values = self.entry.partition.decode(&schema.fields_at(&partition)).unwrap_or_default();
        for (position, value) in partition.into_iter().zip(values) {
            let as_read = TextForm::of(schema.fields[position].kind()).datum_as_read(&value);
            let is_other = |bound: &Datum| !bound.is_null() && *bound != value && *bound != as_read;
            if self.found[position].as_ref().is_some_and(|found| is_other(&found.min) || is_other(&found.max)) {
                let name = &schema.fields[position].name;
                self.report(Code::WrongPartition, format!("the column {name:?} holds another partition's value"));
            }
        }
        let all = || schema.fields.iter().map(|field| &*field.name).collect();
        let listed = file.value_stats_cols.as_ref().or(file.write_cols.as_ref());
        let mut names: Vec<&str> = listed.map_or_else(all, |names| names.iter().map(|name| &**name).collect());
        // Java has statistics for row tracking's columns too; pypaimon and lithify have none.
        if file.value_stats_cols.is_none() {
            let tracking = names.extract_if(.., |name| TRACKING_COLUMNS.contains(name)).collect::<Vec<_>>();
            if file.value_stats.null_counts.as_ref().is_some_and(|all| all.len() > names.len()) {
                names.extend(if tracking.is_empty() { &TRACKING_COLUMNS[..] } else { &tracking });
            }
        }
        self.statistics(&file.value_stats, &names, "column");
        if !schema.is_append() && self.entry.bucket != POSTPONE_BUCKET {
            let names: Vec<&str> = schema.key_positions().iter().map(|at| &*schema.fields[*at].name).collect();
            self.statistics(&file.key_stats, &names, "key");
        }
    }

    fn statistics(&mut self, stats: &Stats, names: &[&str], what: &str) {
        let schema = self.schema;
        let field = |name: &&str| match schema.position(name) {
            Some(position) => Ok(schema.fields[position].clone()),
            None if TRACKING_COLUMNS.contains(name) => Ok(Field::new(0, *name, Kind::BigInt.not_null())),
            None => Err(error!(Corrupt, "there is no column {name:?}")),
        };
        let fields = names.iter().map(field).collect::<Result<Vec<_>>>();
        let stated = match fields.and_then(|fields| column_stats(stats, &fields)) {
            _ if names.is_empty() => return,
            Ok(stated) => stated,
            Err(cause) if cause.kind() == ErrorKind::Unsupported => {
                return self.report(Code::NotChecked, format!("its {what} statistics are not read: {cause}"));
            }
            Err(cause) => return self.report(Code::Statistics, format!("its {what} statistics are damaged: {cause}")),
        };
        for (name, stated) in names.iter().zip(stated) {
            let Some(position) = schema.position(name) else { continue };
            let kind = schema.fields[position].kind();
            // The bounds of an ORC file may be of the values before they were trimmed or cut.
            let stated = match kind {
                _ if !is_orc(&self.entry.file) => stated,
                Kind::Char(_) => stated.reduced(kind, StatsMode::Counts),
                _ => ColumnStats { min: TextForm::of(kind).datum_as_read(&stated.min), ..stated },
            };
            // Files that were migrated from Hive lack their partition columns.
            let is_partition = schema.partition_positions().contains(&position);
            let found = self.found[position].as_ref().filter(|found| !is_partition || !found.min.is_null());
            if let Some(problem) = found.and_then(|found| contradiction(kind, &stated, found)) {
                self.report(Code::Statistics, format!("the {what} {name:?} {problem}"));
            }
        }
    }
}

/// The schema with only the columns that the file holds.
fn as_written(schema: &TableSchema, entry: &ManifestEntry) -> TableSchema {
    let Some(names) = entry.file.write_cols.as_ref().filter(|_| schema.is_append()) else { return schema.clone() };
    let held: Vec<usize> = names.iter().filter_map(|name| schema.position(name)).collect();
    let mut narrow = Schema { fields: schema.fields_at(&held), ..Schema::clone(schema) };
    if narrow.partition_positions().len() < narrow.partition_keys.len() {
        narrow.partition_keys.clear();
    }
    TableSchema::new(narrow)
}

fn records(schema: &TableSchema, rows: usize, mut arrays: Vec<ArrayRef>) -> Result<Records> {
    if schema.is_append() {
        return Ok(Records::inserts(rows, arrays));
    }
    let columns = arrays.split_off(2);
    ensure!(arrays.iter().all(|array| array.null_count() == 0), Corrupt, "a record lacks its sequence number or kind");
    let kinds = arrays[1].as_primitive::<Int32Type>().values();
    ensure!(kinds.iter().all(|kind| (0..4).contains(kind)), Corrupt, "a record is of no known kind");
    Ok(Records {
        sequence_numbers: arrays[0].as_primitive::<Int64Type>().values().to_vec(),
        kinds: kinds.iter().map(|kind| RowKind::ALL[*kind as usize]).collect(),
        columns,
    })
}
