#![no_main]

use lithify::fuzzing::SCHEMA;

libfuzzer_sys::fuzz_target!(init: SCHEMA.write_samples("fuzz/corpus/schema"), |bytes: &[u8]| {
    SCHEMA.accepts(bytes);
});
