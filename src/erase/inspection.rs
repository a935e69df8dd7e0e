//! Tells whether one stored file holds a copy of the rows. Statistics are not trusted: each data file is read, once.

use std::cell::RefCell;
use std::rc::Rc;

use serde_json::Value;

use crate::collections::{Arrange, Map, Set};
use crate::column::datum_at;
use crate::datafile::ReadContext;
use crate::edit::{Editor, KeySet, StoredRows, Unwanted};
use crate::error::Result;
use crate::history::{Branch, Sizes};
use crate::io::{Phase, out_of_line, try_join};
use crate::predicate::{Condition, Predicate};
use crate::scan::{BucketChoice, BucketScan, Scan, holds_in_partition};
use crate::spec::binary_row::BinaryRow;
use crate::spec::cast::Cast;
use crate::spec::datum::Datum;
use crate::spec::manifest::{DataFileMeta, ManifestEntry};
use crate::spec::paths::file_name;
use crate::spec::schema::Schema;
use crate::spec::types::{Field, Kind, UNBOUNDED};
use crate::table::config::{TableKind, TableSchema};
use crate::table::evolution;
use crate::table::layout::partition_fields;
use crate::table::state::{Bucket, LiveFile, TableState};

const FILES_AT_ONCE: usize = 8;

/// The rows to erase. A copy is any stored record that matches, or that belongs to a row which matches now.
pub(super) struct Target {
    pub(super) predicate: Rc<Predicate>,
    pub(super) rows: u64,
    keys: Option<KeySet>,
    /// With data evolution, the rising ids of the rows.
    row_ids: Vec<i64>,
}

pub(super) struct Inspection<'a> {
    pub(super) editor: &'a Editor<'a>,
    /// The state in which the erasure began.
    pub(super) table: &'a TableState,
    pub(super) target: &'a Target,
    /// By name, whether each data file that has been read holds a copy. A file never changes.
    verdicts: RefCell<Map<String, bool>>,
    /// The names of all files that some version has been seen to name. No writer will commit one of them again.
    named: RefCell<Set<String>>,
    /// The folders of the buckets of partitions whose own values are to be erased.
    folders: RefCell<Set<String>>,
    /// Each set of a bucket's files that has been seen to fold into no matching row.
    pub(super) clean_folds: RefCell<Set<String>>,
}

impl Target {
    pub(super) async fn find(editor: &Editor<'_>, table: &TableState, predicate: Rc<Predicate>) -> Result<Self> {
        let Editor { io, memory, .. } = editor;
        io.begin(Phase::Read, 0);
        let buckets = BucketChoice::new(table, Some(&predicate)).among(table.real_buckets());
        if table.has_primary_key() {
            let mut keys = KeySet::new(&table.schema, memory);
            keys.add_matching(io, memory, table, &buckets, Some(&predicate)).await?;
            return Ok(Self { predicate, rows: keys.len() as u64, keys: Some(keys), row_ids: Vec::new() });
        }
        let scan = Scan { columns: Vec::new(), predicate: Some(predicate.clone()), limit: None };
        let mut rows = 0;
        let mut row_ids = Vec::new();
        let mut held = memory.reservation();
        for bucket in buckets {
            let mut matching = BucketScan::new(io, memory, table, bucket, bucket.files.iter().collect(), &scan);
            while let Some(records) = matching.next().await? {
                rows += records.len() as u64;
                if let Some(ids) =
                    records.columns.get(table.schema.fields.len()).filter(|_| table.kind() == TableKind::Evolution)
                {
                    held.grow(16 * records.len())?;
                    let ids = (0..records.len()).map(|row| datum_at(&Kind::BigInt, ids, row));
                    row_ids.extend(ids.filter_map(|id| if let Datum::Int(id) = id { Some(id) } else { None }));
                }
            }
        }
        row_ids.arrange_by(Ord::cmp);
        Ok(Self { predicate, rows, keys: None, row_ids })
    }
}

impl<'a> Inspection<'a> {
    pub(super) fn new(editor: &'a Editor<'a>, table: &'a TableState, target: &'a Target) -> Self {
        let (verdicts, named, folders, clean_folds) = Default::default();
        Self { editor, table, target, verdicts, named, folders, clean_folds }
    }

    pub(super) fn files_scanned(&self) -> u64 {
        self.verdicts.borrow().len() as u64
    }

