//! Keeps a bucket's index of deletion vectors exact: without those of rewritten files, and with the new marks.

use bytes::Bytes;

use super::Executor;
use crate::collections::{Arranged, Map, Set};
use crate::error::{Result, ensure};
use crate::io::Upload;
use crate::message::Increment;
use crate::plan::BucketTask;
use crate::read::Marks;
use crate::spec::deletion_vector::{DeletionVector, VectorFile};
use crate::spec::index_manifest::{DELETION_VECTORS, IndexFileMeta};
use crate::table::LiveFile;
use crate::table::config::TableKind;

impl Executor<'_> {
    /// An index file is replaced whole, so the vectors that it holds for other files are copied.
    pub(crate) async fn update_vectors(
        &self,
        task: &BucketTask<'_>,
        marks: &Marks,
        increment: &mut Increment,
    ) -> Result<()> {
        let rewritten: Set<&str> = task.rewrites.iter().flatten().map(|file| &*file.meta.file_name).collect();
        let is_outdated = |index: &&IndexFileMeta| {
            index
                .ranges()
                .iter()
                .any(|range| rewritten.contains(&*range.data_file) || marks.contains_key(&range.data_file))
        };
        let indexes = || self.table.indexes_of((&task.bucket.partition, task.bucket.number), DELETION_VECTORS);
        let has_vectors = self.table.change_rules().has_vectors || self.table.kind() == TableKind::Evolution;
        if !has_vectors || marks.is_empty() && !indexes().any(|index| is_outdated(&index)) {
            return Ok(());
        }
        // A bucket has a single index file; a table without buckets has any number.
        let has_single = self.table.config().has_one_vector_file_per_bucket();
        increment.removed_indexes = indexes().filter(|index| has_single || is_outdated(index)).cloned().collect();
        let staying = task.bucket.files.iter().filter(|file| !rewritten.contains(&*file.meta.file_name));
        let unchanged = staying.filter(|file| !marks.contains_key(&*file.meta.file_name));
        let unchanged: Map<&str, &LiveFile> = unchanged.map(|file| (&*file.meta.file_name, file)).collect();
        let most_bytes = self.table.config().compaction.vector_file_bytes.get()?;
        let mut file = VectorFile::new();
        for index in &increment.removed_indexes {
            for (name, vector) in self.vectors_in(task, index, &unchanged).await? {
                file.push(name, &vector)?;
                if !has_single && file.bytes.len() as u64 > most_bytes {
                    let full = std::mem::replace(&mut file, VectorFile::new());
                    increment.added_indexes.push(self.store(task, full).await?);
                }
            }
        }
        marks.keys().arranged().try_for_each(|name| file.push(name, &marks[name]))?;
        if !file.ranges.is_empty() {
            increment.added_indexes.push(self.store(task, file).await?);
        }
        Ok(())
    }

    /// The vectors that an index file holds for these files.
    pub(crate) async fn vectors_in<'i>(
        &self,
        task: &BucketTask<'_>,
        index: &'i IndexFileMeta,
        files: &Map<&str, &LiveFile>,
    ) -> Result<Vec<(&'i str, DeletionVector)>> {
        let path = self.table.path_of_index(&task.bucket.directory, index);
        let read = async {
            let mut bytes = Bytes::new();
            let mut held = self.memory.reservation();
            let mut vectors = Vec::new();
            for range in index.ranges() {
                let Some(file) = files.get(&*range.data_file) else { continue };
                if vectors.is_empty() {
                    held.resize(usize::try_from(index.file_size).unwrap_or(usize::MAX).saturating_mul(2))?;
                    bytes = self.io.get(&path).await?;
                    let size = bytes.len() as u64;
                    let stated = index.file_size;
                    ensure!(size == stated, Corrupt, "it has {size} bytes, not {stated}");
                }
                let (offset, _) = DeletionVector::span(range, index.file_size)?;
                vectors.push((
                    &*range.data_file,
                    DeletionVector::parse(&bytes[offset as usize..], range, file.meta.row_count)?,
                ));
            }
            Ok(vectors)
        };
        read.await.map_err(|cause: crate::error::Error| cause.in_file(&path))
    }

    async fn store(&self, task: &BucketTask<'_>, file: VectorFile) -> Result<IndexFileMeta> {
        let file_name = format!("index-{}-0", self.io.uuid());
        let path = self.table.index_path(&task.bucket.directory, &file_name);
        self.begun.borrow_mut().push(path.clone());
        let mut upload = Upload::new(self.io, &path);
        upload.write(&file.bytes).await?;
        Ok(IndexFileMeta {
            index_type: DELETION_VECTORS.into(),
            file_name,
            file_size: upload.finish().await?,
            row_count: file.ranges.len() as u64,
            vectors: Some(file.ranges),
            external_path: None,
            global_index: None,
        })
    }
}
