//! Reads sorted runs side by side, and each run's files one after another.

use std::collections::VecDeque;

use crate::column::{Records, RowRef};
use crate::datafile::orc_text::CHANGED_KEYS_HINT;
use crate::datafile::{DataFileReader, MemoryBudget, ReadContext, Reservation};
use crate::error::{Error, Result, error};
use crate::io::{Io, out_of_line, try_join};
use crate::merge::{Input, KeyGroups, Merge, Origin, TieBreaker};
use crate::read::filtered::FilteredReader;
use crate::spec::schema::Schema;
use crate::table::record_expiry::RecordExpiry;
use crate::table::{Bucket, LiveFile, TableState};

/// What all the runs of one merge read from.
pub(crate) struct MergeContext<'a> {
    pub(crate) context: ReadContext,
    pub(crate) table: &'a TableState,
    pub(crate) bucket: &'a Bucket,
    pub(crate) merge: Merge<'a>,
    pub(crate) expiry: Option<RecordExpiry>,
    /// Keys that ORC has put out of order are merged as they come, as in Java. The result cannot be stored.
    pub(crate) takes_changed_keys: bool,
}

impl<'a> MergeContext<'a> {
    pub(crate) fn new(
        io: &Io,
        memory: &MemoryBudget,
        table: &'a TableState,
        bucket: &'a Bucket,
        open_files: usize,
    ) -> Result<Self> {
        let context = ReadContext::new(io, memory, open_files);
        Ok(Self { context, table, bucket, merge: Merge::new(&table.schema)?, expiry: None, takes_changed_keys: false })
    }

    pub(crate) fn input(&self, file: &LiveFile, records: Records) -> Result<Input> {
        self.merge.input(records, (-file.meta.level, file.commit_order))
    }

    /// Cuts a batch where ORC has made its keys repeat or fall. Any other cause of that is the given `damage`.
    pub(crate) fn rising_parts(
        &self,
        reader: &DataFileReader,
        batch: &Input,
        damage: Error,
    ) -> Result<VecDeque<Input>> {
        let schema = &self.table.schema;
        let records = &batch.records;
        let mut starts: Vec<usize> = (1..records.len()).filter(|row| batch.key(row - 1) >= batch.key(*row)).collect();
        let positions = schema.key_positions();
        let is_explained = |row: &usize| {
            let key = records.values_at(&schema.fields, &positions, *row);
            reader.key_form.as_ref().is_some_and(|form| form.may_have_changed(&key))
        };
        // Without a fall inside the batch, it is its first key that does not rise.
        if !(if starts.is_empty() { is_explained(&0) } else { starts.iter().all(is_explained) }) {
            return Err(damage);
        }
        if !self.takes_changed_keys {
            return Err(error!(Unsupported, "ORC has trimmed or cut its keys so that they repeat or fall")
                .with_hint(CHANGED_KEYS_HINT));
        }
        starts.insert(0, 0);
        starts.push(records.len());
        starts.windows(2).map(|part| self.input(reader.file, records.slice(part[0], part[1] - part[0]))).collect()
    }
}

/// The runs of one merge that have records left.
#[derive(Default)]
pub(crate) struct Runs<'a> {
    readers: Vec<RunReader<'a>>,
    /// Groups of the present inputs that are yet to be handed out.
    pieces: VecDeque<KeyGroups>,
    ties: Option<TieBreaker>,
}

impl<'a> Runs<'a> {
    pub(crate) fn new(merging: &MergeContext, runs: Vec<Vec<&'a LiveFile>>) -> Self {
        let ties = TieBreaker::for_files(merging.table, merging.bucket, &runs.concat());
        let runs = if let Some(ties) = &ties { ties.regroup(runs) } else { runs };
        let reader = |files| RunReader { has_marked_spills: ties.is_some(), ..RunReader::new(merging, files) };
        Self { readers: runs.into_iter().map(reader).collect(), pieces: VecDeque::new(), ties }
    }

    /// The next keys' records, as rows of [`inputs`](Self::inputs); `None` once every run has ended.
    pub(crate) async fn next_groups(&mut self, merging: &MergeContext<'a>) -> Result<Option<KeyGroups>> {
        if let Some(piece) = self.pieces.pop_front() {
            return Ok(Some(piece));
        }
        try_join(self.readers.iter_mut().filter(|run| run.needs_batch()).map(|run| run.advance(merging))).await?;
        self.readers.retain(|run| run.input.is_some());
        let mut inputs: Vec<&mut Input> = self.readers.iter_mut().filter_map(|run| run.input.as_mut()).collect();
        if inputs.is_empty() {
            return Ok(None);
        }
        let mut groups = merging.merge.next_groups(&mut inputs);
        if let Some(ties) = &mut self.ties {
            let inputs: Vec<&Input> = inputs.into_iter().map(|input| &*input).collect();
            ties.reorder(&merging.merge, &inputs, &mut groups)
                .map_err(|cause| cause.in_file(&merging.bucket.directory))?;
        }
        let Some(row_bytes) = self.readers.iter().filter_map(|run| run.long_row_bytes).max() else {
            return Ok(Some(groups));
        };
        // Merging a long row of every run at once would double what the readers hold.
        self.pieces = groups.pieces(merging.context.memory.bytes_per_file(1) / row_bytes).collect();
        Ok(Some(self.pieces.pop_front().unwrap_or(groups)))
    }

