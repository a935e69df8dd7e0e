//! Data files: Paimon's records in and out of Parquet.

mod layout;
mod memory;
mod parquet;
mod reader;
mod statistics;
mod writer;

pub(crate) use memory::{MemoryBudget, Reservation};
pub(crate) use parquet::ReadContext;
#[cfg(target_arch = "wasm32")]
pub(crate) use parquet::{ParquetReader, infer::infer_fields};
pub(crate) use reader::DataFileReader;
pub(crate) use writer::{Destination, RollingWriter, WriteSettings};
