//! Arrow of every type, from arrays, streams and files, sound and damaged.

use std::sync::Arc;

use arrow_array::builder::{Int32Builder, MapBuilder, StringBuilder};
use arrow_array::types::*;
use arrow_array::*;
use arrow_ipc::CompressionType;
use arrow_ipc::reader::StreamReader;
use arrow_ipc::writer::{DictionaryHandling, FileWriter, IpcWriteOptions, StreamWriter};

use super::{FILE_START, IpcReader, frame};
use crate::column::export::record_batch;
use crate::column::{build, datum_at};
use crate::error::{ErrorKind, Result};
use crate::input::arrow::Slices;
use crate::output::arrow::ArrowStream;
use crate::spec::column_list;
use crate::spec::datum::Datum;
use crate::spec::java_text::cast_to_string;
use crate::spec::types::Field;
use crate::testing::Random;

const LONG: &str = "more than twelve bytes";

/// Each array has three rows, of which the middle one is null: its column's type, and its last value as Java casts it.
fn cases() -> Vec<(ArrayRef, &'static str, &'static str)> {
    fn three<T: Copy>(value: T) -> [Option<T>; 3] {
        [Some(value), None, Some(value)]
    }
    fn of<T: ArrowPrimitiveType>(value: T::Native) -> PrimitiveArray<T> {
        three(value).into_iter().collect()
    }
    let mut map = MapBuilder::new(None, StringBuilder::new(), Int32Builder::new());
    for (key, is_valid) in [("a", true), ("b", false), ("c", true)] {
        map.keys().append_value(key);
        map.values().append_value(7);
        map.append(is_valid).unwrap();
    }
    let items = || three([Some(1), None]);
    let bytes = || three(LONG.as_bytes()).into_iter();
    let part = StructArray::try_from(vec![("a", Arc::new(of::<Int8Type>(-5)) as ArrayRef)]).unwrap();
    let half = <Float16Type as ArrowPrimitiveType>::Native::from_f32(-1.5);
    let day = "1969-12-31";
    let second = "1970-01-01 00:00:02.000000000";
    vec![
        (Arc::new(BooleanArray::from_iter(three(true))), "BOOLEAN", "true"),
        (Arc::new(of::<Int8Type>(-128)), "INT", "-128"),
        (Arc::new(of::<Int32Type>(-7)), "INT", "-7"),
        (Arc::new(of::<Int64Type>(i64::MIN)), "BIGINT", "-9223372036854775808"),
        (Arc::new(of::<UInt16Type>(65535)), "INT", "65535"),
        (Arc::new(of::<UInt64Type>(u64::MAX)), "DECIMAL(20, 0)", "18446744073709551615"),
        (Arc::new(of::<Float16Type>(half)), "FLOAT", "-1.5"),
        (Arc::new(of::<Float32Type>(0.25)), "DOUBLE", "0.25"),
        (Arc::new(of::<Float64Type>(0.1)), "DOUBLE", "0.1"),
        (Arc::new(of::<Decimal32Type>(-15).with_precision_and_scale(5, 1).unwrap()), "DECIMAL(5, 2)", "-1.50"),
        (Arc::new(of::<Decimal128Type>(-15).with_precision_and_scale(30, 2).unwrap()), "DECIMAL(5, 2)", "-0.15"),
        (
            Arc::new(of::<Decimal256Type>((-15).into()).with_precision_and_scale(50, 2).unwrap()),
            "DECIMAL(5, 2)",
            "-0.15",
        ),
        (Arc::new(of::<Date32Type>(-1)), "DATE", day),
        (Arc::new(of::<Date64Type>(-86_400_000)), "DATE", day),
        (Arc::new(of::<Time32SecondType>(61)), "TIME(0)", "00:01:01"),
        (Arc::new(of::<Time32MillisecondType>(61_000)), "TIME(0)", "00:01:01"),
        (Arc::new(of::<Time64NanosecondType>(61_000_000_000)), "TIME(0)", "00:01:01"),
        (Arc::new(of::<TimestampSecondType>(2)), "TIMESTAMP(9)", second),
        (Arc::new(of::<TimestampMicrosecondType>(2_000_000).with_timezone("UTC")), "TIMESTAMP(9)", second),
        (Arc::new(StringArray::from_iter(three("é"))), "STRING", "é"),
        (Arc::new(LargeStringArray::from_iter(three("é"))), "VARCHAR(1)", "é"),
        (Arc::new(StringViewArray::from_iter(three("short"))), "STRING", "short"),
        (Arc::new(StringViewArray::from_iter(three(LONG))), "STRING", LONG),
        (Arc::new(LargeBinaryArray::from_iter(bytes())), "BYTES", LONG),
        (Arc::new(BinaryViewArray::from_iter(bytes())), "BYTES", LONG),
        (Arc::new(FixedSizeBinaryArray::try_from_sparse_iter_with_size(bytes(), 22).unwrap()), "BYTES", LONG),
        (Arc::new(DictionaryArray::<UInt8Type>::from_iter([Some("a"), None, Some("b")])), "STRING", "b"),
        (Arc::new(ListArray::from_iter_primitive::<Int32Type, _, _>(items())), "ARRAY<INT>", "[1, null]"),
        (Arc::new(LargeListArray::from_iter_primitive::<Int32Type, _, _>(items())), "ARRAY<INT>", "[1, null]"),
        (Arc::new(FixedSizeListArray::from_iter_primitive::<Int32Type, _, _>(items(), 2)), "ARRAY<INT>", "[1, null]"),
        (Arc::new(ListViewArray::from_iter_primitive::<Int32Type, _, _>(items())), "ARRAY<INT>", "[1, null]"),
        (Arc::new(map.finish()), "MAP<STRING, INT>", "{c -> 7}"),
        (
            Arc::new(StructArray::new(part.fields().clone(), part.columns().into(), part.column(0).nulls().cloned())),
            "ROW<a INT>",
            "{-5}",
        ),
    ]
}

