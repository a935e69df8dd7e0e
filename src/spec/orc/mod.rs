//! ORC's bytes, as far as data files and manifests share them, and manifests in ORC.

pub(crate) mod compression;
#[cfg(feature = "data")]
mod lzo;
mod protobuf;
mod read;
pub(crate) mod runs;
pub(crate) mod structure;
#[cfg(feature = "data")]
mod write;

pub(crate) use self::read::for_each_value;
#[cfg(feature = "data")]
pub(crate) use self::write::from_avro;
