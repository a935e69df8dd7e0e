//! Writes the rows that a host hands in, a chunk at a time.

use serde::{Deserialize, Serialize};

use super::enter;
use crate::error::Result;
#[cfg(not(target_arch = "wasm32"))]
use crate::input::InputFile;
use crate::input::{Chunk, DateOrder, DecimalMark, InputFormat, InputOptions, Source};
use crate::io::{Intent, Io};
use crate::memory::MemoryBudget;
use crate::message::CommitMessage;
use crate::note::Note;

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

    fn input(&self) -> InputOptions {
        let Self { memory_bytes: _, format, encoding, date_order, decimal, earliest_year } = self.clone();
        InputOptions { format, encoding, date_order, decimal, earliest_year }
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
    mut pull: impl AsyncFnMut() -> Result<Option<Chunk>>,
) -> Result<Written> {
    let memory = MemoryBudget::new(options.memory_bytes)?;
    let io = &enter::to_change(io, Intent::Write, false).await?;
    let input = options.input();
    let mut source = Source::new(&input);
    let messages = crate::write::write(io, &memory, async |fields| source.next(fields, &mut pull).await).await?;
    Ok(Written { messages, notes: source.into_notes() })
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
