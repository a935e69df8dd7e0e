//! Bounds on what a file may ask of lithify, far above real use. `docs/limits.md` lists them.

use crate::error::{Result, error};

/// An upper bound, with the words that name it in an error.
#[derive(Clone, Copy)]
pub(crate) struct Limit {
    pub(crate) most: usize,
    what: &'static str,
}

pub(crate) const JSON_BYTES: Limit = Limit { most: 16 << 20, what: "bytes in a snapshot or schema" };
pub(crate) const COLUMNS: Limit = Limit { most: 32_768, what: "columns in a table or ROW" };
pub(crate) const TYPE_DEPTH: Limit = Limit { most: 40, what: "levels of nesting in a type" };
pub(crate) const VARIANT_DEPTH: Limit = Limit { most: 500, what: "levels of nesting in a VARIANT" };
/// Java reads no larger one.
pub(crate) const VARIANT_BYTES: Limit = Limit { most: 128 << 20, what: "bytes in a VARIANT" };
/// A nullable MAP takes three levels for each of its type's.
pub(crate) const FILE_SCHEMA_DEPTH: Limit = Limit { most: 128, what: "levels of nesting in a file's schema" };
pub(crate) const MANIFEST_BYTES: Limit = Limit { most: 256 << 20, what: "bytes in a manifest" };
pub(crate) const BLOCK_BYTES: Limit = Limit { most: 64 << 20, what: "bytes in a manifest's block, decompressed" };
pub(crate) const EXPANDED_BYTES: Limit = Limit { most: 512 << 20, what: "bytes in a manifest, decompressed" };
pub(crate) const MANIFEST_ENTRIES: Limit = Limit { most: 1_000_000, what: "entries in a manifest" };
pub(crate) const ENTRY_VALUES: Limit = Limit { most: 1_000_000, what: "values in a manifest's entry" };
pub(crate) const LISTED_ENTRIES: Limit = Limit { most: 4_000_000, what: "entries in the manifests of a list" };
pub(crate) const DOCUMENT_BYTES: Limit = Limit { most: 128 << 20, what: "bytes in a plan or in messages" };
/// Sizes and counts lie below this, which keeps every sum of them from overflowing.
pub(crate) const IMPLAUSIBLE_COUNT: u64 = 1 << 40;
/// The strongest preset of xz needs 65 MiB.
pub(crate) const XZ_MEMORY_KIB: u32 = 128 << 10;

impl Limit {
    #[inline(always)]
    pub(crate) fn check(self, found: usize) -> Result<()> {
        if found <= self.most { Ok(()) } else { Err(self.exceeded()) }
    }

    #[cold]
    pub(crate) fn exceeded(self) -> crate::Error {
        error!(Unsupported, "it is past the limit of {} {}", self.most, self.what)
            .with_hint("If that is more than you expect, check the file with the program that wrote it.")
    }
}
