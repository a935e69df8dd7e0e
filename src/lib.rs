//! Validates, reads, writes, plans and compacts [Apache Paimon](https://paimon.apache.org) tables without a JVM.
//!
//! ```
//! use lithify::{CompactOptions, FsStore, FullPlanner, ReadOptions, Table};
//!
//! # let scratch = tempfile::tempdir().unwrap();
//! # let path = scratch.path().join("orders");
//! # std::process::Command::new("cp").arg("-R").arg("demo/orders").arg(&path).status().unwrap();
//! let table = Table::open(FsStore::new(path))?;
//! let plan = table.plan(&FullPlanner::new())?;
//! let result = table.compact(CompactOptions::default().plan(plan).verify(true))?;
//! assert!(result.after.files < result.before.files);
//!
//! for batch in table.batches(ReadOptions::default())? {
//!     println!("{} rows", batch?.num_rows());
//! }
//! # Ok::<(), lithify::Error>(())
//! ```
//!
//! The core does no IO and has no runtime. [`Table`] drives it on the calling thread, over any [`Store`]; [`ops`]
//! lets any other host do so.
#![cfg_attr(not(feature = "data"), allow(dead_code, unused_imports, reason = "the metadata build uses only part"))]

#[cfg(feature = "data")]
mod alter;
#[cfg(all(feature = "data", not(target_arch = "wasm32")))]
mod api;
mod catalog;
mod collections;
#[cfg(feature = "data")]
mod column;
#[cfg(feature = "data")]
mod commit;
#[cfg(feature = "data")]
mod compact;
#[cfg(feature = "data")]
mod datafile;
#[cfg(feature = "data")]
mod diff;
#[cfg(feature = "data")]
mod edit;
#[cfg(feature = "data")]
mod erase;
mod error;
#[cfg(feature = "data")]
mod execute;
#[cfg(all(feature = "data", any(test, fuzzing)))]
#[doc(hidden)]
pub mod fuzzing;
#[cfg(target_arch = "wasm32")]
mod growth;
mod history;
mod iceberg;
#[cfg(feature = "data")]
mod input;
mod io;
mod kinds;
mod maintain;
mod memory;
#[cfg(feature = "data")]
mod merge;
#[cfg(feature = "data")]
mod message;
mod note;
pub mod ops;
#[cfg(feature = "data")]
mod output;
mod plan;
#[cfg(feature = "data")]
mod predicate;
#[cfg(feature = "data")]
mod read;
#[cfg(feature = "data")]
mod repair;
#[cfg(feature = "data")]
mod scan;
mod spec;
#[cfg(feature = "data")]
mod staged;
mod table;
#[cfg(test)]
mod testing;
mod timeline;
mod validate;
mod warehouse;
#[cfg(feature = "data")]
mod write;

#[cfg(feature = "data")]
pub use alter::{AlterOptions, Altered};
#[cfg(feature = "data")]
pub use compact::CompactionResult;
#[cfg(feature = "data")]
pub use edit::{DeleteRowsOptions, Edited, RescaleOptions, Rescaled, RollbackOptions};
#[cfg(feature = "data")]
pub use erase::{EraseOptions, Erased};
pub use error::{Error, ErrorKind, Result};
#[cfg(feature = "data")]
pub use input::{DateOrder, DecimalMark, InputFormat, Spaces};
pub use io::{CatalogSetting, Entry, HttpRequest, HttpResponse, Phase, Progress, StoreAccess};
#[cfg(feature = "data")]
pub use maintain::named::{
    CreateBranchOptions, CreateTagOptions, CreatedBranch, CreatedTag, DeleteOptions, Deleted, TagInfo,
};
#[cfg(feature = "data")]
pub use maintain::{CleanOptions, CleanResult, ExpireOptions, ExpireResult};
#[cfg(feature = "data")]
pub use message::CommitMessage;
pub use note::{Note, NoteCode, NoteSeverity};
pub use ops::InfoOptions;
#[cfg(feature = "data")]
pub use ops::{DiffOptions, Encoding, OverwriteOptions, Query, ReadOptions, Threads, WriteOptions, Written};
pub use plan::{
    BinpackOptions, BinpackPlanner, Bounds, CompactionPlan, CompactionPlanner, CompactionTask, DeletesOptions,
    DeletesPlanner, ExecutionOptions, Forecast, FullOptions, FullPlanner, HorizontalPlanner, Overlap, Placement,
    PlanOptions, PlannedFile, RecentOptions, RecentPlanner, RowOrder, Selection, SortPlanner, TaskEstimate,
    TieredOptions, TieredPlanner,
};
#[cfg(feature = "data")]
pub use predicate::{Filter, Literal};
#[cfg(feature = "data")]
pub use repair::{RepairOptions, RepairStep, Repaired};
#[cfg(feature = "data")]
pub use staged::CommitResult;
pub use table::file_list::{BucketFiles, FileInfo, FileList};
pub use table::info::{BucketInfo, ColumnInfo, FileTotals, LevelInfo, TableInfo};
pub use table::state::TableState;
pub use timeline::{BranchInfo, Changes, Contents, FileSums, History, HistoryOptions, SnapshotInfo};
pub use validate::{Advice, Checked, Finding, Severity, ValidateOptions, Validation};
pub use warehouse::{BranchStatus, Chore, Failure, Figures, Health, ListOptions, Status, TableStatus};
#[cfg(feature = "data")]
pub use warehouse::{Done, MaintainOptions, MaintainResult, Outcome, TableReport};
#[cfg(feature = "data")]
pub use write::create::TableDefinition;
#[cfg(all(feature = "data", not(target_arch = "wasm32")))]
pub use {
    api::{CompactOptions, Table, Warehouse},
    input::InputFile,
    io::fs_store::FsStore,
    io::memory_store::MemoryStore,
    io::store::{CatalogHost, Store, StoreUpload},
};
