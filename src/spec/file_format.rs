//! The formats of data files that lithify reads.

use crate::error::{Result, error};

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum FileFormat {
    Parquet,
    Orc,
    Avro,
}

impl FileFormat {
    pub(crate) fn named(name: &str) -> Option<Self> {
        [Self::Parquet, Self::Orc, Self::Avro].into_iter().find(|format| format.name().eq_ignore_ascii_case(name))
    }

    /// Like Java, it goes by the suffix, whatever the table's options say.
    pub(crate) fn of(file_name: &str) -> Result<Self> {
        let suffix = &file_name[file_name.bytes().rposition(|byte| byte == b'.').map_or(0, |dot| dot + 1)..];
        Self::named(suffix).ok_or_else(|| error!(Unsupported, "the file format {suffix:?} is not supported"))
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Parquet => "Parquet",
            Self::Orc => "ORC",
            Self::Avro => "Avro",
        }
    }
}

/// Whether it is a file of blobs or vectors, which lies beside those of the other columns.
pub(crate) fn is_dedicated(file_name: &str) -> bool {
    is_blob_file(file_name) || file_name.contains(".vector.")
}

pub(crate) fn is_blob_file(file_name: &str) -> bool {
    file_name.ends_with(".blob")
}
