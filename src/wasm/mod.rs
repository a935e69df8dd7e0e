//! The boundary to JavaScript. `js/` wraps it; nothing here is public API.
#![expect(unreachable_pub, reason = "wasm-bindgen exports only what is public")]

#[cfg(feature = "data")]
mod compaction;
#[cfg(feature = "data")]
mod data;
#[cfg(feature = "data")]
mod input;
mod job;
mod maintenance;
mod planning;
#[cfg(feature = "data")]
mod rows;
mod wire;

use serde::Deserialize;
use wasm_bindgen::prelude::*;

use self::job::{Inlet, Job};
use self::maintenance::ValidateArguments;
use self::planning::{At, Planning};
use self::wire::{from_js, to_js};
use crate::error::Result;
use crate::history::open;
use crate::io::{Io, Outlet};
use crate::spec::jvm::Jvm;
use crate::table::load::Detail;

/// What every operation's arguments may hold.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Setting {
    branch: Option<String>,
    time_zone: Option<String>,
    jdk: Option<u32>,
}

/// Begins the operation of that name. `seed` is 16 random bytes.
#[wasm_bindgen]
pub fn begin(operation: String, arguments: JsValue, seed: &[u8]) -> Job {
    let mut fixed = [0; 16];
    fixed.copy_from_slice(seed);
    let inlet = Inlet::default();
    Job::new(fixed, inlet.clone(), move |io, outlet| async move {
        let Setting { branch, time_zone, jdk } = from_js(arguments.clone())?;
        io.set_jvm(Jvm::named(time_zone.as_deref(), jdk)?);
        io.within(branch.as_deref(), async |io| dispatch(&io, &outlet, &inlet, &operation, arguments).await).await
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
        "open" => open(io).await.map(|()| JsValue::UNDEFINED),
        "validate" => from_js::<ValidateArguments>(arguments)?.run(io).await,
        "info" | "files" => {
            let table = from_js::<At>(arguments)?.load(io, Detail::Outline).await?;
            if operation == "info" { to_js(&table.info()) } else { planning::files(io, &table).await }
        }
        "plan" => to_js(&from_js::<Planning>(arguments)?.plan(io, outlet, inlet, Detail::Outline).await?.1),
        #[cfg(feature = "data")]
        other => data::dispatch(io, outlet, inlet, other, arguments).await,
        #[cfg(not(feature = "data"))]
        other => Err(crate::error::error!(Unsupported, "the metadata build cannot {other}")),
    }
}
