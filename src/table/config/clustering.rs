//! The options that name the columns by which an append table's rows are ordered.

use super::{Options, TableKind};
use crate::error::Result;

const COLUMNS: &str = "clustering.columns";

#[derive(Debug)]
pub(crate) struct Clustering {
    pub(crate) columns: Vec<String>,
    /// Both of Java's curves get lithify's own, since no reader relies on the order.
    pub(crate) follows_curve: bool,
    /// Whether levels record which files have been clustered.
    pub(crate) is_incremental: bool,
    /// A partition without a new file for this long is clustered as a whole.
    pub(crate) history_idle_millis: Option<i64>,
    /// The most partitions that one compaction clusters for that reason.
    pub(crate) history_limit: usize,
}

impl Clustering {
    /// `None` if the table names no columns, or is of a kind whose rows cannot be reordered.
    pub(super) fn of(options: Options) -> Result<Option<Self>> {
        if options.text(COLUMNS).is_none_or(str::is_empty) || TableKind::of(options) != TableKind::Append {
            return Ok(None);
        }
        let curves = [("auto", true), ("zorder", true), ("hilbert", true), ("order", false)];
        let idle_millis = options.span_millis("clustering.history-partition.idle-to-full-sort")?;
        Ok(Some(Self {
            columns: options.names(COLUMNS).into_iter().map(Into::into).collect(),
            follows_curve: options.choice("clustering.strategy", &curves)?,
            is_incremental: options.flag("clustering.incremental", false)?,
            history_idle_millis: idle_millis.filter(|_| !options.0.partition_keys.is_empty()),
            history_limit: options.number_or("clustering.history-partition.limit", 5)?,
        }))
    }
}