fn batch_of(array: ArrayRef) -> RecordBatch {
    RecordBatch::try_from_iter_with_nullable([("c", array, true)]).unwrap()
}

fn stream(batches: &[RecordBatch], options: IpcWriteOptions) -> Vec<u8> {
    let mut writer = StreamWriter::try_new_with_options(Vec::new(), batches[0].schema_ref(), options).unwrap();
    batches.iter().for_each(|batch| writer.write(batch).unwrap());
    writer.into_inner().unwrap()
}

fn drain(slices: &mut Slices, fields: &[Field], values: &mut Vec<Option<String>>) -> Result<()> {
    while let Some(batch) = slices.next(fields)? {
        let kind = fields[0].kind();
        let column = &batch.records.columns[0];
        let text = |value: Datum| cast_to_string(kind, &value).filter(|_| !value.is_null());
        values.extend((0..column.len()).map(|row| text(datum_at(kind, column, row))));
    }
    Ok(())
}

fn read(bytes: &[u8], column_type: &str) -> Result<Vec<Option<String>>> {
    let fields = column_list::parse(&format!("c {column_type}"))?;
    let mut reader = IpcReader::default();
    let mut slices = Slices::default();
    let mut values = Vec::new();
    for piece in bytes.chunks(37) {
        reader.push(piece);
        while let Some(rows) = reader.next()? {
            slices.offer(rows);
            drain(&mut slices, &fields, &mut values)?;
        }
    }
    reader.finish().map(|()| values)
}

#[test]
fn every_type_arrives_from_arrays_streams_and_files() {
    for (array, column_type, last) in cases() {
        let batch = batch_of(array.slice(1, 2));
        let expected = [None, Some(last.to_owned())];
        let mut slices = Slices::default();
        let mut values = Vec::new();
        slices.offer(batch.clone());
        drain(&mut slices, &column_list::parse(&format!("c {column_type}")).unwrap(), &mut values).unwrap();
        assert_eq!(values, expected, "{}", array.data_type());
        let mut file = FileWriter::try_new(Vec::new(), batch.schema_ref()).unwrap();
        file.write(&batch).unwrap();
        let options = |codec| IpcWriteOptions::default().try_with_compression(codec).unwrap();
        let codecs = [None, Some(CompressionType::ZSTD), Some(CompressionType::LZ4_FRAME)];
        let streams = codecs.map(|codec| stream(std::slice::from_ref(&batch), options(codec)));
        for bytes in streams.into_iter().chain([file.into_inner().unwrap()]) {
            assert_eq!(read(&bytes, column_type).unwrap(), expected, "{}", array.data_type());
        }
    }
}

#[test]
fn long_compressed_batches_are_taken_in_slices() {
    let batch = batch_of(Arc::new(Int64Array::from_iter((0..20_000).map(|n| (n % 3 > 0).then_some(n / 100)))));
    let expected: Vec<_> = (0..20_000).map(|n| (n % 3 > 0).then(|| (n / 100).to_string())).collect();
    for codec in [CompressionType::ZSTD, CompressionType::LZ4_FRAME] {
        let options = IpcWriteOptions::default().try_with_compression(Some(codec)).unwrap();
        let bytes = stream(std::slice::from_ref(&batch), options);
        assert!(bytes.len() < 100_000);
        assert!(read(&bytes, "BIGINT").unwrap() == expected && read(&bytes, "INT").unwrap() == expected);
    }
}

#[test]
fn dictionaries_grow_and_are_replaced() {
    let batch = |values: &[&str], key: i8| {
        batch_of(Arc::new(DictionaryArray::new(
            Int8Array::from(vec![key, 0]),
            Arc::new(StringArray::from(values.to_vec())),
        )))
    };
    let batches = [batch(&["a"], 0), batch(&["a", "b"], 1), batch(&["a", "b", "c", "d"], 3), batch(&["x", "y"], 1)];
    let bytes = stream(&batches, IpcWriteOptions::default().with_dictionary_handling(DictionaryHandling::Delta));
    assert_eq!(read(&bytes, "STRING").unwrap().into_iter().flatten().collect::<String>(), "aabadayx");
}

