//! Sound inputs for each target, taken from the tables that Java wrote.

use std::fs;
use std::path::{Path, PathBuf};

use super::table::{Files, on_stored_table, pack};
use crate::column::build;
use crate::output::arrow::ArrowStream;
use crate::spec::avro::Codec;
use crate::spec::datum::Datum;
use crate::spec::index_manifest::IndexEntry;
use crate::spec::manifest::ManifestEntry;
use crate::spec::manifest_list::ManifestFileMeta;
use crate::spec::schema::Schema;
use crate::spec::snapshot::Snapshot;
use crate::spec::types::Field;
use crate::spec::{column_list, paths, roaring};
use crate::{CommitMessage, FullPlanner};

/// Larger inputs only slow a fuzzer down.
const MOST_BYTES: usize = 100 << 10;

pub(super) fn fixtures() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures")
}

fn entries_of(folder: &Path) -> Vec<PathBuf> {
    let mut entries: Vec<_> = fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path()).collect();
    entries.sort();
    entries
}

pub(super) fn files_of(root: &Path) -> Files {
    let mut files = Files::new();
    let mut waiting = entries_of(root);
    while let Some(path) = waiting.pop() {
        match fs::read(&path) {
            Ok(bytes) => drop(files.insert(path.strip_prefix(root).unwrap().to_string_lossy().into(), bytes)),
            Err(_) => waiting.extend(entries_of(&path)),
        }
    }
    files
}

fn stored_tables() -> impl Iterator<Item = Files> {
    let folders = entries_of(&fixtures()).into_iter().flat_map(|group| entries_of(&group));
    folders.map(|folder| files_of(&folder.join("table"))).filter(|files| !files.is_empty())
}

fn newest<'a>(files: &'a Files, folder: &str) -> Option<(&'a String, &'a Vec<u8>)> {
    let id = |path: &str| paths::id_in_name(folder, path.strip_prefix(folder)?.strip_prefix('/')?);
    files.iter().filter(|(path, _)| id(path).is_some()).max_by_key(|(path, _)| id(path))
}

/// The newest snapshot alone, in one manifest that is not compressed, so that a changed byte is a changed value.
fn laid_bare(mut files: Files) -> Option<Files> {
    let (path, bytes) = newest(&files, "snapshot")?;
    let path = path.clone();
    let mut snapshot = Snapshot::parse(bytes).unwrap();
    let stored = |name: &str| &files[&paths::manifest(name)];
    let lists = [&snapshot.base_manifest_list, &snapshot.delta_manifest_list];
    let manifests = lists.into_iter().flat_map(|name| ManifestFileMeta::read_all(stored(name)).unwrap());
    let entries: Vec<_> =
        manifests.flat_map(|meta| ManifestEntry::read_all(stored(&meta.file_name)).unwrap()).collect();
    let schema = Schema::parse(newest(&files, "schema")?.1).unwrap();
    let manifest = ManifestEntry::write_all(&entries, Codec::Null, [0; 16]).unwrap();
    let partition = schema.fields_at(&schema.partition_positions());
    let meta = ManifestFileMeta::describe("all".into(), manifest.len(), &entries, &partition).unwrap();
    let list = |metas: &[_]| ManifestFileMeta::write_all(metas, Codec::Null, [0; 16]).unwrap();
    let mut bare = vec![("all", manifest), ("base", list(&[])), ("delta", list(&[meta]))];
    if let Some(name) = &mut snapshot.index_manifest {
        let indexes = IndexEntry::read_all(stored(&std::mem::replace(name, "index".into()))).unwrap();
        bare.push(("index", IndexEntry::write_all(&indexes, Codec::Null, [0; 16]).unwrap()));
    }
    snapshot.base_manifest_list = "base".into();
    snapshot.base_manifest_list_size = None;
    snapshot.delta_manifest_list = "delta".into();
    snapshot.delta_manifest_list_size = None;
    files.retain(|path, _| !path.starts_with("manifest/") && !path.starts_with("snapshot/"));
    files.extend(bare.into_iter().map(|(name, bytes)| (paths::manifest(name), bytes)));
    files.insert(path, snapshot.to_json().unwrap());
    Some(files)
}

fn as_sql(fields: &[Field]) -> String {
    fields.iter().map(|field| format!("`{}` {}", field.name, field.data_type)).collect::<Vec<_>>().join(", ")
}

