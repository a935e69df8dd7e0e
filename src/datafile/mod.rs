//! Data files: Paimon's records out of Parquet, ORC and Avro, and into Parquet.

mod avro;
mod blob;
mod bounds_rule;
mod columns;
mod context;
mod index;
mod layout;
mod names;
mod orc;
pub(crate) mod orc_text;
mod packs;
mod parquet;
mod reader;
mod statistics;
mod stored;
mod window;
mod writer;

pub(crate) use crate::memory::{MemoryBudget, Reservation};
pub(crate) use blob::BlobReader;
pub(crate) use columns::{ColumnReader, UNKNOWN_ROW_COUNT};
pub(crate) use context::{Pushdown, ReadContext};
pub(crate) use index::may_hold as index_may_hold;
pub(crate) use layout::{inner_field_ids, system_fields};
pub(crate) use packs::take_resolved;
pub(crate) use parquet::{GroupIndex, ParquetWriter, Stretch, WriterOptions};
pub(crate) use reader::{DataFileReader, Projection};
pub(crate) use writer::{CopySource, Destination, FileSizes, RollingWriter, WriteSettings};
