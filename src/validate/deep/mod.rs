//! Reads a snapshot's data and index files, and holds them to what the manifests say.

mod columns;
mod file;
mod indexes;
mod visible;

use self::file::{File, FileCheck};
use self::indexes::Indexes;
use self::visible::VisibleKeys;
use super::report::Findings;
use crate::collections::Map;
use crate::datafile::{MemoryBudget, ReadContext};
use crate::error::{ErrorKind, Result};
use crate::format::index_manifest::IndexEntry;
use crate::format::jvm::Jvm;
use crate::format::zone::Zone;
use crate::history::{Branch, BucketId, Code, EntryRef, Fault, Layout, Manifests, Replay, Root, fault};
use crate::io::{Phase, try_join};
use crate::table::time_zone::{ShownZone, shown_zone};

/// So many small files share their round trips, and the memory budget.
const FILES_AT_ONCE: usize = 8;
const SMALL_FILE_BYTES: u64 = 1 << 20;

struct Deep<'a> {
    branch: &'a Branch,
    layout: Layout<'a>,
    jvm: Jvm,
    memory: &'a MemoryBudget,
    /// By path, the faults of each file that has been read.
    done: Map<String, Vec<Fault>>,
}

/// Reads `asked`, and then as many of the roots in `whole` as it takes for the last of them to be whole indeed.
pub(super) async fn check(
    branch: &Branch,
    memory: &MemoryBudget,
    asked: Option<&Root>,
    whole: &mut Vec<&Root>,
    findings: &mut Findings,
) -> Result<()> {
    let Some(layout) = Layout::of(branch) else { return Ok(()) };
    let jvm = jvm_of(branch, asked).await?;
    let mut deep = Deep { branch, layout, jvm, memory, done: Map::default() };
    if let Some(root) = asked.filter(|root| whole.last().is_none_or(|last| last.path != root.path)) {
        deep.check_root(root, findings).await?;
    }
    while let Some(root) = whole.last()
        && !deep.check_root(root, findings).await?
    {
        whole.pop();
    }
    Ok(())
}

/// Only the instants in ORC files need the writers' time zone here.
async fn jvm_of(branch: &Branch, asked: Option<&Root>) -> Result<Jvm> {
    let mut jvm = branch.io.jvm();
    let has_instants =
        branch.schemas.values().flat_map(|schema| &schema.fields).any(|field| field.kind().holds_instants());
    if let (None, true, Some(schema), Some(root)) = (&jvm.zone, has_instants, branch.schema(), asked)
        && shown_zone(&branch.io, schema, &root.snapshot).await? == ShownZone::Utc
    {
        jvm.zone = Some(Zone::utc());
    }
    Ok(jvm)
}

impl Deep<'_> {
    /// Whether it has no errors.
    async fn check_root(&mut self, root: &Root, findings: &mut Findings) -> Result<bool> {
        let io = &self.branch.io;
        let (mut manifests, mut replay) = (Manifests::default(), Replay::default());
        manifests.load(io, &[root]).await?;
        let contents = manifests.contents(root);
        replay.move_to(&contents.certain_manifests());
        let mut by_bucket: Map<BucketId, Vec<&IndexEntry>> = Map::default();
        for index in contents.indexes.iter().copied().flatten() {
            by_bucket.entry((index.partition.clone(), index.bucket)).or_default().push(index);
        }
        let all = replay.buckets.keys().flat_map(|id| replay.live_in(id));
        io.begin(Phase::Validate, all.fold(0, |sum, entry| entry.file.row_count.saturating_add(sum)));
        let mut is_whole = true;
        for id in replay.buckets.keys() {
            let Ok(directory) = self.layout.directory(&id.0, id.1) else { continue };
            let live: Vec<&EntryRef> = replay.live_in(id).collect();
            let entries = contents.indexes.is_ok().then(|| by_bucket.remove(id).unwrap_or_default());
            let (indexes, mut faults) = Indexes::read(io, &self.layout, entries, &live, findings).await?;
            self.check_bucket(&directory, &live, &indexes, findings, &mut faults).await?;
            for fault in &faults {
                findings.add_if_new(&root.path, fault);
                is_whole &= !fault.code.is_error();
            }
        }
        Ok(is_whole)
    }

    async fn check_bucket(
        &mut self,
        directory: &str,
        live: &[&EntryRef],
        indexes: &Indexes,
        findings: &mut Findings,
        faults: &mut Vec<Fault>,
    ) -> Result<()> {
        let mut visible = VisibleKeys::of(self.layout.schema, directory, live, indexes, self.memory, faults);
        let mut unread = Vec::new();
        for &entry in live {
            let (path, wants_keys) = (entry.file.path_in(directory), visible.is_some() && entry.file.level > 0);
            match (self.done.get(&path), self.branch.schemas.get(&entry.file.schema_id)) {
                (Some(known), _) if !wants_keys => faults.extend_from_slice(known),
                (_, Some(schema)) if !findings.is_absent(&path) => {
                    unread.push(File { path, entry, schema, wants_keys })
                }
                _ => {}
            }
        }
        let (small, large): (Vec<File>, Vec<File>) =
            unread.into_iter().partition(|file| file.entry.file.file_size < SMALL_FILE_BYTES);
        let at_once = (self.memory.row_group_bytes() / (8 << 20)).clamp(1, FILES_AT_ONCE);
        for some in small.chunks(at_once).chain(large.chunks(1)) {
            let context = ReadContext::new(&self.branch.io, self.memory, some.len());
            let checks = some.iter().map(|file| async {
                let mut own = Vec::new();
                let read = FileCheck::run(&context, &self.jvm, file, indexes.hashes.as_deref(), &mut own).await;
                as_fault(read, &file.path, &mut own).map(|keys| (own, keys))
            });
            for (file, (own, keys)) in some.iter().zip(try_join(checks).await?) {
                faults.extend_from_slice(&own);
                if self.done.insert(file.path.clone(), own).is_none() && keys.is_some() {
                    findings.checked.data_files += 1;
                    findings.checked.records += file.entry.file.row_count;
                }
                if let (Some(visible), Some(keys)) = (&mut visible, keys) {
                    visible.add(file, &keys)?;
                }
            }
        }
        faults.extend(visible.into_iter().flat_map(VisibleKeys::repeated));
        Ok(())
    }
}

/// Damage, and what lithify cannot read, become faults of the file.
fn as_fault<T>(read: Result<T>, path: &str, faults: &mut Vec<Fault>) -> Result<Option<T>> {
    match read {
        Ok(value) => return Ok(Some(value)),
        Err(cause) if cause.kind() == ErrorKind::Unsupported => {
            faults.push(fault!(NotChecked, path, "{}", cause.cause()))
        }
        // The readers count rows themselves.
        Err(cause) if cause.is_miscount() => faults.push(Fault::of_error(Code::RowCount, path, cause)?),
        Err(cause) => faults.push(Fault::of_error(Code::FileDamaged, path, cause)?),
    }
    Ok(None)
}
