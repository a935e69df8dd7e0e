//! Reads the manifests of many snapshots, a few snapshots at a time, and each manifest once.

use std::rc::Rc;

use super::{Code, Fault, Root, fault};
use crate::collections::{Map, Set};
use crate::error::Result;
use crate::io::compiled_once;
use crate::io::{Io, try_join};
use crate::spec::index_manifest::IndexEntry;
use crate::spec::manifest::{FileKind, ManifestEntry};
use crate::spec::manifest_list::ManifestFileMeta;
use crate::spec::paths;

pub(crate) struct Manifest {
    pub(crate) path: String,
    pub(crate) entries: Vec<ManifestEntry>,
    added: u64,
}

/// The manifests of the roots that were last loaded.
#[derive(Default)]
pub(crate) struct Manifests {
    lists: Cache<Vec<ManifestFileMeta>>,
    entries: Cache<Rc<Manifest>>,
    indexes: Cache<Vec<IndexEntry>>,
}

/// What a root names, as far as it can be read.
pub(crate) struct Contents<'a> {
    pub(crate) base: List<'a>,
    pub(crate) delta: List<'a>,
    pub(crate) changelog: Option<List<'a>>,
    pub(crate) indexes: Result<&'a [IndexEntry], Fault>,
}

pub(crate) struct List<'a> {
    pub(crate) path: String,
    is_read: bool,
    /// Each entry of the list with its manifest, which is `None` if it cannot be read.
    pub(crate) manifests: Vec<(&'a ManifestFileMeta, Option<&'a Rc<Manifest>>)>,
    /// The faults of the list itself and of its manifests.
    pub(crate) faults: Vec<Fault>,
}

/// For each file name, the file's size if it exists, and its parsed content.
struct Cache<T>(Map<String, (Option<u64>, Result<T, Fault>)>);

impl Manifests {
    /// This many roots are loaded together, so that their requests run concurrently.
    pub(crate) const ROOTS_AT_ONCE: usize = 16;

    #[compiled_once(?Send)]
    pub(crate) async fn load(&mut self, io: &Io, roots: &[&Root]) -> Result<()> {
        let mut lists = Set::default();
        for root in roots {
            lists.extend([&*root.snapshot.base_manifest_list, &root.snapshot.delta_manifest_list]);
            lists.extend(root.changelog_list().map(|(name, _)| name));
        }
        self.lists.load(io, lists, |_, bytes| ManifestFileMeta::read_all(bytes)).await?;
        let indexes = roots.iter().filter_map(|root| root.snapshot.index_manifest.as_deref()).collect();
        self.indexes.load(io, indexes, |_, bytes| IndexEntry::read_all(bytes)).await?;
        let named = self.lists.0.values().flat_map(|(_, list)| list.iter().flatten()).map(|meta| &*meta.file_name);
        self.entries.load(io, named.collect(), Manifest::parse).await?;
        io.checkpoint().await
    }

    pub(crate) fn contents(&self, root: &Root) -> Contents<'_> {
        let snapshot = &root.snapshot;
        let indexes = snapshot.index_manifest.as_ref().map(|name| self.indexes.get(name, None).map(Vec::as_slice));
        Contents {
            base: self.list(&snapshot.base_manifest_list, snapshot.base_manifest_list_size),
            delta: self.list(&snapshot.delta_manifest_list, snapshot.delta_manifest_list_size),
            changelog: root.changelog_list().map(|(name, size)| self.list(name, size)),
            indexes: indexes.unwrap_or(Ok(&[])),
        }
    }

    fn list(&self, name: &str, size: Option<i64>) -> List<'_> {
        let mut list = List { path: paths::manifest(name), is_read: true, manifests: Vec::new(), faults: Vec::new() };
        let metas = match self.lists.get(name, size.map(|size| size as u64)) {
            Ok(metas) => metas,
            Err(fault) => return List { is_read: false, faults: vec![fault], ..list },
        };
        for meta in metas {
            let found = self.entries.get(&meta.file_name, Some(meta.file_size));
            let counted = found.and_then(|manifest| manifest.ensure_counts(meta).map(|()| manifest));
            list.manifests.push((meta, counted.map_err(|fault| list.faults.push(fault)).ok()));
        }
        list
    }
}

impl<'a> Contents<'a> {
    /// The data manifests that follow the last unreadable one with deletions. A file that these leave live is certainly
    /// live, since nothing unread can delete it.
    pub(crate) fn certain_manifests(&self) -> Vec<&'a Rc<Manifest>> {
        let mut certain = Vec::new();
        for &(meta, manifest) in self.base.manifests.iter().chain(&self.delta.manifests) {
            match manifest {
                Some(manifest) => certain.push(manifest),
                None if meta.deleted_files > 0 => certain.clear(),
                None => {}
            }
        }
        if self.delta.is_read { certain } else { Vec::new() }
    }
}

impl<'a> List<'a> {
    pub(crate) fn readable(&self) -> impl Iterator<Item = &'a Rc<Manifest>> {
        self.manifests.iter().filter_map(|(_, manifest)| *manifest)
    }

    pub(crate) fn entries(&self) -> impl Iterator<Item = &'a ManifestEntry> {
        self.readable().flat_map(|manifest| &manifest.entries)
    }
}

impl Manifest {
    fn parse(path: &str, bytes: &[u8]) -> Result<Rc<Self>> {
        let entries = ManifestEntry::read_all(bytes)?;
        let added = entries.iter().filter(|entry| entry.kind == FileKind::Add).count() as u64;
        Ok(Rc::new(Self { path: path.into(), entries, added }))
    }

    fn ensure_counts(&self, meta: &ManifestFileMeta) -> Result<(), Fault> {
        let added = self.added;
        let deleted = self.entries.len() as u64 - self.added;
        let to_add = meta.added_files;
        let to_delete = meta.deleted_files;
        if (added, deleted) == (to_add, to_delete) {
            return Ok(());
        }
        Err(fault!(
            ManifestCount,
            &self.path,
            "it adds {added} files and deletes {deleted}, but its list says {to_add} and {to_delete}"
        ))
    }
}

impl<T> Default for Cache<T> {
    fn default() -> Self {
        Self(Map::default())
    }
}

impl<T> Cache<T> {
    async fn load(&mut self, io: &Io, names: Set<&str>, parse: fn(&str, &[u8]) -> Result<T>) -> Result<()> {
        self.0.retain(|name, _| names.contains(&**name));
        let reads = names.iter().filter(|name| !self.0.contains_key(**name)).map(|&name| async move {
            let path = paths::manifest(name);
            let bytes = if paths::is_plain_name(name) { io.try_get(&path).await? } else { None };
            let parsed = match bytes.as_ref().map(|bytes| parse(&path, bytes)) {
                Some(Ok(parsed)) => Ok(parsed),
                Some(Err(cause)) => Err(Fault::of_error(Code::FileDamaged, &path, cause)?),
                None => Err(Fault::missing(&path)),
            };
            Ok((name.to_owned(), (bytes.map(|bytes| bytes.len() as u64), parsed)))
        });
        let read = try_join(reads).await?;
        self.0.extend(read);
        Ok(())
    }

    fn get(&self, name: &str, expected_size: Option<u64>) -> Result<&T, Fault> {
        let Some((size, parsed)) = self.0.get(name) else { return Err(Fault::missing(&paths::manifest(name))) };
        if expected_size.is_some_and(|expected| Some(expected) != *size)
            && let Some(fault) = Fault::of_size(&paths::manifest(name), *size, expected_size)
        {
            return Err(fault);
        }
        parsed.as_ref().map_err(Clone::clone)
    }
}
