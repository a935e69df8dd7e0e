//! Reads some columns of the rows that a predicate matches, and fetches as little else as it can.

mod bucket;
mod buckets;
mod files;

use std::rc::Rc;

use arrow_array::ArrayRef;

pub(crate) use self::bucket::{BucketScan, has_ties, visible_files};
pub(crate) use self::buckets::{BucketChoice, holds_in_partition};
pub(crate) use self::files::may_match;
use crate::error::Result;
use crate::io::{Io, Phase};
use crate::memory::MemoryBudget;
use crate::predicate::Predicate;
use crate::spec::schema::Schema;
use crate::table::state::TableState;

/// What a read asks for.
#[derive(Clone)]
pub(crate) struct Scan {
    /// The positions of the columns, in the order in which they are wanted.
    pub(crate) columns: Vec<usize>,
    pub(crate) predicate: Option<Rc<Predicate>>,
    pub(crate) limit: Option<u64>,
}

impl Scan {
    pub(crate) fn all(schema: &Schema) -> Self {
        Self { columns: (0..schema.fields.len()).collect(), predicate: None, limit: None }
    }

    /// Hands the columns of each batch to `send`: bucket after bucket, in key order or else in the order of writing.
    pub(crate) async fn run(
        &self,
        io: &Io,
        table: &TableState,
        memory: &MemoryBudget,
        mut send: impl AsyncFnMut(Vec<ArrayRef>) -> Result<()>,
    ) -> Result<()> {
        let buckets = BucketChoice::new(table, self.predicate.as_deref()).among(table.real_buckets());
        let files = buckets.iter().flat_map(|bucket| visible_files(table, bucket));
        io.begin(Phase::Read, files.map(|file| file.meta.row_count).sum());
        let mut wanted = self.limit.unwrap_or(u64::MAX);
        for bucket in buckets {
            let mut rows = BucketScan::new(io, memory, table, bucket, visible_files(table, bucket), self);
            while wanted > 0
                && let Some(records) = rows.next().await?
            {
                let count = wanted.min(records.len() as u64);
                wanted -= count;
                send(self.columns.iter().map(|at| records.columns[*at].slice(0, count as usize)).collect()).await?;
            }
        }
        Ok(())
    }
}
