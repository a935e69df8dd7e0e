//! Java's hashes of rows and values. They decide a row's bucket, so they must match to the bit.

use super::binary_row::BinaryRow;
use super::datum::{Datum, NANOS_PER_MILLI};
use super::types::Kind;

pub(crate) fn row_hash(row: &BinaryRow) -> i32 {
    murmur(row.0.get(4..).unwrap_or_default())
}

/// `hashCode` of Paimon's in-memory value; zero where Java's depends on an address.
pub(crate) fn object_hash(kind: &Kind, value: &Datum) -> i32 {
    match (value, kind) {
        (Datum::Boolean(value), _) => {
            if *value {
                1231
            } else {
                1237
            }
        }
        (Datum::Int(value), Kind::BigInt) => long_hash(*value),
        (Datum::Int(value), _) => *value as i32,
        (Datum::Float(value), _) => (if value.is_nan() { 0x7fc0_0000 } else { value.to_bits() }) as i32,
        (Datum::Double(value), _) => long_hash((if value.is_nan() { 0x7ff8 << 48 } else { value.to_bits() }) as i64),
        (Datum::Decimal(value), Kind::Decimal { scale, .. }) => big_decimal_hash(*value, *scale),
        (Datum::Timestamp(nanos), _) => {
            polynomial([long_hash(nanos.div_euclid(NANOS_PER_MILLI) as i64), nanos.rem_euclid(NANOS_PER_MILLI) as i32])
        }
        (Datum::Bytes(bytes), _) if kind.is_text() => murmur(bytes),
        _ => 0,
    }
}

/// Hive's hash of one value. Timestamps are not supported.
pub(crate) fn hive_hash(kind: &Kind, value: &Datum) -> i32 {
    match (value, kind) {
        (Datum::Boolean(value), _) => (*value).into(),
        (Datum::Float(0.0) | Datum::Double(0.0), _) => 0,
        (Datum::Bytes(bytes), _) => polynomial(bytes.iter().map(|byte| (*byte as i8).into())),
        (&Datum::Decimal(mut unscaled), &Kind::Decimal { mut scale, .. }) => {
            while scale > 0 && unscaled % 10 == 0 {
                unscaled /= 10;
                scale -= 1;
            }
            big_decimal_hash(unscaled, scale)
        }
        _ => object_hash(kind, value),
    }
}

pub(crate) fn polynomial(terms: impl IntoIterator<Item = i32>) -> i32 {
    terms.into_iter().fold(0, |hash: i32, term| hash.wrapping_mul(31).wrapping_add(term))
}

fn long_hash(value: i64) -> i32 {
    (value ^ value >> 32) as i32
}

fn big_decimal_hash(unscaled: i128, scale: u8) -> i32 {
    let magnitude = polynomial([96, 64, 32, 0].map(|shift| (unscaled.unsigned_abs() >> shift) as i32));
    polynomial([magnitude.wrapping_mul(unscaled.signum() as i32), scale.into()])
}

/// MurmurHash3 with seed 42. Paimon mixes each trailing byte in as a word of its own, which the standard does not.
fn murmur(bytes: &[u8]) -> i32 {
    let (words, rest) = bytes.as_chunks();
    let words = words.iter().map(|word| u32::from_le_bytes(*word)).chain(rest.iter().map(|byte| *byte as i8 as u32));
    let mut hash = words.fold(42u32, |hash, word| {
        let mixed = word.wrapping_mul(0xcc9e_2d51).rotate_left(15).wrapping_mul(0x1b87_3593);
        (hash ^ mixed).rotate_left(13).wrapping_mul(5).wrapping_add(0xe654_6b64)
    });
    hash ^= bytes.len() as u32;
    hash = (hash ^ hash >> 16).wrapping_mul(0x85eb_ca6b);
    hash = (hash ^ hash >> 13).wrapping_mul(0xc2b2_ae35);
    (hash ^ hash >> 16) as i32
}
