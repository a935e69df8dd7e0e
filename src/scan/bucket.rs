//! Streams the matching rows of one bucket.
//!
//! With a primary key, a condition on values may skip stored records only where no other record of their keys exists.
//! Otherwise an old version would show once the newer one was skipped.

use std::collections::VecDeque;
use std::rc::Rc;

use super::{Scan, may_match};
use crate::column::Records;
use crate::datafile::Pushdown;
use crate::datafile::orc_text::KeyForm;
use crate::error::Result;
use crate::io::compiled_once;
use crate::io::{Io, out_of_line, try_join};
use crate::kinds::append::order::in_reading_order;
use crate::kinds::evolution::row_ranges::{RowRange, row_ranges};
use crate::memory::MemoryBudget;
use crate::predicate::Predicate;
use crate::read::{BucketReader, Deletes, UnfoldedReader};
use crate::table::config::TableKind;
use crate::table::config::merge::Engine;
use crate::table::sections::sections;
use crate::table::state::{Bucket, LiveFile, TableState};
use crate::table::ties::may_tie;

/// The index of each may be fetched, and take a megabyte.
const FILES_AT_ONCE: usize = 16;

pub(crate) struct BucketScan<'a> {
    io: &'a Io,
    memory: &'a MemoryBudget,
    table: &'a TableState,
    bucket: &'a Bucket,
    scan: &'a Scan,
    /// The files, until they have been divided into parts.
    unplanned: Option<Vec<&'a LiveFile>>,
    parts: VecDeque<Part<'a>>,
    reader: Option<BucketReader<'a>>,
}

/// Files that are read together, and what their stored records must match.
type Part<'a> = (Vec<&'a LiveFile>, Option<Rc<Predicate>>);

/// The files whose rows readers see, in the order of reading.
pub(crate) fn visible_files<'a>(table: &TableState, bucket: &'a Bucket) -> Vec<&'a LiveFile> {
    let least_level = i32::from(table.hides_level_zero());
    match table.kind() {
        TableKind::Keyed => bucket.files.iter().filter(|file| file.meta.level >= least_level).collect(),
        TableKind::Append | TableKind::Evolution => in_reading_order(bucket),
    }
}

impl<'a> BucketScan<'a> {
    pub(crate) fn new(
        io: &'a Io,
        memory: &'a MemoryBudget,
        table: &'a TableState,
        bucket: &'a Bucket,
        files: Vec<&'a LiveFile>,
        scan: &'a Scan,
    ) -> Self {
        Self { io, memory, table, bucket, scan, unplanned: Some(files), parts: VecDeque::new(), reader: None }
    }

    /// Never an empty batch. A column that the scan does not ask for must not be looked at.
    #[compiled_once(?Send)]
    pub(crate) async fn next(&mut self) -> Result<Option<Records>> {
        self.read().await.map_err(|cause| cause.damage_in(&self.bucket.directory))
    }

    async fn read(&mut self) -> Result<Option<Records>> {
        if let Some(files) = self.unplanned.take() {
            self.parts = match &self.scan.predicate {
                Some(predicate) => out_of_line(self.divide(files, predicate)).await?.into(),
                None => [(files, None)].into(),
            };
        }
        loop {
            while let Some(reader) = &mut self.reader
                && let Some(records) = reader.next().await?
            {
                let Some(predicate) = &self.scan.predicate else { return Ok(Some(records)) };
                let matching =
                    records.filtered(&mut |row| predicate.matches(&self.table.schema.fields, &records.columns, row))?;
                if matching.is_some() {
                    return Ok(matching);
                }
            }
            // Its memory is needed for the next part.
            self.reader = None;
            let Some((files, predicate)) = self.parts.pop_front() else { return Ok(None) };
            let reader = BucketReader::new(self.io, self.memory, self.table, self.bucket, files, Deletes::Dropped)?;
            let wanted =
                self.scan.columns.iter().copied().chain(self.scan.predicate.iter().flat_map(|own| own.positions()));
            self.reader = Some(reader.narrowed(pushdown(self.table, wanted.collect(), predicate)));
        }
    }

