//! Finds keys in the levels below a compaction's output. Keys come in order, so each level is read once, forwards.

use std::collections::VecDeque;

use super::run::MergeContext;
use crate::collections::Map;
use crate::column::{Records, RowRef};
use crate::datafile::orc_text::changed_range;
use crate::datafile::{DataFileReader, Projection, Reservation};
use crate::error::{Result, error};
use crate::merge::Input;
use crate::read::filtered::{DeletedRows, is_expired};
use crate::read::read_vector;
use crate::spec::deletion_vector::DeletionVector;
use crate::table::LiveFile;
use crate::table::sections::newest_first;

/// Joining marks into a bitmap costs the bitmap's size, so it is done only for so many at a time.
const MARKS_AT_ONCE: usize = 1 << 16;

/// The new deletion vectors, by data file.
pub(crate) type Marks = Map<String, DeletionVector>;

pub(crate) struct Lookup<'a> {
    /// The deeper records are only to be marked as deleted, so nothing but their keys is read.
    only_marks: bool,
    /// The shallowest first.
    levels: Vec<Level<'a>>,
    marks: Marks,
    memory: Reservation,
}

/// The records that were found for some keys.
#[derive(Default)]
pub(crate) struct Found {
    pub(crate) inputs: Vec<Input>,
    /// For each key, a row of `inputs`. Empty if only marks were asked for.
    pub(crate) rows: Vec<Option<RowRef>>,
}

struct Level<'a> {
    waiting: VecDeque<&'a LiveFile>,
    open: Option<OpenFile<'a>>,
}

struct OpenFile<'a> {
    reader: DataFileReader<'a>,
    only_marks: bool,
    /// `None` before the first and after the last.
    batch: Option<Input>,
    /// Rows of the batch before this are below every key that is yet to come.
    row: usize,
    memory: Reservation,
    deleted: DeletedRows,
    vector: DeletionVector,
    /// Not yet in `vector`.
    new_marks: Vec<u32>,
    is_marked: bool,
}

/// The keys that are being looked for.
struct Search<'s> {
    inputs: &'s [&'s Input],
    keys: &'s [RowRef],
    found: Found,
    /// For what is found, which may be far longer than the records that ask for it.
    memory: Reservation,
}

impl<'a> Lookup<'a> {
    pub(crate) fn new(merging: &MergeContext, files: Vec<&'a LiveFile>, only_marks: bool) -> Self {
        let levels = newest_first(files).into_iter().map(|files| Level { waiting: files.into(), open: None });
        Self {
            only_marks,
            levels: levels.collect(),
            marks: Marks::default(),
            memory: merging.context.memory.reservation(),
        }
    }

    /// `keys` are rows of `inputs`, and rise from call to call too. With deletion vectors, what is found is marked.
    pub(crate) async fn find(
        &mut self,
        merging: &MergeContext<'a>,
        inputs: &[&Input],
        keys: &[RowRef],
    ) -> Result<Found> {
        let found = Found { inputs: Vec::new(), rows: vec![None; keys.len()] };
        let mut search = Search { inputs, keys, found, memory: merging.context.memory.reservation() };
        let schema = &merging.table.schema;
        for level in &mut self.levels {
            let wanted: Vec<usize> = (0..keys.len()).filter(|key| search.found.rows[*key].is_none()).collect();
            let mut rest = &wanted[..];
            while let Some(&key) = rest.first() {
                let Some(file) = &mut level.open else {
                    // Only a file whose range holds a wanted key is opened.
                    let (source, row) = keys[key];
                    let values = inputs[source].records.values_at(&schema.fields, &schema.key_positions(), row);
                    while level.waiting.front().is_some_and(|file| file.max_key < values) {
                        level.waiting.pop_front();
                    }
                    match level.waiting.front().copied() {
                        None => break,
                        Some(file) if values < file.min_key && changed_range(merging.table, file).is_none() => {
                            rest = &rest[1..]
                        }
                        Some(file) => {
                            level.waiting.pop_front();
                            level.open = Some(OpenFile::new(merging, file, self.only_marks).await?);
                        }
                    }
                    continue;
                };
                rest = file.search_batch(merging, &mut search, rest)?;
                if !rest.is_empty() && !file.advance(merging).await? {
                    level.close(&mut self.marks, &mut self.memory)?;
                }
            }
        }
        Ok(if self.only_marks { Found::default() } else { search.found })
    }

