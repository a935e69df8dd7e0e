//! Files of each format through a [`Source`], as a write takes them.

mod parquet_files;

use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};

use arrow_array::{ArrayRef, Float64Array, Int64Array, RecordBatch};
use parquet::file::properties::WriterProperties;

use self::parquet_files::parquet_of;
use super::*;
use crate::column::datum_at;
use crate::note::NoteCode;
use crate::spec::column_list;
use crate::spec::java_text::cast_to_string;

/// Each row as Java casts its values to text, with `|` between them; and the notes' codes.
fn read_chunks(
    columns: &str,
    mut chunks: impl Iterator<Item = Result<Chunk>>,
    options: &InputOptions,
) -> Result<(Vec<String>, Vec<NoteCode>)> {
    let fields = column_list::parse(columns)?;
    let reading = pin!(async {
        let mut source = Source::new(options);
        let mut rows = Vec::new();
        while let Some(Batch { records, .. }) = source.next(&fields, &mut async || chunks.next().transpose()).await? {
            rows.extend((0..records.len()).map(|row| {
                let cells = fields.iter().zip(&records.columns).map(|(field, column)| {
                    let value = datum_at(field.kind(), column, row);
                    cast_to_string(field.kind(), &value).filter(|_| !value.is_null()).unwrap_or("null".into())
                });
                cells.collect::<Vec<_>>().join("|")
            }));
        }
        Ok((rows, source.into_notes().iter().map(|note| note.code).collect()))
    });
    let Poll::Ready(result) = reading.poll(&mut Context::from_waker(Waker::noop())) else { panic!("it waited") };
    result
}

fn read_with(columns: &str, file: impl AsRef<[u8]>, options: &InputOptions) -> Result<Vec<String>> {
    read_chunks(columns, InputFile::bytes("in", file.as_ref().to_vec()).chunks(options), options).map(|(rows, _)| rows)
}

fn read(columns: &str, file: impl AsRef<[u8]>) -> Result<Vec<String>> {
    read_with(columns, file, &InputOptions::default())
}

fn notes_on(columns: &str, file: impl AsRef<[u8]>) -> Vec<NoteCode> {
    let options = InputOptions::default();
    read_chunks(columns, InputFile::bytes("in", file.as_ref().to_vec()).chunks(&options), &options).unwrap().1
}

fn cell(sql_type: &str, text: &str, options: &InputOptions) -> Result<String> {
    read_with(&format!("v {sql_type}, n INT"), format!("v;n\n{text};1\n"), options)
        .map(|rows| rows.concat().replace("|1", ""))
}

#[test]
fn usual_spellings_have_one_value() {
    let cases: [(&str, &str, &[&str]); 7] = [
        ("DECIMAL(9, 1)", "-1234.5", &["-1,234.5", "-1.234,5", "(1 234,5)", "1'234.50-", "−1234.5", "-1.2345e3"]),
        ("INT", "1234567", &["1,234,567", "12,34,567", "1.234.567", "+1234567", "1234567.0", "１２３４５６７"]),
        ("INT", "null", &["", "NULL", "\\N", "\"\""]),
        ("BOOLEAN", "true", &["TRUE", "t", "Yes", "y", "1"]),
        ("TIME(0)", "17:06:00", &["17:06", "5:06 pm", "5:06:00PM", "17:06:00,000"]),
        (
            "DATE",
            "2026-03-25",
            &[
                "2026/3/25",
                "20260325",
                "25.3.2026",
                "25.03.26",
                "3/25/26",
                "25-Mar-26",
                "March 25th, 2026",
                "25/03/2026",
            ],
        ),
        (
            "TIMESTAMP(0)",
            "2026-03-25 00:06:00",
            &["2026-03-25 00:06:00+00", "2026-03-25t0:06z", "3/25/26 12:06 AM", "25 Mar 2026, 00:06 UTC"],
        ),
    ];
    for (sql_type, expected, spellings) in cases {
        for spelling in spellings {
            assert_eq!(cell(sql_type, spelling, &InputOptions::default()).unwrap(), expected, "{spelling}");
        }
    }
}

#[test]
fn what_is_ambiguous_or_malformed_is_refused_by_its_cause() {
    for (sql_type, text, cause) in [
        ("DATE", "03/04/26", "the day or the month or the year could be first"),
        ("DATE", "25/03/26", "the day or the year could be first"),
        ("DATE", "3/25/45", "the year could be 1945 or 2045"),
        ("DATE", "13/13/2026", "does not fit DATE"),
        ("DATE", "2/30/2026", "does not fit DATE"),
        ("TIME(0)", "13:00 pm", "does not fit TIME"),
        ("INT", "12,34", "does not fit INT"),
        ("INT", "(-5)", "does not fit INT"),
        ("DOUBLE", "1,23,4.5", "does not fit DOUBLE"),
        ("DOUBLE", "1.2.3", "does not fit DOUBLE"),
    ] {
        let refusal = cell(sql_type, text, &InputOptions::default()).unwrap_err().to_string();
        assert!(refusal.starts_with("in: line 2: column \"v\": ") && refusal.contains(cause), "{refusal}");
    }
}

