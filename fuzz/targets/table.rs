#![no_main]

use lithify::fuzzing::TABLE;

libfuzzer_sys::fuzz_target!(init: TABLE.write_samples("fuzz/corpus/table"), |bytes: &[u8]| {
    TABLE.accepts(bytes);
});
