//! What the simulated processes do, through the same operations that the API drives.

use std::cell::RefCell;
use std::sync::Arc;
use std::time::Duration;

use arrow_array::cast::AsArray;
use arrow_array::types::Int64Type;
use arrow_array::{ArrayRef, Int64Array, RecordBatch, StringArray};

use super::model::{COLUMNS, Model, Row};
use super::planning::Planning;
use crate::compact::{Compaction, RunOptions};
use crate::error::Result;
use crate::format::types::Field;
use crate::input::arrow::Slices;
use crate::io::Io;
use crate::maintain::{CleanOptions, ExpireOptions, clean, expire};
use crate::memory::MemoryBudget;
use crate::message::CommitMessage;
use crate::plan::CompactionPlan;
use crate::staged::commit_messages;
use crate::table::load::{Version, load};
use crate::table::options::POSTPONE_BUCKET;
use crate::testing::Random;
use crate::write::{write, write_into};

/// Longer than any simulated process runs.
pub(super) const ORPHAN_AGE: Duration = Duration::from_secs(24 * 3600);

#[derive(Clone)]
pub(super) enum Job {
    Write {
        write: usize,
        is_postponed: bool,
        rows: Vec<(Row, bool)>,
    },
    Compact {
        planning: Planning,
        verify: bool,
    },
    Plan(Planning),
    Execute(Box<CompactionPlan>),
    /// `write` is the one whose files are among the messages.
    Commit {
        write: Option<usize>,
        form: Form,
        messages: Vec<CommitMessage>,
    },
    Read,
    Expire {
        retain: u32,
    },
    Clean,
}

/// How messages travel to their committer.
#[derive(Clone, Copy, Debug)]
pub(super) enum Form {
    Json,
    Java(u32),
}

pub(super) enum Output {
    Nothing,
    Plan(Box<CompactionPlan>),
    Messages(Vec<CommitMessage>),
    /// The snapshot that the job says it made.
    Committed(i64),
    Rows(i64, Vec<Row>),
}

impl Job {
    pub(super) fn new_write(model: &mut Model, lane: u64, random: &mut Random) -> Self {
        let write = model.draw_write(lane, random);
        Self::Write { write, is_postponed: model.variant.is_postponed(), rows: model.writes[write].rows.clone() }
    }

    pub(super) fn write(&self) -> Option<usize> {
        match self {
            Self::Write { write, .. } => Some(*write),
            Self::Commit { write, .. } => *write,
            _ => None,
        }
    }

    pub(super) fn name(&self) -> &'static str {
        match self {
            Self::Write { .. } => "write",
            Self::Compact { .. } => "compact",
            Self::Plan(_) => "plan",
            Self::Execute(_) => "execute",
            Self::Commit { .. } => "commit",
            Self::Read => "read",
            Self::Expire { .. } => "expire",
            Self::Clean => "clean",
        }
    }

    pub(super) fn details(&self) -> String {
        match self {
            Self::Write { write, rows, .. } => format!("{write}: {rows:?}"),
            Self::Compact { planning, .. } | Self::Plan(planning) => format!("{planning:?}"),
            Self::Execute(plan) => serde_json::to_string(plan).unwrap(),
            Self::Commit { write, form, messages } => {
                let from: Vec<_> = messages.iter().map(|message| message.check_from_snapshot).collect();
                format!("write {write:?} as {form:?}, begun from {from:?}")
            }
            Self::Expire { retain } => format!("all but {retain}"),
            Self::Read | Self::Clean => String::new(),
        }
    }

    pub(super) async fn run(self, io: Io) -> Result<Output> {
        let io = &io;
        Ok(match self {
            Self::Write { rows, is_postponed: true, .. } => Output::Messages(postpone(io, source(&rows)).await?),
            Self::Write { rows, .. } => {
                let mut source = source(&rows);
                let next = async |fields: &[Field]| source.next(fields);
                Output::Messages(write(io, &MemoryBudget::new(None)?, next).await?)
            }
            Self::Compact { planning, verify } => {
                let mut table = load(io, &Version::Latest).await?;
                let plan = planning.plan(&mut table)?;
                let options = RunOptions { verify, ..Default::default() };
                let result = Compaction::just_planned(table, plan).run(io, options).await?;
                result.snapshot.filter(|_| result.committed).map_or(Output::Nothing, Output::Committed)
            }
            Self::Plan(planning) => Output::Plan(planning.plan(&mut load(io, &Version::Latest).await?)?.into()),
            Self::Execute(plan) => {
                let plan = CompactionPlan::from_json(&serde_json::to_string(&plan).unwrap())?;
                Output::Messages(Compaction::of(io, plan).await?.execute(io, RunOptions::default()).await?)
            }
            Self::Commit { form, messages, .. } => {
                let result = commit_messages(io, &form.carry(&messages)?).await?;
                result.snapshot.filter(|_| result.committed).map_or(Output::Nothing, Output::Committed)
            }
            Self::Read => {
                let (snapshot, rows) = read(io, &Version::Latest).await?;
                Output::Rows(snapshot, rows)
            }
            Self::Expire { retain } => {
                expire(io, ExpireOptions::default().retain(retain.into())).await.map(|_| Output::Nothing)?
            }
            Self::Clean => clean(io, CleanOptions::default().older_than(ORPHAN_AGE)).await.map(|_| Output::Nothing)?,
        })
    }
}

