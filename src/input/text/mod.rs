//! Rows from CSV and JSON, as the text arrives.

mod csv;
mod csv_header;
mod csv_records;
mod json;
mod json_objects;
mod rows;

use self::csv::CsvReader;
use self::json::JsonReader;
pub(super) use self::json::{batch_of_objects, document};
use self::rows::RowBuffer;
use super::location::Line;
use super::spelling::Spellings;
use super::{Batch, InputFormat, InputOptions, Origin};
use crate::error::{Result, error};
use crate::note::{Note, NoteCode};
use crate::spec::types::Field;

/// The format, the separator and the header are told from this much of a file.
const HEAD_BYTES: usize = 256 << 10;
const MOST_ROW_BYTES: usize = 64 << 20;

pub(super) struct TextFile {
    name: Option<String>,
    reader: Reader,
    rows: RowBuffer,
    has_ended: bool,
}

enum Reader {
    /// The text so far, while it is too short to tell the format by.
    Head(String),
    Csv(Box<CsvReader>),
    Json(JsonReader),
}

/// What a reader needs to turn its text into rows.
struct Context<'a, 'options> {
    file: Option<&'a str>,
    fields: &'a [Field],
    /// Whether the text that has been pushed is all there is.
    has_ended: bool,
    rows: &'a mut RowBuffer,
    spellings: &'a mut Spellings<'options>,
    notes: &'a mut Vec<Note>,
}

impl TextFile {
    pub(super) fn new(name: Option<String>, fields: &[Field]) -> Self {
        Self { name, reader: Reader::Head(String::new()), rows: RowBuffer::new(fields), has_ended: false }
    }

    /// Only once `next` has given `None`.
    pub(super) fn push(&mut self, piece: &str) {
        match &mut self.reader {
            Reader::Head(head) => head.push_str(piece),
            Reader::Csv(reader) => reader.push(piece),
            Reader::Json(reader) => reader.push(piece),
        }
    }

    pub(super) fn end(&mut self) {
        self.has_ended = true;
    }

    /// `None` until more has been pushed, or after the last row.
    pub(super) fn next(
        &mut self,
        fields: &[Field],
        options: &InputOptions,
        spellings: &mut Spellings,
        notes: &mut Vec<Note>,
    ) -> Result<Option<Batch>> {
        let file = self.name.as_deref();
        let mut context = Context { file, fields, has_ended: self.has_ended, rows: &mut self.rows, spellings, notes };
        while !context.rows.is_full() {
            let has_read = match &mut self.reader {
                Reader::Head(head) if head.len() < HEAD_BYTES && !self.has_ended => false,
                Reader::Head(head) => {
                    self.reader = reader_for(head, options, &mut context)?;
                    true
                }
                Reader::Csv(reader) => reader.read_row(&mut context)?,
                Reader::Json(reader) => reader.read_row(&mut context)?,
            };
            if !has_read {
                break;
            }
        }
        if self.rows.is_full() || self.has_ended && !self.rows.is_empty() {
            return self.rows.take(fields, Origin { file: self.name.clone(), ..Origin::default() }).map(Some);
        }
        Ok(None)
    }
}

fn reader_for(head: &str, options: &InputOptions, context: &mut Context) -> Result<Reader> {
    let content = head.trim_start();
    if content.is_empty() && context.has_ended {
        let remark = format!("{} is empty.", context.file.unwrap_or("The input"));
        context.notes.push(Note::new(NoteCode::InputEmpty, remark));
    }
    let is_json = match options.format {
        Some(format) => format != InputFormat::Csv,
        None => context.file.is_some_and(is_named_json) || begins_as_json(content),
    };
    // No header lies behind a blank head, and the reader of JSON passes over any amount of white space.
    if is_json || content.is_empty() {
        let mut reader = JsonReader::default();
        reader.push(head);
        return Ok(Reader::Json(reader));
    }
    Ok(Reader::Csv(Box::new(CsvReader::new(head, options, context)?)))
}

fn is_named_json(name: &str) -> bool {
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
    ["json", "jsonl", "ndjson"].iter().any(|known| known.eq_ignore_ascii_case(extension))
}

fn begins_as_json(content: &str) -> bool {
    content.starts_with('{') || content.strip_prefix('[').is_some_and(|rest| rest.trim_start().starts_with(['{', ']']))
}

/// `suspicion` names the slip that makes a row of this format run on.
fn ensure_row_within(bytes: usize, line: Line, suspicion: &str) -> Result<()> {
    if bytes <= MOST_ROW_BYTES {
        return Ok(());
    }
    let cause =
        error!(InvalidInput, "the row is past the limit of {MOST_ROW_BYTES} bytes (64 MiB); perhaps {suspicion}");
    Err(line.blame(cause.with_hint("Larger rows can be written from Parquet or Arrow.")))
}
