//! How the core asks its host for bytes. Nothing here but `blocking` and the stores touches the outside world.

#[cfg(not(target_arch = "wasm32"))]
pub(crate) mod blocking;
mod branch;
mod concurrent;
#[cfg(not(target_arch = "wasm32"))]
pub(crate) mod confined;
#[cfg(not(target_arch = "wasm32"))]
pub(crate) mod fs_store;
mod host;
#[cfg(not(target_arch = "wasm32"))]
pub(crate) mod memory_store;
mod operation;
mod overlap;
mod request;
#[cfg(not(target_arch = "wasm32"))]
pub(crate) mod store;
mod upload;

pub(crate) use concurrent::{join, try_join};
pub(crate) use host::{Io, Reply};
pub(crate) use operation::{Operation, Outlet, Step};
pub(crate) use overlap::Overlap;
pub use request::{Entry, Phase, Progress};
pub(crate) use request::{Request, RequestId, Response};
pub(crate) use upload::Upload;