#[test]
fn other_types_are_refused_by_name() {
    let batch = batch_of(Arc::new(DurationSecondArray::from(vec![1])));
    let refusal = read(&stream(&[batch], IpcWriteOptions::default()), "BIGINT").unwrap_err();
    assert_eq!(refusal.kind(), ErrorKind::Unsupported);
    assert!(refusal.to_string().contains("Duration"), "{refusal}");
}

#[test]
fn damage_to_any_byte_never_panics() {
    let mut random = Random(1);
    let mut refused = 0;
    for (array, column_type, _) in cases() {
        let whole = stream(&[batch_of(array)], IpcWriteOptions::default());
        for at in 0..whole.len() {
            for byte in [whole[at].wrapping_add(1), *random.pick(&[0, 1, 0x7f, 0x80, 0xff])] {
                let mut bytes = whole.clone();
                bytes[at] = byte;
                refused += usize::from(read(&bytes, column_type).is_err());
            }
        }
    }
    assert!(refused > 1000);
}

#[test]
fn the_arrow_crate_reads_what_is_written() {
    let columns = "a BOOLEAN, b TINYINT, c SMALLINT, d INT NOT NULL, e BIGINT, f FLOAT, g DOUBLE, h DECIMAL(30, 2), \
                   i STRING, j BYTES, k DATE, l TIME(3), m TIMESTAMP(3), n TIMESTAMP(6) WITH LOCAL TIME ZONE, \
                   o TIMESTAMP(9), p ARRAY<ROW<q BOOLEAN, r STRING>>, s MAP<INT NOT NULL, ARRAY<STRING>>";
    let fields = column_list::parse(columns).unwrap();
    let mut random = Random(2);
    let array = |field: &Field| {
        let values: Vec<Datum> = (0..200).map(|_| random.datum(&field.data_type, u64::MAX)).collect();
        build::from_datums(field.kind(), &Vec::from_iter(&values)).unwrap()
    };
    let arrays: Vec<ArrayRef> = fields.iter().map(array).collect();
    let slices = [(0, 200), (13, 70), (5, 0)]
        .map(|(start, length)| arrays.iter().map(|array| array.slice(start, length)).collect::<Vec<_>>());
    let mut stream = ArrowStream::new(&fields).unwrap();
    let mut bytes: Vec<u8> = slices.iter().flat_map(|columns| stream.encode(columns).unwrap()).collect();
    bytes.extend(stream.finish().unwrap());
    let found: Vec<RecordBatch> = StreamReader::try_new(&bytes[..], None).unwrap().map(Result::unwrap).collect();
    assert!(found == slices.map(|columns| record_batch(&fields, &columns).unwrap()));
}

/// A file's messages, each with its length before it, and all that follows them.
fn parts_of_file(batch: &RecordBatch) -> (Vec<Vec<u8>>, Vec<u8>) {
    let options = IpcWriteOptions::try_new(8, false, arrow_ipc::MetadataVersion::V5).unwrap();
    let mut writer = FileWriter::try_new_with_options(Vec::new(), batch.schema_ref(), options).unwrap();
    writer.write(batch).unwrap();
    let mut rest = writer.into_inner().unwrap().split_off(8);
    let mut messages = Vec::new();
    while let Some(length) = frame(&rest).unwrap().filter(|frame| frame.message.is_some()).map(|frame| frame.length) {
        messages.push(rest.drain(..length).collect());
    }
    (messages, rest)
}

#[test]
fn a_file_may_lay_its_messages_out_as_polars_or_javascript_does() {
    let (messages, end) = parts_of_file(&batch_of(Arc::new(DictionaryArray::<Int8Type>::from_iter(["a", "b", "a"]))));
    let [schema, dictionary, batch] = &messages[..] else { panic!("{} messages", messages.len()) };
    let unframed = &schema[8..];
    let layouts: [&[&[u8]]; 4] = [
        &[unframed, dictionary, batch],
        &[unframed, batch, dictionary],
        &[schema, batch, dictionary],
        &[dictionary, batch],
    ];
    for layout in layouts {
        let file = [&FILE_START[..], &layout.concat(), &end].concat();
        assert_eq!(read(&file, "STRING").unwrap().into_iter().flatten().collect::<String>(), "aba");
        assert!(read(&file[..file.len() - 1], "STRING").is_err());
    }
}

#[test]
fn a_uuid_is_text_or_bytes() {
    let bytes: Vec<u8> = (0..16).map(|at| b'a' + at).collect();
    let array = FixedSizeBinaryArray::try_from_iter([&bytes].into_iter()).unwrap();
    let extension = std::collections::HashMap::from([("ARROW:extension:name".to_owned(), "arrow.uuid".to_owned())]);
    let field = arrow_schema::Field::new("c", array.data_type().clone(), true).with_metadata(extension);
    let batch = RecordBatch::try_new(arrow_schema::Schema::new(vec![field]).into(), vec![Arc::new(array)]).unwrap();
    let stream = stream(&[batch], IpcWriteOptions::default());
    assert_eq!(read(&stream, "STRING").unwrap(), [Some("61626364-6566-6768-696a-6b6c6d6e6f70".to_owned())]);
    assert_eq!(read(&stream, "BINARY(16)").unwrap(), [Some("abcdefghijklmnop".to_owned())]);
}
