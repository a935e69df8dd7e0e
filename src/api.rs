//! The Rust API: each operation behind the blocking driver.

use std::ops::ControlFlow;

use arrow_array::RecordBatch;

use crate::column::export::record_batch;
use crate::compact::{CompactRequest, CompactionResult, compact};
use crate::datafile::MemoryBudget;
use crate::error::Result;
use crate::io::Progress;
use crate::io::blocking::{Driver, Watcher, run};
use crate::io::store::Store;
use crate::plan::{CompactionPlan, CompactionPlanner};
use crate::read::read;
use crate::table::info::TableInfo;
use crate::table::load::{Version, latest_schema, load};

/// A Paimon table in a [`Store`]. It holds no state: each call looks at the table afresh.
pub struct Table {
    store: Box<dyn Store>,
}

/// How to run a compaction.
#[derive(Default)]
#[must_use]
pub struct CompactOptions<'a> {
    plan: Option<CompactionPlan>,
    verify: bool,
    memory_bytes: Option<u64>,
    on_progress: Option<Watcher<'a>>,
}

impl<'a> CompactOptions<'a> {
    /// Runs this plan instead of making one with the default planner.
    pub fn plan(self, plan: CompactionPlan) -> Self {
        Self { plan: Some(plan), ..self }
    }

    /// Reads old and new files back, and commits only if their rows agree. Off by default.
    pub fn verify(self, verify: bool) -> Self {
        Self { verify, ..self }
    }

    /// The memory budget. The default is 1 GiB, of which only what is needed gets used.
    pub fn memory_bytes(self, bytes: u64) -> Self {
        Self { memory_bytes: Some(bytes), ..self }
    }

    /// Hears of progress. Returning `Break` stops the compaction and removes its files, unless it has committed.
    pub fn on_progress(self, watcher: &'a dyn Fn(Progress) -> ControlFlow<()>) -> Self {
        Self { on_progress: Some(watcher), ..self }
    }
}

/// What to read.
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct ReadOptions {
    version: Version,
    memory_bytes: Option<u64>,
}

impl ReadOptions {
    /// Reads this snapshot, under the schema that it was committed with, instead of the newest.
    pub fn snapshot(self, id: i64) -> Self {
        Self { version: Version::Snapshot(id), ..self }
    }

    /// Reads this tag, under the schema that its snapshot was committed with.
    pub fn tag(self, name: impl Into<String>) -> Self {
        Self { version: Version::Tag(name.into()), ..self }
    }

    /// The memory budget. The default is 1 GiB, of which only what is needed gets used.
    pub fn memory_bytes(self, bytes: u64) -> Self {
        Self { memory_bytes: Some(bytes), ..self }
    }
}

impl Table {
    /// Fails unless the store holds a table.
    pub fn open(store: impl Store + 'static) -> Result<Self> {
        run(&store, None, |io| async move { latest_schema(&io).await })?;
        Ok(Self { store: Box::new(store) })
    }

    /// The schema, options, newest snapshot and files.
    pub fn info(&self) -> Result<TableInfo> {
        run(&*self.store, None, |io| async move { Ok(load(&io, &Version::Latest).await?.info()) })
    }

    /// What `planner` would do to the table as it is now. Nothing is written.
    pub fn plan(&self, planner: &dyn CompactionPlanner) -> Result<CompactionPlan> {
        planner.plan(&run(&*self.store, None, |io| async move { load(&io, &Version::Latest).await })?)
    }

    /// Plans, rewrites and commits one COMPACT snapshot, or none if the table needs nothing.
    pub fn compact(&self, options: CompactOptions) -> Result<CompactionResult> {
        let CompactOptions { plan, verify, memory_bytes, on_progress } = options;
        let request = CompactRequest { plan, verify, memory_bytes };
        run(&*self.store, on_progress, |io| async move { compact(&io, request).await })
    }

    /// The merged rows: bucket after bucket, and in key order within each. An error is the last item.
    pub fn batches(&self, options: ReadOptions) -> Result<impl Iterator<Item = Result<RecordBatch>> + '_> {
        let memory = MemoryBudget::new(options.memory_bytes)?;
        let mut driver = Some(Driver::new(&*self.store, |io, outlet| async move {
            let table = load(&io, &options.version).await?;
            let send = async |columns: Vec<_>| outlet.send(record_batch(&table.schema.fields, &columns)?).await;
            read(&io, &table, &memory, send).await
        })?);
        Ok(std::iter::from_fn(move || match driver.as_mut()?.next(None) {
            ControlFlow::Continue(batch) => Some(Ok(batch)),
            ControlFlow::Break(end) => {
                driver = None;
                end.err().map(Err)
            }
        }))
    }
}
