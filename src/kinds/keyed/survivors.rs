//! Bounds how many records a merge leaves, from the files' counts and ranges of keys.

use crate::plan::{Bounds, BucketTask};
use crate::spec::datum::Datum;
use crate::table::config::merge::Engine;
use crate::table::sections::{newest_first, sections};
use crate::table::{LiveFile, TableState};

/// Gives the records that one of the task's groups is merged into.
pub(crate) fn of_groups(table: &TableState, task: &BucketTask) -> impl Fn(&[&LiveFile]) -> Bounds + use<> {
    let config = table.config();
    let engine = config.rows.merge.ok().map(|merge| &merge.engine);
    // The other engines may fold retractions into a row.
    let drops_retractions = !task.keeps_deletes && matches!(engine, Some(Engine::Deduplicate | Engine::FirstRow));
    // Under first-row, a key that a deeper level holds is not written again.
    let may_lose_all =
        config.rows.may_expire_records() || engine == Some(&Engine::FirstRow) && !task.looked_up(table).is_empty();
    let newest_wins = config.rows.deduplicates() && config.rows.orders_by_sequence_number();
    let of_section = move |files: Vec<&LiveFile>| {
        let going = |file: &&LiveFile| {
            let retractions = file.meta.delete_row_count.filter(|_| drops_retractions);
            Bounds::of_vector(file).least.max(retractions.unwrap_or(0)).min(file.meta.row_count)
        };
        let staying = files.iter().map(|file| file.meta.row_count - going(file)).sum::<u64>();
        let most = staying.min(possible_keys(&files).unwrap_or(u64::MAX));
        let least = certain_rows(&files).max(if newest_wins { newest_rows(&files) } else { 0 });
        Bounds { least: if may_lose_all { 0 } else { least.min(most) }, most }
    };
    move |group| sections(group.iter().copied()).into_iter().map(of_section).sum()
}

/// The keys of a sorted run all differ, and each retraction takes away at most one.
pub(crate) fn certain_rows(files: &[&LiveFile]) -> u64 {
    let undeleted = |file: &&LiveFile| file.meta.row_count.saturating_sub(Bounds::of_vector(file).most);
    let runs = newest_first(files.iter().copied());
    let largest = runs.iter().map(|run| run.iter().map(undeleted).sum::<u64>()).max().unwrap_or(0);
    largest.saturating_sub(most_retractions(files))
}

/// The rows of the newest file, less the retractions that are not certainly older.
fn newest_rows(files: &[&LiveFile]) -> u64 {
    let Some(newest) = files.iter().max_by_key(|file| file.meta.min_sequence_number) else { return 0 };
    let rivals = files.iter().filter(|file| file.meta.max_sequence_number >= newest.meta.min_sequence_number);
    let going = most_retractions(&rivals.copied().collect::<Vec<_>>()) + Bounds::of_vector(newest).most;
    newest.meta.row_count.saturating_sub(going)
}

/// Old writers did not count them.
pub(crate) fn most_retractions(files: &[&LiveFile]) -> u64 {
    files.iter().map(|file| file.meta.delete_row_count.unwrap_or(file.meta.row_count)).sum()
}

/// How many keys lie within the files' ranges, if the key is one integer.
fn possible_keys(files: &[&LiveFile]) -> Option<u64> {
    let first = files.iter().map(|file| &file.min_key).min()?;
    let last = files.iter().map(|file| &file.max_key).max()?;
    let ([Datum::Int(first)], [Datum::Int(last)]) = (&first[..], &last[..]) else { return None };
    last.abs_diff(*first).checked_add(1)
}
