//! A folder of a bucket, as the core's blocking driver wants it.

use std::io;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use lithify::{Entry, Store, StoreUpload};
use object_store::path::Path;
use object_store::{Error, MultipartUpload, ObjectStoreExt};

use super::address::{Address, Service};
use super::bucket::Bucket;

const CONCURRENCY: usize = 32;

pub(super) struct RemoteStore {
    bucket: Arc<Bucket>,
    address: String,
    folder: String,
}

impl RemoteStore {
    pub(super) fn new(bucket: Arc<Bucket>, address: &str, folder: &str) -> Self {
        Self { bucket, address: address.into(), folder: folder.trim_matches('/').into() }
    }

    fn locate(&self, path: &str) -> io::Result<Path> {
        Path::parse(format!("{}/{path}", self.folder).trim_matches('/')).map_err(io::Error::other)
    }

    fn create(&self, path: &str, bytes: &[u8]) -> io::Result<bool> {
        match self.bucket.runtime.block_on(self.bucket.create(&self.locate(path)?, bytes.to_vec().into())) {
            Ok(()) => Ok(true),
            Err(Error::AlreadyExists { .. } | Error::Precondition { .. }) => Ok(false),
            Err(cause @ Error::NotImplemented { .. }) => Err(io::Error::new(io::ErrorKind::Unsupported, cause)),
            Err(cause) => Err(self.bucket.error(&cause)),
        }
    }

    fn wait<T>(&self, request: impl Future<Output = Result<T, Error>>) -> io::Result<T> {
        self.bucket.runtime.block_on(request).map_err(|cause| self.bucket.error(&cause))
    }

    fn if_present<T>(&self, request: impl Future<Output = Result<T, Error>>) -> io::Result<Option<T>> {
        self.wait(async {
            match request.await {
                Err(Error::NotFound { .. }) => Ok(None),
                found => found.map(Some),
            }
        })
    }
}

impl Store for RemoteStore {
    fn concurrency(&self) -> usize {
        CONCURRENCY
    }

    fn address(&self) -> Option<String> {
        Some(self.address.clone())
    }

    fn at(&self, address: &str) -> io::Result<Box<dyn Store>> {
        match Address::parse(address)? {
            Address::Remote { root, path, .. } if self.address.starts_with(root) => {
                Ok(Box::new(Self::new(self.bucket.clone(), address, path)))
            }
            _ => Err(io::Error::new(io::ErrorKind::Unsupported, "the address lies in another bucket")),
        }
    }

    fn get(&self, path: &str) -> io::Result<Option<Vec<u8>>> {
        self.get_at_most(path, u64::MAX)
    }

    fn get_at_most(&self, path: &str, most_bytes: u64) -> io::Result<Option<Vec<u8>>> {
        let Some(found) = self.if_present(self.bucket.objects.get(&self.locate(path)?))? else { return Ok(None) };
        if found.meta.size > most_bytes {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        Ok(self.if_present(found.bytes())?.map(Into::into))
    }

    fn get_range(&self, path: &str, offset: u64, length: usize) -> io::Result<Option<Vec<u8>>> {
        let range = offset..offset.saturating_add(length as u64);
        match self.if_present(self.bucket.objects.get_range(&self.locate(path)?, range)) {
            Ok(bytes) => Ok(bytes.map(Into::into)),
            // A range that holds no byte is an error to `object_store`.
            Err(cause) => match self.size(path) {
                Ok(Some(size)) if length == 0 || size <= offset => Ok(Some(Vec::new())),
                Ok(None) => Ok(None),
                _ => Err(cause),
            },
        }
    }

    fn size(&self, path: &str) -> io::Result<Option<u64>> {
        Ok(self.if_present(self.bucket.objects.head(&self.locate(path)?))?.map(|found| found.size))
    }

    fn list(&self, path: &str) -> io::Result<Vec<Entry>> {
        let folder = self.locate(path)?;
        let listing = self.wait(self.bucket.objects.list_with_delimiter(Some(&folder)))?;
        // Hadoop marks a folder with an object of the folder's own name.
        let name_of = |path: &Path| path.filename().filter(|_| *path != folder).map(String::from);
        let folders = listing.common_prefixes.iter().filter_map(|path| Some(Entry::new(name_of(path)?, true)));
        let files = listing.objects.iter().filter_map(|file| {
            let entry = Entry::new(name_of(&file.location)?, false).with_bytes(file.size);
            Some(entry.with_modified_millis(file.last_modified.timestamp_millis()))
        });
        Ok(folders.chain(files).collect())
    }

    fn put(&self, path: &str, bytes: &[u8]) -> io::Result<()> {
        self.wait(self.bucket.objects.put(&self.locate(path)?, bytes.to_vec().into())).map(drop)
    }

    fn create_if_absent(&self, path: &str, bytes: &[u8]) -> io::Result<bool> {
        self.ensure_can_commit()?;
        self.create(path, bytes)
    }

    /// Some servers accept the condition and ignore it.
    fn ensure_can_commit(&self) -> io::Result<()> {
        if self.bucket.is_proven.load(Relaxed) {
            return Ok(());
        }
        let probe = format!(".lithify-probe-{}", uuid::Uuid::new_v4().simple());
        self.create(&probe, b"1")?;
        let was_replaced = self.create(&probe, b"2");
        let _harmless_if_it_stays = self.delete(&probe);
        if was_replaced? {
            let cause = "the server ignores the condition of a put, so a commit could replace another's";
            return Err(io::Error::new(io::ErrorKind::Unsupported, cause));
        }
        self.bucket.is_proven.store(true, Relaxed);
        Ok(())
    }

    fn delete(&self, path: &str) -> io::Result<()> {
        self.if_present(self.bucket.objects.delete(&self.locate(path)?)).map(drop)
    }

    fn delete_folder(&self, path: &str) -> io::Result<()> {
        if matches!(self.bucket.service, Service::Hdfs | Service::Azure) { self.delete(path) } else { Ok(()) }
    }

    fn upload(&self, path: &str) -> io::Result<Option<Box<dyn StoreUpload>>> {
        let parts = self.wait(self.bucket.objects.put_multipart(&self.locate(path)?))?;
        Ok(Some(Box::new(Upload { bucket: self.bucket.clone(), parts, in_flight: None, is_complete: false })))
    }
}

/// One part travels while the next is made.
struct Upload {
    bucket: Arc<Bucket>,
    parts: Box<dyn MultipartUpload>,
    in_flight: Option<tokio::task::JoinHandle<Result<(), Error>>>,
    is_complete: bool,
}

impl Upload {
    fn await_part(&mut self) -> io::Result<()> {
        let Some(part) = self.in_flight.take() else { return Ok(()) };
        self.bucket.runtime.block_on(part)?.map_err(|cause| self.bucket.error(&cause))
    }
}

impl StoreUpload for Upload {
    fn write(&mut self, part: &[u8]) -> io::Result<()> {
        self.await_part()?;
        let _within = self.bucket.runtime.enter();
        self.in_flight = Some(tokio::spawn(self.parts.put_part(part.to_vec().into())));
        Ok(())
    }

    fn complete(mut self: Box<Self>) -> io::Result<()> {
        self.await_part()?;
        self.bucket.runtime.block_on(self.parts.complete()).map_err(|cause| self.bucket.error(&cause))?;
        self.is_complete = true;
        Ok(())
    }
}

impl Drop for Upload {
    fn drop(&mut self) {
        if !self.is_complete {
            // The operation reports what made it give up, and not this.
            drop(self.await_part());
            drop(self.bucket.runtime.block_on(self.parts.abort()));
        }
    }
}
