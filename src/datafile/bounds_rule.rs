//! Decides which columns get a minimum and a maximum, in a data file and in its manifest entry.
//!
//! Every plain type gets them, except for timestamps stored as INT96, which Parquet gives no order, and some binary
//! columns. Java orders binary values as unsigned bytes from 2.0 on. Earlier releases write no bounds for them, and
//! compare a filter's value with any that they find as signed bytes, so they could skip matching rows.

use crate::spec::datum::Datum;
use crate::spec::file_format::FileFormat;
use crate::spec::manifest::SOURCE_APPEND;
use crate::spec::types::{Field, Kind};
use crate::table::{LiveFile, TableState};

/// The rule for a table's new files. The variants differ only for binary columns.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum BoundsRule {
    /// The table's format is ORC or Avro. Java prunes nothing by binary values in those, so no bounds are written.
    OtherFormat,
    /// A Java before 2.0 seems to use the table. It would skip a file of ASCII for `< X'FF'`, so manifests get no bounds.
    SignedReaders,
    /// Bounds are written where signed and unsigned bytes agree on them.
    UnknownReaders,
    /// Bounds are always written, since the table's other writers store some that a Java before 2.0 would misread.
    UnsignedReaders,
}

/// What a manifest entry holds for a binary column that has values.
#[derive(PartialEq)]
enum StoredBounds {
    Missing,
    OrderedBothWays,
    OrderedOnlyUnsigned,
}

impl BoundsRule {
    pub(super) fn of_format(format: FileFormat) -> Self {
        if format == FileFormat::Parquet { Self::UnknownReaders } else { Self::OtherFormat }
    }

    /// Adds what the table's latest snapshot and `files` show of its readers.
    pub(super) fn refined<'f>(self, table: &TableState, files: impl Iterator<Item = &'f LiveFile>) -> Self {
        let has_binary = table.schema.fields.iter().any(|field| field.kind().is_binary());
        let (Self::UnknownReaders, Some(snapshot), true) = (self, &table.snapshot, has_binary) else { return self };
        // Snapshots have a uuid from Java 2.0 on.
        if snapshot.uuid.is_none() {
            return Self::SignedReaders;
        }
        let mut rule = self;
        for file in files {
            let stored = stored_bounds(table, file).unwrap_or_default();
            // Bounds that lithify 0.1 may have written show nothing of the table's readers.
            let is_foreign = !snapshot.is_by_lithify() && file.meta.file_source == Some(SOURCE_APPEND);
            if is_foreign && stored.contains(&StoredBounds::OrderedOnlyUnsigned) {
                return Self::UnsignedReaders;
            }
            if stored.contains(&StoredBounds::Missing) {
                rule = Self::SignedReaders;
            }
        }
        rule
    }

    pub(super) fn allows_in_file(self, kind: &Kind) -> bool {
        let is_int96 = matches!(kind, Kind::Timestamp { precision: 7.., .. });
        !is_int96 && *kind != Kind::Blob && (self != Self::OtherFormat || !kind.is_binary())
    }

    pub(super) fn allows_in_manifest(self, kind: &Kind) -> bool {
        self.allows_in_file(kind) && (self != Self::SignedReaders || !kind.is_binary())
    }

    /// Whether bounds are left out unless they hold for signed bytes too.
    pub(super) fn requires_signed_order(self, kind: &Kind) -> bool {
        kind.is_binary() && self != Self::UnsignedReaders
    }
}

/// `None` if the entry's statistics cannot be decoded.
fn stored_bounds(table: &TableState, file: &LiveFile) -> Option<Vec<StoredBounds>> {
    let meta = &file.meta;
    let schema = table.schema_of(meta).ok()?;
    let listed = |name: &String| schema.position(name).map(|position| schema.fields[position].clone());
    let fields: Vec<Field> = match &meta.value_stats_cols {
        Some(names) => names.iter().map(listed).collect::<Option<_>>()?,
        None => schema.fields.clone(),
    };
    let mins = meta.value_stats.min_values.decode(&fields).ok()?;
    let maxes = meta.value_stats.max_values.decode(&fields).ok()?;
    let columns = itertools::izip!(&fields, &mins, &maxes, meta.value_stats.null_counts.as_ref()?);
    let binary =
        columns.filter(|(field, .., nulls)| field.kind().is_binary() && **nulls != Some(meta.row_count as i64));
    Some(binary.map(|(_, min, max, _)| StoredBounds::of(min, max)).collect())
}

impl StoredBounds {
    fn of(min: &Datum, max: &Datum) -> Self {
        let signed = |byte: &u8| *byte as i8;
        if min.is_null() || max.is_null() {
            Self::Missing
        } else if min < max && min.bytes().iter().map(signed).gt(max.bytes().iter().map(signed)) {
            Self::OrderedOnlyUnsigned
        } else {
            Self::OrderedBothWays
        }
    }
}
