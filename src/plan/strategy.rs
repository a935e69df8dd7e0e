//! The built-in planners by name.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::sort::{SortOptions, SortPlanner};
use super::{
    BinpackPlanner, CompactionPlan, CompactionPlanner, DeletesPlanner, FullPlanner, HorizontalPlanner, RecentPlanner,
    TieredPlanner,
};
use crate::error::{Result, error};
use crate::table::TableState;
use crate::table::config::TableKind;

/// A strategy as JSON gives it: a name, or an object with a name and options.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(try_from = "Value")]
pub(crate) struct Strategy {
    /// `None` for the table's default.
    name: Option<String>,
    options: Map<String, Value>,
}

impl TryFrom<Value> for Strategy {
    type Error = &'static str;

    fn try_from(value: Value) -> Result<Self, Self::Error> {
        let (name, options) = match value {
            Value::Object(mut options) => (options.remove("name"), options),
            other => (Some(other), Map::new()),
        };
        let Some(Value::String(name)) = name else { return Err("expected a name, or an object with a name") };
        Ok(Self { name: Some(name), options })
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct NoOptions {}

impl CompactionPlanner for Strategy {
    fn plan(&self, table: &TableState) -> Result<CompactionPlan> {
        let default = match table.kind() {
            TableKind::Keyed => "full",
            TableKind::Append if table.config().clusters_incrementally() => "tiered",
            TableKind::Append | TableKind::Evolution => "binpack",
        };
        match self.name.as_deref().unwrap_or(default) {
            "full" => FullPlanner::with_options(self.options()?)?.plan(table),
            "tiered" => TieredPlanner::with_options(self.options()?)?.plan(table),
            "binpack" => BinpackPlanner::with_options(self.options()?)?.plan(table),
            "deletes" => DeletesPlanner::with_options(self.options()?)?.plan(table),
            "recent" => RecentPlanner::with_options(self.options()?)?.plan(table),
            "sort" => SortPlanner::sort_by(self.options::<SortOptions>()?.columns).plan(table),
            "cluster" => SortPlanner::cluster_by(self.options::<SortOptions>()?.columns).plan(table),
            "horizontal" => self.options::<NoOptions>().and_then(|_| HorizontalPlanner::new().plan(table)),
            other => Err(error!(Unsupported, "the strategy {other:?} is not supported")
                .with_hint("The strategies are: full, tiered, binpack, deletes, recent, horizontal, sort, cluster.")),
        }
    }
}

impl Strategy {
    /// Whether its plan tells how much files overlap, which takes their statistics.
    pub(crate) fn orders_rows(&self) -> bool {
        matches!(self.name.as_deref(), Some("sort" | "cluster"))
    }

    fn options<T: DeserializeOwned>(&self) -> Result<T> {
        serde::Deserialize::deserialize(self.options.clone())
            .map_err(|cause| error!(InvalidInput, "the strategy's options are not valid: {cause}"))
    }
}
