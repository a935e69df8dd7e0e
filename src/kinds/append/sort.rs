//! Sorts a group's rows within the memory budget. What does not fit is spilt in sorted runs, which are then merged.

use std::collections::VecDeque;

use crate::collections::Arrange;
use crate::column::{Records, RowRef};
use crate::datafile::{DataFileReader, Pushdown, ReadContext, RollingWriter, WriteSettings};
use crate::error::Result;
use crate::execute::{Executor, Outcome};
use crate::io::out_of_line;
use crate::memory::Reservation;
use crate::merge::row_order::{KeyedRecords, RowKeys, Sample};
use crate::plan::requests::value_leaves;
use crate::plan::{BucketTask, RowOrder};
use crate::spec::manifest::SOURCE_COMPACT;
use crate::table::LiveFile;
use crate::table::config::files::FileOptions;

/// A row's reference, and its place while it is sorted.
const BYTES_PER_ROW: usize = 48;

/// The files of one spill, in order.
type Run = Vec<LiveFile>;

impl<'a> Executor<'a> {
    pub(super) async fn sort(&self, task: &BucketTask<'a>, order: &RowOrder) -> Result<Outcome> {
        let settings = self.settings(&self.table.config().data_files, task, self.sizes())?;
        let spill_options = FileOptions::for_spills(&self.table.schema);
        let spill_settings = WriteSettings::new(&self.table.schema, &spill_options, 0, &self.memory)?;
        let at_once = self.memory.sort_runs_at_once(value_leaves(self.table));
        let mut outcome = Outcome::default();
        for files in &task.rewrites {
            let keys = self.row_keys(task, files, order).await?;
            let sort = Sort { executor: self, task, keys, spill_settings: &spill_settings, at_once };
            let mut writer = RollingWriter::new(self.io, &settings, self.destination(task, SOURCE_COMPACT));
            sort.write(files, &mut writer).await?;
            outcome.new.push(writer.finish().await?);
        }
        Ok(outcome)
    }

    async fn row_keys(&self, task: &BucketTask<'a>, files: &[&'a LiveFile], order: &RowOrder) -> Result<RowKeys<'a>> {
        let columns = order.positions_in(self.table)?;
        let keys = RowKeys::rising(&self.table.schema.fields, columns.clone());
        if !order.clusters || columns.len() == 1 {
            return Ok(keys);
        }
        let mut sample = Sample::new(&keys, files.iter().map(|file| file.meta.row_count).sum(), &self.memory);
        let mut reader =
            self.reader(task, files)?.narrowed(Pushdown { columns, folds_columns: false, predicate: None });
        let progress = self.io.progress();
        while let Some(records) = reader.next().await? {
            sample.add(&keys, &records);
            // The records count only when they are read to be sorted.
            progress.into_iter().for_each(|progress| self.io.report(progress));
        }
        Ok(keys.clustered(sample))
    }
}

struct Sort<'s, 'a> {
    executor: &'s Executor<'a>,
    task: &'s BucketTask<'a>,
    keys: RowKeys<'a>,
    spill_settings: &'s WriteSettings<'s>,
    /// How many runs are merged at a time.
    at_once: usize,
}

/// A run that is being merged.
struct Cursor<'s> {
    files: std::slice::Iter<'s, LiveFile>,
    reader: Option<DataFileReader<'s>>,
    held: Reservation,
}

