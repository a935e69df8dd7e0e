//! Where the files that manifests name lie.

use super::Branch;
use crate::error::{Result, error};
use crate::spec::binary_row::BinaryRow;
use crate::spec::index_manifest::IndexEntry;
use crate::spec::manifest::DataFileMeta;
use crate::spec::paths::INDEX_FOLDER;
use crate::spec::schema::Schema;
use crate::spec::types::Field;
use crate::table::folders::PartitionFolders;
use crate::table::options::Options;

/// Like Java, it goes by the newest schema.
pub(crate) struct Layout<'a> {
    pub(crate) schema: &'a Schema,
    pub(crate) partition_fields: Vec<Field>,
    folders: &'a PartitionFolders,
}

impl<'a> Layout<'a> {
    /// `None` if no schema can be read.
    pub(crate) fn of(branch: &'a Branch) -> Option<Self> {
        let schema = branch.schema()?;
        Some(Self {
            schema,
            partition_fields: schema.fields_at(&schema.partition_positions()),
            folders: &branch.folders,
        })
    }

    /// Comes before any claim that a data file is missing.
    pub(crate) fn ensure_folders_known(&self) -> Result<()> {
        // Java names a binary partition's folder after the address of an array.
        let is_legacy = Options(self.schema).partition_naming().is_ok_and(|naming| naming.legacy);
        match self.partition_fields.iter().find(|field| is_legacy && field.kind().is_binary()) {
            Some(field) => {
                Err(error!(Unsupported, "a binary partition column is not supported").in_column(&field.name))
            }
            None => self.folders.ensure_found(),
        }
    }

    pub(crate) fn directory(&self, partition: &BinaryRow, bucket: i32) -> Result<String> {
        self.folders.likely_directory(self.schema, partition, bucket)
    }

    /// The data file's, then those of its extra files.
    pub(crate) fn paths(&self, partition: &BinaryRow, bucket: i32, file: &DataFileMeta) -> Result<Vec<String>> {
        let directory = self.directory(partition, bucket)?;
        Ok(std::iter::once(file.path_in(&directory)).chain(file.extra_paths_in(&directory)).collect())
    }

    pub(crate) fn index_path(&self, entry: &IndexEntry) -> Result<String> {
        // An append table's global indexes belong to no bucket.
        let is_global = self.schema.is_append() && entry.file.global_index.is_some();
        if Options(self.schema).keeps_indexes_beside_data() && !is_global {
            return Ok(entry.file.path_in(&self.directory(&entry.partition, entry.bucket)?));
        }
        Ok(entry.file.path_in(INDEX_FOLDER))
    }
}