    pub(crate) fn inputs(&self) -> impl Iterator<Item = &Input> {
        self.readers.iter().filter_map(|run| run.input.as_ref())
    }

    pub(crate) fn records(&self) -> Vec<&Records> {
        self.inputs().map(|input| &input.records).collect()
    }

    /// Of the file that each input came from.
    pub(crate) fn levels(&self) -> Vec<i32> {
        self.readers.iter().map(|run| run.level).collect()
    }
}

struct RunReader<'a> {
    /// `None` before the first batch and after the last.
    input: Option<Input>,
    /// The rest of a batch that was cut where its keys do not rise.
    queued: VecDeque<Input>,
    /// The size of a row, if the batch is well over its share of memory.
    long_row_bytes: Option<usize>,
    level: i32,
    waiting: VecDeque<&'a LiveFile>,
    open: Option<FilteredReader<'a>>,
    whole_keys: WholeKeys,
    /// The sequence numbers in spills also tell which file each record came from.
    has_marked_spills: bool,
    memory: Reservation,
}

impl<'a> RunReader<'a> {
    fn new(merging: &MergeContext, files: Vec<&'a LiveFile>) -> Self {
        Self {
            input: None,
            queued: VecDeque::new(),
            long_row_bytes: None,
            level: 0,
            waiting: files.into(),
            open: None,
            whole_keys: WholeKeys::default(),
            has_marked_spills: false,
            memory: merging.context.memory.reservation(),
        }
    }

    fn needs_batch(&self) -> bool {
        self.input.as_ref().is_none_or(Input::is_used_up)
    }

    async fn advance(&mut self, merging: &MergeContext<'a>) -> Result<()> {
        let previous_key = self.input.take().map(|input| input.last_key().to_owned());
        self.input = self.queued.pop_front();
        if self.input.is_some() {
            return Ok(());
        }
        self.memory.resize(0)?;
        while self.input.is_none() {
            let mut reader = match self.open.take() {
                Some(reader) => reader,
                None => match self.waiting.pop_front() {
                    Some(file) => {
                        out_of_line(FilteredReader::open(
                            &merging.context,
                            merging.table,
                            merging.bucket,
                            file,
                            merging.expiry,
                        ))
                        .await?
                    }
                    None => break,
                },
            };
            let mut records = reader.next().await?;
            let stored = &reader.stored;
            if stored.file.is_spill {
                records = self.whole_keys.cut(&merging.table.schema, records, stored.rows_left == 0)?;
            }
            let Some(records) = records else {
                self.open = (stored.rows_left > 0).then_some(reader);
                continue;
            };
            self.level = stored.file.meta.level;
            let accept = || {
                let mut input = merging.input(stored.file, records)?;
                input.origin = if stored.file.is_spill && self.has_marked_spills {
                    Origin::unmark(merging.bucket, &mut input.records)
                } else {
                    Origin::of_batch(stored.file, input.records.len(), stored.rows_left)
                };
                let bytes = input.memory_size();
                self.memory.resize(bytes)?;
                self.long_row_bytes = (bytes > 2 * merging.context.bytes_per_file).then(|| bytes / input.records.len());
                match input.ensure_rises_from(previous_key.as_ref()) {
                    Err(cause) if !stored.file.is_spill => merging.rising_parts(stored, &input, cause),
                    _ => Ok([input].into()),
                }
            };
            self.queued = accept().map_err(|cause| cause.in_file(&stored.path))?;
            if let Some(last) = self.queued.back_mut() {
                last.is_last = stored.rows_left == 0 && self.waiting.is_empty();
            }
            self.input = self.queued.pop_front();
            self.open = (stored.rows_left > 0).then_some(reader);
        }
        Ok(())
    }
}

/// Cuts a spill's batches anew, since a merge needs all of a key's records in one.
#[derive(Default)]
struct WholeKeys {
    /// The records of a key that the next batch may go on with.
    held: Option<Records>,
}

impl WholeKeys {
    /// `None` while everything so far has one key.
    fn cut(&mut self, schema: &Schema, records: Option<Records>, is_last: bool) -> Result<Option<Records>> {
        let Some(mut records) = records else { return Ok(self.held.take()) };
        if let Some(held) = self.held.take() {
            let all = |source: usize, rows: usize| (0..rows).map(move |row| (source, row));
            let rows: Vec<RowRef> = all(0, held.len()).chain(all(1, records.len())).collect();
            records = Records::gather(&[&held, &records], &rows)?;
        }
        if is_last {
            return Ok(Some(records));
        }
        let positions = schema.key_positions();
        let key = |row: usize| records.values_at(&schema.fields, &positions, row);
        let last_key = key(records.len() - 1);
        let end = (0..records.len()).rfind(|row| key(*row) != last_key).map_or(0, |row| row + 1);
        self.held = Some(records.slice(end, records.len() - end));
        Ok((end > 0).then(|| records.slice(0, end)))
    }
}
