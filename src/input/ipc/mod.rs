//! Batches from Arrow IPC that arrives in pieces of any size: streams or files, one after another.
//!
//! This cuts the bytes into messages, and `arrow-ipc` decodes each. Its own readers would need to seek in a file, and
//! leave no place for the checks in `guard`.

mod dictionaries;
mod guard;
#[cfg(test)]
mod tests;

use std::fmt::Display;
use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_buffer::Buffer;
use arrow_ipc::reader::read_record_batch;
use arrow_ipc::{Footer, Message, MessageHeader};
use arrow_schema::SchemaRef;

use self::dictionaries::Dictionaries;
use self::guard::{MOST_BATCH_BYTES, check_batch, checked_schema, ensure_batch_within, header_limits};
use crate::error::{Error, Result, ensure, error};

const FILE_START: &[u8; 8] = b"ARROW1\0\0";
const FILE_END: &[u8; 6] = b"ARROW1";
const CONTINUATION: [u8; 4] = [0xff; 4];
const END_OF_STREAM: [u8; 8] = [0xff, 0xff, 0xff, 0xff, 0, 0, 0, 0];
/// Writers align to at most 64 bytes.
const MOST_PADDING: usize = 64;
const MOST_HEADER_BYTES: usize = 16 << 20;

#[derive(Default)]
pub(crate) struct IpcReader {
    bytes: Vec<u8>,
    /// Of the first byte that has not been read.
    position: usize,
    state: State,
    stream: Stream,
}

#[derive(Default, Clone, Copy, PartialEq)]
enum State {
    #[default]
    InStream,
    InFile,
    /// The next batch of a file needs a schema or a dictionary that is stored behind it.
    Gathering,
    /// The rest of a file is in memory without its footer, and its dictionaries have been read.
    Gathered,
    BeforeFooter,
}

/// What earlier messages have said.
#[derive(Default)]
struct Stream {
    schema: Option<SchemaRef>,
    dictionaries: Dictionaries,
}

/// A message, unless it is the mark that ends a stream.
struct Frame<'a> {
    message: Option<Message<'a>>,
    body: &'a [u8],
    length: usize,
}

impl IpcReader {
    /// Only once `next` has given `None`.
    pub(crate) fn push(&mut self, piece: &[u8]) {
        self.bytes.drain(..std::mem::take(&mut self.position));
        self.bytes.extend_from_slice(piece);
    }

    /// `None` until more has been pushed.
    pub(crate) fn next(&mut self) -> Result<Option<RecordBatch>> {
        loop {
            let rest = &self.bytes[self.position..];
            match (self.state, rest.first_chunk::<8>()) {
                (State::Gathered, None) if rest.is_empty() => *self = Self::default(),
                (_, None) => return Ok(None),
                (State::BeforeFooter, _) => {
                    ensure!(rest.len() < MOST_HEADER_BYTES, InvalidInput, "{CUT_SHORT}");
                    if split_footer(rest).is_some_and(|(padding, _)| padding.len() < MOST_PADDING) {
                        *self = Self::default();
                    }
                    return Ok(None);
                }
                (State::Gathering, _) => {
                    if !self.gather()? {
                        return Ok(None);
                    }
                }
                (State::InStream, Some(FILE_START)) => {
                    self.state = State::InFile;
                    self.stream = Stream::default();
                    self.position += FILE_START.len();
                }
                (State::InFile, Some([0, 0, 0, 0, 0, 0, 0, 0])) => self.position += 8,
                (State::InFile, Some(start)) if self.stream.schema.is_none() && !start.starts_with(&CONTINUATION) => {
                    let Some((schema, length)) = unframed_schema(rest) else {
                        self.state = State::Gathering;
                        continue;
                    };
                    self.stream = Stream::new(schema)?;
                    self.position += length;
                }
                _ => {
                    let Some(Frame { message, body, length }) = frame(rest)? else { return Ok(None) };
                    let is_batch = message.is_some_and(|message| message.header_type() == MessageHeader::RecordBatch);
                    let is_schema = message.is_some_and(|message| message.header_type() == MessageHeader::Schema);
                    let is_early = !is_schema && self.stream.schema.is_none()
                        || is_batch && !self.stream.dictionaries.are_all_known();
                    if self.state == State::InFile && is_early {
                        self.state = State::Gathering;
                        continue;
                    }
                    self.position += length;
                    match message {
                        Some(message) if is_batch => return self.stream.batch(message, body).map(Some),
                        _ if self.state == State::Gathered => {}
                        Some(message) => self.stream.learn(message, body)?,
                        None if self.state == State::InFile => self.state = State::BeforeFooter,
                        None => self.stream = Stream::default(),
                    }
                }
            }
        }
    }

    /// Checks that nothing is half read, and starts afresh.
    pub(crate) fn finish(&mut self) -> Result<()> {
        let Self { bytes, position, state, .. } = std::mem::take(self);
        ensure!(position == bytes.len() && state == State::InStream, InvalidInput, "{CUT_SHORT}");
        Ok(())
    }

