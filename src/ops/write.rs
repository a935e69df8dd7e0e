//! Writes the rows that a host hands in, a chunk at a time.

use serde::{Deserialize, Serialize};

use super::enter;
use crate::edit::{self, Edited, Editor};
use crate::error::Result;
#[cfg(not(target_arch = "wasm32"))]
use crate::input::InputFile;
use crate::input::{Chunk, DateOrder, DecimalMark, InputFormat, InputOptions, Source, Spaces};
use crate::io::out_of_line;
use crate::io::{Intent, Io};
use crate::memory::MemoryBudget;
use crate::message::CommitMessage;
use crate::note::Note;
use crate::spec::types::Field;
use crate::table::load::{Version, load};
use crate::table::named_partitions::{self, PartitionName};
use crate::write::{Batches, NextBatch};

/// How to write. The defaults suit any file that can be read in only one way.
#[derive(Debug, Clone, Default, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
#[must_use]
pub struct WriteOptions {
    /// The memory budget, of which half buffers rows, up to 256 MiB. The default is 1 GiB.
    memory_bytes: Option<u64>,
    /// The format of every file. By default each file's content tells.
    format: Option<InputFormat>,
    /// The encoding of text that has no byte-order mark, such as `windows-1252`. The default is UTF-8.
    encoding: Option<String>,
    /// How to read dates such as 03/04/2026.
    date_order: Option<DateOrder>,
    /// How to read numbers such as 1,234.
    decimal: Option<DecimalMark>,
    /// The earliest year that two digits can mean. By default they mean 1969 to 2029, and 30 to 68 are refused.
    earliest_year: Option<u16>,
    /// What becomes of spaces around unquoted text in CSV. By default they are refused, unless the file is plainly padded.
    spaces: Option<Spaces>,
}

impl WriteOptions {
    /// The memory budget, of which half buffers rows, up to 256 MiB. The default is 1 GiB.
    pub fn memory_bytes(self, bytes: u64) -> Self {
        Self { memory_bytes: Some(bytes), ..self }
    }

    /// The format of every file. By default each file's content tells.
    pub fn format(self, format: InputFormat) -> Self {
        Self { format: Some(format), ..self }
    }

    /// The encoding of text that has no byte-order mark, such as `windows-1252`. The default is UTF-8.
    pub fn encoding(self, name: impl Into<String>) -> Self {
        Self { encoding: Some(name.into()), ..self }
    }

    /// How to read dates such as 03/04/2026.
    pub fn date_order(self, order: DateOrder) -> Self {
        Self { date_order: Some(order), ..self }
    }

    /// How to read numbers such as 1,234.
    pub fn decimal(self, mark: DecimalMark) -> Self {
        Self { decimal: Some(mark), ..self }
    }

    /// The earliest year that two digits can mean. By default they mean 1969 to 2029, and 30 to 68 are refused.
    pub fn earliest_year(self, year: u16) -> Self {
        Self { earliest_year: Some(year), ..self }
    }

    /// What becomes of spaces around unquoted text in CSV. By default they are refused, unless the file is plainly padded.
    pub fn spaces(self, spaces: Spaces) -> Self {
        Self { spaces: Some(spaces), ..self }
    }

    fn input(&self) -> InputOptions {
        let Self { memory_bytes: _, format, encoding, date_order, decimal, earliest_year, spaces } = self.clone();
        InputOptions { format, encoding, date_order, decimal, earliest_year, spaces }
    }
}

/// What an overwrite replaces. By default, the partitions that get rows or, without partitions, the whole table.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
#[must_use]
pub struct OverwriteOptions {
    input: WriteOptions,
    partitions: Option<Vec<PartitionName>>,
    dry_run: bool,
}

impl OverwriteOptions {
    /// How to read the rows.
    pub fn input(self, input: WriteOptions) -> Self {
        Self { input, ..self }
    }

    /// Adds the partitions that have all these values, given as text; `None` is null. Every row must lie in one.
    pub fn partition<'a>(mut self, values: impl IntoIterator<Item = (&'a str, Option<&'a str>)>) -> Self {
        self.partitions.get_or_insert_default().push(named_partitions::of(values));
        self
    }

    /// Only checks the rows, and reports what would be replaced.
    pub fn dry_run(self, dry_run: bool) -> Self {
        Self { dry_run, ..self }
    }
}

