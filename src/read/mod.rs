//! Reads a table's merged rows.

mod appended;
pub(crate) mod filtered;
mod vectors;

use self::appended::AppendedReader;
pub(crate) use self::vectors::read_vector;
use crate::column::Records;
use crate::datafile::MemoryBudget;
use crate::datafile::{Pushdown, ReadContext};
use crate::error::Result;
use crate::io::Io;
use crate::io::compiled_once;
use crate::kinds::evolution::read::JoinedReader;
pub(crate) use crate::kinds::keyed::read::changes::ChangeReader;
use crate::kinds::keyed::read::lookup::Lookup;
pub(crate) use crate::kinds::keyed::read::lookup::Marks;
use crate::kinds::keyed::read::merged::MergedReader;
use crate::kinds::keyed::read::run::MergeContext;
pub(crate) use crate::kinds::keyed::read::unfolded::UnfoldedReader;
use crate::table::config::BucketKind;
use crate::table::record_expiry::RecordExpiry;
use crate::table::sections::{newest_first, runs};
use crate::table::{Bucket, LiveFile, TableState};

/// The records of some of a bucket's files: merged by key or, without a key, file after file.
pub(crate) enum BucketReader<'a> {
    Merged(Box<MergedReader<'a>>),
    LookedUp(Box<ChangeReader<'a>>),
    Appended(Box<AppendedReader<'a>>),
    Joined(Box<JoinedReader<'a>>),
}

/// What a reader does with retractions and, under data evolution, with the rows that a deletion vector names.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Deletes {
    Kept,
    Dropped,
}

impl<'a> BucketReader<'a> {
    pub(crate) fn new(
        io: &Io,
        memory: &MemoryBudget,
        table: &'a TableState,
        bucket: &'a Bucket,
        files: Vec<&'a LiveFile>,
        deletes: Deletes,
    ) -> Result<Self> {
        let keeps_deletes = deletes == Deletes::Kept;
        Ok(match table.kind_of(bucket) {
            BucketKind::Keyed if table.change_rules().looks_up => {
                let mut reader =
                    change_reader(io, memory, table, bucket, files.clone(), Deeper::default(), keeps_deletes)?;
                reader.begin(&files, None, None);
                Self::LookedUp(reader.into())
            }
            BucketKind::Keyed => {
                Self::Merged(MergedReader::new(io, memory, table, bucket, files, keeps_deletes)?.into())
            }
            BucketKind::Append | BucketKind::Postponed => Self::unmerged(io, memory, table, bucket, files),
            BucketKind::Evolution => Self::Joined(JoinedReader::new(io, memory, table, bucket, files, deletes)?.into()),
        })
    }

    /// Every record, file after file.
    pub(crate) fn unmerged(
        io: &Io,
        memory: &MemoryBudget,
        table: &'a TableState,
        bucket: &'a Bucket,
        files: Vec<&'a LiveFile>,
    ) -> Self {
        Self::Appended(AppendedReader::new(io, memory, table, bucket, files).into())
    }

    /// Has a plain merge drop expired records before it folds them.
    pub(crate) fn expiring(mut self, expiry: Option<RecordExpiry>) -> Self {
        if let Self::Merged(reader) = &mut self {
            reader.merging.expiry = expiry;
        }
        self
    }

    /// Has it decode only some columns, and leave out stored records that cannot match.
    pub(crate) fn narrowed(mut self, pushdown: Pushdown) -> Self {
        self.context_mut().pushdown = Some(pushdown.into());
        self
    }

    /// For one of so many readers that are open together.
    pub(crate) fn sharing_memory(mut self, readers: usize) -> Self {
        let context = self.context_mut();
        context.bytes_per_file = context.bytes_per_file.min(context.memory.bytes_per_file(4 * readers));
        self
    }

    pub(crate) fn context_mut(&mut self) -> &mut ReadContext {
        match self {
            Self::Merged(reader) => &mut reader.merging.context,
            Self::LookedUp(reader) => &mut reader.merging.context,
            Self::Appended(reader) => &mut reader.context,
            Self::Joined(reader) => &mut reader.context,
        }
    }

    /// Never an empty batch.
    #[compiled_once(?Send)]
    pub(crate) async fn next(&mut self) -> Result<Option<Records>> {
        match self {
            Self::Merged(reader) => reader.next().await,
            Self::LookedUp(reader) => loop {
                match reader.next().await?.map(|changes| changes.records) {
                    Some(records) if records.len() == 0 => {}
                    other => break Ok(other),
                }
            },
            Self::Appended(reader) => reader.next().await,
            Self::Joined(reader) => reader.next().await,
        }
    }
}

/// Where older records are looked for.
#[derive(Default)]
pub(crate) struct Deeper<'a> {
    pub(crate) files: Vec<&'a LiveFile>,
    /// What is found there is only to be marked in deletion vectors.
    pub(crate) only_marks: bool,
}

/// For groups of `files`.
pub(crate) fn change_reader<'a>(
    io: &Io,
    memory: &MemoryBudget,
    table: &'a TableState,
    bucket: &'a Bucket,
    files: Vec<&'a LiveFile>,
    deeper: Deeper<'a>,
    keeps_deletes: bool,
) -> Result<ChangeReader<'a>> {
    let open_files = runs(files).len() + newest_first(deeper.files.iter().copied()).len();
    let merging = MergeContext::new(io, memory, table, bucket, open_files)?;
    let lookup = Lookup::new(&merging, deeper.files, deeper.only_marks);
    ChangeReader::new(merging, lookup, keeps_deletes)
}
