//! As much of Avro's container files as manifests need.

mod container;
mod decode;
pub(crate) mod encode;
mod record;

pub(crate) use container::{Codec, read_records, write_records};
pub(crate) use encode::Encoder;
pub(crate) use record::Record;
