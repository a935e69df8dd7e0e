//! A table at one snapshot: its schema, typed options and live files, and the gate that refuses the rest.

pub(crate) mod config;
pub(crate) mod evolution;
pub(crate) mod file_list;
pub(crate) mod folders;
pub(crate) mod gate;
pub(crate) mod horizon;
pub(crate) mod info;
pub(crate) mod java_heap;
pub(crate) mod layout;
mod live_files;
pub(crate) mod load;
pub(crate) mod named_partitions;
pub(crate) mod record_expiry;
pub(crate) mod replay;
pub(crate) mod sections;
pub(crate) mod state;
pub(crate) mod ties;
pub(crate) mod time_zone;
pub(crate) mod validation;

pub(crate) use config::TableSchema;
pub(crate) use state::{Bucket, FilesByName, LiveFile, TableState, VectorPlace};
