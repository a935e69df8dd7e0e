//! Parquet files in layouts that lithify's own writer never makes.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use arrow_array::types::Float16Type;
use arrow_array::{ArrowPrimitiveType, Float16Array, StringArray};
use bytes::Bytes;
use lithify_parquet_input::{Decoder, ReadAt, Step};
use parquet::arrow::ArrowWriter;
use parquet::basic::{Compression, Encoding};
use parquet::data_type::{DataType, FixedLenByteArrayType, Int32Type, Int96Type};
use parquet::file::properties::WriterPropertiesBuilder;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;

use super::*;
use crate::error::ErrorKind;

pub(super) fn parquet_of(batch: &RecordBatch, properties: WriterPropertiesBuilder) -> Vec<u8> {
    let mut writer = ArrowWriter::try_new(Vec::new(), batch.schema(), Some(properties.build())).unwrap();
    writer.write(batch).unwrap();
    writer.into_inner().unwrap()
}

/// A file with one leaf column.
fn parquet_leaf<T: DataType>(field: &str, values: &[T::T], levels: Option<(&[i16], &[i16])>) -> Vec<u8> {
    let schema = parse_message_type(&format!("message m {{ {field} }}")).unwrap();
    let mut file = SerializedFileWriter::new(Vec::new(), schema.into(), Default::default()).unwrap();
    let mut group = file.next_row_group().unwrap();
    let mut column = group.next_column().unwrap().unwrap();
    let (definitions, repetitions) = levels.unzip();
    column.typed::<T>().write_batch(values, definitions, repetitions).unwrap();
    column.close().unwrap();
    group.close().unwrap();
    file.into_inner().unwrap()
}

fn mixed_batch(rows: u8) -> RecordBatch {
    let half = |n| <Float16Type as ArrowPrimitiveType>::Native::from_f32(f32::from(n) + 0.5);
    let columns: [(&str, ArrayRef); 3] = [
        ("x", Arc::new(Float64Array::from_iter_values((0..rows).map(f64::from)))),
        ("h", Arc::new(Float16Array::from_iter_values((0..rows).map(half)))),
        ("s", Arc::new(StringArray::from_iter((0..rows).map(|n| (n % 2 == 0).then(|| format!("s{n}")))))),
    ];
    RecordBatch::try_from_iter(columns).unwrap()
}

#[test]
fn parquet_comes_in_any_codec_and_in_row_groups() {
    let text = |n: u8| if n.is_multiple_of(2) { format!("s{n}") } else { "null".into() };
    let expected: Vec<_> = (0..50).map(|n| format!("{n}.0|{n}.5|{}", text(n))).collect();
    for codec in ["brotli(1)", "gzip(1)", "zstd(1)", "snappy", "lz4", "lz4_raw"] {
        let properties = WriterProperties::builder()
            .set_compression(codec.parse::<Compression>().unwrap())
            .set_max_row_group_row_count(Some(20))
            .set_column_dictionary_enabled("x".into(), false)
            .set_column_encoding("x".into(), Encoding::BYTE_STREAM_SPLIT);
        assert_eq!(read("x DOUBLE, h FLOAT, s STRING", parquet_of(&mixed_batch(50), properties)).unwrap(), expected);
    }
}

#[test]
fn parquet_may_hold_int96_of_any_year_uuids_and_old_lists() {
    let moments = [vec![1, 0, 5_373_484].into(), vec![0, 0, 1_721_426].into()];
    assert_eq!(
        read("v TIMESTAMP(9)", parquet_leaf::<Int96Type>("required int96 v;", &moments, None)).unwrap(),
        ["9999-12-31 00:00:00.000000001", "0001-01-01 00:00:00.000000000"]
    );
    let field = "required fixed_len_byte_array(16) v (UUID);";
    let uuid = parquet_leaf::<FixedLenByteArrayType>(field, &[Vec::from_iter(0..16).into()], None);
    assert_eq!(read("v STRING", uuid).unwrap(), ["00010203-0405-0607-0809-0a0b0c0d0e0f"]);
    for field in ["repeated int32 v;", "required group v (LIST) { repeated int32 array; }"] {
        let file = parquet_leaf::<Int32Type>(field, &[1, 2], Some((&[1, 1, 0], &[0, 1, 0])));
        assert_eq!(read("v ARRAY<INT>", file).unwrap(), ["[1, 2]", "[]"]);
    }
    let field = "required group v (LIST) { repeated group array (LIST) { repeated int32 array; } }";
    let file = parquet_leaf::<Int32Type>(field, &[1, 2, 3], Some((&[2, 2, 2], &[0, 2, 1])));
    assert_eq!(read("v ARRAY<ARRAY<INT>>", file).unwrap(), ["[[1, 2], [3]]"]);
}

#[test]
fn parquet_is_read_a_page_at_a_time_however_large_its_row_group() {
    struct Counted(Bytes, Arc<AtomicU64>);
    impl ReadAt for Counted {
        fn read_at(&self, range: Range<u64>) -> std::io::Result<Bytes> {
            self.1.fetch_add(range.end - range.start, Ordering::Relaxed);
            self.0.read_at(range)
        }
    }
    let batch = RecordBatch::try_from_iter([("v", Arc::new(Int64Array::from_iter_values(0..1 << 20)) as ArrayRef)]);
    let file = parquet_of(&batch.unwrap(), WriterProperties::builder().set_dictionary_enabled(false));
    let size = file.len() as u64;
    let bytes_read = Arc::new(AtomicU64::new(0));
    let mut decoder = Decoder::new(Counted(file.into(), bytes_read.clone()), size);
    while !matches!(decoder.step().unwrap(), Step::Batch(_)) {}
    assert!(bytes_read.load(Ordering::Relaxed) < size / 8);
}

#[test]
fn damaged_parquet_is_refused_by_its_name() {
    let sound = parquet_of(&mixed_batch(4), WriterProperties::builder());
    let mut refused = 0;
    for at in 0..sound.len() {
        let mut bytes = sound.clone();
        bytes[at] ^= [0x01, 0x40, 0xff][at % 3];
        if let Err(refusal) = read("x DOUBLE, h FLOAT, s STRING", bytes) {
            assert!(matches!(refusal.kind(), ErrorKind::InvalidInput | ErrorKind::Unsupported), "{refusal}");
            assert_eq!(refusal.file(), Some("in"));
            refused += 1;
        }
    }
    assert!(refused > 100);
}
