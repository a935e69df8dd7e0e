//! Brings back the files of an earlier state, under new names.
//!
//! Java's expiry removes a file with the snapshot that deleted it, even if a later one has added it again. A tag would
//! prevent that only for as long as nobody deletes it or makes another. A copy is safe from every expiry.

use super::{Edited, Editor};
use crate::collections::{Map, Set};
use crate::commit::Transaction;
use crate::error::{Result, ensure, error};
use crate::history::Sizes;
use crate::io::compiled_once;
use crate::io::{Io, Phase, Upload, try_join};
use crate::message::{CommitMessage, Increment};
use crate::spec::binary_row::BinaryRow;
use crate::spec::index_manifest::{IndexEntry, IndexFileMeta};
use crate::spec::manifest::DataFileMeta;
use crate::spec::paths::name_of_copy;
use crate::table::config::NOT_FIXED;
use crate::table::gate::{Access, ensure_supported};
use crate::table::state::{Bucket, LiveFile, TableState};
use crate::table::ties::may_tie;

const FILES_AT_ONCE: usize = 4;
const PIECE_BYTES: usize = 4 << 20;

impl Editor<'_> {
    /// Commits the difference between `latest` and `target`, which has the same schema.
    #[compiled_once(?Send)]
    pub(crate) async fn restore(&self, latest: &TableState, target: &TableState) -> Result<Edited> {
        ensure_supported(latest, Access::Commit)?;
        target.layout().ensure_folders_known()?;
        let mut difference =
            Difference { target, mark: self.io.random(), increments: Map::default(), copies: Vec::new() };
        let renamed = difference.add_data_files(latest);
        difference.add_index_files(latest, &renamed)?;

        let mut sizes = Sizes::default();
        let copies = difference.copies;
        sizes.fetch(self.io, &Vec::from_iter(copies.iter().map(|copy| &*copy.from))).await?;
        for FileCopy { from, size, .. } in &copies {
            let found = sizes.of(from)?;
            let is_whole = found.is_some() && size.is_none_or(|size| Some(size) == found);
            is_whole.then_some(()).ok_or_else(|| {
                error!(Corrupt, "the snapshot to go back to needs this file, but it is missing or cut short")
                    .in_file(from)
            })?;
        }
        self.io.begin(Phase::Rewrite, 0);
        for some in copies.chunks(FILES_AT_ONCE).filter(|_| !self.dry_run) {
            self.begun.borrow_mut().extend(some.iter().map(|copy| copy.to.clone()));
            try_join(some.iter().map(|copy| copy.make(self.io, sizes.of(&copy.from).ok().flatten().unwrap_or(0))))
                .await?;
        }
        let message = |((partition, bucket, total), data_increment): ((&BinaryRow, _, _), _)| {
            Ok(CommitMessage { data_increment, ..CommitMessage::new(latest, partition.clone(), bucket, total)? })
        };
        let messages = difference.increments.into_iter().map(message).collect::<Result<Vec<_>>>()?;
        self.commit(latest, &messages, Transaction::ReplaceAll).await
    }
}

struct Difference<'a> {
    target: &'a TableState,
    /// It sets this attempt's copies apart from any other's.
    mark: u64,
    /// By partition, bucket and number of buckets.
    increments: Map<(&'a BinaryRow, i32, i32), Increment>,
    copies: Vec<FileCopy>,
}

struct FileCopy {
    from: String,
    to: String,
    size: Option<u64>,
}

