//! The arguments of `validate`, `expire` and `clean`.

use serde::Deserialize;
use wasm_bindgen::JsValue;

use super::planning::version;
use super::wire::to_js;
use crate::error::Result;
use crate::io::Io;
use crate::validate::{ValidateOptions, validate};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ValidateArguments {
    snapshot: Option<i64>,
    tag: Option<String>,
    deep: bool,
    memory_bytes: Option<u64>,
}

#[cfg(feature = "data")]
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct RemovalArguments {
    retain: Option<u64>,
    older_than_millis: Option<u64>,
    dry_run: bool,
}

impl ValidateArguments {
    pub(super) async fn run(self, io: &Io) -> Result<JsValue> {
        let Self { snapshot, tag, deep, memory_bytes } = self;
        to_js(&validate(io, ValidateOptions { version: version(snapshot, tag)?, deep, memory_bytes }).await?)
    }
}

#[cfg(feature = "data")]
impl RemovalArguments {
    pub(super) async fn run(self, io: &Io, expires: bool) -> Result<JsValue> {
        use crate::maintain::{CleanOptions, ExpireOptions, clean, expire};

        let Self { retain, older_than_millis, dry_run } = self;
        let older_than = older_than_millis.map(std::time::Duration::from_millis);
        match expires {
            true => to_js(&expire(io, ExpireOptions { retain, older_than, dry_run }).await?),
            false => to_js(&clean(io, CleanOptions { older_than, dry_run }).await?),
        }
    }
}
