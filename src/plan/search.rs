//! Searches for the largest part of a task that is usable.

use super::BucketTask;

/// Gives the task back, checked, if it is sound and within the limits.
pub(crate) type Usable<'u, 'a> = &'u dyn Fn(BucketTask<'a>) -> Option<BucketTask<'a>>;

/// The places to try a part at. Each try costs as much as checking the bucket, so many are thinned out to the
/// cheapest of each stretch.
pub(crate) fn starts(places: usize, cost: &dyn Fn(usize) -> u64) -> Vec<usize> {
    const MAX_PLACES: usize = 32;
    let stretch = places.div_ceil(MAX_PLACES).max(1);
    let cheapest = |from: usize| (from..places.min(from + stretch)).min_by_key(|place| cost(*place));
    (0..places).step_by(stretch).filter_map(cheapest).collect()
}

/// What `attempt` gives for the greatest count that it accepts, if it accepts the smaller ones too.
pub(crate) fn longest<T>(least: usize, most: usize, attempt: impl Fn(usize) -> Option<T>) -> Option<T> {
    longest_of(least, most, &attempt)
}

/// Its code exists once for each type of result.
fn longest_of<T>(least: usize, most: usize, attempt: &dyn Fn(usize) -> Option<T>) -> Option<T> {
    let mut best = None;
    let mut low = least;
    let mut high = most + 1;
    while low < high {
        let middle = if best.is_none() { low } else { low.midpoint(high) };
        match attempt(middle) {
            Some(found) => (best, low) = (Some(found), middle + 1),
            None => high = middle,
        }
    }
    best
}
