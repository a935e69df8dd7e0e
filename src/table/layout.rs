//! Where the data and index files that manifests name lie.

use std::collections::BTreeMap;

use super::config::POSTPONE_BUCKET;
use super::folders::PartitionFolders;
use crate::collections::tree_of;
use crate::error::{Result, error};
use crate::spec::binary_row::BinaryRow;
use crate::spec::index_manifest::{IndexEntry, IndexFileMeta};
use crate::spec::jvm::Jvm;
use crate::spec::manifest::DataFileMeta;
use crate::spec::paths::{self, INDEX_FOLDER};
use crate::spec::types::Field;
use crate::table::TableSchema;

const BUCKET_PREFIX: &str = "bucket-";
const POSTPONED_BUCKET_NAME: &str = "postpone";

/// Builds the paths of a table's data and index files, for a loaded state and for a branch's history alike.
#[derive(Clone, Copy)]
pub(crate) struct Layout<'a> {
    pub(crate) schema: &'a TableSchema,
    folders: &'a PartitionFolders,
}

impl<'a> Layout<'a> {
    pub(crate) fn new(schema: &'a TableSchema, folders: &'a PartitionFolders) -> Self {
        Self { schema, folders }
    }

    /// Refuses a table whose partition folders cannot be told. Call it before claiming that a data file is missing.
    pub(crate) fn ensure_folders_known(&self) -> Result<()> {
        ensure_partitions_have_folders(self.schema)?;
        self.folders.ensure_found()
    }

    /// Where a bucket's stored files are looked for. Once the folders are known, they are nowhere else.
    pub(crate) fn directory(&self, partition: &BinaryRow, bucket: i32) -> Result<String> {
        self.directory_on(self.folders.jvm.or_usual(), partition, bucket)
    }

    /// Where Java will look for a bucket's new files. It fails if that depends on a JDK or time zone that is unknown.
    pub(crate) fn directory_for_writing(&self, partition: &BinaryRow, bucket: i32) -> Result<String> {
        self.directory_on(self.folders.jvm.clone(), partition, bucket)
    }

    /// A partition's values by column, as its folder shows them before they are escaped.
    pub(crate) fn partition_spec(&self, partition: &BinaryRow) -> Result<BTreeMap<String, String>> {
        let jvm = Jvm { jdk: self.folders.jdk_of(partition).or(self.folders.jvm.jdk), ..self.folders.jvm.clone() };
        let fields = partition_fields(self.schema);
        let naming = self.schema.config().paths.partition_naming.as_ref()?;
        let named = |(field, value): (&Field, _)| Ok((field.name.clone(), naming.text(field, &value, &jvm)?));
        fields.iter().zip(partition.decode(&fields)?).map(named).collect::<Result<Vec<_>>>().map(tree_of)
    }

    fn directory_on(&self, jvm: Jvm, partition: &BinaryRow, bucket: i32) -> Result<String> {
        let jvm = Jvm { jdk: self.folders.jdk_of(partition).or(jvm.jdk), ..jvm };
        let fields = partition_fields(self.schema);
        let folder =
            self.schema.config().paths.partition_naming.as_ref()?.folder(&fields, &partition.decode(&fields)?, &jvm)?;
        bucket_directory(self.schema, &folder, bucket)
    }

    /// The path of a data file, followed by those of its extra files.
    pub(crate) fn paths(&self, partition: &BinaryRow, bucket: i32, file: &DataFileMeta) -> Result<Vec<String>> {
        let directory = self.directory(partition, bucket)?;
        Ok(std::iter::once(file.path_in(&directory)).chain(file.extra_paths_in(&directory)).collect())
    }

    /// The path of an index manifest's entry.
    pub(crate) fn index_path(&self, IndexEntry { partition, bucket, file }: &IndexEntry) -> Result<String> {
        if self.is_beside_data(file) {
            Ok(file.path_in(&self.directory(partition, *bucket)?))
        } else {
            Ok(file.path_in(INDEX_FOLDER))
        }
    }

    /// The path of an index file of the bucket at `directory`.
    pub(crate) fn index_path_in(&self, directory: &str, file: &IndexFileMeta) -> String {
        file.path_in(if self.is_beside_data(file) { directory } else { INDEX_FOLDER })
    }

    /// The path, within the table, of a hash index or a file of deletion vectors of the bucket at `directory`.
    pub(crate) fn bucket_index_path(&self, directory: &str, file_name: &str) -> String {
        let is_beside_data = self.schema.config().paths.keeps_indexes_beside_data;
        paths::join(if is_beside_data { directory } else { INDEX_FOLDER }, file_name)
    }

    fn is_beside_data(&self, file: &IndexFileMeta) -> bool {
        // An append table's global indexes belong to no bucket. With a primary key, each bucket has its own.
        let has_no_bucket = self.schema.is_append() && file.global_index.is_some();
        self.schema.config().paths.keeps_indexes_beside_data && !has_no_bucket
    }
}

/// Java's legacy naming calls a binary partition's folder after the address of an array, so it cannot be found again.
pub(crate) fn ensure_partitions_have_folders(schema: &TableSchema) -> Result<()> {
    let is_legacy = schema.config().paths.partition_naming.as_ref().is_ok_and(|naming| naming.legacy);
    match partition_fields(schema).iter().find(|field| is_legacy && field.kind().is_binary()) {
        Some(field) => Err(error!(Unsupported, "a binary partition column is not supported").in_column(&field.name)),
        None => Ok(()),
    }
}

pub(crate) fn partition_fields(schema: &TableSchema) -> Vec<Field> {
    schema.fields_at(&schema.partition_positions())
}

/// `partition_folder` is empty or ends in a slash.
pub(super) fn bucket_directory(schema: &TableSchema, partition_folder: &str, bucket: i32) -> Result<String> {
    Ok(format!("{}{partition_folder}{}", schema.config().paths.data_folder.as_ref()?, bucket_folder(bucket)))
}

/// The last part of a bucket's directory.
pub(crate) fn bucket_folder(bucket: i32) -> String {
    match bucket {
        POSTPONE_BUCKET => format!("{BUCKET_PREFIX}{POSTPONED_BUCKET_NAME}"),
        _ => format!("{BUCKET_PREFIX}{bucket}"),
    }
}

pub(crate) fn is_bucket_folder(name: &str) -> bool {
    name.strip_prefix(BUCKET_PREFIX).is_some_and(|rest| rest == POSTPONED_BUCKET_NAME || rest.parse::<i32>().is_ok())
}
