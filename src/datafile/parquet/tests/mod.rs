//! The reader and the writer against the parquet crate's own, in both directions.

use std::collections::BTreeMap;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, RecordBatch};
use arrow_schema::DataType as ArrowType;
use bytes::Bytes;
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_reader::{ArrowReaderOptions, ParquetRecordBatchReaderBuilder};
use parquet::basic::{ColumnOrder, Compression as Codec, Encoding};
use parquet::file::metadata::PageIndexPolicy;
use parquet::file::properties::{WriterProperties, WriterPropertiesBuilder, WriterVersion};
use serde_json::json;

use super::{ParquetReader, ParquetWriter, WriterOptions};
use crate::column::export::record_batch;
use crate::column::{build, datum_at};
use crate::datafile::MemoryBudget;
use crate::datafile::ReadContext;
use crate::error::Result;
use crate::io::blocking::run;
use crate::spec::datum::Datum;
use crate::spec::schema::Schema;
use crate::spec::types::{DataType, Field, Kind};
use crate::table::config::Options;
use crate::table::config::files::Compression;
use crate::table::config::parquet::ParquetOptions;
use crate::testing::Random;
use crate::{MemoryStore, Store};

mod copies;
mod footers;
mod layout;

const ROWS: usize = 3000;

fn fields() -> Vec<Field> {
    let plain =
        ["BOOLEAN", "INT NOT NULL", "BIGINT", "FLOAT", "DOUBLE", "DECIMAL(5, 1)", "DECIMAL(30, 2)", "STRING", "BYTES"];
    let mut types: Vec<DataType> = plain.iter().map(|text| crate::spec::type_text::parse(text).unwrap()).collect();
    let nullable = |kind| DataType { kind, nullable: true };
    let row = nullable(Kind::Row(vec![Field::new(90, "a", types[1].clone()), Field::new(91, "b", types[7].clone())]));
    let list = nullable(Kind::Array(Box::new(nullable(Kind::Array(Box::new(row.clone()))))));
    types.extend([nullable(Kind::Map(Box::new(types[1].clone()), Box::new(list.clone()))), list, row]);
    types.into_iter().zip(0..).map(|(data_type, id)| Field::new(id, format!("c{id}"), data_type)).collect()
}

/// The values by column, and the same as arrays.
fn sample(seed: u64) -> (Vec<Vec<Datum>>, Vec<ArrayRef>) {
    let mut random = Random(seed);
    // Stretches of few and of many distinct values, for runs, dictionaries and their fall-back.
    let column =
        |field: &Field| (0..ROWS).map(|row| random.datum(&field.data_type, [1, 5, u64::MAX][row / 500 % 3])).collect();
    let values: Vec<Vec<Datum>> = fields().iter().map(column).collect();
    let array =
        |(field, values): (&Field, &Vec<Datum>)| build::from_datums(field.kind(), &Vec::from_iter(values)).unwrap();
    let arrays = fields().iter().zip(&values).map(array).collect();
    (values, arrays)
}

fn peer_file(arrays: &[ArrayRef], properties: WriterPropertiesBuilder) -> Vec<u8> {
    let batch = record_batch(&fields(), arrays).unwrap();
    let mut writer = ArrowWriter::try_new(Vec::new(), batch.schema(), Some(properties.build())).unwrap();
    writer.write(&batch).unwrap();
    writer.into_inner().unwrap()
}

fn read(file: &[u8]) -> Result<Vec<Vec<Datum>>> {
    let store = MemoryStore::new();
    let size = file.len() as u64;
    store.put("file", file).unwrap();
    run(store, None, move |io| async move {
        // So many open files leave each the smallest windows and batches.
        let context = ReadContext::new(&io, &MemoryBudget::new(None)?, 100_000);
        let mut reader = ParquetReader::open(&context, "file", size, |_| Ok(fields())).await?;
        let mut values = vec![Vec::new(); fields().len()];
        while let Some((_, arrays)) = reader.next_batch().await? {
            for ((column, field), array) in values.iter_mut().zip(fields()).zip(arrays) {
                column.extend((0..array.len()).map(|row| datum_at(field.kind(), &array, row)));
            }
        }
        Ok(values)
    })
}

fn small_pages() -> WriterPropertiesBuilder {
    let builder = WriterProperties::builder().set_data_page_row_count_limit(300).set_write_batch_size(70);
    builder.set_dictionary_page_size_limit(600).set_max_row_group_row_count(Some(1700))
}

#[test]
fn reads_every_encoding_and_page_version() {
    let (values, arrays) = sample(1);
    let version_2 = || small_pages().set_writer_version(WriterVersion::PARQUET_2_0);
    for (index, properties) in [
        small_pages(),
        small_pages().set_dictionary_enabled(false).set_compression(Codec::LZ4_RAW),
        small_pages().set_write_page_header_statistics(true).set_compression(Codec::LZ4),
        version_2().set_compression(Codec::SNAPPY),
        version_2().set_dictionary_enabled(false).set_column_encoding("c7".into(), Encoding::DELTA_LENGTH_BYTE_ARRAY),
        small_pages().set_compression(Codec::GZIP(Default::default())),
        ["c1", "c2", "c3", "c4", "c6"]
            .into_iter()
            .fold(small_pages().set_dictionary_enabled(false), |builder, name| {
                builder.set_column_encoding(name.into(), Encoding::BYTE_STREAM_SPLIT)
            }),
    ]
    .into_iter()
    .enumerate()
    {
        assert!(read(&peer_file(&arrays, properties)).unwrap() == values, "case {index}");
    }
}

