#![no_main]

use lithify::fuzzing::BINARY_ROW;

libfuzzer_sys::fuzz_target!(init: BINARY_ROW.write_samples("fuzz/corpus/binary_row"), |bytes: &[u8]| {
    BINARY_ROW.accepts(bytes);
});
