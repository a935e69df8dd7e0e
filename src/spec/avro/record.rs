//! Takes a decoded record apart by field name, as Java does.

use super::decode::Value;
use crate::error::{Error, Result, error};
use crate::spec::binary_row::BinaryRow;
use crate::spec::limits::IMPLAUSIBLE_COUNT;

pub(crate) struct Record<'a> {
    fields: Vec<(&'a str, Value<'a>)>,
    /// Fields are mostly taken in the order that they are stored in.
    next: usize,
}

impl<'a> Record<'a> {
    /// A field that `read` leaves behind is refused unless it is null: a rewrite would lose it.
    pub(crate) fn read<T>(value: Value<'a>, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let mut record = Self::of(value)?;
        let result = read(&mut record)?;
        match record.fields.iter().find(|(_, value)| !matches!(value, Value::Null)) {
            Some((name, _)) => Err(error!(Unsupported, "the manifest field {name:?} is not supported")),
            None => Ok(result),
        }
    }

    /// For a record of which only some fields matter.
    pub(crate) fn of(value: Value<'a>) -> Result<Self> {
        if let Value::Record(fields) = value { Ok(Self { fields, next: 0 }) } else { Err(wrong_type()) }
    }

    /// An absent field reads as null.
    pub(crate) fn take<T: FromAvro>(&mut self, name: &str) -> Result<T> {
        T::from_avro(self.take_value(name)).map_err(|cause| cause.at(name))
    }

    pub(crate) fn take_record<T>(&mut self, name: &str, read: fn(&mut Self) -> Result<T>) -> Result<T> {
        Self::read(self.take_value(name), read).map_err(|cause| cause.at(name))
    }

    pub(crate) fn take_value(&mut self, name: &str) -> Value<'a> {
        let is_named = |(found, _): &(&str, Value)| *found == name;
        let guess = self.fields.get(self.next).is_some_and(is_named).then_some(self.next);
        let Some(at) = guess.or_else(|| self.fields.iter().position(is_named)) else { return Value::Null };
        self.next = at + 1;
        std::mem::replace(&mut self.fields[at].1, Value::Null)
    }
}

pub(crate) trait FromAvro: Sized {
    fn from_avro(value: Value) -> Result<Self>;
}

/// A record inside an array or a union.
pub(crate) trait FromRecord: Sized {
    fn from_record(record: &mut Record) -> Result<Self>;
}

impl<T: FromRecord> FromAvro for T {
    fn from_avro(value: Value) -> Result<Self> {
        Record::read(value, T::from_record)
    }
}

fn wrong_type() -> Error {
    error!(Corrupt, "missing, or of the wrong type")
}

impl FromAvro for i64 {
    fn from_avro(value: Value) -> Result<Self> {
        if let Value::Integer(number) = value { Ok(number) } else { Err(wrong_type()) }
    }
}

impl FromAvro for bool {
    fn from_avro(value: Value) -> Result<Self> {
        if let Value::Boolean(flag) = value { Ok(flag) } else { Err(wrong_type()) }
    }
}

impl FromAvro for i32 {
    fn from_avro(value: Value) -> Result<Self> {
        i64::from_avro(value)?.try_into().map_err(|_| wrong_type())
    }
}

/// A size or count.
impl FromAvro for u64 {
    fn from_avro(value: Value) -> Result<Self> {
        match i64::from_avro(value)? {
            number if (number as u64) < IMPLAUSIBLE_COUNT => Ok(number as u64),
            number => Err(error!(Corrupt, "{number} is not a plausible size or count")),
        }
    }
}

impl FromAvro for Box<[u8]> {
    fn from_avro(value: Value) -> Result<Self> {
        if let Value::Bytes(bytes) = value { Ok(bytes.into()) } else { Err(wrong_type()) }
    }
}

impl FromAvro for BinaryRow {
    fn from_avro(value: Value) -> Result<Self> {
        Box::from_avro(value).map(|bytes: Box<[u8]>| Self(bytes.into()))
    }
}

impl FromAvro for String {
    fn from_avro(value: Value) -> Result<Self> {
        Self::from_utf8(BinaryRow::from_avro(value)?.0).map_err(|_| error!(Corrupt, "not valid UTF-8"))
    }
}

impl<T: FromAvro> FromAvro for Option<T> {
    fn from_avro(value: Value) -> Result<Self> {
        if let Value::Null = value { Ok(None) } else { T::from_avro(value).map(Some) }
    }
}

impl<T: FromAvro> FromAvro for Vec<T> {
    fn from_avro(value: Value) -> Result<Self> {
        if let Value::Array(items) = value { items.into_iter().map(T::from_avro).collect() } else { Err(wrong_type()) }
    }
}
