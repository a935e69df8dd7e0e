//! Which layout holds which type.

use crate::spec::types::{DataType, Field, Kind, VARIANT_PARTS};

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Layout<'a> {
    Boolean,
    /// Also TINYINT, SMALLINT, a DATE's days and a TIME's milliseconds.
    Int32,
    /// Also timestamps up to precision 6; see [`nanos_per_unit`].
    Int64,
    /// Unscaled decimals, and the nanoseconds of timestamps above precision 6, whose years do not fit 64 bits.
    Int128,
    Float32,
    Float64,
    /// Binary values and text. Text is not checked for valid UTF-8, so that a compaction keeps its bytes as they are.
    Bytes,
    List(&'a DataType),
    /// A list of structs of key and value.
    Entries([&'a DataType; 2]),
    Struct(&'a [Field]),
}

impl<'a> Layout<'a> {
    pub(crate) fn of(kind: &'a Kind) -> Self {
        match kind {
            Kind::Boolean => Self::Boolean,
            Kind::TinyInt | Kind::SmallInt | Kind::Int | Kind::Date | Kind::Time(_) => Self::Int32,
            Kind::BigInt | Kind::Timestamp { precision: ..=6, .. } => Self::Int64,
            Kind::Decimal { .. } | Kind::Timestamp { .. } => Self::Int128,
            Kind::Float => Self::Float32,
            Kind::Double => Self::Float64,
            Kind::Array(element) | Kind::Vector(element, _) => Self::List(element),
            Kind::Row(fields) => Self::Struct(fields),
            Kind::Variant => Self::Struct(&*VARIANT_PARTS),
            _ => kind.entry_types().map_or(Self::Bytes, Self::Entries),
        }
    }
}

/// The unit that a timestamp of this precision is counted in, in memory as on disk.
pub(crate) fn nanos_per_unit(precision: u8) -> i128 {
    match precision {
        ..=3 => 1_000_000,
        4..=6 => 1000,
        _ => 1,
    }
}
