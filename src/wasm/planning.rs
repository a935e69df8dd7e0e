//! File lists and plans on their way to JavaScript, and the picks of a user's planner on their way back.

use serde::{Deserialize, Serialize};
use wasm_bindgen::JsValue;

use super::job::Inlet;
use super::wire::{from_js, to_js};
use crate::error::{Result, ensure, error};
use crate::io::{Io, Outlet};
use crate::plan::{CompactionPlan, CompactionPlanner, PlanOptions, Selection, Strategy, make_plan};
use crate::table::TableState;
use crate::table::file_list::FileList;
use crate::table::ids::earliest_snapshot_id;
use crate::table::load::{Detail, Version, load_as};

#[derive(Deserialize)]
pub(super) struct At {
    snapshot: Option<i64>,
    tag: Option<String>,
}

impl At {
    pub(super) async fn load(&self, io: &Io, detail: Detail) -> Result<TableState> {
        load_as(io, &version(self.snapshot, self.tag.clone())?, detail).await
    }
}

pub(super) fn version(snapshot: Option<i64>, tag: Option<String>) -> Result<Version> {
    ensure!(snapshot.is_none() || tag.is_none(), InvalidInput, "give a snapshot or a tag, not both");
    Ok(snapshot.map(Version::Snapshot).or(tag.map(Version::Tag)).unwrap_or_default())
}

#[derive(Deserialize)]
pub(super) struct Planning {
    at: At,
    /// As JSON text; `None` for the user's planner.
    strategy: Option<String>,
    pub(super) options: PlanOptions,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Files {
    #[serde(flatten)]
    list: FileList,
    earliest_snapshot: Option<i64>,
}

struct Picks(Vec<Selection>);

impl CompactionPlanner for Picks {
    fn plan(&self, table: &TableState) -> Result<CompactionPlan> {
        CompactionPlan::from_selections(table, "custom", self.0.iter().cloned())
    }
}

pub(super) async fn files(io: &Io, table: &TableState) -> Result<JsValue> {
    let earliest_snapshot = match table.snapshot_id() {
        Some(id) => Some(earliest_snapshot_id(io, id).await?),
        None => None,
    };
    to_js(&Files { list: table.file_list()?, earliest_snapshot })
}

impl Planning {
    pub(super) async fn plan(
        &self,
        io: &Io,
        outlet: &Outlet<JsValue>,
        inlet: &Inlet,
        detail: Detail,
    ) -> Result<(TableState, CompactionPlan)> {
        let mut table = self.at.load(io, detail).await?;
        let planner: Box<dyn CompactionPlanner> = match &self.strategy {
            Some(text) => Box::new(
                serde_json::from_str::<Strategy>(text)
                    .map_err(|cause| error!(InvalidInput, "not a valid strategy: {cause}"))?,
            ),
            None => {
                outlet.send(files(io, &table).await?).await?;
                Box::new(Picks(from_js(inlet.take())?))
            }
        };
        make_plan(&mut table, &*planner, &self.options, io.requests()).map(|plan| (table, plan))
    }
}
