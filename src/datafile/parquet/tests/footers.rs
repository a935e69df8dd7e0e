//! Footers that would overflow the stack or the heap of the `parquet` crate.

use super::read;
use crate::error::{Error, ErrorKind};
use crate::spec::cursor::put_varint;

/// A required group "g" with one child, and an optional INT32 "n".
const GROUP: &[u8] = b"\x35\x00\x18\x01g\x15\x02\x00";
const LEAF: &[u8] = b"\x15\x02\x25\x02\x18\x01n\x00";
/// No rows and no row groups.
const NO_ROWS: &[u8] = b"\x16\x00\x19\x0c";

fn varint(number: usize) -> Vec<u8> {
    let mut bytes = Vec::new();
    put_varint(&mut bytes, number as u64);
    bytes
}

/// The version, then a schema of these elements.
fn schema(elements: &[&[u8]]) -> Vec<u8> {
    [b"\x15\x02\x19\xfc", &varint(elements.len())[..], &elements.concat()].concat()
}

fn failure(fields: &[&[u8]]) -> Error {
    let footer = [&fields.concat()[..], &[0]].concat();
    read(&[b"PAR1", &footer[..], &(footer.len() as u32).to_le_bytes(), b"PAR1"].concat()).unwrap_err()
}

fn assert_refused(fields: &[&[u8]], kind: ErrorKind, words: &str) {
    let failure = failure(fields);
    assert!(failure.kind() == kind && failure.to_string().contains(words), "{failure}");
}

fn nested(depth: usize) -> Vec<u8> {
    schema(&[vec![GROUP; depth], vec![LEAF]].concat())
}

#[test]
fn a_schema_may_nest_only_to_the_limit() {
    assert_refused(&[&nested(128), NO_ROWS], ErrorKind::Corrupt, "the file lacks it");
    for depth in [129, 200_000] {
        assert!(failure(&[&nested(depth), NO_ROWS]).to_string().contains("128 levels of nesting"));
    }
}

#[test]
fn a_deep_schema_cannot_hide_in_a_field_of_another_type() {
    // The crate would take the length of these bytes for the version, and go on to the schema inside them.
    let hidden = &nested(200_000)[2..];
    assert_refused(&[b"\x18", &varint(hidden.len()), hidden], ErrorKind::Corrupt, "of the wrong type");
}

#[test]
fn a_long_name_over_many_leaves_counts_against_the_budget() {
    let name = vec![b'x'; 1 << 20];
    let leaves = 10_000;
    let group = [b"\x35\x00\x18", &varint(name.len())[..], &name, b"\x15", &varint(2 * leaves), b"\x00"].concat();
    let elements = [vec![GROUP, &group], vec![LEAF; leaves]].concat();
    assert_refused(&[&schema(&elements), NO_ROWS], ErrorKind::MemoryLimit, "its footer");
}

#[test]
fn a_list_longer_than_the_footer_is_damage() {
    assert_refused(&[&nested(1), b"\x16\x00\x19\xfc", &varint(2_000_000_000)], ErrorKind::Corrupt, "ends too early");
}

#[test]
fn encrypted_columns_are_refused_under_a_plain_footer_too() {
    assert_refused(&[&nested(1), NO_ROWS, b"\x4c\x1c\x00\x00"], ErrorKind::Unsupported, "encrypted");
}
