//! How much the files of a bucket overlap in the columns that a task orders them by.

use serde::{Deserialize, Serialize};

use super::BucketTask;
use crate::collections::Arrange;
use crate::error::Result;
use crate::spec::datum::Datum;
use crate::spec::types::Field;
use crate::table::{LiveFile, TableState};

/// The chance that two of n files on a curve through d columns overlap in one of them is about this over the d-th root of n.
const CURVE_SPREAD: f64 = 2.0;

/// With how many other files of its bucket a file shares values of a column, on average. A filter opens about as many.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct Overlap {
    /// The column's name.
    pub column: String,
    /// By the files' statistics. A file without any overlaps all others.
    pub before: f64,
    /// What is likely, if the column has many distinct values and does not depend on the others.
    pub after: f64,
}

/// Empty if the task keeps the rows' order.
pub(super) fn overlaps(table: &TableState, task: &BucketTask, files_after: u64) -> Result<Vec<Overlap>> {
    let Some(order) = &task.order else { return Ok(Vec::new()) };
    let all = Vec::from_iter(&task.bucket.files);
    let staying = task.not_rewritten();
    let old = staying.len() as f64;
    let groups = task.rewrites.len() as f64;
    let new = (files_after as f64 - old).max(0.0);
    let describe = |(index, position): (usize, usize)| {
        let field = &table.schema.fields[position];
        // Each of these is the chance that two files overlap.
        let within_group = match (order.clusters && order.columns.len() > 1, index) {
            (true, _) => (CURVE_SPREAD / root(new / groups, order.columns.len())).min(1.0),
            (false, 0) if new > groups => 0.0,
            (false, _) => 1.0,
        };
        let among_new = 1.0 - (1.0 - within_group) / groups;
        let among_old = chance_of_overlap(table, &staying, field);
        let across = 1.0 - ((1.0 - among_new) * (1.0 - among_old)).sqrt();
        let pairs = new * (new - 1.0) * among_new + old * (old - 1.0) * among_old + 2.0 * new * old * across;
        Overlap {
            column: field.name.clone(),
            before: in_tenths(chance_of_overlap(table, &all, field) * (all.len() as f64 - 1.0)),
            after: in_tenths(pairs / (new + old).max(1.0)),
        }
    };
    Ok(order.positions_in(table)?.into_iter().enumerate().map(describe).collect())
}

/// The share of pairs of these files whose ranges overlap.
fn chance_of_overlap(table: &TableState, files: &[&LiveFile], field: &Field) -> f64 {
    let bounds = |file: &&LiveFile| {
        let stored = table.schema_of(&file.meta).ok()?;
        let column = stored.fields.iter().find(|own| own.id == field.id && own.kind() == field.kind())?;
        file.meta.bounds_of(stored, column).filter(|[min, max]| !min.is_null() && !max.is_null())
    };
    let mut ranges: Vec<[Datum; 2]> = files.iter().filter_map(bounds).collect();
    ranges.arrange_by(|a, b| a[0].cmp(&b[0]));
    let wholly_above = |[_, max]: &[Datum; 2]| (ranges.len() - ranges.partition_point(|[min, _]| min <= max)) as f64;
    let pairs = files.len() as f64 * (files.len() as f64 - 1.0) / 2.0;
    1.0 - ranges.iter().map(wholly_above).sum::<f64>() / pairs.max(1.0)
}

fn root(value: f64, degree: usize) -> f64 {
    value.max(1.0).powf(1.0 / degree as f64)
}

fn in_tenths(figure: f64) -> f64 {
    (figure * 10.0).round().abs() / 10.0
}
