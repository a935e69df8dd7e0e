//! What a binding to another language needs to run [`ops`](crate::ops) behind the blocking driver.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::{CompactOptions, Place, Table};
use crate::error::Result;
use crate::ops::{self, Io, Setting, Sharing, Threads};
use crate::{CatalogHost, MaintainOptions, MaintainResult, Store, TableReport};

impl Table {
    /// A table or a warehouse in a store, which is not looked at yet. External stores are added afterwards.
    pub fn unopened_in_store(store: Arc<dyn Store>, setting: Setting) -> Self {
        Self { setting: Setting { external: Vec::new(), ..setting }, ..Self::unopened(Place::Store(store)) }
    }

    /// The same for what the setting names in its catalog.
    pub fn unopened_in_catalog(host: Arc<dyn CatalogHost>, setting: Setting) -> Self {
        Self { setting: Setting { external: Vec::new(), ..setting }, ..Self::unopened(Place::Catalog(host)) }
    }

    /// As [`with_external_store`](Self::with_external_store), for a store whose type is not known.
    #[must_use]
    pub fn with_shared_external_store(mut self, address: String, store: Arc<dyn Store>) -> Self {
        self.setting.external.push(address);
        self.external.push(store);
        self
    }

    /// Once `is_stopped` is set, from any thread, calls stop as when a [watcher](Self::with_progress) breaks.
    #[must_use]
    pub fn with_stop_flag(self, is_stopped: Arc<AtomicBool>) -> Self {
        Self { is_stopped, ..self }
    }

    /// As [`Warehouse::maintain`](super::Warehouse::maintain). Unless time or requests are limited, `threads` share each
    /// compaction's tasks.
    pub fn maintain_on_threads(
        &self,
        options: MaintainOptions,
        threads: Threads,
        mut on_table: impl FnMut(&TableReport),
    ) -> Result<MaintainResult> {
        let mut thread_requests = 0;
        let mut result = self.run_compaction(CompactOptions::default(), async |io, _, hooks| {
            let sharing = Sharing { wanted: threads, hooks };
            let result = ops::maintain_on_threads(io, options, sharing, async |table| on_table(table)).await;
            thread_requests = hooks.shared.requests.load(Relaxed);
            result
        })?;
        result.requests += thread_requests;
        Ok(result)
    }

    /// Runs functions of [`ops`](crate::ops) to their end.
    pub fn run<T>(&self, work: impl AsyncFnOnce(&Io) -> Result<T>) -> Result<T> {
        self.run_watched(self.watcher(), work)
    }
}
