//! Each target over its samples, damaged from seeds.

use super::*;
use crate::testing::{Random, for_each_seed, peak_heap};

const MOST_HEAP_BYTES: usize = 160 << 20;

const EDGES: [&[u8]; 10] = [
    &[0],
    &[0xff],
    &[0xff; 4],
    &[0xff, 0xff, 0xff, 0x7f],
    &[0x7f, 0xff, 0xff, 0xff],
    &[0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0x7f],
    &[0, 0, 0, 0, 0, 0, 0, 0x80],
    &[0xfe, 0xff, 0xff, 0xff, 0x0f],
    &[0xfe, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0x01],
    b"../",
];
const NUMBERS: [&str; 8] =
    ["0", "1", "2", "-1", "2147483647", "1099511627775", "9223372036854775807", "-9223372036854775808"];

fn damage(bytes: &mut Vec<u8>, random: &mut Random) {
    let mut place = || random.below(bytes.len() as u64 + 1) as usize;
    let at = place();
    let other = place();
    let room = bytes.len() - at.max(other);
    let mut overwrite = |new: &[u8]| bytes[at..].iter_mut().zip(new).for_each(|(byte, new)| *byte = *new);
    match random.below(12) {
        0..4 => overwrite(random.pick::<&[u8]>(&EDGES)),
        4..8 => bytes[at..].iter_mut().take(1).for_each(|byte| *byte ^= 1 << random.below(8)),
        8 => bytes.truncate(at),
        9 => bytes.copy_within(other..other + room.min(24), at),
        _ => {
            let start = at + bytes[at..].iter().take_while(|byte| !byte.is_ascii_digit()).count();
            let end = start + bytes[start..].iter().take_while(|byte| byte.is_ascii_digit()).count();
            bytes.splice(start..end, random.pick(&NUMBERS).bytes());
        }
    }
}

fn survives_damage(target: Target, usual_seeds: u64) {
    let samples = (target.samples)();
    assert!(samples.iter().any(|sample| target.accepts(sample)), "no sample is accepted");
    for_each_seed(usual_seeds, |seed| {
        let mut random = Random(seed);
        let mut bytes = random.pick(&samples).clone();
        (0..=random.below(3)).for_each(|_| damage(&mut bytes, &mut random));
        let (_, heap) = peak_heap(|| target.accepts(&bytes));
        assert!(heap <= MOST_HEAP_BYTES, "{} bytes of input took {heap} of memory", bytes.len());
    });
}

#[test]
fn binary_rows_survive_damage() {
    survives_damage(BINARY_ROW, 20_000);
}

#[test]
fn manifests_survive_damage() {
    survives_damage(MANIFEST, 5000);
}

#[test]
fn schemas_survive_damage() {
    survives_damage(SCHEMA, 10_000);
}

#[test]
fn messages_survive_damage() {
    survives_damage(MESSAGE, 3000);
}

#[test]
fn plans_survive_damage() {
    survives_damage(PLAN, 3000);
}

#[test]
fn bitmaps_survive_damage() {
    survives_damage(BITMAP, 5000);
}

#[test]
fn arrow_streams_survive_damage() {
    survives_damage(ARROW, 20_000);
}

#[test]
fn tables_survive_damage() {
    survives_damage(TABLE, 5000);
}
