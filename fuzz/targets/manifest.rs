#![no_main]

use lithify::fuzzing::MANIFEST;

libfuzzer_sys::fuzz_target!(init: MANIFEST.write_samples("fuzz/corpus/manifest"), |bytes: &[u8]| {
    MANIFEST.accepts(bytes);
});
