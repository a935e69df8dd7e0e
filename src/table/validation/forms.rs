//! The type of each of Paimon's options that is not plain text.

pub(super) enum Form {
    Flag,
    Int,
    Long,
    Fraction,
    Size,
    Duration,
    /// Pairs such as `0:avro,5:orc`.
    ByLevel,
    /// One of these words, in any case.
    Choice(&'static str),
}

/// Each form with its options. Spaces part the names, here and in a choice.
pub(super) const FORMS: &[(Form, &str)] = &[
    (
        Form::Flag,
        "add-column-before-partition aggregation.remove-record-on-delete alter-column-null-to-not-null.disabled \
         async-file-write auto-create blob-as-descriptor blob-compaction.enabled blob-view.resolve.enabled \
         blob-write-null-on-fetch-failure blob-write-null-on-missing-file blob.split-by-file-size \
         bucket-append-ordered chain-table.enabled chain-table.split.key-range-enabled \
         chain-table.streaming.merge-snapshot changelog-producer.row-deduplicate clustering.incremental \
         clustering.incremental.optimize-write commit.discard-duplicate-files commit.force-compact \
         commit.force-create-snapshot compaction.force-rewrite-all-files compaction.force-up-level-0 \
         compaction.skip-expired-partitions consumer.changelog-only consumer.ignore-progress \
         data-evolution.compaction.rewrite-row-ids data-evolution.enabled data-evolution.merge-into.file-pruning \
         data-evolution.merge-into.source-persist data-evolution.row-sidecar.enabled data-file.thin-mode \
         delete.force-produce-changelog deletion-vectors.bitmap64 deletion-vectors.enabled \
         deletion-vectors.merge-on-read deletion-vectors.modifiable disable-explicit-type-casting \
         dynamic-partition-overwrite end-input.check-partition-expire file-index.read.enabled \
         file.suffix.include.compression force-lookup format-table.partition-path-only-value global-index.enabled \
         ignore-delete ignore-update-before incremental-between-tag-to-snapshot index-file-in-data-file-dir \
         key-value.sequence_number.enabled lookup-wait lookup.blob-as-descriptor lookup.cache.bloom.filter.enabled \
         lookup.remote-file.enabled manifest-sort.enabled manifest.delete-file-drop-stats \
         metadata.iceberg.delete-after-commit.enabled metadata.iceberg.glue.skip-archive \
         metadata.iceberg.hive-skip-update-stats metadata.iceberg.manifest-legacy-version \
         metadata.stats-dense-store metastore.partitioned-table overwrite-upgrade \
         partial-update.remove-record-on-delete partition.end-input-to-done partition.legacy-name \
         partition.timestamp-format.strict pk-clustering-override postpone.batch-write-fixed-bucket \
         postpone.merge-on-read query-auth.enabled row-tracking.enabled row-tracking.partition-group-on-commit \
         scan.fallback-branch.read-fail-fast scan.ignore-corrupt-files scan.ignore-lost-files \
         scan.plan-sort-partition sequence.snapshot-ordering snapshot.clean-empty-directories \
         snapshot.ignore-empty-commit streaming-read-append-overwrite streaming-read-overwrite \
         table-read.sequence-number.enabled tag.automatic-completion tag.create-success-file \
         tag.time-expire-enabled variant.inferShreddingSchema vector-search.distribute.enabled \
         visibility-callback.enabled write-buffer-for-append write-buffer-spillable write-only",
    ),
    (
        Form::Int,
        "bucket changelog.num-retained.max changelog.num-retained.min clustering.history-partition.limit \
         commit.max-retries compaction.file-num-limit compaction.max-size-amplification-percent \
         compaction.min.file-num compaction.offpeak-ratio compaction.offpeak.end.hour compaction.offpeak.start.hour \
         compaction.size-ratio cross-partition-upsert.bootstrap-parallelism dynamic-bucket.assigner-parallelism \
         dynamic-bucket.initial-buckets dynamic-bucket.max-buckets file-operation.thread-num \
         file.compression.zstd-level format-table.scan.list-parallelism full-compaction.delta-commits \
         global-index.build.max-parallelism global-index.build.max-shard global-index.thread-num \
         local-sort.max-num-file-handles lookup-compact.max-interval lookup.merge-records-threshold \
         lookup.remote-file.level-threshold manifest.merge-min-count metadata.iceberg.compaction.max.file-num \
         metadata.iceberg.compaction.min.file-num metadata.iceberg.format-version \
         metadata.iceberg.previous-versions-max metadata.stats-keep-first-n-columns num-levels \
         num-sorted-run.compaction-trigger num-sorted-run.stop-trigger parquet.enable.dictionary \
         partition.expiration-batch-size partition.expiration-max-num \
         postpone.batch-write-fixed-bucket.max-parallelism postpone.default-bucket-num read.batch-size scan.bucket \
         scan.manifest.parallelism scan.max-splits-per-task snapshot.expire.limit snapshot.num-retained.max \
         snapshot.num-retained.min sort-compaction.local-sample.magnification sort-spill-threshold \
         spill-compression.zstd-level tag.num-retained-max variant.shredding.adaptive.maxInferBufferRow \
         variant.shredding.maxInferBufferRow variant.shredding.maxSchemaDepth variant.shredding.maxSchemaWidth \
         vector-search.lateral-join.batch-size write-max-writers-to-spill write.batch-size \
         zorder.var-length-contribution",
    ),
    (
        Form::Long,
        "commit.strict-mode.last-safe-snapshot data-evolution.reassign.skip-contiguous-row-count \
         data-evolution.row-sidecar.max-selected-rows dynamic-bucket.target-row-num \
         global-index.row-count-per-shard lookup.cache-rows postpone.target-row-num-per-bucket \
         scan.bounded.watermark scan.creation-time-millis scan.file-creation-time-millis scan.snapshot-id \
         scan.timestamp-millis scan.watermark target-file-row-num",
    ),
    (
        Form::Fraction,
        "compaction.delete-ratio-threshold compaction.small-file-ratio \
         data-evolution.row-sidecar.max-selection-ratio lookup.cache.bloom.filter.fpp \
         lookup.cache.high-priority-pool-ratio lookup.hash-load-factor variant.shredding.adaptive.retentionRatio \
         variant.shredding.minFieldCardinalityRatio",
    ),
    (
        Form::Size,
        "blob.copy-buffer-size blob.target-file-size cache-page-size compaction.incremental-size-threshold \
         compaction.total-size-threshold data-evolution.row-id-conflict-rewrite.max-size \
         deletion-vector.index-file.target-size file-index.in-manifest-threshold file-reader-async-threshold \
         file.block-size local-kv-db.block-size local-merge-buffer-size lookup.cache-max-disk-size \
         lookup.cache-max-memory-size lookup.merge-buffer-size manifest-sort.max-rewrite-size \
         manifest.full-compaction-threshold-size manifest.target-file-size page-size \
         postpone.target-size-per-bucket sort-spill-buffer-size source.split.open-file-cost \
         source.split.target-size target-file-size vector.target-file-size write-buffer-size \
         write-buffer-spill.max-disk-size write.batch-memory",
    ),
    (
        Form::Duration,
        "changelog.time-retained clustering.history-partition.idle-to-full-sort commit.max-retry-wait \
         commit.min-retry-wait commit.timeout compaction.optimization-interval consumer.expiration-time \
         continuous.discovery-interval cross-partition-upsert.index-ttl lookup.cache-file-retention \
         lookup.continuous.discovery-interval partition.expiration-check-interval partition.expiration-time \
         partition.idle-time-to-report-statistic record-level.expire-time scan.plan-auto-tag-for-read.time-retained \
         snapshot.time-retained snapshot.watermark-idle-timeout streaming.read.snapshot.delay tag.creation-delay \
         tag.creation-period-duration tag.default-time-retained visibility-callback.check-interval \
         visibility-callback.timeout",
    ),
    (Form::ByLevel, "file.compression.per.level file.format.per.level metadata.stats-mode.per.level"),
    (Form::Choice("table format-table materialized-table object-table lance-table iceberg-table"), "type"),
    (Form::Choice("default mod hive"), "bucket-function.type"),
    (Form::Choice("none specific-fs round-robin entropy-inject weight-robin"), "data-file.external-paths.strategy"),
    (Form::Choice("per-file adaptive"), "variant.shredding.inferenceMode"),
    (Form::Choice("sync async"), "snapshot.expire.execution-mode"),
    (Form::Choice("deduplicate partial-update aggregation first-row"), "merge-engine"),
    (Form::Choice("min-heap loser-tree"), "sort-engine"),
    (Form::Choice("scan snapshot"), "write.sequence-number-init-mode"),
    (Form::Choice("none input full-compaction lookup"), "changelog-producer"),
    (Form::Choice("ascending descending"), "sequence.field.sort-order"),
    (
        Form::Choice(
            "default latest-full full latest compacted-full from-timestamp from-creation-timestamp \
             from-file-creation-time from-snapshot from-snapshot-full incremental",
        ),
        "scan.mode",
    ),
    (Form::Choice("none compact-bucket-table file-monitor"), "stream-scan-mode"),
    (Form::Choice("none compact"), "batch-scan-mode"),
    (Form::Choice("exactly-once at-least-once"), "consumer.mode"),
    (Form::Choice("auto delta changelog diff"), "incremental-between-scan-mode"),
    (Form::Choice("none hash partition_dynamic"), "partition.sink-strategy"),
    (Form::Choice("none process-time watermark batch"), "metastore.tag-to-partition.preview tag.automatic-creation"),
    (Form::Choice("daily hourly two-hours"), "tag.creation-period"),
    (Form::Choice("with_dashes without_dashes without_dashes_and_spaces"), "tag.period-formatter"),
    (Form::Choice("size quantity"), "sort-compaction.range-strategy"),
    (Form::Choice("radical gentle"), "lookup-compact"),
    (Form::Choice("second minute hour day"), "materialized-table.interval-freshness.time-unit"),
    (
        Form::Choice("continuous full automatic"),
        "materialized-table.logical-refresh-mode materialized-table.refresh-mode",
    ),
    (Form::Choice("initializing activated suspended"), "materialized-table.refresh-status"),
    (Form::Choice("global-sort local-sort"), "clustering.incremental.mode"),
    (Form::Choice("throw_error drop_partition_index ignore"), "global-index.column-update-action"),
    (Form::Choice("paimon engine"), "format-table.implementation"),
    (
        Form::Choice("fast full detail"),
        "global-index.search-mode scalar-index.search-mode vector-index.search-mode full-text-index.search-mode",
    ),
    (Form::Choice("disabled table-location hadoop-catalog hive-catalog rest-catalog"), "metadata.iceberg.storage"),
    (Form::Choice("table-location catalog-location"), "metadata.iceberg.storage-location"),
];
