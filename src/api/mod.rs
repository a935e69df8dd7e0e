//! The Rust API: each operation behind the blocking driver.

mod options;

use std::cell::Cell;
use std::convert::Infallible;
use std::fmt::Display;
use std::ops::ControlFlow;
use std::rc::Rc;

use arrow_array::RecordBatch;

pub use self::options::{CompactOptions, ReadOptions, WriteOptions};
use crate::column::export::record_batch;
use crate::compact::{Compaction, CompactionResult, RunOptions};
use crate::datafile::MemoryBudget;
use crate::error::{Result, ensure, error};
use crate::history::open;
use crate::input::arrow;
use crate::io::blocking::{Driver, Watcher, run};
use crate::io::confined::Confined;
use crate::io::store::Store;
use crate::io::{Io, Outlet};
use crate::maintain::{CleanOptions, CleanResult, ExpireOptions, ExpireResult, clean, expire};
use crate::message::CommitMessage;
use crate::plan::{CompactionPlan, CompactionPlanner, ExecutionOptions, PlanOptions, Strategy, make_plan};
use crate::read::read;
use crate::spec::jvm::Jvm;
use crate::spec::types::Field;
use crate::staged::{CommitResult, commit_messages};
use crate::table::TableState;
use crate::table::info::TableInfo;
use crate::table::load::{Version, load};
use crate::validate::{ValidateOptions, Validation, validate};
use crate::write::create::{TableDefinition, create};
use crate::write::write;

/// A Paimon table in a [`Store`]. It holds no state: each call looks at the table afresh.
pub struct Table {
    store: Confined,
    branch: Option<String>,
    jvm: Jvm,
}

impl Table {
    /// Creates a table in a store that holds none.
    pub fn create(store: impl Store + 'static, definition: TableDefinition) -> Result<Self> {
        ensure_can_commit(&store)?;
        run(&store, None, |io| async move { create(&io, definition).await })?;
        Ok(Self { store: Confined::new(store), branch: None, jvm: Jvm::default() })
    }

    /// Writes rows into new files, which no reader sees until the messages are [committed](Self::commit).
    ///
    /// Columns are matched by name, and a text column `_kind` may give each row's kind. After a failure, the
    /// source's included, no file is left.
    ///
    /// ```
    /// # use std::sync::Arc;
    /// # use arrow_array::{ArrayRef, Int64Array, RecordBatch};
    /// # use lithify::{MemoryStore, Table, TableDefinition, WriteOptions};
    /// let definition = TableDefinition::new("id BIGINT, n BIGINT")
    ///     .primary_keys(["id"])
    ///     .option("merge-engine", "aggregation")
    ///     .option("fields.n.aggregate-function", "sum");
    /// let table = Table::create(MemoryStore::new(), definition)?;
    /// let column = |values: [i64; 3]| Arc::new(Int64Array::from(values.to_vec())) as ArrayRef;
    /// let batch = RecordBatch::try_from_iter([("id", column([1, 1, 1])), ("n", column([10, 20, 30]))]);
    /// let messages = table.write([batch], WriteOptions::default())?;
    /// assert_eq!(table.commit(&messages)?.records, 1);
    /// # Ok::<(), lithify::Error>(())
    /// ```
    pub fn write<E: Display>(
        &self,
        batches: impl IntoIterator<Item = Result<RecordBatch, E>>,
        options: WriteOptions,
    ) -> Result<Vec<CommitMessage>> {
        let memory = MemoryBudget::new(options.memory_bytes)?;
        let inlet: Rc<Cell<Option<Result<RecordBatch>>>> = Rc::default();
        let offered = inlet.clone();
        let mut driver = self.driver(async move |io, outlet| {
            let mut source = arrow::Slices::default();
            let next = async |fields: &[Field]| loop {
                if let Some(batch) = source.next(fields)? {
                    return Ok(Some(batch));
                }
                outlet.send(()).await?;
                let Some(batch) = offered.take().transpose()? else { return Ok(None) };
                source.offer(batch);
            };
            write(&io, &memory, next).await
        })?;
        let mut batches = batches.into_iter().map(|batch| batch.map_err(|cause| error!(InvalidInput, "{cause}")));
        loop {
            match driver.next(None) {
                ControlFlow::Continue(()) => inlet.set(batches.next()),
                ControlFlow::Break(messages) => return messages,
            }
        }
    }

