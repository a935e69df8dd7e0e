//! Data files: Paimon's records out of Parquet, ORC and Avro, and into Parquet.

mod avro;
mod columns;
mod context;
mod layout;
mod memory;
mod orc;
mod parquet;
mod reader;
mod statistics;
mod stored;
mod window;
mod writer;

pub(crate) use context::ReadContext;
pub(crate) use memory::{MemoryBudget, Reservation};
#[cfg(target_arch = "wasm32")]
pub(crate) use parquet::{ParquetReader, infer::infer_fields};
pub(crate) use reader::DataFileReader;
pub(crate) use writer::{Destination, RollingWriter, WriteSettings};
