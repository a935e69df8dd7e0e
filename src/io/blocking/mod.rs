//! Drives an operation on the calling thread.
#![expect(clippy::disallowed_methods, reason = "this is the host, which owns the clock and the random source")]

mod pool;

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::convert::Infallible;
use std::io;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use self::pool::Pool;
use super::store::{CatalogHost, Store, StoreUpload};
use super::{
    Call, Intent, Io, Operation, Outlet, Progress, Request, RequestId, Response, Setting, Step, StoreAccess, Target,
};
use crate::error::{Error, ErrorKind, Result, error};
use crate::spec::limits::MANIFEST_BYTES;

/// Hears of progress, and stops the operation by breaking.
pub(crate) type Watcher<'a> = &'a dyn Fn(Progress) -> ControlFlow<()>;

/// Vended credentials are renewed this long before they end.
const RENEWAL_MARGIN_MILLIS: i64 = 60_000;

/// A table's own store or else its catalog, and a store for each of its setting's external addresses.
#[derive(Default)]
pub(crate) struct Stores<'a> {
    pub(crate) table: Option<Arc<dyn Store>>,
    pub(crate) catalog: Option<&'a dyn CatalogHost>,
    /// Asks the catalog again for the credentials of a table.
    pub(crate) renew: Option<Renewal<'a>>,
    pub(crate) external: Vec<Arc<dyn Store>>,
}

pub(crate) type Renewal<'a> = Box<dyn Fn(&str) -> Result<StoreAccess> + 'a>;

pub(crate) struct Driver<'a, T, Item> {
    stores: Stores<'a>,
    operation: Operation<'a, T, Item>,
    is_stopped: &'a AtomicBool,
    has_stepped: bool,
    pool: Pool,
    responses: Vec<(RequestId, Response)>,
    uploads: HashMap<(Target, String), OpenUpload>,
    /// The stores that have been opened, by their slots.
    opened: HashMap<usize, (StoreAccess, Arc<dyn Store>)>,
}

enum OpenUpload {
    Streamed(Box<dyn StoreUpload>),
    Gathered(Vec<u8>),
}

/// Runs work on the main branch of one store.
#[cfg(test)]
pub(crate) fn run<T: 'static, F: Future<Output = Result<T>>>(
    store: impl Store + 'static,
    watcher: Option<Watcher>,
    work: impl FnOnce(Io) -> F,
) -> Result<T> {
    let stores = Stores { table: Some(Arc::new(store)), ..Stores::default() };
    Driver::new(stores, Setting::default(), &AtomicBool::new(false), async |io, _| work(io.clone()).await)?
        .finish(watcher)
}

impl<'a, T: 'a> Driver<'a, T, Infallible> {
    pub(crate) fn finish(mut self, watcher: Option<Watcher>) -> Result<T> {
        let ControlFlow::Break(result) = self.next(watcher);
        result
    }
}

impl<'a, T: 'a, Item: 'a> Driver<'a, T, Item> {
    pub(crate) fn new(
        stores: Stores<'a>,
        setting: Setting,
        is_stopped: &'a AtomicBool,
        work: impl AsyncFnOnce(&Io, Outlet<Item>) -> Result<T> + 'a,
    ) -> Result<Self> {
        let seed = fresh_seed()
            .map_err(|cause| error!(Internal, "the system has no random source: {cause}").with_source(cause))?;
        let operation = Operation::new(setting, seed, work);
        let (pool, responses, uploads, opened) = Default::default();
        Ok(Self { stores, operation, is_stopped, has_stepped: false, pool, responses, uploads, opened })
    }

    /// Steps up to the next item, or the end.
    pub(crate) fn next(&mut self, watcher: Option<Watcher>) -> ControlFlow<Result<T>, Item> {
        let mut reported = None;
        loop {
            if self.is_stopped.load(Relaxed) {
                self.operation.cancel();
            }
            let responses = std::mem::take(&mut self.responses);
            let (requests, item, progress, blocked) = match self.operation.step(now_millis(), responses) {
                Step::Done(result) => return ControlFlow::Break(result),
                Step::Running { requests, item, progress, blocked } => (requests, item, progress, blocked),
            };
            if !std::mem::replace(&mut self.has_stepped, true)
                && self.operation.intent() == Intent::Commit
                && let Some(Err(cause)) = self.stores.table.as_deref().map(Store::ensure_can_commit)
            {
                return ControlFlow::Break(Err(store_error(cause)));
            }
            if let (Some(watcher), Some(progress)) = (watcher, progress)
                && reported.replace(progress) != Some(progress)
                && watcher(progress).is_break()
            {
                self.operation.cancel();
            }
            for Call { id, target, request } in requests {
                let response = self.begin(id, target, request).transpose();
                self.responses.extend(response.map(|response| (id, response.unwrap_or_else(failure))));
            }
            self.responses.extend(self.pool.take_answers(blocked && self.responses.is_empty()));
            if let Some(item) = item {
                return ControlFlow::Continue(item);
            }
        }
    }

