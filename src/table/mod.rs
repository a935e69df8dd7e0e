//! A table at one snapshot: its schema, typed options and live files, and the gate that refuses the rest.

pub(crate) mod gate;
pub(crate) mod info;
pub(crate) mod load;
mod locate;
pub(crate) mod options;
pub(crate) mod sections;
pub(crate) mod state;

pub(crate) use state::{Bucket, LiveFile, TableState};
