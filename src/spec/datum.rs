//! A single value, as keys, partitions, statistics, casts and the aggregates of collections use. The merge itself works
//! on whole columns.

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};

pub(crate) const NANOS_PER_MILLI: i128 = 1_000_000;

#[derive(Debug, Clone)]
pub(crate) enum Datum {
    Null,
    Boolean(bool),
    /// Any integer; a DATE's days; a TIME's milliseconds.
    Int(i64),
    Float(f32),
    Double(f64),
    /// The unscaled value. The column's type gives the scale.
    Decimal(i128),
    /// Nanoseconds since 1970.
    Timestamp(i128),
    /// Binary values and text, since Java's strings need not be valid UTF-8.
    Bytes(Vec<u8>),
    /// An ARRAY's elements, a ROW's fields, or a MAP's entries, each a list of key and value.
    List(Vec<Datum>),
}

/// Bits that order as Java orders doubles: -0.0 below 0.0, and every NaN equal and greatest.
#[inline]
pub(crate) fn ordered_bits(value: f64) -> u64 {
    let bits = value.to_bits();
    match bits >> 63 {
        _ if value.is_nan() => u64::MAX,
        0 => bits | 1 << 63,
        _ => !bits,
    }
}

/// Java's order, for values of one type.
impl Ord for Datum {
    fn cmp(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Self::Boolean(a), Self::Boolean(b)) => a.cmp(b),
            (Self::Int(a), Self::Int(b)) => a.cmp(b),
            (Self::Float(a), Self::Float(b)) => ordered_bits((*a).into()).cmp(&ordered_bits((*b).into())),
            (Self::Double(a), Self::Double(b)) => ordered_bits(*a).cmp(&ordered_bits(*b)),
            (Self::Decimal(a), Self::Decimal(b)) | (Self::Timestamp(a), Self::Timestamp(b)) => a.cmp(b),
            (Self::Bytes(a), Self::Bytes(b)) => a.cmp(b),
            (Self::List(a), Self::List(b)) => a.cmp(b),
            _ => other.is_null().cmp(&self.is_null()),
        }
    }
}

impl PartialOrd for Datum {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Datum {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Datum {}

/// It agrees with equality among the values of one type.
impl Hash for Datum {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        match self {
            Self::Null => {}
            Self::Boolean(value) => value.hash(hasher),
            Self::Int(value) => value.hash(hasher),
            Self::Float(value) => ordered_bits((*value).into()).hash(hasher),
            Self::Double(value) => ordered_bits(*value).hash(hasher),
            Self::Decimal(value) | Self::Timestamp(value) => value.hash(hasher),
            Self::Bytes(bytes) => bytes.hash(hasher),
            Self::List(items) => items.hash(hasher),
        }
    }
}

impl Datum {
    pub(crate) fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    /// The items of a list. Any other value has none.
    pub(crate) fn items(&self) -> &[Datum] {
        if let Self::List(items) = self { items } else { &[] }
    }

    pub(crate) fn into_items(self) -> Vec<Datum> {
        if let Self::List(items) = self { items } else { Vec::new() }
    }

    /// An item of a list, or null if there is no such item.
    pub(crate) fn item(&self, index: usize) -> &Datum {
        self.items().get(index).unwrap_or(&Self::Null)
    }

    /// The bytes of a binary value or text. Any other value has none.
    pub(crate) fn bytes(&self) -> &[u8] {
        if let Self::Bytes(bytes) = self { bytes } else { &[] }
    }

    pub(crate) fn is_nan(&self) -> bool {
        matches!(self, Self::Float(value) if value.is_nan()) || matches!(self, Self::Double(value) if value.is_nan())
    }
}
