//! Batches from Arrow IPC that arrives in pieces of any size: streams one after another, or one file.

use std::io::Cursor;

use arrow_array::RecordBatch;
use arrow_buffer::Buffer;
use arrow_ipc::MessageHeader;
use arrow_ipc::reader::{FileReader, StreamDecoder};

use crate::error::{Error, Result, ensure, error};

const FILE_START: &[u8; 8] = b"ARROW1\0\0";
const CONTINUATION: [u8; 4] = [0xff; 4];

/// Cuts the bytes into messages itself, since Arrow's decoder can neither skip a file's frame nor begin again.
#[derive(Default)]
pub(crate) struct IpcReader {
    bytes: Vec<u8>,
    position: usize,
    decoder: StreamDecoder,
    is_file: bool,
    /// Only a file's footer follows.
    in_footer: bool,
    has_schema: bool,
    /// The bytes before a file's first message.
    lead: usize,
    /// Arrow's JavaScript writer puts a file's schema in the footer alone, so such a file is read once it is whole.
    whole_file: Option<FileReader<Cursor<Vec<u8>>>>,
}

impl IpcReader {
    pub(crate) fn push(&mut self, piece: &[u8]) {
        self.bytes.drain(..std::mem::take(&mut self.position));
        self.bytes.extend_from_slice(piece);
    }

    /// `None` until more has been pushed.
    pub(crate) fn next(&mut self) -> Result<Option<RecordBatch>> {
        if let Some(file) = &mut self.whole_file {
            return file.next().transpose().map_err(damaged);
        }
        while let Some((start, rest)) = self.bytes[self.position..].split_first_chunk::<8>().filter(|_| !self.in_footer)
        {
            let [marker @ .., a, b, c, d] = *start;
            if start == FILE_START || self.is_file && *start == [0; 8] {
                self.is_file = true;
                self.lead += start.len();
                self.position += start.len();
                continue;
            }
            ensure!(marker == CONTINUATION, InvalidInput, "not Arrow IPC, or damaged");
            let Some(header) = rest.get(..u32::from_le_bytes([a, b, c, d]) as usize) else { break };
            let parsed =
                (!header.is_empty()).then(|| arrow_ipc::root_as_message(header)).transpose().map_err(damaged)?;
            self.has_schema |= parsed.is_some_and(|message| message.header_type() == MessageHeader::Schema);
            if self.is_file && !self.has_schema {
                return self.open_whole_file();
            }
            let Some(parsed) = parsed else {
                (self.decoder, self.in_footer) = (StreamDecoder::new(), self.is_file);
                self.position += start.len();
                continue;
            };
            let length =
                usize::try_from(parsed.bodyLength()).map_err(damaged)?.saturating_add(start.len() + header.len());
            let Some(message) = self.bytes[self.position..].get(..length) else { break };
            self.position += length;
            if let Some(batch) = self.decoder.decode(&mut Buffer::from(message)).map_err(damaged)? {
                return Ok(Some(batch));
            }
        }
        Ok(None)
    }

    fn open_whole_file(&mut self) -> Result<Option<RecordBatch>> {
        if !has_sound_footer(&self.bytes[self.position..], self.lead) {
            return Ok(None);
        }
        // The footer counts its offsets from the start of the file.
        let file = [&vec![0; self.lead], &self.bytes[self.position..]].concat();
        let file = FileReader::try_new(Cursor::new(file), None).map_err(damaged)?;
        *self = Self { whole_file: Some(file), ..Self::default() };
        self.next()
    }

    /// Checks that nothing is half read, and starts afresh.
    pub(crate) fn finish(&mut self) -> Result<()> {
        let Self { bytes, position, is_file, in_footer, .. } = std::mem::take(self);
        let rest = &bytes[position..];
        let is_whole = match rest.split_last_chunk::<10>() {
            Some((footer, &[a, b, c, d, ref magic @ ..])) if in_footer => {
                magic == b"ARROW1" && footer.len() < u32::from_le_bytes([a, b, c, d]) as usize + 64
            }
            _ => rest.is_empty() && !is_file,
        };
        ensure!(is_whole, InvalidInput, "the Arrow data is cut short or damaged, or goes on after a file's end");
        Ok(())
    }
}

/// Arrow's reader trusts a footer's numbers, and panics on wrong ones.
fn has_sound_footer(bytes: &[u8], lead: usize) -> bool {
    let Some((rest, length)) = bytes.strip_suffix(b"ARROW1").and_then(|rest| rest.split_last_chunk::<4>()) else {
        return false;
    };
    let Some(start) = rest.len().checked_sub(u32::from_le_bytes(*length) as usize) else { return false };
    let Ok(footer) = arrow_ipc::root_as_footer(&rest[start..]) else { return false };
    [footer.dictionaries(), footer.recordBatches()].into_iter().flatten().flatten().all(|block| {
        let (offset, header, body) = (block.offset(), block.metaDataLength(), block.bodyLength());
        let end = i128::from(offset) + i128::from(header) + i128::from(body);
        offset >= 0 && header >= 8 && body >= 0 && end <= (lead + start) as i128
    })
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    error!(InvalidInput, "damaged Arrow IPC: {cause}")
}
