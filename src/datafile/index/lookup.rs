//! Asks a data file's indexes whether any of its rows can pass a test.

use super::bloom::BloomFilter;
use super::{MAGIC, VERSION, in_indexed_unit};
use crate::error::{Result, ensure};
use crate::predicate::Test;
use crate::spec::cursor::{Cursor, cut_short};
use crate::spec::datum::Datum;
use crate::spec::java_text::put_utf;
use crate::spec::types::{Field, Kind};

/// `field` is the column as the data file has it. An index of an unknown kind rules nothing out.
pub(crate) fn may_hold(index_file: &[u8], field: &Field, test: &Test) -> Result<bool> {
    let mut head = Cursor(index_file);
    ensure!(u64::from_be_bytes(head.array()?) == MAGIC, Corrupt, "it is not a file index");
    if size(&mut head)? != VERSION {
        return Ok(true);
    }
    let mut wanted = Vec::new();
    put_utf(&mut wanted, &field.name);
    let _head_length = size(&mut head)?;
    for _ in 0..size(&mut head)? {
        let is_wanted = name(&mut head)? == &wanted[2..];
        for _ in 0..size(&mut head)? {
            let form = name(&mut head)?;
            let start = size(&mut head)?;
            let length = size(&mut head)?;
            // Java marks an index that got no value with a start of -1.
            let Some(body) = index_file.get(start..).and_then(|rest| rest.get(..length)).filter(|_| is_wanted) else {
                continue;
            };
            let may_hold = match form {
                b"bloom-filter" => in_bloom_filter(body, field.kind(), test)?,
                b"bitmap" => in_bitmaps(&mut Cursor(body), field.kind(), test)?,
                _ => true,
            };
            if !may_hold {
                return Ok(false);
            }
        }
    }
    Ok(true)
}

fn in_bloom_filter(body: &[u8], kind: &Kind, test: &Test) -> Result<bool> {
    let Some(values) = test.listed_values() else { return Ok(true) };
    let filter = BloomFilter::parse(body).ok_or_else(cut_short)?;
    Ok(values.into_iter().any(|value| filter.may_contain(&in_indexed_unit(kind, value.clone()))))
}

/// The index lists each distinct value.
fn in_bitmaps(body: &mut Cursor, kind: &Kind, test: &Test) -> Result<bool> {
    let version = usize::from(body.byte()?);
    let is_listed_exactly = !matches!(kind, Kind::Float | Kind::Double | Kind::Timestamp { .. });
    if !(1..=2).contains(&version) || !is_listed_exactly {
        return Ok(true);
    }
    // A bitmap's location is its offset and, in version 2, its length.
    let location_bytes = 4 * version;
    let _rows = size(body)?;
    let mut values_left = size(body)?;
    let has_null = body.byte()? != 0;
    if has_null && test.holds(&Datum::Null) {
        return Ok(true);
    }
    body.take(if has_null { location_bytes } else { 0 })?;
    if version == 2 {
        for _ in 0..size(body)? {
            listed_value(body, kind)?;
            size(body)?;
        }
        size(body)?;
    }
    while values_left > 0 {
        let in_block = if version == 2 { size(body)? } else { values_left };
        for _ in 0..in_block {
            if test.holds(&listed_value(body, kind)?) {
                return Ok(true);
            }
            body.take(location_bytes)?;
        }
        values_left = values_left.saturating_sub(in_block);
    }
    Ok(false)
}

fn listed_value(body: &mut Cursor, kind: &Kind) -> Result<Datum> {
    Ok(match kind {
        Kind::Boolean => Datum::Boolean(body.byte()? != 0),
        Kind::TinyInt => Datum::Int(i8::from_be_bytes(body.array()?).into()),
        Kind::SmallInt => Datum::Int(i16::from_be_bytes(body.array()?).into()),
        Kind::Int | Kind::Date | Kind::Time(_) => Datum::Int(i32::from_be_bytes(body.array()?).into()),
        Kind::BigInt => Datum::Int(i64::from_be_bytes(body.array()?)),
        _ => {
            let length = size(body)?;
            Datum::Bytes(body.take(length)?.to_vec())
        }
    })
}

fn size(cursor: &mut Cursor) -> Result<usize> {
    Ok(u32::from_be_bytes(cursor.array()?) as usize)
}

fn name<'a>(cursor: &mut Cursor<'a>) -> Result<&'a [u8]> {
    let length = u16::from_be_bytes(cursor.array()?);
    cursor.take(length.into())
}
