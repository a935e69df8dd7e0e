//! The options that publish a table to the readers of Apache Iceberg.

use super::changes::ChangeRules;
use super::files::avro_codec;
use super::{Options, TableKind};
use crate::error::{Result, error};
use crate::spec::avro::Codec;
use crate::spec::paths;
use crate::spec::types::Kind;

const STORAGE: &str = "metadata.iceberg.storage";
/// The address under which Iceberg's readers and Java see the table, where it is not the one that lithify is given.
pub(crate) const LOCATION: &str = "lithify.iceberg-location";

#[derive(Debug, Clone, Copy)]
pub(crate) struct IcebergOptions {
    /// The metadata lies in the warehouse's folder `iceberg`, and not in the table's own.
    pub(crate) is_in_warehouse: bool,
    pub(crate) format_version: u8,
    /// Deletion vectors are published too, and with them every level above 0.
    pub(crate) publishes_vectors: bool,
    /// How many older metadata files stay; `None` for all.
    pub(crate) previous_versions: Option<i64>,
    /// Small manifests are merged once there are so many.
    pub(crate) most_manifests: usize,
    pub(crate) codec: Codec,
    /// Manifest lists name their counts as Iceberg 1.4 did.
    pub(crate) has_legacy_names: bool,
}

impl IcebergOptions {
    /// `None` if the table has no such metadata. The kinds that need a call to Hive or a REST service are refused.
    pub(super) fn of(options: Options) -> Result<Option<Self>> {
        const VERSION: &str = "metadata.iceberg.format-version";
        if options.text(STORAGE).is_none() || options.is(STORAGE, "disabled") {
            return Ok(None);
        }
        let is_hadoop = options.is(STORAGE, "hadoop-catalog");
        if !is_hadoop && !options.is(STORAGE, "table-location") {
            return Err(options.refusal(STORAGE));
        }
        let format_version = Some(options.number_or(VERSION, 2)?).filter(|version| matches!(version, 2 | 3));
        let format_version = format_version.ok_or_else(|| options.refusal(VERSION))?;
        let places = [("", is_hadoop), ("table-location", false), ("catalog-location", true)];
        let has_wide_vectors =
            ChangeRules::of(options).has_vectors && options.flag("deletion-vectors.bitmap64", false)?;
        let previous_versions = options.number_or::<u32>("metadata.iceberg.previous-versions-max", 0)?.into();
        Ok(Some(Self {
            is_in_warehouse: options.choice("metadata.iceberg.storage-location", &places)?,
            format_version,
            publishes_vectors: has_wide_vectors && format_version == 3,
            previous_versions: options
                .flag("metadata.iceberg.delete-after-commit.enabled", true)?
                .then_some(previous_versions),
            most_manifests: options.number_or("metadata.iceberg.compaction.max.file-num", 50)?,
            codec: avro_codec(options, "metadata.iceberg.manifest-compression", "snappy")?,
            has_legacy_names: options.flag("metadata.iceberg.manifest-legacy-version", false)?,
        }))
    }
}

/// Refuses a table that asks for Iceberg metadata, but holds what that cannot describe.
pub(crate) fn ensure_describable(schema: &super::TableSchema) -> Result<()> {
    if schema.config().iceberg.get()?.is_none() {
        return Ok(());
    }
    let refuse =
        |what: String| Err(error!(Unsupported, "{STORAGE} cannot describe {what}").in_file(&paths::schema(schema.id)));
    if TableKind::of(Options(schema)) == TableKind::Evolution {
        return refuse("a table with data evolution".into());
    }
    for field in &schema.fields {
        let name = &field.name;
        let kind = field.kind();
        if kind.lacks_casts()
            || kind.find(&|kind| matches!(kind, Kind::Time(4..) | Kind::Timestamp { precision: ..3, .. })).is_some()
        {
            return refuse(format!("the column {name:?} of type {kind}"));
        }
        // Manifests are Avro, in which a partition column is a field.
        let is_avro_name = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
            && !name.starts_with(|c: char| c.is_ascii_digit());
        if schema.partition_keys.contains(name)
            && (!is_avro_name || matches!(kind, Kind::Time(_) | Kind::Timestamp { precision: 7.., .. }))
        {
            return refuse(format!("the partition column {name:?} of type {kind}"));
        }
    }
    Ok(())
}