    /// Commits what [`write`](Self::write) or [`execute`](Self::execute) made, or Java did, as one
    /// snapshot; or as two, if there are both new and compacted files. Committing the same
    /// messages again changes nothing, so after a failure it is safe to try again.
    pub fn commit(&self, messages: &[CommitMessage]) -> Result<CommitResult> {
        ensure_can_commit(&self.store)?;
        let messages = messages.to_vec();
        self.run(None, async move |io| commit_messages(&io, &messages).await)
    }

    /// Fails unless the store holds a table.
    pub fn open(store: impl Store + 'static) -> Result<Self> {
        Self::open_branch(store, "main")
    }

    /// Fails unless the store holds a table with that branch. Every call then works on the branch.
    pub fn open_branch(store: impl Store + 'static, branch: impl Into<String>) -> Result<Self> {
        let table = Self { store: Confined::new(store), branch: Some(branch.into()), jvm: Jvm::default() };
        table.run(None, async |io| open(&io).await).map(|()| table)
    }

    /// Lets the table reach its files under `address`, such as `s3://bucket/data`, through `store`, whose root is that
    /// address. Without it, whatever needs a file at an external path is refused.
    #[must_use]
    pub fn with_external_store(mut self, address: impl Into<String>, store: impl Store + 'static) -> Self {
        self.store.add_external(address.into(), store);
        self
    }

    /// Names the time zone of the JVMs that write the table, such as `Asia/Shanghai`. Without it, work whose result
    /// depends on that zone is refused unless the table shows it to be UTC.
    pub fn with_time_zone(mut self, name: &str) -> Result<Self> {
        self.jvm.zone = Jvm::named(Some(name), None)?.zone;
        Ok(self)
    }

    /// Names the version of their JDK, such as 17. It is needed only to store a float that JDKs spell differently.
    pub fn with_jdk(mut self, version: u32) -> Result<Self> {
        self.jvm.jdk = Jvm::named(None, Some(version))?.jdk;
        Ok(self)
    }

    /// Checks the table, and goes on past what it finds. Damage is no error of this call: see [`Validation::ok`].
    pub fn validate(&self, options: ValidateOptions) -> Result<Validation> {
        self.run(None, async |io| validate(&io, options).await)
    }

    /// Drops old snapshots, and the files that no kept snapshot, tag, branch, consumer or changelog needs. If any
    /// metadata cannot be read, nothing is removed. After a failure the table is valid, and it is safe to try again.
    pub fn expire(&self, options: ExpireOptions) -> Result<ExpireResult> {
        self.run(None, async |io| expire(&io, options).await)
    }

    /// Removes old files that no branch refers to. If any metadata cannot be read, nothing is removed.
    pub fn clean(&self, options: CleanOptions) -> Result<CleanResult> {
        self.run(None, async |io| clean(&io, options).await)
    }

    /// The schema, options, newest snapshot and files.
    pub fn info(&self) -> Result<TableInfo> {
        self.run(None, async |io| Ok(load(&io, &Version::Latest).await?.info()))
    }

    /// What `planner` would do to the table as it is now. Nothing is written.
    pub fn plan(&self, planner: &dyn CompactionPlanner) -> Result<CompactionPlan> {
        self.plan_with_options(planner, &PlanOptions::default())
    }

    /// The same within some partitions or a budget.
    pub fn plan_with_options(&self, planner: &dyn CompactionPlanner, options: &PlanOptions) -> Result<CompactionPlan> {
        let (mut table, requests) = self.latest()?;
        make_plan(&mut table, planner, options, requests)
    }

