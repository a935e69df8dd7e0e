//! The options that say in which folders a table's files lie.

use super::{Options, Setting};
use crate::error::Result;
use crate::spec::paths::{PartitionNaming, is_plain_name};

#[derive(Debug)]
pub(crate) struct PathOptions {
    pub(crate) partition_naming: Setting<PartitionNaming>,
    /// What stands before the partition folders: nothing, or a path that ends in `/`.
    pub(crate) data_folder: Setting<String>,
    pub(crate) keeps_indexes_beside_data: bool,
}

impl PathOptions {
    pub(super) fn of(options: Options) -> Self {
        Self {
            partition_naming: partition_naming(options).into(),
            data_folder: data_folder(options).into(),
            keeps_indexes_beside_data: options.is("index-file-in-data-file-dir", "true"),
        }
    }
}

fn partition_naming(options: Options) -> Result<PartitionNaming> {
    let default_name = options.text("partition.default-name").unwrap_or("__DEFAULT_PARTITION__").into();
    Ok(PartitionNaming { default_name, legacy: options.flag("partition.legacy-name", true)? })
}

fn data_folder(options: Options) -> Result<String> {
    const KEY: &str = "data-file.path-directory";
    match options.text(KEY).map(|folder| folder.trim_end_matches('/')) {
        None => Ok(String::new()),
        Some(folder) if folder.split('/').all(is_plain_name) && !folder.contains(':') => Ok(format!("{folder}/")),
        Some(_) => Err(options.refusal(KEY)),
    }
}
