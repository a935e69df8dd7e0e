//! How the files of a write are read.

use serde::Deserialize;

/// The part of [`WriteOptions`](crate::WriteOptions) that is about its files.
#[derive(Debug, Clone, Default)]
pub(crate) struct InputOptions {
    pub(crate) format: Option<InputFormat>,
    #[cfg_attr(target_arch = "wasm32", expect(dead_code, reason = "JavaScript decodes text itself"))]
    pub(crate) encoding: Option<String>,
    pub(crate) date_order: Option<DateOrder>,
    pub(crate) decimal: Option<DecimalMark>,
    pub(crate) earliest_year: Option<u16>,
    pub(crate) spaces: Option<Spaces>,
}

/// The format of a file of rows.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub enum InputFormat {
    /// An object on each line.
    Jsonl,
    /// An array of objects.
    Json,
    /// A header, then a record for each row.
    Csv,
    /// A Parquet file.
    Parquet,
    /// An Arrow IPC stream or file.
    Arrow,
}

/// The order of a date's parts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum DateOrder {
    /// Day, month, year.
    Dmy,
    /// Month, day, year.
    Mdy,
    /// Year, month, day. Only a year of two digits needs it.
    Ymd,
}

/// What stands before a number's fraction.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum DecimalMark {
    /// As in 1,234.5.
    Point,
    /// As in 1.234,5.
    Comma,
}

/// What becomes of the spaces around text in a CSV cell without quotes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Spaces {
    /// They belong to the text, as in a file that a database has exported.
    Keep,
    /// They are padding.
    Trim,
}
