//! The Rust API: each of [`ops`] behind the blocking driver.

mod edit;
mod hooks;
mod hosting;
mod named;
mod options;
mod warehouse;

use std::fmt::Display;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use arrow_array::RecordBatch;

use self::hooks::{CompactionHooks, SharedByThreads};
pub use self::options::CompactOptions;
pub use self::warehouse::Warehouse;
use crate::error::{Result, error};
use crate::io::blocking::{Driver, Stores, Watcher};
use crate::ops::{self, Chunk, Encoding, InfoOptions, Io, Outlet, Planner, ReadOptions, Setting, WriteOptions};
use crate::spec::jvm::Jvm;
use crate::{
    CatalogHost, CleanOptions, CleanResult, CommitMessage, CommitResult, CompactionPlan, CompactionPlanner,
    CompactionResult, ExpireOptions, ExpireResult, FileList, History, HistoryOptions, InputFile, PlanOptions, Progress,
    Store, TableDefinition, TableInfo, ValidateOptions, Validation, Written,
};
use crate::{DiffOptions, Literal, Query};

/// A Paimon table in a [`Store`], or in the catalog of a [`Warehouse`]. It holds no state: each call looks at the table afresh.
///
/// Clones share their stores, so `table.clone().with_…` changes a setting for some calls only.
#[derive(Clone)]
pub struct Table {
    place: Place,
    /// One for each of the setting's external addresses.
    external: Vec<Arc<dyn Store>>,
    setting: Setting,
    watcher: Option<Arc<dyn Fn(Progress) -> ControlFlow<()> + Send + Sync>>,
    is_stopped: Arc<AtomicBool>,
}

#[derive(Clone)]
enum Place {
    Store(Arc<dyn Store>),
    /// The setting names the catalog and the table.
    Catalog(Arc<dyn CatalogHost>),
}

impl Table {
    /// Creates a table in a store that holds none.
    pub fn create(store: impl Store + 'static, definition: TableDefinition) -> Result<Self> {
        let table = Self::unopened(Place::Store(Arc::new(store)));
        table.run(async |io| ops::create(io, definition).await)?;
        Ok(table)
    }

    /// Fails unless the store holds a table.
    pub fn open(store: impl Store + 'static) -> Result<Self> {
        Self::open_branch(store, "main")
    }

    /// Fails unless the store holds a table with that branch. Every call then works on the branch.
    pub fn open_branch(store: impl Store + 'static, branch: impl Into<String>) -> Result<Self> {
        let mut table = Self::unopened(Place::Store(Arc::new(store)));
        table.setting.branch = Some(branch.into());
        table.run(ops::open)?;
        Ok(table)
    }

    /// Lets the table reach its files under `address`, such as `s3://bucket/data`, through `store`, whose root is that
    /// address. Without it, whatever needs a file at an external path is refused.
    #[must_use]
    pub fn with_external_store(self, address: impl Into<String>, store: impl Store + 'static) -> Self {
        self.with_shared_external_store(address.into(), Arc::new(store))
    }

    /// Names the time zone of the JVMs that write the table, such as `Asia/Shanghai`. Without it, work whose result
    /// depends on that zone is refused unless the table shows it to be UTC.
    pub fn with_time_zone(mut self, name: &str) -> Result<Self> {
        Jvm::named(Some(name), None)?;
        self.setting.time_zone = Some(name.into());
        Ok(self)
    }

    /// Names the version of their JDK, such as 17. It is needed only to store a float that JDKs spell differently.
    pub fn with_jdk(mut self, version: u32) -> Result<Self> {
        Jvm::named(None, Some(version))?;
        self.setting.jdk = Some(version);
        Ok(self)
    }

    /// Tells `watcher` of every call's progress, on the calling thread. Returning `Break` stops the call and removes
    /// what it wrote; a commit that has begun is finished and reported.
    #[must_use]
    pub fn with_progress(self, watcher: impl Fn(Progress) -> ControlFlow<()> + Send + Sync + 'static) -> Self {
        Self { watcher: Some(Arc::new(watcher)), ..self }
    }

    /// The schema, options, newest snapshot and files.
    pub fn info(&self) -> Result<TableInfo> {
        self.info_with_options(InfoOptions::default())
    }

    /// The same for a snapshot or tag.
    pub fn info_with_options(&self, options: InfoOptions) -> Result<TableInfo> {
        self.run(async |io| ops::info(io, options).await)
    }

    /// Each live data file.
    pub fn files(&self, options: InfoOptions) -> Result<FileList> {
        self.run(async |io| ops::files(io, options).await)
    }

    /// The snapshots with what each commit changed, the tags, and the other branches.
    pub fn history(&self, options: HistoryOptions) -> Result<History> {
        self.run(async |io| ops::history(io, options).await)
    }

