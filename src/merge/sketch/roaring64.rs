//! `rbm64`: the own format of Java's `Roaring64Bitmap`, which is not the portable one. An adaptive radix tree over
//! the high 48 bits comes first, in pre-order; its leaves point into the arrays of containers that follow.

use crate::error::{Result, ensure, error};
use crate::spec::cursor::Cursor;
use crate::spec::roaring::container::{self, Container, Kind};

const KEY_BYTES: usize = 6;
const NODE_4: u8 = 0;
const NODE_16: u8 = 1;
const NODE_48: u8 = 2;
const NODE_256: u8 = 3;
const LEAF: u8 = 4;
const NOT_TRIMMED: u8 = 0xfe;

pub(super) fn union(accumulator: &[u8], input: &[u8]) -> Result<Vec<u8>> {
    Ok(write(&container::union(read(accumulator)?, read(input)?)))
}

struct Leaf {
    key: u64,
    /// The array's number in the upper half, the place within it in the lower.
    address: u64,
}

pub(super) fn read(bytes: &[u8]) -> Result<Vec<Container<'_>>> {
    let mut cursor = Cursor(bytes);
    if !read_presence(&mut cursor)? {
        // Other formats start with a zero too, and must not pass for an empty bitmap.
        ensure!(cursor.0.iter().all(|&byte| byte == 0), Corrupt, "not a 64-bit Roaring bitmap as Java writes it");
        return Ok(Vec::new());
    }
    let leaves = read_leaves(&mut cursor)?;
    let mut stored = read_containers(&mut cursor)?;
    let mut containers = Vec::with_capacity(leaves.len());
    for leaf in leaves {
        let index = stored.binary_search_by_key(&leaf.address, |(address, _)| *address).ok();
        let container = index.and_then(|index| stored[index].1.take());
        let container = container.ok_or_else(|| error!(Corrupt, "a bitmap's key has no container of its own"))?;
        if container.cardinality > 0 {
            containers.push(Container { key: leaf.key, ..container });
        }
    }
    Ok(containers)
}

fn read_presence(cursor: &mut Cursor) -> Result<bool> {
    let tag = cursor.byte()?;
    ensure!(tag <= 1, Corrupt, "not a 64-bit Roaring bitmap as Java writes it");
    Ok(tag == 1)
}

/// Leaves hold whole keys, so counting the nodes still to come takes the place of recursion.
fn read_leaves(cursor: &mut Cursor) -> Result<Vec<Leaf>> {
    let _key_count = cursor.take(8)?;
    let mut leaves: Vec<Leaf> = Vec::new();
    let mut pending = 1_u64;
    while pending > 0 {
        pending -= 1;
        let [kind, low, high, prefix_length] = cursor.array()?;
        cursor.take(prefix_length.into())?;
        let (capacity, body_length) = match kind {
            NODE_4 => (4, 4),
            NODE_16 => (16, 16),
            NODE_48 => (48, 256),
            NODE_256 => (256, 32),
            LEAF => {
                let key = cursor.take(KEY_BYTES)?.iter().fold(0, |key, &byte| key << 8 | u64::from(byte));
                ensure!(leaves.last().is_none_or(|last| last.key < key), Corrupt, "a bitmap's keys are out of order");
                leaves.push(Leaf { key, address: u64::from_le_bytes(cursor.array()?) });
                continue;
            }
            _ => return Err(error!(Corrupt, "a bitmap node of kind {kind}")),
        };
        let children = u16::from_le_bytes([low, high]);
        ensure!((1..=capacity).contains(&children), Corrupt, "a bitmap node with {children} children");
        cursor.take(body_length)?;
        pending += u64::from(children);
    }
    Ok(leaves)
}

