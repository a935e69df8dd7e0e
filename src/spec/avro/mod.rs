//! As much of Avro as manifests and data files need.

mod container;
mod decode;
pub(crate) mod encode;
mod record;

pub(crate) use container::{Codec, for_each_value, write_counted_records, write_records};
#[cfg(feature = "data")]
pub(crate) use container::{Container, write_file};
pub(crate) use decode::{Shape, Value, blocks, sized_bytes};
pub(crate) use encode::Encoder;
pub(crate) use record::{FromRecord, Record};
