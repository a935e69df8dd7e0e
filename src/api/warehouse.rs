//! The Rust API for many tables at once, and for the tables of a REST catalog.

use std::ops::ControlFlow;
use std::sync::Arc;

use super::{Place, Table};
use crate::error::{Result, ensure};
use crate::{
    CatalogHost, CatalogSetting, ListOptions, MaintainOptions, MaintainResult, Progress, Status, Store,
    TableDefinition, TableReport, ops,
};

/// The tables of a warehouse, a database or a REST catalog. It holds no state: each call lists them afresh.
///
/// ```
/// use lithify::{FsStore, Health, ListOptions, MaintainOptions, Outcome, Warehouse};
///
/// # let scratch = tempfile::tempdir().unwrap();
/// # let path = scratch.path();
/// # std::fs::create_dir(path.join("shop.db")).unwrap();
/// # std::process::Command::new("cp").arg("-R").arg("demo/orders").arg(path.join("shop.db")).status().unwrap();
/// let warehouse = Warehouse::in_store(FsStore::new(path));
/// let result = warehouse.maintain(MaintainOptions::default(), |table| println!("{}: {:?}", table.name, table.outcome))?;
/// assert_eq!((&*result.tables[0].name, result.tables[0].outcome), ("shop.orders", Outcome::Done));
/// assert_eq!(warehouse.status(ListOptions::default())?.tables[0].health, Health::Healthy);
/// # Ok::<(), lithify::Error>(())
/// ```
#[derive(Clone)]
pub struct Warehouse(Table);

impl Warehouse {
    /// The store's root is a warehouse, a database or one table.
    pub fn in_store(store: impl Store + 'static) -> Self {
        Self(Table::unopened(Place::Store(Arc::new(store))))
    }

    /// `options` are Paimon's, such as `warehouse` and `token`. `host` sends the requests and opens the stores.
    pub fn in_catalog(
        uri: impl Into<String>,
        options: impl IntoIterator<Item = (impl Into<String>, impl Into<String>)>,
        host: impl CatalogHost + 'static,
    ) -> Self {
        let mut table = Table::unopened(Place::Catalog(Arc::new(host)));
        let options = options.into_iter().map(|(key, value)| (key.into(), value.into())).collect();
        table.setting.catalog = Some(CatalogSetting { uri: uri.into(), options, name: None });
        Self(table)
    }

    /// Only this database of the catalog, or only this `db.table`.
    pub fn within(self, name: &str) -> Result<Self> {
        self.in_catalog_named(name).map(Self)
    }

    /// As [`Table::with_external_store`], for every table.
    #[must_use]
    pub fn with_external_store(self, address: impl Into<String>, store: impl Store + 'static) -> Self {
        Self(self.0.with_external_store(address, store))
    }

    /// As [`Table::with_time_zone`], for every table.
    pub fn with_time_zone(self, name: &str) -> Result<Self> {
        self.0.with_time_zone(name).map(Self)
    }

    /// As [`Table::with_jdk`], for every table.
    pub fn with_jdk(self, version: u32) -> Result<Self> {
        self.0.with_jdk(version).map(Self)
    }

    /// As [`Table::with_progress`]. Stopping `maintain` postpones the tables that it has not finished.
    #[must_use]
    pub fn with_progress(self, watcher: impl Fn(Progress) -> ControlFlow<()> + Send + Sync + 'static) -> Self {
        Self(self.0.with_progress(watcher))
    }

    /// The tables' names, as `db.table`.
    pub fn tables(&self, options: ListOptions) -> Result<Vec<String>> {
        self.0.run(async |io| ops::tables(io, options).await)
    }

    /// Each table's health, and what is due. It reads only metadata.
    pub fn status(&self, options: ListOptions) -> Result<Status> {
        self.0.run(async |io| ops::status(io, options).await)
    }

    /// Does all that each table's options ask for, and tells `on_table` as each is finished. A table that fails is no
    /// error of this call.
    pub fn maintain(&self, options: MaintainOptions, mut on_table: impl FnMut(&TableReport)) -> Result<MaintainResult> {
        self.0.run(async |io| ops::maintain(io, options, async |table| on_table(table)).await)
    }

    /// The catalog's table `db.table`. Every call on it goes through the catalog.
    pub fn open_table(&self, name: &str) -> Result<Table> {
        self.open_branch(name, "main")
    }

    /// The same for one of its branches.
    pub fn open_branch(&self, name: &str, branch: impl Into<String>) -> Result<Table> {
        let mut table = self.in_catalog_named(name)?;
        table.setting.branch = Some(branch.into());
        table.run(ops::open).map(|()| table)
    }

    /// Has the catalog create `db.table`, and the database if that is missing.
    pub fn create_table(&self, name: &str, definition: TableDefinition) -> Result<Table> {
        let table = self.in_catalog_named(name)?;
        table.run(async |io| ops::create(io, definition).await).map(|()| table)
    }

    fn in_catalog_named(&self, name: &str) -> Result<Table> {
        ensure!(
            self.0.setting.catalog.is_some(),
            InvalidInput,
            "only a catalog has names; give a folder a store of its own"
        );
        Ok(self.0.clone().named(name))
    }
}
