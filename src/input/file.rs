//! Cuts a file of any format into chunks, for hosts that run natively. `js/core/input/files.ts` does the same in JavaScript.

use std::fs::File;
use std::io::{self, Cursor, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};

use bytes::Bytes;
use encoding_rs::{Decoder as TextDecoder, DecoderResult, Encoding};
use lithify_parquet_input::{Decoder as ParquetDecoder, Error as ParquetError, ReadAt, Step};

use super::location::LineCounter;
use super::{Chunk, InputFormat, InputOptions};
use crate::error::{Error, Result, error};

const PIECE_BYTES: u64 = 256 << 10;
const ENCODING_HINT: &str =
    "Save it as UTF-8, or name its encoding, as in --encoding windows-1252 or --encoding utf-16le.";
const SIGNATURES: [(&[u8], InputFormat); 3] =
    [(b"PAR1", InputFormat::Parquet), (b"ARROW1\0\0", InputFormat::Arrow), (b"\xff\xff\xff\xff", InputFormat::Arrow)];
const UNREAD_SIGNATURES: [(&[u8], &str); 5] = [
    (b"PK\x03\x04", "a spreadsheet or an archive"),
    (b"\xd0\xcf\x11\xe0", "a spreadsheet or an archive"),
    (b"\x1f\x8b", "compressed"),
    (b"\x28\xb5\x2f\xfd", "compressed"),
    (b"Obj\x01", "Avro"),
];

/// A file of rows: CSV, JSON, JSON Lines, Parquet or Arrow IPC.
pub struct InputFile<'a> {
    name: String,
    content: Content<'a>,
}

enum Content<'a> {
    Path(PathBuf),
    Bytes(Bytes),
    Reader(Box<dyn Read + 'a>),
}

/// A regular file, as the decoder of Parquet reads it.
struct DiskFile(File);

enum Decoding<'a> {
    Parquet(ParquetDecoder),
    Arrow(Box<dyn Read + 'a>),
    Text(Text<'a>),
}

struct Text<'a> {
    reader: Box<dyn Read + 'a>,
    decoder: TextDecoder,
    lines: LineCounter,
    has_begun: bool,
    has_ended: bool,
}

impl<'a> InputFile<'a> {
    /// The file at that path, which is opened when its turn comes.
    pub fn path(path: impl Into<PathBuf>) -> Self {
        let path = path.into();
        Self { name: path.display().to_string(), content: Content::Path(path) }
    }

    /// A file in memory. Messages call it `name`.
    pub fn bytes(name: impl Into<String>, bytes: impl Into<Bytes>) -> Self {
        Self { name: name.into(), content: Content::Bytes(bytes.into()) }
    }

    /// A file that can be read only once. If it is Parquet, which is read from its end, it is gathered in memory.
    pub fn reader(name: impl Into<String>, reader: impl Read + 'a) -> Self {
        Self { name: name.into(), content: Content::Reader(Box::new(reader)) }
    }

    /// Reads it a piece at a time, as a write takes it. An error is the last item.
    pub(crate) fn chunks(self, options: &InputOptions) -> impl Iterator<Item = Result<Chunk>> + use<'a> {
        let Self { name, content } = self;
        let start = Chunk::File { name: Some(name.clone()) };
        let mut state = Some(Decoding::new(content, &name, options));
        let rest = std::iter::from_fn(move || {
            let outcome = state.take()?.and_then(|mut decoding| {
                let chunk = decoding.next()?;
                state = chunk.is_some().then_some(Ok(decoding));
                Ok(chunk)
            });
            outcome.map_err(|cause| cause.in_file(&name)).transpose()
        });
        std::iter::once(Ok(start)).chain(rest)
    }
}

impl ReadAt for DiskFile {
    fn read_at(&self, range: Range<u64>) -> io::Result<Bytes> {
        let mut file = &self.0;
        let mut bytes = vec![0; (range.end - range.start) as usize];
        file.seek(SeekFrom::Start(range.start))?;
        file.read_exact(&mut bytes)?;
        Ok(bytes.into())
    }
}

