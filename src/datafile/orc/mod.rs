//! Reads an ORC file in batches while holding one compressed chunk of each stream, whatever the size of a stripe.

mod assumed_zone;
mod column;
mod footer;
mod runs;
mod stream;
mod strings;
mod times;

use std::rc::Rc;

use arrow_array::ArrayRef;

pub(super) use self::assumed_zone::AssumedZone;
use self::column::Column;
use self::footer::{Stripe, read_footer};
use super::ReadContext;
use super::window::Source;
use crate::column::bytes_of;
use crate::error::Result;
use crate::spec::orc::structure::Footer;
use crate::spec::types::Field;

/// The first batch is small, since the size of nested values is known only once some have been read.
const FIRST_BATCH_ROWS: usize = 16;

pub(super) struct OrcReader {
    source: Rc<Source>,
    footer: Footer,
    fields: Vec<Field>,
    assumed_zone: AssumedZone,
    /// Whether the instants of the current stripe are read in `assumed_zone`.
    assumes_zone: bool,
    has_legacy_instants: bool,
    columns: Vec<Column>,
    next_stripe: usize,
    rows_left_in_stripe: u64,
    batch_rows: usize,
}

impl OrcReader {
    /// With `has_legacy_instants`, instants are stored as if they were local times.
    pub(super) async fn open(
        context: &ReadContext,
        path: &str,
        size: u64,
        fields: Vec<Field>,
        assumed_zone: AssumedZone,
        has_legacy_instants: bool,
    ) -> Result<Self> {
        let source = Rc::new(Source::open(context, path, size).await?);
        let footer = read_footer(&source).await?;
        let columns = Vec::new();
        let batch_rows = FIRST_BATCH_ROWS;
        Ok(Self {
            source,
            footer,
            fields,
            assumed_zone,
            assumes_zone: false,
            has_legacy_instants,
            columns,
            next_stripe: 0,
            rows_left_in_stripe: 0,
            batch_rows,
        })
    }

    pub(super) fn row_count(&self) -> u64 {
        self.footer.stripes.iter().fold(0, |sum, stripe| sum.saturating_add(stripe.rows))
    }

    pub(super) async fn next_batch(&mut self) -> Result<Option<(usize, Vec<ArrayRef>)>> {
        while self.rows_left_in_stripe == 0 {
            self.columns.clear();
            let Some(info) = self.footer.stripes.get(self.next_stripe) else { return Ok(None) };
            let stripe =
                Stripe::read(&self.source, &self.footer, info, &self.assumed_zone, self.has_legacy_instants).await?;
            self.assumes_zone = self.has_legacy_instants && stripe.own.writer_zone.is_empty();
            self.columns = Column::of_struct(&stripe, 0, &self.fields)?;
            self.next_stripe += 1;
            self.rows_left_in_stripe = info.rows;
        }
        let context = &self.source.context;
        let mut rows = self.rows_left_in_stripe.min(self.batch_rows as u64) as usize;
        for (column, field) in self.columns.iter_mut().zip(&self.fields) {
            let within = column.rows_within(rows, context.bytes_per_file).await;
            rows = within.map_err(|cause| cause.in_column(&field.name))?;
        }
        self.rows_left_in_stripe -= rows as u64;
        let mut arrays = Vec::with_capacity(self.columns.len());
        let mut memory = context.memory.reservation();
        for (column, field) in self.columns.iter_mut().zip(&self.fields) {
            arrays.push(column.read(rows, None, &mut memory).await.map_err(|cause| cause.in_column(&field.name))?);
        }
        if self.assumes_zone {
            self.assumed_zone.ensure_borne_out(&self.fields, &arrays)?;
        }
        let row_bytes = arrays.iter().map(|array| bytes_of(array)).sum::<usize>().div_ceil(rows);
        self.batch_rows =
            (context.bytes_per_file / row_bytes.max(1)).clamp(1, context.memory.batch_rows).min(16 * rows);
        Ok(Some((rows, arrays)))
    }
}
