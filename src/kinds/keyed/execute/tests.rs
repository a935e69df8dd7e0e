//! Merges that copy pages or are split among threads, against a map as the model.

use std::collections::BTreeMap;
use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::types::Int64Type;
use parquet::file::metadata::ParquetMetaDataReader;

use crate::testing::{Random, for_each_seed};
use crate::*;

/// A table whose key is some of the columns `text`, `high` and `id`, which all rise with `id`.
struct Sample {
    store: MemoryStore,
    table: Table,
    sums: bool,
    model: BTreeMap<i64, i64>,
}

impl Sample {
    fn new(key: &[&str], options: &[(&str, &str)]) -> Self {
        let usual = [("bucket", "1"), ("file.block-size", "64 kb"), ("parquet.page.row.count.limit", "100")];
        let columns = TableDefinition::new("id BIGINT, high INT, text STRING, n BIGINT, tag STRING");
        let definition = usual
            .iter()
            .chain(options)
            .fold(columns.primary_keys(key.iter().copied()), |table, (name, value)| table.option(*name, *value));
        let store = MemoryStore::new();
        let sums = options.contains(&("merge-engine", "aggregation"));
        let table = Table::create(store.clone(), definition.option("file.compression", "none")).unwrap();
        Self { store, table, sums, model: BTreeMap::new() }
    }

    fn write(&mut self, kind: &str, ids: impl Iterator<Item = i64>, n: i64) {
        let mut csv = String::from("_kind,id,high,text,n,tag\n");
        for id in ids {
            let tag = if id == 1234 { "secret" } else { ["red", "green", ""][id as usize % 3] };
            csv += &format!("{kind},{id},{},{id:07}{},{},{tag}\n", id / 70, "-".repeat(id as usize % 90), n + id);
            let before = self.model.remove(&id).filter(|_| self.sums).unwrap_or(0);
            self.model.extend((kind == "+I").then_some((id, before + n + id)));
        }
        let written = self.table.write_files([InputFile::bytes("rows.csv", csv)], WriteOptions::default()).unwrap();
        self.table.commit(&written.messages).unwrap();
    }

    /// Gives the live files.
    fn compact(&self, options: CompactOptions) -> Vec<bytes::Bytes> {
        self.table.compact(options).unwrap();
        let mut rows = Vec::new();
        for batch in self.table.batches(ReadOptions::default()).unwrap().map(|batch| batch.unwrap()) {
            let [ids, numbers] = [0, 3].map(|at| batch.column(at).as_primitive::<Int64Type>().values().to_vec());
            rows.extend(ids.into_iter().zip(numbers));
        }
        assert!(rows == Vec::from_iter(self.model.clone()), "the rows are not the model's");
        assert_eq!(self.table.validate(ValidateOptions::default().deep(true)).unwrap().findings, []);
        let files =
            self.table.files(InfoOptions::default()).unwrap().buckets.into_iter().flat_map(|bucket| bucket.files);
        files.map(|file| self.store.get(&file.path).unwrap().unwrap().into()).collect()
    }
}

/// Where each row group begins, in rows.
fn group_starts(file: &bytes::Bytes) -> Vec<i64> {
    let metadata = ParquetMetaDataReader::new().parse_and_finish(file).unwrap();
    metadata.row_groups().iter().scan(0, |end, group| Some(std::mem::replace(end, *end + group.num_rows()))).collect()
}

fn with_target(target_file_bytes: Option<u64>) -> PlanOptions {
    PlanOptions::default().execution(ExecutionOptions { target_file_bytes, ..Default::default() })
}

fn some_of(random: &mut Random, ids: Range<i64>) -> Vec<i64> {
    let first = ids.start + random.below((ids.end - ids.start) as u64) as i64;
    let count = *random.pick(&[1, 30, 4000]);
    (first..first + count).step_by(1 + random.below(7) as usize).collect()
}

#[test]
fn random_commits_merge_as_the_model_does_whatever_is_copied_or_split() {
    for_each_seed(24, |seed| {
        let mut random = Random(seed + 1);
        let key = *random.pick(&[&["id"][..], &["text"], &["high", "id"], &["high", "text"]]);
        let sums = [("merge-engine", "aggregation"), ("fields.n.aggregate-function", "sum")];
        let options = *random.pick(&[&[][..], &sums, &[("data-file.thin-mode", "true")]]);
        let mut sample = Sample::new(key, options);
        sample.write("+I", (2000..10_000).step_by(2), 0);
        for round in 1..4 {
            for _ in 0..=random.below(3) {
                let kind = if !sample.sums && random.chance(30) { "-D" } else { "+I" };
                sample.write(kind, some_of(&mut random, 0..12_000).into_iter(), round);
            }
            let target_file_bytes = *random.pick(&[None, Some(40 << 10), Some(200 << 10)]);
            let options = CompactOptions::default().threads(1 + random.below(4) as usize).verify(random.chance(30));
            sample.compact(options.plan_options(with_target(target_file_bytes)));
        }
    });
}

