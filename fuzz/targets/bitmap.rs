#![no_main]

use lithify::fuzzing::BITMAP;

libfuzzer_sys::fuzz_target!(init: BITMAP.write_samples("fuzz/corpus/bitmap"), |bytes: &[u8]| {
    BITMAP.accepts(bytes);
});
