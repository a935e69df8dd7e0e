//! Record-level expiry: compactions drop the records whose time is too long ago. Readers do not.

use super::{TableState, evolution};
use crate::error::Result;
use crate::spec::datum::{Datum, NANOS_PER_MILLI};
use crate::spec::manifest::DataFileMeta;

/// From here on, a BIGINT counts milliseconds rather than seconds.
const LEAST_MILLIS: i64 = 1_000_000_000_000;

#[derive(Debug, Clone, Copy)]
pub(crate) struct RecordExpiry {
    /// Of the time's column.
    pub(crate) position: usize,
    /// The earliest time that is kept, in seconds since 1970.
    earliest: i64,
}

impl RecordExpiry {
    /// `None` if records never expire.
    pub(crate) fn of(table: &TableState) -> Result<Option<Self>> {
        Ok(table.config().rows.expiry.get()?.map(|rule| Self {
            position: rule.position,
            earliest: (table.now_millis / 1000).saturating_sub_unsigned(rule.millis / 1000),
        }))
    }

    /// A null never expires.
    pub(crate) fn has_passed(self, time: &Datum) -> bool {
        match *time {
            Datum::Int(millis @ LEAST_MILLIS..) => millis / 1000 < self.earliest,
            Datum::Int(seconds) => seconds < self.earliest,
            Datum::Timestamp(nanos) => nanos.div_euclid(NANOS_PER_MILLI) / 1000 < self.earliest.into(),
            _ => false,
        }
    }

    /// Whether the file's statistics show an expired record. As in Java, a file without them holds none.
    pub(crate) fn shows_in(self, table: &TableState, file: &DataFileMeta) -> Result<bool> {
        let stored = table.schema_of(file)?;
        let Some((column, cast)) = evolution::sources(stored, &table.schema)?.swap_remove(self.position) else {
            return Ok(false);
        };
        let least = file.bounds_of(stored, column).map(|[least, _]| cast.apply(least, &table.jvm));
        Ok(least.is_some_and(|time| time.is_ok_and(|time| self.has_passed(&time))))
    }
}
