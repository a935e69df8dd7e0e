//! What the simulated processes do, through the same operations that the API drives.

use std::time::Duration;

use arrow_array::ArrayRef;

use super::model::{Manner, Model, Row};
use super::owner::Errand;
use super::planning::{Planning, assert_as_forecast};
use super::writers::{self, rows_of};
use crate::compact::{Compaction, RunOptions};
use crate::error::Result;
use crate::io::Io;
use crate::maintain::{CleanOptions, ExpireOptions, clean, expire};
use crate::memory::MemoryBudget;
use crate::message::CommitMessage;
use crate::plan::CompactionPlan;
use crate::read::{BucketReader, Deletes};
use crate::scan::Scan;
use crate::staged::commit_messages;
use crate::table::load::{Version, load};
use crate::testing::Random;

/// Longer than any simulated process runs.
pub(super) const ORPHAN_AGE: Duration = Duration::from_secs(24 * 3600);

#[derive(Clone)]
pub(super) enum Job {
    Write {
        write: usize,
        manner: Manner,
        rows: Vec<(Row, bool)>,
    },
    Compact {
        planning: Planning,
        verify: bool,
    },
    Plan(Planning),
    Execute(Box<CompactionPlan>),
    /// `write` is the index of the model's write whose files are among the messages, if there is one.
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
    /// `write` is what the model is to make of its snapshots.
    Own {
        write: Option<usize>,
        errand: Errand,
    },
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
        Self::Write { write, manner: model.writes[write].manner, rows: model.writes[write].rows.clone() }
    }

    pub(super) fn write(&self) -> Option<usize> {
        match self {
            Self::Write { write, .. } => Some(*write),
            Self::Commit { write, .. } | Self::Own { write, .. } => *write,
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
            Self::Own { errand, .. } => errand.name(),
        }
    }

    pub(super) fn removes_versions(&self) -> bool {
        matches!(self.name(), "expire" | "erase" | "untag" | "unbranch")
    }

    pub(super) fn names_a_version(&self) -> bool {
        matches!(self.name(), "tag" | "branch")
    }

    pub(super) fn details(&self) -> String {
        match self {
            Self::Write { write, manner, rows } => format!("{write}, {manner:?}: {rows:?}"),
            Self::Compact { planning, .. } | Self::Plan(planning) => format!("{planning:?}"),
            Self::Execute(plan) => serde_json::to_string(plan).unwrap(),
            Self::Commit { write, form, messages } => {
                let from: Vec<_> = messages.iter().map(|message| message.check_from_snapshot).collect();
                format!("write {write:?} as {form:?}, begun from {from:?}")
            }
            Self::Expire { retain } => format!("all but {retain}"),
            Self::Read | Self::Clean => String::new(),
            Self::Own { errand, .. } => format!("{errand:?}"),
        }
    }

    pub(super) async fn run(self, io: Io) -> Result<Output> {
        let io = &io;
        Ok(match self {
            Self::Write { rows, manner, .. } => Output::Messages(writers::write(io, manner, &rows).await?),
            Self::Compact { planning, verify } => {
                let mut table = load(io, &Version::Latest).await?;
                let plan = planning.plan(&mut table)?;
                let options = RunOptions { verify, ..Default::default() };
                let mut compaction = Compaction::just_planned(table, plan);
                let messages = compaction.execute(io, options).await?;
                let plan = compaction.plan.clone();
                let result = compaction.commit(io, &messages, verify).await?;
                assert_as_forecast(&plan, &result);
                result.snapshot.filter(|_| result.committed).map_or(Output::Nothing, Output::Committed)
            }
            Self::Plan(planning) => Output::Plan(planning.plan(&mut load(io, &Version::Latest).await?)?.into()),
            Self::Execute(plan) => {
                let plan = CompactionPlan::from_json(&serde_json::to_string(&plan).unwrap())?;
                let mut compaction = Compaction::of(io, plan).await?;
                compaction.ensure_start_is_settled(io).await?;
                Output::Messages(compaction.execute(io, RunOptions::default()).await?)
            }
            Self::Commit { form, messages, .. } => {
                let result = commit_messages(io, &form.carry(&messages)?).await?;
                result.snapshot.filter(|_| result.committed).map_or(Output::Nothing, Output::Committed)
            }
            Self::Own { errand, .. } => errand.run(io).await.map(|()| Output::Nothing)?,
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

/// The snapshot's id, 0 for none, and its rows.
pub(super) async fn read(io: &Io, version: &Version) -> Result<(i64, Vec<Row>)> {
    let table = load(io, version).await?;
    let mut rows = Vec::<Row>::new();
    let gather = async |columns: Vec<ArrayRef>| {
        rows.extend(rows_of(&columns));
        Ok(())
    };
    Scan::all(&table.schema).run(io, &table, &MemoryBudget::new(None)?, gather).await?;
    Ok((table.snapshot_id().unwrap_or(0), rows))
}

/// With row tracking, the id of each row, which is known by its value of `v`.
pub(super) async fn row_ids(io: &Io) -> Result<Vec<(i64, i64)>> {
    let table = load(io, &Version::Latest).await?;
    let mut ids = Vec::new();
    for bucket in &table.buckets {
        let files = bucket.files.iter().collect();
        let mut reader = BucketReader::new(io, &MemoryBudget::new(None)?, &table, bucket, files, Deletes::Dropped)?;
        while let Some(records) = reader.next().await? {
            let columns = [2, table.schema.fields.len()].map(|at| records.columns[at].clone());
            ids.extend(rows_of(&columns).into_iter().map(|row| (row[0].unwrap(), row[1].unwrap())));
        }
    }
    Ok(ids)
}
