//! Replaces each live file that holds a copy of the rows by one that does not.

use super::inspection::Inspection;
use crate::collections::Set;
use crate::commit::{Transaction, removals};
use crate::edit::{Removal, Unwanted, ensure_rewritable};
use crate::error::{Result, ensure};
use crate::io::{Phase, out_of_line};
use crate::plan::before_edit::Depth;
use crate::table::config::TableKind;
use crate::table::state::{Bucket, TableState};

/// `None` if it has only compacted, and must begin again.
pub(super) async fn purge(inspection: &Inspection<'_>, table: &TableState) -> Result<Option<()>> {
    let editor = inspection.editor;
    ensure_rewritable(table)?;
    ensure!(table.schema.fields == inspection.table.schema.fields, Conflict, "the table's columns have changed");
    let mut whole = Vec::from_iter(
        table.buckets.iter().map(|bucket| &bucket.partition).chain(table.indexes.iter().map(|entry| &entry.partition)),
    );
    whole.retain(|partition| inspection.is_erased_partition(partition));
    let mut holding = Set::default();
    let mut buckets = Vec::<&Bucket>::new();
    for bucket in table.buckets.iter().filter(|bucket| !inspection.is_erased_partition(&bucket.partition)) {
        let before = holding.len();
        for file in &bucket.files {
            holding
                .extend(out_of_line(inspection.file_holds(table, bucket, file)).await?.then_some(&file.meta.file_name));
        }
        buckets.extend((holding.len() > before).then_some(bucket));
    }
    // Once each key has one record, a record can be judged alone, and older versions of the rows that stay are gone.
    if table.has_primary_key()
        && editor.compact(table, &Vec::from_iter(buckets.iter().map(|bucket| (*bucket, Depth::Full)))).await?
    {
        return Ok(None);
    }

    editor.io.begin(Phase::Rewrite, 0);
    let unwanted = Unwanted { predicate: Some(&inspection.target.predicate), keys: None };
    let removal = Removal { editor, table, unwanted, leaves_no_trace: true };
    let mut messages = removals(table, &whole)?;
    for bucket in buckets {
        let mut units = removal.units_of(bucket)?;
        units.retain(|unit| unit.files.iter().any(|file| holding.contains(&file.meta.file_name)));
        out_of_line(removal.remove(bucket, units, &mut messages)).await?;
    }
    let intent = if table.kind() == TableKind::Append { Transaction::ReplaceAppended } else { Transaction::Replace };
    editor.commit(table, &messages, intent).await.map(|_| Some(()))
}
