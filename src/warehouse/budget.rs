//! What a whole run may spend.

use std::cell::Cell;

use crate::error::{Result, ensure};
use crate::io::{Allowance, Io};

pub(super) struct Budget {
    pub(super) allowance: Allowance,
    /// What compactions may still read.
    bytes: Cell<Option<u64>>,
    pub(super) started_millis: i64,
}

impl Budget {
    /// From now on, `io` keeps to it.
    pub(super) fn begin(io: &Io, bytes: Option<u64>, requests: Option<u64>, millis: Option<u64>) -> Self {
        let started_millis = io.now_millis();
        let allowance =
            Allowance { requests, until_millis: millis.map(|most| started_millis.saturating_add_unsigned(most)) };
        io.allow(allowance);
        Self { allowance, bytes: Cell::new(bytes), started_millis }
    }

    pub(super) fn is_limited(&self) -> bool {
        self.allowance != Allowance::default() || self.bytes.get().is_some()
    }

    pub(super) fn bytes(&self) -> Option<u64> {
        self.bytes.get()
    }

    pub(super) fn spend_bytes(&self, bytes: u64) {
        self.bytes.set(self.bytes.get().map(|left| left.saturating_sub(bytes)));
    }

    pub(super) fn requests_left(&self, io: &Io) -> u64 {
        self.allowance.requests.map_or(u64::MAX, |most| most.saturating_sub(io.requests()))
    }

    /// A third of the requests and the time that are left.
    pub(super) fn third(&self, io: &Io) -> Allowance {
        Allowance {
            requests: self.allowance.requests.map(|_| io.requests() + self.requests_left(io) / 3),
            until_millis: self.allowance.until_millis.map(|end| io.now_millis() + (end - io.now_millis()) / 3),
        }
    }

    /// Fails if the run has been stopped, or cannot afford so many more requests.
    pub(super) fn ensure_left(&self, io: &Io, requests: u64) -> Result<()> {
        ensure!(!io.is_cancelled(), Aborted, "the run was stopped");
        ensure!(!io.is_past(self.allowance) && self.requests_left(io) >= requests, Aborted, "the budget is used up");
        Ok(())
    }
}
