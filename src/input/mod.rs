//! Turns what users hand in into a table's columns. A value that does not fit is an error, never changed to fit.
//!
//! A host cuts its input into [`Chunk`]s, decoding text and Parquet on the way, and a [`Source`] makes batches of them.

pub(crate) mod arrow;
mod coerce;
#[cfg(not(target_arch = "wasm32"))]
mod file;
pub(crate) mod ipc;
mod location;
mod names;
mod options;
mod source;
mod spelling;
#[cfg(test)]
mod tests;
mod text;
mod variant;

#[cfg(not(target_arch = "wasm32"))]
pub use self::file::InputFile;
pub(crate) use self::location::Origin;
pub(crate) use self::options::InputOptions;
pub use self::options::{DateOrder, DecimalMark, InputFormat, Spaces};
pub use self::source::Chunk;
pub(crate) use self::source::Source;
use crate::column::{Records, RowKind};
use crate::error::{Result, error};

/// The column that gives a row's kind.
pub(crate) const KIND_COLUMN: &str = "_kind";
/// In the order of [`RowKind::ALL`].
pub(crate) const KIND_NAMES: [&str; 4] = ["+I", "-U", "+U", "-D"];

/// Rows to be written, with no sequence numbers yet.
pub(crate) struct Batch {
    pub(crate) records: Records,
    pub(crate) origin: Origin,
}

pub(crate) fn row_kind(text: &[u8]) -> Result<RowKind> {
    let position = KIND_NAMES.iter().position(|name| name.as_bytes().eq_ignore_ascii_case(text));
    let unknown =
        || error!(InvalidInput, "{:?} is not a row kind: use +I, -U, +U or -D", String::from_utf8_lossy(text));
    position.map(|position| RowKind::ALL[position]).ok_or_else(unknown)
}
