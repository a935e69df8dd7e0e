//! Timestamps, as Java reads them in the time zone that it wrote them in.

use super::footer::Stripe;
use super::runs::Runs;
use crate::datafile::stored::too_large;
use crate::error::{Result, ensure, error};
use crate::spec::orc::structure::{EPOCH_SECONDS, nanos_of};
use crate::spec::zone::Zone;

const NANOS_PER_SECOND: i64 = 1_000_000_000;
/// 1582-10-15, in days since 1970.
const FIRST_GREGORIAN_DAY: i64 = -141_427;

pub(super) struct Times {
    seconds: Runs,
    nanos: Runs,
    epoch: i64,
    /// Turns an instant into the value that was written.
    zone: Zone,
    is_proleptic: bool,
}

impl Times {
    pub(super) fn new(stripe: &Stripe, seconds: Runs, nanos: Runs, is_instant: bool, is_zoned: bool) -> Result<Self> {
        let is_exact = is_instant && is_zoned && !stripe.has_legacy_instants;
        let zone = match &*stripe.own.writer_zone {
            _ if is_exact => Zone::utc(),
            "" => stripe.assumed_zone.zone()?,
            name => Zone::named(name)?
                .ok_or_else(|| error!(Unsupported, "the time zone {name:?} that it was written in is not supported"))?,
        };
        let epoch = EPOCH_SECONDS - if is_instant { 0 } else { zone.sql_offset_at(EPOCH_SECONDS) };
        Ok(Self { seconds, nanos, epoch, zone, is_proleptic: stripe.file.is_proleptic })
    }

    /// The next timestamps, in nanoseconds since 1970.
    pub(super) async fn take(&mut self, count: usize) -> Result<Vec<i128>> {
        let seconds = self.seconds.take(count).await?;
        let nanos = self.nanos.take(count).await?;
        seconds.into_iter().zip(nanos).map(|(seconds, nanos)| self.join(seconds, nanos)).collect()
    }

    fn join(&self, seconds: i64, stored_nanos: i64) -> Result<i128> {
        let (nanos, seconds) = nanos_of(stored_nanos)
            .zip(seconds.checked_add(self.epoch).filter(|s| *s > i64::MIN))
            .ok_or_else(too_large)?;
        // Writers round milliseconds towards 1970.
        let seconds = seconds - i64::from(seconds < 0 && nanos >= 1_000_000);
        if self.is_proleptic {
            ensure_gregorian(seconds.div_euclid(86_400))?;
        }
        let local = i128::from(seconds) + i128::from(self.zone.sql_offset_at(seconds));
        Ok(local * i128::from(NANOS_PER_SECOND) + i128::from(nanos))
    }
}

/// What Java makes of an earlier day in a proleptic file depends on how its reader is set up.
pub(super) fn ensure_gregorian(day: i64) -> Result<()> {
    ensure!(
        day >= FIRST_GREGORIAN_DAY,
        Unsupported,
        "days before 1582-10-15 in a proleptic ORC file are not supported"
    );
    Ok(())
}
