//! Turns a leaf's stored values into its column's layout.

use arrow_array::ArrayRef;
use arrow_buffer::NullBuffer;

use super::values::{Values, Width};
use crate::column::build::{self, Primitive};
use crate::column::{Layout, nanos_per_unit};
use crate::datafile::parquet::EPOCH_JULIAN_DAY;
use crate::datafile::parquet::schema::{Meaning, Node, Physical, Unit};
use crate::datafile::stored::{column, counted_in, spread, spread_ends, spread_with, too_large};
use crate::error::{Result, error};
use crate::spec::calendar::NANOS_PER_DAY;
use crate::spec::cursor::big_endian_i128;
use crate::spec::types::Kind;

#[derive(Clone, Copy)]
pub(super) struct Conversion {
    pub(super) width: Width,
    rule: Rule,
}

#[derive(Clone, Copy)]
enum Rule {
    Int32,
    Int64,
    Float,
    Double,
    Bytes,
    Other(Change),
}

/// For values that are not stored as their column holds them.
#[derive(Clone, Copy)]
enum Change {
    Boolean,
    Int32FromInt64,
    FloatFromDouble,
    DecimalFromInt32,
    DecimalFromInt64,
    DecimalFromBytes,
    /// This and the next are only for files from elsewhere.
    DecimalFromUnsigned,
    /// With the stored units in a millisecond.
    TimeFromInt64(i64),
    /// With the nanoseconds in a stored unit, or `None` for INT96; and in the column's unit.
    Timestamp(Option<i128>, i128),
}

impl Conversion {
    /// `None` if the stored type cannot hold such a column.
    pub(super) fn choose(kind: &Kind, stored: &Node) -> Option<Self> {
        let (physical, meaning) = (stored.physical?, stored.meaning);
        let has_other_scale = |own: u8| matches!(meaning, Meaning::Decimal { scale, .. } if scale != i64::from(own));
        let is_unsigned = matches!(meaning, Meaning::Integer { bits: 32.., signed: false });
        let rule = match (kind, Layout::of(kind), physical) {
            (Kind::Decimal { scale, .. }, ..) if has_other_scale(*scale) => return None,
            (Kind::Decimal { scale: 0, .. }, _, Physical::Int32 | Physical::Int64) if is_unsigned => {
                Rule::Other(Change::DecimalFromUnsigned)
            }
            (Kind::Time(_), _, Physical::Int64) => match meaning {
                Meaning::Time(unit) => Rule::Other(Change::TimeFromInt64(Unit::Millis.nanos() / unit.nanos())),
                _ => return None,
            },
            (Kind::Decimal { .. }, _, Physical::Int32) => Rule::Other(Change::DecimalFromInt32),
            (Kind::Decimal { .. }, _, Physical::Int64) => Rule::Other(Change::DecimalFromInt64),
            (Kind::Decimal { .. }, _, Physical::Bytes | Physical::FixedBytes(_)) => {
                Rule::Other(Change::DecimalFromBytes)
            }
            (Kind::Timestamp { precision, .. }, _, Physical::Int96) => {
                Rule::Other(Change::Timestamp(None, nanos_per_unit(*precision)))
            }
            (Kind::Timestamp { precision, .. }, layout, Physical::Int64) => {
                let unit = nanos_per_unit(*precision);
                let stored_unit =
                    if let Meaning::Timestamp { unit, .. } = meaning { unit.nanos().into() } else { unit };
                match stored_unit {
                    same if same == unit && layout == Layout::Int64 => Rule::Int64,
                    other => Rule::Other(Change::Timestamp(Some(other), unit)),
                }
            }
            (Kind::TinyInt | Kind::SmallInt | Kind::Int, _, Physical::Int64) => Rule::Other(Change::Int32FromInt64),
            (_, Layout::Boolean, Physical::Boolean) => Rule::Other(Change::Boolean),
            (_, Layout::Int32, Physical::Int32) => Rule::Int32,
            (_, Layout::Int64, Physical::Int64) => Rule::Int64,
            (_, Layout::Float32, Physical::Float) => Rule::Float,
            (_, Layout::Float32, Physical::Double) => Rule::Other(Change::FloatFromDouble),
            (_, Layout::Float64, Physical::Double) => Rule::Double,
            (_, Layout::Bytes, Physical::Bytes | Physical::FixedBytes(_)) => Rule::Bytes,
            _ => return None,
        };
        let width = match physical {
            Physical::Boolean => Width::Bit,
            Physical::Int32 | Physical::Float => Width::Fixed(4),
            Physical::Int64 | Physical::Double => Width::Fixed(8),
            Physical::Int96 => Width::Fixed(12),
            Physical::Bytes => Width::Variable,
            Physical::FixedBytes(length) => Width::Fixed(usize::try_from(length as i32).ok().filter(|n| *n > 0)?),
        };
        Some(Self { width, rule })
    }

