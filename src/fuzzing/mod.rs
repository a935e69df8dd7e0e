//! What must hold for any bytes that a parser is given. `fuzz/` feeds these from libFuzzer, and the tests from seeds.
#![allow(clippy::unwrap_used, reason = "a panic is how a target reports")]

mod samples;
mod table;
#[cfg(test)]
mod tests;

use std::fmt::Debug;

use crate::error::{ErrorKind, Result};
use crate::input::arrow::Slices;
use crate::input::ipc::IpcReader;
use crate::spec::avro::Codec;
use crate::spec::binary_row::BinaryRow;
use crate::spec::deletion_vector::DeletionVector;
use crate::spec::index_manifest::{IndexEntry, VectorRange};
use crate::spec::jvm::Jvm;
use crate::spec::manifest::ManifestEntry;
use crate::spec::manifest_list::ManifestFileMeta;
use crate::spec::paths::{PartitionNaming, is_plain_name};
use crate::spec::schema::Schema;
use crate::spec::snapshot::Snapshot;
use crate::spec::{column_list, roaring};
use crate::{CommitMessage, CompactOptions, CompactionPlan};

/// A family of parsers.
pub struct Target {
    check: fn(&[u8]) -> Result<()>,
    samples: fn() -> Vec<Vec<u8>>,
}

/// A list of columns in SQL, a line break, and a row of them.
pub const BINARY_ROW: Target = Target { check: binary_row, samples: samples::binary_rows };
/// A manifest, manifest list or index manifest.
pub const MANIFEST: Target = Target { check: manifest, samples: samples::manifests };
/// A schema file, a snapshot file or a list of columns in SQL.
pub const SCHEMA: Target = Target { check: schema, samples: samples::schemas };
/// Messages in JSON or in Java's form, which are then committed.
pub const MESSAGE: Target = Target { check: message, samples: samples::messages };
/// A plan, which is then run.
pub const PLAN: Target = Target { check: plan, samples: samples::plans };
/// A deletion vector without its frame: a magic number, and a bitmap as aggregates hold them too.
pub const BITMAP: Target = Target { check: bitmap, samples: samples::bitmaps };
/// Arrow IPC, whose rows are then fitted to columns.
pub const ARROW: Target = Target { check: arrow, samples: samples::arrow_streams };
/// All the files of a table, which reach the readers of data files, indexes and sketches.
pub const TABLE: Target = Target { check: table::check, samples: samples::tables };

impl Target {
    /// Panics unless the bytes are refused as the input's fault, or accepted and sound. Says which.
    pub fn accepts(&self, bytes: &[u8]) -> bool {
        let result = (self.check)(bytes);
        assert!(!result.as_ref().is_err_and(|error| error.kind() == ErrorKind::Internal), "{result:?}");
        result.is_ok()
    }

    /// Writes sound inputs into a folder, for a fuzzer to begin from.
    pub fn write_samples(&self, folder: &str) {
        std::fs::create_dir_all(folder).unwrap();
        for (number, sample) in (self.samples)().iter().enumerate() {
            std::fs::write(format!("{folder}/sample-{number}"), sample).unwrap();
        }
    }
}

fn binary_row(bytes: &[u8]) -> Result<()> {
    let (columns, row) = bytes.split_at(bytes.iter().position(|byte| *byte == b'\n').map_or(0, |at| at + 1));
    let fields = column_list::parse(&String::from_utf8_lossy(columns))?;
    let values = BinaryRow(row.into()).decode(&fields)?;
    assert_eq!(BinaryRow::encode(&fields, &values).decode(&fields).unwrap(), values);
    for (legacy, jdk) in [(true, 17), (false, 21)] {
        let jvm = Jvm::named(Some("America/New_York"), Some(jdk))?;
        let folder = PartitionNaming { default_name: "null".into(), legacy }.folder(&fields, &values, &jvm)?;
        assert_eq!(folder.split('/').filter(|name| is_plain_name(name)).count(), fields.len(), "{folder}");
    }
    Ok(())
}

type Writer<T> = fn(&[T], Codec, [u8; 16]) -> Result<Vec<u8>>;

