//! Drives an operation on the calling thread.
#![expect(clippy::disallowed_methods, reason = "this is the host, which owns the clock and the random source")]

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::future::Future;
use std::io;
use std::ops::ControlFlow;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use super::store::{Store, StoreUpload};
use super::{Io, Operation, Outlet, Progress, Request, RequestId, Response, Step};
use crate::error::{Result, error};
use crate::spec::limits::MANIFEST_BYTES;

/// Hears of progress, and stops the operation by breaking.
pub(crate) type Watcher<'a> = &'a dyn Fn(Progress) -> ControlFlow<()>;

pub(crate) struct Driver<'a, T, Item> {
    store: &'a dyn Store,
    operation: Operation<T, Item>,
    responses: Vec<(RequestId, Response)>,
    uploads: HashMap<String, OpenUpload>,
}

enum OpenUpload {
    Streamed(Box<dyn StoreUpload>),
    Gathered(Vec<u8>),
}

/// Runs work that hands out nothing on the way.
pub(crate) fn run<T: 'static, F: Future<Output = Result<T>> + 'static>(
    store: &dyn Store,
    watcher: Option<Watcher>,
    work: impl FnOnce(Io) -> F + 'static,
) -> Result<T> {
    let ControlFlow::Break(result) = Driver::<T, std::convert::Infallible>::new(store, |io, _| work(io))?.next(watcher);
    result
}

impl<'a, T: 'static, Item: 'static> Driver<'a, T, Item> {
    pub(crate) fn new<F: Future<Output = Result<T>> + 'static>(
        store: &'a dyn Store,
        work: impl FnOnce(Io, Outlet<Item>) -> F + 'static,
    ) -> Result<Self> {
        let seed = fresh_seed().map_err(|cause| error!(Internal, "the system has no random source: {cause}"))?;
        Ok(Self { store, operation: Operation::new(seed, work), responses: Vec::new(), uploads: HashMap::new() })
    }

    /// Steps up to the next item, or the end.
    pub(crate) fn next(&mut self, watcher: Option<Watcher>) -> ControlFlow<Result<T>, Item> {
        let mut reported = None;
        loop {
            let now = now_millis();
            let (requests, item, progress) = match self.operation.step(now, std::mem::take(&mut self.responses)) {
                Step::Done(result) => return ControlFlow::Break(result),
                Step::Running { requests, blocked: true, .. } if requests.is_empty() => {
                    return ControlFlow::Break(Err(error!(Internal, "the operation waits for nothing")));
                }
                Step::Running { requests, item, progress, .. } => (requests, item, progress),
            };
            if let (Some(watcher), Some(progress)) = (watcher, progress)
                && reported.replace(progress) != Some(progress)
                && watcher(progress).is_break()
            {
                self.operation.cancel();
            }
            for (id, request) in requests {
                let response = self.serve(request).unwrap_or_else(|cause| match cause.kind() {
                    io::ErrorKind::Unsupported => Response::Unsupported(cause.to_string()),
                    _ => Response::Failed(cause.to_string()),
                });
                self.responses.push((id, response));
            }
            if let Some(item) = item {
                return ControlFlow::Continue(item);
            }
        }
    }

    fn serve(&mut self, request: Request) -> io::Result<Response> {
        let store = self.store;
        let found = |bytes: Option<Vec<u8>>| bytes.map_or(Response::NotFound, |bytes| Response::Bytes(bytes.into()));
        match request {
            Request::Get { path } => return get_metadata(store, &path).map(found),
            Request::GetRange { path, offset, length } => return store.get_range(&path, offset, length).map(found),
            Request::Size { path } => return Ok(store.size(&path)?.map_or(Response::NotFound, Response::Size)),
            Request::List { path } => return store.list(&path).map(Response::Entries),
            Request::CreateIfAbsent { path, bytes } => {
                if !store.create_if_absent(&path, &bytes)? {
                    return Ok(Response::AlreadyExists);
                }
            }
            Request::Put { path, bytes } => store.put(&path, &bytes)?,
            Request::PutPart { path, bytes } => match self.upload(path)? {
                OpenUpload::Streamed(upload) => upload.write(&bytes)?,
                OpenUpload::Gathered(whole) => whole.extend_from_slice(&bytes),
            },
            Request::Complete { path } => match self.uploads.remove(&path) {
                Some(OpenUpload::Streamed(upload)) => upload.complete()?,
                Some(OpenUpload::Gathered(whole)) => store.put(&path, &whole)?,
                None => return Err(io::Error::other("no upload was begun")),
            },
            Request::Abort { path } => drop(self.uploads.remove(&path)),
            Request::Delete { path } => store.delete(&path)?,
            Request::Wait { millis } => std::thread::sleep(Duration::from_millis(millis.into())),
        }
        Ok(Response::Done)
    }

    fn upload(&mut self, path: String) -> io::Result<&mut OpenUpload> {
        Ok(match self.uploads.entry(path) {
            Entry::Occupied(open) => open.into_mut(),
            Entry::Vacant(slot) => {
                let upload = self.store.upload(slot.key())?;
                slot.insert(upload.map_or(OpenUpload::Gathered(Vec::new()), OpenUpload::Streamed))
            }
        })
    }
}

/// No kind of metadata file may be larger than a manifest.
fn get_metadata(store: &dyn Store, path: &str) -> io::Result<Option<Vec<u8>>> {
    let most = MANIFEST_BYTES.most;
    let refusal = || {
        io::Error::new(io::ErrorKind::Unsupported, format!("it is past the limit of {most} bytes in a metadata file"))
    };
    match store.get_at_most(path, most as u64) {
        Ok(Some(bytes)) if bytes.len() > most => Err(refusal()),
        Err(cause) if cause.kind() == io::ErrorKind::FileTooLarge => Err(refusal()),
        found => found,
    }
}

pub(super) fn now_millis() -> i64 {
    millis_of(SystemTime::now())
}

pub(super) fn millis_of(time: SystemTime) -> i64 {
    time.duration_since(UNIX_EPOCH).map_or(0, |since| since.as_millis() as i64)
}

pub(super) fn fresh_seed() -> io::Result<[u8; 16]> {
    let mut seed = [0; 16];
    getrandom::fill(&mut seed).map_err(|cause| io::Error::other(cause.to_string()))?;
    Ok(seed)
}
