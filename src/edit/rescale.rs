//! Rewrites partitions into another number of buckets. Each is one task, and one snapshot.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Edited, Editor, ensure_rewritable};
use crate::alter::{AlterOptions, alter};
use crate::commit::{Transaction, removals};
use crate::error::Error;
use crate::error::{Result, ensure};
use crate::io::{Io, Phase, out_of_line};
use crate::kinds::append::order::in_reading_order;
use crate::message::CommitMessage;
use crate::plan::before_edit::Depth;
use crate::read::{BucketReader, Deletes};
use crate::spec::binary_row::BinaryRow;
use crate::table::config::changes::Producer;
use crate::table::config::{BucketMode, TableSchema};
use crate::table::gate::{Access, ensure_supported};
use crate::table::named_partitions::{self, PartitionName};
use crate::table::state::{Bucket, TableState};
use crate::write::Replayed;
use crate::write::write_into;

/// How many buckets partitions are to have.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
#[must_use]
pub struct RescaleOptions {
    /// The number of buckets.
    buckets: i32,
    /// Only the partitions that have all the values of one of these.
    partitions: Option<Vec<BTreeMap<String, Option<String>>>>,
    /// The memory budget. The default is 1 GiB, of which only what is needed gets used.
    #[serde(skip_serializing_if = "Option::is_none")]
    memory_bytes: Option<u64>,
    /// Only gives the tasks.
    pub(crate) dry_run: bool,
}

impl RescaleOptions {
    /// For all partitions.
    pub fn to(buckets: i32) -> Self {
        Self { buckets, ..Self::default() }
    }

    /// Adds the partitions that have all these values, given as text; `None` is null.
    pub fn partition<'a>(mut self, values: impl IntoIterator<Item = (&'a str, Option<&'a str>)>) -> Self {
        self.partitions.get_or_insert_default().push(named_partitions::of(values));
        self
    }

    /// The memory budget. The default is 1 GiB, of which only what is needed gets used.
    pub fn memory_bytes(self, bytes: u64) -> Self {
        Self { memory_bytes: Some(bytes), ..self }
    }

    /// Only gives the tasks.
    pub fn dry_run(self, dry_run: bool) -> Self {
        Self { dry_run, ..self }
    }
}

/// What a rescale did or, in a dry run, would do.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct Rescaled {
    /// The sums over all partitions, and the last snapshot.
    #[serde(flatten)]
    pub edited: Edited,
    /// One for each partition. Those of a dry run can be rescaled anywhere, side by side.
    pub tasks: Vec<RescaleOptions>,
}

pub(crate) async fn rescale(io: &Io, options: RescaleOptions) -> Result<Rescaled> {
    let editor = &Editor::new(io, "rescale", options.memory_bytes, options.dry_run)?;
    let total = options.buckets;
    ensure!(
        (1..=i32::from(i16::MAX)).contains(&total),
        InvalidInput,
        "the number of buckets must be from 1 to {}",
        i16::MAX
    );
    let start = editor.latest().await?;
    let named: Option<&[PartitionName]> = options.partitions.as_deref();
    named_partitions::ensure_valid(named.unwrap_or_default(), &start.schema)?;
    let has_fixed_count = matches!(start.config().buckets.get()?, BucketMode::Fixed(_) | BucketMode::Postponed);
    ensure!(has_fixed_count, InvalidInput, "the table has bucket=-1, and so no number of buckets to change");
    ensure_rewritable(&start)?;
    ensure_supported(&start, Access::Write)?;
    start.ensure_zone_known(Access::Write)?;
    set_option(io, &start, total, true).await?;

    let mut result = Rescaled { edited: Edited::nothing(&start, options.dry_run), tasks: Vec::new() };
    let is_named = |buckets: &&[Bucket]| {
        named.is_none_or(|named| named_partitions::includes(named, &start, &buckets[0].partition_values))
    };
    for buckets in start.partitions().filter(is_named).filter(|buckets| !has_total(buckets, total)) {
        let name = named_partitions::name_of(&start.schema, &buckets[0].partition_values);
        result.tasks.push(RescaleOptions { partitions: Some(vec![name]), dry_run: false, ..options.clone() });
        let partition = &buckets[0].partition;
        let done = if options.dry_run {
            editor.commit(&start, &old_files(&start, partition)?, Transaction::Replace).await
        } else {
            editor.attempt(async |table| Task { editor, table, partition, total }.run().await).await
        };
        result.edited.absorb(done.map_err(|cause| midway(cause, &result))?);
    }
    set_option(io, &start, total, options.dry_run).await.map_err(|cause| midway(cause, &result))?;
    Ok(result)
}

