//! Reads old and new files back from the store, and compares their rows.

use super::{Executor, Outcome};
use crate::column::digest::Digest;
use crate::error::{Error, Result, error};
use crate::io::Phase;
use crate::message::CommitMessage;
use crate::plan::{BucketTask, CheckedTask};
use crate::read::BucketReader;
use crate::spec::manifest::DataFileMeta;
use crate::table::LiveFile;

impl<'a> Executor<'a> {
    pub(crate) async fn verify(
        &self,
        tasks: &[CheckedTask<'a>],
        outcomes: &[Outcome],
        messages: &[CommitMessage],
    ) -> Result<()> {
        let new = outcomes.iter().flat_map(|outcome| outcome.new.iter().flatten().chain(&outcome.changelog));
        self.io.begin(Phase::Verify, self.records_to_read(tasks) + new.map(|file| file.row_count).sum::<u64>());
        let overlap = self.read_ahead(tasks);
        for ((task, outcome), message) in tasks.iter().zip(outcomes).zip(messages) {
            let (rewrites, changelog) = self.with_room(task, async |task| self.expected(task).await).await?;
            for (expected, new) in rewrites.iter().zip(&outcome.new) {
                self.ensure_holds(task, new, expected).await?;
            }
            self.ensure_holds(task, &outcome.changelog, &changelog).await?;
            // Parsing a vector checks it against its checksum and its count.
            let new = self.as_live(&outcome.new.concat())?;
            let files = task.bucket.files.iter().chain(&new).map(|file| (&*file.meta.file_name, file)).collect();
            for index in &message.compact_increment.added_indexes {
                self.vectors_in(task, index, &files).await.map_err(failed)?;
            }
        }
        overlap.finish().await
    }

    /// The digests of each rewrite and of the changelog, from the old files.
    async fn expected(&self, task: &BucketTask<'a>) -> Result<(Vec<Digest>, Digest)> {
        let mut rewrites = Vec::new();
        let mut changelog = Digest::default();
        if !task.tracks_changes(self.table) {
            for files in &task.rewrites {
                rewrites.push(digest(self.reader(task, files)?, task.order.is_none()).await?);
            }
            return Ok((rewrites, changelog));
        }
        rewrites.resize_with(task.rewrites.len(), Digest::default);
        let mut reader = self.change_reader(task)?;
        for unit in self.units(task) {
            self.begin(&mut reader, task, &unit);
            while let Some(changes) = reader.next().await? {
                if let Some(index) = unit.rewrite.filter(|_| changes.records.len() > 0) {
                    rewrites[index].add(&changes.records);
                }
                changes.changelog.iter().for_each(|records| changelog.add(records));
            }
        }
        Ok((rewrites, changelog))
    }

    pub(crate) fn as_live(&self, files: &[DataFileMeta]) -> Result<Vec<LiveFile>> {
        let key_fields = self.table.schema.fields_at(&self.table.schema.key_positions());
        files.iter().map(|meta| LiveFile::new(meta.clone(), 0, 0, &key_fields)).collect()
    }

    async fn ensure_holds(&self, task: &BucketTask<'_>, files: &[DataFileMeta], expected: &Digest) -> Result<()> {
        let files = self.as_live(files)?;
        let reader = BucketReader::unmerged(self.io, &self.memory, self.table, task.bucket, files.iter().collect());
        let [old, new] = [expected, &digest(reader, expected.is_ordered()).await.map_err(failed)?].map(Digest::finish);
        if old == new {
            return Ok(());
        }
        let [old, new] = [old, new].map(|(rows, hash)| format!("{rows} rows with digest {hash:016x}"));
        Err(failed(error!(Corrupt, "the old files hold {old}, the new ones {new}"))
            .in_file(&task.bucket.directory)
            .with_hint("Nothing was committed. Check the store, and report this if it is sound."))
    }
}

pub(crate) async fn digest(mut reader: BucketReader<'_>, is_ordered: bool) -> Result<Digest> {
    let mut digest = Digest::new(is_ordered);
    while let Some(records) = reader.next().await? {
        digest.add(&records);
    }
    Ok(digest)
}

fn failed(cause: Error) -> Error {
    cause.at("verification failed")
}
