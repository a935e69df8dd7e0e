//! Looks after all the tables of a warehouse, a database or a catalog: `status` says what is due, and `maintain` does it.

#[cfg(feature = "data")]
mod budget;
mod choice;
#[cfg(feature = "data")]
mod chores;
mod examine;
mod failure;
mod figures;
mod outline;
#[cfg(feature = "data")]
mod record;
#[cfg(feature = "data")]
mod report;
#[cfg(feature = "data")]
mod run;
mod status;
#[cfg(feature = "data")]
mod visit;
mod writers;

pub use self::choice::ListOptions;
pub(crate) use self::choice::table_names;
#[cfg(feature = "data")]
pub(crate) use self::chores::due_compaction;
pub use self::failure::Failure;
pub use self::figures::{Chore, Figures};
#[cfg(feature = "data")]
pub use self::report::{Done, MaintainResult, Outcome, TableReport};
#[cfg(feature = "data")]
pub use self::run::MaintainOptions;
#[cfg(feature = "data")]
pub(crate) use self::run::maintain;
pub(crate) use self::status::status;
pub use self::status::{BranchStatus, Health, Status, TableStatus};

/// The tables that are looked at side by side.
const TABLES_AT_ONCE: usize = 16;
