//! A table in a local folder.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::{Component, Path, PathBuf};

use super::Entry;
use super::blocking::{fresh_seed, millis_of};
use super::store::{Store, StoreUpload};

/// A table in a folder. To commit, its file system must have hard links.
#[derive(Debug, Clone)]
pub struct FsStore {
    root: PathBuf,
}

impl FsStore {
    /// `root` is the table's folder: the one that holds `schema`.
    pub fn new(root: impl Into<PathBuf>) -> Self {
        Self { root: Path::new(".").join(root.into()) }
    }

    fn resolve(&self, path: &str) -> io::Result<PathBuf> {
        if !Path::new(path).components().all(|part| matches!(part, Component::Normal(_))) {
            return Err(io::Error::new(ErrorKind::InvalidInput, "the path leads outside the table"));
        }
        Ok(self.root.join(path))
    }

    fn draft(&self, path: &str) -> io::Result<Draft> {
        let target = self.resolve(path)?;
        let folder = target.parent().unwrap_or(&self.root).to_owned();
        create_folder(&folder)?;
        let temporary = folder.join(format!(".{:032x}.tmp", u128::from_le_bytes(fresh_seed()?)));
        Ok(Draft { file: File::create_new(&temporary)?, temporary, folder, target })
    }
}

impl Store for FsStore {
    fn address(&self) -> Option<String> {
        // An absolute path may still hold `..`, which only the file system can resolve.
        let absolute = std::path::absolute(&self.root).ok()?;
        let has_detour = absolute.components().any(|part| part == Component::ParentDir);
        let path = if has_detour { absolute.canonicalize().ok()? } else { absolute };
        Some(path.to_str()?.replace(std::path::MAIN_SEPARATOR, "/"))
    }

    fn at(&self, address: &str) -> io::Result<Box<dyn Store>> {
        Ok(Box::new(Self::new(address)))
    }

    fn get(&self, path: &str) -> io::Result<Option<Vec<u8>>> {
        if_present(fs::read(self.resolve(path)?))
    }

    fn get_at_most(&self, path: &str, most_bytes: u64) -> io::Result<Option<Vec<u8>>> {
        if self.size(path)? > Some(most_bytes) { Err(ErrorKind::FileTooLarge.into()) } else { self.get(path) }
    }

    fn get_range(&self, path: &str, offset: u64, length: usize) -> io::Result<Option<Vec<u8>>> {
        let Some(mut file) = if_present(File::open(self.resolve(path)?))? else { return Ok(None) };
        let length = file.metadata()?.len().saturating_sub(offset).min(length as u64);
        file.seek(SeekFrom::Start(offset))?;
        let mut bytes = Vec::with_capacity(length as usize);
        file.take(length).read_to_end(&mut bytes)?;
        Ok(Some(bytes))
    }

    fn size(&self, path: &str) -> io::Result<Option<u64>> {
        Ok(if_present(fs::metadata(self.resolve(path)?))?.map(|metadata| metadata.len()))
    }

    fn list(&self, path: &str) -> io::Result<Vec<Entry>> {
        let entries = if_present(fs::read_dir(self.resolve(path)?))?.into_iter().flatten();
        entries.map(|entry| describe(&entry?)).collect()
    }

    fn put(&self, path: &str, bytes: &[u8]) -> io::Result<()> {
        let mut draft = Box::new(self.draft(path)?);
        draft.write(bytes)?;
        draft.complete()
    }

    fn create_if_absent(&self, path: &str, bytes: &[u8]) -> io::Result<bool> {
        let mut draft = self.draft(path)?;
        draft.write(bytes)?;
        draft.file.sync_all()?;
        let created = link_if_absent(&draft.temporary, &draft.target)?;
        // Also when it was there: it may be our own, from an attempt that failed before this point.
        sync_folder(&draft.folder)?;
        Ok(created)
    }

    fn ensure_can_commit(&self) -> io::Result<()> {
        let original = self.root.join(format!(".lithify-probe-{:032x}", u128::from_le_bytes(fresh_seed()?)));
        let linked = original.with_extension("link");
        // A folder that is missing, full or read-only says nothing of links. The operation meets that by itself.
        let Ok(()) = File::create_new(&original).map(drop) else { return Ok(()) };
        let outcome = link_if_absent(&original, &linked);
        let _harmless_if_they_stay = [original, linked].map(fs::remove_file);
        match outcome {
            Err(error) if error.kind() == ErrorKind::Unsupported => Err(error),
            _ => Ok(()),
        }
    }

    fn delete(&self, path: &str) -> io::Result<()> {
        if_present(fs::remove_file(self.resolve(path)?)).map(drop)
    }

