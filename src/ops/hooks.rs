//! What planning and compacting may ask of a host, besides requests to the store.

#[cfg(feature = "data")]
use super::{Report, Share};
use crate::error::{Result, error};
#[cfg(feature = "data")]
use crate::note::Note;
use crate::plan::{CompactionPlanner, Selection};
use crate::table::file_list::FileList;

/// Who chooses the files to compact.
#[derive(Clone, Copy)]
pub enum Planner<'a> {
    /// The built-in strategy that the options name, or the table's default.
    Strategy,
    /// This planner.
    Custom(&'a dyn CompactionPlanner),
    /// The host, in [`Hooks::select`].
    Host,
}

/// A host's part in planning and compacting. `()` has the defaults: the built-in strategies, on one thread.
///
/// The methods run inside a step. They may block, or await the operation's [`Outlet`](super::Outlet).
#[expect(async_fn_in_trait, reason = "an operation stays on its thread, so its futures need not be `Send`")]
pub trait Hooks {
    /// Who chooses the files.
    fn planner(&self) -> Planner<'_> {
        Planner::Strategy
    }

    /// The files to merge. It is called only for [`Planner::Host`].
    async fn select(&self, _files: FileList) -> Result<Vec<Selection>> {
        Err(error!(Unsupported, "this host has no planner"))
    }

    /// Hears the plan's notes before any work is done, if there is work.
    #[cfg(feature = "data")]
    async fn announce(&self, _notes: &[Note]) -> Result<()> {
        Ok(())
    }

    /// How many threads can run at once; `None` if the host starts none, and then nothing below is called.
    #[cfg(feature = "data")]
    async fn cores(&self) -> Result<Option<usize>> {
        Ok(None)
    }

    /// Whether one large bucket may be split among threads, by ranges of keys. Each [`Share`] must then become options
    /// by `into`, since its JSON form lacks the range.
    #[cfg(all(feature = "data", not(target_arch = "wasm32")))]
    fn splits_buckets(&self) -> bool {
        false
    }

    /// Starts [`execute`](super::execute) for each share on a thread of its own, with this operation's setting.
    /// After an error, none may be running.
    #[cfg(feature = "data")]
    async fn start_threads(&self, _shares: Vec<Share>) -> Result<()> {
        Err(error!(Unsupported, "this host has no threads"))
    }

    /// Waits for the next report, and gives the index of its share. It must answer even after cancelling.
    #[cfg(feature = "data")]
    async fn next_report(&self) -> Result<(usize, Report)> {
        Err(error!(Unsupported, "this host has no threads"))
    }

    /// Cancels the threads' operations. Each still reports its end.
    #[cfg(feature = "data")]
    async fn stop_threads(&self) {}
}

impl Hooks for () {}

/// A planner alone serves as hooks, with the defaults for all else.
impl Hooks for Planner<'_> {
    fn planner(&self) -> Planner<'_> {
        *self
    }
}
