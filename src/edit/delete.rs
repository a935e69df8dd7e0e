//! Deletes the rows that a predicate matches, in the cheapest way that is right for the table.

use std::rc::Rc;

use serde::Deserialize;

use super::{Edited, Editor, KeySet, Removal, Unwanted, ensure_rewritable};
use crate::column::{Records, RowKind};
use crate::commit::{Transaction, removals};
use crate::datafile::orc_text::KeyForm;
use crate::datafile::{Destination, RollingWriter, WriteSettings};
use crate::error::Result;
use crate::io::{Io, Phase, out_of_line};
use crate::message::CommitMessage;
use crate::note::{Note, NoteCode};
use crate::plan::before_edit::Depth;
use crate::plan::total_buckets;
use crate::predicate::{Filter, Predicate};
use crate::scan::{BucketChoice, BucketScan, Scan, has_ties, holds_in_partition};
use crate::spec::manifest::SOURCE_APPEND;
use crate::table::config::TableKind;
use crate::table::config::changes::Producer;
use crate::table::state::{Bucket, LiveFile, TableState};

/// How to delete rows.
#[derive(Debug, Clone, Default, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
#[must_use]
pub struct DeleteRowsOptions {
    /// The memory budget. The default is 1 GiB, of which only what is needed gets used.
    memory_bytes: Option<u64>,
    /// Only counts the rows.
    pub(crate) dry_run: bool,
}

impl DeleteRowsOptions {
    /// The memory budget. The default is 1 GiB, of which only what is needed gets used.
    pub fn memory_bytes(self, bytes: u64) -> Self {
        Self { memory_bytes: Some(bytes), ..self }
    }

    /// Only counts the rows.
    pub fn dry_run(self, dry_run: bool) -> Self {
        Self { dry_run, ..self }
    }
}

pub(crate) async fn delete(io: &Io, filter: &Filter, options: DeleteRowsOptions) -> Result<Edited> {
    let editor = &Editor::new(io, "delete", options.memory_bytes, options.dry_run)?;
    let deleting = editor.attempt(async |table| {
        let predicate = &Rc::new(Predicate::of(filter, &table.schema)?);
        ensure_rewritable(table)?;
        let edited = Deletion { editor, table, predicate }.run().await?;
        Ok(edited.map(|edited| (edited, table.change_rules().has_vectors && table.hides_level_zero())))
    });
    let (edited, hides_new_records) = deleting.await?;
    if edited.committed {
        io.ignore_cancelling();
    }
    // Until level 0 is compacted, readers would still see each key's older row.
    if hides_new_records && !editor.dry_run {
        let showing = editor.attempt(async |table| {
            let buckets =
                BucketChoice::new(table, Some(&Predicate::of(filter, &table.schema)?)).among(table.real_buckets());
            editor
                .compact(table, &Vec::from_iter(buckets.into_iter().map(|bucket| (bucket, Depth::LevelZero))))
                .await
                .map(Some)
        });
        showing.await.map_err(|cause| cause.with_hint("The rows are deleted, but show until the next compaction."))?;
    }
    Ok(edited)
}

struct Deletion<'a> {
    editor: &'a Editor<'a>,
    table: &'a TableState,
    predicate: &'a Rc<Predicate>,
}

impl<'a> Deletion<'a> {
    /// `None` if it has only compacted, and must begin again.
    async fn run(&self) -> Result<Option<Edited>> {
        let Self { editor, table, predicate } = *self;
        let buckets = BucketChoice::new(table, Some(predicate)).among(table.buckets.iter());
        editor.io.begin(Phase::Rewrite, 0);
        let is_whole = |bucket: &&Bucket| holds_in_partition(&table.schema, predicate, &bucket.partition_values, false);
        // Streaming readers would skip delete records in a snapshot that also drops files.
        let retracts = self.may_retract() && !buckets.iter().all(is_whole);
        let (dropped, edited): (Vec<&Bucket>, Vec<&Bucket>) =
            buckets.iter().partition(|bucket| !retracts && is_whole(bucket));
        if !editor.dry_run && out_of_line(self.compact_first(&edited)).await? {
            return Ok(None);
        }

        let mut messages = removals(table, &Vec::from_iter(dropped.iter().map(|bucket| &bucket.partition)))?;
        let mut rows = 0;
        for bucket in buckets.iter().filter(|bucket| !bucket.is_postponed()) {
            rows += match (retracts, is_whole(bucket)) {
                (true, _) if !editor.dry_run => out_of_line(self.retract(bucket, &mut messages)).await?,
                (true, _) | (false, true) => out_of_line(self.count(bucket)).await?,
                (false, false) => out_of_line(self.remove(bucket, &mut messages)).await?,
            };
        }
        let intent = match table.kind() {
            _ if retracts => Transaction::Retract,
            TableKind::Append => Transaction::ReplaceAppended,
            TableKind::Keyed | TableKind::Evolution => Transaction::Replace,
        };
        let mut result = Edited { rows, ..editor.commit(table, &messages, intent).await? };
        if !retracts && (rows > 0 || !messages.is_empty()) {
            result.note_unseen_by_streams();
        }
        if buckets.iter().any(|bucket| bucket.is_postponed()) {
            result.add_notes([Note::new(
                NoteCode::RowsNotCounted,
                "Postponed rows that match go too, and are not counted.",
            )]);
        }
        Ok(Some(result))
    }