    fn delete_folder(&self, path: &str) -> io::Result<()> {
        if_present(fs::remove_dir(self.resolve(path)?)).map(drop)
    }

    fn upload(&self, path: &str) -> io::Result<Option<Box<dyn StoreUpload>>> {
        Ok(Some(Box::new(self.draft(path)?)))
    }
}

/// A file under a temporary name beside its target.
struct Draft {
    file: File,
    temporary: PathBuf,
    folder: PathBuf,
    target: PathBuf,
}

impl StoreUpload for Draft {
    fn write(&mut self, part: &[u8]) -> io::Result<()> {
        self.file.write_all(part)
    }

    fn complete(self: Box<Self>) -> io::Result<()> {
        self.file.sync_all()?;
        fs::rename(&self.temporary, &self.target)?;
        sync_folder(&self.folder)
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        let _gone_after_a_rename = fs::remove_file(&self.temporary);
    }
}

/// Fails rather than guess: a branch's folder that passed for a file would lose its files to an expiry.
fn describe(entry: &fs::DirEntry) -> io::Result<Entry> {
    let metadata = if_present(fs::metadata(entry.path()))?;
    let file = metadata.as_ref().filter(|metadata| metadata.is_file());
    Ok(Entry {
        name: entry.file_name().to_string_lossy().into(),
        is_directory: metadata.as_ref().is_some_and(fs::Metadata::is_dir),
        bytes: file.map(fs::Metadata::len),
        modified_millis: file.and_then(|file| file.modified().ok()).map(millis_of),
    })
}

fn if_present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
        other => other.map(Some),
    }
}

fn create_folder(folder: &Path) -> io::Result<()> {
    let Some(parent) = folder.parent().filter(|_| !folder.is_dir()) else { return Ok(()) };
    create_folder(parent)?;
    fs::create_dir_all(folder)?;
    sync_folder(parent)
}

/// Unlike a rename, a link never replaces.
fn link_if_absent(existing: &Path, target: &Path) -> io::Result<bool> {
    match fs::hard_link(existing, target) {
        Ok(()) => Ok(true),
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(false),
        Err(error) if means_no_hard_links(&error) => Err(io::Error::new(
            ErrorKind::Unsupported,
            format!("the file system makes no hard links, so a commit could replace another's: {error}"),
        )),
        Err(error) => Err(error),
    }
}

fn sync_folder(folder: &Path) -> io::Result<()> {
    if cfg!(windows) {
        return Ok(());
    }
    File::open(folder)?.sync_all().or_else(|error| if means_no_folder_sync(&error) { Ok(()) } else { Err(error) })
}

/// How FAT, SMB shares and mounted buckets turn a hard link down.
fn means_no_hard_links(error: &io::Error) -> bool {
    is_not_implemented(error)
        || matches!(error.kind(), ErrorKind::PermissionDenied | ErrorKind::TooManyLinks | ErrorKind::CrossesDevices)
}

/// How SMB and WSL's shares say that they have no way to sync a folder.
fn means_no_folder_sync(error: &io::Error) -> bool {
    const EBADF: i32 = 9;
    is_not_implemented(error) || error.raw_os_error() == Some(EBADF)
}

fn is_not_implemented(error: &io::Error) -> bool {
    // Rust gives these two no kind: ENOTSUP on macOS, and ERROR_INVALID_FUNCTION on Windows.
    let has_no_kind = match error.raw_os_error() {
        Some(45) => cfg!(target_os = "macos"),
        Some(1) => cfg!(windows),
        _ => false,
    };
    has_no_kind || matches!(error.kind(), ErrorKind::Unsupported | ErrorKind::InvalidInput)
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn a_missing_feature_is_told_from_a_failure() {
        // The error's name and number, then whether it means no hard links, and no sync of folders.
        for (name, number, expected) in [
            ("EPERM", 1, (true, false)),
            ("EIO", 5, (false, false)),
            ("EBADF", 9, (false, true)),
            ("EINVAL", 22, (true, true)),
            ("ENOSPC", 28, (false, false)),
            ("ENOSYS", 38, (true, true)),
            ("ENOTSUP", 95, (true, true)),
        ] {
            let error = io::Error::from_raw_os_error(number);
            assert_eq!((means_no_hard_links(&error), means_no_folder_sync(&error)), expected, "{name}");
        }
    }

    #[test]
    fn a_folder_that_the_kernel_cannot_sync_is_no_error() {
        assert_eq!(File::open("/proc").unwrap().sync_all().unwrap_err().kind(), ErrorKind::InvalidInput);
        sync_folder(Path::new("/proc")).unwrap();
    }
}
