//! What a user should know before running a plan.

use super::{CompactionPlan, CompactionTask};
use crate::collections::Set;
use crate::kinds::keyed::partial;
use crate::note::{Note, NoteCode};
use crate::spec::calendar::MILLIS_PER_HOUR;
use crate::spec::file_format::FileFormat;
use crate::spec::snapshot::Snapshot;
use crate::table::TableState;
use crate::table::gate::{Access, ensure_supported};

pub(super) fn notes(table: &TableState, tasks: &[CompactionTask]) -> Vec<Note> {
    let config = table.config();
    let outdated = table.schemas_with_dropped_columns();
    let refusal =
        ensure_supported(table, Access::Compact).and_then(|()| table.ensure_zone_known(Access::Compact)).err();
    let mut notes = Vec::from_iter(refusal.map(|refusal| {
        let hint = refusal.hint().map(|hint| format!(". {hint}")).unwrap_or_default();
        Note::new(NoteCode::PlanNotRunnable, format!("lithify cannot run this plan: {refusal}{hint}"))
    }));
    let rewritten = tasks.iter().filter(|_| !outdated.is_empty()).flat_map(|task| task.rewrites.iter().flatten());
    let rewritten: Set<&String> = rewritten.map(|file| &file.name).collect();
    if table.files().any(|file| outdated.contains(&file.schema_id) && !rewritten.contains(&file.file_name)) {
        let unless = if table.has_primary_key() { ", unless compaction.force-rewrite-all-files is set" } else { "" };
        let text = format!("Dropped columns stay in files that need no compaction{unless}.");
        notes.push(Note::new(NoteCode::DroppedColumnsStay, text));
    }
    let mut note = |applies: bool, code: NoteCode, text: &str| {
        notes.extend((applies && !tasks.is_empty()).then(|| Note::new(code, text)));
    };
    let rules = table.change_rules();
    let at_level_zero = || table.files().filter(|file| file.level == 0);
    let has_level_zero = at_level_zero().next().is_some();
    let kind = if rules.has_vectors { "table with deletion vectors" } else { "first-row table" };
    note(
        rules.hides_level_zero && has_level_zero,
        NoteCode::RowsBecomeVisible,
        &format!("Readers of a {kind} skip level 0, so this compaction makes the rows there visible."),
    );
    let may_retract = at_level_zero().any(|file| file.delete_row_count != Some(0));
    note(
        rules.looks_up && !rules.hides_level_zero && has_level_zero && partial::alters_lone_records(table, may_retract),
        NoteCode::SingleRecordsMerged,
        "As in Java's lookup compaction, a key's only record goes through the merge engine, which can change its row.",
    );
    note(
        config.rows.may_expire_records(),
        NoteCode::RecordsExpire,
        "Records older than record-level.expire-time are dropped from the files that are rewritten.",
    );
    let postponed = table.buckets.iter().filter(|bucket| bucket.is_postponed());
    let postponed: Set<&String> = postponed.map(|bucket| &bucket.directory).collect();
    note(
        tasks.iter().any(|task| postponed.contains(&task.directory)),
        NoteCode::RowsBecomeVisible,
        "Readers skip postponed rows, so placing them in buckets changes what the table shows.",
    );
    note(
        !config.compaction.is_write_only && table.snapshot.as_ref().is_some_and(|newest| suggests_job(table, newest)),
        NoteCode::NotWriteOnly,
        "The table is not write-only, and a job that compacts it has just committed. That job may have to restart.",
    );
    let rewriting = || tasks.iter().filter(|task| !task.rewrites.is_empty());
    note(
        config.has_unbuilt_indexes && rewriting().next().is_some()
            || table.indexes.iter().any(|entry| entry.file.is_optional()),
        NoteCode::IndexesLeftOut,
        "New files get no bsi, range-bitmap or primary-key index, and no row sidecar. Reads stay right, but scan them.",
    );
    note(
        config.shreds_variants && rewriting().next().is_some(),
        NoteCode::FormatChanges,
        "New files hold each VARIANT whole. No field is lost, but a read of one field decodes them all.",
    );
    // An unknown format has been noted as a refusal.
    for format in [FileFormat::Avro, FileFormat::Orc] {
        note(
            rewriting().any(|task| config.data_files.at_level(task.output_level).format.ok() == Some(&format)),
            NoteCode::FormatChanges,
            &format!("New files will be Parquet, not {}. Paimon reads each by its suffix.", format.name()),
        );
    }
    notes
}

/// Whether another's commit is recent, and was a compaction or that of a streaming job.
fn suggests_job(table: &TableState, snapshot: &Snapshot) -> bool {
    let upkeep = table.config().upkeep.ok().copied().flatten();
    let age = upkeep.map_or(MILLIS_PER_HOUR, |upkeep| upkeep.other_writer_millis);
    let is_recent = table.now_millis <= snapshot.time_millis.saturating_add(age);
    is_recent && !snapshot.is_by_lithify() && (snapshot.is_by_stream() || snapshot.is_compaction())
}

/// The notes that the planner itself added.
pub(super) fn own_notes(plan: &CompactionPlan) -> Vec<Note> {
    plan.coded_notes()
        .into_iter()
        .filter(|note| matches!(note.code, NoteCode::Other | NoteCode::FilesAwaitClustering))
        .collect()
}
