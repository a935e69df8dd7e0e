//! Files of blobs, the descriptors that point into them, and the lists of the packs that a data file uses.

use super::cursor::{Cursor, cut_short, little_endian_i128, to_size};
use super::datum::Datum;
use super::java_text::put_utf;
use super::types::Kind;
use crate::collections::Arrange;
use crate::error::{Result, ensure, error};

/// Ends the name of a pack: a file of blobs that only descriptors refer to.
pub(crate) const PACK_SUFFIX: &str = ".managed.blob";
/// Follows a data file's name in that of its list of packs.
pub(crate) const REFERENCES_SUFFIX: &str = ".blobref";
/// A blob file ends in the size of its index, and its version.
pub(crate) const FOOTER_BYTES: u64 = 5;
/// A record has a mark before its payload, and its length and checksum after it.
pub(crate) const BYTES_BEFORE_PAYLOAD: u64 = 4;
pub(crate) const BYTES_AROUND_PAYLOAD: u64 = 16;
/// The lengths that stand for null, and for "an older file has the value". Neither has a record.
pub(crate) const NULL: i64 = -1;
pub(crate) const PLACEHOLDER: i64 = -2;

const VERSION: u8 = 1;
const RECORD_MARK: u32 = 1_481_511_375;
const ARRAY_MARK: u32 = 1_094_861_634;
const MAP_MARK: u32 = 0x4d42_4342;
const DESCRIPTOR_MARK: &[u8] = b"CSEDBOLB";

pub(crate) fn index_bytes(footer: &[u8]) -> Result<u64> {
    let mut cursor = Cursor(footer);
    let size = u32::from_le_bytes(cursor.array()?);
    let version = cursor.byte()?;
    ensure!(version == VERSION, Corrupt, "it does not end as a blob file of version {VERSION} does");
    Ok(size.into())
}

/// An index holds the differences between successive lengths.
pub(crate) fn lengths(index: &[u8]) -> Result<Vec<i64>> {
    let mut cursor = Cursor(index);
    let mut lengths = Vec::new();
    let mut length = 0i64;
    while !cursor.0.is_empty() {
        length = length.saturating_add(cursor.zigzag()?);
        ensure!(length >= PLACEHOLDER, Corrupt, "a blob has a length below 0");
        lengths.push(length);
    }
    Ok(lengths)
}

pub(crate) fn payload_of(record: &[u8]) -> Result<&[u8]> {
    let (checked, checksum) = record.split_last_chunk().ok_or_else(cut_short)?;
    let payload = checked.strip_prefix(&RECORD_MARK.to_le_bytes());
    let payload = payload.and_then(|rest| rest.strip_suffix(&(record.len() as u64).to_le_bytes()));
    let is_whole = crc32fast::hash(checked).to_le_bytes() == *checksum;
    payload.filter(|_| is_whole).ok_or_else(|| error!(Corrupt, "a blob fails its checksum"))
}

/// A blob, an ARRAY of them or a MAP to them. In the last two, an index of lengths follows the keys and the blobs.
pub(crate) fn value_of(kind: &Kind, payload: &[u8]) -> Result<Datum> {
    let (mark, indexes) = match kind {
        Kind::Array(_) => (ARRAY_MARK, 1),
        Kind::Map(..) => (MAP_MARK, 2),
        _ => return Ok(Datum::Bytes(payload.into())),
    };
    let mut parts = Cursor(payload);
    ensure!(
        parts.array()? == mark.to_le_bytes() && parts.byte()? == VERSION,
        Corrupt,
        "a record is not of type {kind}"
    );
    let count = to_size(u32::from_le_bytes(parts.array()?))?;
    let sizes = take_last(&mut parts, 4 * indexes)?;
    let mut all_lengths = Vec::new();
    for size in sizes.as_chunks().0.iter().rev() {
        all_lengths.splice(..0, lengths(take_last(&mut parts, to_size(u32::from_le_bytes(*size))?)?)?);
    }
    let mut values = Vec::new();
    for length in all_lengths {
        values.push(if length == NULL { Datum::Null } else { Datum::Bytes(parts.take(to_size(length)?)?.into()) });
    }
    ensure!(
        values.len() == count.saturating_mul(indexes) && parts.0.is_empty(),
        Corrupt,
        "a record's parts do not add up"
    );
    let Kind::Map(key_type, _) = kind else { return Ok(Datum::List(values)) };
    let blobs = values.split_off(count);
    let entry = |(key, blob): (Datum, Datum)| {
        ensure!(!key.is_null(), Unsupported, "a MAP of blobs with a null key is not supported");
        let number = || little_endian_i128(key.bytes()) as i64;
        Ok(Datum::List(vec![if key_type.kind.is_text() { key } else { Datum::Int(number()) }, blob]))
    };
    values.into_iter().zip(blobs).map(entry).collect::<Result<_>>().map(Datum::List)
}

fn take_last<'a>(cursor: &mut Cursor<'a>, length: usize) -> Result<&'a [u8]> {
    let rest = cursor.take(cursor.0.len().checked_sub(length).ok_or_else(cut_short)?)?;
    Ok(std::mem::replace(&mut cursor.0, rest))
}

/// Where a blob's payload lies.
pub(crate) struct Descriptor<'a> {
    pub(crate) address: &'a str,
    pub(crate) offset: u64,
    pub(crate) length: u64,
}

impl<'a> Descriptor<'a> {
    /// `None` for bytes that do not point into a pack.
    pub(crate) fn of_pack(bytes: &'a [u8]) -> Option<Self> {
        let mut cursor = Cursor(bytes.strip_prefix(&[2])?.strip_prefix(DESCRIPTOR_MARK)?);
        let size = u32::from_le_bytes(cursor.array().ok()?) as usize;
        let address = str::from_utf8(cursor.take(size).ok()?).ok().filter(|address| address.ends_with(PACK_SUFFIX))?;
        let mut number = || cursor.array().ok().map(u64::from_le_bytes);
        Some(Self { address, offset: number()?, length: number()? })
    }
}

/// The blobs in a value of a column that [holds them](Kind::holds_blobs).
pub(crate) fn blobs_in<'a>(kind: &Kind, value: &'a mut Datum) -> Vec<&'a mut Vec<u8>> {
    match (kind, value) {
        (Kind::Blob, Datum::Bytes(bytes)) => vec![bytes],
        (Kind::Array(element), Datum::List(items)) => {
            items.iter_mut().flat_map(|item| blobs_in(&element.kind, item)).collect()
        }
        (Kind::Map(..), Datum::List(entries)) => entries.iter_mut().filter_map(blob_of_entry).collect(),
        _ => Vec::new(),
    }
}

fn blob_of_entry(entry: &mut Datum) -> Option<&mut Vec<u8>> {
    let Datum::List(parts) = entry else { return None };
    if let Datum::Bytes(bytes) = parts.last_mut()? { Some(bytes) } else { None }
}

/// The file that lists the packs at these addresses.
pub(crate) fn references<'a>(addresses: impl Iterator<Item = &'a String>) -> Vec<u8> {
    let mut packs: Vec<_> = addresses.map(|address| address.rsplit_once('/').unwrap_or((".", address))).collect();
    packs.arrange_by(Ord::cmp);
    let mut checked = [&[VERSION][..], &(packs.len() as u32).to_be_bytes()].concat();
    for (folder, name) in packs {
        put_utf(&mut checked, folder);
        put_utf(&mut checked, name);
    }
    [b"PBLR", &checked[..], &crc32fast::hash(&checked).to_be_bytes()].concat()
}
