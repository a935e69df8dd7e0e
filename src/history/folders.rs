//! Looks for the folders of all the partitions that a branch's snapshots and tags hold.

use super::{Branch, Manifests, ReplayCursor, Root};
use crate::error::Result;
use crate::table::folders::{PartitionFolders, Witnesses};

pub(super) async fn find_folders(branch: &Branch) -> Result<PartitionFolders> {
    let Some(schema) = branch.schema().filter(|schema| PartitionFolders::depend_on_jvm(schema)) else {
        return Ok(PartitionFolders::default());
    };
    let mut manifests = Manifests::default();
    let mut replay = ReplayCursor::default();
    let mut witnesses = Witnesses::default();
    let roots: Vec<&Root> = branch.roots.iter().collect();
    for window in roots.chunks(Manifests::ROOTS_AT_ONCE) {
        manifests.load(&branch.io, window).await?;
        for root in window {
            let touched = replay.move_to(&manifests.contents(root).certain_manifests());
            for entry in touched.keys().filter_map(|entry| replay.retained(entry)) {
                witnesses.add(&entry.partition, entry.bucket, &entry.file);
            }
        }
    }
    PartitionFolders::find(&branch.io, schema, witnesses).await
}
