//! Sorts records by the first word of their keys, at a cost that does not grow with the number of runs.

/// Fewer entries are not worth the counting.
const LEAST_COUNTED: usize = 256;
const DIGIT_BITS: u32 = 10;
const DIGITS: usize = 1 << DIGIT_BITS;
/// With so many more bits than it takes to number the entries, few share all that are counted.
const SPARE_BITS: u32 = 4;

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) struct Entry {
    pub(super) prefix: u64,
    pub(super) source: u32,
    pub(super) row: u32,
}

/// A stable sort. It counts by the highest bits in which prefixes differ, and compares only where those agree.
pub(super) fn sort_by_prefix(entries: &mut Vec<Entry>) {
    let Some((least, greatest)) = range_unless_sorted(entries) else { return };
    if entries.len() < LEAST_COUNTED {
        return by_comparing(entries);
    }
    let bits = (greatest - least).ilog2() + 1;
    let passes = bits.min(entries.len().ilog2() + SPARE_BITS).div_ceil(DIGIT_BITS);
    let uncounted = bits.saturating_sub(passes * DIGIT_BITS);
    let mut spare = vec![Entry::default(); entries.len()];
    for pass in 0..passes {
        distribute(entries, &mut spare, least, uncounted + pass * DIGIT_BITS);
        std::mem::swap(entries, &mut spare);
    }
    if uncounted > 0 {
        mend(entries, |entry| (entry.prefix - least) >> uncounted, |a, b| a.prefix > b.prefix, by_comparing);
    }
}

/// Hands `sort` each stretch of one `class` that holds neighbours for which `is_suspect`.
pub(super) fn mend(
    entries: &mut [Entry],
    class: impl Fn(&Entry) -> u64,
    is_suspect: impl Fn(&Entry, &Entry) -> bool,
    mut sort: impl FnMut(&mut [Entry]),
) {
    let mut at = 1;
    while at < entries.len() {
        if is_suspect(&entries[at - 1], &entries[at]) {
            let own = class(&entries[at]);
            let start = at - entries[..at].iter().rev().take_while(|entry| class(entry) == own).count();
            at += entries[at..].iter().take_while(|entry| class(entry) == own).count();
            sort(&mut entries[start..at]);
        }
        at += 1;
    }
}

fn by_comparing(entries: &mut [Entry]) {
    entries.sort_by_key(|entry| entry.prefix);
}

fn range_unless_sorted(entries: &[Entry]) -> Option<(u64, u64)> {
    let widen = |(least, greatest): (u64, u64), entry: &Entry| (least.min(entry.prefix), greatest.max(entry.prefix));
    (!entries.is_sorted_by_key(|entry| entry.prefix)).then(|| entries.iter().fold((u64::MAX, 0), widen))
}

fn distribute(from: &[Entry], to: &mut [Entry], least: u64, shift: u32) {
    let digit = |entry: &Entry| ((entry.prefix - least) >> shift) as usize % DIGITS;
    let (mut places, mut next) = ([0; DIGITS], 0);
    from.iter().for_each(|entry| places[digit(entry)] += 1);
    for place in &mut places {
        next += std::mem::replace(place, next);
    }
    for entry in from {
        let place = &mut places[digit(entry)];
        to[*place] = *entry;
        *place += 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::Random;

    #[test]
    fn sorts_as_the_standard_stable_sort_does() {
        let mut random = Random(1);
        let spreads: [fn(u64) -> u64; 5] = [
            |draw| draw,
            |draw| draw % 700,
            |draw| (1 << 63) - 50_000 + draw % 100_000,
            |draw| draw >> (draw % 64),
            |draw| (draw % 3) << 62 | draw >> 55,
        ];
        for spread in spreads {
            for length in [0, 1, 255, 256, 5000, 140_000] {
                let entry = |row| Entry { prefix: spread(random.below(u64::MAX)), source: 0, row };
                let mut entries: Vec<Entry> = (0..length).map(entry).collect();
                let mut expected = entries.clone();
                expected.sort_by_key(|entry| entry.prefix);
                sort_by_prefix(&mut entries);
                assert!(entries == expected, "{length} entries");
            }
        }
    }
}
