//! A message's files as the rows that Java serializes them to. Fields go by position.

use crate::error::{Result, error};
use crate::spec::binary_row::{BinaryRow, decode_row, encode_row};
use crate::spec::datum::Datum;
use crate::spec::index_manifest::{GlobalIndexMeta, IndexFileMeta, VectorRange};
use crate::spec::limits::IMPLAUSIBLE_COUNT;
use crate::spec::manifest::DataFileMeta;
use crate::spec::stats::Stats;
use crate::spec::types::{Field, Kind, UNBOUNDED};

/// The version from which a data file has its last field.
pub(super) const SEQUENCES_SINCE: u32 = 13;

pub(super) trait JavaRow: Part {
    fn fields(_version: u32) -> Vec<Field> {
        Self::kind().row_fields().unwrap_or_default().to_vec()
    }

    fn decode(row: &[u8], version: u32) -> Result<Self> {
        Self::from_datum(Datum::List(decode_row(row, &Self::fields(version), true)?))
    }

    fn encode(&self, version: u32) -> Vec<u8> {
        let fields = Self::fields(version);
        encode_row(&fields, &self.to_datum().items()[..fields.len()])
    }
}

impl JavaRow for IndexFileMeta {}

impl JavaRow for DataFileMeta {
    fn fields(version: u32) -> Vec<Field> {
        let mut fields = Self::kind().row_fields().unwrap_or_default().to_vec();
        fields.truncate(fields.len() - usize::from(version < SEQUENCES_SINCE));
        fields
    }
}

/// A value in a row. A TINYINT's slot equals that of a small INT, and a timestamp's that of a BIGINT.
pub(super) trait Part: Sized {
    fn kind() -> Kind;
    fn to_datum(&self) -> Datum;
    fn from_datum(value: Datum) -> Result<Self>;
}

macro_rules! row {
    ($type:ty: $($field:ident),* $(,)?) => {
        impl Part for $type {
            fn kind() -> Kind {
                fn kind_of<T: Part>(_: fn(&$type) -> &T) -> Kind {
                    T::kind()
                }
                Kind::Row(vec![$(Field::new(0, stringify!($field), kind_of(|row| &row.$field).not_null())),*])
            }

            fn to_datum(&self) -> Datum {
                Datum::List(vec![$(self.$field.to_datum()),*])
            }

            fn from_datum(value: Datum) -> Result<Self> {
                let mut parts = value.into_items().into_iter();
                let mut next = || parts.next().unwrap_or(Datum::Null);
                Ok(Self { $($field: Part::from_datum(next()).map_err(|cause| cause.at(stringify!($field)))?),* })
            }
        }
    };
}

row!(Stats: min_values, max_values, null_counts);
row!(VectorRange: data_file, offset, length, cardinality);
row!(GlobalIndexMeta: first_row_id, last_row_id, field_id, extra_field_ids, index_meta, source_meta);
row!(IndexFileMeta: index_type, file_name, file_size, row_count, vectors, external_path, global_index);
row!(DataFileMeta:
    file_name, file_size, row_count, min_key, max_key, key_stats, value_stats, min_sequence_number,
    max_sequence_number, schema_id, level, extra_files, creation_time, delete_row_count, embedded_file_index,
    file_source, value_stats_cols, external_path, first_row_id, write_cols, write_cols_sequences,
);

macro_rules! plain {
    ($type:ty, $kind:expr, $variant:ident, $to:expr, $from:expr) => {
        impl Part for $type {
            fn kind() -> Kind {
                $kind
            }

            fn to_datum(&self) -> Datum {
                Datum::$variant(($to as fn(&Self) -> _)(self))
            }

            fn from_datum(value: Datum) -> Result<Self> {
                let found = if let Datum::$variant(value) = value { ($from)(value) } else { None };
                found.ok_or_else(|| error!(Corrupt, "it is missing or out of range"))
            }
        }
    };
}

const BYTES: Kind = Kind::VarBinary(UNBOUNDED);

plain!(i64, Kind::BigInt, Int, |number| *number, Some);
plain!(i32, Kind::Int, Int, |number| i64::from(*number), |number| i32::try_from(number).ok());
plain!(u64, Kind::BigInt, Int, |count| *count as i64, |count| u64::try_from(count)
    .ok()
    .filter(|n| *n < IMPLAUSIBLE_COUNT));
plain!(String, BYTES, Bytes, |text| text.clone().into_bytes(), |bytes| String::from_utf8(bytes).ok());
plain!(BinaryRow, BYTES, Bytes, |row| row.0.clone(), |bytes| Some(BinaryRow(bytes)));
plain!(Box<[u8]>, BYTES, Bytes, |bytes| bytes.to_vec(), |bytes: Vec<u8>| Some(bytes.into()));

impl<T: Part> Part for Option<T> {
    fn kind() -> Kind {
        T::kind()
    }

    fn to_datum(&self) -> Datum {
        self.as_ref().map_or(Datum::Null, T::to_datum)
    }

    fn from_datum(value: Datum) -> Result<Self> {
        (!value.is_null()).then(|| T::from_datum(value)).transpose()
    }
}

impl<T: Part> Part for Vec<T> {
    fn kind() -> Kind {
        Kind::Array(T::kind().not_null().into())
    }

    fn to_datum(&self) -> Datum {
        Datum::List(self.iter().map(T::to_datum).collect())
    }

    fn from_datum(value: Datum) -> Result<Self> {
        value.into_items().into_iter().map(T::from_datum).collect()
    }
}
