//! What a user should know before running a plan.

use std::collections::BTreeSet;

use super::{CompactionPlan, CompactionTask};
use crate::table::TableState;

pub(super) fn notes(table: &TableState, tasks: &[CompactionTask]) -> Vec<String> {
    let (options, outdated) = (table.options(), table.schemas_with_dropped_columns());
    let mut notes = Vec::new();
    let rewritten: BTreeSet<&String> =
        tasks.iter().flat_map(|task| task.rewrites.iter().flatten()).map(|file| &file.name).collect();
    if table.files().any(|file| outdated.contains(&file.schema_id) && !rewritten.contains(&file.file_name)) {
        let unless = if table.is_append() { "" } else { ", unless compaction.force-rewrite-all-files is set" };
        notes.push(format!("Dropped columns stay in files that need no compaction{unless}."));
    }
    let mut note = |applies: bool, text: &str| notes.extend((applies && !tasks.is_empty()).then(|| text.into()));
    note(
        table.hides_level_zero() && table.files().any(|file| file.level == 0),
        "Readers of a first-row table skip level 0, so this compaction makes the rows there visible.",
    );
    note(
        !options.is("write-only", "true") && !options.is("write.compaction-skip", "true"),
        "The table is not write-only: a Flink or Spark job that is writing to it may have to restart.",
    );
    note(
        table
            .schema
            .options
            .keys()
            .any(|key| key.starts_with("parquet.bloom.filter.enabled") && options.is(key, "true")),
        "New files get no Parquet bloom filters, although the table enables them.",
    );
    let levels: BTreeSet<i32> =
        tasks.iter().filter(|task| !task.rewrites.is_empty()).map(|task| task.output_level).collect();
    // An unknown format is refused before any plan is made.
    notes.extend(
        levels.into_iter().flat_map(|level| options.format_notes(level).unwrap_or_default()).collect::<BTreeSet<_>>(),
    );
    notes
}

/// Those that the planner added.
pub(super) fn own_notes(table: &TableState, plan: &CompactionPlan) -> Vec<String> {
    let usual = notes(table, &plan.tasks);
    plan.notes.iter().filter(|note| !usual.contains(note)).cloned().collect()
}
