//! The options that say how new files are named, sized and compressed.

use super::blobs::BlobColumns;
use super::file_index::FileIndex;
use super::rows::tracks_rows;
use super::{Options, Setting, TableKind};
use crate::collections::tree_of;
use crate::error::Result;
use crate::spec::avro;
use crate::spec::file_format::FileFormat;
use crate::spec::paths::is_plain_name;
use crate::spec::stats::StatsMode;

/// As in Java, a new file's size is looked at after this many rows.
pub(crate) const ROWS_PER_CHECK: usize = 1000;
/// Long rows are looked at sooner: once they have taken this much memory.
pub(crate) const BYTES_PER_CHECK: usize = 256 << 10;

/// A file of this size counts as having reached its target.
pub(crate) fn least_full_size(target_bytes: u64) -> u64 {
    target_bytes - target_bytes / 16
}

/// There is one of these for data files, one for changelog files and one for spills.
#[derive(Debug)]
pub(crate) struct FileOptions {
    pub(crate) prefix: Setting<String>,
    pub(crate) target_bytes: Setting<u64>,
    pub(crate) row_group_bytes: Setting<u64>,
    pub(crate) indexes: Setting<Vec<FileIndex>>,
    /// Whether each row's id and sequence number are stored. With data evolution they follow from its position.
    pub(crate) stores_row_ids: bool,
    /// The columns whose packs of blobs each file must list beside it.
    pub(crate) packed_blobs: Vec<usize>,
    #[cfg(feature = "data")]
    pub(crate) encoding: Setting<super::encoding::EncodingOptions>,
    /// The levels that some option names.
    levels: Vec<(i32, LevelOptions)>,
    other_levels: LevelOptions,
}

/// The options that may differ from level to level.
#[derive(Debug)]
pub(crate) struct LevelOptions {
    /// The format that the table asks for. lithify writes Parquet in its place.
    pub(crate) format: Setting<FileFormat>,
    /// The nearest codec stands in for one that only ORC or Avro has.
    pub(crate) compression: Setting<Compression>,
    pub(crate) stats_mode: Setting<StatsMode>,
}

/// The codecs that lithify writes data files in.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Compression {
    None,
    Snappy,
    Gzip,
    /// LZ4 in Hadoop's framing, as Java writes it.
    Lz4,
    Lz4Raw,
    Zstd(i32),
}

#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    Data,
    Changelog,
}

/// An option that a table may set for all levels, for some, and for its changelog files.
struct LevelOption {
    key: &'static str,
    per_level_key: &'static str,
    changelog_key: &'static str,
    default: &'static str,
}

const FORMAT: LevelOption = LevelOption {
    key: "file.format",
    per_level_key: "file.format.per.level",
    changelog_key: "changelog-file.format",
    default: "parquet",
};
const COMPRESSION: LevelOption = LevelOption {
    key: "file.compression",
    per_level_key: "file.compression.per.level",
    changelog_key: "changelog-file.compression",
    default: "zstd",
};
const STATS_MODE: LevelOption = LevelOption {
    key: "metadata.stats-mode",
    per_level_key: "metadata.stats-mode.per.level",
    changelog_key: "changelog-file.stats-mode",
    default: "truncate(16)",
};

impl FileOptions {
    pub(super) fn for_data(options: Options) -> Self {
        Self::of(options, Purpose::Data)
    }

    pub(super) fn for_changelog(options: Options) -> Self {
        Self::of(options, Purpose::Changelog)
    }

    /// Spills ignore the table's options. They are quick to write, and need little memory to read.
    #[cfg(feature = "data")]
    pub(crate) fn for_spills(schema: &crate::spec::schema::Schema) -> Self {
        let options = [
            ("data-file.prefix", "spill-"),
            ("data-file.thin-mode", "true"),
            ("file.compression", "lz4"),
            ("metadata.stats-mode", "none"),
            ("parquet.enable.dictionary", "false"),
            ("parquet.page.size", "16kb"),
            ("parquet.page.size.row.check.min", "1"),
            ("target-file-size", "2gb"),
        ];
        let options = tree_of(options.into_iter().map(|(key, value)| (key.into(), value.into())));
        let plain = Self::for_data(Options(&crate::spec::schema::Schema { options, ..schema.clone() }));
        Self { stores_row_ids: tracks_rows(Options(schema)), packed_blobs: Vec::new(), ..plain }
    }

    pub(crate) fn at_level(&self, level: i32) -> &LevelOptions {
        self.levels.iter().find(|(named, _)| *named == level).map_or(&self.other_levels, |(_, options)| options)
    }

    /// Fails as writing a file at this level would.
    pub(crate) fn ensure_writable(&self, level: i32) -> Result<()> {
        self.prefix.as_ref()?;
        self.indexes.as_ref()?;
        self.at_level(level).compression.get()?;
        #[cfg(feature = "data")]
        self.encoding.as_ref()?;
        Ok(())
    }

    fn of(options: Options, purpose: Purpose) -> Self {
        let (prefix, indexes) = match purpose {
            Purpose::Data => (prefix(options, "data-file.prefix", "data-"), FileIndex::all_of(options.0)),
            // Changelog files are only read in order, so they need no indexes.
            Purpose::Changelog => (prefix(options, "changelog-file.prefix", "changelog-"), Ok(Vec::new())),
        };
        let default_bytes = if options.0.is_append() { 256 << 20 } else { 128 << 20 };
        let named = [FORMAT, COMPRESSION, STATS_MODE].map(|option| option.named_levels(options)).concat();
        let levels = named.into_iter().map(|level| (level, LevelOptions::of(options, purpose, Some(level)))).collect();
        Self {
            prefix: prefix.into(),
            target_bytes: options.size_or("target-file-size", default_bytes).into(),
            row_group_bytes: row_group_bytes(options).into(),
            indexes: indexes.into(),
            stores_row_ids: tracks_rows(options) && TableKind::of(options) != TableKind::Evolution,
            packed_blobs: BlobColumns::of(options).packed,
            #[cfg(feature = "data")]
            encoding: super::encoding::EncodingOptions::of(options).into(),
            levels,
            other_levels: LevelOptions::of(options, purpose, None),
        }
    }
}