    /// `values` has one for each row that `nulls` leaves valid.
    pub(super) fn apply(self, mut values: Values, nulls: Option<NullBuffer>) -> Result<ArrayRef> {
        match self.rule {
            Rule::Int32 => Ok(as_stored(&values.data, nulls, i32::from_le_bytes)),
            Rule::Int64 => Ok(as_stored(&values.data, nulls, i64::from_le_bytes)),
            Rule::Float => Ok(as_stored(&values.data, nulls, f32::from_le_bytes)),
            Rule::Double => Ok(as_stored(&values.data, nulls, f64::from_le_bytes)),
            Rule::Bytes => {
                values.mark_ends(self.width);
                build::bytes(&spread_ends(values.ends, &nulls), values.data, nulls)
            }
            Rule::Other(change) => change.apply(self.width, values, nulls),
        }
    }
}

impl Change {
    fn apply(self, width: Width, mut values: Values, nulls: Option<NullBuffer>) -> Result<ArrayRef> {
        let data = &values.data;
        let words = || data.as_chunks().0.iter().map(|bytes| i64::from_le_bytes(*bytes));
        let half_words = || data.as_chunks().0.iter().map(|bytes| i32::from_le_bytes(*bytes));
        Ok(match self {
            Self::Boolean => build::booleans(&spread(data.iter().map(|byte| *byte != 0).collect(), &nulls), nulls),
            Self::FloatFromDouble => column(words().map(|bits| f64::from_bits(bits as u64) as f32).collect(), nulls),
            Self::Int32FromInt64 => {
                let narrow: Result<_, _> = words().map(i32::try_from).collect();
                column(narrow.map_err(|_| too_large())?, nulls)
            }
            Self::TimeFromInt64(units) => {
                let millis = words().map(|time| i32::try_from(time / units).ok().filter(|_| time % units == 0));
                column(
                    millis
                        .collect::<Option<_>>()
                        .ok_or_else(|| error!(Corrupt, "a time is finer than a millisecond"))?,
                    nulls,
                )
            }
            Self::DecimalFromUnsigned if width == Width::Fixed(4) => {
                column(half_words().map(|n| i128::from(n as u32)).collect(), nulls)
            }
            Self::DecimalFromUnsigned => column(words().map(|number| i128::from(number as u64)).collect(), nulls),
            Self::DecimalFromInt32 => column(half_words().map(i128::from).collect(), nulls),
            Self::DecimalFromInt64 => column(words().map(i128::from).collect(), nulls),
            Self::DecimalFromBytes => {
                values.mark_ends(width);
                column((0..values.ends.len()).map(|i| big_endian_i128(values.value(i))).collect::<Result<_>>()?, nulls)
            }
            Self::Timestamp(stored_unit, unit) => {
                let nanos: Vec<i128> = match stored_unit {
                    Some(stored_unit) => words().map(|count| i128::from(count) * stored_unit).collect(),
                    None => data.as_chunks().0.iter().map(int96_nanos).collect(),
                };
                counted_in(unit, nanos, nulls)?
            }
        })
    }
}

fn as_stored<T: Primitive, const N: usize>(
    data: &[u8],
    nulls: Option<NullBuffer>,
    read: impl Fn([u8; N]) -> T,
) -> ArrayRef {
    let dense = data.as_chunks().0;
    let values = match &nulls {
        Some(nulls) => spread_with(dense, nulls, read),
        None => dense.iter().map(|bytes| read(*bytes)).collect(),
    };
    build::primitives(values, nulls)
}

fn int96_nanos(bytes: &[u8; 12]) -> i128 {
    let [nanos_of_day @ .., a, b, c, d] = *bytes;
    let days = i128::from(i32::from_le_bytes([a, b, c, d])) - EPOCH_JULIAN_DAY;
    days * NANOS_PER_DAY + i128::from(i64::from_le_bytes(nanos_of_day))
}
