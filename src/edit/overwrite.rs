//! Replaces the rows of some partitions, or of the whole table, by new ones.

use super::staging::holding;
use super::{Edited, Editor, KeySet, Removal, Unwanted, ensure_rewritable};
use crate::collections::Set;
use crate::commit::{Transaction, ensure_only_compacted, removals};
use crate::error::{Result, ensure, error};
use crate::io::out_of_line;
use crate::message::CommitMessage;
use crate::spec::binary_row::BinaryRow;
use crate::spec::types::Field;
use crate::table::config::rows::compact_alike;
use crate::table::config::{BucketMode, POSTPONE_BUCKET};
use crate::table::named_partitions::{self, PartitionName};
use crate::table::state::TableState;
use crate::write::{self, write_into};
use crate::write::{Batches, NextBatch};

/// Without `named`, the partitions that get rows are replaced or, if the table's options say so, all.
pub(crate) async fn overwrite(
    editor: &Editor<'_>,
    named: Option<&[PartitionName]>,
    batches: &mut dyn Batches,
) -> Result<Edited> {
    let replaced = write_and_replace(editor, named, batches).await;
    editor.discard_from(0).await;
    replaced
}

async fn write_and_replace(
    editor: &Editor<'_>,
    named: Option<&[PartitionName]>,
    batches: &mut dyn Batches,
) -> Result<Edited> {
    let Editor { io, memory, begun, .. } = editor;
    let start = editor.latest().await?;
    named_partitions::ensure_valid(named.unwrap_or_default(), &start.schema)?;
    ensure!(
        named.is_none_or(|named| named.iter().all(|name| !name.is_empty())),
        InvalidInput,
        "a partition is named by at least one column"
    );
    write::begin(io, &start)?;
    let is_dynamic = start.config().writing.overwrites_dynamically.get()? && !start.schema.partition_keys.is_empty();
    let empty = start.emptied();
    let mut counted = Counted { batches, rows: 0 };
    let (mut messages, written): (_, Set<BinaryRow>) = if editor.dry_run {
        (Vec::new(), out_of_line(write::rehearse(io, &empty, memory, &mut counted)).await?.into_keys().collect())
    } else {
        let messages =
            out_of_line(write_into(io, &empty, start.config().buckets.get()?, memory, begun, &mut counted)).await?;
        let written = messages.iter().map(|message| message.partition.clone()).collect();
        (messages, written)
    };

    let fields = start.schema.fields_at(&start.schema.partition_positions());
    let is_replaced = |partition: &BinaryRow| match named {
        Some(named) => partition.decode(&fields).is_ok_and(|values| named_partitions::includes(named, &start, &values)),
        None => !is_dynamic || written.contains(partition),
    };
    if let Some(outside) = written.iter().find(|partition| !is_replaced(partition)) {
        let folder = start.directory_of(outside, 0)?;
        return Err(error!(
            InvalidInput,
            "some rows belong in {}, which is not to be overwritten",
            folder.rsplit_once('/').unwrap_or_default().0
        )
        .with_hint("Nothing was committed. Each row needs the values of its partition's columns."));
    }
    // Readers would find these partitions empty until their next compaction.
    if start.hides_level_zero() || messages.iter().any(|message| message.bucket == POSTPONE_BUCKET) {
        messages = out_of_line(editor.raise(&empty, messages)).await?;
    }
    editor.discard_unused(&mut messages).await;
    let edited = out_of_line(replace(editor, &start, &messages, &is_replaced)).await?;
    Ok(Edited { rows: counted.rows, ..edited })
}

/// A compaction in between changes only which files are to be removed.
async fn replace(
    editor: &Editor<'_>,
    start: &TableState,
    new: &[CommitMessage],
    is_replaced: &dyn Fn(&BinaryRow) -> bool,
) -> Result<Edited> {
    let keys_move = start.config().buckets.get()? == BucketMode::CrossPartition;
    let replacing = editor.attempt(async |table| {
        ensure_only_compacted(editor.io, start.snapshot_id(), table, &|partition| keys_move || is_replaced(partition))
            .await?;
        let is_alike = compact_alike(&start.schema, &table.schema);
        ensure!(is_alike, Conflict, "the options that decide how rows merge have changed");
        let partitions = table
            .buckets
            .iter()
            .map(|bucket| &bucket.partition)
            .chain(table.indexes.iter().map(|entry| &entry.partition));
        let mut messages = removals(table, &partitions.filter(|partition| is_replaced(partition)).collect::<Vec<_>>())?;
        if keys_move {
            remove_moved_keys(editor, table, &holding(start, new)?, is_replaced, &mut messages).await?;
        }
        messages.extend_from_slice(new);
        let mut edited = editor
            .commit(table, &messages, if keys_move { Transaction::ReplaceAll } else { Transaction::Replace })
            .await?;
        if !messages.is_empty() {
            edited.note_unseen_by_streams();
        }
        Ok(Some(edited))
    });
    replacing.await
}

/// Where the primary key lacks a partition column, a new row also replaces that of its key in any other partition.
async fn remove_moved_keys(
    editor: &Editor<'_>,
    table: &TableState,
    new: &TableState,
    is_replaced: &dyn Fn(&BinaryRow) -> bool,
    messages: &mut Vec<CommitMessage>,
) -> Result<()> {
    ensure_rewritable(table)?;
    let mut keys = KeySet::new(&new.schema, &editor.memory);
    keys.add_matching(editor.io, &editor.memory, new, &Vec::from_iter(&new.buckets), None).await?;
    ensure!(new.schema.fields == table.schema.fields, Conflict, "the table's columns have changed");
    let removal =
        Removal { editor, table, unwanted: Unwanted { predicate: None, keys: Some(&keys) }, leaves_no_trace: false };
    for bucket in table.buckets.iter().filter(|bucket| !is_replaced(&bucket.partition)) {
        removal.remove(bucket, removal.units_of(bucket)?, messages).await?;
    }
    Ok(())
}

struct Counted<'a> {
    batches: &'a mut dyn Batches,
    rows: u64,
}

impl Batches for Counted<'_> {
    fn next<'a>(&'a mut self, fields: &'a [Field]) -> NextBatch<'a> {
        Box::pin(async {
            let batch = self.batches.next(fields).await?;
            self.rows += batch.as_ref().map_or(0, |batch| batch.records.len() as u64);
            Ok(batch)
        })
    }
}
