//! Reads a table's merged rows.

mod appended;
pub(crate) mod filtered;
mod vectors;

use arrow_array::ArrayRef;

use self::appended::AppendedReader;
pub(crate) use self::vectors::read_vector;
use crate::column::Records;
use crate::datafile::MemoryBudget;
use crate::error::Result;
use crate::io::{Io, Phase};
use crate::kinds::append::order::in_reading_order;
use crate::kinds::evolution::read::JoinedReader;
pub(crate) use crate::kinds::keyed::read::changes::ChangeReader;
use crate::kinds::keyed::read::lookup::Lookup;
pub(crate) use crate::kinds::keyed::read::lookup::Marks;
use crate::kinds::keyed::read::merged::MergedReader;
use crate::kinds::keyed::read::run::Scan;
pub(crate) use crate::kinds::keyed::read::unfolded::UnfoldedReader;
use crate::table::config::{BucketKind, TableKind};
use crate::table::gate::{Access, ensure_supported};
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
            reader.scan.expiry = expiry;
        }
        self
    }

    /// Never an empty batch.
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
    let scan = Scan::new(io, memory, table, bucket, open_files)?;
    let lookup = Lookup::new(&scan, deeper.files, deeper.only_marks);
    ChangeReader::new(scan, lookup, keeps_deletes)
}

/// Hands the columns of each batch to `send`: bucket after bucket, in key order or else in the order of writing.
pub(crate) async fn read(
    io: &Io,
    table: &TableState,
    memory: &MemoryBudget,
    mut send: impl AsyncFnMut(Vec<ArrayRef>) -> Result<()>,
) -> Result<()> {
    ensure_supported(table, Access::Read)?;
    table.ensure_zone_known(Access::Read)?;
    let least_level = i32::from(table.hides_level_zero());
    let files = table.real_buckets().flat_map(|bucket| &bucket.files).filter(|file| file.meta.level >= least_level);
    io.begin(Phase::Read, files.map(|file| file.meta.row_count).sum());
    for bucket in table.real_buckets() {
        let files = match table.kind() {
            TableKind::Keyed => bucket.files.iter().filter(|file| file.meta.level >= least_level).collect(),
            TableKind::Append | TableKind::Evolution => in_reading_order(bucket),
        };
        let mut reader = BucketReader::new(io, memory, table, bucket, files, Deletes::Dropped)?;
        while let Some(mut records) = reader.next().await? {
            // Leaves out row tracking's columns.
            records.columns.truncate(table.schema.fields.len());
            send(records.columns).await?;
        }
    }
    Ok(())
}
