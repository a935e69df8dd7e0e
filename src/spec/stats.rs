//! Column statistics as manifests hold them. Readers skip files by these, so they must be true bounds.

use serde::{Deserialize, Serialize};

use super::avro::encode::{BYTES, optional, record_schema, required};
use super::avro::{Encoder, Record};
use super::binary_row::BinaryRow;
use super::datum::Datum;
use super::tagged_json;
use super::types::{Field, Kind};
use crate::error::Result;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct Stats {
    #[serde(rename = "min", with = "tagged_json")]
    pub(crate) min_values: BinaryRow,
    #[serde(rename = "max", with = "tagged_json")]
    pub(crate) max_values: BinaryRow,
    #[serde(with = "tagged_json", default)]
    pub(crate) null_counts: Option<Vec<Option<i64>>>,
}

/// One column's statistics. A null bound or count is unknown.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct ColumnStats {
    pub(crate) min: Datum,
    pub(crate) max: Datum,
    pub(crate) null_count: Option<i64>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum StatsMode {
    None,
    Counts,
    Truncate(usize),
    Full,
}

impl Stats {
    /// Stands in for statistics that were not kept. It cannot be stored.
    pub(crate) const NONE: Self =
        Self { min_values: BinaryRow(Vec::new()), max_values: BinaryRow(Vec::new()), null_counts: None };

    pub(crate) fn new<'a>(columns: impl IntoIterator<Item = (&'a Field, ColumnStats)>) -> Self {
        let (fields, columns): (Vec<&Field>, Vec<ColumnStats>) = columns.into_iter().unzip();
        let null_counts = Some(columns.iter().map(|column| column.null_count).collect());
        let (mins, maxes): (Vec<Datum>, Vec<Datum>) = columns.into_iter().map(|c| (c.min, c.max)).unzip();
        let min_values = BinaryRow::encode(fields.iter().copied(), &mins);
        Self { min_values, max_values: BinaryRow::encode(fields, &maxes), null_counts }
    }

    /// `None` if the bounds are not those of these columns. Some writers leave them out altogether.
    pub(crate) fn decode(&self, fields: &[Field]) -> Option<Vec<ColumnStats>> {
        let bounds = self.min_values.decode(fields).ok()?.into_iter().zip(self.max_values.decode(fields).ok()?);
        let null_count = |index: usize| *self.null_counts.as_ref()?.get(index)?;
        Some(
            bounds
                .enumerate()
                .map(|(index, (min, max))| ColumnStats { min, max, null_count: null_count(index) })
                .collect(),
        )
    }

    pub(super) fn avro_schema(name: &str) -> String {
        let counts = optional("_NULL_COUNTS", r#"{"type":"array","items":["null","long"]}"#);
        record_schema(name, &[required("_MIN_VALUES", BYTES), required("_MAX_VALUES", BYTES), counts])
    }

    pub(super) fn read(record: &mut Record) -> Result<Self> {
        Ok(Self {
            min_values: record.take("_MIN_VALUES")?,
            max_values: record.take("_MAX_VALUES")?,
            null_counts: record.take("_NULL_COUNTS")?,
        })
    }

    pub(super) fn write(&self, out: &mut Encoder) {
        out.bytes(&self.min_values.0).bytes(&self.max_values.0).optional(self.null_counts.as_deref(), |out, counts| {
            out.array(counts, |out, count| out.optional(*count, Encoder::long))
        });
    }
}

impl ColumnStats {
    pub(crate) const UNKNOWN: Self = Self { min: Datum::Null, max: Datum::Null, null_count: None };
    /// The statistics of a column with no values.
    pub(crate) const EMPTY: Self = Self { min: Datum::Null, max: Datum::Null, null_count: Some(0) };

    pub(crate) fn of(value: &Datum) -> Self {
        Self { min: value.clone(), max: value.clone(), null_count: Some(value.is_null().into()) }
    }

    /// Extends exact statistics to cover the values that `other` describes.
    pub(crate) fn include(&mut self, other: &Self) {
        if !other.min.is_null() && (self.min.is_null() || other.min < self.min) {
            self.min = other.min.clone();
        }
        if other.max > self.max {
            self.max = other.max.clone();
        }
        self.null_count = self.null_count.zip(other.null_count).map(|(a, b)| a + b);
    }

    /// The part of exact statistics that a manifest stores under `metadata.stats-mode`.
    pub(crate) fn reduced(&self, kind: &Kind, mode: StatsMode) -> Self {
        let counts = Self { null_count: self.null_count, ..Self::UNKNOWN };
        match (mode, &self.min, &self.max) {
            (StatsMode::None, ..) => Self::UNKNOWN,
            (StatsMode::Counts, ..) => counts,
            // Readers disagree on where NaN sorts, so no bound is safe for them all.
            (_, _, max) if max.is_nan() => counts,
            (StatsMode::Truncate(length), Datum::Bytes(min), Datum::Bytes(max)) => {
                match if kind.is_text() { text_bounds(min, max, length) } else { binary_bounds(min, max, length) } {
                    Some((min, max)) => Self { min: Datum::Bytes(min), max: Datum::Bytes(max), ..counts },
                    None => counts,
                }
            }
            _ => self.clone(),
        }
    }
}

/// The start of a long value, which can stand for it in statistics that are truncated further. Text stays valid.
pub(crate) fn start_of<'a>(kind: &Kind, value: &'a [u8], most_bytes: usize) -> &'a [u8] {
    let ends_a_character = |end: &usize| !kind.is_text() || value.get(*end).is_none_or(|byte| byte & 0xc0 != 0x80);
    let end = (most_bytes.saturating_sub(3)..=most_bytes).rfind(ends_a_character).unwrap_or(most_bytes);
    &value[..end.min(value.len())]
}

type Bounds = Option<(Vec<u8>, Vec<u8>)>;

fn binary_bounds(min: &[u8], max: &[u8], length: usize) -> Bounds {
    let mut upper = max[..length.min(max.len())].to_vec();
    if max.len() > length {
        // Some readers compare bytes as signed and some as unsigned, so adding one to 0x7f or 0xff may lower the bound.
        upper.truncate(upper.iter().rposition(|&byte| byte != 0xff && byte != 0x7f)? + 1);
        *upper.last_mut()? += 1;
    }
    Some((min[..length.min(min.len())].to_vec(), upper))
}

fn text_bounds(min: &[u8], max: &[u8], length: usize) -> Bounds {
    let prefix = |bytes| str::from_utf8(bytes).ok().map(|text| text.chars().take(length).collect::<String>());
    let mut upper = prefix(max)?;
    if upper.len() < max.len() {
        let next = loop {
            // The range steps over the surrogates.
            if let Some(next) = (upper.pop()?..=char::MAX).nth(1) {
                break next;
            }
        };
        upper.push(next);
    }
    Some((prefix(min)?.into_bytes(), upper.into_bytes()))
}