    /// Under the other engines a delete record is refused, changes only some columns, or is folded into later rows.
    fn may_retract(&self) -> bool {
        let table = self.table;
        let rules = &self.table.config().rows;
        table.has_primary_key()
            && rules.deduplicates()
            && rules.ignores_deletes.ok() == Some(&false)
            && table.files().all(|file| KeyForm::of_file(&table.schema, file).is_none())
    }

    /// Postponed rows must be in their buckets to be judged. A tie must be settled before any file beside it changes.
    async fn compact_first(&self, buckets: &[&'a Bucket]) -> Result<bool> {
        let (Editor { io, memory, .. }, mut needs) = (self.editor, Vec::new());
        for &bucket in buckets.iter().filter(|_| self.table.has_primary_key()) {
            let files: Vec<&LiveFile> = bucket.files.iter().collect();
            if bucket.is_postponed() {
                needs.push((bucket, Depth::LevelZero));
            } else if has_ties(io, memory, self.table, bucket, &files, None).await? {
                needs.push((bucket, Depth::Full));
            }
        }
        self.editor.compact(self.table, &needs).await
    }

    fn matching_rows<'s>(&'s self, bucket: &'s Bucket, scan: &'s Scan) -> BucketScan<'s> {
        BucketScan::new(self.editor.io, &self.editor.memory, self.table, bucket, bucket.files.iter().collect(), scan)
    }

    async fn count(&self, bucket: &Bucket) -> Result<u64> {
        if self.table.kind() == TableKind::Append {
            let live_rows = |file: &LiveFile| Some(file.meta.row_count.saturating_sub(file.deleted_records()?));
            if let Some(rows) = bucket.files.iter().map(live_rows).sum() {
                return Ok(rows);
            }
        }
        let scan = Scan { columns: Vec::new(), predicate: Some(self.predicate.clone()), limit: None };
        let mut rows = self.matching_rows(bucket, &scan);
        let mut count = 0;
        while let Some(records) = rows.next().await? {
            count += records.len() as u64;
        }
        Ok(count)
    }

    /// Writes a delete record for each matching row. It holds the whole row, for `sequence.field` and for changelogs.
    async fn retract(&self, bucket: &Bucket, messages: &mut Vec<CommitMessage>) -> Result<u64> {
        let (Editor { io, memory, begun, .. }, table) = (self.editor, self.table);
        let has_changelog = table.change_rules().producer == Producer::Input;
        let kinds_of_file = [&table.config().data_files, &table.config().changelog_files];
        let settings = |options| {
            Ok(WriteSettings::new(&table.schema, options, 0, memory)?.for_readers_of(table, bucket.files.iter()))
        };
        let settings: Vec<_> =
            kinds_of_file.into_iter().take(1 + usize::from(has_changelog)).map(settings).collect::<Result<_>>()?;
        let destination =
            Destination { directory: &bucket.directory, file_source: SOURCE_APPEND, clock: &table.clock, begun };
        let mut writers: Vec<_> =
            settings.iter().map(|settings| RollingWriter::new(io, settings, destination)).collect();

        let scan = Scan { predicate: Some(self.predicate.clone()), ..Scan::all(&table.schema) };
        let mut rows = self.matching_rows(bucket, &scan);
        let mut count = 0;
        while let Some(Records { sequence_numbers, columns, .. }) = rows.next().await? {
            count += sequence_numbers.len() as u64;
            // A writer that is running counts on from what it saw at its start. So each delete gets the lowest number
            // that outranks its row, and a later write of the key still wins.
            let deletes = Records {
                kinds: vec![RowKind::Delete; sequence_numbers.len()],
                sequence_numbers: sequence_numbers.into_iter().map(|number| number.saturating_add(1)).collect(),
                columns,
            };
            for writer in &mut writers {
                writer.write(&deletes).await?;
            }
        }
        let mut message = CommitMessage::new(table, bucket.partition.clone(), bucket.number, total_buckets(bucket)?)?;
        let increment = &mut message.data_increment;
        for (writer, files) in writers.into_iter().zip([&mut increment.added, &mut increment.changelog]) {
            *files = writer.finish().await?;
        }
        messages.extend((count > 0).then_some(message));
        Ok(count)
    }

    /// With a primary key, a row goes with every record of its key.
    async fn remove(&self, bucket: &'a Bucket, messages: &mut Vec<CommitMessage>) -> Result<u64> {
        let Self { editor, table, predicate } = *self;
        let mut keys = KeySet::new(&table.schema, &editor.memory);
        let mut unwanted = Unwanted { predicate: Some(predicate), keys: None };
        if table.has_primary_key() {
            keys.add_matching(editor.io, &editor.memory, table, &[bucket], Some(predicate)).await?;
            unwanted = Unwanted { predicate: None, keys: Some(&keys) };
        }
        let removal = Removal { editor, table, unwanted, leaves_no_trace: false };
        let records = removal.remove(bucket, removal.units_of(bucket)?, messages).await?;
        Ok(unwanted.keys.map_or(records, |keys| keys.len() as u64))
    }
}
