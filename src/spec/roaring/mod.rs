//! Roaring bitmaps of 32-bit values, in the portable format.

pub(crate) mod container;

use self::container::{Container, Kind, MAX_ARRAY_MEMBERS, Run};
use crate::error::{Result, ensure};
use crate::spec::cursor::Cursor;

const COOKIE_WITHOUT_RUNS: u32 = 12346;
/// The upper half holds the number of containers, less one.
const COOKIE_WITH_RUNS: u32 = 12347;

pub(crate) fn union(accumulator: &[u8], input: &[u8]) -> Result<Vec<u8>> {
    Ok(write(&container::union(read(accumulator)?, read(input)?)))
}

/// The bitmap of values that rise strictly, in its smallest form.
pub(crate) fn of_sorted(values: &[u32]) -> Vec<u8> {
    let run = |values: &[u32]| Run { start: values[0] & 0xffff, end: (values[0] & 0xffff) + values.len() as u32 };
    let container = |values: &[u32]| {
        Container::from_runs(
            (values[0] >> 16).into(),
            &values.chunk_by(|a, b| a + 1 == *b).map(run).collect::<Vec<_>>(),
        )
    };
    write(&values.chunk_by(|a, b| a >> 16 == b >> 16).map(container).collect::<Vec<_>>())
}

fn has_offsets(has_runs: bool, count: usize) -> bool {
    !has_runs || count >= 4
}

pub(crate) fn read(bytes: &[u8]) -> Result<Vec<Container<'_>>> {
    let mut cursor = Cursor(bytes);
    let cookie = u32::from_le_bytes(cursor.array()?);
    let has_runs = cookie & 0xffff == COOKIE_WITH_RUNS;
    ensure!(has_runs || cookie == COOKIE_WITHOUT_RUNS, Corrupt, "not a 32-bit Roaring bitmap");
    let count = if has_runs { (cookie >> 16) + 1 } else { u32::from_le_bytes(cursor.array()?) } as usize;
    ensure!(count <= 1 << 16, Corrupt, "a 32-bit Roaring bitmap of {count} containers");
    let run_flags = cursor.take(if has_runs { count.div_ceil(8) } else { 0 })?;
    let mut headers = Cursor(cursor.take(4 * count)?);
    if has_offsets(has_runs, count) {
        cursor.take(4 * count)?;
    }
    let mut containers: Vec<Container> = Vec::with_capacity(count);
    for index in 0..count {
        let key = u64::from(u16::from_le_bytes(headers.array()?));
        let cardinality = u32::from(u16::from_le_bytes(headers.array()?)) + 1;
        ensure!(containers.last().is_none_or(|last| last.key < key), Corrupt, "a bitmap's keys are out of order");
        let kind = if run_flags.get(index / 8).is_some_and(|flags| flags >> (index % 8) & 1 == 1) {
            Kind::Runs
        } else if cardinality <= MAX_ARRAY_MEMBERS {
            Kind::Array
        } else {
            Kind::Bitmap
        };
        containers.push(Container::read(&mut cursor, key, kind, cardinality)?);
    }
    Ok(containers)
}

fn write(containers: &[Container]) -> Vec<u8> {
    let count = containers.len();
    let has_runs = containers.iter().any(|container| container.kind == Kind::Runs);
    let mut out = Vec::with_capacity(8 + containers.iter().map(|container| 9 + container.bytes.len()).sum::<usize>());
    if has_runs {
        out.extend_from_slice(&(COOKIE_WITH_RUNS | (count as u32 - 1) << 16).to_le_bytes());
        for eight in containers.chunks(8) {
            out.push(eight.iter().rfold(0, |flags, container| flags << 1 | u8::from(container.kind == Kind::Runs)));
        }
    } else {
        out.extend_from_slice(&COOKIE_WITHOUT_RUNS.to_le_bytes());
        out.extend_from_slice(&(count as u32).to_le_bytes());
    }
    for container in containers {
        out.extend_from_slice(&(container.key as u32 | (container.cardinality - 1) << 16).to_le_bytes());
    }
    if has_offsets(has_runs, count) {
        let mut offset = out.len() + 4 * count;
        for container in containers {
            out.extend_from_slice(&(offset as u32).to_le_bytes());
            offset += container.bytes.len();
        }
    }
    for container in containers {
        out.extend_from_slice(&container.bytes);
    }
    out
}
