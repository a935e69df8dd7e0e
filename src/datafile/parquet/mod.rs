//! Parquet, a page at a time.
//!
//! The `parquet` crate reads and writes footers, schemas, statistics, page indexes and bloom filters. Pages are decoded
//! and encoded here, because the crate cannot wait for bytes in the middle of a column chunk.

mod compression;
mod hybrid;
mod int96;
mod page_header;
mod read;
#[cfg(test)]
mod tests;
mod thrift;
mod write;

pub(crate) use read::{EncodedFile, EncodedGroup, GroupIndex, ParquetReader, Stretch, Subject};
pub(super) use write::MAX_BOUND_LENGTH;
pub(crate) use write::{CopiedGroup, ParquetWriter, WriterOptions};

use parquet::basic::Encoding;

const MAGIC: &[u8; 4] = b"PAR1";

/// Whether a data page of this encoding holds indices into its chunk's dictionary.
fn uses_dictionary(encoding: Encoding) -> bool {
    matches!(encoding, Encoding::PLAIN_DICTIONARY | Encoding::RLE_DICTIONARY)
}
