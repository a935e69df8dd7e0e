//! Lets JavaScript step lithify's operations. `js/core/` is the other side; nothing here is public API.
#![cfg(target_arch = "wasm32")]
#![expect(unreachable_pub, reason = "wasm-bindgen exports only what is public")]

mod hooks;
mod host;
#[cfg(feature = "data")]
mod input;
mod job;
mod json;
mod operations;
#[cfg(feature = "data")]
mod rows;
mod wire;

use std::cell::OnceCell;

use wasm_bindgen::prelude::*;

/// Tells `report` why the module is about to trap.
#[wasm_bindgen(js_name = onPanic)]
pub fn on_panic(report: js_sys::Function) {
    thread_local!(static REPORT: OnceCell<js_sys::Function> = const { OnceCell::new() });
    drop(REPORT.with(|slot| slot.set(report)));
    std::panic::set_hook(Box::new(|panic| {
        drop(REPORT.with(|slot| slot.get().map(|report| report.call1(&JsValue::NULL, &panic.to_string().into()))));
    }));
}
