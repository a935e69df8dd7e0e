//! Iceberg's manifests, in the form in which Java Paimon reads them back.

use super::manifest_list::{Listed, PartitionSummary};
use super::types::{FIRST_PARTITION_ID, avro_type, bound, micros, partition_json, schema_json};
use crate::error::Result;
use crate::spec::avro::{self, Encoder, Record};
use crate::spec::cursor::shortest_big_endian;
use crate::spec::datum::Datum;
use crate::spec::index_manifest::VectorRange;
use crate::spec::stats::ColumnStats;
use crate::spec::types::Field;
use crate::table::config::iceberg::IcebergOptions;
use crate::table::{Bucket, LiveFile, TableState};

const EXISTING: i64 = 0;
const ADDED: i64 = 1;
const DELETED: i64 = 2;

const SCHEMA_START: &str = r#"{"type":"record","name":"manifest_entry","fields":[{"name":"status","field-id":0,"type":"int"},{"name":"snapshot_id","field-id":1,"default":null,"type":["null","long"]},{"name":"sequence_number","field-id":3,"default":null,"type":["null","long"]},{"name":"file_sequence_number","field-id":4,"default":null,"type":["null","long"]},{"name":"data_file","field-id":2,"type":{"type":"record","name":"r2","fields":[{"name":"content","field-id":134,"type":"int"},{"name":"file_path","field-id":100,"type":"string"},{"name":"file_format","field-id":101,"type":"string"},{"name":"partition","field-id":102,"type":{"type":"record","name":"r102","fields":["#;
const SCHEMA_MIDDLE: &str = r#"]}},{"name":"record_count","field-id":103,"type":"long"},{"name":"file_size_in_bytes","field-id":104,"type":"long"}"#;

/// A data file, or its deletion vector.
pub(super) struct Entry<'a> {
    pub(super) bucket: &'a Bucket,
    pub(super) file: &'a LiveFile,
    pub(super) data_address: String,
    /// With the address and size of the index file that holds it.
    pub(super) vector: Option<(&'a VectorRange, String, u64)>,
    /// The snapshot that first published it.
    pub(super) since: i64,
}

impl Entry<'_> {
    /// What tells it from any other entry.
    pub(super) fn key(&self) -> String {
        match &self.vector {
            Some((range, address, _)) => vector_key(address, range.offset.into()),
            None => self.data_address.clone(),
        }
    }

    pub(super) fn records(&self) -> u64 {
        self.vector.as_ref().map_or(self.file.meta.row_count, |(range, ..)| range.cardinality.unwrap_or(0))
    }
}

fn vector_key(address: &str, offset: i64) -> String {
    format!("{address}#{offset}")
}

/// The [key](Entry::key) of each live entry, and the snapshot that first published it.
pub(super) fn read_live(file: &[u8]) -> Result<Vec<(String, i64)>> {
    let mut live = Vec::new();
    avro::for_each_value(file, "data_file", &mut |value| {
        let mut record = Record::of(value)?;
        let (status, since): (i64, _) = (record.take("status")?, record.take("sequence_number")?);
        let mut described = Record::of(record.take_value("data_file"))?;
        let (address, offset): (String, Option<i64>) =
            (described.take("file_path")?, described.take("content_offset")?);
        live.extend(
            (status != DELETED).then(|| (offset.map_or(address.clone(), |at| vector_key(&address, at)), since)),
        );
        Ok(())
    })?;
    Ok(live)
}

/// The entries are all data files or all vectors, and there is one at least. The result lacks its path.
pub(super) fn write(
    table: &TableState,
    snapshot: i64,
    entries: &[&Entry],
    options: IcebergOptions,
    marker: [u8; 16],
) -> Result<(Vec<u8>, Listed)> {
    let partition = table.schema.fields_at(&table.schema.partition_positions());
    let holds_vectors = entries[0].vector.is_some();
    let header = [
        ("avro.schema", &*avro_schema(&partition)),
        ("schema", &schema_json(&table.schema).unwrap_or_default().to_string()),
        ("partition-spec", &partition_json(&table.schema).to_string()),
        ("partition-spec-id", "0"),
        ("format-version", &options.format_version.to_string()),
        ("content", if holds_vectors { "deletes" } else { "data" }),
    ];
    let write = |out: &mut Encoder, index: usize| write_entry(out, table, entries[index], snapshot);
    let bytes = avro::write_file(&header, options.codec, marker, entries.len(), &write)?;
    let mut files = [0; 2];
    let mut rows = [0; 2];
    let mut oldest = snapshot;
    for entry in entries {
        files[usize::from(entry.since != snapshot)] += 1;
        rows[usize::from(entry.since != snapshot)] += entry.records() as i64;
        oldest = oldest.min(entry.since);
    }
    let length = bytes.len() as i64;
    let content = holds_vectors.into();
    let numbers = [length, 0, content, snapshot, oldest, snapshot, files[0], files[1], 0, rows[0], rows[1], 0];
    let partitions = partition.iter().enumerate().map(|(index, field)| summary(field, index, entries)).collect();
    Ok((bytes, Listed { path: String::new(), numbers, partitions }))
}

