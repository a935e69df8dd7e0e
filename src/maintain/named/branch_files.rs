//! Writes and removes a branch's own folder, in an order that leaves a valid branch at every step.

use crate::collections::Arranged;
use crate::error::{Result, error};
use crate::history::{Branch, tag_path};
use crate::io::Io;
use crate::spec::paths::{self, CHANGELOG_FOLDER, CONSUMER_FOLDER, SCHEMA_FOLDER, SNAPSHOT_FOLDER, TAG_FOLDER};
use crate::spec::snapshot::Snapshot;
use crate::spec::tag::without_retention;

/// A branch's folders, in the order in which they are emptied.
const FOLDERS: [&str; 5] = [CONSUMER_FOLDER, TAG_FOLDER, CHANGELOG_FOLDER, SNAPSHOT_FOLDER, SCHEMA_FOLDER];

/// What a branch's folder holds. Each list is in the order of removal.
#[derive(Default)]
pub(super) struct BranchFiles {
    pub(super) files: Vec<String>,
    folders: Vec<String>,
}

/// Copies what Java would: the schemas up to that of the tag, its snapshot, and the tag. `io` is the new branch's.
pub(super) async fn copy_from(main: &Branch, io: &Io, tag: Option<(&str, &Snapshot)>) -> Result<()> {
    let ids = main.schema_ids.iter().filter(|id| tag.is_none_or(|(_, tag)| **id <= tag.schema_id));
    for (index, id) in ids.enumerate() {
        let path = paths::schema(*id);
        let schema = main.io.get(&path).await?;
        // Whoever makes the first file has the name.
        if index > 0 {
            io.put(&path, schema).await?;
        } else if !io.create_if_absent(&path, schema).await? {
            return Err(error!(Conflict, "another job has made a branch of that name"));
        }
    }
    if let Some((name, tag)) = tag {
        io.put(&paths::snapshot(tag.id), without_retention(tag).to_json()?.into()).await?;
        io.put(&tag_path(io, name), tag.to_json()?.into()).await?;
    }
    Ok(())
}

impl BranchFiles {
    /// `io` is that of `main`. Only Paimon's own folders are looked into.
    pub(super) async fn list(io: &Io, branch: &str) -> Result<Self> {
        let top = paths::branch_folder(branch);
        let mut found = Self::default();
        for kind in FOLDERS {
            let mut unlisted = vec![paths::join(&top, kind)];
            let mut files = Vec::new();
            while let Some(folder) = unlisted.pop() {
                for entry in io.list(&folder).await? {
                    let path = paths::join(&folder, &entry.name);
                    if entry.is_directory { unlisted.push(path) } else { files.push(path) }
                }
                found.folders.insert(0, folder);
            }
            // Hints go first, then the oldest snapshots, and the newest schemas.
            let direction = if kind == SCHEMA_FOLDER { -1 } else { 1 };
            found.files.extend(
                files
                    .into_iter()
                    .map(|path| (paths::id_in_path(&path).map(|id| direction * id), path))
                    .arranged()
                    .map(|(_, path)| path),
            );
        }
        found.folders.push(top);
        Ok(found)
    }

    /// Java takes even an empty folder for a branch, so the folders go too.
    pub(super) async fn remove(&self, io: &Io) -> Result<()> {
        for path in &self.files {
            io.checkpoint().await?;
            io.delete(path).await?;
        }
        for folder in &self.folders {
            if io.list(folder).await?.is_empty() {
                io.delete_folder(folder).await?;
            }
        }
        Ok(())
    }
}
