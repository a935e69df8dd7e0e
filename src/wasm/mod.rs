//! The boundary to JavaScript. `js/` wraps it; nothing here is public API.
#![expect(unreachable_pub, reason = "wasm-bindgen exports only what is public")]

#[cfg(feature = "data")]
mod data;
#[cfg(feature = "data")]
mod input;
mod job;
#[cfg(feature = "data")]
mod rows;
mod wire;

use serde::Deserialize;
use wasm_bindgen::prelude::*;

use self::job::{Inlet, Job};
use self::wire::{from_js, to_js};
use crate::error::Result;
use crate::io::{Io, Outlet};
use crate::plan::plan_by_name;
use crate::table::load::{Version, latest_schema, load};

#[derive(Deserialize)]
struct StrategyArgument {
    strategy: Option<String>,
}

/// Begins the operation of that name. `seed` is 16 random bytes.
#[wasm_bindgen]
pub fn begin(operation: String, arguments: JsValue, seed: &[u8]) -> Job {
    let mut fixed = [0; 16];
    fixed.copy_from_slice(seed);
    let inlet = Inlet::default();
    Job::new(fixed, inlet.clone(), move |io, outlet| async move {
        dispatch(&io, &outlet, &inlet, &operation, arguments).await
    })
}

/// Tells `report` why the module is about to trap.
#[wasm_bindgen(js_name = onPanic)]
pub fn on_panic(report: js_sys::Function) {
    thread_local!(static REPORT: std::cell::OnceCell<js_sys::Function> = const { std::cell::OnceCell::new() });
    drop(REPORT.with(|slot| slot.set(report)));
    std::panic::set_hook(Box::new(|panic| {
        drop(REPORT.with(|slot| slot.get().map(|report| report.call1(&JsValue::NULL, &panic.to_string().into()))));
    }));
}

async fn dispatch(
    io: &Io,
    outlet: &Outlet<JsValue>,
    inlet: &Inlet,
    operation: &str,
    arguments: JsValue,
) -> Result<JsValue> {
    match operation {
        "open" => latest_schema(io).await.map(|_| JsValue::UNDEFINED),
        "info" => to_js(&load(io, &Version::Latest).await?.info()),
        "plan" => {
            let StrategyArgument { strategy } = from_js(arguments)?;
            to_js(&plan_by_name(strategy.as_deref(), &load(io, &Version::Latest).await?)?)
        }
        #[cfg(feature = "data")]
        other => data::dispatch(io, outlet, inlet, other, arguments).await,
        #[cfg(not(feature = "data"))]
        other => Err(crate::error::error!(Unsupported, "the metadata build cannot {other}")),
    }
}