impl Form {
    fn carry(self, messages: &[CommitMessage]) -> Result<Vec<CommitMessage>> {
        match self {
            Self::Json => Ok(serde_json::from_str(&serde_json::to_string(messages).unwrap()).unwrap()),
            Self::Java(version) => CommitMessage::from_java(&CommitMessage::to_java(messages, version)?),
        }
    }
}

fn source(rows: &[(Row, bool)]) -> Slices {
    let values = |at: usize| Arc::new(Int64Array::from_iter(rows.iter().map(|(row, _)| row[at]))) as ArrayRef;
    let filled = COLUMNS.into_iter().enumerate().filter(|(at, _)| rows.iter().any(|(row, _)| row[*at].is_some()));
    let kinds = StringArray::from_iter_values(rows.iter().map(|(_, is_delete)| if *is_delete { "-D" } else { "+I" }));
    let columns = filled.map(|(at, name)| (name, values(at))).chain([("_kind", Arc::new(kinds) as ArrayRef)]);
    let mut source = Slices::default();
    source.offer(RecordBatch::try_from_iter(columns).unwrap());
    source
}

/// Stands in for Flink, since lithify writes no postponed rows: it writes them for one bucket, and moves the files.
async fn postpone(io: &Io, mut source: Slices) -> Result<Vec<CommitMessage>> {
    let (mut table, begun) = (load(io, &Version::Latest).await?, RefCell::default());
    table.schema.options.insert("bucket".into(), "1".into());
    table.buckets.clear();
    let next = async |fields: &[Field]| source.next(fields);
    let moved = async {
        let mut messages = write_into(io, &table, &MemoryBudget::new(None)?, &begun, next).await?;
        for message in &mut messages {
            let [from, to] = [0, POSTPONE_BUCKET].map(|bucket| table.directory_of(&message.partition, bucket).unwrap());
            for file in &message.data_increment.added {
                io.put(&file.path_in(&to), io.get(&file.path_in(&from)).await?).await?;
            }
            (message.bucket, message.total_buckets) = (POSTPONE_BUCKET, Some(POSTPONE_BUCKET));
            message.from_java = true;
        }
        Ok(messages)
    };
    let messages: Result<Vec<CommitMessage>> = moved.await;
    io.discard(&begun.take()).await;
    messages
}

/// The snapshot's id, 0 for none, and its rows.
pub(super) async fn read(io: &Io, version: &Version) -> Result<(i64, Vec<Row>)> {
    let (table, mut rows) = (load(io, version).await?, Vec::<Row>::new());
    let gather = async |columns: Vec<ArrayRef>| {
        let values = |column: &ArrayRef| column.as_primitive::<Int64Type>().iter().collect();
        let columns: Vec<Vec<Option<i64>>> = columns.iter().map(values).collect();
        rows.extend((0..columns[0].len()).map(|row| std::array::from_fn(|at| columns.get(at)?[row])));
        Ok(())
    };
    crate::read::read(io, &table, &MemoryBudget::new(None)?, gather).await?;
    Ok((table.snapshot_id().unwrap_or(0), rows))
}
