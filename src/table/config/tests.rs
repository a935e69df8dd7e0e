//! The expected values are the defaults and the precedence of Java's `CoreOptions`.

use super::files::Compression;
use super::{BucketKind, BucketMode, POSTPONE_BUCKET, TableKind};
use crate::spec::stats::StatsMode;
use crate::testing::sketch::schema;

#[test]
fn the_kind_and_bucket_mode_follow_from_the_key_and_the_options() {
    for (options, kind, mode) in [
        ("", TableKind::Keyed, BucketMode::Dynamic),
        ("bucket=4", TableKind::Keyed, BucketMode::Fixed(4)),
        ("bucket=-2", TableKind::Keyed, BucketMode::Postponed),
        ("bucket=0", TableKind::Keyed, BucketMode::Invalid(0)),
        ("append", TableKind::Append, BucketMode::Unaware),
        ("append bucket=2", TableKind::Append, BucketMode::Fixed(2)),
        ("append data-evolution.enabled=TRUE", TableKind::Evolution, BucketMode::Unaware),
    ] {
        let schema = schema(options);
        assert_eq!((schema.config().kind, schema.config().buckets.get().unwrap()), (kind, mode), "{options}");
    }
    assert_eq!(TableKind::Keyed.of_bucket(POSTPONE_BUCKET), BucketKind::Postponed);
}

#[test]
fn a_level_and_the_changelog_have_their_own_file_options() {
    let schema = schema(
        "file.compression=snappy file.compression.per.level=0:lz4,5:gzip changelog-file.compression=none \
         metadata.stats-mode.per.level.2=counts",
    );
    let data = &schema.config().data_files;
    let changelog = &schema.config().changelog_files;
    let codecs = [0, 1, 5].map(|level| data.at_level(level).compression.get().unwrap());
    assert_eq!(codecs, [Compression::Lz4, Compression::Snappy, Compression::Gzip]);
    assert_eq!(changelog.at_level(0).compression.get().unwrap(), Compression::None);
    let modes = [1, 2].map(|level| changelog.at_level(level).stats_mode.get().unwrap());
    assert_eq!(modes, [StatsMode::Truncate(16), StatsMode::Counts]);
}

#[test]
fn a_bad_value_fails_only_what_needs_it() {
    let schema = schema("target-file-size=large");
    let refusal = schema.config().data_files.target_bytes.get().unwrap_err();
    assert_eq!(refusal.to_string(), r#"schema/schema-0: "large" is not a valid value of target-file-size"#);
    assert_eq!(schema.config().compaction.top_level.get().unwrap(), 5);
}
