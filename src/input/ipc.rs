//! Batches from Arrow IPC that arrives in pieces of any size: streams one after another, or one file.

use arrow_array::RecordBatch;
use arrow_buffer::Buffer;
use arrow_ipc::reader::StreamDecoder;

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
}

impl IpcReader {
    pub(crate) fn push(&mut self, piece: &[u8]) {
        self.bytes.drain(..std::mem::take(&mut self.position));
        self.bytes.extend_from_slice(piece);
    }

    /// `None` until more has been pushed.
    pub(crate) fn next(&mut self) -> Result<Option<RecordBatch>> {
        while let Some((start, rest)) = self.bytes[self.position..].split_first_chunk::<8>().filter(|_| !self.in_footer)
        {
            let [marker @ .., a, b, c, d] = *start;
            if start == FILE_START || self.is_file && *start == [0; 8] {
                self.is_file = true;
                self.position += start.len();
                continue;
            }
            ensure!(marker == CONTINUATION, InvalidInput, "not Arrow IPC, or damaged");
            let Some(header) = rest.get(..u32::from_le_bytes([a, b, c, d]) as usize) else { break };
            if header.is_empty() {
                (self.decoder, self.in_footer) = (StreamDecoder::new(), self.is_file);
                self.position += start.len();
                continue;
            }
            let body = arrow_ipc::root_as_message(header).map_err(damaged)?.bodyLength();
            let length = usize::try_from(body).map_err(damaged)?.saturating_add(start.len() + header.len());
            let Some(message) = self.bytes[self.position..].get(..length) else { break };
            self.position += length;
            if let Some(batch) = self.decoder.decode(&mut Buffer::from(message)).map_err(damaged)? {
                return Ok(Some(batch));
            }
        }
        Ok(None)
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
        ensure!(is_whole, InvalidInput, "the Arrow data is cut short, or goes on after a file's end");
        Ok(())
    }
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    error!(InvalidInput, "damaged Arrow IPC: {cause}")
}