    async fn divide(&self, files: Vec<&'a LiveFile>, predicate: &Rc<Predicate>) -> Result<Vec<Part<'a>>> {
        let units = match self.table.kind() {
            TableKind::Keyed => return self.divide_by_keys(files, predicate).await,
            TableKind::Append => files.into_iter().map(|file| vec![file]).collect(),
            TableKind::Evolution => {
                let ranges = row_ranges(files).map_err(|cause| cause.in_file(&self.bucket.directory))?;
                ranges.into_iter().map(RowRange::into_all_files).collect()
            }
        };
        Ok(vec![(self.matching(units, predicate).await?, Some(predicate.clone()))])
    }

    async fn divide_by_keys(&self, files: Vec<&'a LiveFile>, predicate: &Rc<Predicate>) -> Result<Vec<Part<'a>>> {
        let table = self.table;
        let schema = &self.table.schema;
        // Which records such files merge into depends on all the files around them.
        if files.iter().any(|file| KeyForm::of_file(schema, &file.meta).is_some()) {
            return Ok(vec![(files, None)]);
        }
        let on_keys =
            Rc::new(predicate.restricted_to(&[schema.key_positions(), schema.partition_positions()].concat()));
        let alone = |files: &[&'a LiveFile]| files.iter().map(|file| vec![*file]).collect();
        let candidates = self.matching(alone(&files), &on_keys).await?;
        if has_ties(self.io, self.memory, table, self.bucket, &candidates, Some(on_keys.clone())).await? {
            return Ok(vec![(files, None)]);
        }
        let picks_a_record =
            matches!(table.config().rows.merge.as_ref()?.engine, Engine::Deduplicate | Engine::FirstRow);
        let mut parts = Vec::new();
        for section in sections(candidates) {
            let shows_stored_records = section.len() == 1 || picks_a_record;
            if !shows_stored_records || !self.matching(alone(&section), predicate).await?.is_empty() {
                let before_merge = if section.len() == 1 { predicate } else { &on_keys };
                parts.push((section, Some(before_merge.clone())));
            }
        }
        Ok(parts)
    }

    /// The files of those units in which a record can match.
    async fn matching(&self, units: Vec<Vec<&'a LiveFile>>, predicate: &Predicate) -> Result<Vec<&'a LiveFile>> {
        let mut files = Vec::new();
        for some in units.chunks(FILES_AT_ONCE) {
            let verdicts =
                try_join(some.iter().map(|unit| may_match(self.io, self.table, self.bucket, unit, predicate)));
            files.extend(
                some.iter().zip(verdicts.await?).filter(|(_, may_match)| *may_match).flat_map(|(unit, _)| unit),
            );
        }
        Ok(files)
    }
}

/// Whether two records of a key have one sequence number. Java's choice between them changes with the files around.
pub(crate) async fn has_ties(
    io: &Io,
    memory: &MemoryBudget,
    table: &TableState,
    bucket: &Bucket,
    files: &[&LiveFile],
    on_keys: Option<Rc<Predicate>>,
) -> Result<bool> {
    if !may_tie(table, files.iter().copied()) {
        return Ok(false);
    }
    let fields = &table.schema.fields;
    let key = table.schema.key_positions();
    let wanted = on_keys.iter().flat_map(|predicate| predicate.positions()).collect();
    let mut reader = UnfoldedReader::as_stored(io, memory, table, bucket, files, pushdown(table, wanted, on_keys))?;
    while let Some(records) = reader.next().await? {
        let numbers = &records.sequence_numbers;
        let key_at = |row| records.values_at(fields, &key, row);
        if (1..records.len()).any(|row| numbers[row - 1] == numbers[row] && key_at(row - 1) == key_at(row)) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Adds the columns that decide how records merge.
fn pushdown(table: &TableState, mut columns: Vec<usize>, predicate: Option<Rc<Predicate>>) -> Pushdown {
    let mut folds_columns = false;
    if let Some(merge) = table.config().rows.merge.ok().filter(|_| table.has_primary_key()) {
        columns.extend(table.schema.key_positions().iter().chain(&merge.sequence));
        folds_columns = matches!(merge.engine, Engine::Aggregation { .. } | Engine::PartialUpdate(_));
        if let Engine::PartialUpdate(engine) = &merge.engine {
            columns.extend(engine.groups.iter().flat_map(|group| &group.sequence));
        }
    }
    Pushdown { columns, folds_columns, predicate }
}