fn midway(cause: Error, done: &Rescaled) -> Error {
    if !done.edited.committed {
        return cause;
    }
    let hint = format!("Some partitions are rescaled. Run again for the rest. {}", cause.hint().unwrap_or_default());
    cause.with_hint(hint.trim_end())
}

fn has_total(buckets: &[Bucket], total: i32) -> bool {
    buckets
        .iter()
        .filter(|bucket| !bucket.is_postponed())
        .flat_map(|bucket| &bucket.files)
        .all(|file| file.total_buckets == total)
}

/// A table with postponed buckets has a number for each partition instead.
async fn set_option(io: &Io, table: &TableState, total: i32, dry_run: bool) -> Result<()> {
    if table.config().buckets.get()?.fixed_count().is_some_and(|count| count != total) {
        out_of_line(alter(io, AlterOptions::default().set("bucket", total.to_string()).dry_run(dry_run))).await?;
    }
    Ok(())
}

/// Postponed rows stay where they are.
fn old_files(table: &TableState, partition: &BinaryRow) -> Result<Vec<CommitMessage>> {
    let mut messages = removals(table, &[partition])?;
    messages.retain(|message| message.bucket >= 0);
    Ok(messages)
}

struct Task<'a> {
    editor: &'a Editor<'a>,
    table: &'a TableState,
    partition: &'a BinaryRow,
    total: i32,
}

impl Task<'_> {
    /// `None` if it has only compacted, and must begin again.
    async fn run(&self) -> Result<Option<Edited>> {
        let Self { editor, table, partition, total } = *self;
        ensure_rewritable(table)?;
        let buckets: Vec<&Bucket> = table.real_buckets_of(partition).collect();
        if buckets.iter().all(|bucket| has_total(std::slice::from_ref(bucket), total)) {
            return Ok(Some(Edited::nothing(table, false)));
        }
        // The new files hold finished rows, so the changes that a compaction has yet to report would be lost.
        let owed = match table.change_rules().producer {
            Producer::Lookup => Some(Depth::LevelZero),
            Producer::FullCompaction => Some(Depth::Full),
            Producer::None | Producer::Input => None,
        };
        if editor.compact(table, &Vec::from_iter(buckets.iter().filter_map(|bucket| Some((*bucket, owed?))))).await? {
            return Ok(None);
        }

        let plain = TableState { schema: TableSchema::storing_rows_as_given(&table.schema), ..table.emptied() };
        let (mut new, rows) = out_of_line(self.scatter(&buckets, &plain)).await?;
        if table.has_primary_key() {
            new = out_of_line(editor.raise(&plain, new)).await?;
        }
        editor.discard_unused(&mut new).await;
        let mut messages = old_files(table, partition)?;
        for CommitMessage { bucket, data_increment, .. } in new {
            messages
                .push(CommitMessage { data_increment, ..CommitMessage::new(table, partition.clone(), bucket, total)? });
        }
        // Writers refuse a partition that disagrees with the option, so the two change as close together as they can.
        set_option(editor.io, table, total, false).await?;
        Ok(Some(Edited { rows, ..editor.commit(table, &messages, Transaction::Replace).await? }))
    }

    /// Writes the merged rows of the old buckets into new ones, and counts them.
    async fn scatter(&self, buckets: &[&Bucket], plain: &TableState) -> Result<(Vec<CommitMessage>, u64)> {
        let Editor { io, memory, begun, .. } = self.editor;
        io.begin(Phase::Rewrite, 0);
        let mut readers = Vec::new();
        for bucket in buckets {
            let reader = BucketReader::new(io, memory, self.table, bucket, in_reading_order(bucket), Deletes::Dropped)?;
            readers.push((&*bucket.directory, reader));
        }
        let mut rows = Replayed::as_inserts(readers);
        let messages =
            out_of_line(write_into(io, plain, BucketMode::Fixed(self.total), &memory.halved(), begun, &mut rows))
                .await?;
        Ok((messages, rows.records))
    }
}
