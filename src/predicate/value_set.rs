//! Sets of values of one type, as the boundaries at which they begin and end.

use itertools::Itertools;

use crate::collections::Arranged;
use crate::spec::datum::Datum;

/// A place among the values: just below one, or just above it.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Boundary {
    pub(super) value: Datum,
    pub(super) is_above: bool,
}

/// The boundaries between which the values lie that equal a literal. They coincide if none does, as for 1.5 in an INT.
pub(super) type Span = [Boundary; 2];

#[derive(Clone)]
pub(crate) struct ValueSet {
    /// Whether it holds the values below the first boundary. That changes at each.
    begins_inside: bool,
    /// They rise strictly.
    boundaries: Vec<Boundary>,
}

pub(super) fn span_of(value: Datum) -> Span {
    [Boundary { value: value.clone(), is_above: false }, Boundary { value, is_above: true }]
}

impl ValueSet {
    pub(super) const EMPTY: Self = Self { begins_inside: false, boundaries: Vec::new() };

    pub(super) fn below(boundary: Boundary) -> Self {
        Self { begins_inside: true, boundaries: vec![boundary] }
    }

    /// Two of the spans must be the same, or not overlap.
    pub(super) fn within(spans: Vec<Span>) -> Self {
        let spans = spans.into_iter().filter(|[start, end]| start < end).arranged().dedup();
        Self { begins_inside: false, boundaries: spans.flatten().collect() }
    }

    pub(super) fn complement(self) -> Self {
        Self { begins_inside: !self.begins_inside, ..self }
    }

    pub(super) fn contains(&self, value: &Datum) -> bool {
        self.is_inside_after(self.boundaries_below(value))
    }

    /// Whether it may hold a value that statistics with these bounds describe. A null bound is unknown.
    pub(super) fn meets(&self, min: &Datum, max: &Datum) -> bool {
        // Writers leave NaN out of their bounds, or spoil the bounds with it.
        let may_hide_nan = [min, max].iter().any(|bound| matches!(bound, Datum::Float(_) | Datum::Double(_)));
        if min.is_nan() || max.is_nan() || may_hide_nan && self.holds_nan() {
            return true;
        }
        let first = if min.is_null() { 0 } else { self.boundaries_below(min) };
        let last = if max.is_null() { self.boundaries.len() } else { self.boundaries_below(max) };
        first != last || self.is_inside_after(first)
    }

    /// `None` if it holds a range of values.
    pub(super) fn members(&self) -> Option<Vec<&Datum>> {
        let (spans, []) = self.boundaries.as_chunks() else { return None };
        let is_list = !self.begins_inside && spans.iter().all(|[start, end]| start.value == end.value);
        is_list.then(|| spans.iter().map(|[start, _]| &start.value).collect())
    }

    /// NaN is the greatest float.
    fn holds_nan(&self) -> bool {
        let is_below = |boundary: &Boundary| !(boundary.value.is_nan() && boundary.is_above);
        self.is_inside_after(self.boundaries.partition_point(is_below))
    }

    fn boundaries_below(&self, value: &Datum) -> usize {
        self.boundaries.partition_point(|boundary| (&boundary.value, boundary.is_above) <= (value, false))
    }

    fn is_inside_after(&self, boundaries: usize) -> bool {
        self.begins_inside == boundaries.is_multiple_of(2)
    }
}
