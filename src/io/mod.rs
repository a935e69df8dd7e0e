//! How the core asks its host for bytes. Nothing here but `blocking` and the stores touches the outside world.

#[cfg(not(target_arch = "wasm32"))]
pub(crate) mod blocking;
mod catalog;
mod concurrent;
#[cfg(not(target_arch = "wasm32"))]
pub(crate) mod fs_store;
mod guard;
mod host;
#[cfg(not(target_arch = "wasm32"))]
pub(crate) mod memory_store;
mod operation;
mod overlap;
mod request;
mod setting;
#[cfg(not(target_arch = "wasm32"))]
pub(crate) mod store;
mod upload;
mod view;

#[cfg(feature = "data")]
pub(crate) use self::view::TableView;
#[cfg(feature = "data")]
pub(crate) use self::view::beside;
pub use catalog::{CatalogSetting, HttpRequest, HttpResponse, StoreAccess};
pub(crate) use catalog::{Registration, Server};
pub(crate) use concurrent::{compiled_once, join, out_of_line, try_join};
pub use host::Io;
pub(crate) use host::{Allowance, Reply};
pub use operation::{Operation, Outlet, Step};
pub(crate) use overlap::Overlap;
pub use request::{Call, Entry, Intent, Phase, Progress, Request, RequestId, Response, Target};
pub use setting::Setting;
pub(crate) use upload::{PART_BYTES, Upload};
