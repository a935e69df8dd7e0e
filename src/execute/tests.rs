//! Whole compactions of files that the parquet crate wrote, against a map as the model.

use std::collections::BTreeMap;

use arrow_array::RecordBatch;
use parquet::arrow::ArrowWriter;
use parquet::file::properties::{EnabledStatistics, WriterProperties, WriterPropertiesBuilder};
use serde_json::json;

use crate::column::build::from_datums;
use crate::column::export::record_batch;
use crate::message::{CommitMessage, Increment};
use crate::spec::binary_row::BinaryRow;
use crate::spec::datum::Datum;
use crate::spec::manifest::DataFileMeta;
use crate::spec::schema::Schema;
use crate::spec::stats::Stats;
use crate::spec::types::{Field, Kind};
use crate::testing::{Random, peak_heap};
use crate::{CompactOptions, ErrorKind, FsStore, FullPlanner, ReadOptions, Store, Table};

type Edit = fn(&mut DataFileMeta);

/// A table whose last column is its only value.
struct Sample {
    store: FsStore,
    schema: Schema,
    sequence_number: i64,
    model: BTreeMap<Vec<Datum>, Datum>,
    _folder: tempfile::TempDir,
}

impl Sample {
    fn new(key_types: &[&str], options: serde_json::Value) -> Self {
        let types = key_types.iter().map(|text| format!("{text} NOT NULL")).chain(["BYTES".into()]);
        let fields: Vec<_> =
            types.zip(0..).map(|(text, id)| json!({ "id": id, "name": format!("c{id}"), "type": text })).collect();
        let keys: Vec<_> = (0..key_types.len()).map(|id| format!("c{id}")).collect();
        let text = json!({ "version": 3, "id": 0, "fields": fields, "partitionKeys": [], "primaryKeys": keys, "options": options });
        let folder = tempfile::tempdir().unwrap();
        let store = FsStore::new(folder.path());
        store.put("schema/schema-0", text.to_string().as_bytes()).unwrap();
        let schema = Schema::parse(text.to_string().as_bytes()).unwrap();
        Self { store, schema, sequence_number: 0, model: BTreeMap::new(), _folder: folder }
    }

    /// Adds a level-0 file with these records in this order; a null value is a delete.
    fn add_file(&mut self, records: &[(Vec<Datum>, Datum)], properties: WriterPropertiesBuilder, edit: Edit) {
        let first_number = self.sequence_number;
        let mut rows = Vec::new();
        for (key, value) in records {
            let system = [self.sequence_number, if value.is_null() { 3 } else { 0 }].map(Datum::Int);
            rows.push([&system[..], key, std::slice::from_ref(value)].concat());
            self.sequence_number += 1;
            self.model.insert(key.clone(), value.clone());
        }
        let system = [
            Field::new(-1, "_SEQUENCE_NUMBER", Kind::BigInt.not_null()),
            Field::new(-2, "_VALUE_KIND", Kind::TinyInt.not_null()),
        ];
        let batch = batch_of(&[&system[..], &self.schema.fields].concat(), &rows);
        let mut writer = ArrowWriter::try_new(Vec::new(), batch.schema(), Some(properties.build())).unwrap();
        writer.write(&batch).unwrap();
        let bytes = writer.into_inner().unwrap();
        let file_name = format!("data-{first_number}.parquet");
        self.store.put(&format!("bucket-0/{file_name}"), &bytes).unwrap();
        let keys = || records.iter().map(|(key, _)| key);
        let mut file = DataFileMeta {
            file_name,
            file_size: bytes.len() as u64,
            row_count: records.len() as u64,
            min_key: BinaryRow::encode(&self.schema.fields, keys().min().unwrap()),
            max_key: BinaryRow::encode(&self.schema.fields, keys().max().unwrap()),
            key_stats: Stats::new([]),
            value_stats: Stats::new([]),
            min_sequence_number: first_number,
            max_sequence_number: self.sequence_number - 1,
            schema_id: 0,
            level: 0,
            extra_files: Vec::new(),
            creation_time: None,
            delete_row_count: Some(records.iter().filter(|(_, value)| value.is_null()).count() as u64),
            embedded_file_index: None,
            file_source: None,
            value_stats_cols: None,
            external_path: None,
            first_row_id: None,
            write_cols: None,
            write_cols_sequences: None,
        };
        edit(&mut file);
        let message = CommitMessage {
            partition: BinaryRow::encode([], &[]),
            bucket: 0,
            partition_values: None,
            total_buckets: Some(1),
            from_java: false,
            together: None,
            check_from_snapshot: None,
            schema_id: None,
            origin: None,
            data_increment: Increment { added: vec![file], ..Default::default() },
            compact_increment: Default::default(),
        };
        self.table().commit(&[message]).unwrap();
    }

    fn table(&self) -> Table {
        Table::open(self.store.clone()).unwrap()
    }

    fn assert_reads_as_the_model(&self) {
        let live = self.model.iter().filter(|(_, value)| !value.is_null());
        let rows: Vec<Vec<Datum>> = live.map(|(key, value)| [key, std::slice::from_ref(value)].concat()).collect();
        let expected = batch_of(&self.schema.fields, &rows);
        let mut start = 0;
        for batch in self.table().batches(ReadOptions::default()).unwrap().map(|batch| batch.unwrap()) {
            assert!(batch == expected.slice(start, batch.num_rows()), "{:?} from row {start}", self.schema.fields);
            start += batch.num_rows();
        }
        assert_eq!(start, rows.len());
    }
}

