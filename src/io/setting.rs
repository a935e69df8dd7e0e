//! What a table is opened with, which holds for every operation on it.

use serde::Deserialize;

use super::CatalogSetting;

/// The branch to work on, and what the table's files do not tell.
#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Setting {
    /// Every call then works on this branch instead of `main`.
    pub branch: Option<String>,
    /// The time zone of the JVMs that write the table, such as `Asia/Shanghai`.
    pub time_zone: Option<String>,
    /// The version of their JDK, such as 17. It is needed only to store a float that JDKs spell differently.
    pub jdk: Option<u32>,
    /// Where the host's own store lies, such as `s3://lake/shop.db/orders`. Only Iceberg metadata needs it.
    pub address: Option<String>,
    /// The addresses, such as `s3://bucket/data`, for which the host has a store besides the table's own.
    pub external: Vec<String>,
    /// The catalog that holds the table. The host then has no store of its own for it, and opens those it is asked to.
    pub catalog: Option<CatalogSetting>,
}
