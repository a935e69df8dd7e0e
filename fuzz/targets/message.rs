#![no_main]

use lithify::fuzzing::MESSAGE;

libfuzzer_sys::fuzz_target!(init: MESSAGE.write_samples("fuzz/corpus/message"), |bytes: &[u8]| {
    MESSAGE.accepts(bytes);
});
