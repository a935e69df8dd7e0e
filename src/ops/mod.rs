//! Every operation on a table, and the means to run one from any host.
//!
//! An operation is an `async fn` with one options type and one result. It does no IO and needs no runtime: a host wraps
//! it in an [`Operation`] and steps that. Each [`Step`] gives [`Request`]s for the store, and the next takes whatever
//! [`Response`]s have arrived, in any order. So a host decides how many requests run at once, and on what.
//!
//! ```
//! use lithify::ops::{self, Operation, Request, Response, Setting, Step};
//!
//! /// A store that can only read whole files, as a web server can.
//! fn serve(request: Request) -> Response {
//!     let path = |path| std::path::Path::new("demo/orders").join(path);
//!     let answer = match request {
//!         Request::Get { path: file } => std::fs::read(path(file)).map(|bytes| Response::Bytes(bytes.into())),
//!         Request::Size { path: file } => std::fs::metadata(path(file)).map(|found| Response::Size(found.len())),
//!         _ => return Response::Unsupported("the store only reads files".into()),
//!     };
//!     answer.unwrap_or_else(|cause| match cause.kind() {
//!         std::io::ErrorKind::NotFound => Response::NotFound,
//!         _ => Response::Failed(cause.into()),
//!     })
//! }
//!
//! // An operation that writes needs a random seed, and the real time.
//! let (seed, now_millis) = ([0; 16], 0);
//! let mut operation: Operation<_> =
//!     Operation::new(Setting::default(), seed, async |io, _| ops::info(io, Default::default()).await);
//! let mut responses = Vec::new();
//! let info = loop {
//!     match operation.step(now_millis, responses) {
//!         Step::Running { requests, .. } => {
//!             responses = requests.into_iter().map(|call| (call.id, serve(call.request))).collect();
//!         }
//!         Step::Done(result) => break result?,
//!     }
//! };
//! assert_eq!(info.snapshot, Some(12));
//! # Ok::<(), lithify::Error>(())
//! ```
//!
//! `examples/async_host.rs` runs requests concurrently. Rows and questions pass through callbacks and [`Hooks`], which
//! reach the stepping loop by the operation's [`Outlet`]. A host in another language reads options with
//! [`options_from_json`], and serializes results.

#[cfg(feature = "data")]
mod commit;
#[cfg(feature = "data")]
mod compact;
#[cfg(feature = "data")]
mod edit;
pub(crate) mod enter;
mod hooks;
mod inspect;
mod json;
#[cfg(feature = "data")]
mod named;
mod plan;
#[cfg(feature = "data")]
mod read;
#[cfg(feature = "data")]
mod storage;
#[cfg(feature = "data")]
mod threads;
#[cfg(all(test, feature = "data"))]
mod typescript;
mod warehouse;
#[cfg(feature = "data")]
mod write;

pub use self::hooks::{Hooks, Planner};
pub use self::inspect::{InfoOptions, files, history, info, open, store_access, validate};
pub use self::json::options_from_json;
pub use self::plan::plan;
#[cfg(feature = "data")]
pub(crate) use self::threads::Sharing;
#[cfg(all(feature = "data", not(target_arch = "wasm32")))]
pub(crate) use self::warehouse::maintain_on_threads;
pub use self::warehouse::{status, tables};
#[cfg(all(feature = "data", not(target_arch = "wasm32")))]
pub use self::write::{overwrite_files, write_files, write_files_dry_run};
#[cfg(feature = "data")]
pub use self::{
    commit::{check_commit, commit, create},
    compact::{CompactOptions, compact, compact_dry_run, execute},
    edit::{alter, delete, erase, repair, rescale, rollback},
    named::{branches, create_branch, create_tag, delete_branch, delete_tag, tags},
    read::{DiffOptions, Query, ReadOptions, check_read, export, read, read_with_schema},
    storage::{clean, expire},
    threads::{Report, Share, Threads},
    warehouse::{maintain, plan_due},
    write::{OverwriteOptions, WriteOptions, Written, overwrite, write, write_dry_run},
};
#[cfg(target_arch = "wasm32")]
pub use crate::growth::keep_ahead;
#[cfg(feature = "data")]
pub use crate::input::Chunk;
pub use crate::io::{Call, Intent, Io, Operation, Outlet, Request, RequestId, Response, Setting, Step, Target};
#[cfg(feature = "data")]
pub use crate::output::encoder::Encoding;
