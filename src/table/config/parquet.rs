//! The `parquet.*` options that Java's writer obeys, with its defaults.
//!
//! The table's codec and the size of a row group are not among them, since `file.*` options set those too.

use super::Options;
use super::files::Compression;
use crate::collections::Map;
use crate::error::Result;
use crate::spec::file_format::FileFormat;

/// A larger page or dictionary would only cost readers memory.
const MAX_PAGE_BYTES: u64 = 64 << 20;

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct ParquetOptions {
    pub(crate) version: WriterVersion,
    pub(crate) page_bytes: usize,
    pub(crate) page_rows: usize,
    /// The limits on the number of rows between two checks of a page's size.
    pub(crate) min_rows_between_checks: usize,
    pub(crate) max_rows_between_checks: usize,
    pub(crate) dictionary_bytes: usize,
    /// The lengths at which bounds are truncated, in the footer and in the page index.
    pub(crate) footer_bound_bytes: usize,
    pub(crate) page_bound_bytes: usize,
    uses_dictionary: bool,
    has_bloom_filter: bool,
    /// The options of the form `KEY#COLUMN`, by the path of the column.
    columns: Map<String, Overrides>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum WriterVersion {
    V1,
    V2,
}

/// The options that may differ from column to column.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct ColumnOptions {
    /// `None` for the table's codec.
    pub(crate) compression: Option<Compression>,
    pub(crate) uses_dictionary: bool,
    pub(crate) bloom_filter: Option<BloomFilterOptions>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct BloomFilterOptions {
    pub(crate) distinct_values: Option<u64>,
    pub(crate) false_positive_rate: f64,
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
struct Overrides {
    compression: Option<Compression>,
    uses_dictionary: Option<bool>,
    has_bloom_filter: Option<bool>,
    distinct_values: Option<u64>,
    false_positive_rate: Option<f64>,
}

impl Default for ParquetOptions {
    fn default() -> Self {
        Self {
            version: WriterVersion::V1,
            page_bytes: 1 << 20,
            page_rows: 20_000,
            min_rows_between_checks: 100,
            max_rows_between_checks: 10_000,
            dictionary_bytes: 1 << 20,
            footer_bound_bytes: i32::MAX as usize,
            page_bound_bytes: 64,
            uses_dictionary: true,
            has_bloom_filter: false,
            columns: Map::default(),
        }
    }
}

impl ParquetOptions {
    pub(crate) fn of(options: Options) -> Result<Self> {
        let default = Self::default();
        // A lookup reads one page of each column, so with a primary key they are half as long as Java's.
        let usual_page_rows = if options.0.primary_keys.is_empty() { default.page_rows } else { default.page_rows / 2 };
        let count = |key, default: usize| match options.number::<i32>(key)? {
            Some(..=0) => Err(options.refusal(key)),
            count => Ok(count.map_or(default, |count| count as usize)),
        };
        let size = |key, default: usize| match options.size(key)? {
            Some(0) => Err(options.refusal(key)),
            size => Ok(size.map_or(default, |size| size.min(MAX_PAGE_BYTES) as usize)),
        };
        // Java reads these two as well, but neither changes the files that Paimon writes.
        options.number::<i32>("parquet.writer.max-padding")?;
        options.flag("parquet.validation", false)?;
        Ok(Self {
            version: match options.text("parquet.writer.version") {
                None | Some("v1" | "PARQUET_1_0") => WriterVersion::V1,
                Some("v2" | "PARQUET_2_0") => WriterVersion::V2,
                Some(_) => return Err(options.refusal("parquet.writer.version")),
            },
            page_bytes: size("parquet.page.size", default.page_bytes)?,
            page_rows: count("parquet.page.row.count.limit", usual_page_rows)?,
            min_rows_between_checks: count("parquet.page.size.row.check.min", default.min_rows_between_checks)?,
            max_rows_between_checks: count("parquet.page.size.row.check.max", default.max_rows_between_checks)?,
            dictionary_bytes: size("parquet.dictionary.page.size", default.dictionary_bytes)?,
            footer_bound_bytes: count("parquet.statistics.truncate.length", default.footer_bound_bytes)?,
            page_bound_bytes: count("parquet.columnindex.truncate.length", default.page_bound_bytes)?,
            uses_dictionary: options.flag("parquet.enable.dictionary", default.uses_dictionary)?,
            has_bloom_filter: options.flag("parquet.bloom.filter.enabled", default.has_bloom_filter)?,
            columns: overrides(options)?,
        })
    }

    /// `path` is that of a leaf in the Parquet schema, such as `tags`, `list`, `element`.
    pub(crate) fn of_column(&self, path: &[String]) -> ColumnOptions {
        // Java splits an option's path at every dot, so none can name a column that has a dot in its name.
        let own = self.columns.get(&path.join(".")).filter(|_| !path.iter().any(|name| name.contains('.')));
        let own = own.copied().unwrap_or_default();
        // The number of distinct values alone turns a filter on.
        let has_bloom_filter = own.has_bloom_filter.unwrap_or(self.has_bloom_filter || own.distinct_values.is_some());
        ColumnOptions {
            compression: own.compression,
            uses_dictionary: own.uses_dictionary.unwrap_or(self.uses_dictionary),
            bloom_filter: has_bloom_filter.then_some(BloomFilterOptions {
                distinct_values: own.distinct_values,
                false_positive_rate: own.false_positive_rate.unwrap_or(0.01),
            }),
        }
    }
}

fn overrides(options: Options) -> Result<Map<String, Overrides>> {
    let mut columns: Map<String, Overrides> = Map::default();
    for key in options.0.options.keys() {
        let Some((name, path)) = key.strip_prefix("parquet.").and_then(|rest| rest.split_once('#')) else { continue };
        let own = columns.entry(path.into()).or_default();
        let refusal = || options.refusal(key);
        match name {
            "compression" => {
                let name = options.text(key).unwrap_or_default();
                own.compression = Some(Compression::named(options, key, name, FileFormat::Parquet)?);
            }
            "enable.dictionary" => own.uses_dictionary = Some(options.flag(key, false)?),
            "bloom.filter.enabled" => own.has_bloom_filter = Some(options.flag(key, false)?),
            "bloom.filter.expected.ndv" => {
                let count = options.number::<i64>(key)?.filter(|count| *count > 0);
                own.distinct_values = Some(count.ok_or_else(refusal)? as u64);
            }
            "bloom.filter.fpp" => {
                let rate = options.fraction(key)?.filter(|rate| 0.0 < *rate && *rate < 1.0);
                own.false_positive_rate = Some(rate.ok_or_else(refusal)?);
            }
            _ => {}
        }
    }
    Ok(columns)
}
