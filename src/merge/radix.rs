//! Sorts records by the first word of their keys, at a cost that does not grow with the number of runs.

/// Fewer entries than this are quicker to sort by comparison.
const MIN_RADIX_ENTRIES: usize = 256;
const DIGIT_BITS: u32 = 10;
const DIGITS: usize = 1 << DIGIT_BITS;
/// The radix passes cover this many bits more than it takes to number the entries, so that few entries tie in them all.
const SPARE_BITS: u32 = 4;

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) struct Entry {
    pub(super) prefix: u64,
    pub(super) source: u32,
    pub(super) row: u32,
}

/// A stable radix sort by the highest bits in which the prefixes differ. Entries that tie in those are then compared.
pub(super) fn sort_by_prefix(entries: &mut Vec<Entry>) {
    let Some((least, greatest)) = range_unless_sorted(entries) else { return };
    if entries.len() < MIN_RADIX_ENTRIES {
        return sort_by_comparing(entries);
    }
    let bits = (greatest - least).ilog2() + 1;
    let passes = bits.min(entries.len().ilog2() + SPARE_BITS).div_ceil(DIGIT_BITS);
    let unsorted_bits = bits.saturating_sub(passes * DIGIT_BITS);
    let mut spare = vec![Entry::default(); entries.len()];
    for pass in 0..passes {
        distribute(entries, &mut spare, least, unsorted_bits + pass * DIGIT_BITS);
        std::mem::swap(entries, &mut spare);
    }
    if unsorted_bits > 0 {
        sort_unordered_groups(
            entries,
            |entry| (entry.prefix - least) >> unsorted_bits,
            |a, b| a.prefix > b.prefix,
            sort_by_comparing,
        );
    }
}

/// Finds neighbours that are out of order, and sorts the whole group of adjacent entries that share their `class`.
pub(super) fn sort_unordered_groups(
    entries: &mut [Entry],
    class: impl Fn(&Entry) -> u64,
    is_out_of_order: impl Fn(&Entry, &Entry) -> bool,
    mut sort: impl FnMut(&mut [Entry]),
) {
    let mut at = 1;
    while at < entries.len() {
        if is_out_of_order(&entries[at - 1], &entries[at]) {
            let own = class(&entries[at]);
            let start = at - entries[..at].iter().rev().take_while(|entry| class(entry) == own).count();
            at += entries[at..].iter().take_while(|entry| class(entry) == own).count();
            sort(&mut entries[start..at]);
        }
        at += 1;
    }
}

fn sort_by_comparing(entries: &mut [Entry]) {
    entries.sort_by_key(|entry| entry.prefix);
}

fn range_unless_sorted(entries: &[Entry]) -> Option<(u64, u64)> {
    let include = |(least, greatest): (u64, u64), entry: &Entry| (least.min(entry.prefix), greatest.max(entry.prefix));
    (!entries.is_sorted_by_key(|entry| entry.prefix)).then(|| entries.iter().fold((u64::MAX, 0), include))
}

fn distribute(from: &[Entry], to: &mut [Entry], least: u64, shift: u32) {
    let digit = |entry: &Entry| ((entry.prefix - least) >> shift) as usize % DIGITS;
    let mut next_slots = [0; DIGITS];
    let mut next = 0;
    from.iter().for_each(|entry| next_slots[digit(entry)] += 1);
    for slot in &mut next_slots {
        next += std::mem::replace(slot, next);
    }
    for entry in from {
        let slot = &mut next_slots[digit(entry)];
        to[*slot] = *entry;
        *slot += 1;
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
