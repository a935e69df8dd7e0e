//! The present, and the earliest later time at which a decision made now would come out otherwise.

use std::cell::Cell;

use crate::spec::calendar::MILLIS_PER_HOUR;
use crate::spec::zone::Zone;

/// No zone's clocks are further behind or ahead of UTC.
const MOST_HOURS_BEHIND: i64 = 12;
const MOST_HOURS_AHEAD: i64 = 14;

/// Every rule that depends on the time asks through this, so that an idle table need not be looked at before then.
pub(crate) struct Horizon {
    now_millis: i64,
    next_millis: Cell<i64>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Passed {
    Yes,
    No,
    /// It depends on a time zone that is not known.
    InSomeZones,
}

impl Horizon {
    pub(crate) fn at(now_millis: i64) -> Self {
        Self { now_millis, next_millis: Cell::new(i64::MAX) }
    }

    pub(crate) fn next_millis(&self) -> i64 {
        self.next_millis.get()
    }

    /// For a decision that changes at this instant.
    pub(crate) fn end_by(&self, millis: i64) {
        self.next_millis.set(self.next_millis.get().min(millis));
    }

    /// Whether more than `age` has passed since the instant `start`.
    pub(crate) fn has_passed(&self, start: i64, age: i64) -> bool {
        let end = start.saturating_add(age);
        if self.now_millis <= end {
            self.end_by(end);
        }
        self.now_millis > end
    }

    /// The same for a time on the wall clock of a zone.
    pub(crate) fn has_passed_in(&self, zone: &Zone, local_start: i64, age: i64) -> bool {
        self.has_passed(local_start.saturating_sub(zone.local_millis(self.now_millis) - self.now_millis), age)
    }

    /// The same where the zone may be unknown.
    pub(crate) fn has_passed_locally(&self, zone: Option<&Zone>, local_start: i64, age: i64) -> Passed {
        let at_offset = |hours: i64| self.has_passed(local_start.saturating_sub(hours * MILLIS_PER_HOUR), age);
        match zone {
            Some(zone) if self.has_passed_in(zone, local_start, age) => Passed::Yes,
            None if at_offset(-MOST_HOURS_BEHIND) => Passed::Yes,
            None if at_offset(MOST_HOURS_AHEAD) => Passed::InSomeZones,
            _ => Passed::No,
        }
    }

    /// The hour that a zone's clocks show.
    pub(crate) fn hour_in(&self, zone: &Zone) -> i64 {
        let hours = zone.local_millis(self.now_millis).div_euclid(MILLIS_PER_HOUR);
        self.end_by(zone.instant_millis((hours + 1) * MILLIS_PER_HOUR));
        hours.rem_euclid(24)
    }
}
