//! Reads old and new files back from the store, and compares their rows.

use super::{Executor, Rewrite};
use crate::column::digest::Digest;
use crate::error::{Result, error};
use crate::io::Phase;
use crate::plan::CheckedTask;
use crate::read::BucketReader;
use crate::table::LiveFile;

impl Executor<'_> {
    pub(super) async fn verify(&self, rewrites: &[Rewrite<'_>]) -> Result<()> {
        let files = rewrites.iter().flat_map(|rewrite| rewrite.old.iter().map(|file| &file.meta).chain(&rewrite.new));
        self.io.begin(Phase::Verify, files.map(|file| file.row_count).sum());
        let key_fields = self.table.schema.fields_at(&self.table.schema.key_positions());
        for Rewrite { task, old, new } in rewrites {
            let new = new.iter().map(|meta| LiveFile::new(meta.clone(), 0, 0, &key_fields));
            let new: Vec<LiveFile> = new.collect::<Result<_>>()?;
            let (old_rows, old_hash) = self.digest(task, old.to_vec()).await?;
            let read_back = self.digest(task, new.iter().collect()).await;
            let (new_rows, new_hash) = read_back.map_err(|cause| cause.at("verification failed"))?;
            if (old_rows, old_hash) != (new_rows, new_hash) {
                let old = format!("{old_rows} rows with digest {old_hash:016x}");
                let new = format!("{new_rows} rows with digest {new_hash:016x}");
                return Err(error!(Corrupt, "verification failed: the old files hold {old}, the new ones {new}")
                    .in_file(&task.bucket.directory)
                    .with_hint("Nothing was committed. Check the store, and report this if it is sound."));
            }
        }
        Ok(())
    }

    async fn digest(&self, task: &CheckedTask<'_>, files: Vec<&LiveFile>) -> Result<(u64, u64)> {
        let mut reader = BucketReader::new(self.io, &self.memory, self.table, task.bucket, files, task.keeps_deletes)?;
        let mut digest = Digest::default();
        while let Some(records) = reader.next().await? {
            digest.add(&records);
        }
        Ok(digest.finish())
    }
}
