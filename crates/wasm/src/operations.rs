//! The operations by the names that JavaScript calls them.

use lithify::ops::{self, Io};
use lithify::{Error, ErrorKind, Result};
use serde::Deserialize;
use wasm_bindgen::JsValue;

use crate::host::Host;
use crate::json::to_js;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct NoOptions {}

pub(crate) async fn run(name: &str, io: &Io, host: &Host) -> Result<JsValue> {
    match name {
        "open" => {
            let NoOptions {} = host.options()?;
            to_js(&ops::open(io).await?)
        }
        "info" => to_js(&ops::info(io, host.options()?).await?),
        "files" => to_js(&ops::files(io, host.options()?).await?),
        "validate" => to_js(&ops::validate(io, host.options()?).await?),
        "plan" => to_js(&ops::plan(io, host.options()?, host).await?),
        #[cfg(feature = "data")]
        _ => data::run(name, io, host).await,
        #[cfg(not(feature = "data"))]
        _ => Err(Error::new(ErrorKind::Unsupported, format!("the metadata build cannot {name}"))),
    }
}

/// The operations that the metadata build lacks.
#[cfg(feature = "data")]
mod data {
    use js_sys::Uint8Array;
    use lithify::{CommitMessage, CompactionPlan};

    use super::*;
    use crate::{input, rows};

    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct JavaOptions {
        version: Option<u32>,
    }

    pub(super) async fn run(name: &str, io: &Io, host: &Host) -> Result<JsValue> {
        match name {
            "compact" => to_js(&ops::compact(io, compact_options(host)?, host).await?),
            "compactDryRun" => to_js(&ops::compact_dry_run(io, compact_options(host)?, host).await?),
            "execute" => to_js(&ops::execute(io, compact_options(host)?, host).await?),
            "create" => {
                let NoOptions {} = host.options()?;
                let definition = ops::options_from_json(&host.operand().as_string().unwrap_or_default())?;
                to_js(&ops::create(io, definition).await?)
            }
            "write" => to_js(&ops::write(io, host.options()?, async || input::pull(host).await).await?),
            "commit" => {
                let NoOptions {} = host.options()?;
                to_js(&ops::commit(io, &messages(host)?).await?)
            }
            "expire" => to_js(&ops::expire(io, host.options()?).await?),
            "clean" => to_js(&ops::clean(io, host.options()?).await?),
            "read" => to_js(&rows::send(io, host).await?),
            "toJava" => {
                let JavaOptions { version } = host.options()?;
                Ok(Uint8Array::from(&*CommitMessage::to_java(&messages(host)?, version.unwrap_or(12))?).into())
            }
            "fromJava" => to_js(&CommitMessage::from_java(&Uint8Array::new(&host.operand()).to_vec())?),
            _ => Err(Error::new(ErrorKind::Internal, format!("there is no operation {name:?}"))),
        }
    }

    /// The plan comes as the operand, since it has a limit on its size and errors of its own.
    fn compact_options(host: &Host) -> Result<ops::CompactOptions> {
        let mut options: ops::CompactOptions = host.options()?;
        options.plan = host.operand().as_string().as_deref().map(CompactionPlan::from_json).transpose()?;
        Ok(options)
    }

    fn messages(host: &Host) -> Result<Vec<CommitMessage>> {
        CommitMessage::from_json(&host.operand().as_string().unwrap_or_default())
    }
}
