//! A table at one snapshot: its schema, typed options and live files, and the gate that refuses the rest.

pub(crate) mod aggregate_options;
pub(crate) mod change_rules;
pub(crate) mod evolution;
pub(crate) mod file_list;
pub(crate) mod folders;
pub(crate) mod gate;
pub(crate) mod ids;
pub(crate) mod index_options;
pub(crate) mod info;
pub(crate) mod java_heap;
pub(crate) mod layout;
mod live_files;
pub(crate) mod load;
mod locate;
pub(crate) mod merge_options;
mod older_names;
pub(crate) mod options;
#[cfg(feature = "data")]
pub(crate) mod parquet_options;
pub(crate) mod record_expiry;
pub(crate) mod replay;
pub(crate) mod sections;
pub(crate) mod state;
pub(crate) mod ties;
pub(crate) mod time_zone;
pub(crate) mod validation;

pub(crate) use state::{Bucket, LiveFile, TableState, VectorPlace};