impl<'a> Difference<'a> {
    /// Gives the names of the target's files that come back as copies.
    fn add_data_files(&mut self, latest: &'a TableState) -> Set<&'a String> {
        let mut staying = Set::default();
        let mut renamed = Set::default();
        let buckets = latest.buckets_by_id();
        for bucket in &self.target.buckets {
            let now = buckets.get(&(&bucket.partition, bucket.number)).map_or(&[][..], |now| &now.files);
            let live: Map<&String, &LiveFile> = now.iter().map(|file| (&file.meta.file_name, file)).collect();
            let is_live = |file: &LiveFile| live.get(&file.meta.file_name).is_some_and(|now| now.meta == file.meta);
            // Here the order in which files were added can decide a row, so all are added again in that order.
            let needs_order =
                bucket.is_postponed() || self.target.has_primary_key() && may_tie(self.target, &bucket.files);
            let copies_all = needs_order && !bucket.files.iter().all(is_live);
            for file in &bucket.files {
                if is_live(file) && !copies_all {
                    staying.insert(&file.meta.file_name);
                } else {
                    renamed.insert(&file.meta.file_name);
                    let copy = self.copy_of(bucket, &file.meta);
                    self.increments
                        .entry((&bucket.partition, bucket.number, file.total_buckets))
                        .or_default()
                        .added
                        .push(copy);
                }
            }
        }
        for bucket in &latest.buckets {
            for file in bucket.files.iter().filter(|file| !staying.contains(&file.meta.file_name)) {
                let increment =
                    self.increments.entry((&bucket.partition, bucket.number, file.total_buckets)).or_default();
                increment.removed.push(file.meta.clone());
            }
        }
        renamed
    }

    fn copy_of(&mut self, bucket: &Bucket, file: &DataFileMeta) -> DataFileMeta {
        let (file_name, external_path) = self.renamed(&file.file_name, file.external_path.as_ref());
        let extra_name = |extra: &String| match extra.strip_prefix(&file.file_name) {
            Some(ending) => format!("{file_name}{ending}"),
            None => name_of_copy(extra, self.mark),
        };
        let extra_files = file.extra_files.iter().map(extra_name).collect();
        let copy = DataFileMeta { file_name, external_path, extra_files, ..file.clone() };
        self.copies.push(FileCopy {
            from: bucket.path_of(file),
            to: bucket.path_of(&copy),
            size: Some(file.file_size),
        });
        let extras = file.extra_paths_in(&bucket.directory).zip(copy.extra_paths_in(&bucket.directory));
        self.copies.extend(extras.map(|(from, to)| FileCopy { from, to, size: None }));
        copy
    }

    /// A deletion vector is tied to its data file's name only in the index manifest, so the index's bytes stay the same.
    fn add_index_files(&mut self, latest: &'a TableState, renamed: &Set<&String>) -> Result<()> {
        let live: Map<&String, &IndexEntry> =
            latest.indexes.iter().map(|entry| (&entry.file.file_name, entry)).collect();
        let mut staying = Set::default();
        for entry in &self.target.indexes {
            let mut index = entry.file.clone();
            for range in index.vectors.iter_mut().flatten().filter(|range| renamed.contains(&range.data_file)) {
                range.data_file = name_of_copy(&range.data_file, self.mark);
            }
            if live.get(&index.file_name).is_some_and(|now| now.file == index) {
                staying.insert(&entry.file.file_name);
                continue;
            }
            if index.is_optional() {
                continue;
            }
            // Such an index names its data files in bytes that only Java understands.
            let names_files = index.global_index.as_ref().is_some_and(|global| global.source_meta.is_some());
            ensure!(!names_files, Unsupported, "restoring an index of type {:?} is not supported", index.index_type);
            let (file_name, external_path) = self.renamed(&index.file_name, index.external_path.as_ref());
            let copy = IndexEntry { file: IndexFileMeta { file_name, external_path, ..index }, ..entry.clone() };
            let layout = self.target.layout();
            self.copies.push(FileCopy {
                from: layout.index_path(entry)?,
                to: layout.index_path(&copy)?,
                size: Some(copy.file.file_size),
            });
            self.increments
                .entry((&entry.partition, entry.bucket, NOT_FIXED))
                .or_default()
                .added_indexes
                .push(copy.file);
        }
        for entry in latest.indexes.iter().filter(|entry| !staying.contains(&entry.file.file_name)) {
            self.increments
                .entry((&entry.partition, entry.bucket, NOT_FIXED))
                .or_default()
                .removed_indexes
                .push(entry.file.clone());
        }
        Ok(())
    }

    /// The name of a file's copy, and its address if the file lies outside the table.
    fn renamed(&self, name: &str, address: Option<&String>) -> (String, Option<String>) {
        let copy = name_of_copy(name, self.mark);
        let address = address.map(|address| format!("{}{copy}", address.strip_suffix(name).unwrap_or(address)));
        (copy, address)
    }
}

impl FileCopy {
    async fn make(&self, io: &Io, size: u64) -> Result<()> {
        let mut upload = Upload::new(io, &self.to);
        for offset in (0..size).step_by(PIECE_BYTES) {
            upload.write(&io.get_range(&self.from, offset, PIECE_BYTES).await?).await?;
            io.checkpoint().await?;
        }
        ensure!(upload.finish().await? == size, Corrupt, "{} changed while it was being copied", self.from);
        Ok(())
    }
}
