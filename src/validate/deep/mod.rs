//! Reads a snapshot's data and index files, and compares them with what the manifests say.

mod blobs;
mod columns;
mod cross_bucket;
mod file;
mod indexes;
mod visible;

use self::cross_bucket::{ReadBucket, SharedKeys, key_spaces};
use self::file::{File, FileCheck};
use self::indexes::Indexes;
use self::visible::{VisibleKeys, remedy_for_unmerged_levels};
use super::remedies::{LOST_DATA, MISCOUNTED_RETRACTIONS};
use super::report::Findings;
use crate::collections::Map;
use crate::datafile::{MemoryBudget, ReadContext};
use crate::error::{ErrorKind, Result, error};
use crate::history::{Branch, BucketId, Code, EntryRef, Fault, Manifests, ReplayCursor, Root, fault};
use crate::io::compiled_once;
use crate::io::{Phase, try_join};
use crate::spec::index_manifest::IndexEntry;
use crate::spec::jvm::Jvm;

use crate::spec::zone::Zone;
use crate::table::config::Options;
use crate::table::layout::Layout;
use crate::table::time_zone::{ShownZone, shown_zone};

/// This many small files are read concurrently, and share the memory budget.
const FILES_AT_ONCE: usize = 8;
const SMALL_FILE_BYTES: u64 = 1 << 20;

struct DataCheck<'a> {
    branch: &'a Branch,
    layout: Layout<'a>,
    jvm: Jvm,
    memory: &'a MemoryBudget,
    /// The files that have been checked, by path.
    done: Map<String, CheckedFile>,
    /// The keys in two buckets that the last root had. An older root with the same files need not be read to find them.
    shared_keys: Vec<SharedKeys>,
}

struct CheckedFile {
    faults: Vec<Fault>,
    /// Whether it could be read to its end.
    is_read: bool,
}

/// Reads the data of `asked`. `whole` holds the roots with undamaged metadata, oldest first. They are read from the
/// newest backwards, and dropped, until one has undamaged data too.
pub(super) async fn check(
    branch: &Branch,
    memory: &MemoryBudget,
    asked: Option<&Root>,
    whole: &mut Vec<&Root>,
    findings: &mut Findings,
) -> Result<()> {
    let Some(layout) = branch.layout() else { return Ok(()) };
    let jvm = jvm_of(branch, asked).await?;
    let mut deep = DataCheck { branch, layout, jvm, memory, done: Map::default(), shared_keys: Vec::new() };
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
        && shown_zone(&branch.io, &root.snapshot, schema.config().option_on_creation_times.is_some()).await?
            == ShownZone::Utc
    {
        jvm.zone = Some(Zone::utc());
    }
    Ok(jvm)
}