    pub(crate) fn finish(mut self) -> Result<Marks> {
        self.levels.iter_mut().try_for_each(|level| level.close(&mut self.marks, &mut self.memory))?;
        Ok(self.marks)
    }
}

impl Level<'_> {
    fn close(&mut self, marks: &mut Marks, memory: &mut Reservation) -> Result<()> {
        if let Some(mut file) = self.open.take().filter(|file| file.is_marked) {
            file.vector.delete(&file.new_marks);
            memory.grow(file.vector.memory_size())?;
            marks.insert(file.reader.file.meta.file_name.clone(), file.vector);
        }
        Ok(())
    }
}

impl<'a> OpenFile<'a> {
    async fn new(merging: &MergeContext<'a>, file: &'a LiveFile, only_marks: bool) -> Result<Self> {
        let MergeContext { context, table, bucket, .. } = merging;
        let is_wide = table.config().compaction.has_64_bit_vectors.get()?;
        let vector = read_vector(&context.io, &context.memory, table, bucket, file).await?;
        let vector = vector.unwrap_or_else(|| DeletionVector::empty(is_wide));
        let key = table.schema.key_positions();
        let projection = if only_marks { Projection::Only(&key) } else { Projection::All };
        Ok(Self {
            reader: DataFileReader::open_some(context, table, bucket, file, projection).await?,
            only_marks,
            batch: None,
            row: 0,
            memory: context.memory.reservation(),
            deleted: DeletedRows::new(context, &vector)?,
            vector,
            new_marks: Vec::new(),
            is_marked: false,
        })
    }

    /// False at the file's end.
    async fn advance(&mut self, merging: &MergeContext<'a>) -> Result<bool> {
        let previous_key = self.batch.take().map(|batch| batch.last_key().to_owned());
        merging.context.io.checkpoint().await?;
        let Some(records) = self.reader.next().await? else { return Ok(false) };
        let accept = || {
            let batch = merging.input(self.reader.file, records)?;
            if let Err(damage) = batch.ensure_rises_from(previous_key.as_ref()) {
                merging.rising_parts(&self.reader, &batch, damage)?;
            }
            self.memory.resize(batch.memory_size()).map(|()| batch)
        };
        self.batch = Some(accept().map_err(|cause| cause.in_file(&self.reader.path))?);
        self.row = 0;
        Ok(true)
    }

    /// Returns the wanted keys that lie beyond the batch.
    fn search_batch<'w>(
        &mut self,
        merging: &MergeContext,
        search: &mut Search,
        wanted: &'w [usize],
    ) -> Result<&'w [usize]> {
        let Some(batch) = &self.batch else { return Ok(wanted) };
        let key_of = |key: usize| search.inputs[search.keys[key].0].key(search.keys[key].1);
        let (within, beyond) = wanted.split_at(wanted.partition_point(|key| key_of(*key) <= batch.last_key()));
        let first = self.reader.position_of(&batch.records);
        let mut hits = Vec::new();
        let marks = merging.table.change_rules().has_vectors;
        for &key in within {
            while batch.key(self.row) < key_of(key) {
                self.row += 1;
            }
            let position = first + self.row as u64;
            if batch.key(self.row) != key_of(key) || self.deleted.holds(position) {
                continue;
            }
            // An expired record is marked too, or readers would see its key twice.
            if marks {
                let too_far = |_| error!(Unsupported, "deleting a row beyond 2^32 is not supported");
                self.new_marks.push(u32::try_from(position).map_err(too_far)?);
                self.is_marked = true;
            }
            if self.only_marks {
                // The row is never read, but it keeps deeper levels from being searched.
                search.found.rows[key] = Some((0, 0));
            } else if !is_expired(merging.expiry, &merging.table.schema.fields, &batch.records, self.row) {
                search.found.rows[key] = Some((search.found.inputs.len(), hits.len()));
                hits.push((0, self.row));
            }
        }
        if !hits.is_empty() {
            let found = merging.input(self.reader.file, Records::gather(&[&batch.records], &hits)?)?;
            // The merge and the changelog each copy it.
            search.memory.grow(3 * found.memory_size())?;
            search.found.inputs.push(found);
        }
        if self.new_marks.len() >= MARKS_AT_ONCE {
            self.vector.delete(&std::mem::take(&mut self.new_marks));
        }
        Ok(beyond)
    }
}
