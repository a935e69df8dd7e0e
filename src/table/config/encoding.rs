//! The options for new files that only their writer needs, and a planner does not.

use super::external_paths::ExternalPaths;
use super::files::parse_stats_mode;
use super::parquet::ParquetOptions;
use super::{Options, Setting};
use crate::collections::Map;

use crate::error::Result;
use crate::spec::stats::StatsMode;

#[derive(Debug)]
pub(crate) struct EncodingOptions {
    /// Whether a file's name shows its codec, as in `.zst.parquet`.
    pub(crate) has_codec_in_name: bool,
    /// A thin file does not store its key columns a second time.
    pub(crate) is_thin: bool,
    pub(crate) parquet: ParquetOptions,
    pub(crate) external_paths: ExternalPaths,
    /// A larger index goes into a file of its own, rather than into the manifest.
    pub(crate) max_embedded_index_bytes: u64,
    /// Columns beyond so many get no statistics, unless they have a mode of their own.
    pub(crate) max_stats_columns: Option<i64>,
    /// Whether a manifest entry leaves out the columns that have no statistics.
    pub(crate) has_dense_stats: bool,
    /// The columns' own modes, by name.
    stats_modes: Map<String, Setting<Option<StatsMode>>>,
}

impl EncodingOptions {
    pub(super) fn of(options: Options) -> Result<Self> {
        let stats_mode = |key: &String| {
            let column = key.strip_prefix("fields.")?.strip_suffix(".stats-mode")?;
            Some((column.into(), options.parsed(key, parse_stats_mode).into()))
        };
        Ok(Self {
            has_codec_in_name: options.flag("file.suffix.include.compression", false)?,
            is_thin: options.flag("data-file.thin-mode", false)?,
            parquet: ParquetOptions::of(options)?,
            external_paths: ExternalPaths::of(options.0)?,
            max_embedded_index_bytes: options.size_or("file-index.in-manifest-threshold", 500)?,
            max_stats_columns: options.number("metadata.stats-keep-first-n-columns")?.filter(|limit| *limit >= 0),
            has_dense_stats: options.flag("metadata.stats-dense-store", true)?,
            stats_modes: Map::from_iter(options.0.options.keys().filter_map(stats_mode)),
        })
    }

    pub(crate) fn stats_mode_of(&self, column: &str) -> Result<Option<StatsMode>> {
        self.stats_modes.get(column).map_or(Ok(None), Setting::get)
    }
}
