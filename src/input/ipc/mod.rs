//! Batches from Arrow IPC that arrives in pieces of any size: streams one after another, or one file.

mod body;
mod schema;
#[cfg(test)]
mod tests;

use self::body::{Body, Dictionaries};
use self::schema::Field;
use super::column::Rows;
use crate::error::{ErrorKind, Result, ensure, error};
use crate::spec::cursor::{cut_short, to_size};
use crate::spec::flatbuffer::Table;

const FILE_START: &[u8; 8] = b"ARROW1\0\0";
const CONTINUATION: [u8; 4] = [0xff; 4];
const SCHEMA: i64 = 1;
const DICTIONARY: i64 = 2;
const BATCH: i64 = 3;

#[derive(Default)]
pub(crate) struct IpcReader {
    bytes: Vec<u8>,
    position: usize,
    stream: Stream,
    is_file: bool,
    /// Only a file's footer follows.
    in_footer: bool,
}

/// What earlier messages have said.
#[derive(Default)]
struct Stream {
    fields: Option<Vec<Field>>,
    dictionaries: Dictionaries,
}

impl IpcReader {
    pub(crate) fn push(&mut self, piece: &[u8]) {
        self.bytes.drain(..std::mem::take(&mut self.position));
        self.bytes.extend_from_slice(piece);
    }

    /// `None` until more has been pushed.
    pub(crate) fn next(&mut self) -> Result<Option<Rows>> {
        self.next_batch().map_err(|cause| match cause.kind() {
            ErrorKind::Corrupt => cause.at("damaged Arrow IPC").blaming_input(),
            _ => cause,
        })
    }

    /// Checks that nothing is half read, and starts afresh.
    pub(crate) fn finish(&mut self) -> Result<()> {
        let Self { bytes, position, is_file, in_footer, .. } = std::mem::take(self);
        let rest = &bytes[position..];
        let is_whole = match split_footer(rest) {
            Some((padding, _)) if in_footer => padding.len() < 64,
            _ => rest.is_empty() && !is_file,
        };
        ensure!(is_whole, InvalidInput, "the Arrow data is cut short or damaged, or goes on after a file's end");
        Ok(())
    }

    fn next_batch(&mut self) -> Result<Option<Rows>> {
        while let Some((start, rest)) = self.bytes[self.position..].split_first_chunk::<8>().filter(|_| !self.in_footer)
        {
            let [marker @ .., a, b, c, d] = *start;
            if start == FILE_START || self.is_file && *start == [0; 8] {
                self.is_file = true;
                self.position += start.len();
                continue;
            }
            ensure!(marker == CONTINUATION, InvalidInput, "not Arrow IPC, or damaged");
            let Some((header, rest)) = rest.split_at_checked(u32::from_le_bytes([a, b, c, d]) as usize) else { break };
            if header.is_empty() {
                (self.stream, self.in_footer) = (Stream::default(), self.is_file);
                self.position += start.len();
                continue;
            }
            let message = Table::root(header)?;
            let kind = message.number(1, 1, 0)?;
            // Arrow's JavaScript writer puts a file's schema in the footer alone, so such a file must be whole.
            if self.is_file && self.stream.fields.is_none() && kind != SCHEMA {
                let Some((messages, footer)) = split_footer(&self.bytes[self.position..]) else { break };
                let schema = Table::root(footer)?.table(1)?.ok_or_else(cut_short)?;
                (self.stream.fields, self.is_file) = (Some(schema::read(schema, footer.len())?), false);
                self.bytes.truncate(self.position + messages.len());
                continue;
            }
            let Some(body) = rest.get(..to_size(message.number(3, 8, 0)?)?) else { break };
            self.position += start.len() + header.len() + body.len();
            let content = message.table(2)?.ok_or_else(cut_short)?;
            match kind {
                SCHEMA => {
                    self.stream = Stream { fields: Some(schema::read(content, header.len())?), ..Stream::default() }
                }
                DICTIONARY => self.stream.add_dictionary(content, body)?,
                BATCH => {
                    return Body::new(content, body, &self.stream.dictionaries)?
                        .into_rows(self.stream.fields()?)
                        .map(Some);
                }
                _ => return Err(error!(Corrupt, "{kind} is not a kind of message")),
            }
        }
        Ok(None)
    }
}

impl Stream {
    fn fields(&self) -> Result<&[Field]> {
        self.fields.as_deref().ok_or_else(|| error!(Corrupt, "it does not begin with a schema"))
    }

    fn add_dictionary(&mut self, header: Table, body: &[u8]) -> Result<()> {
        let (id, is_delta) = (header.number(0, 8, 0)?, header.number(2, 1, 0)? != 0);
        let field = schema::user_of(self.fields()?, id).ok_or_else(|| error!(Corrupt, "a dictionary has no column"))?;
        let values =
            Body::new(header.table(1)?.ok_or_else(cut_short)?, body, &self.dictionaries)?.into_values(field)?;
        let old = self.dictionaries.extract_if(.., |(known, _)| *known == id).next();
        let mut pieces = old.filter(|_| is_delta).map_or(Vec::new(), |(_, pieces)| pieces.to_vec());
        let first_key = pieces.last().map_or(0, |(first, values)| first.saturating_add(values.rows.len()));
        pieces.push((first_key, values.into()));
        self.dictionaries.push((id, pieces.into()));
        Ok(())
    }
}

/// What lies before a file's footer, and that; `None` unless the bytes end as a file does.
fn split_footer(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let (rest, length) = bytes.strip_suffix(b"ARROW1")?.split_last_chunk()?;
    rest.split_at_checked(rest.len().checked_sub(u32::from_le_bytes(*length) as usize)?)
}
