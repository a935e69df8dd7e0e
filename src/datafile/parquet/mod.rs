//! Parquet, a page at a time.
//!
//! The parquet crate cannot wait for bytes in mid-chunk, and is too large and slow in wasm; see `docs/architecture.md`.

mod compression;
mod gzip;
mod hybrid;
#[cfg(target_arch = "wasm32")]
pub(super) mod infer;
mod page_header;
mod read;
mod schema;
#[cfg(test)]
mod tests;
mod thrift;
mod write;

pub(crate) use read::ParquetReader;
pub(super) use write::{MOST_BOUND_LENGTH, ParquetWriter, WriterOptions};

const MAGIC: &[u8; 4] = b"PAR1";
/// The Julian day of 1970-01-01, for INT96.
const EPOCH_JULIAN_DAY: i128 = 2_440_588;