fn manifest(bytes: &[u8]) -> Result<()> {
    fn survives<T: PartialEq + Debug>(bytes: &[u8], read: fn(&[u8]) -> Result<Vec<T>>, write: Writer<T>) -> Result<()> {
        read(bytes).map(|records| assert_eq!(read(&write(&records, Codec::Null, [7; 16]).unwrap()).unwrap(), records))
    }
    survives(bytes, ManifestEntry::read_all, ManifestEntry::write_all)
        .or_else(|_| survives(bytes, ManifestFileMeta::read_all, ManifestFileMeta::write_all))
        .or_else(|_| survives(bytes, IndexEntry::read_all, IndexEntry::write_all))
}

fn schema(bytes: &[u8]) -> Result<()> {
    if let Ok(snapshot) = Snapshot::parse(bytes) {
        let again = Snapshot::parse(&snapshot.to_json().unwrap()).unwrap();
        assert_eq!((again.id, again.unknown_key()), (snapshot.id, snapshot.unknown_key()));
        return Ok(());
    }
    if let Ok(schema) = Schema::parse(bytes) {
        return table::use_schema(schema);
    }
    let fields = column_list::parse(&String::from_utf8_lossy(bytes))?;
    let (partition_keys, primary_keys, options) = Default::default();
    let schema = Schema::first(fields, partition_keys, primary_keys, options);
    assert_eq!(Schema::parse(schema.to_json(0).as_bytes()).unwrap(), schema);
    Ok(())
}

fn message(bytes: &[u8]) -> Result<()> {
    let messages = match str::from_utf8(bytes) {
        Ok(text) if !text.starts_with('\0') => CommitMessage::from_json(text)?,
        _ => CommitMessage::from_java(bytes)?,
    };
    assert_eq!(CommitMessage::from_json(&serde_json::to_string(&messages).unwrap()).unwrap(), messages);
    let carried = CommitMessage::from_java(&CommitMessage::to_java(&messages, 14).unwrap()).unwrap();
    assert_eq!(carried.len(), messages.len());
    for (carried, message) in carried.into_iter().zip(messages.clone()) {
        assert_eq!(
            carried,
            CommitMessage {
                partition_values: None,
                schema_id: None,
                origin: None,
                together: None,
                from_java: true,
                ..message
            }
        );
    }
    table::on_stored_table(|table| table.commit(&messages).map(drop))
}

fn plan(bytes: &[u8]) -> Result<()> {
    let plan = CompactionPlan::from_json(&String::from_utf8_lossy(bytes))?;
    assert_eq!(CompactionPlan::from_json(&serde_json::to_string(&plan).unwrap()).unwrap(), plan);
    table::on_stored_table(|table| {
        let before = table::rows(table).unwrap();
        table.compact(CompactOptions::default().plan(plan))?;
        assert_eq!(table::rows(table).unwrap(), before, "a plan changed the rows");
        Ok(())
    })
}

fn bitmap(bytes: &[u8]) -> Result<()> {
    let (bytes, framed) = (bytes.get(4..).unwrap_or_default(), [&(bytes.len() as u32).to_be_bytes(), bytes].concat());
    let framed = [&framed[..], &crc32fast::hash(&framed[4..]).to_be_bytes()].concat();
    for length in [framed.len() as i32 - 8, framed.len() as i32] {
        let range = VectorRange { data_file: String::new(), offset: 0, length, cardinality: None };
        if let Ok(vector) = DeletionVector::parse(&framed, &range, 1 << 20) {
            let positions: Vec<u64> = vector.positions().collect();
            assert!(positions.is_sorted_by(|a, b| a < b) && positions.len() as u64 == vector.cardinality());
        }
    }
    let stored = roaring::read(bytes)?;
    assert!(roaring::read(&roaring::union(bytes, bytes).unwrap()).unwrap() == stored);
    Ok(())
}

fn arrow(bytes: &[u8]) -> Result<()> {
    let fields = samples::arrow_fields();
    let mut reader = IpcReader::default();
    let mut slices = Slices::default();
    reader.push(bytes);
    while let Some(rows) = reader.next()? {
        slices.offer(rows);
        while let Some(batch) = slices.next(&fields)? {
            assert!(batch.records.columns.iter().all(|column| column.len() == batch.records.len()));
        }
    }
    reader.finish()
}