    pub(super) fn holders_among(&self, names: &Set<String>) -> u64 {
        self.verdicts.borrow().iter().filter(|(name, holds)| **holds && names.contains(*name)).count() as u64
    }

    pub(super) fn remember_named(&self, names: &Set<String>) {
        self.named.borrow_mut().extend(names.iter().cloned());
    }

    pub(super) fn was_named(&self, path: &str) -> bool {
        self.named.borrow().contains(file_name(path))
    }

    /// A state under which a branch's files read as the columns that the predicate is tied to.
    pub(super) fn view_of(&self, branch: &Branch) -> TableState {
        // No file has this id, so each is read under the branch's own schema of its id.
        let mut schema = Schema { id: -1, ..Schema::clone(&self.table.schema) };
        // Branches that have each added a column of one name have given it different ids.
        for (field, own) in schema.fields.iter_mut().filter_map(|field| {
            let own = branch.schema()?.fields.iter().find(|own| own.name == field.name)?;
            Some((field, own))
        }) {
            field.id = own.id;
        }
        let mut view = self.table.emptied();
        view.schema = TableSchema::new(schema);
        view.other_schemas = branch.schemas.clone();
        view.folders = branch.folders.clone();
        view
    }

    pub(super) fn is_erased_partition(&self, partition: &BinaryRow) -> bool {
        let schema = &self.table.schema;
        let predicate = &self.target.predicate;
        let values = partition.decode(&partition_fields(schema)).unwrap_or_default();
        !values.is_empty() && holds_in_partition(schema, predicate, &values, false)
    }

    /// Whether one of a manifest's entries names a file that holds a copy, or has kept values of one that is gone.
    pub(super) async fn entries_hold(&self, view: &TableState, entries: &[ManifestEntry]) -> Result<bool> {
        let mut located = Vec::new();
        for ManifestEntry { partition, bucket: number, total_buckets, file, .. } in entries {
            let bucket = Bucket {
                partition: partition.clone(),
                partition_values: partition.decode(&partition_fields(&view.schema))?,
                number: *number,
                directory: view.layout().directory(partition, *number)?,
                files: vec![LiveFile::without_keys(file.clone(), *total_buckets, 0)],
            };
            located.push((bucket.path_of(file), bucket));
        }
        let is_unread = |(path, _): &&(String, _)| !self.verdicts.borrow().contains_key(file_name(path));
        let (unread, mut sizes): (Vec<&str>, _) =
            (located.iter().filter(is_unread).map(|(path, _)| &**path).collect(), Sizes::default());
        sizes.fetch(self.editor.io, &unread).await?;
        let mut holds = false;
        for some in located.chunks(FILES_AT_ONCE) {
            let verdicts = try_join(some.iter().map(|(path, bucket)| async {
                if self.is_erased_partition(&bucket.partition) {
                    self.folders.borrow_mut().insert(bucket.directory.clone());
                    return Ok(true);
                }
                let is_gone = !self.verdicts.borrow().contains_key(file_name(path)) && sizes.of(path)?.is_none();
                let file = &bucket.files[0];
                if is_gone {
                    self.bounds_match(view, bucket, &file.meta)
                } else {
                    self.file_holds(view, bucket, file).await
                }
            }));
            holds |= verdicts.await?.contains(&true);
        }
        Ok(holds)
    }

    pub(super) async fn file_holds(&self, table: &TableState, bucket: &Bucket, file: &LiveFile) -> Result<bool> {
        if let Some(known) = self.verdict_on(&file.meta.file_name) {
            return Ok(known);
        }
        let ids = &self.target.row_ids;
        let has_row = file
            .meta
            .row_ids()
            .is_some_and(|(first, end)| ids.get(ids.partition_point(|id| *id < first)).is_some_and(|id| *id < end));
        let holds = has_row || out_of_line(self.search(table, bucket, file)).await?;
        self.record(&file.meta.file_name, holds);
        Ok(holds)
    }

    pub(super) fn verdict_on(&self, name: &str) -> Option<bool> {
        self.verdicts.borrow().get(name).copied()
    }

    pub(super) fn record(&self, name: &str, holds: bool) {
        self.verdicts.borrow_mut().insert(name.into(), holds);
    }