#[test]
fn damaged_pages_and_footers_never_panic() {
    let arrays: Vec<ArrayRef> = sample(3).1.iter().map(|array| array.slice(950, 100)).collect();
    let mut random = Random(4);
    for version in [WriterVersion::PARQUET_1_0, WriterVersion::PARQUET_2_0] {
        let intact = peer_file(&arrays, small_pages().set_writer_version(version));
        let rounds = std::env::var("LITHIFY_FLIPS").map_or(1500, |rounds| rounds.parse().unwrap());
        let damaged = (0..rounds).filter(|_| {
            let mut file = intact.clone();
            file[random.below(intact.len() as u64) as usize] = random.below(256) as u8;
            read(&file).is_err()
        });
        assert!(damaged.count() > rounds / 20);
    }
}

#[test]
fn no_byte_of_a_footer_can_cause_a_panic() {
    let arrays: Vec<ArrayRef> = sample(3).1.iter().map(|array| array.slice(1000, 3)).collect();
    let intact = written(&fields(), &[], &arrays, &options(&[]).unwrap());
    let end = intact.len() - 8;
    let length = u32::from_le_bytes(intact[end..end + 4].try_into().unwrap()) as usize;
    let mut refused = 0;
    for position in end - length..end + 4 {
        for byte in [intact[position] ^ 1, intact[position].wrapping_add(2), intact[position] ^ 0x10, 0xff] {
            let mut file = intact.to_vec();
            file[position] = byte;
            refused += usize::from(read(&file).is_err());
        }
    }
    assert!(refused > length);
}

/// The writer's options for a table that sets `pairs`, whose keys leave out `parquet.`.
fn options(pairs: &[(&str, &str)]) -> Result<WriterOptions> {
    let options: BTreeMap<_, _> = pairs.iter().map(|(key, value)| (format!("parquet.{key}"), *value)).collect();
    let schema = json!({
        "id": 0, "fields": [{"id": 0, "name": "id", "type": "INT"}], "highestFieldId": 0,
        "partitionKeys": [], "primaryKeys": [], "options": options, "version": 3,
    });
    let schema = Schema::parse(schema.to_string().as_bytes())?;
    Ok(WriterOptions {
        table: ParquetOptions::of(Options(&schema))?,
        ..WriterOptions::plain(&MemoryBudget::new(None)?)
    })
}

fn written(fields: &[Field], copies: &[(Field, usize)], arrays: &[ArrayRef], options: &WriterOptions) -> Bytes {
    let mut writer = ParquetWriter::new(fields, copies, options).unwrap();
    let mut pieces = Vec::new();
    for start in (0..arrays[0].len()).step_by(250) {
        let rows = (arrays[0].len() - start).min(250);
        pieces.extend(writer.write(&arrays.iter().map(|array| array.slice(start, rows)).collect::<Vec<_>>()).unwrap());
    }
    pieces.extend(writer.finish().unwrap().0);
    pieces.concat().into()
}

#[test]
fn the_parquet_crate_reads_what_is_written() {
    use Compression::*;
    let (values, arrays) = sample(5);
    let version_1 = [None, Snappy, Gzip, Lz4, Lz4Raw, Zstd(1)].map(|compression| ("v1", "true", compression));
    let version_2 = [("v2", "true", Zstd(1)), ("v2", "false", None), ("v2", "false", Lz4)];
    for (version, dictionary, compression) in version_1.into_iter().chain(version_2) {
        let table = options(&[
            ("writer.version", version),
            ("enable.dictionary", dictionary),
            ("page.size", "3000"),
            ("page.row.count.limit", "400"),
            ("dictionary.page.size", "900"),
        ]);
        let options = WriterOptions { compression, row_group_bytes: 60_000, ..table.unwrap() };
        let file = written(&fields(), &[], &arrays, &options);
        assert!(read(&file).unwrap() == values, "{version} {compression:?}");
        // With the page index, the crate finds each page by it.
        let by_index = ArrowReaderOptions::new().with_page_index_policy(PageIndexPolicy::Optional);
        let builder = ParquetRecordBatchReaderBuilder::try_new_with_options(file, by_index).unwrap();
        let metadata = Arc::clone(builder.metadata());
        assert!(metadata.num_row_groups() > 1);
        let orders = metadata.file_metadata().column_orders().unwrap();
        assert!(orders.iter().all(|order| matches!(order, ColumnOrder::TYPE_DEFINED_ORDER(_))));
        let batches: Vec<RecordBatch> =
            builder.with_batch_size(ROWS).build().unwrap().map(|batch| batch.unwrap()).collect();
        let rows = |batch: &RecordBatch| -> Vec<String> {
            batch.columns().iter().flat_map(|column| (0..ROWS).map(|row| printed(column, row))).collect()
        };
        assert!(rows(&batches[0]) == rows(&record_batch(&fields(), &arrays).unwrap()), "{version} {compression:?}");
    }
}

/// A value without the names and ids of nested fields, in which the two sides differ.
fn printed(array: &dyn Array, row: usize) -> String {
    let items =
        |items: &dyn Array| format!("{:?}", (0..items.len()).map(|item| printed(items, item)).collect::<Vec<_>>());
    match array.data_type() {
        _ if array.is_null(row) => "null".into(),
        ArrowType::List(_) => items(&array.as_list::<i32>().value(row)),
        ArrowType::Map(..) => items(&array.as_map().value(row)),
        ArrowType::Struct(_) => array.as_struct().columns().iter().map(|part| printed(part, row) + ",").collect(),
        _ => format!("{:?}", array.slice(row, 1)),
    }
}