#[test]
fn only_the_pages_that_an_update_reaches_are_merged() {
    let mut sample = Sample::new(&["id"], &[("file.block-size", "2 mb")]);
    sample.write("+I", (10_000..40_000).step_by(2), 0);
    sample.write("+I", [25_050, 25_250].into_iter(), 1);

    let files = sample.compact(CompactOptions::default());
    assert_eq!(files.iter().map(group_starts).collect::<Vec<_>>(), [[0, 7500, 7700]]);
}

#[test]
fn a_key_that_lies_between_two_pages_keeps_its_place() {
    let mut sample = Sample::new(&["id"], &[("file.block-size", "2 mb")]);
    sample.write("+I", (10_000..40_000).step_by(2), 0);
    sample.write("+I", [24_999].into_iter(), 1);
    let files = sample.compact(CompactOptions::default());
    assert_eq!(files.iter().map(group_starts).collect::<Vec<_>>(), [[0, 7500, 7501]]);
}

#[test]
fn a_copied_dictionary_never_brings_a_deleted_value_along() {
    let mut sample = Sample::new(&["id"], &[("file.block-size", "2 mb")]);
    let holds_secret =
        |files: Vec<bytes::Bytes>| files.iter().any(|file| file.windows(6).any(|text| text == b"secret"));
    sample.write("+I", 0..15_000, 0);
    assert!(holds_secret(sample.compact(CompactOptions::default())));
    sample.write("-D", [1234].into_iter(), 0);
    let files = sample.compact(CompactOptions::default());
    assert_eq!(group_starts(&files[0]), [0, 1299]);
    assert!(!holds_secret(files));
}

#[test]
fn a_damaged_page_index_never_has_records_copied_that_needed_merging() {
    let mut sample = Sample::new(&["id"], &[("file.block-size", "100 kb")]);
    sample.write("+I", 2000..2800, 0);
    sample.write("+I", [2399, 2400].into_iter(), 1);
    let files = sample.table.files(InfoOptions::default()).unwrap().buckets.remove(0).files;
    let path = &files.iter().find(|file| file.records == 800).unwrap().path;
    let intact = bytes::Bytes::from(sample.store.get(path).unwrap().unwrap());
    let metadata = ParquetMetaDataReader::new().parse_and_finish(&intact).unwrap();
    let ids = metadata.row_group(0).columns().iter().find(|chunk| chunk.column_descr().name() == "id").unwrap();
    let start = ids.column_index_offset().unwrap() as usize;
    let mut refusals = 0;
    for (at, bit) in itertools::iproduct!(start..start + ids.column_index_length().unwrap() as usize, [0, 2, 6]) {
        let mut damaged = intact.to_vec();
        damaged[at] ^= 1 << bit;
        sample.store.put(path, &damaged).unwrap();
        // Verifying merges all the records, and so sees a wrong copy.
        if let Err(cause) = sample.table.execute(CompactOptions::default().verify(true)) {
            assert!(cause.file() == Some(path) && !cause.to_string().contains("verification"), "byte {at}: {cause}");
            refusals += usize::from(cause.to_string().contains("outside the range"));
        }
    }
    assert!(refusals > 0);
}

#[test]
fn threads_split_a_bucket_evenly_but_only_if_each_has_a_full_file_to_read() {
    for (target_bytes, rows) in [(128 << 20, vec![6000..=6000]), (1 << 20, vec![2900..=3100; 2])] {
        let mut sample = Sample::new(&["text"], &[]);
        (0..4).for_each(|n| sample.write("+I", 0..6000, n));

        sample.compact(CompactOptions::default().threads(2).plan_options(with_target(Some(target_bytes))));
        let files = sample.table.files(InfoOptions::default()).unwrap().buckets.remove(0).files;
        assert!(
            files.len() == rows.len() && files.iter().zip(rows).all(|(file, rows)| rows.contains(&file.records)),
            "{files:?}"
        );
    }
}