    pub(super) async fn search(&self, table: &TableState, bucket: &Bucket, file: &LiveFile) -> Result<bool> {
        let (Editor { io, memory, .. }, schema) = (self.editor, &table.schema);
        let unwanted = Unwanted { predicate: Some(&self.target.predicate), keys: self.target.keys.as_ref() };
        // With data evolution a file holds only some columns, and says nothing of the others.
        let sources = evolution::sources(table.schema_of(&file.meta)?, schema)?;
        let is_elsewhere = |position: usize| match (&sources[position], &file.meta.write_cols) {
            (Some((stored, _)), Some(written)) => {
                !written.contains(&stored.name) && !schema.partition_keys.contains(&stored.name)
            }
            (None, _) => table.kind() == TableKind::Evolution,
            (Some(_), None) => false,
        };
        let mut pushdown = unwanted.pushdown(schema, false);
        pushdown.columns.retain(|position| !is_elsewhere(*position));
        let context = ReadContext::new(io, memory, FILES_AT_ONCE).narrowed(pushdown);
        let mut rows = StoredRows::of_file(&context, table, bucket, file).await?;
        while let Some((_, records)) = rows.next().await? {
            let matches = |row| {
                self.target.predicate.evaluate(&mut |_, &Condition { position, ref test }| {
                    !is_elsewhere(position)
                        && test.holds(&datum_at(schema.fields[position].kind(), &records.columns[position], row))
                })
            };
            if (0..records.len())
                .any(|row| matches(row) || Unwanted { predicate: None, ..unwanted }.includes(schema, &records, row))
            {
                return Ok(true);
            }
            io.advance(records.len());
            io.checkpoint().await?;
        }
        Ok(false)
    }

    /// Whether the bounds in a file's entry are values that match.
    fn bounds_match(&self, view: &TableState, bucket: &Bucket, file: &DataFileMeta) -> Result<bool> {
        let stored = view.schema_of(file)?;
        let key = stored.fields_at(&stored.key_positions());
        let partition = partition_fields(&view.schema);
        let keys: Vec<Vec<Datum>> =
            [&file.min_key, &file.max_key].iter().filter_map(|row| row.decode(&key).ok()).collect();
        Ok(self.values_match(&view.schema, &|field| {
            let own = stored.fields.iter().find(|own| own.id == field.id && own.kind() == field.kind());
            let mut values = Vec::from_iter(own.and_then(|own| file.bounds_of(stored, own)).into_iter().flatten());
            for (fields, row) in keys.iter().map(|row| (&key, row)).chain([(&partition, &bucket.partition_values)]) {
                values.extend(
                    fields.iter().zip(row).filter(|(own, _)| own.id == field.id).map(|(_, value)| value.clone()),
                );
            }
            values
        }))
    }

    /// Whether the output of ANALYZE has values that match as a column's least or greatest.
    pub(super) async fn statistics_hold(&self, path: &str) -> Result<bool> {
        let bytes = self.editor.io.try_get(path).await?.unwrap_or_default();
        let json: Value = serde_json::from_slice(&bytes).unwrap_or_default();
        let columns = json["colStats"].as_object().into_iter().flat_map(|columns| columns.values());
        Ok(self.values_match(&self.table.schema, &|field| {
            let texts = columns
                .clone()
                .filter(|column| column["colId"] == field.id)
                .flat_map(|column| [&column["min"], &column["max"]]);
            let cast = |text: &str| {
                Cast::between(&Kind::VarChar(UNBOUNDED), field.kind())?
                    .apply(Datum::Bytes(text.into()), &self.table.jvm.or_usual())
            };
            texts.filter_map(|text| cast(text.as_str()?).ok()).collect()
        }))
    }

    /// Whether the predicate holds for some choice among the values that are known of each column.
    fn values_match(&self, schema: &Schema, values_of: &dyn Fn(&Field) -> Vec<Datum>) -> bool {
        self.target.predicate.evaluate(&mut |_, Condition { position, test }| {
            values_of(&schema.fields[*position]).iter().any(|value| !value.is_null() && test.holds(value))
        })
    }

    /// A partition's folder bears its values.
    pub(super) async fn remove_empty_folders(&self) -> Result<()> {
        let io = self.editor.io;
        let levels = 1 + self.table.schema.partition_keys.len();
        for bucket in self.folders.take() {
            for folder in std::iter::successors(Some(&*bucket), |folder| Some(folder.rsplit_once('/')?.0)).take(levels)
            {
                if io.list(folder).await?.is_empty() {
                    io.delete_folder(folder).await?;
                }
            }
        }
        Ok(())
    }
}
