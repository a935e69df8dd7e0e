//! Refuses keys that Java would read twice because ORC changes them in its files and Parquet does not in ours.

use super::route::Routes;
use crate::column::Records;
use crate::datafile::orc_text::{KeyForm, asks_for_orc, changed_range, is_orc};
use crate::error::{Error, Result, error};
use crate::format::datum::Datum;
use crate::table::{Bucket, LiveFile, TableState};

pub(super) struct OrcKeys<'a> {
    table: &'a TableState,
    form: KeyForm,
    /// The files whose manifest entries show that ORC changed keys, each with its range as read.
    changed: Vec<(&'a Bucket, &'a LiveFile, [Vec<Datum>; 2])>,
}

impl<'a> OrcKeys<'a> {
    /// `None` for a table without ORC, or whose keys ORC leaves alone.
    pub(super) fn of(table: &'a TableState) -> Option<Self> {
        let form = KeyForm::of(&table.schema).filter(|_| asks_for_orc(table.options()) || table.files().any(is_orc))?;
        let files = table.buckets.iter().flat_map(|bucket| bucket.files.iter().map(move |file| (bucket, file)));
        let changed = files.filter_map(|(bucket, file)| Some((bucket, file, changed_range(table, file)?))).collect();
        Some(Self { table, form, changed })
    }

    pub(super) fn check(&self, records: &Records, routes: &Routes) -> Result<()> {
        let (fields, positions) = (&self.table.schema.fields, self.table.schema.key_positions());
        for ((partition, number), rows) in routes {
            let changed: Vec<_> = self.changed.iter().filter(|(bucket, ..)| bucket.partition == *partition).collect();
            for key in rows.iter().map(|row| records.values_at(fields, &positions, *row)) {
                if self.form.as_read(&key) != key {
                    return Err(refusal("ends in blanks, which the table's ORC files drop"));
                }
                // Its older record would be in another bucket, or in a file that Java does not merge with the new one.
                let is_parted = changed.iter().any(|(bucket, file, [first, last])| {
                    (*first <= key && key <= *last) && (bucket.number != *number || key < file.min_key)
                });
                if is_parted && self.form.may_have_changed(&key) {
                    return Err(refusal("may be one that the table's ORC files have trimmed or cut"));
                }
            }
        }
        Ok(())
    }
}

fn refusal(problem: &str) -> Error {
    error!(Unsupported, "a primary key {problem}, so Java could read it twice")
        .with_hint("Write such rows with Java, spelled as they were first written. lithify writes only Parquet.")
}
