//! The operations by the names that Python calls them.

use std::path::PathBuf;

use arrow_array::ffi_stream::RecordBatchStreamReader;
use lithify::ops::{self, Chunk, Io, Planner, options_from_json};
use lithify::{
    CommitMessage, CompactOptions, CompactionPlan, CompactionPlanner, Error, ErrorKind, InputFile, Note, Query, Result,
    Selection, Table, TableState,
};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::arrow::next_chunk;
use crate::job::{Event, Events, json};

/// An empty line ends each chunk of objects.
const CHUNK_END: &str = "\n\n";

pub(crate) struct Call {
    pub(crate) name: String,
    pub(crate) options: String,
    /// A name, a condition, a plan, messages, rows, an encoding or a number of threads.
    pub(crate) operand: Vec<u8>,
    pub(crate) asks_planner: bool,
}

/// Where a write's rows come from.
pub(crate) enum Input {
    Arrow(RecordBatchStreamReader),
    Files(Vec<PathBuf>),
    /// The operand holds them, as JSON Lines.
    Objects,
}

#[derive(Deserialize)]
struct JavaOptions {
    version: u32,
}

impl Call {
    /// Gives the result as JSON.
    pub(crate) fn run(self, table: &Table, input: Input, events: &Events) -> Result<Vec<u8>> {
        match &*self.name {
            "compact" | "compact_dry_run" | "execute" => self.compact(table, events),
            "write" | "write_dry_run" | "overwrite" => table.run(async |io| self.write(io, input).await),
            "maintain" => {
                let threads =
                    serde_json::from_slice(&self.operand).map_err(|cause| invalid("the option threads", cause))?;
                json(&table.maintain_on_threads(self.options()?, threads, |table| drop(events.ask("table", table)))?)
            }
            "to_java" => CommitMessage::to_java(&self.messages()?, self.options::<JavaOptions>()?.version),
            "from_java" => json(&CommitMessage::from_java(&self.operand)?),
            "read" => table.run(async |io| self.read(io, Query::Rows(self.options()?), events).await),
            "diff" => table.run(async |io| self.read(io, Query::Diff(self.options()?), events).await),
            _ => table.run(async |io| self.run_plain(io, events).await),
        }
    }

    async fn run_plain(&self, io: &Io, events: &Events) -> Result<Vec<u8>> {
        let planner = PythonPlanner(events);
        let planner = if self.asks_planner { Planner::Custom(&planner) } else { Planner::Strategy };
        match &*self.name {
            "open" => json(&ops::open(io).await?),
            "create" => json(&ops::create(io, self.options()?).await?),
            "info" => json(&ops::info(io, self.options()?).await?),
            "files" => json(&ops::files(io, self.options()?).await?),
            "history" => json(&ops::history(io, self.options()?).await?),
            "validate" => json(&ops::validate(io, self.options()?).await?),
            "plan" => json(&ops::plan(io, self.options()?, &planner).await?),
            "plan_due" => json(&ops::plan_due(io).await?),
            "check_plan" => json(&CompactionPlan::from_json(self.text()?)?),
            "check_messages" => json(&self.messages()?),
            "check_commit" => json(&ops::check_commit(io).await?),
            "commit" => json(&ops::commit(io, &self.messages()?).await?),
            "delete" => json(&ops::delete(io, &options_from_json(self.text()?)?, self.options()?).await?),
            "erase" => json(&ops::erase(io, &options_from_json(self.text()?)?, self.options()?).await?),
            "rollback" => json(&ops::rollback(io, self.options()?).await?),
            "alter" => json(&ops::alter(io, self.options()?).await?),
            "rescale" => json(&ops::rescale(io, self.options()?).await?),
            "repair" => json(&ops::repair(io, self.options()?).await?),
            "expire" => json(&ops::expire(io, self.options()?).await?),
            "clean" => json(&ops::clean(io, self.options()?).await?),
            "tags" => json(&ops::tags(io).await?),
            "create_tag" => json(&ops::create_tag(io, self.text()?, self.options()?).await?),
            "delete_tag" => json(&ops::delete_tag(io, self.text()?, self.options()?).await?),
            "branches" => json(&ops::branches(io).await?),
            "create_branch" => json(&ops::create_branch(io, self.text()?, self.options()?).await?),
            "delete_branch" => json(&ops::delete_branch(io, self.text()?, self.options()?).await?),
            "tables" => json(&ops::tables(io, self.options()?).await?),
            "status" => json(&ops::status(io, self.options()?).await?),
            "check_read" => json(&ops::check_read(io, self.options()?).await?),
            other => unreachable!("there is no operation {other:?}"),
        }
    }