/// What a write made.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Written {
    /// The new files, which no reader sees until these are committed.
    pub messages: Vec<CommitMessage>,
    /// What was skipped or assumed in the input.
    pub notes: Vec<Note>,
}

/// Writes the rows that `pull` gives into new files. After a failure no file is left.
pub async fn write(
    io: &Io,
    options: WriteOptions,
    pull: impl AsyncFnMut() -> Result<Option<Chunk>>,
) -> Result<Written> {
    let memory = MemoryBudget::new(options.memory_bytes)?;
    let io = &enter::to_change(io, Intent::Write, false).await?;
    let input = options.input();
    let mut rows = Pulled { source: Source::new(&input), pull };
    let messages = crate::write::write(io, &memory, &mut rows).await?;
    Ok(Written { messages, notes: rows.source.into_notes() })
}

/// Checks the rows as [`write()`] would, and counts them. Nothing is written.
pub async fn write_dry_run(
    io: &Io,
    options: WriteOptions,
    pull: impl AsyncFnMut() -> Result<Option<Chunk>>,
) -> Result<Edited> {
    let memory = MemoryBudget::new(options.memory_bytes)?;
    let io = &enter::to_change(io, Intent::Commit, true).await?;
    let table = out_of_line(load(io, &Version::Latest)).await?;
    let input = options.input();
    let mut rows = Pulled { source: Source::new(&input), pull };
    crate::write::begin(io, &table)?;
    crate::iceberg::ensure_publishable(io, &table.schema).await?;
    let counts = out_of_line(crate::write::rehearse(io, &table, &memory, &mut rows)).await?;
    let mut edited = Edited { rows: counts.values().sum(), ..Edited::nothing(&table, true) };
    edited.add_notes(rows.source.into_notes());
    Ok(edited)
}

/// Replaces the rows of some partitions by those that `pull` gives, in one snapshot. It is a conflict if another
/// writer changes those rows meanwhile.
pub async fn overwrite(
    io: &Io,
    options: OverwriteOptions,
    pull: impl AsyncFnMut() -> Result<Option<Chunk>>,
) -> Result<Edited> {
    let io = &enter::to_change(io, Intent::Commit, options.dry_run).await?;
    let editor = Editor::new(io, "overwrite", options.input.memory_bytes, options.dry_run)?;
    let input = options.input.input();
    let mut rows = Pulled { source: Source::new(&input), pull };
    let mut edited = out_of_line(edit::overwrite(&editor, options.partitions.as_deref(), &mut rows)).await?;
    edited.add_notes(rows.source.into_notes());
    Ok(edited)
}

struct Pulled<'a, Pull> {
    source: Source<'a>,
    pull: Pull,
}

impl<Pull: AsyncFnMut() -> Result<Option<Chunk>>> Batches for Pulled<'_, Pull> {
    fn next<'a>(&'a mut self, fields: &'a [Field]) -> NextBatch<'a> {
        Box::pin(self.source.next(fields, &mut self.pull))
    }
}

/// As [`write()`], from files of any format. A step blocks while it reads them.
#[cfg(not(target_arch = "wasm32"))]
pub async fn write_files<'a>(
    io: &Io,
    options: WriteOptions,
    files: impl IntoIterator<Item = InputFile<'a>>,
) -> Result<Written> {
    let input = options.input();
    let mut chunks = files.into_iter().flat_map(|file| file.chunks(&input));
    write(io, options, async || chunks.next().transpose()).await
}

/// As [`write_dry_run`], from files of any format. A step blocks while it reads them.
#[cfg(not(target_arch = "wasm32"))]
pub async fn write_files_dry_run<'a>(
    io: &Io,
    options: WriteOptions,
    files: impl IntoIterator<Item = InputFile<'a>>,
) -> Result<Edited> {
    let input = options.input();
    let mut chunks = files.into_iter().flat_map(|file| file.chunks(&input));
    write_dry_run(io, options, async || chunks.next().transpose()).await
}

/// As [`overwrite`], from files of any format. A step blocks while it reads them.
#[cfg(not(target_arch = "wasm32"))]
pub async fn overwrite_files<'a>(
    io: &Io,
    options: OverwriteOptions,
    files: impl IntoIterator<Item = InputFile<'a>>,
) -> Result<Edited> {
    let input = options.input.input();
    let mut chunks = files.into_iter().flat_map(|file| file.chunks(&input));
    overwrite(io, options, async || chunks.next().transpose()).await
}
