//! Turns a leaf's stored values into its column's layout.

use arrow_array::ArrayRef;
use arrow_buffer::NullBuffer;
use parquet::basic::{ConvertedType, LogicalType, TimeUnit, Type as Physical};
use parquet::schema::types::{BasicTypeInfo, Type};

use super::values::{Values, Width};
use crate::column::build::{self, Primitive};
use crate::column::datum_at;
use crate::column::{Layout, nanos_per_unit};
use crate::datafile::parquet::int96;
use crate::datafile::stored::{column, counted_in, spread, spread_ends, spread_with, too_large};
use crate::error::{Result, error};

use crate::spec::cursor::big_endian_i128;
use crate::spec::datum::Datum;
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
    pub(super) fn choose(kind: &Kind, stored: &Type) -> Option<Self> {
        let &Type::PrimitiveType { ref basic_info, physical_type: physical, type_length, scale, .. } = stored else {
            return None;
        };
        let converted = basic_info.converted_type();
        let has_other_scale = |own: u8| converted == ConvertedType::DECIMAL && scale != i32::from(own);
        let is_unsigned = matches!(converted, ConvertedType::UINT_32 | ConvertedType::UINT_64);
        let rule = match (kind, Layout::of(kind), physical) {
            (Kind::Decimal { scale, .. }, ..) if has_other_scale(*scale) => return None,
            (Kind::Decimal { scale: 0, .. }, _, Physical::INT32 | Physical::INT64) if is_unsigned => {
                Rule::Other(Change::DecimalFromUnsigned)
            }
            (Kind::Time(_), _, Physical::INT64) => {
                Rule::Other(Change::TimeFromInt64(1_000_000 / time_unit(basic_info)?))
            }
            (Kind::Decimal { .. }, _, Physical::INT32) => Rule::Other(Change::DecimalFromInt32),
            (Kind::Decimal { .. }, _, Physical::INT64) => Rule::Other(Change::DecimalFromInt64),
            (Kind::Decimal { .. }, _, Physical::BYTE_ARRAY | Physical::FIXED_LEN_BYTE_ARRAY) => {
                Rule::Other(Change::DecimalFromBytes)
            }
            (Kind::Timestamp { precision, .. }, _, Physical::INT96) => {
                Rule::Other(Change::Timestamp(None, nanos_per_unit(*precision)))
            }
            (Kind::Timestamp { precision, .. }, layout, Physical::INT64) => {
                let unit = nanos_per_unit(*precision);
                match timestamp_unit(basic_info).map_or(unit, i128::from) {
                    same if same == unit && layout == Layout::Int64 => Rule::Int64,
                    other => Rule::Other(Change::Timestamp(Some(other), unit)),
                }
            }
            (Kind::TinyInt | Kind::SmallInt | Kind::Int, _, Physical::INT64) => Rule::Other(Change::Int32FromInt64),
            (_, Layout::Boolean, Physical::BOOLEAN) => Rule::Other(Change::Boolean),
            (_, Layout::Int32, Physical::INT32) => Rule::Int32,
            (_, Layout::Int64, Physical::INT64) => Rule::Int64,
            (_, Layout::Float32, Physical::FLOAT) => Rule::Float,
            (_, Layout::Float32, Physical::DOUBLE) => Rule::Other(Change::FloatFromDouble),
            (_, Layout::Float64, Physical::DOUBLE) => Rule::Double,
            (_, Layout::Bytes, Physical::BYTE_ARRAY | Physical::FIXED_LEN_BYTE_ARRAY) => Rule::Bytes,
            _ => return None,
        };
        let width = match physical {
            Physical::BOOLEAN => Width::Bit,
            Physical::INT32 | Physical::FLOAT => Width::Fixed(4),
            Physical::INT64 | Physical::DOUBLE => Width::Fixed(8),
            Physical::INT96 => Width::Fixed(12),
            Physical::BYTE_ARRAY => Width::Variable,
            Physical::FIXED_LEN_BYTE_ARRAY => Width::Fixed(usize::try_from(type_length).ok().filter(|n| *n > 0)?),
        };
        Some(Self { width, rule })
    }

    /// One value in the form in which statistics hold it; `None` if it has been cut short, or does not fit.
    pub(super) fn datum(self, kind: &Kind, bytes: &[u8]) -> Option<Datum> {
        let values = Values { data: bytes.to_vec(), ends: vec![bytes.len()] };
        let is_whole = self.width.bytes().is_none_or(|width| width == bytes.len());
        Some(datum_at(kind, &is_whole.then(|| self.apply(values, None))?.ok()?, 0))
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
                    None => data.as_chunks().0.iter().map(int96::to_nanos).collect(),
                };
                counted_in(unit, nanos, nulls)?
            }
        })
    }
}

/// The nanoseconds in a unit of a TIME that is stored as INT64. Older files have only a converted type.
fn time_unit(info: &BasicTypeInfo) -> Option<i64> {
    match (info.logical_type_ref(), info.converted_type()) {
        (Some(LogicalType::Time(time)), _) if time.unit == TimeUnit::NANOS => Some(1),
        (_, ConvertedType::TIME_MICROS) => Some(1000),
        _ => None,
    }
}

/// The nanoseconds in a unit of a TIMESTAMP. The crate derives the converted type wherever one exists.
fn timestamp_unit(info: &BasicTypeInfo) -> Option<i64> {
    match (info.logical_type_ref(), info.converted_type()) {
        (Some(LogicalType::Timestamp(timestamp)), _) if timestamp.unit == TimeUnit::NANOS => Some(1),
        (_, ConvertedType::TIMESTAMP_MICROS) => Some(1000),
        (_, ConvertedType::TIMESTAMP_MILLIS) => Some(1_000_000),
        _ => None,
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
