//! The cases are printed by the oracle's `SketchCases`, from Paimon's own aggregate functions.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use super::{Sketch, roaring64};
use crate::error::ErrorKind;
use crate::spec::roaring;

struct Case {
    sketch: Sketch,
    name: String,
    inputs: Vec<Vec<u8>>,
    expected: Vec<u8>,
    java_reads: Value,
    layout_differs: bool,
}

impl Case {
    fn parse(line: &str) -> Self {
        let case: Value = serde_json::from_str(line).unwrap();
        let bytes = |text: &Value| STANDARD.decode(text.as_str().unwrap()).unwrap();
        Self {
            sketch: match case["function"].as_str().unwrap() {
                "rbm32" => Sketch::Roaring32,
                "rbm64" => Sketch::Roaring64,
                "hll_sketch" => Sketch::Hll,
                "theta_sketch" => Sketch::Theta,
                other => panic!("unknown function {other}"),
            },
            name: case["name"].as_str().unwrap().to_owned(),
            inputs: case["inputs"].as_array().unwrap().iter().map(bytes).collect(),
            expected: bytes(&case["expected"]),
            java_reads: case["reads"].clone(),
            layout_differs: case["layoutDiffers"] == true,
        }
    }

    fn fold(&self) -> Vec<u8> {
        self.inputs.iter().cloned().reduce(|so_far, input| self.sketch.union(&so_far, &input).unwrap()).unwrap()
    }
}

fn cases() -> Vec<Case> {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/sketches.jsonl");
    let cases: Vec<Case> = std::fs::read_to_string(path).unwrap().lines().map(Case::parse).collect();
    for sketch in [Sketch::Roaring32, Sketch::Roaring64, Sketch::Hll, Sketch::Theta] {
        assert!(cases.iter().any(|case| case.sketch == sketch), "no case for {sketch:?}");
    }
    cases
}

fn first_input(sketch: Sketch, name: &str) -> Vec<u8> {
    cases().into_iter().find(|case| case.sketch == sketch && case.name == name).unwrap().inputs.swap_remove(0)
}

fn refusal(sketch: Sketch, bytes: &[u8]) -> ErrorKind {
    sketch.union(bytes, bytes).unwrap_err().kind()
}

#[test]
fn folds_to_the_bytes_of_java() {
    for case in cases().iter().filter(|case| !case.layout_differs) {
        assert!(case.fold() == case.expected, "{:?}: {}", case.sketch, case.name);
    }
}

#[test]
fn bitmaps_hold_the_members_that_java_reads() {
    for case in cases() {
        let result = case.fold();
        let members: Vec<u64> = match case.sketch {
            Sketch::Roaring32 => roaring::read(&result).unwrap().into_iter().map(u64::from).collect(),
            Sketch::Roaring64 => {
                let containers = roaring64::read(&result).unwrap().into_iter();
                containers.flat_map(|(key, lows)| lows.into_iter().map(move |low| key << 16 | u64::from(low))).collect()
            }
            Sketch::Hll | Sketch::Theta => continue,
        };
        let members: Vec<u8> = members.into_iter().flat_map(u64::to_be_bytes).collect();
        let reads = json!({"cardinality": members.len() / 8, "digest": crc32fast::hash(&members)});
        assert_eq!(reads, case.java_reads, "{:?}: {}", case.sketch, case.name);
    }
}

#[test]
fn every_truncation_is_corrupt() {
    for case in cases().iter().filter(|case| case.expected.len() < 3000) {
        for length in usize::from(case.sketch == Sketch::Theta)..case.expected.len() {
            assert_eq!(refusal(case.sketch, &case.expected[..length]), ErrorKind::Corrupt, "{}: {length}", case.name);
        }
    }
}

#[test]
fn damage_is_refused_or_gives_a_readable_result() {
    let mut state = 0x9e37_79b9_7f4a_7c15_u64;
    let mut below = |limit: usize| {
        state ^= state << 13;
        state ^= state >> 7;
        state ^= state << 17;
        (state >> 16) as usize % limit
    };
    for case in cases() {
        for input in case.inputs.iter().filter(|input| !input.is_empty()) {
            for _ in 0..300 {
                let mut damaged = input.clone();
                for _ in 0..=below(3) {
                    // Headers decide the most.
                    let reach = [8, 48, input.len()][below(3)].min(input.len());
                    let at = below(reach);
                    match below(4) {
                        0 => damaged[at..].iter_mut().take(4).for_each(|byte| *byte = 0xff),
                        1 => damaged[at] = below(34) as u8,
                        _ => damaged[at] ^= 1 << below(8),
                    }
                }
                let other = &case.inputs[below(case.inputs.len())];
                for (accumulator, input) in [(&damaged, other), (other, &damaged)] {
                    match case.sketch.union(accumulator, input) {
                        Ok(result) => assert!(case.sketch.union(&result, other).is_ok(), "{}", case.name),
                        Err(error) => assert!(matches!(error.kind(), ErrorKind::Corrupt | ErrorKind::Unsupported)),
                    }
                }
            }
        }
    }
}

#[test]
fn an_endless_tree_is_corrupt() {
    let node_with_one_child = [0, 1, 0, 0, 0, 0, 0, 0];
    let bytes = [&[1; 9][..], &node_with_one_child.repeat(1_000_000)].concat();
    assert_eq!(refusal(Sketch::Roaring64, &bytes), ErrorKind::Corrupt);
}

#[test]
fn a_portable_64_bit_bitmap_does_not_pass_for_an_empty_one() {
    let bytes = [&256_u64.to_le_bytes()[..], &[0; 4], &first_input(Sketch::Roaring32, "arrays")].concat();
    assert_eq!(refusal(Sketch::Roaring64, &bytes), ErrorKind::Corrupt);
}

#[test]
fn refuses_theta_sketches_of_another_seed_or_an_old_version() {
    let mut bytes = first_input(Sketch::Theta, "estimating");
    bytes[6] ^= 1;
    assert_eq!(refusal(Sketch::Theta, &bytes), ErrorKind::Corrupt);
    bytes[1] = 2;
    assert_eq!(refusal(Sketch::Theta, &bytes), ErrorKind::Unsupported);
}