impl DataCheck<'_> {
    /// Returns whether the root has no errors.
    #[compiled_once(?Send)]
    async fn check_root(&mut self, root: &Root, findings: &mut Findings) -> Result<bool> {
        let io = &self.branch.io;
        let mut manifests = Manifests::default();
        let mut replay = ReplayCursor::default();
        manifests.load(io, &[root]).await?;
        let contents = manifests.contents(root);
        replay.move_to(&contents.certain_manifests());
        let mut by_bucket: Map<BucketId, Vec<&IndexEntry>> = Map::default();
        for index in contents.indexes.iter().copied().flatten() {
            by_bucket.entry((index.partition.clone(), index.bucket)).or_default().push(index);
        }
        let all = replay.buckets().flat_map(|id| replay.live_in(id));
        io.begin(Phase::Validate, all.fold(0, |sum, entry| entry.file.row_count.saturating_add(sum)));
        let has_vectors = contents.indexes.iter().copied().flatten().any(|index| !index.file.ranges().is_empty());
        let mut all_faults = Vec::new();
        let mut read_buckets = Vec::new();
        for id in replay.buckets() {
            let Ok(directory) = self.layout.directory(&id.0, id.1) else { continue };
            let live: Vec<&EntryRef> = replay.live_in(id).collect();
            let entries = contents.indexes.is_ok().then(|| by_bucket.remove(id).unwrap_or_default());
            let (indexes, mut faults) = Indexes::read(io, &self.layout, entries, &live, findings).await?;
            let is_read = self.check_bucket(&directory, &live, &indexes, findings, &mut faults).await?;
            if let Some(remedy) = remedy_for_unmerged_levels(self.branch, self.layout.schema, &live, has_vectors) {
                for fault in faults.iter_mut().filter(|fault| fault.code == Code::VectorMissing) {
                    *fault = fault.clone().with_remedy(remedy);
                }
            }
            let has_misplaced_row = faults.iter().any(|fault| fault.code == Code::WrongBucket);
            read_buckets.extend(is_read.then_some(ReadBucket { id, directory, live, has_misplaced_row }));
            all_faults.extend(faults);
        }
        // Files that an unread manifest adds may have moved a key.
        if contents.base.faults.is_empty() && contents.delta.faults.is_empty() {
            self.compare_buckets(&read_buckets, &mut all_faults).await?;
        }
        all_faults.iter().for_each(|fault| findings.add_if_new(&root.path, fault));
        Ok(all_faults.iter().all(|fault| !fault.code.is_error()))
    }

    async fn compare_buckets(&mut self, buckets: &[ReadBucket<'_>], faults: &mut Vec<Fault>) -> Result<()> {
        let known = std::mem::take(&mut self.shared_keys);
        for space in key_spaces(self.branch, &self.layout, buckets) {
            match known.iter().find(|shared| space.holds(shared)) {
                Some(shared) => self.shared_keys.push(shared.clone()),
                None => self.shared_keys.extend(space.shared_keys(self.branch, &self.jvm, self.memory, faults).await?),
            }
        }
        faults.extend(self.shared_keys.iter().map(SharedKeys::fault));
        Ok(())
    }

    /// Returns whether the keys of all the bucket's files could be read.
    async fn check_bucket(
        &mut self,
        directory: &str,
        live: &[&EntryRef],
        indexes: &Indexes,
        findings: &mut Findings,
        faults: &mut Vec<Fault>,
    ) -> Result<bool> {
        let mut visible = VisibleKeys::of(self.layout.schema, directory, live, indexes, self.memory, faults);
        let mut unread = Vec::new();
        for &entry in live {
            let path = entry.file.path_in(directory);
            let wants_keys = visible.is_some() && entry.file.level > 0;
            match (self.done.get(&path), self.branch.schemas.get(&entry.file.schema_id)) {
                (Some(known), _) if !wants_keys => faults.extend_from_slice(&known.faults),
                (_, Some(schema)) if !findings.is_absent(&path) => unread.push(File {
                    path,
                    entry,
                    schema,
                    options: &self.layout.schema.config().decoding,
                    wants_keys,
                }),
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
                let read = match ensure_columns_understood(file) {
                    Ok(()) => FileCheck::run(&context, &self.jvm, file, indexes.hashes.as_deref(), &mut own).await,
                    Err(refusal) => Err(refusal),
                };
                let keys = as_fault(read, &file.path, &mut own)?;
                // A file that can be read, and only has another number of retractions, loses nothing.
                let last_resort = if keys.is_some() { MISCOUNTED_RETRACTIONS } else { LOST_DATA };
                Ok((own.into_iter().map(|fault| fault.with_last_resort(last_resort)).collect::<Vec<_>>(), keys))
            });
            for (file, (own, keys)) in some.iter().zip(try_join(checks).await?) {
                faults.extend_from_slice(&own);
                let checked = CheckedFile { faults: own, is_read: keys.is_some() };
                if self.done.insert(file.path.clone(), checked).is_none() && keys.is_some() {
                    findings.checked.data_files += 1;
                    findings.checked.records += file.entry.file.row_count;
                }
                if let (Some(visible), Some(keys)) = (&mut visible, keys) {
                    visible.add(file, &keys);
                }
            }
        }
        faults.extend(visible.into_iter().flat_map(VisibleKeys::repeated));
        Ok(live.iter().all(|entry| self.done.get(&entry.file.path_in(directory)).is_some_and(|file| file.is_read)))
    }
}

/// A file that is laid out in a way that lithify does not know would look damaged.
fn ensure_columns_understood(File { schema, entry, .. }: &File) -> Result<()> {
    let options = Options(schema);
    for field in &schema.fields {
        if field.kind().lacks_casts() && schema.primary_keys.contains(&field.name) {
            return Err(error!(Unsupported, "a key of type {} is not supported", field.kind()));
        }
        let key = format!("fields.{}.map.storage-layout", field.name);
        if options.text(&key).is_some() && !options.is(&key, "default") {
            return Err(options.refusal(&key));
        }
    }
    // Later versions of Paimon write single fields of a ROW.
    let is_part = |name: &&String| schema.position(name).is_none() && name.contains('.');
    match entry.file.write_cols.iter().flatten().find(is_part) {
        Some(name) => Err(error!(Unsupported, "a file that holds only the field {name:?} is not supported")),
        None => Ok(()),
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
