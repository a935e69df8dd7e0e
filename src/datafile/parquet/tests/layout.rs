//! What each `parquet.*` option does to a file, as the `parquet` crate sees it.

use arrow_array::ArrayRef;
use bytes::Bytes;
use parquet::basic::{BoundaryOrder, CompressionCodec, Encoding};
use parquet::bloom_filter::Sbbf;
use parquet::file::metadata::{ColumnChunkMetaData, PageIndexPolicy, ParquetMetaData, ParquetMetaDataReader};
use parquet::file::page_index::column_index::ColumnIndexMetaData;

use super::{WriterOptions, options, written};
use crate::column::build;
use crate::datafile::MemoryBudget;
use crate::datafile::bounds_rule::BoundsRule;
use crate::spec::datum::Datum;
use crate::spec::types::Field;
use crate::spec::{column_list, type_text};

const ROWS: i64 = 2000;

/// A name, a type, and the value of each row.
type Column = (&'static str, &'static str, fn(i64) -> Datum);

const RISING: Column = ("rising", "BIGINT", Datum::Int);
const FEW: Column = ("few", "INT", |row| Datum::Int(row % 3));
const TEXT: Column = ("text", "STRING", |row| text(format!("{}{row:04}", "é".repeat(100))));
const LIST: Column = ("tags", "ARRAY<INT>", |row| Datum::List(vec![Datum::Int(row)]));

fn text(text: impl Into<Vec<u8>>) -> Datum {
    Datum::Bytes(text.into())
}

struct File {
    bytes: Bytes,
    metadata: ParquetMetaData,
}

impl File {
    fn new(columns: &[Column], pairs: &[(&str, &str)]) -> Self {
        Self::with(columns, &[], &options(pairs).unwrap())
    }

    fn with(columns: &[Column], copies: &[(Field, usize)], options: &WriterOptions) -> Self {
        let list: Vec<String> = columns.iter().map(|(name, type_name, _)| format!("{name} {type_name}")).collect();
        let fields = column_list::parse(&list.join(", ")).unwrap();
        let array = |(field, (.., value)): (&Field, &Column)| {
            let values: Vec<Datum> = (0..ROWS).map(value).collect();
            build::from_datums(field.kind(), &Vec::from_iter(&values)).unwrap()
        };
        let arrays: Vec<ArrayRef> = fields.iter().zip(columns).map(array).collect();
        let bytes = written(&fields, copies, &arrays, options);
        let reader = ParquetMetaDataReader::new().with_page_index_policy(PageIndexPolicy::Optional);
        Self { metadata: reader.parse_and_finish(&bytes).unwrap(), bytes }
    }

    fn chunks(&self) -> &[ColumnChunkMetaData] {
        self.metadata.row_group(0).columns()
    }

    fn filter(&self, group: usize, column: usize) -> Option<Sbbf> {
        Sbbf::read_from_column_chunk(self.metadata.row_group(group).column(column), &self.bytes).unwrap()
    }

    fn filter_sizes(&self) -> Vec<usize> {
        (0..self.chunks().len()).map(|at| self.filter(0, at).map_or(0, |filter| 32 * filter.num_blocks())).collect()
    }

    fn column_index(&self, column: usize) -> &ColumnIndexMetaData {
        self.metadata.page_index().unwrap().column_index(0, column).unwrap()
    }

    fn page_starts(&self, column: usize) -> Vec<i64> {
        let index = self.metadata.page_index().unwrap().offset_index(0, column).unwrap();
        index.page_locations().iter().map(|page| page.first_row_index).collect()
    }
}

#[test]
fn bloom_filters_are_switched_and_sized_by_column() {
    let columns = [RISING, FEW, TEXT, LIST, ("flag", "BOOLEAN", |row| Datum::Boolean(row % 2 == 0))];
    let sizes = |pairs: &[(&str, &str)]| File::new(&columns, pairs).filter_sizes();
    const MIB: usize = 1 << 20;
    assert_eq!(sizes(&[]), [0; 5]);
    assert_eq!(sizes(&[("bloom.filter.enabled", "true")]), [MIB, 0, MIB, MIB, 0]);
    assert_eq!(sizes(&[("bloom.filter.enabled", "true"), ("bloom.filter.enabled#text", "false")]), [MIB, 0, 0, MIB, 0]);
    assert_eq!(sizes(&[("bloom.filter.enabled#tags.list.element", "true")]), [0, 0, 0, MIB, 0]);
    assert_eq!(sizes(&[("bloom.filter.enabled#few", "true"), ("enable.dictionary#few", "false")]), [0, MIB, 0, 0, 0]);
    assert_eq!(sizes(&[("bloom.filter.fpp#text", "0.5")]), [0; 5]);
    // The specification gives about 10.5 bits a value at 1%, and 26.4 at 0.01%.
    assert_eq!(sizes(&[("bloom.filter.expected.ndv#text", "2000")]), [0, 0, 4096, 0, 0]);
    assert_eq!(sizes(&[("bloom.filter.expected.ndv#text", "2000"), ("bloom.filter.fpp#text", "0.0001")])[2], 8192);
    assert_eq!(sizes(&[("bloom.filter.expected.ndv#text", "9223372036854775807")])[2], MIB);
}