    /// Checks the table, and goes on past what it finds. Damage is no error of this call: see [`Validation::ok`].
    pub fn validate(&self, options: ValidateOptions) -> Result<Validation> {
        self.run(async |io| ops::validate(io, options).await)
    }

    /// What `planner` would do to the table as it is now. Nothing is written.
    pub fn plan(&self, planner: &dyn CompactionPlanner) -> Result<CompactionPlan> {
        self.plan_with_options(planner, &PlanOptions::default())
    }

    /// The same within some partitions or limits, or for a snapshot or tag.
    pub fn plan_with_options(&self, planner: &dyn CompactionPlanner, options: &PlanOptions) -> Result<CompactionPlan> {
        self.run(async |io| ops::plan(io, options.clone(), &Planner::Custom(planner)).await)
    }

    /// Plans, rewrites and commits one COMPACT snapshot, or none if the table needs nothing. The planner is
    /// [`FullPlanner`](crate::FullPlanner) with a primary key, and [`BinpackPlanner`](crate::BinpackPlanner) without.
    pub fn compact(&self, options: CompactOptions) -> Result<CompactionResult> {
        self.run_compaction(options, async |io, options, hooks| ops::compact(io, options, hooks).await)
    }

    /// As [`compact`](Self::compact), by another planner.
    pub fn compact_with_planner(
        &self,
        planner: &dyn CompactionPlanner,
        options: CompactOptions,
    ) -> Result<CompactionResult> {
        self.compact(options.planner(planner))
    }

    /// Gives the plan that [`compact`](Self::compact) would run, or fails as it would, as far as that can be told
    /// without merging. Nothing is written.
    pub fn compact_dry_run(&self, options: CompactOptions) -> Result<CompactionPlan> {
        self.run_compaction(options, async |io, options, hooks| ops::compact_dry_run(io, options, hooks).await)
    }

    /// As [`compact`](Self::compact), but commits nothing: each task gives a message. To share a plan out, give each
    /// process a copy with some of its tasks.
    pub fn execute(&self, options: CompactOptions) -> Result<Vec<CommitMessage>> {
        self.run_compaction(options, async |io, options, hooks| ops::execute(io, options, hooks).await)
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
        let mut chunks = chunks_of(batches);
        self.run(async |io| Ok(ops::write(io, options, async || chunks.next().transpose()).await?.messages))
    }

