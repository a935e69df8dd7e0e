//! Reads a snapshot's data and index files, and holds them to what the manifests say.

mod columns;
mod file;
mod indexes;

use std::collections::BTreeMap;

use self::file::FileCheck;
use super::report::Findings;
use crate::datafile::{MemoryBudget, ReadContext};
use crate::error::{ErrorKind, Result};
use crate::format::index_manifest::HASH_INDEX;
use crate::history::{Branch, Code, Fault, Layout, Manifests, Replay, Root, fault};
use crate::io::{Phase, try_join};

/// They share their round trips, and the memory budget.
const FILES_AT_ONCE: usize = 8;
const SMALL_FILE_BYTES: u64 = 1 << 20;

struct Deep<'a> {
    branch: &'a Branch,
    layout: Layout<'a>,
    memory: &'a MemoryBudget,
    /// By path, the faults of each file that has been read.
    done: BTreeMap<String, Vec<Fault>>,
}

/// Reads `asked`, and then as many of the roots in `whole` as it takes for the last of them to be whole indeed.
pub(super) async fn check(
    branch: &Branch,
    memory: &MemoryBudget,
    asked: Option<&Root>,
    whole: &mut Vec<&Root>,
    findings: &mut Findings,
) -> Result<()> {
    let Some(layout) = branch.schema().map(Layout::of) else { return Ok(()) };
    let mut deep = Deep { branch, layout, memory, done: BTreeMap::new() };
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

impl Deep<'_> {
    /// Whether it has no errors.
    async fn check_root(&mut self, root: &Root, findings: &mut Findings) -> Result<bool> {
        let (io, layout) = (&self.branch.io, &self.layout);
        let (mut manifests, mut replay) = (Manifests::default(), Replay::default());
        manifests.load(io, &[root]).await?;
        let contents = manifests.contents(root);
        replay.move_to(&contents.certain_manifests());
        let mut indexes: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for index in contents.indexes.iter().copied().flatten() {
            let Ok(path) = layout.index_path(index) else { continue };
            indexes.entry((index.partition.clone(), index.bucket)).or_default().push((path, &index.file));
        }
        let all = replay.buckets.keys().flat_map(|id| replay.live_in(id));
        io.begin(Phase::Validate, all.fold(0, |sum, entry| entry.file.row_count.saturating_add(sum)));
        let (mut is_whole, at_once) = (true, (self.memory.row_group_bytes() / (8 << 20)).clamp(1, FILES_AT_ONCE));
        for id in replay.buckets.keys() {
            let Ok(directory) = layout.directory(&id.0, id.1) else { continue };
            let of_bucket = indexes.get(id).into_iter().flatten().filter(|(path, _)| !findings.is_absent(path));
            let (hash_files, vector_files): (Vec<_>, Vec<_>) =
                of_bucket.partition(|(_, file)| file.index_type == HASH_INDEX);
            let mut files = Vec::new();
            for entry in replay.live_in(id) {
                let path = entry.file.path_in(&directory);
                files.extend(self.branch.schemas.get(&entry.file.schema_id).map(|schema| (path, entry, schema)));
            }
            let (paths, mut unread): (Vec<String>, _) = (files.iter().map(|(path, ..)| path.clone()).collect(), files);
            unread.retain(|(path, ..)| !self.done.contains_key(path) && !findings.is_absent(path));

            let mut faults = Vec::new();
            let mut hashes = contents.indexes.is_ok().then(Vec::new);
            match hash_files.first() {
                Some((path, file)) => hashes = as_fault(indexes::hashes(io, path, file).await, path, &mut faults)?,
                None if indexes.get(id).into_iter().flatten().any(|(path, _)| findings.is_absent(path)) => {
                    hashes = None
                }
                None => {}
            }
            let rows: BTreeMap<&str, u64> =
                replay.live_in(id).map(|entry| (&*entry.file.file_name, entry.file.row_count)).collect();
            for (path, file) in vector_files {
                faults.extend(indexes::check_vectors(io, path, file, &rows).await?);
            }
            let share_a_turn = |a: &u64, b: &u64| *a.max(b) < SMALL_FILE_BYTES;
            let runs = unread.chunk_by(|a, b| share_a_turn(&a.1.file.file_size, &b.1.file.file_size));
            for some in runs.flat_map(|run| run.chunks(at_once)) {
                let context = ReadContext::new(io, self.memory, some.len());
                let checks = some.iter().map(|(path, entry, schema)| async {
                    let mut faults = Vec::new();
                    let read = FileCheck::run(&context, schema, path, entry, hashes.as_deref(), &mut faults).await;
                    as_fault(read, path, &mut faults).map(|records| (faults, records))
                });
                for ((path, ..), (faults, records)) in some.iter().zip(try_join(checks).await?) {
                    findings.checked.data_files += u64::from(records.is_some());
                    findings.checked.records += records.unwrap_or(0);
                    self.done.insert(path.clone(), faults);
                }
            }
            for fault in paths.iter().filter_map(|path| self.done.get(path)).flatten().chain(&faults) {
                findings.add_if_new(&root.path, fault);
                is_whole &= !fault.code.is_error();
            }
        }
        Ok(is_whole)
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
        Err(cause) if cause.cause().contains("its manifest says") => {
            faults.push(Fault::of_error(Code::RowCount, path, cause)?);
        }
        Err(cause) => faults.push(Fault::of_error(Code::FileDamaged, path, cause)?),
    }
    Ok(None)
}
