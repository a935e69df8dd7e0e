//! `rbm64`: the own format of Java's `Roaring64Bitmap`, which is not the portable one. An adaptive radix tree over
//! the high 48 bits comes first, in pre-order; its leaves point into the arrays of containers that follow.

use std::collections::BTreeMap;

use roaring::RoaringBitmap;

use crate::error::{Result, ensure, error};
use crate::spec::cursor::Cursor;

const KEY_BYTES: usize = 6;
const NODE_4: u8 = 0;
const NODE_16: u8 = 1;
const NODE_48: u8 = 2;
const NODE_256: u8 = 3;
const LEAF: u8 = 4;
const NOT_TRIMMED: u8 = 0xfe;

const RUN_CONTAINER: u8 = 0;
const BITMAP_CONTAINER: u8 = 1;
const ARRAY_CONTAINER: u8 = 2;
const MOST_ARRAY_MEMBERS: u64 = 4096;
const BITMAP_CONTAINER_BYTES: usize = 8192;

/// The low 16 bits of the members, by their high 48 bits. No container is empty.
pub(super) type Containers = BTreeMap<u64, RoaringBitmap>;

pub(super) fn union(accumulator: &[u8], input: &[u8]) -> Result<Vec<u8>> {
    let mut containers = read(accumulator)?;
    for (key, members) in read(input)? {
        *containers.entry(key).or_default() |= members;
    }
    Ok(write(containers))
}

struct Leaf {
    key: u64,
    /// Where its container is: the number of an array in the upper half, and an index into it in the lower.
    address: u64,
}

pub(super) fn read(bytes: &[u8]) -> Result<Containers> {
    let mut cursor = Cursor(bytes);
    let mut containers = Containers::new();
    if !read_presence(&mut cursor)? {
        // Other formats start with a zero too, and must not pass for an empty bitmap.
        ensure!(cursor.0.iter().all(|&byte| byte == 0), Corrupt, "not a 64-bit Roaring bitmap as Java writes it");
        return Ok(containers);
    }
    let leaves = read_leaves(&mut cursor)?;
    let mut by_address = read_containers(&mut cursor)?;
    for Leaf { key, address } in leaves {
        let members = by_address.remove(&address);
        let members = members.ok_or_else(|| error!(Corrupt, "a bitmap's key has no container of its own"))?;
        if !members.is_empty() {
            containers.insert(key, members);
        }
    }
    Ok(containers)
}

fn read_presence(cursor: &mut Cursor) -> Result<bool> {
    let tag = cursor.byte()?;
    ensure!(tag <= 1, Corrupt, "not a 64-bit Roaring bitmap as Java writes it");
    Ok(tag == 1)
}

/// Leaves hold whole keys, so it is enough to count the nodes still to come, without recursion.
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

/// The containers by their addresses.
fn read_containers(cursor: &mut Cursor) -> Result<BTreeMap<u64, RoaringBitmap>> {
    let mut containers = BTreeMap::new();
    for array in 0..u32::from_le_bytes(cursor.array()?) {
        let _trimmed = cursor.byte()?;
        for index in 0..u32::from_le_bytes(cursor.array()?) {
            if read_presence(cursor)? {
                containers.insert(u64::from(array) << 32 | u64::from(index), read_container(cursor)?);
            }
        }
    }
    let _count_and_last_address = cursor.take(16)?;
    Ok(containers)
}

