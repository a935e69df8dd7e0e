//! A schema's options, typed, with Java's defaults.

use std::str::FromStr;

use super::older_names::{stored_name, value_of};
use crate::error::{Error, Result, error};
use crate::spec::avro;
use crate::spec::file_format::FileFormat;
use crate::spec::paths::{self, PartitionNaming};
use crate::spec::schema::Schema;
use crate::spec::stats::StatsMode;

pub(crate) const POSTPONE_BUCKET: i32 = -2;

/// The codecs that lithify writes data files in.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Compression {
    None,
    Snappy,
    Gzip,
    /// In Hadoop's framing, as Java writes it.
    Lz4,
    Lz4Raw,
    Zstd(i32),
}

#[derive(Clone, Copy)]
pub(crate) struct Options<'a>(pub(crate) &'a Schema);

impl<'a> Options<'a> {
    /// Finds the option under its older names too, and so do all the methods here.
    pub(crate) fn text(self, key: &str) -> Option<&'a str> {
        value_of(self.0, key)
    }

    /// Java reads its enumerations in any case.
    pub(crate) fn is(self, key: &str, value: &str) -> bool {
        self.text(key).is_some_and(|text| text.eq_ignore_ascii_case(value))
    }

    pub(crate) fn flag(self, key: &str, default: bool) -> Result<bool> {
        Ok(self.parsed(key, |text| text.to_ascii_lowercase().parse().ok())?.unwrap_or(default))
    }

    pub(crate) fn number<T: FromStr>(self, key: &str) -> Result<Option<T>> {
        self.parsed(key, |text| text.parse().ok())
    }

    /// Java allows spaces around such a number, and a letter for its type after it.
    pub(crate) fn fraction(self, key: &str) -> Result<Option<f64>> {
        self.parsed(key, |text| {
            let text = text.trim();
            text.strip_suffix(['d', 'D', 'f', 'F']).unwrap_or(text).parse().ok()
        })
    }

    pub(crate) fn refusal(self, key: &str) -> Error {
        let key = stored_name(self.0, key);
        let value = self.text(key).unwrap_or_default();
        // Some options hold credentials, and those are never one short word.
        let is_word = value.len() <= 24 && value.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
        let setting = if is_word { format!("{key}={value}") } else { key.into() };
        error!(Unsupported, "the table option {setting} is not supported").in_file(&paths::schema(self.0.id))
    }

    pub(crate) fn bucket_count(self) -> Result<i32> {
        Ok(self.number("bucket")?.unwrap_or(-1))
    }

    /// Whether the rows of an append table's bucket are read in the order of writing.
    pub(crate) fn promises_order(self) -> Result<bool> {
        Ok(self.bucket_count()? > 0 && self.flag("bucket-append-ordered", true)?)
    }

    pub(crate) fn tracks_rows(self) -> bool {
        self.0.primary_keys.is_empty() && self.is("row-tracking.enabled", "true")
    }

    /// A list with commas between its items.
    pub(crate) fn names(self, key: &str) -> Vec<&'a str> {
        self.untrimmed_names(key).into_iter().map(str::trim).collect()
    }

    /// For the lists in which Java takes spaces as part of a name. In any list, it overlooks commas at the end.
    pub(crate) fn untrimmed_names(self, key: &str) -> Vec<&'a str> {
        self.text(key).iter().flat_map(|names| names.trim_end_matches(',').split(',')).collect()
    }

    pub(crate) fn ignores_deletes(self) -> Result<bool> {
        self.flag("ignore-delete", false)
    }

    pub(crate) fn level_count(self) -> Result<i32> {
        let trigger: i32 = self.number("num-sorted-run.compaction-trigger")?.unwrap_or(5);
        Ok(self.number("num-levels")?.unwrap_or(trigger.saturating_add(1)).max(2))
    }

    pub(crate) fn target_file_size(self) -> Result<u64> {
        let default = if self.0.primary_keys.is_empty() { 256 << 20 } else { 128 << 20 };
        Ok(self.size("target-file-size")?.unwrap_or(default))
    }

    /// A file below this size is worth rewriting even if it overlaps nothing.
    pub(crate) fn small_file_size(self, target_size: u64) -> Result<u64> {
        let ratio: f64 = self.fraction("compaction.small-file-ratio")?.unwrap_or(0.7);
        Ok((target_size as f64 * ratio) as u64)
    }

    pub(crate) fn row_group_size(self) -> Result<u64> {
        Ok(self.size("file.block-size")?.or(self.size("parquet.block.size")?).unwrap_or(128 << 20))
    }

    pub(crate) fn size(self, key: &str) -> Result<Option<u64>> {
        self.parsed(key, |text| {
            let text = text.trim().to_ascii_lowercase();
            let unit = text.trim_start_matches(|c: char| c.is_ascii_digit());
            let shift = match unit.trim() {
                "" | "b" | "bytes" => 0,
                "k" | "kb" | "kibibytes" => 10,
                "m" | "mb" | "mebibytes" => 20,
                "g" | "gb" | "gibibytes" => 30,
                "t" | "tb" | "tebibytes" => 40,
                _ => return None,
            };
            text[..text.len() - unit.len()].parse::<u64>().ok()?.checked_mul(1 << shift)
        })
    }

    /// Such as `7 d` or `90min`. A bare number counts milliseconds.
    pub(crate) fn duration_millis(self, key: &str) -> Result<Option<u64>> {
        self.parsed(key, |text| {
            let text = text.trim().to_ascii_lowercase();
            let unit = text.trim_start_matches(|c: char| c.is_ascii_digit());
            let nanos: u128 = match unit.trim() {
                "d" | "day" | "days" => 86_400_000_000_000,
                "h" | "hour" | "hours" => 3_600_000_000_000,
                "m" | "min" | "minute" | "minutes" => 60_000_000_000,
                "s" | "sec" | "secs" | "second" | "seconds" => 1_000_000_000,
                "" | "ms" | "milli" | "millis" | "millisecond" | "milliseconds" => 1_000_000,
                "µs" | "micro" | "micros" | "microsecond" | "microseconds" => 1000,
                "ns" | "nano" | "nanos" | "nanosecond" | "nanoseconds" => 1,
                _ => return None,
            };
            let count: u64 = text[..text.len() - unit.len()].parse().ok()?;
            (u128::from(count) * nanos / 1_000_000).try_into().ok()
        })
    }

    pub(crate) fn partition_naming(self) -> Result<PartitionNaming> {
        let default_name = self.text("partition.default-name").unwrap_or("__DEFAULT_PARTITION__").into();
        Ok(PartitionNaming { default_name, legacy: self.flag("partition.legacy-name", true)? })
    }

    pub(crate) fn keeps_indexes_beside_data(self) -> bool {
        self.is("index-file-in-data-file-dir", "true")
    }

    /// What stands before the partition folders: nothing, or a path that ends in `/`.
    pub(crate) fn data_folder(self) -> Result<String> {
        const KEY: &str = "data-file.path-directory";
        match self.text(KEY).map(|folder| folder.trim_end_matches('/')) {
            None => Ok(String::new()),
            Some(folder) if folder.split('/').all(paths::is_plain_name) && !folder.contains(':') => {
                Ok(format!("{folder}/"))
            }
            Some(_) => Err(self.refusal(KEY)),
        }
    }

    pub(crate) fn data_file_prefix(self) -> Result<&'a str> {
        const KEY: &str = "data-file.prefix";
        let prefix = self.text(KEY).unwrap_or("data-");
        if paths::is_plain_name(&format!("{prefix}0")) { Ok(prefix) } else { Err(self.refusal(KEY)) }
    }

    /// Every manifest names its own codec, so deflate can stand in for the two that lithify only reads.
    pub(crate) fn manifest_codec(self) -> Result<avro::Codec> {
        let key = if self.text("avro.codec").is_some() { "avro.codec" } else { "manifest.compression" };
        match self.text(key).unwrap_or("zstd").to_ascii_lowercase().as_str() {
            "zstd" | "zstandard" => Ok(avro::Codec::Zstandard),
            "snappy" => Ok(avro::Codec::Snappy),
            "deflate" | "bzip2" | "xz" => Ok(avro::Codec::Deflate),
            "null" | "none" => Ok(avro::Codec::Null),
            _ => Err(self.refusal(key)),
        }
    }

    /// The format that the table asks for at a level. lithify writes Parquet in its place.
    pub(crate) fn file_format(self, level: i32) -> Result<FileFormat> {
        let (key, name) = self.at_level("file.format", "file.format.per.level", level, "parquet");
        FileFormat::named(name).ok_or_else(|| self.refusal(key))
    }

    /// What a plan with rewrites to this level says about formats.
    pub(crate) fn format_notes(self, level: i32) -> Result<Vec<String>> {
        let (format, mut notes) = (self.file_format(level)?, Vec::new());
        if format != FileFormat::Parquet {
            notes.push(format!("New files will be Parquet, not {}. Paimon reads each by its suffix.", format.name()));
        }
        Ok(notes)
    }

    /// The codec of new files at a level. The nearest stands in for one that only ORC or Avro has.
    pub(crate) fn compression(self, level: i32) -> Result<Compression> {
        let is_stand_in = self.file_format(level)? != FileFormat::Parquet;
        let (key, name) = match self.text("parquet.compression") {
            Some(name) => ("parquet.compression", name),
            None => self.at_level("file.compression", "file.compression.per.level", level, "zstd"),
        };
        let zstd_level = self.number("parquet.compression.codec.zstd.level")?;
        let zstd = Compression::Zstd(zstd_level.or(self.number("file.compression.zstd-level")?).unwrap_or(1));
        match name.to_ascii_lowercase().as_str() {
            "zstd" => Ok(zstd),
            "snappy" => Ok(Compression::Snappy),
            "gzip" => Ok(Compression::Gzip),
            "lz4" => Ok(Compression::Lz4),
            "lz4_raw" => Ok(Compression::Lz4Raw),
            "none" | "uncompressed" => Ok(Compression::None),
            "null" if is_stand_in => Ok(Compression::None),
            "zlib" | "deflate" if is_stand_in => Ok(Compression::Gzip),
            "zstandard" | "lzo" | "bzip2" | "xz" if is_stand_in => Ok(zstd),
            _ => Err(self.refusal(key)),
        }
    }

    pub(crate) fn stats_mode(self, level: i32) -> Result<StatsMode> {
        let (key, mode) = self.at_level("metadata.stats-mode", "metadata.stats-mode.per.level", level, "truncate(16)");
        parse_stats_mode(mode).ok_or_else(|| self.refusal(key))
    }

    pub(crate) fn column_stats_mode(self, column: &str) -> Result<Option<StatsMode>> {
        self.parsed(&format!("fields.{column}.stats-mode"), parse_stats_mode)
    }

    /// The well-formed pairs of an option such as `0:avro,5:orc`. A level or a value may stand in quotes.
    pub(crate) fn by_level(self, key: &str) -> Vec<(i32, &'a str)> {
        let bare = |text: &'a str| text.trim().trim_matches(['\'', '"']);
        let pairs = self.names(key).into_iter().filter_map(|pair| pair.split_once(':'));
        pairs.filter_map(|(level, value)| Some((bare(level).parse().ok()?, bare(value)))).collect()
    }

    fn at_level(
        self,
        key: &'static str,
        by_level: &'static str,
        level: i32,
        default: &'a str,
    ) -> (&'static str, &'a str) {
        let prefixed = self.text(&format!("{by_level}.{level}"));
        let of_level = self.by_level(by_level).into_iter().rfind(|(found, _)| *found == level);
        match of_level.map(|(_, value)| value).or(prefixed) {
            Some(value) => (by_level, value),
            None => (key, self.text(key).unwrap_or(default)),
        }
    }

    fn parsed<T>(self, key: &str, parse: impl Fn(&str) -> Option<T>) -> Result<Option<T>> {
        let invalid = |text| {
            error!(Corrupt, "{text:?} is not a valid value of {}", stored_name(self.0, key))
                .in_file(&paths::schema(self.0.id))
        };
        self.text(key).map(|text| parse(text).ok_or_else(|| invalid(text))).transpose()
    }
}

fn parse_stats_mode(text: &str) -> Option<StatsMode> {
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
