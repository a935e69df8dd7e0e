//! What one snapshot changes: one half of each of some messages.

use crate::collections::{Map, Set};
use crate::message::{Change, CommitMessage, Increment};
use crate::spec::binary_row::BinaryRow;
use crate::spec::index_manifest::{DELETION_VECTORS, HASH_INDEX, IndexEntry, IndexFileMeta};
use crate::spec::manifest::{DataFileMeta, FileIdentity, FileKind, ManifestEntry};
use crate::table::{Bucket, TableState};

#[derive(Clone, Copy)]
pub(crate) struct Delta<'a> {
    pub(crate) messages: &'a [CommitMessage],
    pub(crate) change: Change,
}

impl<'a> Delta<'a> {
    /// The messages that have something in this half.
    pub(crate) fn parts(self) -> impl Iterator<Item = (&'a CommitMessage, &'a Increment)> {
        let parts = self.messages.iter().map(move |message| (message, message.increment(self.change)));
        parts.filter(|(_, increment)| !increment.is_empty())
    }

    pub(crate) fn increments(self) -> impl Iterator<Item = &'a Increment> {
        self.parts().map(|(_, increment)| increment)
    }

    /// The data files that are new, not just moved.
    pub(crate) fn written(self) -> impl Iterator<Item = &'a DataFileMeta> {
        self.increments().flat_map(Increment::written)
    }

    pub(crate) fn is_from_java(self) -> bool {
        self.parts().any(|(message, _)| message.from_java)
    }

    pub(crate) fn entries(self) -> Vec<ManifestEntry> {
        self.messages.iter().flat_map(|message| message.entries(self.change)).collect()
    }

    pub(crate) fn changelog_entries(self) -> Vec<ManifestEntry> {
        let of = |(message, part): (&'a CommitMessage, &'a Increment)| {
            part.changelog.iter().map(|file| message.entry(FileKind::Add, file))
        };
        self.parts().flat_map(of).collect()
    }

    /// Each bucket's files once it is applied.
    pub(crate) fn files_after(self, base: &'a TableState) -> Map<(&'a BinaryRow, i32), Vec<&'a DataFileMeta>> {
        let metas = |bucket: &'a Bucket| bucket.files.iter().map(|file| &file.meta).collect::<Vec<_>>();
        let mut buckets: Map<_, _> = base.buckets_by_id().into_iter().map(|(id, bucket)| (id, metas(bucket))).collect();
        for (message, increment) in self.parts() {
            let removed: Set<_> = increment.removed.iter().map(DataFileMeta::identity).collect();
            let files = buckets.entry(message.id()).or_default();
            files.retain(|file| !removed.contains(&file.identity()));
            files.extend(&increment.added);
        }
        buckets
    }

    /// The index files once it is applied; `None` if it changes none.
    pub(crate) fn indexes_after(self, base: &TableState) -> Option<Vec<IndexEntry>> {
        // A bucket has one index of these kinds, which an added one replaces.
        let is_single = |file: &IndexFileMeta| match &*file.index_type {
            DELETION_VECTORS => base.config().has_one_vector_file_per_bucket(),
            other => other == HASH_INDEX,
        };
        let mut removed = Set::default();
        let mut replaced = Set::default();
        let mut added = Vec::new();
        for (message, increment) in self.parts() {
            removed.extend(increment.removed_indexes.iter().map(|file| &file.file_name));
            for file in &increment.added_indexes {
                replaced.extend(is_single(file).then_some((message.id(), &file.index_type)));
                added.push(IndexEntry {
                    partition: message.partition.clone(),
                    bucket: message.bucket,
                    file: file.clone(),
                });
            }
        }
        // Java replaces its own outdated indexes, and would miss them.
        let own_removals =
            self.parts().filter(|(message, _)| !message.from_java).flat_map(|(_, increment)| &increment.removed);
        let going: Set<&[u8]> = own_removals.map(|file| file.file_name.as_bytes()).collect();
        let is_outdated = |entry: &&IndexEntry| {
            entry.file.covered_files().is_some_and(|names| names.iter().any(|name| going.contains(name)))
        };
        removed.extend(base.indexes.iter().filter(is_outdated).map(|entry| &entry.file.file_name));
        let stays = |entry: &&IndexEntry| {
            !removed.contains(&entry.file.file_name)
                && !replaced.contains(&((&entry.partition, entry.bucket), &entry.file.index_type))
        };
        (removed.len() + added.len() > 0).then(|| base.indexes.iter().filter(stays).cloned().chain(added).collect())
    }

    /// Whether [`is_applied`](Self::is_applied) shows that it has had its effect on the rows. The files of an edit that adds
    /// none may instead have been taken by a compaction, which kept their rows. A compaction has no effect to miss.
    pub(crate) fn is_proven_by_files(self) -> bool {
        let adds_any = self.increments().any(|part| !part.added.is_empty() || !part.added_indexes.is_empty());
        adds_any || self.change != Change::Append
    }

    /// Whether the table holds its new files and none of its old ones.
    pub(crate) fn is_applied(self, latest: &TableState) -> bool {
        let buckets = latest.buckets_by_id();
        let indexes: Set<&String> = latest.indexes.iter().map(|entry| &entry.file.file_name).collect();
        self.parts().all(|(message, increment)| {
            let live = identities(buckets.get(&message.id()).copied());
            let is_live = |file: &DataFileMeta| live.contains(&file.identity());
            let is_indexed = |file: &IndexFileMeta| indexes.contains(&file.file_name);
            increment.added.iter().all(is_live)
                && increment.added_indexes.iter().all(is_indexed)
                && !increment.removed.iter().any(is_live)
                && !increment.removed_indexes.iter().any(is_indexed)
        })
    }
}

pub(crate) fn identities(bucket: Option<&Bucket>) -> Set<FileIdentity<'_>> {
    bucket.iter().flat_map(|bucket| &bucket.files).map(|file| file.meta.identity()).collect()
}
