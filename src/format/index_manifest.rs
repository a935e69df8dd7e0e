//! Index manifests. A commit passes the previous one on by name, so only the kinds of index are read.

use super::avro;
use crate::error::Result;

const VERSION: i32 = 1;

/// The index of a dynamic bucket's key hashes, which a compaction leaves true.
pub(crate) const HASH_INDEX: &str = "HASH";

/// The type of each entry.
pub(crate) fn read_index_types(file: &[u8]) -> Result<Vec<String>> {
    avro::read_records(file, VERSION, |record| {
        let index_type = record.take("_INDEX_TYPE");
        record.ignore_rest();
        index_type
    })
}
