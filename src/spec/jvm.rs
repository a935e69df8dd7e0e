//! What Paimon takes from the JVM that it runs on, and no table records.

use std::fmt::LowerExp;

use super::float_text::Jdk;
use super::zone::Zone;
use crate::error::{Error, Result, ensure, error};

/// What is known of the JVMs that write and read a table. A result that depends on anything else is refused.
#[derive(Debug, Clone, Default)]
pub(crate) struct Jvm {
    pub(crate) zone: Option<Zone>,
    pub(crate) jdk: Option<Jdk>,
}

impl Jvm {
    /// Parses the time zone and the JDK version that a user gave.
    pub(crate) fn named(time_zone: Option<&str>, jdk: Option<u32>) -> Result<Self> {
        let zone = |name| {
            let hint = "Name one as Java does, such as Asia/Shanghai, UTC or GMT+08:00.";
            Zone::named(name)?.ok_or_else(|| error!(InvalidInput, "there is no time zone {name:?}").with_hint(hint))
        };
        ensure!(jdk.is_none_or(|version| version >= 8), InvalidInput, "a JDK is named by its version, from 8 on");
        Ok(Self { zone: time_zone.map(zone).transpose()?, jdk: jdk.map(Jdk::of_version) })
    }

    /// Assumes UTC and a current JDK where they are unknown. Use it only for text that is shown or searched for, never
    /// for text that is stored.
    pub(crate) fn or_usual(&self) -> Self {
        Self { zone: Some(self.zone.clone().unwrap_or_else(Zone::utc)), jdk: Some(self.jdk.unwrap_or(Jdk::From19)) }
    }

    /// The time zone, or a refusal that says that `what` depends on it.
    pub(crate) fn zone_for(&self, what: &str) -> Result<&Zone> {
        self.zone.as_ref().ok_or_else(|| unknown_zone(what))
    }

    /// The result under the known JDK. If the JDK is unknown, all JDKs must give the same result.
    pub(crate) fn on_any_jdk<T: PartialEq>(&self, number: &dyn LowerExp, result: impl Fn(Jdk) -> T) -> Result<T> {
        if let Some(jdk) = self.jdk {
            return Ok(result(jdk));
        }
        let current = result(Jdk::From19);
        if current == result(Jdk::UpTo18) {
            return Ok(current);
        }
        Err(error!(Unsupported, "JDK 19 changed how Java spells {number:e}, and the table does not show its JDK")
            .with_hint("Give the version of the JDK that the table's jobs run on with --jdk (jdk), such as 17 or 21."))
    }
}

pub(crate) const ZONE_HINT: &str =
    "Give the time zone of the JVMs that write the table with --time-zone (timeZone), such as Asia/Shanghai or UTC.";

pub(crate) fn unknown_zone(what: &str) -> Error {
    error!(Unsupported, "{what} depends on the writers' time zone, and the table does not show that to be UTC")
        .with_hint(ZONE_HINT)
}
