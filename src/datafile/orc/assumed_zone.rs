//! By default Java stores an instant in ORC as a local time, in a file that need not name the zone. Such a file is
//! read in the zone of the table's writers, and its manifest's bounds show whether that is right.

use std::ops::RangeInclusive;

use arrow_array::ArrayRef;

use crate::column::datum_at;
use crate::error::{Result, error};
use crate::spec::calendar::NANOS_PER_SECOND;
use crate::spec::datum::Datum;
use crate::spec::jvm::{Jvm, ZONE_HINT, unknown_zone};
use crate::spec::manifest::DataFileMeta;
use crate::spec::schema::Schema;
use crate::spec::types::Field;
use crate::spec::zone::Zone;

pub(in crate::datafile) struct AssumedZone {
    zone: Option<Zone>,
    /// The manifest's bounds of each column of instants, with its position among the columns that are read.
    bounds: Vec<(usize, RangeInclusive<i128>)>,
}

impl AssumedZone {
    /// `stored` is the schema that the file was written in, and `fields` are the columns to read.
    pub(in crate::datafile) fn new(jvm: &Jvm, stored: &Schema, file: &DataFileMeta, fields: &[Field]) -> Self {
        let zoned = fields.iter().enumerate().filter(|(_, field)| field.kind().holds_instants());
        let bounded = |(position, field)| match file.bounds_of(stored, field)? {
            // Some writers keep bounds only to the millisecond.
            [Datum::Timestamp(min), Datum::Timestamp(max)] => {
                Some((position, min - NANOS_PER_SECOND..=max + NANOS_PER_SECOND))
            }
            _ => None,
        };
        let bounds: Vec<_> = zoned.filter_map(bounded).collect();
        Self { zone: jvm.zone.clone().or_else(|| (!bounds.is_empty()).then(Zone::utc)), bounds }
    }

    pub(super) fn zone(&self) -> Result<Zone> {
        self.zone.clone().ok_or_else(|| unknown_zone("the value of a timestamp in this ORC file"))
    }

    /// In a wrong zone, the least or the greatest value moves out of its bounds.
    pub(super) fn ensure_borne_out(&self, fields: &[Field], arrays: &[ArrayRef]) -> Result<()> {
        for (position, bounds) in &self.bounds {
            let field = &fields[*position];
            let array = &arrays[*position];
            let mut values = (0..array.len()).map(|row| datum_at(field.kind(), array, row));
            if values.any(|value| matches!(value, Datum::Timestamp(nanos) if !bounds.contains(&nanos))) {
                let cause = error!(Unsupported, "the manifest's bounds show that it was written in another time zone");
                return Err(cause.in_column(&field.name).with_hint(ZONE_HINT));
            }
        }
        Ok(())
    }
}
