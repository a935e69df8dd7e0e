//! Tables of one partition, sketched in a line of text, for the tests of planners and conflict rules.
//!
//! Commas part the files, which come in the order of their commits. Each has a name, and then any of:
//!
//! | Word      | Gives its                                                      |
//! | --------- | -------------------------------------------------------------- |
//! | `L2`      | level; 0 by default                                            |
//! | `k3-7`    | first and last key; 0 to 9 by default                          |
//! | `s10-19`  | sequence numbers; by default ten that follow the previous ones |
//! | `r0`      | first row id                                                   |
//! | `b100`    | size in bytes; 1 by default                                    |
//! | `d2`      | number of retractions, among its ten records                   |
//! | `t5`      | creation time                                                  |
//! | `waiting` | place in the postponed bucket                                  |

use crate::collections::Map;
use crate::plan::CompactionPlan;
use crate::spec::binary_row::BinaryRow;
use crate::spec::column_list;
use crate::spec::datum::Datum;
use crate::spec::manifest::DataFileMeta;
use crate::spec::schema::Schema;
use crate::spec::stats::Stats;
use crate::spec::zone::Zone;
use crate::table::config::POSTPONE_BUCKET;
use crate::table::layout::bucket_folder;
use crate::table::time_zone::ShownZone;
use crate::table::{Bucket, LiveFile, TableSchema, TableState};

pub(crate) const NOW_MILLIS: i64 = 1000;

/// `options` are pairs such as `bucket=1`, with spaces between them. The word `append` leaves out the primary key.
pub(crate) fn schema(options: &str) -> TableSchema {
    let primary_keys = if options.split(' ').any(|word| word == "append") { Vec::new() } else { vec!["id".into()] };
    let pairs = options.split(' ').filter_map(|pair| pair.split_once('='));
    let options = pairs.map(|(key, value)| (key.into(), value.into())).collect();
    let fields = column_list::parse("id INT NOT NULL, amount BIGINT, ratio DOUBLE").unwrap();
    TableSchema::new(Schema::first(fields, Vec::new(), primary_keys, options))
}

pub(crate) fn table(options: &str, files: &str) -> TableState {
    let schema = schema(options);
    let key = schema.fields_at(&schema.key_positions());
    let total_buckets = schema.config().buckets.get().unwrap().total();
    let mut buckets = Vec::new();
    for number in [POSTPONE_BUCKET, 0] {
        let own = files.split(',').filter(|file| file.contains("waiting") == (number == POSTPONE_BUCKET));
        let total_buckets = if number == 0 && total_buckets == POSTPONE_BUCKET { 1 } else { total_buckets };
        let live = |(order, text)| LiveFile::new(file(&schema, text, order), total_buckets, order, &key).unwrap();
        let files: Vec<LiveFile> = own.enumerate().map(live).collect();
        let partition = BinaryRow::encode([], &[]);
        if !files.is_empty() {
            buckets.push(Bucket {
                partition,
                partition_values: Vec::new(),
                number,
                directory: bucket_folder(number),
                files,
            });
        }
    }
    TableState {
        schema,
        other_schemas: Map::default(),
        snapshot: None,
        manifests: Vec::new(),
        has_orc_manifests: false,
        indexes: Vec::new(),
        buckets,
        last_created: Map::default(),
        now_millis: NOW_MILLIS,
        target_file_bytes: None,
        branch: None,
        jvm: Default::default(),
        shown_zone: ShownZone::Nothing,
        clock: Zone::utc(),
        folders: Default::default(),
    }
}

/// `order` is its place among the commits.
pub(crate) fn file(schema: &Schema, text: &str, order: usize) -> DataFileMeta {
    let (name, words) = text.trim().split_once(' ').unwrap_or((text.trim(), ""));
    let word = |letter: char| words.split(' ').find_map(|word| word.strip_prefix(letter));
    let number = |letter| word(letter).map(|digits| digits.parse::<i64>().unwrap());
    let range = |letter| {
        let (first, last) = word(letter)?.split_once('-').unwrap();
        Some([first, last].map(|end| end.parse::<i64>().unwrap()))
    };
    let key_fields = schema.fields_at(&schema.key_positions());
    let key = |id| BinaryRow::encode(&key_fields, &vec![Datum::Int(id); key_fields.len()]);
    let [min_key, max_key] = range('k').unwrap_or([0, 9]).map(key);
    let [min_sequence_number, max_sequence_number] = range('s').unwrap_or([0, 9].map(|at| 10 * order as i64 + at));
    DataFileMeta {
        file_name: format!("{name}.parquet"),
        file_size: number('b').unwrap_or(1) as u64,
        row_count: 10,
        min_key,
        max_key,
        key_stats: Stats::new([]),
        value_stats: Stats::new([]),
        min_sequence_number,
        max_sequence_number,
        schema_id: 0,
        level: number('L').unwrap_or(0) as i32,
        extra_files: Vec::new(),
        creation_time: number('t'),
        delete_row_count: Some(number('d').unwrap_or(0) as u64),
        embedded_file_index: None,
        file_source: None,
        value_stats_cols: None,
        external_path: None,
        first_row_id: number('r'),
        write_cols: None,
        write_cols_sequences: None,
    }
}

/// Each task as in `a+b c ^d -> L5`: its groups, the files that only move, and its level. A group's names are sorted.
pub(crate) fn describe(plan: &CompactionPlan) -> String {
    let name = |file: &crate::plan::PlannedFile| file.name.replace(".parquet", "");
    let tasks = plan.tasks.iter().map(|task| {
        let groups = task.rewrites.iter().map(|group| {
            let mut names: Vec<String> = group.iter().map(name).collect();
            names.sort();
            names.join("+")
        });
        let parts: Vec<String> = groups.chain(task.moves.iter().map(|file| format!("^{}", name(file)))).collect();
        format!("{} -> L{}", parts.join(" "), task.output_level)
    });
    tasks.collect::<Vec<_>>().join("; ")
}
