//! VARIANT values, in Parquet's encoding. A compaction copies their bytes, unless they have been shredded.

mod decode;
mod encode;

use std::borrow::Cow;

pub(crate) use self::decode::Names;
use crate::error::{Result, error};

#[derive(Debug, PartialEq)]
pub(crate) enum Variant<'a> {
    /// The number of its type, and its little-endian bytes. Those of text and binary values lack their length.
    Primitive(u8, Cow<'a, [u8]>),
    Array(Vec<Variant<'a>>),
    Object(Vec<(Cow<'a, str>, Variant<'a>)>),
}

/// The numbers of the primitive types.
pub(crate) mod types {
    pub(crate) const NULL: u8 = 0;
    pub(crate) const TRUE: u8 = 1;
    pub(crate) const FALSE: u8 = 2;
    pub(crate) const INT8: u8 = 3;
    pub(crate) const INT64: u8 = 6;
    pub(crate) const DOUBLE: u8 = 7;
    pub(crate) const DECIMAL4: u8 = 8;
    pub(crate) const DECIMAL16: u8 = 10;
    pub(crate) const DATE: u8 = 11;
    pub(crate) const INSTANT_MICROS: u8 = 12;
    pub(crate) const TIMESTAMP_MICROS: u8 = 13;
    pub(crate) const FLOAT: u8 = 14;
    pub(crate) const BINARY: u8 = 15;
    pub(crate) const TEXT: u8 = 16;
    pub(crate) const TIME_MICROS: u8 = 17;
    pub(crate) const INSTANT_NANOS: u8 = 18;
    pub(crate) const TIMESTAMP_NANOS: u8 = 19;
    pub(crate) const UUID: u8 = 20;
}

/// What the low two bits of a value's first byte say.
const PRIMITIVE: u8 = 0;
const SHORT_TEXT: u8 = 1;
const OBJECT: u8 = 2;
const ARRAY: u8 = 3;
const VERSION: u8 = 1;

impl<'a> Variant<'a> {
    pub(crate) fn primitive(of_type: u8, bytes: &[u8]) -> Self {
        Self::Primitive(of_type, bytes.to_vec().into())
    }

    pub(crate) fn boolean(flag: bool) -> Self {
        Self::primitive(if flag { types::TRUE } else { types::FALSE }, &[])
    }

    /// In the narrowest type that holds it, as Java has it.
    pub(crate) fn integer(number: i64) -> Self {
        let bits = 65 - if number < 0 { number.leading_ones() } else { number.leading_zeros() };
        let width = bits.div_ceil(8).next_power_of_two();
        Self::primitive(types::INT8 + width.ilog2() as u8, &number.to_le_bytes()[..width as usize])
    }

    /// Of at most 38 digits.
    pub(crate) fn decimal(unscaled: i128, scale: u8) -> Self {
        let fits = |digits: u8| scale <= digits && unscaled.unsigned_abs() < 10u128.pow(digits.into());
        let step = u8::from(!fits(9)) + u8::from(!fits(18));
        Self::primitive(types::DECIMAL4 + step, &[&[scale], &unscaled.to_le_bytes()[..4 << step]].concat())
    }

    /// Joins the halves of a shredded value: what had the expected type, and the rest. `None` for an absent field.
    pub(crate) fn unshredded(typed: Option<Self>, rest: Option<&'a [u8]>, names: Names<'a>) -> Result<Option<Self>> {
        match (typed, rest.map(|bytes| names.decode(bytes)).transpose()?) {
            (Some(Self::Object(mut fields)), Some(Self::Object(others))) => {
                fields.extend(others);
                Ok(Some(Self::Object(fields)))
            }
            (Some(_), Some(_)) => Err(error!(Corrupt, "a shredded VARIANT has two values")),
            (typed, rest) => Ok(typed.or(rest)),
        }
    }

    /// Only a field of an object may be absent.
    pub(crate) fn required(value: Option<Self>) -> Result<Self> {
        value.ok_or_else(|| error!(Corrupt, "a shredded VARIANT has no value"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::Random;

    /// `{"b": [1, "x"], "a": 300}`, worked out from Parquet's specification.
    const METADATA: &[u8] = b"\x01\x02\x00\x01\x02ba";
    const VALUE: &[u8] = b"\x02\x02\x01\x00\x09\x00\x0c\x03\x02\x00\x02\x04\x0c\x01\x05x\x10\x2c\x01";

    #[test]
    fn fields_are_stored_as_given_and_listed_by_name() {
        let list = || Variant::Array(vec![Variant::integer(1), Variant::primitive(types::TEXT, b"x")]);
        let given = Variant::Object(vec![("b".into(), list()), ("a".into(), Variant::integer(300))]);
        let stored = given.encode().unwrap();
        assert_eq!([stored.item(0).bytes(), stored.item(1).bytes()], [VALUE, METADATA]);
        let listed = Variant::Object(vec![("a".into(), Variant::integer(300)), ("b".into(), list())]);
        assert_eq!(Names::parse(METADATA).unwrap().decode(VALUE).unwrap(), listed);
    }

    #[test]
    fn items_that_share_their_bytes_do_not_multiply() {
        let mut value = vec![0];
        for _ in 0..40 {
            value = [&[ARRAY, 2, 0, 0, value.len() as u8], &value[..]].concat();
        }
        let refusal = Names::parse(METADATA).unwrap().decode(&value).unwrap_err();
        assert_eq!(refusal.kind(), crate::ErrorKind::Corrupt);
    }

    #[test]
    fn damage_is_an_error_or_another_value() {
        let mut random = Random(1);
        let mut refused = 0;
        for _ in 0..20_000 {
            let mut parts = [VALUE.to_vec(), METADATA.to_vec()];
            let part = &mut parts[random.below(2) as usize];
            let at = random.below(part.len() as u64) as usize;
            part[at] = random.below(256) as u8;
            refused += usize::from(Names::parse(&parts[1]).and_then(|names| names.decode(&parts[0])).is_err());
        }
        assert!((5000..20_000).contains(&refused), "{refused}");
    }
}
