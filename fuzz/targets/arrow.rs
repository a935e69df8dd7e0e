#![no_main]

use lithify::fuzzing::ARROW;

libfuzzer_sys::fuzz_target!(init: ARROW.write_samples("fuzz/corpus/arrow"), |bytes: &[u8]| {
    ARROW.accepts(bytes);
});
