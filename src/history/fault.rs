//! The ways in which a table can be damaged, and what to do about each.

use crate::error::{Error, ErrorKind, Result};

const RESTORE: &str = "Restore the file from a backup or an earlier object version.";
const ROLL_BACK: &str = "lithify repair goes back to a whole snapshot, and states what that loses. Report the writer.";
const RELIST: &str = "No row is lost. lithify repair writes the manifests again. Report the writer.";
const REWRITE: &str = "No row is lost. With the writers stopped, pass the partition's rows from lithify read to \
                       lithify write --overwrite. Report the writer.";
const REPLACE: &str = "No row is lost. With the writers stopped, pass the right row of each key from lithify read to \
                       lithify write --overwrite. Report the writer.";
const RELOAD: &str = "Load the partition from its source with lithify write --overwrite. Failing that, \
                      lithify rollback undoes the commits since a whole snapshot.";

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
    SnapshotGap "snapshot-gap" ERROR "No row is lost. Restore the snapshot's file, or have lithify repair begin the \
        history after the gap.";
    HintAhead "hint-ahead" ERROR "Restore the lost snapshots. If they are gone for good, run lithify repair.";
    SnapshotUnknown "snapshot-unknown" ERROR "Something has committed by the table's path. lithify repair hands that \
        commit to the catalog.";
    SchemaInvalid "schema-invalid" ERROR "Restore the schema's file, or correct it. lithify validate then checks it.";
    OptionInvalid "option-invalid" ERROR "Correct or remove the option, with lithify alter --set or --reset.";
    ManifestCount "manifest-count" ERROR RESTORE;
    ManifestRange "manifest-range" ERROR RELIST;
    EntryInvalid "entry-invalid" ERROR ROLL_BACK;
    DeleteWithoutAdd "delete-without-add" ERROR ROLL_BACK;
    DuplicateAdd "duplicate-add" ERROR ROLL_BACK;
    MoveOrder "move-order" ERROR "Java's expiry would remove the live file. lithify tag create prevents that.";
    LevelOverlap "level-overlap" ERROR REPLACE;
    RowIdOverlap "row-id-overlap" ERROR ROLL_BACK;
    RecordCount "record-count" ERROR RELIST;
    VectorInvalid "vector-invalid" ERROR RESTORE;
    VectorMissing "vector-missing" ERROR RELOAD;
    RowCount "row-count" ERROR RESTORE;
    KeyOrder "key-order" ERROR RELOAD;
    KeyDuplicate "key-duplicate" ERROR RELOAD;
    KeyRange "key-range" ERROR RELOAD;
    KeyUnindexed "key-unindexed" ERROR REWRITE;
    Statistics "statistics" ERROR REWRITE;
    SequenceRange "sequence-range" ERROR REWRITE;
    WrongBucket "wrong-bucket" ERROR REPLACE;
    KeyInTwoBuckets "key-in-two-buckets" ERROR "Pass the right row of each key from lithify read to \
        lithify write --overwrite. Let only one job assign buckets in a partition at a time.";
    WrongPartition "wrong-partition" ERROR "No row is lost. Load this partition and the rows' own from their source, \
        with lithify write --overwrite.";
    NullValue "null-value" ERROR "No row is lost. Make the column nullable with lithify alter --retype, or fill in \
        the values with lithify write --overwrite.";
    HintStale "hint-stale" WARNING "lithify repair rewrites the hints.";
    SnapshotStray "snapshot-stray" WARNING "It does no harm, and goes when lithify expire next drops a snapshot.";
    ChainBroken "chain-broken" WARNING "Unless manifests were repaired on purpose, a commit was lost. lithify diff \
        shows its rows: write them again.";
    BucketCount "bucket-count" WARNING "Run lithify rescale on the partition.";
    VectorStale "vector-stale" WARNING "Readers ignore it. It goes when lithify compact next rewrites the bucket's vectors.";
    ChangelogGone "changelog-gone" WARNING "Start streaming readers after this snapshot. lithify diff prints its changes.";
    NotChecked "not-checked" WARNING "Check this file with the engine that wrote it.";
}

impl Code {
    /// Whether a file is gone, or no longer holds what was written.
    pub(crate) fn is_loss(self) -> bool {
        self.remedy() == RESTORE
    }

    /// Whether a commit has listed files in a way that no reader can trust.
    pub(crate) fn spoils_commit(self) -> bool {
        self.remedy() == ROLL_BACK || self == Self::ManifestCount
    }

    /// Whether only what sums up the entries of manifests is wrong.
    pub(crate) fn spoils_summary(self) -> bool {
        self.remedy() == RELIST
    }

    /// Whether a snapshot with this fault counts as damaged. A misordered move harms only Java's expiry.
    pub(crate) fn damages_snapshot(self) -> bool {
        self.is_error() && self != Self::MoveOrder
    }
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Fault {
    pub(crate) code: Code,
    pub(crate) file: String,
    pub(crate) message: String,
    own_remedy: Option<String>,
    /// The advice for when the file cannot be restored, if something loses less than a rollback.
    pub(crate) last_resort: Option<&'static str>,
}

impl Fault {
    #[cold]
    pub(crate) fn new(code: Code, file: &str, message: String) -> Self {
        Self { code, file: file.into(), message, own_remedy: None, last_resort: None }
    }

    pub(crate) fn missing(file: &str) -> Self {
        fault!(FileMissing, file, "the table needs this file, but it is missing")
    }

    /// A fault if the file is missing, or has another size than the table recorded for it.
    pub(crate) fn of_size(file: &str, found: Option<u64>, expected: Option<u64>) -> Option<Self> {
        let Some(found) = found else { return Some(Self::missing(file)) };
        let expected = expected.filter(|expected| *expected != found)?;
        Some(fault!(FileSize, file, "it has {found} bytes, not {expected}"))
    }

    /// Turns an error about damage into a fault. Any other error, such as the store's, is passed on.
    pub(crate) fn of_error(code: Code, file: &str, cause: Error) -> Result<Self> {
        if cause.kind() != ErrorKind::Corrupt {
            return Err(cause.in_file(file));
        }
        Ok(Self { own_remedy: cause.hint().map(Into::into), ..Self::new(code, file, cause.cause().into()) })
    }

    pub(crate) fn with_remedy(self, remedy: impl Into<String>) -> Self {
        Self { own_remedy: Some(remedy.into()), ..self }
    }

    pub(crate) fn with_last_resort(self, last_resort: &'static str) -> Self {
        Self { last_resort: Some(last_resort), ..self }
    }

    pub(crate) fn has_own_remedy(&self) -> bool {
        self.own_remedy.is_some()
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