#[test]
fn a_bloom_filter_holds_its_row_groups_values_from_dictionary_and_plain_pages() {
    let mixed: Column = ("mixed", "BIGINT", |row| Datum::Int(if row % 1000 < 200 { -1 - row / 1000 } else { row }));
    let table =
        options(&[("bloom.filter.enabled", "true"), ("page.row.count.limit", "100"), ("dictionary.page.size", "64")]);
    let file = File::with(&[mixed, TEXT], &[], &WriterOptions { row_group_bytes: 3000, ..table.unwrap() });
    assert!(file.metadata.num_row_groups() > 1 && file.chunks()[0].dictionary_page_offset().is_some());
    let mut start = 0;
    for (group, metadata) in file.metadata.row_groups().iter().enumerate() {
        let rows = start..start + metadata.num_rows();
        let texts = file.filter(group, 1).unwrap();
        assert!((0..ROWS).all(|row| texts.check(TEXT.2(row).bytes()) == rows.contains(&row)));
        let numbers = file.filter(group, 0).unwrap();
        assert!(rows.clone().all(|row| matches!(mixed.2(row), Datum::Int(value) if numbers.check(&value))));
        start = rows.end;
    }
}

#[test]
fn a_bloom_filter_holds_each_form_that_a_reader_may_look_up() {
    let columns: [Column; 3] = [
        ("zero", "DOUBLE", |row| Datum::Double(if row == 0 { -0.0 } else { row as f64 })),
        ("nan", "FLOAT", |row| Datum::Float(if row == 0 { f32::from_bits(0xffc0_0001) } else { row as f32 })),
        ("wide", "DECIMAL(38, 0)", |row| Datum::Decimal([128, -2][row as usize % 2])),
    ];
    let file = File::new(&columns, &[("bloom.filter.enabled", "true")]);
    let [zero, nan, wide] = [0, 1, 2].map(|column| file.filter(0, column).unwrap());
    assert!(zero.check(&0.0f64) && zero.check(&-0.0f64) && !zero.check(&0.5f64));
    assert!(nan.check(&f32::from_bits(0x7fc0_0000)) && !nan.check(&0.0f32));
    assert!(wide.check(&128i128.to_be_bytes()[..]) && wide.check(&[0u8, 128][..]) && wide.check(&[0xfeu8][..]));
}

#[test]
fn bloom_filters_shrink_to_fit_a_small_budget() {
    let table = options(&[("bloom.filter.enabled", "true")]).unwrap();
    let memory = MemoryBudget::new(Some(8 << 20)).unwrap();
    let sizes = File::with(&[RISING, TEXT, LIST], &[], &WriterOptions { memory, ..table }).filter_sizes();
    assert!(sizes.iter().all(|size| *size > 0) && sizes.iter().sum::<usize>() <= 1 << 20, "{sizes:?}");
}

#[test]
fn a_key_and_its_copy_each_follow_their_own_options() {
    let copy = [(Field::new(9, "_KEY_few", type_text::parse("INT").unwrap()), 1)];
    let table = options(&[("compression#few", "SNAPPY"), ("enable.dictionary#_KEY_few", "false")]).unwrap();
    let file = File::with(&[RISING, FEW], &copy, &table);
    let found = file.chunks().iter().map(|chunk| (chunk.compression_codec(), chunk.dictionary_page_offset().is_some()));
    let expected = [(CompressionCodec::ZSTD, false), (CompressionCodec::ZSTD, false), (CompressionCodec::SNAPPY, true)];
    assert_eq!(found.collect::<Vec<_>>(), expected);
    assert_eq!(file.chunks()[0].statistics(), file.chunks()[2].statistics());
}

#[test]
fn pages_end_at_their_rows_or_their_size() {
    let starts = |pairs: &[(&str, &str)]| File::new(&[("n", "BIGINT NOT NULL", Datum::Int)], pairs).page_starts(0);
    let every = |rows: usize| (0..ROWS).step_by(rows).collect::<Vec<_>>();
    assert_eq!(starts(&[("page.row.count.limit", "7")]), every(7));
    assert_eq!(starts(&[("page.size", "80")]), every(100));
    assert_eq!(starts(&[("page.size", "80"), ("page.size.row.check.min", "1")]), every(10));
    assert_eq!(starts(&[("page.size", "80"), ("page.size.row.check.min", "500")]), every(500));
    assert_eq!(
        starts(&[("page.size", "80"), ("page.size.row.check.min", "1"), ("page.size.row.check.max", "2")]),
        every(10)
    );
}

