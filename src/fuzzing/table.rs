//! Whole tables as a target's input.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use arrow_array::RecordBatch;

use super::samples::{files_of, fixtures};
use crate::error::{ErrorKind, Result};
use crate::spec::cursor::{Cursor, put_varint, to_size};
use crate::spec::paths;
use crate::spec::schema::Schema;
use crate::{CompactOptions, ExecutionOptions, MemoryStore, PlanOptions, ReadOptions, Store, Table, WriteOptions};

const MEMORY_BYTES: u64 = 16 << 20;
const TINY_ROW_GROUP_BYTES: u64 = 2 << 10;
/// Larger tables are not read, since a few bytes can hold any number of equal rows.
const MOST_RECORDS: u64 = 200_000;

/// Each file's bytes, by its path.
pub(super) type Files = BTreeMap<String, Vec<u8>>;

/// Joins the paths and files into one input, each preceded by its length.
pub(super) fn pack(files: &Files) -> Vec<u8> {
    let mut archive = Vec::new();
    for part in files.iter().flat_map(|(path, bytes)| [path.as_bytes(), bytes]) {
        put_varint(&mut archive, part.len() as u64);
        archive.extend_from_slice(part);
    }
    archive
}

fn unpack(archive: &[u8]) -> Result<Files> {
    let mut cursor = Cursor(archive);
    let mut files = Files::new();
    while !cursor.0.is_empty() {
        let mut part = || cursor.varint().and_then(to_size).and_then(|length| cursor.take(length));
        files.insert(String::from_utf8_lossy(part()?).into(), part()?.into());
    }
    Ok(files)
}

pub(super) fn check(archive: &[u8]) -> Result<()> {
    on_table(&unpack(archive)?, |table| {
        if table.info()?.totals.records > MOST_RECORDS {
            return Ok(());
        }
        // The samples' files count as large only beside tiny row groups, and only large ones are copied undecoded.
        let row_group_bytes = archive.len().is_multiple_of(2).then_some(TINY_ROW_GROUP_BYTES);
        let planning = PlanOptions::default().execution(ExecutionOptions { row_group_bytes, ..Default::default() });
        table.compact(CompactOptions::default().plan_options(planning).memory_bytes(MEMORY_BYTES))?;
        rows(table).map(drop)
    })
}

/// Any options and types must be usable or refused.
pub(super) fn use_schema(schema: Schema) -> Result<()> {
    let files = Files::from([(paths::schema(schema.id), schema.to_json(0).into_bytes())]);
    on_table(&files, |table| {
        table.compact(CompactOptions::default())?;
        table.write(Vec::<Result<RecordBatch>>::new(), WriteOptions::default()).map(drop)
    })
}

/// Runs `work` on the table that the sample plan and messages are for.
pub(super) fn on_stored_table(work: impl FnOnce(&Table) -> Result<()>) -> Result<()> {
    static STORED: LazyLock<Files> = LazyLock::new(|| files_of(&fixtures().join("stored/v1/table")));
    on_table(&STORED, |table| {
        let result = work(table);
        table.info().expect("the table no longer opens");
        result
    })
}

pub(super) fn rows(table: &Table) -> Result<Vec<RecordBatch>> {
    table.batches(ReadOptions::default().memory_bytes(MEMORY_BYTES))?.collect()
}

/// Whatever the work does, each file stays as it is, and damage is reported with a file's name.
fn on_table(files: &Files, work: impl FnOnce(&Table) -> Result<()>) -> Result<()> {
    let store = MemoryStore::new();
    files.iter().for_each(|(path, bytes)| store.put(path, bytes).unwrap());
    let result = Table::open(store.clone()).and_then(|table| work(&table));
    for (path, bytes) in files.iter().filter(|(path, _)| *path != paths::LATEST_HINT) {
        assert!(store.get(path).unwrap().as_ref() == Some(bytes), "{path} was changed");
    }
    if let Err(error) = &result {
        assert!(error.kind() != ErrorKind::Corrupt || error.file().is_some(), "no file is named by {error:?}");
    }
    result
}