impl LevelOptions {
    /// `level` is `None` for the levels that no option names.
    fn of(options: Options, purpose: Purpose, level: Option<i32>) -> Self {
        let (key, name) = FORMAT.value(options, purpose, level);
        let format = FileFormat::named(name).ok_or_else(|| options.refusal(key));
        let (key, name) = match options.text("parquet.compression") {
            Some(name) => ("parquet.compression", name),
            None => COMPRESSION.value(options, purpose, level),
        };
        let compression = format.clone().and_then(|format| Compression::named(options, key, name, format));
        let (key, name) = STATS_MODE.value(options, purpose, level);
        let stats_mode = parse_stats_mode(name).ok_or_else(|| options.refusal(key));
        Self { format: format.into(), compression: compression.into(), stats_mode: stats_mode.into() }
    }
}

impl LevelOption {
    /// The value that counts, and the name of the option that sets it.
    fn value<'a>(&self, options: Options<'a>, purpose: Purpose, level: Option<i32>) -> (&'static str, &'a str) {
        let of_changelog = options.text(self.changelog_key).filter(|_| purpose == Purpose::Changelog);
        let of_level = level.and_then(|level| {
            let listed = options.by_level(self.per_level_key).into_iter().rfind(|(found, _)| *found == level);
            listed.map(|(_, value)| value).or(options.text(&format!("{}.{level}", self.per_level_key)))
        });
        match (of_changelog, of_level) {
            (Some(value), _) => (self.changelog_key, value),
            (None, Some(value)) => (self.per_level_key, value),
            (None, None) => (self.key, options.text(self.key).unwrap_or(self.default)),
        }
    }

    /// A level is named in a list such as `0:avro,5:orc`, or by a key such as `file.format.per.level.0`.
    fn named_levels(&self, options: Options) -> Vec<i32> {
        let in_key = |key: &String| key.strip_prefix(self.per_level_key)?.strip_prefix('.')?.parse().ok();
        let listed = options.by_level(self.per_level_key).into_iter().map(|(level, _)| level);
        listed.chain(options.0.options.keys().filter_map(in_key)).collect()
    }
}

impl Compression {
    /// `name` is the value of the option `key`, and names a codec of `format`.
    pub(super) fn named(options: Options, key: &str, name: &str, format: FileFormat) -> Result<Self> {
        let table_level = options.number_or("file.compression.zstd-level", 1)?;
        let zstd = Self::Zstd(options.number_or("parquet.compression.codec.zstd.level", table_level)?);
        let is_stand_in = format != FileFormat::Parquet;
        match name.to_ascii_lowercase().as_str() {
            "zstd" => Ok(zstd),
            "snappy" => Ok(Self::Snappy),
            "gzip" => Ok(Self::Gzip),
            "lz4" => Ok(Self::Lz4),
            "lz4_raw" => Ok(Self::Lz4Raw),
            "none" | "uncompressed" => Ok(Self::None),
            "null" if is_stand_in => Ok(Self::None),
            "zlib" | "deflate" if is_stand_in => Ok(Self::Gzip),
            "zstandard" | "lzo" | "bzip2" | "xz" if is_stand_in => Ok(zstd),
            _ => Err(options.refusal(key)),
        }
    }
}

fn prefix(options: Options, key: &str, default: &str) -> Result<String> {
    let prefix = options.text(key).unwrap_or(default);
    if is_plain_name(&format!("{prefix}0")) { Ok(prefix.into()) } else { Err(options.refusal(key)) }
}

fn row_group_bytes(options: Options) -> Result<u64> {
    options.size_or("file.block-size", options.size_or("parquet.block.size", 128 << 20)?)
}

/// Every manifest names its own codec, so deflate can stand in for the two that lithify only reads.
pub(super) fn avro_codec(options: Options, key: &str, default: &str) -> Result<avro::Codec> {
    let key = if options.text("avro.codec").is_some() { "avro.codec" } else { key };
    match options.text(key).unwrap_or(default).to_ascii_lowercase().as_str() {
        "zstd" | "zstandard" => Ok(avro::Codec::Zstandard),
        "snappy" => Ok(avro::Codec::Snappy),
        "deflate" | "gzip" | "bzip2" | "xz" => Ok(avro::Codec::Deflate),
        // An ORC file names its codec, so any will do.
        "zlib" | "lz4" | "lzo" if options.is("manifest.format", "orc") => Ok(avro::Codec::Deflate),
        "null" | "none" => Ok(avro::Codec::Null),
        _ => Err(options.refusal(key)),
    }
}

pub(super) fn parse_stats_mode(text: &str) -> Option<StatsMode> {
    match text.to_ascii_lowercase().as_str() {
        "none" => Some(StatsMode::None),
        "counts" => Some(StatsMode::Counts),
        "full" => Some(StatsMode::Full),
        other => {
            let length = other.strip_prefix("truncate(")?.strip_suffix(')')?.parse().ok()?;
            (length > 0).then_some(StatsMode::Truncate(length))
        }
    }
}
