//! What Java does to a row before it reaches the buffer: NOT NULL, defaults, `rowkind.field`, ignored kinds.

use crate::column::{Records, RowKind, RowRef, build, datum_at, gather};
use crate::error::{Result, ensure, error};
use crate::input::{Batch, row_kind};
use crate::merge::Merge;
use crate::spec::cast::Cast;
use crate::spec::datum::Datum;
use crate::spec::jvm::Jvm;
use crate::spec::types::{Field, Kind, UNBOUNDED};
use crate::table::TableSchema;

pub(super) struct Preparation<'a> {
    schema: &'a TableSchema,
    /// For each column; null if it has none.
    defaults: Vec<Datum>,
    kind_column: Option<usize>,
    ignored: Vec<RowKind>,
}

impl<'a> Preparation<'a> {
    pub(super) fn new(schema: &'a TableSchema, jvm: &Jvm) -> Result<Self> {
        let config = schema.config();
        let ignored = if config.rows.ignores_deletes.get()? {
            vec![RowKind::UpdateBefore, RowKind::Delete]
        } else if config.writing.ignores_update_before.get()? {
            vec![RowKind::UpdateBefore]
        } else {
            Vec::new()
        };
        let defaults = schema
            .fields
            .iter()
            .map(|field| default_of(field, jvm).map_err(|cause| cause.at("its default").in_column(&field.name)));
        Ok(Self {
            schema,
            defaults: defaults.collect::<Result<_>>()?,
            kind_column: config.writing.kind_column.get()?,
            ignored,
        })
    }

    pub(super) fn apply(&self, Batch { mut records, origin }: Batch, merge: &Merge) -> Result<Records> {
        let rows = records.len();
        for ((field, default), column) in self.schema.fields.iter().zip(&self.defaults).zip(&mut records.columns) {
            let Some(first_null) = column.nulls().and_then(|nulls| nulls.iter().position(|is_valid| !is_valid)) else {
                continue;
            };
            let is_key = self.schema.primary_keys.contains(&field.name);
            if is_key || !field.data_type.nullable {
                let cause = error!(
                    InvalidInput,
                    "it is {}, but has no value",
                    if is_key { "in the primary key" } else { "NOT NULL" }
                );
                return Err(origin.blame_row(first_null, cause.in_column(&field.name)));
            }
            if !default.is_null() {
                let filled: Vec<RowRef> =
                    (0..rows).map(|row| if column.is_null(row) { (1, 0) } else { (0, row) }).collect();
                *column = gather(&[&**column, &*build::repeated(field.kind(), default, 1)?], &filled)?;
            }
        }
        let mut kept: Vec<RowRef> = Vec::with_capacity(rows);
        let checks_adds = merge.checks_added_rows();
        for row in 0..rows {
            let admit = |records: &mut Records| {
                let is_kept = self.keeps(records, row)?;
                if is_kept && (checks_adds || records.kinds[row].is_retraction()) {
                    merge.ensure_accepts(records, row)?;
                }
                Ok(is_kept)
            };
            if admit(&mut records).map_err(|cause| origin.blame_row(row, cause))? {
                kept.push((0, row));
            }
        }
        if kept.len() == rows { Ok(records) } else { Records::gather(&[&records], &kept) }
    }

    /// Gives the row its kind, and says whether the table takes that kind.
    fn keeps(&self, records: &mut Records, row: usize) -> Result<bool> {
        if let Some(position) = self.kind_column {
            let field = &self.schema.fields[position];
            let named = row_kind(datum_at(field.kind(), &records.columns[position], row).bytes());
            let named = named.map_err(|cause| cause.in_column(&field.name))?;
            let given = std::mem::replace(&mut records.kinds[row], named);
            ensure!(
                given != RowKind::Delete || named.is_retraction() || self.ignored.contains(&given),
                InvalidInput,
                "this -D would have no effect: rowkind.field takes the kind from column {:?}",
                field.name
            );
        }
        let kind = records.kinds[row];
        if !kind.is_retraction() || self.ignored.contains(&kind) {
            return Ok(!kind.is_retraction());
        }
        ensure!(
            !self.schema.primary_keys.is_empty(),
            InvalidInput,
            "a table without a primary key takes no -D or -U rows"
        );
        Ok(true)
    }
}

fn default_of(field: &Field, jvm: &Jvm) -> Result<Datum> {
    let Some(text) = &field.default_value else { return Ok(Datum::Null) };
    let unquoted = text.strip_prefix('\'').and_then(|rest| rest.strip_suffix('\'')).unwrap_or(text);
    Cast::between(&Kind::VarChar(UNBOUNDED), field.kind())?.apply(Datum::Bytes(unquoted.into()), jvm)
}