    fn compact(&self, table: &Table, events: &Events) -> Result<Vec<u8>> {
        let planner = PythonPlanner(events);
        let tell_notes = |notes: &[Note]| drop(events.ask("notes", &notes));
        let mut options = CompactOptions::from(self.options::<ops::CompactOptions>()?).on_notes(&tell_notes);
        if !self.operand.is_empty() {
            options = options.plan(CompactionPlan::from_json(self.text()?)?);
        }
        if self.asks_planner {
            options = options.planner(&planner);
        }
        match &*self.name {
            "compact" => json(&table.compact(options)?),
            "execute" => json(&table.execute(options)?),
            _ => json(&table.compact_dry_run(options)?),
        }
    }

    async fn write(&self, io: &Io, input: Input) -> Result<Vec<u8>> {
        let mut chunks: Box<dyn Iterator<Item = Result<Chunk>>> = match input {
            Input::Files(paths) => return self.write_files(io, paths).await,
            Input::Arrow(mut reader) => Box::new(std::iter::from_fn(move || next_chunk(&mut reader).transpose())),
            Input::Objects => {
                Box::new(self.text()?.split_terminator(CHUNK_END).map(|rows| Ok(Chunk::Objects(rows.into()))))
            }
        };
        let pull = async || chunks.next().transpose();
        match &*self.name {
            "write" => json(&ops::write(io, self.options()?, pull).await?),
            "overwrite" => json(&ops::overwrite(io, self.options()?, pull).await?),
            _ => json(&ops::write_dry_run(io, self.options()?, pull).await?),
        }
    }

    async fn write_files(&self, io: &Io, paths: Vec<PathBuf>) -> Result<Vec<u8>> {
        let files = paths.into_iter().map(InputFile::path);
        match &*self.name {
            "write" => json(&ops::write_files(io, self.options()?, files).await?),
            "overwrite" => json(&ops::overwrite_files(io, self.options()?, files).await?),
            _ => json(&ops::write_files_dry_run(io, self.options()?, files).await?),
        }
    }

    /// The operand names an encoding, or else the rows go as Arrow's batches.
    async fn read(&self, io: &Io, query: Query, events: &Events) -> Result<Vec<u8>> {
        if let Ok(encoding) = serde_json::from_slice(&self.operand) {
            ops::export(io, query, encoding, async |bytes| events.send(Event::Bytes(bytes.into()))).await?;
        } else {
            let tell = async |schema| events.send(Event::Schema(schema));
            ops::read_with_schema(io, query, tell, async |batch| events.send(Event::Batch(batch))).await?;
        }
        json(&())
    }

    fn options<T: DeserializeOwned>(&self) -> Result<T> {
        options_from_json(&self.options)
    }

    fn text(&self) -> Result<&str> {
        str::from_utf8(&self.operand).map_err(|cause| Error::new(ErrorKind::InvalidInput, cause.to_string()))
    }

    fn messages(&self) -> Result<Vec<CommitMessage>> {
        CommitMessage::from_json(self.text()?)
    }
}

/// Has the thread that called from Python choose the files.
struct PythonPlanner<'a>(&'a Events);

impl CompactionPlanner for PythonPlanner<'_> {
    fn plan(&self, table: &TableState) -> Result<CompactionPlan> {
        let selections: Vec<Selection> = serde_json::from_str(&self.0.ask("files", &table.file_list()?)?)
            .map_err(|cause| invalid("the planner's answer", cause))?;
        CompactionPlan::from_selections(table, "custom", selections)
    }
}

fn invalid(what: &str, cause: serde_json::Error) -> Error {
    Error::new(ErrorKind::InvalidInput, format!("{what} is not valid: {cause}"))
}