fn avro_schema(partition: &[Field]) -> String {
    let optional = |name: &str, id: usize, avro_type: &str| {
        format!(r#"{{"name":"{name}","field-id":{id},"default":null,"type":["null",{avro_type}]}}"#)
    };
    let map = |name: &str, id: usize, key_id: usize, values: &str| {
        let value_id = key_id + 1;
        let fields = format!(
            r#"{{"name":"key","field-id":{key_id},"type":"int"}},{{"name":"value","field-id":{value_id},"type":"{values}"}}"#
        );
        let pair = format!(r#"{{"type":"record","name":"k{key_id}_v{value_id}","fields":[{fields}]}}"#);
        optional(name, id, &format!(r#"{{"type":"array","logicalType":"map","items":{pair}}}"#))
    };
    let column = |(field, id): (&Field, usize)| optional(&field.name, id, &avro_type(field.kind()));
    let columns = Vec::from_iter(partition.iter().zip(FIRST_PARTITION_ID..).map(column)).join(",");
    let rest = [
        map("null_value_counts", 110, 121, "long"),
        map("lower_bounds", 125, 126, "bytes"),
        map("upper_bounds", 128, 129, "bytes"),
        optional("referenced_data_file", 143, r#""string""#),
        optional("content_offset", 144, r#""long""#),
        optional("content_size_in_bytes", 145, r#""long""#),
    ];
    format!("{SCHEMA_START}{columns}{SCHEMA_MIDDLE},{}]}}}}]}}", rest.join(","))
}

fn write_entry(out: &mut Encoder, table: &TableState, entry: &Entry, snapshot: i64) {
    let meta = &entry.file.meta;
    out.long(if entry.since == snapshot { ADDED } else { EXISTING });
    // Its snapshot and both of its sequence numbers.
    for _ in 0..3 {
        out.long(1).long(entry.since);
    }
    match &entry.vector {
        Some((_, address, _)) => out.long(1).text(address).text("puffin"),
        None => out.long(0).text(&entry.data_address).text(meta.file_name.rsplit('.').next().unwrap_or_default()),
    };
    entry.bucket.partition_values.iter().for_each(|value| write_partition_value(out, value));
    out.count(entry.records());
    if let Some((range, _, size)) = &entry.vector {
        out.count(*size).long(0).long(0).long(0).long(1).text(&entry.data_address);
        out.long(1).long(range.offset).long(1).long(range.length);
        return;
    }
    let columns = table.schema_of(meta).ok().and_then(|stored| meta.all_stats(stored)).unwrap_or_default();
    let mut nulls = Vec::new();
    let mut bounds = [Vec::new(), Vec::new()];
    for (field, ColumnStats { min, max, null_count }) in &columns {
        nulls.extend(null_count.filter(|_| !field.kind().is_nested()).map(|count| (field.id, count)));
        // Java's releases disagree on the order of binary values.
        if let (Some(min), Some(max), false) =
            (bound(field.kind(), min), bound(field.kind(), max), field.kind().is_binary())
        {
            bounds[0].push((field.id, min));
            bounds[1].push((field.id, max));
        }
    }
    out.count(meta.file_size).long(1).array(&nulls, |out, (id, count)| out.long(*id).long(*count));
    for side in &bounds {
        out.long(1).array(side, |out, (id, bytes)| out.long(*id).bytes(bytes));
    }
    out.long(0).long(0).long(0);
}

fn write_partition_value(out: &mut Encoder, value: &Datum) {
    out.long(!value.is_null());
    match value {
        Datum::Null | Datum::List(_) => out,
        Datum::Boolean(flag) => out.fixed(&[u8::from(*flag)]),
        Datum::Int(number) => out.long(*number),
        Datum::Float(number) => out.fixed(&number.to_le_bytes()),
        Datum::Double(number) => out.fixed(&number.to_le_bytes()),
        Datum::Decimal(unscaled) => out.bytes(&shortest_big_endian(*unscaled)),
        Datum::Timestamp(nanos) => out.long(micros(*nanos)),
        Datum::Bytes(bytes) => out.bytes(bytes),
    };
}

fn summary(field: &Field, index: usize, entries: &[&Entry]) -> PartitionSummary {
    let mut found = ColumnStats::EMPTY;
    let mut contains_nan = false;
    for value in entries.iter().map(|entry| &entry.bucket.partition_values[index]) {
        contains_nan |= value.is_nan();
        found.include(&if value.is_nan() { ColumnStats::EMPTY } else { ColumnStats::of(value) });
    }
    let bounds = [&found.min, &found.max].map(|value| bound(field.kind(), value).map(Into::into));
    PartitionSummary { contains_null: found.null_count != Some(0), contains_nan: Some(contains_nan), bounds }
}
