//! What `maintain` remembers of a table between runs, in a small file of the table's own folder.
//!
//! It only ever puts work off or orders it. So a record that is lost, stale or another run's costs time, and nothing else.

use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};

use serde::{Deserialize, Serialize};
use twox_hash::XxHash64;

use super::outline::Outline;
use crate::catalog::Catalog;
use crate::error::Result;
use crate::io::Io;
use crate::note::Note;
use crate::spec::paths::UPKEEP_RECORD;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct Record {
    /// When orphans were last looked for.
    pub(super) cleaned_millis: Option<i64>,
    /// When `partition.expiration-max-num` last held partitions back, by branch.
    pub(super) throttled_millis: BTreeMap<String, i64>,
    /// The start of the first run that found work here and has not finished it.
    pub(super) waiting_since_millis: Option<i64>,
    /// A larger compaction than this has outlasted a whole run.
    pub(super) most_bytes: Option<u64>,
    pub(super) rest: Option<Rest>,
}

/// Nothing is due before this time, unless the table changes.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Rest {
    pub(super) fingerprint: String,
    pub(super) until_millis: i64,
    /// What each run says of the table meanwhile.
    pub(super) notes: Vec<Note>,
}

impl Record {
    pub(super) async fn read(io: &Io, outline: &Outline) -> Result<Self> {
        let bytes = if outline.holds(UPKEEP_RECORD) { io.try_get(UPKEEP_RECORD).await? } else { None };
        Ok(bytes.and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default())
    }

    /// A failure is no error, since the next run only has more to read.
    pub(super) async fn write(&self, io: &Io) {
        if let Ok(json) = serde_json::to_vec_pretty(self) {
            drop(io.put(UPKEEP_RECORD, json.into()).await);
        }
    }
}

/// It changes with anything but the time that could change what is due.
pub(super) async fn fingerprint(io: &Io, outline: &Outline) -> Result<String> {
    let mut hasher = XxHash64::with_seed(0);
    let offset = io.jvm().zone.map(|zone| zone.local_millis(io.now_millis()) - io.now_millis());
    (env!("CARGO_PKG_VERSION"), offset).hash(&mut hasher);
    let mut sum = 0u64;
    for branch in &outline.branches {
        branch.io.branch().hash(&mut hasher);
        // A catalog may set options that no file shows.
        if let Catalog::Rest(table) = Catalog::of(&branch.io) {
            table.schema().await?.options.hash(&mut hasher);
        }
        // Listings come in any order.
        for entry in [&branch.snapshots, &branch.schemas, &branch.tags, &branch.consumers].into_iter().flatten() {
            let text = format!("{:?} {} {:?} {:?}", branch.io.branch(), entry.name, entry.bytes, entry.modified_millis);
            sum = sum.wrapping_add(XxHash64::oneshot(0, text.as_bytes()));
        }
    }
    Ok(format!("{:016x}", hasher.finish() ^ sum))
}
