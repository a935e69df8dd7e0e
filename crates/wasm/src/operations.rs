//! The operations by the names that JavaScript calls them.

use std::pin::Pin;

use lithify::ops::{self, Io};
use lithify::{Error, ErrorKind, Result};
use serde::{Deserialize, Serialize};
use wasm_bindgen::JsValue;

use crate::host::Host;
use crate::json::{plan_to_js, to_js};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct NoOptions {}

/// V8 optimises a function that is polled often, at a cost that grows with its size. A box keeps each operation out of
/// the function that chooses it.
type Running<'a> = Pin<Box<dyn Future<Output = Result<JsValue>> + 'a>>;

pub(crate) fn begin<'a>(name: &str, io: &'a Io, host: &'a Host) -> Result<Running<'a>> {
    Ok(match name {
        "open" => host.options().map(|NoOptions {}| running(ops::open(io)))?,
        "info" => running(ops::info(io, host.options()?)),
        "files" => running(ops::files(io, host.options()?)),
        "history" => running(ops::history(io, host.options()?)),
        "validate" => running(ops::validate(io, host.options()?)),
        "plan" => {
            let planning = ops::plan(io, host.options()?, host);
            Box::pin(async { plan_to_js(planning.await?) })
        }
        "storeAccess" => host.options().map(|NoOptions {}| running(ops::store_access(io)))?,
        "tables" => running(ops::tables(io, host.options()?)),
        "status" => running(ops::status(io, host.options()?)),
        #[cfg(feature = "data")]
        _ => data::begin(name, io, host)?,
        #[cfg(not(feature = "data"))]
        _ => return Err(Error::new(ErrorKind::Unsupported, format!("the metadata build cannot {name}"))),
    })
}

fn running<'a>(operation: impl Future<Output = Result<impl Serialize>> + 'a) -> Running<'a> {
    Box::pin(async { to_js(&operation.await?) })
}

/// The operations that the metadata build lacks.
#[cfg(feature = "data")]
mod data {
    use std::future::ready;

    use js_sys::Uint8Array;
    use lithify::{CommitMessage, CompactionPlan, Filter, Query};

    use super::*;
    use crate::{input, rows};

    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct JavaOptions {
        version: Option<u32>,
    }

    pub(super) fn begin<'a>(name: &str, io: &'a Io, host: &'a Host) -> Result<Running<'a>> {
        Ok(match name {
            "compact" => running(ops::compact(io, compact_options(host)?, host)),
            "compactDryRun" => running(ops::compact_dry_run(io, compact_options(host)?, host)),
            "execute" => running(ops::execute(io, compact_options(host)?, host)),
            "create" => {
                let NoOptions {} = host.options()?;
                running(ops::create(io, ops::options_from_json(&text(host))?))
            }
            "write" => running(ops::write(io, host.options()?, input::puller(host))),
            "writeDryRun" => running(ops::write_dry_run(io, host.options()?, input::puller(host))),
            "overwrite" => running(ops::overwrite(io, host.options()?, input::puller(host))),
            "delete" => running(async { ops::delete(io, &filter(host)?, host.options()?).await }),
            "erase" => running(async { ops::erase(io, &filter(host)?, host.options()?).await }),
            "rollback" => running(ops::rollback(io, host.options()?)),
            "alter" => running(ops::alter(io, host.options()?)),
            "rescale" => running(ops::rescale(io, host.options()?)),
            "repair" => running(ops::repair(io, host.options()?)),
            "commit" => {
                let NoOptions {} = host.options()?;
                running(async { ops::commit(io, &messages(host)?).await })
            }
            "expire" => running(ops::expire(io, host.options()?)),
            "clean" => running(ops::clean(io, host.options()?)),
            "tags" => host.options().map(|NoOptions {}| running(ops::tags(io)))?,
            "createTag" => running(async { ops::create_tag(io, &text(host), host.options()?).await }),
            "deleteTag" => running(async { ops::delete_tag(io, &text(host), host.options()?).await }),
            "branches" => host.options().map(|NoOptions {}| running(ops::branches(io)))?,
            "createBranch" => running(async { ops::create_branch(io, &text(host), host.options()?).await }),
            "deleteBranch" => running(async { ops::delete_branch(io, &text(host), host.options()?).await }),
            "maintain" => running(ops::maintain(io, host.options()?, async |table| {
                // The result holds the same report, and fails the operation if JavaScript cannot take it.
                if let Ok(report) = to_js(table) {
                    host.outlet.send_even_if_cancelled(report).await;
                }
            })),
            "read" => running(rows::send(io, host, Query::Rows(host.options()?))),
            "diff" => running(rows::send(io, host, Query::Diff(host.options()?))),
            "toJava" => {
                let JavaOptions { version } = host.options()?;
                let bytes = CommitMessage::to_java(&messages(host)?, version.unwrap_or(12))?;
                Box::pin(ready(Ok(Uint8Array::from(&*bytes).into())))
            }
            "fromJava" => running(ready(CommitMessage::from_java(&Uint8Array::new(&host.operand()).to_vec()))),
            _ => return Err(Error::new(ErrorKind::Internal, format!("there is no operation {name:?}"))),
        })
    }

    /// The plan comes as the operand, since it has a limit on its size and errors of its own.
    fn compact_options(host: &Host) -> Result<ops::CompactOptions> {
        let mut options: ops::CompactOptions = host.options()?;
        options.plan = host.operand().as_string().as_deref().map(CompactionPlan::from_json).transpose()?;
        Ok(options)
    }

    fn text(host: &Host) -> String {
        host.operand().as_string().unwrap_or_default()
    }

    fn filter(host: &Host) -> Result<Filter> {
        ops::options_from_json(&text(host))
    }

    fn messages(host: &Host) -> Result<Vec<CommitMessage>> {
        CommitMessage::from_json(&text(host))
    }
}
