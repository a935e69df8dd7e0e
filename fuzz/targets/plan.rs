#![no_main]

use lithify::fuzzing::PLAN;

libfuzzer_sys::fuzz_target!(init: PLAN.write_samples("fuzz/corpus/plan"), |bytes: &[u8]| {
    PLAN.accepts(bytes);
});
