//! Refuses keys that Java would read twice because ORC changes them in its files and Parquet does not in ours.

use crate::column::{Records, build};
use crate::datafile::orc_text::{KeyForm, changed_range, is_orc, range_as_read};
use crate::error::{Error, Result, error};
use crate::spec::datum::Datum;
use crate::spec::types::Kind;
use crate::table::config::BucketMode;
use crate::table::{Bucket, LiveFile, TableState};
use crate::write::route::{Router, Routes};

pub(crate) struct OrcKeys<'a> {
    table: &'a TableState,
    form: KeyForm,
    /// Every file with its range as read, if the manifests show that ORC has changed some key. Otherwise none.
    suspects: Vec<(&'a Bucket, &'a LiveFile, [Vec<Datum>; 2])>,
    /// Whether a key of the full length may stand for a longer one too.
    may_have_cut_keys: bool,
}

impl<'a> OrcKeys<'a> {
    /// `None` for a table without ORC, or whose keys ORC leaves alone.
    pub(crate) fn of(table: &'a TableState, buckets: BucketMode) -> Option<Self> {
        let form =
            KeyForm::of(&table.schema).filter(|_| table.config().decoding.asks_for_orc || table.files().any(is_orc))?;
        let files = || table.real_buckets().flat_map(|bucket| bucket.files.iter().map(move |file| (bucket, file)));
        let has_changed_keys = files().any(|(_, file)| changed_range(table, file).is_some())
            || table.real_buckets().any(|bucket| lists_foreign_key(table, buckets, bucket) == Some(true));
        let suspects = files().filter(|_| has_changed_keys);
        let suspects = suspects.map(|(bucket, file)| (bucket, file, range_as_read(table, file))).collect();
        let has_no_char =
            table.schema.key_positions().iter().all(|at| !matches!(table.schema.fields[*at].kind(), Kind::Char(_)));
        let may_have_cut_keys =
            has_no_char || files().any(|(_, file)| form.is_too_long(&file.min_key) || form.is_too_long(&file.max_key));
        Some(Self { table, form, suspects, may_have_cut_keys })
    }

    pub(crate) fn check(&self, records: &Records, routes: &Routes) -> Result<()> {
        let fields = &self.table.schema.fields;
        let positions = self.table.schema.key_positions();
        for ((partition, number), rows) in routes {
            let suspects: Vec<_> = self.suspects.iter().filter(|(bucket, ..)| bucket.partition == *partition).collect();
            for key in rows.iter().map(|row| records.values_at(fields, &positions, *row)) {
                if self.form.as_read(&key) != key {
                    return Err(refusal("ends in blanks, which the table's ORC files drop"));
                }
                let is_ambiguous =
                    self.form.may_have_been_padded(&key) || self.may_have_cut_keys && self.form.may_have_changed(&key);
                // Its older record would be in another bucket, or in a file that Java does not merge with the new one.
                let is_parted_from = |(bucket, file, [first, last]): &&(&Bucket, &LiveFile, [Vec<Datum>; 2])| {
                    (*first <= key && key <= *last) && (bucket.number != *number || key < file.min_key)
                };
                if is_ambiguous && suspects.iter().any(is_parted_from) {
                    return Err(refusal("may be one that the table's ORC files have trimmed or cut"));
                }
            }
        }
        Ok(())
    }
}

/// Whether a file begins or ends with a key of another bucket, as it may once a compaction has stored changed keys.
fn lists_foreign_key(table: &TableState, buckets: BucketMode, bucket: &Bucket) -> Option<bool> {
    let schema = &table.schema;
    let count = buckets.fixed_count().filter(|count| *count > 1)?;
    let files = bucket.files.iter().filter(|file| file.total_buckets == count);
    let keys: Vec<&Vec<Datum>> = files.flat_map(|file| [&file.min_key, &file.max_key]).collect();
    let key_positions = schema.key_positions();
    let columns = schema.fields.iter().enumerate().map(|(position, field)| {
        match key_positions.iter().position(|at| *at == position) {
            Some(part) => build::from_datums(field.kind(), &Vec::from_iter(keys.iter().map(|key| &key[part]))),
            None => build::repeated(field.kind(), &Datum::Null, keys.len()),
        }
    });
    let records = Records::inserts(keys.len(), columns.collect::<Result<_>>().ok()?);
    Some(Router::new(schema, buckets).ok()?.route(&records).keys().any(|(_, number)| *number != bucket.number))
}

fn refusal(problem: &str) -> Error {
    error!(Unsupported, "a primary key {problem}, so Java could read it twice")
        .with_hint("Write such rows with Java, spelled as they were first written. lithify writes only Parquet.")
}