fn batch_of(fields: &[Field], rows: &[Vec<Datum>]) -> RecordBatch {
    let column = |(at, field): (usize, &Field)| {
        from_datums(field.kind(), &Vec::from_iter(rows.iter().map(|row| &row[at]))).unwrap()
    };
    record_batch(fields, &fields.iter().enumerate().map(column).collect::<Vec<_>>()).unwrap()
}

fn numbered(ids: impl IntoIterator<Item = i64>, value: impl Fn(i64) -> Datum) -> Vec<(Vec<Datum>, Datum)> {
    ids.into_iter().map(|id| (vec![Datum::Int(id)], value(id))).collect()
}

fn small(_: i64) -> Datum {
    Datum::Bytes(b"value".to_vec())
}

#[test]
fn keys_of_every_layout_merge_as_the_model_does() {
    let keys: [&[&str]; 7] = [
        &["BIGINT"],
        &["DOUBLE"],
        &["BYTES"],
        &["BOOLEAN", "INT"],
        &["STRING", "STRING"],
        &["FLOAT", "BYTES", "INT"],
        &["DECIMAL(30, 2)", "TIMESTAMP(6)"],
    ];
    for (key_types, seed) in keys.into_iter().zip(1..) {
        let mut sample = Sample::new(key_types, json!({ "bucket": "1", "target-file-size": "20kb" }));
        let mut random = Random(seed);
        for round in 0..6 {
            let record = |_| {
                let mut row: Vec<Datum> = sample
                    .schema
                    .fields
                    .iter()
                    .map(|f| random.datum(&f.data_type, [9000, 70][key_types.len().min(2) - 1]))
                    .collect();
                let value = row.pop().unwrap();
                (row, value)
            };
            let records: BTreeMap<_, _> = (0..[3000, 1, 900][round % 3]).map(record).collect();
            let row_groups = WriterProperties::builder().set_max_row_group_row_count(Some(97 * (round + 1)));
            sample.add_file(&Vec::from_iter(records), row_groups, |_| {});
            if round % 3 == 2 {
                sample.assert_reads_as_the_model();
                assert_eq!(
                    sample.table().compact(CompactOptions::default().verify(true)).unwrap().after.max_sorted_runs,
                    1
                );
                sample.assert_reads_as_the_model();
            }
        }
    }
}

#[test]
fn a_row_group_larger_than_the_budget_needs_no_page_index() {
    const BUDGET: usize = 24 << 20;
    let mut sample = Sample::new(&["BIGINT"], json!({ "bucket": "1", "file.compression": "none" }));
    let value = |id: i64| Datum::Bytes(id.to_le_bytes().repeat(250));
    for ids in [0..20_000, 10_000..30_000] {
        let no_index =
            WriterProperties::builder().set_statistics_enabled(EnabledStatistics::None).set_offset_index_disabled(true);
        sample.add_file(&numbered(ids, value), no_index, |file| assert!(file.file_size > BUDGET as u64 * 3 / 2));
    }
    let error = sample.table().compact(CompactOptions::default().memory_bytes(2 << 20)).unwrap_err();
    assert!(error.kind() == ErrorKind::MemoryLimit && error.to_string().contains("MiB or more"), "{error}");

    let (result, peak) = peak_heap(|| sample.table().compact(CompactOptions::default().memory_bytes(BUDGET as u64)));
    assert!(result.unwrap().after.bytes > 2 * BUDGET as u64);
    assert!(peak < BUDGET, "{peak}");
    sample.assert_reads_as_the_model();
}

#[test]
fn a_big_file_moves_unless_it_may_hold_deletes() {
    let mut sample = Sample::new(&["BIGINT"], json!({ "bucket": "1", "target-file-size": "100b" }));
    sample.add_file(&numbered(0..10, small), WriterProperties::builder(), |_| {});
    sample.add_file(&numbered(10..20, small), WriterProperties::builder(), |file| file.delete_row_count = None);
    sample.add_file(
        &numbered(20..30, |id| if id == 25 { Datum::Null } else { small(id) }),
        WriterProperties::builder(),
        |_| {},
    );
    let task = sample.table().plan(&FullPlanner::new()).unwrap().tasks.remove(0);
    assert_eq!(task.moves.iter().map(|file| &*file.name).collect::<Vec<_>>(), ["data-0.parquet"]);
    assert_eq!(task.rewrites.iter().map(Vec::len).collect::<Vec<_>>(), [1, 1]);
    assert_eq!(sample.table().compact(CompactOptions::default()).unwrap().after.records, 29);
    sample.assert_reads_as_the_model();
}

#[test]
fn a_file_that_breaks_the_order_or_its_manifest_is_named() {
    let cases: [(&[i64], Edit, &str); 4] = [
        (&[1, 3, 2, 4], |_| {}, "out of order"),
        (&[1, 2, 2, 4], |_| {}, "a key twice"),
        (&[1, 2, 3, 4], |file| file.max_key = file.min_key.clone(), "outside the range"),
        (&[1, 2, 3, 4], |file| file.row_count = 3, "its manifest says 3"),
    ];
    for (ids, edit, message) in cases {
        let mut sample = Sample::new(&["BIGINT"], json!({ "bucket": "1" }));
        let in_pairs = WriterProperties::builder().set_max_row_group_row_count(Some(2));
        sample.add_file(&numbered(ids.iter().copied(), small), in_pairs, edit);
        sample.add_file(&numbered(0..5, small), WriterProperties::builder(), |_| {});
        let error = sample.table().compact(CompactOptions::default()).unwrap_err();
        assert!(error.file() == Some("bucket-0/data-0.parquet") && error.to_string().contains(message), "{error}");
    }
}