/// This format states each container's kind, where the portable one infers it from the cardinality.
fn read_container(cursor: &mut Cursor) -> Result<RoaringBitmap> {
    let kind = cursor.byte()?;
    let cardinality = u32::from_le_bytes(cursor.array()?);
    let short = |cursor: &mut Cursor| cursor.array().map(|bytes| u32::from(u16::from_le_bytes(bytes)));
    let damaged = || error!(Corrupt, "a bitmap container is damaged");
    let mut members = RoaringBitmap::new();
    match kind {
        RUN_CONTAINER => {
            let mut previous_end = 0;
            for _ in 0..short(cursor)? {
                let start = short(cursor)?;
                let end = start + short(cursor)? + 1;
                if start < previous_end || end > 1 << 16 {
                    return Err(damaged());
                }
                members.insert_range(start..end);
                previous_end = end;
            }
        }
        BITMAP_CONTAINER => members = RoaringBitmap::from_lsb0_bytes(0, cursor.take(BITMAP_CONTAINER_BYTES)?),
        ARRAY_CONTAINER => {
            for _ in 0..cardinality {
                members.try_push(short(cursor)?).map_err(|_| damaged())?;
            }
        }
        _ => return Err(error!(Corrupt, "a bitmap container of kind {kind}")),
    }
    if members.len() == u64::from(cardinality) { Ok(members) } else { Err(damaged()) }
}

/// A container has the same body in both formats, so it is taken from behind the header of a portable bitmap.
fn write_container(out: &mut Vec<u8>, members: RoaringBitmap) {
    const COOKIE_WITH_RUNS: [u8; 2] = 12347_u16.to_le_bytes();
    const HEADER_BYTES_WITH_RUNS: usize = 9;
    const HEADER_BYTES_WITHOUT_RUNS: usize = 16;
    let cardinality = members.len();
    let portable = crate::spec::roaring::write(members);
    let (kind, header_bytes) = if portable.starts_with(&COOKIE_WITH_RUNS) {
        (RUN_CONTAINER, HEADER_BYTES_WITH_RUNS)
    } else if cardinality <= MOST_ARRAY_MEMBERS {
        (ARRAY_CONTAINER, HEADER_BYTES_WITHOUT_RUNS)
    } else {
        (BITMAP_CONTAINER, HEADER_BYTES_WITHOUT_RUNS)
    };
    out.extend_from_slice(&[1, kind]);
    out.extend_from_slice(&(cardinality as u32).to_le_bytes());
    out.extend_from_slice(&portable[header_bytes..]);
}

/// Writes what Java does for a bitmap whose keys were added in ascending order.
fn write(containers: Containers) -> Vec<u8> {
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
    let keys: Vec<_> = containers.keys().copied().map(key_bytes).collect();
    write_node(&mut out, &keys, 0, &mut 0);
    out.extend_from_slice(&1_u32.to_le_bytes());
    out.push(NOT_TRIMMED);
    out.extend_from_slice(&(capacity as u32).to_le_bytes());
    for members in containers.into_values() {
        write_container(&mut out, members);
    }
    out.resize(out.len() + capacity - count, 0);
    out.extend_from_slice(&(count as u64).to_le_bytes());
    out.extend_from_slice(&0_u32.to_le_bytes());
    out.extend_from_slice(&(count as u32 - 1).to_le_bytes());
    out
}

fn key_bytes(key: u64) -> [u8; KEY_BYTES] {
    let [_, _, bytes @ ..] = key.to_be_bytes();
    bytes
}

/// Writes the subtree of one or more distinct keys that share their first `depth` bytes.
fn write_node(out: &mut Vec<u8>, keys: &[[u8; KEY_BYTES]], depth: usize, next_address: &mut u64) {
    let first = keys[0];
    let last = keys[keys.len() - 1];
    let Some(fork) = (depth..KEY_BYTES).find(|&at| first[at] != last[at]) else {
        out.extend_from_slice(&[LEAF, 0, 0, 0]);
        out.extend_from_slice(&first);
        out.extend_from_slice(&next_address.to_le_bytes());
        *next_address += 1;
        return;
    };
    let children = || keys.chunk_by(|a, b| a[fork] == b[fork]);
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
        let byte = child[0][fork];
        // Java fills ints and longs from their top byte and writes them little-endian, hence the flipped indexes.
        match kind {
            NODE_4 => out[body + (index ^ 3)] = byte,
            NODE_16 => out[body + (index ^ 7)] = byte,
            NODE_48 => out[body + usize::from(byte ^ 7)] = index as u8,
            _ => out[body + usize::from(byte / 8)] |= 1 << (byte % 8),
        }
        write_node(out, child, fork + 1, next_address);
    }
}