impl<'a> Decoding<'a> {
    fn new(content: Content<'a>, name: &str, options: &InputOptions) -> Result<Self> {
        let (mut rest, seeking): (Box<dyn Read>, _) = match content {
            Content::Reader(reader) => (reader, None),
            Content::Bytes(bytes) => (Box::new(Cursor::new(bytes.clone())), Some(parquet_in_memory(bytes))),
            Content::Path(path) => open(&path).map_err(unreadable)?,
        };
        let mut head = read_up_to(&mut rest, PIECE_BYTES)?;
        let format = format_of(&head, name, options)?;
        if format == Some(InputFormat::Parquet) {
            if let Some(decoder) = seeking {
                return Ok(Self::Parquet(decoder));
            }
            rest.read_to_end(&mut head).map_err(unreadable)?;
            return Ok(Self::Parquet(parquet_in_memory(head.into())));
        }
        let reader = Box::new(Cursor::new(head).chain(rest));
        if format == Some(InputFormat::Arrow) {
            return Ok(Self::Arrow(reader));
        }
        let label = options.encoding.as_deref().unwrap_or("utf-8");
        let encoding = Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
            error!(InvalidInput, "there is no encoding {label:?}")
                .with_hint("Use a name such as windows-1252 or shift_jis.")
        })?;
        // This decoder goes by a byte-order mark, if there is one.
        let decoder = encoding.new_decoder();
        Ok(Self::Text(Text { reader, decoder, lines: LineCounter::default(), has_begun: false, has_ended: false }))
    }

    fn next(&mut self) -> Result<Option<Chunk>> {
        match self {
            Self::Text(text) => Ok(text.next()?.map(Chunk::Text)),
            Self::Arrow(reader) => {
                let piece = read_up_to(reader, PIECE_BYTES)?;
                Ok((!piece.is_empty()).then(|| Chunk::Arrow(piece.into())))
            }
            Self::Parquet(decoder) => loop {
                match decoder.step().map_err(undecodable)? {
                    Step::Batch(batch) => return Ok(Some(Chunk::Batch(batch))),
                    Step::Done => return Ok(None),
                    Step::WillRead(_) => {}
                }
            },
        }
    }
}

impl Text<'_> {
    fn next(&mut self) -> Result<Option<String>> {
        if self.has_ended {
            return Ok(None);
        }
        let piece = read_up_to(&mut self.reader, PIECE_BYTES)?;
        self.has_ended = piece.is_empty();
        let room = self.decoder.max_utf8_buffer_length_without_replacement(piece.len()).unwrap_or_default();
        let mut text = String::with_capacity(room);
        let (outcome, _) = self.decoder.decode_to_string_without_replacement(&piece, &mut text, self.has_ended);
        self.lines.pass(text.as_bytes());
        let encoding = self.decoder.encoding().name();
        // Unmarked UTF-16 and UTF-32 can pass for UTF-8, but no header or JSON begins with a NUL.
        if !std::mem::replace(&mut self.has_begun, true) && text.chars().take(2).any(|c| c == '\0') {
            return Err(error!(InvalidInput, "it is not text in {encoding}").with_hint(ENCODING_HINT));
        }
        if outcome != DecoderResult::InputEmpty {
            let line = self.lines.line();
            let cause = error!(InvalidInput, "line {line}: from here on, some bytes are not valid {encoding}");
            return Err(cause.with_hint(ENCODING_HINT));
        }
        Ok(Some(text))
    }
}

/// The file's bytes in order, and a decoder to use if they turn out to be Parquet. A pipe has none.
fn open(path: &Path) -> io::Result<(Box<dyn Read>, Option<ParquetDecoder>)> {
    let file = File::open(path)?;
    let metadata = file.metadata()?;
    let decoder = ParquetDecoder::new(DiskFile(file.try_clone()?), metadata.len());
    Ok((Box::new(file), metadata.is_file().then_some(decoder)))
}

fn parquet_in_memory(bytes: Bytes) -> ParquetDecoder {
    let size = bytes.len() as u64;
    ParquetDecoder::new(bytes, size)
}

/// `None` for text, whose format the core tells.
fn format_of(head: &[u8], name: &str, options: &InputOptions) -> Result<Option<InputFormat>> {
    if let Some((_, what)) = UNREAD_SIGNATURES.iter().find(|(start, _)| head.starts_with(start)) {
        return Err(error!(InvalidInput, "it is {what}").with_hint("Save it as CSV, JSON Lines, Parquet or Arrow."));
    }
    let by_content = SIGNATURES.iter().find(|(start, _)| head.starts_with(start)).map(|(_, format)| *format);
    // Text can begin as encrypted Parquet does, but has no NUL.
    let is_encrypted = head.starts_with(b"PARE") && head.get(7) == Some(&0);
    let is_parquet = is_encrypted || name.to_ascii_lowercase().ends_with(".parquet");
    Ok(options.format.or(by_content).or(is_parquet.then_some(InputFormat::Parquet)))
}

fn read_up_to(reader: &mut impl Read, most_bytes: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(most_bytes as usize);
    reader.take(most_bytes).read_to_end(&mut bytes).map_err(unreadable)?;
    Ok(bytes)
}

fn unreadable(cause: io::Error) -> Error {
    match cause.kind() {
        io::ErrorKind::NotFound => error!(InvalidInput, "there is no such file"),
        _ => error!(InvalidInput, "cannot read it: {cause}"),
    }
    .with_source(cause)
}

fn undecodable(cause: ParquetError) -> Error {
    match cause {
        ParquetError::Invalid(text) => error!(InvalidInput, "{text}"),
        ParquetError::Unsupported(text) => error!(Unsupported, "{text}"),
        ParquetError::Unreadable(cause) => unreadable(cause),
    }
}
