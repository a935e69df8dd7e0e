//! Gathers what a column holds, to compare with the statistics that readers skip files by.

use arrow_array::Array;

use crate::column::{View, datum_at};
use crate::spec::datum::Datum;
use crate::spec::java_text::cast_to_string;
use crate::spec::stats::{ColumnStats, start_of};
use crate::spec::types::Kind;

/// NaN is left out of the bounds: writers disagree on where it sorts. Of a long value about `most_bytes` are kept.
pub(super) fn stats_of(kind: &Kind, column: &dyn Array, most_bytes: usize) -> ColumnStats {
    let rows = (0..column.len()).filter(|row| column.is_valid(*row));
    let ends = match View::of(column) {
        View::Boolean(values) => extremes(rows, |row| values.value(row)),
        View::Int32(values) => extremes(rows, |row| values[row]),
        View::Int64(values) => extremes(rows, |row| values[row]),
        View::Int128(values) => extremes(rows, |row| values[row]),
        View::Float32(values) => extremes(rows.filter(|row| !values[*row].is_nan()), |row| values[row]),
        View::Float64(values) => extremes(rows.filter(|row| !values[*row].is_nan()), |row| values[row]),
        View::Bytes(values) => extremes(rows, |row| values.value(row)),
        View::List(_) | View::Struct(_) => None,
    };
    let bound = |row: usize| match View::of(column) {
        View::Bytes(values) => Datum::Bytes(start_of(kind, values.value(row), most_bytes).to_vec()),
        _ => datum_at(kind, column, row),
    };
    let [min, max] = ends.map_or([Datum::Null, Datum::Null], |ends| ends.map(bound));
    ColumnStats { min, max, null_count: Some(column.null_count() as i64) }
}

/// How the found values contradict the stated statistics, if they do.
pub(super) fn contradiction(kind: &Kind, stated: &ColumnStats, found: &ColumnStats) -> Option<String> {
    let text = |value| cast_to_string(kind, value).unwrap_or_default().chars().take(40).collect::<String>();
    if is_below(&found.min, &stated.min) {
        return Some(format!("holds {:?}, below its stated minimum {:?}", text(&found.min), text(&stated.min)));
    }
    if is_below(&stated.max, &found.max) {
        return Some(format!("holds {:?}, above its stated maximum {:?}", text(&found.max), text(&stated.max)));
    }
    let (stated, found) = stated.null_count.zip(found.null_count).filter(|(stated, found)| stated != found)?;
    Some(format!("holds {found} nulls, not the stated {stated}"))
}

/// False where either is unknown. The zeros are equal.
fn is_below(low: &Datum, high: &Datum) -> bool {
    match (low, high) {
        (Datum::Null, _) | (_, Datum::Null) => false,
        (Datum::Float(low), Datum::Float(high)) => low < high,
        (Datum::Double(low), Datum::Double(high)) => low < high,
        _ => low < high,
    }
}

/// The rows of the least and the greatest value.
fn extremes<T: PartialOrd + Copy>(
    mut rows: impl Iterator<Item = usize>,
    at: impl Fn(usize) -> T,
) -> Option<[usize; 2]> {
    let first = rows.next()?;
    let [mut least, mut greatest] = [(first, at(first)); 2];
    for row in rows {
        let value = at(row);
        if value < least.1 {
            least = (row, value);
        } else if value > greatest.1 {
            greatest = (row, value);
        }
    }
    Some([least.0, greatest.0])
}
