//! Iceberg's manifest lists, in the form in which Java Paimon reads them back.

use crate::error::Result;
use crate::spec::avro::{self, Encoder, FromRecord, Record};
use crate::table::config::iceberg::IcebergOptions;

/// Java removes a manifest unless the next list describes it in just the same way, so every field is kept.
#[derive(Clone, Default)]
pub(super) struct Listed {
    pub(super) path: String,
    /// One for each of [`NUMBERS`].
    pub(super) numbers: [i64; 12],
    pub(super) partitions: Vec<PartitionSummary>,
}

#[derive(Clone)]
pub(super) struct PartitionSummary {
    pub(super) contains_null: bool,
    pub(super) contains_nan: Option<bool>,
    pub(super) bounds: [Option<Box<[u8]>>; 2],
}

/// The name, id and type of each field between the path and the partitions.
const NUMBERS: [(&str, u16, &str); 12] = [
    ("manifest_length", 501, "long"),
    ("partition_spec_id", 502, "int"),
    ("content", 517, "int"),
    ("sequence_number", 515, "long"),
    ("min_sequence_number", 516, "long"),
    ("added_snapshot_id", 503, "long"),
    ("added_files_count", 504, "int"),
    ("existing_files_count", 505, "int"),
    ("deleted_files_count", 506, "int"),
    ("added_rows_count", 512, "long"),
    ("existing_rows_count", 513, "long"),
    ("deleted_rows_count", 514, "long"),
];

const PARTITIONS: &str = r#"{"name":"partitions","field-id":507,"default":null,"type":["null",{"type":"array","element-id":508,"items":{"type":"record","name":"r508","fields":[{"name":"contains_null","field-id":509,"type":"boolean"},{"name":"contains_nan","field-id":518,"default":null,"type":["null","boolean"]},{"name":"lower_bound","field-id":510,"default":null,"type":["null","bytes"]},{"name":"upper_bound","field-id":511,"default":null,"type":["null","bytes"]}]}}]}"#;

fn legacy_name(name: &str) -> String {
    name.replace("_files", "_data_files")
}

pub(super) fn read(file: &[u8]) -> Result<Vec<Listed>> {
    let mut list = Vec::new();
    avro::for_each_value(file, "manifest_path", &mut |value| {
        let mut record = Record::of(value)?;
        let mut listed = Listed { path: record.take("manifest_path")?, ..Listed::default() };
        for (number, (name, ..)) in listed.numbers.iter_mut().zip(NUMBERS) {
            *number = record.take(name).or_else(|_| record.take(&legacy_name(name)))?;
        }
        listed.partitions = record.take::<Option<_>>("partitions")?.unwrap_or_default();
        list.push(listed);
        Ok(())
    })?;
    Ok(list)
}

pub(super) fn write(list: &[Listed], options: IcebergOptions, marker: [u8; 16]) -> Result<Vec<u8>> {
    let mut fields = String::from(r#"{"name":"manifest_path","field-id":500,"type":"string"},"#);
    for (name, id, avro_type) in NUMBERS {
        let name = if options.has_legacy_names { legacy_name(name) } else { name.into() };
        fields += &format!(r#"{{"name":"{name}","field-id":{id},"type":"{avro_type}"}},"#);
    }
    let schema = format!(r#"{{"type":"record","name":"manifest_file","fields":[{fields}{PARTITIONS}]}}"#);
    let header = [("avro.schema", &*schema), ("format-version", &options.format_version.to_string())];
    avro::write_file(&header, options.codec, marker, list.len(), &|out, index| {
        let Listed { path, numbers, partitions } = &list[index];
        numbers.iter().fold(out.text(path), |out, number| out.long(*number)).long(1).array(partitions, write_summary);
    })
}

fn write_summary<'a>(out: &'a mut Encoder, summary: &PartitionSummary) -> &'a mut Encoder {
    out.fixed(&[summary.contains_null.into()]).optional(summary.contains_nan, |out, flag| out.fixed(&[flag.into()]));
    summary.bounds.iter().fold(out, |out, bound| out.optional(bound.as_deref(), Encoder::bytes))
}

impl FromRecord for PartitionSummary {
    fn from_record(record: &mut Record) -> Result<Self> {
        Ok(Self {
            contains_null: record.take("contains_null")?,
            contains_nan: record.take("contains_nan")?,
            bounds: [record.take("lower_bound")?, record.take("upper_bound")?],
        })
    }
}