    /// As [`write`](Self::write), from files of CSV, JSON, Parquet or Arrow IPC.
    ///
    /// ```
    /// # use lithify::{DateOrder, InputFile, MemoryStore, Table, TableDefinition, WriteOptions};
    /// let table = Table::create(MemoryStore::new(), TableDefinition::new("id INT, day DATE"))?;
    /// let file = InputFile::bytes("orders.csv", "id;day\n1;03/04/2026\n");
    /// let written = table.write_files([file], WriteOptions::default().date_order(DateOrder::Dmy))?;
    /// assert_eq!(table.commit(&written.messages)?.records, 1);
    /// # Ok::<(), lithify::Error>(())
    /// ```
    pub fn write_files<'a>(
        &self,
        files: impl IntoIterator<Item = InputFile<'a>>,
        options: WriteOptions,
    ) -> Result<Written> {
        self.run(async |io| ops::write_files(io, options, files).await)
    }

    /// Commits what [`write`](Self::write) or [`execute`](Self::execute) made, or Java did, as one
    /// snapshot; or as two, if there are both new and compacted files. Committing the same
    /// messages again changes nothing, so after a failure it is safe to try again.
    pub fn commit(&self, messages: &[CommitMessage]) -> Result<CommitResult> {
        self.run(async |io| ops::commit(io, messages).await)
    }

    /// Drops old snapshots, and the files that no kept snapshot, tag, branch, consumer or changelog needs. If any
    /// metadata cannot be read, nothing is removed. After a failure the table is valid, and it is safe to try again.
    pub fn expire(&self, options: ExpireOptions) -> Result<ExpireResult> {
        self.run(async |io| ops::expire(io, options).await)
    }

    /// Removes old files that no branch refers to. If any metadata cannot be read, nothing is removed.
    pub fn clean(&self, options: CleanOptions) -> Result<CleanResult> {
        self.run(async |io| ops::clean(io, options).await)
    }

    /// The rows that [`ReadOptions`] ask for or, given [`DiffOptions`], the changes between two versions. An error is the
    /// last item.
    ///
    /// ```
    /// # use lithify::{Filter, FsStore, ReadOptions, Table};
    /// let table = Table::open(FsStore::new("demo/orders"))?;
    /// let filter = Filter::new("region = ?").param("eu");
    /// let batches = table.batches(ReadOptions::default().columns(["region"]).filter(filter).limit(3))?;
    /// assert_eq!(batches.map(|batch| Ok(batch?.num_rows())).sum::<lithify::Result<usize>>()?, 3);
    /// # Ok::<(), lithify::Error>(())
    /// ```
    pub fn batches(&self, query: impl Into<Query>) -> Result<impl Iterator<Item = Result<RecordBatch>> + '_> {
        let query = query.into();
        self.stream(async |io, outlet| ops::read(io, query, async |batch| outlet.send(batch).await).await)
    }

    /// The row with these values in the columns of the primary key, if there is one.
    pub fn get(
        &self,
        key: impl IntoIterator<Item = (impl Into<String>, impl Into<Literal>)>,
    ) -> Result<Option<RecordBatch>> {
        self.batches(ReadOptions::default().key(key))?.next().transpose()
    }

    /// The rows that differ between two versions. A first column `_kind` holds `+I`, `-D`, or `-U` and then `+U`.
    pub fn diff(&self, from: InfoOptions, to: InfoOptions) -> Result<impl Iterator<Item = Result<RecordBatch>> + '_> {
        self.batches(DiffOptions::between(from, to))
    }

    /// The same rows, in the pieces of a file: JSON Lines, an Arrow IPC stream or Parquet.
    pub fn export(
        &self,
        encoding: Encoding,
        query: impl Into<Query>,
    ) -> Result<impl Iterator<Item = Result<Vec<u8>>> + '_> {
        let query = query.into();
        self.stream(async move |io, outlet| {
            ops::export(io, query, encoding, async |bytes| outlet.send(bytes.to_vec()).await).await
        })
    }

    fn unopened(place: Place) -> Self {
        Self { place, external: Vec::new(), setting: Setting::default(), watcher: None, is_stopped: Arc::default() }
    }

    /// The same setting for another table of the catalog.
    fn named(mut self, name: &str) -> Self {
        self.setting.catalog.iter_mut().for_each(|catalog| catalog.name = Some(name.into()));
        self
    }

    fn watcher(&self) -> Option<Watcher<'_>> {
        self.watcher.as_deref().map(|watcher| watcher as Watcher)
    }

    fn run_watched<T>(&self, watcher: Option<Watcher>, work: impl AsyncFnOnce(&Io) -> Result<T>) -> Result<T> {
        self.driver(async |io, _| work(io).await)?.finish(watcher)
    }

    /// Runs `work` with hooks whose threads have all ended when this returns.
    fn run_compaction<T>(
        &self,
        CompactOptions { options, planner, on_progress, on_notes }: CompactOptions,
        work: impl AsyncFnOnce(&Io, ops::CompactOptions, &CompactionHooks) -> Result<T>,
    ) -> Result<T> {
        let planner = planner.map_or(Planner::Strategy, Planner::Custom);
        let shared = &SharedByThreads::default();
        std::thread::scope(|scope| {
            let hooks = CompactionHooks { table: self, planner, on_notes, scope, shared, reports: Default::default() };
            self.run_watched(on_progress.or(self.watcher()), async |io| work(io, options, &hooks).await)
        })
    }

    /// The items that `work` hands out, and then its error if it fails.
    fn stream<'a, Item: 'a>(
        &'a self,
        work: impl AsyncFnOnce(&Io, Outlet<Item>) -> Result<()> + 'a,
    ) -> Result<impl Iterator<Item = Result<Item>> + 'a> {
        let mut driver = Some(self.driver(work)?);
        Ok(std::iter::from_fn(move || match driver.as_mut()?.next(self.watcher()) {
            ControlFlow::Continue(item) => Some(Ok(item)),
            ControlFlow::Break(end) => {
                driver = None;
                end.err().map(Err)
            }
        }))
    }

    fn driver<'a, T: 'a, Item: 'a>(
        &'a self,
        work: impl AsyncFnOnce(&Io, Outlet<Item>) -> Result<T> + 'a,
    ) -> Result<Driver<'a, T, Item>> {
        let mut stores = Stores { external: self.external.clone(), ..Stores::default() };
        match &self.place {
            Place::Store(store) => stores.table = Some(store.clone()),
            Place::Catalog(host) => {
                stores.catalog = Some(&**host);
                stores.renew = Some(Box::new(|table| self.clone().named(table).run_watched(None, ops::store_access)));
            }
        }
        let address = stores.table.as_deref().and_then(Store::address);
        Driver::new(stores, Setting { address, ..self.setting.clone() }, &self.is_stopped, work)
    }
}

fn chunks_of<E: Display>(
    batches: impl IntoIterator<Item = Result<RecordBatch, E>>,
) -> impl Iterator<Item = Result<Chunk>> {
    batches.into_iter().map(|batch| batch.map(Chunk::Batch).map_err(|cause| error!(InvalidInput, "{cause}")))
}