    /// Once the file's end has arrived, reads its schema and dictionaries, and says so.
    fn gather(&mut self) -> Result<bool> {
        let rest = &self.bytes[self.position..];
        if rest.len() > MOST_BATCH_BYTES {
            let cause = "an Arrow file above 1 GiB with its schema or dictionaries at the end is not supported";
            return Err(error!(Unsupported, "{cause}").with_hint("Save it as an Arrow stream, or as Parquet."));
        }
        let Some((mut messages, footer)) = split_footer(rest) else { return Ok(false) };
        let mut end = self.position;
        if self.stream.schema.is_none() {
            self.stream = Stream::new(footer.schema().ok_or_else(|| damaged("its footer has no schema"))?)?;
            if let Some((_, length)) = unframed_schema(messages) {
                messages = &messages[length..];
                self.position += length;
                end += length;
            }
        }
        while messages.starts_with(&CONTINUATION) && !messages.starts_with(&END_OF_STREAM) {
            let Frame { message, body, length } =
                frame(messages)?.ok_or_else(|| error!(InvalidInput, "{CUT_SHORT}"))?;
            if let Some(message) = message.filter(|message| message.header_type() != MessageHeader::RecordBatch) {
                self.stream.learn(message, body)?;
            }
            messages = &messages[length..];
            end += length;
        }
        ensure!(messages.len() < MOST_PADDING, InvalidInput, "{CUT_SHORT}");
        self.bytes.truncate(end);
        self.state = State::Gathered;
        Ok(true)
    }
}

const CUT_SHORT: &str = "the Arrow data is cut short or damaged, or goes on after a file's end";

impl Stream {
    fn new(stored: arrow_ipc::Schema) -> Result<Self> {
        let schema = Arc::new(checked_schema(stored)?);
        Ok(Self { dictionaries: Dictionaries::of(stored, &schema), schema: Some(schema) })
    }

    fn schema(&self) -> Result<SchemaRef> {
        self.schema.clone().ok_or_else(|| damaged("it does not begin with a schema"))
    }

    /// Takes a schema or a dictionary.
    fn learn(&mut self, message: Message, body: &[u8]) -> Result<()> {
        if let Some(schema) = message.header_as_schema() {
            *self = Self::new(schema)?;
            return Ok(());
        }
        let header = message.header_as_dictionary_batch().ok_or_else(|| damaged("a message is of an unknown kind"))?;
        self.schema()?;
        self.dictionaries.learn(header, body, message.version())
    }

    fn batch(&self, message: Message, body: &[u8]) -> Result<RecordBatch> {
        let header = message.header_as_record_batch().ok_or_else(|| damaged("a batch has no header"))?;
        check_batch(header, body)?;
        read_record_batch(
            &Buffer::from(body),
            header,
            self.schema()?,
            &self.dictionaries.by_id,
            None,
            &message.version(),
        )
        .map_err(damaged)
    }
}

/// The message with which `bytes` begin; `None` if it is not all there.
fn frame(bytes: &[u8]) -> Result<Option<Frame<'_>>> {
    let Some(([marker @ .., a, b, c, d], rest)) = bytes.split_first_chunk::<8>() else { return Ok(None) };
    let header_bytes = u32::from_le_bytes([*a, *b, *c, *d]) as usize;
    ensure!(*marker == CONTINUATION && header_bytes <= MOST_HEADER_BYTES, InvalidInput, "not Arrow IPC, or damaged");
    if header_bytes == 0 {
        return Ok(Some(Frame { message: None, body: &[], length: END_OF_STREAM.len() }));
    }
    let Some((header, rest)) = rest.split_at_checked(header_bytes) else { return Ok(None) };
    let message = message_in(header).ok_or_else(|| damaged("a message's header cannot be read"))?;
    ensure_batch_within(message.bodyLength())?;
    let body_bytes = usize::try_from(message.bodyLength()).map_err(damaged)?;
    Ok(rest.get(..body_bytes).map(|body| Frame { message: Some(message), body, length: 8 + header_bytes + body_bytes }))
}

fn message_in(header: &[u8]) -> Option<Message<'_>> {
    arrow_ipc::root_as_message_with_opts(&header_limits(header), header).ok()
}

/// Polars begins a file with a schema that has no length before it. That ends where the next message begins.
fn unframed_schema(bytes: &[u8]) -> Option<(arrow_ipc::Schema<'_>, usize)> {
    let length = 4 * bytes.as_chunks().0.iter().take(MOST_HEADER_BYTES / 4).position(|word| *word == CONTINUATION)?;
    Some((message_in(&bytes[..length])?.header_as_schema()?, length))
}

/// What lies before a file's footer, and that; `None` unless the bytes end as a file does.
fn split_footer(bytes: &[u8]) -> Option<(&[u8], Footer<'_>)> {
    let (rest, length) = bytes.strip_suffix(FILE_END)?.split_last_chunk()?;
    let (before, footer) = rest.split_at(rest.len().checked_sub(u32::from_le_bytes(*length) as usize)?);
    Some((before, arrow_ipc::root_as_footer_with_opts(&header_limits(footer), footer).ok()?))
}

fn damaged(cause: impl Display) -> Error {
    error!(InvalidInput, "damaged Arrow IPC: {cause}")
}