#[test]
fn options_settle_a_year_of_two_digits() {
    for (text, date_order, earliest_year, expected) in [
        ("03/04/26", DateOrder::Dmy, None, "2026-04-03"),
        ("03/04/26", DateOrder::Ymd, None, "2003-04-26"),
        ("03/04/69", DateOrder::Mdy, None, "1969-03-04"),
        ("03/04/49", DateOrder::Mdy, Some(1950), "2049-03-04"),
        ("03/04/50", DateOrder::Mdy, Some(1950), "1950-03-04"),
        ("03/04/26", DateOrder::Mdy, Some(1900), "1926-03-04"),
    ] {
        let options = InputOptions { date_order: Some(date_order), earliest_year, ..InputOptions::default() };
        assert_eq!(cell("DATE", text, &options).unwrap(), expected);
    }
    assert_eq!(notes_on("v DATE", "v\n3/25/26\n3/26/26\n"), [NoteCode::CenturyAssumed]);
}

#[test]
fn text_may_be_cut_anywhere() {
    let filler = "\r\n".repeat(150_000);
    let csv = "1, \"a,\"\"b\"\"\r\nc\" \r\n\r\n2,\"\"\r3,€";
    let json = r#"{"id":1,"v":"a,\"b\"\r\nc"},{"v":"","id":2} {"id":3,"v":"€"}]"#;
    for (start, rest) in [("id,v", csv), ("[{}", json)] {
        let pieces = [format!("{start}{filler}")].into_iter().chain(rest.chars().map(String::from));
        let chunks = pieces.map(|piece| Ok(Chunk::Text(piece)));
        let (rows, _) = read_chunks("id INT, v STRING", chunks, &InputOptions::default()).unwrap();
        assert!(rows.ends_with(&["1|a,\"b\"\r\nc", "2|", "3|€"].map(String::from)), "{rows:?}");
    }
}

#[test]
fn what_pandas_saves_by_default_is_read_without_its_index() {
    let columns = "id INT, v DOUBLE";
    let batch = RecordBatch::try_from_iter([
        ("id", Arc::new(Int64Array::from(vec![7, 8])) as ArrayRef),
        ("v", Arc::new(Float64Array::from(vec![Some(0.5), None]))),
        ("__index_level_0__", Arc::new(Int64Array::from(vec![0, 2]))),
    ]);
    for file in [b",id,v\n0,7,0.5\n2,8,\n".to_vec(), parquet_of(&batch.unwrap(), WriterProperties::builder())] {
        assert_eq!(read(columns, &file).unwrap(), ["7|0.5", "8|null"]);
        assert_eq!(notes_on(columns, &file), [NoteCode::InputSkipped]);
    }
    assert_eq!(read(columns, r#"{"id":{"0":7,"2":8},"v":{"0":0.5,"2":null}}"#).unwrap(), ["7|0.5", "8|null"]);
    assert_eq!(read(columns, r#"{"id":7,"v":-Infinity}"#).unwrap(), ["7|-Infinity"]);
    for file in [",id,v\nAl,7,0.5\n", "id,,v\n7,0,0.5\n"] {
        assert!(read(columns, file).unwrap_err().to_string().contains("has a value but no header"));
    }
}

#[test]
fn one_column_of_numbers_keeps_its_commas() {
    assert_eq!(read("v DECIMAL(5, 2)", "v\n1,50\n\"2,25\"\n").unwrap(), ["1.50", "2.25"]);
    assert!(read("v STRING", "v\na,b\n").unwrap_err().to_string().contains("it has 2 cells"));
}

#[test]
fn text_is_decoded_by_its_mark_or_by_name_and_never_by_a_guess() {
    let cyrillic = b"v\na\n\xcc\xee\xf1\xea\xe2\xe0\n";
    let named = InputOptions { encoding: Some("windows-1251".into()), ..InputOptions::default() };
    assert_eq!(read_with("v STRING", cyrillic, &named).unwrap(), ["a", "Москва"]);
    assert_eq!(read_with("v STRING", b"\xff\xfev\0\n\0\xe9\0", &named).unwrap(), ["é"]);
    let refusal = read("v STRING", cyrillic).unwrap_err();
    assert_eq!(refusal.to_string(), "in: line 3: from here on, some bytes are not valid UTF-8");
    assert!(refusal.hint().unwrap().contains("--encoding"));
}
