//! Finds the consumers that have stopped reading.

use crate::error::Result;
use crate::io::Io;
use crate::spec::paths::{self, CONSUMER_FOLDER};
use crate::spec::zone::Zone;
use crate::table::horizon::Horizon;

/// The names of those whose files were last written more than `age` ago. One whose time the store does not tell stays.
pub(super) async fn stale_consumers(io: &Io, age: i64, horizon: &Horizon) -> Result<Vec<String>> {
    // Java compares on its wall clock, which matters where the clocks have been changed since.
    let zone = io.jvm().zone.unwrap_or_else(Zone::utc);
    let is_stale = |written| horizon.has_passed_in(&zone, zone.local_millis(written), age);
    let entries = io.list(CONSUMER_FOLDER).await?.into_iter();
    let stale = entries.filter(|entry| !entry.is_directory && entry.modified_millis.is_some_and(is_stale));
    Ok(stale.filter_map(|entry| paths::without_prefix(CONSUMER_FOLDER, &entry.name).map(Into::into)).collect())
}
