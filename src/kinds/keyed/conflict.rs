//! A commit must leave each level one sorted run, with newer records above older ones.

use itertools::Itertools;

use crate::collections::Arranged;
use crate::collections::Set;
use crate::commit::{Delta, conflict};
use crate::error::Result;
use crate::message::Increment;
use crate::spec::manifest::DataFileMeta;
use crate::table::sections::sections;
use crate::table::{Bucket, LiveFile, TableState};

pub(crate) fn ensure_applies(latest: &TableState, delta: Delta) -> Result<()> {
    let buckets = latest.buckets_by_id();
    for (message, increment) in delta.parts() {
        let directory = latest.directory_of(&message.partition, message.bucket)?;
        ensure_levels_hold(latest, buckets.get(&message.id()).copied(), increment, &directory)?;
    }
    Ok(())
}

fn ensure_levels_hold(
    latest: &TableState,
    bucket: Option<&Bucket>,
    increment: &Increment,
    directory: &str,
) -> Result<()> {
    let key_fields = latest.schema.fields_at(&latest.schema.key_positions());
    let raised = increment.added.iter().filter(|file| file.level > 0);
    let raised: Vec<LiveFile> =
        raised.map(|file| LiveFile::new(file.clone(), 0, 0, &key_fields)).collect::<Result<_>>()?;
    let removed: Set<_> = increment.removed.iter().map(DataFileMeta::identity).collect();
    let (gone, staying): (Vec<&LiveFile>, Vec<&LiveFile>) =
        bucket.iter().flat_map(|bucket| &bucket.files).partition(|file| removed.contains(&file.meta.identity()));
    for level in raised.iter().map(|file| file.meta.level).arranged().dedup().collect_vec() {
        let at_level = sections(staying.iter().copied().chain(&raised).filter(|file| file.meta.level == level));
        if let Some([a, b, ..]) = at_level.iter().map(Vec::as_slice).find(|files| files.len() > 1) {
            let a = &a.meta.file_name;
            let b = &b.meta.file_name;
            return conflict(format!("{a} and {b} would overlap at level {level} of {directory}"));
        }
        // Java misses this one: newer rows would pass under older ones.
        for passed in staying.iter().filter(|file| (1..level).contains(&file.meta.level)) {
            if gone
                .iter()
                .any(|file| file.meta.level < passed.meta.level && file.overlaps(&passed.min_key, &passed.max_key))
            {
                let name = &passed.meta.file_name;
                let level = passed.meta.level;
                return conflict(format!("another writer has put {directory}/{name} at level {level}"));
            }
        }
    }
    Ok(())
}