pub(super) fn tables() -> Vec<Vec<u8>> {
    stored_tables().filter_map(laid_bare).map(|files| pack(&files)).filter(|bytes| bytes.len() <= MOST_BYTES).collect()
}

pub(super) fn manifests() -> Vec<Vec<u8>> {
    let compressed = files_of(&fixtures().join("basic/manifest-codecs/table"));
    let files = stored_tables().filter_map(laid_bare).flatten().chain(compressed);
    files.filter(|(path, bytes)| path.starts_with("manifest/") && bytes.len() <= MOST_BYTES).map(|(_, b)| b).collect()
}

pub(super) fn binary_rows() -> Vec<Vec<u8>> {
    let mut rows = Vec::new();
    for files in stored_tables().filter_map(laid_bare) {
        let schema = Schema::parse(newest(&files, "schema").unwrap().1).unwrap();
        let Some(entry) = ManifestEntry::read_all(&files["manifest/all"]).unwrap().pop() else { continue };
        let kinds = [
            (schema.fields_at(&schema.partition_positions()), entry.partition),
            (schema.fields_at(&schema.key_positions()), entry.file.max_key),
            (schema.fields, entry.file.value_stats.max_values),
        ];
        let typed = kinds.into_iter().filter(|(fields, _)| !fields.is_empty());
        rows.extend(typed.map(|(fields, row)| [as_sql(&fields).as_bytes(), b"\n", &row.0].concat()));
    }
    rows
}

pub(super) fn schemas() -> Vec<Vec<u8>> {
    let of = |files: Files| {
        let schema = newest(&files, "schema").unwrap().1.clone();
        let sql = as_sql(&Schema::parse(&schema).unwrap().fields).into_bytes();
        [schema, sql].into_iter().chain(newest(&files, "snapshot").map(|(_, bytes)| bytes.clone()))
    };
    stored_tables().flat_map(of).collect()
}

pub(super) fn messages() -> Vec<Vec<u8>> {
    let written = fs::read(fixtures().join("stored/v1/messages.json")).unwrap();
    let messages: Vec<CommitMessage> = serde_json::from_slice(&written).unwrap();
    let binary = (12..=14).map(|version| CommitMessage::to_java(&messages, version).unwrap());
    let others = files_of(&fixtures()).into_iter().filter(|(path, _)| path.ends_with(".bin")).map(|(_, bytes)| bytes);
    binary.chain([written]).chain(others).collect()
}

pub(super) fn plans() -> Vec<Vec<u8>> {
    let mut plans = vec![fs::read(fixtures().join("stored/v1/plan.json")).unwrap()];
    on_stored_table(|table| table.plan(&FullPlanner::new()).map(|plan| plans.push(serde_json::to_vec(&plan).unwrap())))
        .unwrap();
    plans
}

pub(super) fn bitmaps() -> Vec<Vec<u8>> {
    let spaced = |count: u32, step: u32| roaring::of_values(&(0..count).map(|at| at * step).collect::<Vec<_>>());
    let narrow = 1_581_511_376_u32.to_be_bytes().to_vec();
    let wide = [&1_681_511_377_u32.to_le_bytes()[..], &1_u64.to_le_bytes(), &[0; 4]].concat();
    let bitmaps = [spaced(0, 1), spaced(9, 7), spaced(9, 40_000), spaced(5000, 3), spaced(70_000, 1)];
    bitmaps.iter().flat_map(|bitmap| [&narrow, &wide].map(|start| [&start[..], bitmap].concat())).collect()
}

pub(super) fn arrow_fields() -> Vec<Field> {
    column_list::parse("a INT, b STRING, c ARRAY<DECIMAL(9, 0)>, d MAP<STRING NOT NULL, ROW<e BOOLEAN>>").unwrap()
}

pub(super) fn arrow_streams() -> Vec<Vec<u8>> {
    let text = Datum::Bytes(b"text".into());
    let list = Datum::List;
    let entry = list(vec![text.clone(), list(vec![Datum::Boolean(true)])]);
    let fields = arrow_fields();
    let row = [Datum::Int(1), text, list(vec![Datum::Decimal(2)]), list(vec![entry])];
    let column = |(field, value): (&Field, &Datum)| build::from_datums(field.kind(), &[value, &Datum::Null]).unwrap();
    vec![ArrowStream::of_batch(&fields, &fields.iter().zip(&row).map(column).collect::<Vec<_>>()).unwrap()]
}
