//! The ways in which a table can be damaged, and what to do about each.

use crate::error::{Error, ErrorKind, Result};

const RESTORE: &str = "Restore the file from a backup or an earlier object version. Failing that, roll the table \
                       back to a whole snapshot; or, if only old snapshots or tags use the file, delete those.";
const ROLL_BACK: &str = "Roll the table back to a whole snapshot, and report the writer that made this commit.";
const REWRITE: &str = "Read the rows without a filter, overwrite the partition with them, and report the writer.";
const RELOAD: &str = "Roll the table back to a whole snapshot, or overwrite the partition from its source.";

macro_rules! codes {
    ($($variant:ident $name:literal $severity:ident $remedy:expr;)*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub(crate) enum Code { $($variant),* }

        impl Code {
            pub(crate) fn name(self) -> &'static str {
                match self { $(Self::$variant => $name),* }
            }

            pub(crate) fn is_error(self) -> bool {
                match self { $(Self::$variant => $severity),* }
            }

            fn remedy(self) -> &'static str {
                match self { $(Self::$variant => $remedy),* }
            }
        }
    };
}

const ERROR: bool = true;
const WARNING: bool = false;

codes! {
    FileMissing "file-missing" ERROR RESTORE;
    FileSize "file-size" ERROR RESTORE;
    FileDamaged "file-damaged" ERROR RESTORE;
    SnapshotGap "snapshot-gap" ERROR "Restore the snapshot's file, or delete the snapshot files before it.";
    HintAhead "hint-ahead" ERROR "Restore the lost snapshots. If they are gone for good, delete the hint.";
    SchemaInvalid "schema-invalid" ERROR "Restore the schema's file, or correct it.";
    OptionInvalid "option-invalid" ERROR "Set the option to a valid value.";
    ManifestCount "manifest-count" ERROR RESTORE;
    ManifestRange "manifest-range" ERROR "Have Java rewrite the manifests (compact_manifest), and report the writer.";
    EntryInvalid "entry-invalid" ERROR ROLL_BACK;
    DeleteWithoutAdd "delete-without-add" ERROR ROLL_BACK;
    DuplicateAdd "duplicate-add" ERROR ROLL_BACK;
    MoveOrder "move-order" ERROR "Expire this snapshot with lithify: Java's expiry would remove the live file.";
    LevelOverlap "level-overlap" ERROR ROLL_BACK;
    RowIdOverlap "row-id-overlap" ERROR ROLL_BACK;
    RecordCount "record-count" ERROR "Correct the number in the snapshot's file, and report the writer.";
    VectorInvalid "vector-invalid" ERROR RESTORE;
    VectorMissing "vector-missing" ERROR RELOAD;
    RowCount "row-count" ERROR RESTORE;
    KeyOrder "key-order" ERROR RELOAD;
    KeyDuplicate "key-duplicate" ERROR RELOAD;
    KeyRange "key-range" ERROR RELOAD;
    KeyUnindexed "key-unindexed" ERROR REWRITE;
    Statistics "statistics" ERROR REWRITE;
    SequenceRange "sequence-range" ERROR REWRITE;
    WrongBucket "wrong-bucket" ERROR RELOAD;
    WrongPartition "wrong-partition" ERROR RELOAD;
    NullValue "null-value" ERROR RELOAD;
    HintStale "hint-stale" WARNING "Delete the hint, or let the next commit or expiry rewrite it.";
    SnapshotStray "snapshot-stray" WARNING "Run expire again.";
    ChainBroken "chain-broken" WARNING "Unless manifests were repaired on purpose, a commit was lost: write it again.";
    BucketCount "bucket-count" WARNING "Overwrite the partition with its own rows.";
    VectorStale "vector-stale" WARNING "Readers ignore it. It goes when the bucket's vectors are next rewritten.";
    ChangelogGone "changelog-gone" WARNING "Start streaming readers after this snapshot.";
    NotChecked "not-checked" WARNING "Check this file with the engine that wrote it.";
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Fault {
    pub(crate) code: Code,
    pub(crate) file: String,
    pub(crate) message: String,
    own_remedy: Option<String>,
}

impl Fault {
    #[cold]
    pub(crate) fn new(code: Code, file: &str, message: String) -> Self {
        Self { code, file: file.into(), message, own_remedy: None }
    }

    pub(crate) fn missing(file: &str) -> Self {
        fault!(FileMissing, file, "the table needs this file, but it is missing")
    }

    /// Unless a file is there with the size that the table has recorded for it, if any.
    pub(crate) fn of_size(file: &str, found: Option<u64>, expected: Option<u64>) -> Option<Self> {
        let Some(found) = found else { return Some(Self::missing(file)) };
        let expected = expected.filter(|expected| *expected != found)?;
        Some(fault!(FileSize, file, "it has {found} bytes, not {expected}"))
    }

    /// Damage becomes a fault. Any other error, such as the store's, stays one.
    pub(crate) fn of_error(code: Code, file: &str, cause: Error) -> Result<Self> {
        if cause.kind() != ErrorKind::Corrupt {
            return Err(cause.in_file(file));
        }
        Ok(Self { own_remedy: cause.hint().map(Into::into), ..Self::new(code, file, cause.cause().into()) })
    }

    pub(crate) fn remedy(&self) -> &str {
        self.own_remedy.as_deref().unwrap_or(self.code.remedy())
    }
}

macro_rules! fault {
    ($code:ident, $file:expr, $($text:tt)*) => {
        $crate::history::Fault::new($crate::history::Code::$code, $file, format!($($text)*))
    };
}

pub(crate) use fault;