impl<'a> Sort<'_, 'a> {
    async fn write(&self, files: &[&'a LiveFile], out: &mut RollingWriter<'_>) -> Result<()> {
        let memory = &self.executor.memory;
        let mut reader = self.executor.reader(self.task, files)?;
        let mut runs = VecDeque::new();
        let mut batches = Vec::new();
        let mut bytes = 0;
        let mut held = memory.reservation();
        while let Some(records) = reader.next().await? {
            let batch = self.keys.attach(records);
            bytes += batch.memory_size() + BYTES_PER_ROW * batch.records.len();
            held.resize(bytes)?;
            batches.push(batch);
            if bytes >= memory.sort_buffer_bytes() {
                runs.push_back(self.spill(std::mem::take(&mut batches)).await?);
                bytes = 0;
                held.resize(bytes)?;
            }
        }
        drop(reader);
        if runs.is_empty() {
            return out_of_line(self.write_sorted(&batches, out)).await;
        }
        runs.push_back(self.spill(batches).await?);
        drop(held);
        while runs.len() > self.at_once {
            // The first round takes just enough runs for every later one to be full.
            let some: Vec<Run> = runs.drain(..(runs.len() - 2) % (self.at_once - 1) + 2).collect();
            let mut writer = self.spill_writer();
            out_of_line(self.merge(&some, &mut writer)).await?;
            runs.push_back(self.executor.as_live(&writer.finish().await?)?);
        }
        out_of_line(self.merge(runs.make_contiguous(), out)).await
    }

    fn spill_writer(&self) -> RollingWriter<'_> {
        RollingWriter::new(self.executor.io, self.spill_settings, self.executor.destination(self.task, SOURCE_COMPACT))
    }

    async fn spill(&self, batches: Vec<KeyedRecords>) -> Result<Run> {
        let mut writer = self.spill_writer();
        out_of_line(self.write_sorted(&batches, &mut writer)).await?;
        self.executor.as_live(&writer.finish().await?)
    }

    async fn write_sorted(&self, batches: &[KeyedRecords], out: &mut RollingWriter<'_>) -> Result<()> {
        let rows =
            batches.iter().enumerate().flat_map(|(at, batch)| (0..batch.records.len()).map(move |row| (at, row)));
        let mut rows: Vec<RowRef> = rows.collect();
        rows.arrange_by_key(|(batch, row)| batches[*batch].key(*row));
        self.write_rows(batches, &rows, out).await
    }

    /// It writes a few at a time, since a page ends only between writes and those of a spill must stay small.
    async fn write_rows(&self, batches: &[KeyedRecords], rows: &[RowRef], out: &mut RollingWriter<'_>) -> Result<()> {
        let sources: Vec<&Records> = batches.iter().map(|batch| &batch.records).collect();
        let row_bytes = sources.iter().map(|records| records.memory_size().div_ceil(records.len().max(1))).max();
        let step = self.executor.memory.bytes_per_file(self.at_once) / row_bytes.unwrap_or(0).max(1);
        for some in rows.chunks(step.clamp(1, self.executor.memory.batch_rows)) {
            out.write(&Records::gather(&sources, some)?).await?;
            self.executor.io.checkpoint().await?;
        }
        Ok(())
    }

    /// Removes the runs afterwards.
    async fn merge(&self, runs: &[Run], out: &mut RollingWriter<'_>) -> Result<()> {
        let Executor { io, memory, .. } = self.executor;
        let context = ReadContext::new(io, memory, runs.len());
        let mut cursors = Vec::new();
        let mut batches = Vec::new();
        for run in runs {
            let mut cursor = Cursor { files: run.iter(), reader: None, held: memory.reservation() };
            if let Some(batch) = out_of_line(self.next_batch(&context, &mut cursor)).await? {
                cursors.push(cursor);
                batches.push(batch);
            }
        }
        // Each run's next row, with the least key last.
        let (mut heads, mut taken): (Vec<RowRef>, _) = (Vec::new(), Vec::new());
        let enqueue = |heads: &mut Vec<RowRef>, batches: &[KeyedRecords], (run, row): RowRef| {
            let key = batches[run].key(row);
            heads.insert(heads.partition_point(|(other, row)| batches[*other].key(*row) >= key), (run, row));
        };
        (0..batches.len()).for_each(|run| enqueue(&mut heads, &batches, (run, 0)));
        while let Some((run, row)) = heads.pop() {
            taken.push((run, row));
            if row + 1 < batches[run].records.len() {
                enqueue(&mut heads, &batches, (run, row + 1));
                continue;
            }
            self.write_rows(&batches, &std::mem::take(&mut taken), out).await?;
            if let Some(batch) = out_of_line(self.next_batch(&context, &mut cursors[run])).await? {
                batches[run] = batch;
                enqueue(&mut heads, &batches, (run, 0));
            }
        }
        io.discard(&Vec::from_iter(runs.iter().flatten().map(|file| self.task.bucket.path_of(&file.meta)))).await;
        Ok(())
    }

    async fn next_batch<'s>(&'s self, context: &ReadContext, cursor: &mut Cursor<'s>) -> Result<Option<KeyedRecords>> {
        loop {
            if let Some(reader) = &mut cursor.reader
                && let Some(records) = reader.next().await?
            {
                let batch = self.keys.attach(records);
                return cursor.held.resize(batch.memory_size()).map(|()| Some(batch));
            }
            cursor.reader = None;
            let Some(file) = cursor.files.next() else { return Ok(None) };
            cursor.reader = Some(DataFileReader::open(context, self.executor.table, self.task.bucket, file).await?);
        }
    }
}