    /// Plans, rewrites and commits one COMPACT snapshot, or none if the table needs nothing. The planner is
    /// [`FullPlanner`](crate::FullPlanner) with a primary key, and [`BinpackPlanner`](crate::BinpackPlanner) without.
    pub fn compact(&self, options: CompactOptions) -> Result<CompactionResult> {
        ensure_can_commit(&self.store)?;
        self.run_plan(&Strategy::default(), options, async |io, compaction, options| compaction.run(io, options).await)
    }

    /// As [`compact`](Self::compact), by another planner.
    pub fn compact_with_planner(
        &self,
        planner: &dyn CompactionPlanner,
        options: CompactOptions,
    ) -> Result<CompactionResult> {
        ensure!(options.plan.is_none(), InvalidInput, "give a plan or a planner, not both");
        ensure_can_commit(&self.store)?;
        self.run_plan(planner, options, async |io, compaction, options| compaction.run(io, options).await)
    }

    /// As [`compact`](Self::compact), but commits nothing: each task gives a message. To share a plan out, give each
    /// process a copy with some of its tasks.
    pub fn execute(&self, options: CompactOptions) -> Result<Vec<CommitMessage>> {
        self.run_plan(&Strategy::default(), options, async |io, mut compaction, options| {
            compaction.execute(io, options).await
        })
    }

    fn run<T: 'static>(
        &self,
        watcher: Option<Watcher>,
        work: impl AsyncFnOnce(Io) -> Result<T> + 'static,
    ) -> Result<T> {
        let ControlFlow::Break(result) = self.driver::<T, Infallible>(async |io, _| work(io).await)?.next(watcher);
        result
    }

    fn driver<T: 'static, Item: 'static>(
        &self,
        work: impl AsyncFnOnce(Io, Outlet<Item>) -> Result<T> + 'static,
    ) -> Result<Driver<'_, T, Item>> {
        let (branch, jvm) = (self.branch.clone(), self.jvm.clone());
        Driver::new(&self.store, |io, outlet| async move {
            io.set_jvm(jvm);
            io.within(branch.as_deref(), async |io| work(io, outlet).await).await
        })
    }

    /// With the requests that it took.
    fn latest(&self) -> Result<(TableState, u64)> {
        self.run(None, async |io| Ok((load(&io, &Version::Latest).await?, io.requests())))
    }

    fn run_plan<T: 'static>(
        &self,
        planner: &dyn CompactionPlanner,
        CompactOptions { plan, plan_options, verify, memory_bytes, on_progress }: CompactOptions,
        work: impl AsyncFnOnce(&Io, Compaction, RunOptions) -> Result<T> + 'static,
    ) -> Result<T> {
        let execution = ExecutionOptions { memory_bytes, ..Default::default() };
        let mut options = RunOptions { verify, execution, max_requests: None };
        if let Some(plan) = plan {
            ensure!(plan_options.is_none(), InvalidInput, "a plan's limits are set when it is made");
            return self.run(on_progress, async move |io| work(&io, Compaction::of(&io, plan).await?, options).await);
        }
        let ((mut table, requests), mut limits) = (self.latest()?, plan_options.unwrap_or_default());
        limits.execution = execution.or(limits.execution);
        limits.verifies = verify;
        options.max_requests = limits.max_requests.map(|most| most.saturating_sub(requests));
        let plan = make_plan(&mut table, planner, &limits, requests)?;
        self.run(on_progress, async move |io| work(&io, Compaction::just_planned(table, plan), options).await)
    }

    /// The merged rows: bucket after bucket, and in key order within each. An error is the last item.
    pub fn batches(&self, options: ReadOptions) -> Result<impl Iterator<Item = Result<RecordBatch>> + '_> {
        let memory = MemoryBudget::new(options.memory_bytes)?;
        let mut driver = Some(self.driver(async move |io, outlet| {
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

fn ensure_can_commit(store: &dyn Store) -> Result<()> {
    store.ensure_can_commit().map_err(|cause| match cause.kind() {
        std::io::ErrorKind::Unsupported => error!(Unsupported, "{cause}"),
        _ => error!(Storage, "{cause}"),
    })
}
