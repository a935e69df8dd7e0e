//! As much of Avro as manifests and data files need.

mod container;
mod decode;
pub(crate) mod encode;
mod record;

pub(crate) use container::{Codec, for_each_record, read_records, write_counted_records, write_records};
pub(crate) use decode::{Shape, blocks, sized_bytes};
pub(crate) use encode::Encoder;
pub(crate) use record::{FromRecord, Record};
