//! Paimon's formats: snapshots, schemas, Avro manifests, BinaryRow and paths. Nothing here does IO or uses Arrow.

pub(crate) mod avro;
pub(crate) mod binary_row;
pub(crate) mod calendar;
pub(crate) mod cast;
pub(crate) mod codec;
pub(crate) mod column_list;
pub(crate) mod cursor;
pub(crate) mod datum;
#[cfg(feature = "data")]
pub(crate) mod deletion_vector;
pub(crate) mod external;
pub(crate) mod file_format;
pub(crate) mod float_text;
pub(crate) mod index_manifest;
pub(crate) mod java_hash;
pub(crate) mod java_text;
pub(crate) mod journal;
pub(crate) mod jvm;
pub(crate) mod limits;
pub(crate) mod literal;
pub(crate) mod manifest;
pub(crate) mod manifest_list;
pub(crate) mod paths;
#[cfg(feature = "data")]
pub(crate) mod roaring;
pub(crate) mod schema;
pub(crate) mod snapshot;
pub(crate) mod stats;
pub(crate) mod tag;
pub(crate) mod tagged_json;
pub(crate) mod time_format;
pub(crate) mod type_text;
pub(crate) mod types;
mod versioned;
pub(crate) mod zone;
