//! Columns in memory: Arrow arrays of the few layouts that hold all of Paimon's types.
//!
//! Kernels are written once for each layout rather than each type. Arrow's own logical types appear only in `export`.

pub(crate) mod build;
pub(crate) mod bytes;
pub(crate) mod digest;
pub(crate) mod export;
mod gather;
pub(crate) mod json;
mod layout;
mod records;
mod variant_json;
mod view;

pub(crate) use gather::gather;
pub(crate) use layout::{Layout, nanos_per_unit};
pub(crate) use records::{Records, RowKind, RowRef, bytes_of};
pub(crate) use view::{Bits, View, datum_at, item_range};
