//! A schema's options, parsed once into types. Option names and Java's defaults stand here, and in the checks of the
//! gate and of `validation`.

pub(crate) mod aggregate;
pub(crate) mod blobs;
pub(crate) mod changes;
pub(crate) mod clustering;
#[cfg(feature = "data")]
pub(crate) mod commit;
pub(crate) mod compaction;
pub(crate) mod decoding;
#[cfg(feature = "data")]
pub(crate) mod encoding;
#[cfg(feature = "data")]
pub(crate) mod external_paths;
pub(crate) mod file_index;
pub(crate) mod files;
pub(crate) mod iceberg;
mod kind;
pub(crate) mod merge;
pub(crate) mod older_names;
mod options;
#[cfg(feature = "data")]
pub(crate) mod parquet;
pub(crate) mod partitions;
pub(crate) mod paths;
pub(crate) mod retention;
pub(crate) mod rows;
mod schema;
mod setting;
pub(crate) mod tags;
#[cfg(test)]
mod tests;
pub(crate) mod upkeep;
#[cfg(feature = "data")]
pub(crate) mod writing;

use self::blobs::BlobColumns;
use self::clustering::Clustering;
use self::compaction::CompactionOptions;
use self::decoding::DecodingOptions;
use self::files::FileOptions;
use self::iceberg::IcebergOptions;
pub(crate) use self::kind::{BucketKind, BucketMode, NOT_FIXED, POSTPONE_BUCKET, TableKind};
pub(crate) use self::options::Options;
use self::partitions::{PartitionExpiry, STRATEGY};
use self::paths::PathOptions;
use self::retention::Retention;
use self::rows::RowRules;
pub(crate) use self::schema::TableSchema;
pub(crate) use self::setting::Setting;
use self::tags::TagOptions;
use self::upkeep::Upkeep;
use crate::spec::avro;
use crate::spec::schema::Schema;

/// Parsing never fails as a whole. A bad value fails only the work that asks for its [`Setting`].
#[derive(Debug)]
pub(crate) struct Config {
    pub(crate) kind: TableKind,
    pub(crate) buckets: Setting<BucketMode>,
    pub(crate) rows: RowRules,
    pub(crate) compaction: CompactionOptions,
    pub(crate) clustering: Setting<Option<Clustering>>,
    pub(crate) blobs: BlobColumns,
    pub(crate) paths: PathOptions,
    pub(crate) decoding: DecodingOptions,
    pub(crate) data_files: FileOptions,
    pub(crate) changelog_files: FileOptions,
    pub(crate) manifest_codec: Setting<avro::Codec>,
    pub(crate) asks_for_orc_manifests: bool,
    /// Whether it asks for file indexes that new files do without.
    pub(crate) has_unbuilt_indexes: bool,
    pub(crate) shreds_variants: bool,
    pub(crate) retention: Setting<Retention>,
    pub(crate) partition_expiry: Setting<Option<PartitionExpiry>>,
    pub(crate) tags: Setting<TagOptions>,
    pub(crate) iceberg: Setting<Option<IcebergOptions>>,
    pub(crate) upkeep: Setting<Option<Upkeep>>,
    /// False if the files that commits append are the changelog.
    pub(crate) has_changelog_files: bool,
    /// An option that is set, and under which Java drops or skips rows by the creation times of their files.
    pub(crate) option_on_creation_times: Option<&'static str>,
    /// The branches that readers or writers of the table are sent to, each after the option that names it.
    #[cfg(feature = "data")]
    pub(crate) branches_in_use: Vec<(&'static str, String)>,
    #[cfg(feature = "data")]
    pub(crate) writing: writing::WritingOptions,
    #[cfg(feature = "data")]
    pub(crate) commit: commit::CommitOptions,
}

impl Config {
    fn of(schema: &Schema) -> Self {
        let options = Options(schema);
        Self {
            kind: TableKind::of(options),
            buckets: BucketMode::of(options).into(),
            rows: RowRules::of(schema),
            compaction: CompactionOptions::of(options),
            clustering: Clustering::of(options).into(),
            blobs: BlobColumns::of(options),
            paths: PathOptions::of(options),
            decoding: DecodingOptions::of(options),
            data_files: FileOptions::for_data(options),
            changelog_files: FileOptions::for_changelog(options),
            manifest_codec: files::avro_codec(options, "manifest.compression", "zstd").into(),
            asks_for_orc_manifests: options.is("manifest.format", "orc"),
            has_unbuilt_indexes: file_index::has_unbuilt(options),
            shreds_variants: options.is("variant.inferShreddingSchema", "true")
                || options.text("variant.shreddingSchema").is_some(),
            retention: Retention::of(options).into(),
            partition_expiry: PartitionExpiry::of(options).into(),
            tags: TagOptions::of(options).into(),
            iceberg: IcebergOptions::of(options).into(),
            upkeep: Upkeep::of(options).into(),
            has_changelog_files: changes::names_producer(options),
            option_on_creation_times: option_on_creation_times(options),
            #[cfg(feature = "data")]
            branches_in_use: branches_in_use(options),
            #[cfg(feature = "data")]
            writing: writing::WritingOptions::of(options),
            #[cfg(feature = "data")]
            commit: commit::CommitOptions::of(options),
        }
    }

    /// Whether it is an append table whose files above level 0 are clustered.
    pub(crate) fn clusters_incrementally(&self) -> bool {
        self.clustering.ok().and_then(Option::as_ref).is_some_and(|clustering| clustering.is_incremental)
    }

    /// Whether a bucket has a single index file of deletion vectors, which a new one replaces. An append table
    /// without buckets has any number.
    pub(crate) fn has_one_vector_file_per_bucket(&self) -> bool {
        self.buckets.ok() != Some(&BucketMode::Unaware)
    }
}

fn option_on_creation_times(options: Options) -> Option<&'static str> {
    let by_update_time = !options.0.partition_keys.is_empty() && !options.is(STRATEGY, "values-time");
    let keys = ["cross-partition-upsert.index-ttl", "scan.file-creation-time-millis", "scan.creation-time-millis"];
    keys.into_iter().chain(by_update_time.then_some(STRATEGY)).find(|key| options.text(key).is_some())
}

#[cfg(feature = "data")]
fn branches_in_use(options: Options) -> Vec<(&'static str, String)> {
    let keys = [
        "branch",
        "scan.fallback-branch",
        "scan.primary-branch",
        "scan.fallback-snapshot-branch",
        "scan.fallback-delta-branch",
    ];
    keys.into_iter().filter_map(|key| Some((key, options.text(key)?.to_owned()))).collect()
}