    /// `None` if the pool is to answer.
    fn begin(&mut self, id: RequestId, target: Target, request: Request) -> io::Result<Option<Response>> {
        let response = match (request, target) {
            (Request::Http(request), _) => Response::Http(self.catalog()?.send(&request)?),
            (Request::Wait { millis }, _) => {
                std::thread::sleep(Duration::from_millis(millis.into()));
                Response::Done
            }
            (Request::Open(access), Target::Opened(slot)) => self.open(slot, access).map(|_| Response::Done)?,
            (request @ (Request::PutPart { .. } | Request::Complete { .. } | Request::Abort { .. }), _) => {
                self.serve_upload(target, request)?;
                Response::Done
            }
            (request, _) => {
                let store = self.store_of(target)?;
                let concurrency = store.concurrency();
                if concurrency > 1 {
                    let work = move || serve(&*store, request).unwrap_or_else(failure);
                    return self.pool.submit(concurrency, id, Box::new(work)).map(|()| None);
                }
                serve(&*store, request)?
            }
        };
        Ok(Some(response))
    }

    fn store_of(&mut self, target: Target) -> io::Result<Arc<dyn Store>> {
        match target {
            Target::Opened(slot) => self.opened_store(slot),
            Target::External(index) => Ok(self.stores.external[index].clone()),
            Target::Table => self.stores.table.clone().ok_or_else(|| io::Error::other("there is no store")),
        }
    }

    fn catalog(&self) -> io::Result<&'a dyn CatalogHost> {
        self.stores.catalog.ok_or_else(|| io::Error::other("there is no catalog"))
    }

    fn open(&mut self, slot: usize, access: StoreAccess) -> io::Result<Arc<dyn Store>> {
        let store: Arc<dyn Store> = match &self.stores.table {
            Some(own) => own.at(&access.address)?.into(),
            None => self.catalog()?.open_store(&access)?.into(),
        };
        self.opened.insert(slot, (access, store.clone()));
        Ok(store)
    }

    fn opened_store(&mut self, slot: usize) -> io::Result<Arc<dyn Store>> {
        let (access, store) = self.opened.get(&slot).ok_or_else(|| io::Error::other("no store was opened"))?;
        let ends_soon = access.expires_at_millis.is_some_and(|end| end < now_millis() + RENEWAL_MARGIN_MILLIS);
        let Some(renew) = self.stores.renew.as_ref().filter(|_| ends_soon) else { return Ok(store.clone()) };
        // The name may belong to another table by now, whose folder must not take this one's place.
        let renewed =
            StoreAccess { address: access.address.clone(), ..renew(&access.table).map_err(io::Error::other)? };
        self.open(slot, renewed)
    }

    fn serve_upload(&mut self, target: Target, request: Request) -> io::Result<()> {
        match request {
            Request::PutPart { path, bytes } => {
                let store = self.store_of(target)?;
                match self.upload(&*store, (target, path))? {
                    OpenUpload::Streamed(upload) => upload.write(&bytes)?,
                    OpenUpload::Gathered(gathered) => gathered.extend_from_slice(&bytes),
                }
            }
            Request::Complete { path } => match self.uploads.remove(&(target, path.clone())) {
                Some(OpenUpload::Streamed(upload)) => upload.complete()?,
                Some(OpenUpload::Gathered(gathered)) => self.store_of(target)?.put(&path, &gathered)?,
                None => return Err(io::Error::other("no upload was begun")),
            },
            Request::Abort { path } => drop(self.uploads.remove(&(target, path))),
            _ => return Err(io::ErrorKind::Unsupported.into()),
        }
        Ok(())
    }

    fn upload(&mut self, store: &dyn Store, file: (Target, String)) -> io::Result<&mut OpenUpload> {
        Ok(match self.uploads.entry(file) {
            Entry::Occupied(open) => open.into_mut(),
            Entry::Vacant(slot) => {
                let upload = store.upload(&slot.key().1)?;
                slot.insert(upload.map_or(OpenUpload::Gathered(Vec::new()), OpenUpload::Streamed))
            }
        })
    }
}

/// Carries out a request that needs nothing but its store.
fn serve(store: &dyn Store, request: Request) -> io::Result<Response> {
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
        Request::Delete { path } => store.delete(&path)?,
        Request::DeleteFolder { path } => store.delete_folder(&path)?,
        Request::Prepare { commits: true } => store.ensure_can_commit()?,
        Request::Prepare { commits: false } => {}
        _ => return Err(io::ErrorKind::Unsupported.into()),
    }
    Ok(Response::Done)
}

fn failure(cause: io::Error) -> Response {
    match cause.kind() {
        io::ErrorKind::Unsupported => Response::Unsupported(cause.into()),
        _ => Response::Failed(cause.into()),
    }
}

fn store_error(cause: io::Error) -> Error {
    let kind = if cause.kind() == io::ErrorKind::Unsupported { ErrorKind::Unsupported } else { ErrorKind::Storage };
    Error::new(kind, cause.to_string()).with_source(cause)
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