/// In the order of their addresses, and still without keys.
fn read_containers<'a>(cursor: &mut Cursor<'a>) -> Result<Vec<(u64, Option<Container<'a>>)>> {
    let mut containers = Vec::new();
    for array in 0..u32::from_le_bytes(cursor.array()?) {
        let _trimmed = cursor.byte()?;
        for place in 0..u32::from_le_bytes(cursor.array()?) {
            if !read_presence(cursor)? {
                continue;
            }
            let kind = match cursor.byte()? {
                0 => Kind::Runs,
                1 => Kind::Bitmap,
                2 => Kind::Array,
                kind => return Err(error!(Corrupt, "a bitmap container of kind {kind}")),
            };
            let cardinality = u32::from_le_bytes(cursor.array()?);
            let address = u64::from(array) << 32 | u64::from(place);
            containers.push((address, Some(Container::read(cursor, 0, kind, cardinality)?)));
        }
    }
    let _count_and_last_address = cursor.take(16)?;
    Ok(containers)
}

/// Writes what Java does for a bitmap whose keys were added in ascending order.
fn write(containers: &[Container]) -> Vec<u8> {
    if containers.is_empty() {
        return vec![0];
    }
    let count = containers.len();
    let mut capacity = 1;
    while capacity < count {
        capacity += (capacity / 2).max(1);
    }
    let mut out = vec![1];
    out.extend_from_slice(&(count as u64).to_le_bytes());
    write_node(&mut out, containers, 0, &mut 0);
    out.extend_from_slice(&1_u32.to_le_bytes());
    out.push(NOT_TRIMMED);
    out.extend_from_slice(&(capacity as u32).to_le_bytes());
    for container in containers {
        out.extend_from_slice(&[1, container.kind as u8]);
        out.extend_from_slice(&container.cardinality.to_le_bytes());
        out.extend_from_slice(&container.bytes);
    }
    out.resize(out.len() + capacity - count, 0);
    out.extend_from_slice(&(count as u64).to_le_bytes());
    out.extend_from_slice(&0_u32.to_le_bytes());
    out.extend_from_slice(&(count as u32 - 1).to_le_bytes());
    out
}

fn key_bytes(container: &Container) -> [u8; KEY_BYTES] {
    let [_, _, key @ ..] = container.key.to_be_bytes();
    key
}

/// Writes the subtree of one or more containers whose distinct keys share their first `depth` bytes.
fn write_node(out: &mut Vec<u8>, containers: &[Container], depth: usize, next_address: &mut u64) {
    let (first, last) = (key_bytes(&containers[0]), key_bytes(&containers[containers.len() - 1]));
    let Some(fork) = (depth..KEY_BYTES).find(|&at| first[at] != last[at]) else {
        out.extend_from_slice(&[LEAF, 0, 0, 0]);
        out.extend_from_slice(&first);
        out.extend_from_slice(&next_address.to_le_bytes());
        *next_address += 1;
        return;
    };
    let children = || containers.chunk_by(|a, b| key_bytes(a)[fork] == key_bytes(b)[fork]);
    let count = children().count();
    let (kind, body_length, filler) = match count {
        ..=4 => (NODE_4, 4, 0),
        5..=16 => (NODE_16, 16, 0),
        17..=48 => (NODE_48, 256, 0xff),
        _ => (NODE_256, 32, 0),
    };
    out.extend_from_slice(&[kind, count as u8, (count >> 8) as u8, (fork - depth) as u8]);
    out.extend_from_slice(&first[depth..fork]);
    let body = out.len();
    out.resize(body + body_length, filler);
    for (index, child) in children().enumerate() {
        let byte = key_bytes(&child[0])[fork];
        // Java fills ints and longs from their top byte and writes them little-endian, hence the flipped places.
        match kind {
            NODE_4 => out[body + (index ^ 3)] = byte,
            NODE_16 => out[body + (index ^ 7)] = byte,
            NODE_48 => out[body + usize::from(byte ^ 7)] = index as u8,
            _ => out[body + usize::from(byte / 8)] |= 1 << (byte % 8),
        }
        write_node(out, child, fork + 1, next_address);
    }
}