#[test]
fn a_page_of_nulls_keeps_a_chunk_in_its_dictionary() {
    let sparse: Column = ("sparse", "INT", |row| if row / 500 == 1 { Datum::Null } else { Datum::Int(row % 3) });
    let file = File::new(&[sparse], &[("page.row.count.limit", "500")]);
    assert!(file.chunks()[0].page_encoding_stats_mask().unwrap().is_only(Encoding::PLAIN_DICTIONARY));
}

#[test]
fn a_page_index_states_its_order() {
    use BoundaryOrder::*;
    let columns: [Column; 7] = [
        RISING,
        ("falling", "DOUBLE", |row| Datum::Double(1000.0 - row as f64)),
        ("sawtooth", "INT", |row| Datum::Int(row % 700)),
        ("widening", "INT", |row| Datum::Int(if row % 2 == 0 { row } else { -row })),
        ("gaps", "INT", |row| if row / 100 % 2 == 0 { Datum::Null } else { Datum::Int(row) }),
        ("signs", "DECIMAL(30, 0)", |row| Datum::Decimal((row - 1000).into())),
        ("words", "STRING", |row| text(["a", "z", "é", "語"][row as usize / 500])),
    ];
    let file = File::new(&columns, &[("page.row.count.limit", "100")]);
    let orders: Vec<_> = (0..7).map(|column| file.column_index(column).get_boundary_order().unwrap()).collect();
    assert_eq!(orders, [ASCENDING, DESCENDING, UNORDERED, UNORDERED, ASCENDING, ASCENDING, ASCENDING]);
}

#[test]
fn binary_bounds_follow_the_rule_for_the_tables_readers() {
    use BoundsRule::*;
    let columns: [Column; 3] = [
        ("ascii", "BYTES", |row| text([(row / 16) as u8])),
        ("both_signs", "BYTES", |row| text([(row / 8) as u8])),
        ("nanos", "TIMESTAMP(9)", |_| Datum::Null),
    ];
    for (bounds, expected) in [
        (OtherFormat, [false, false, false]),
        (SignedReaders, [true, false, false]),
        (UnknownReaders, [true, false, false]),
        (UnsignedReaders, [true, true, false]),
    ] {
        let table = options(&[("page.row.count.limit", "100")]).unwrap();
        let file = File::with(&columns, &[], &WriterOptions { bounds, ..table });
        for (column, has_bounds) in expected.into_iter().enumerate() {
            let index = file.metadata.page_index().unwrap().column_index(0, column);
            let order = index.and_then(ColumnIndexMetaData::get_boundary_order);
            assert_eq!(order, has_bounds.then_some(BoundaryOrder::ASCENDING), "{bounds:?} {column}");
            assert_eq!(file.chunks()[column].statistics().unwrap().min_bytes_opt().is_some(), has_bounds);
        }
    }
}

#[test]
fn bounds_are_truncated_at_the_tables_lengths_in_bytes() {
    let bounds = |column: Column, pairs: &[(&str, &str)]| {
        let file = File::new(&[column], pairs);
        let ColumnIndexMetaData::BYTE_ARRAY(index) = file.column_index(0) else { panic!("not an index of bytes") };
        let footer = file.chunks()[0].statistics().unwrap();
        let found = [footer.min_bytes_opt(), footer.max_bytes_opt(), index.min_value(0), index.max_value(0)];
        (found.map(|bound| String::from_utf8(bound.unwrap().to_vec()).unwrap()), footer.max_is_exact())
    };
    let e = |count: usize| "é".repeat(count);
    assert_eq!(bounds(TEXT, &[]), ([e(100) + "0000", e(100) + "1999", e(32), e(31) + "ê"], true));
    let lengths = [("statistics.truncate.length", "5"), ("columnindex.truncate.length", "202")];
    assert_eq!(bounds(TEXT, &lengths), ([e(2), e(1) + "ê", e(100) + "00", e(100) + "1:"], false));
    let ([min, max, ..], _) = bounds(("long", "STRING", |_| text("a".repeat(2048))), &[]);
    assert_eq!([min, max], ["a".repeat(64), "a".repeat(63) + "b"]);
}

#[test]
fn bad_values_are_refused_by_name() {
    for pair in [
        ("writer.version", "v3"),
        ("page.size", "0"),
        ("page.row.count.limit", "-1"),
        ("page.size.row.check.min", "few"),
        ("page.size.row.check.max", "0"),
        ("dictionary.page.size", "large"),
        ("statistics.truncate.length", "0"),
        ("columnindex.truncate.length", "2147483648"),
        ("writer.max-padding", "none"),
        ("bloom.filter.enabled", "yes"),
        ("bloom.filter.expected.ndv#id", "0"),
        ("bloom.filter.fpp#id", "1"),
        ("bloom.filter.fpp#id", "NaN"),
        ("enable.dictionary#id", "1"),
        ("compression#id", "brotli"),
    ] {
        let message = options(&[pair]).err().map(|failure| failure.to_string()).unwrap_or_default();
        assert!(message.contains(&format!("parquet.{}", pair.0)), "{pair:?}: {message}");
    }
}
