//! Compacts a table from async Rust, with many requests in flight: `cargo run --release --example async_host -- TABLE`.
//!
//! Nothing here depends on an executor. To use another store, such as `object_store`, replace `Server::serve`. An
//! operation is not `Send`, so under tokio it belongs in `block_on` or a `LocalSet`.
#![expect(clippy::disallowed_methods, reason = "a host owns the clock and the random source")]

use std::collections::HashMap;
use std::io;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use blocking::unblock;
use futures_lite::future::{block_on, poll_once, yield_now};
use futures_util::stream::{FuturesUnordered, StreamExt};
use lithify::ops::{self, Call, Intent, Io, Operation, Request, Response, Setting, Step};
use lithify::{FsStore, Store};

type Failure = Box<dyn std::error::Error>;

fn main() -> Result<(), Failure> {
    let folder = std::env::args_os().nth(1).ok_or("usage: async_host TABLE")?;
    let mut options = ops::CompactOptions::default();
    options.verify = true;
    let result = block_on(drive(FsStore::new(folder), async |io| ops::compact(io, options, &()).await))?;
    println!("{} files before, {} after", result.before.files, result.after.files);
    Ok(())
}

/// Runs any operation to its end.
pub(crate) async fn drive<T>(
    store: impl Store + 'static,
    work: impl AsyncFnOnce(&Io) -> lithify::Result<T>,
) -> Result<T, Failure> {
    let mut seed = [0; 16];
    getrandom::fill(&mut seed).map_err(|cause| cause.to_string())?;
    let mut operation: Operation<T> = Operation::new(Setting::default(), seed, async |io, _| work(io).await);
    let server = Arc::new(Server { store, uploads: Mutex::default() });
    let mut in_flight = FuturesUnordered::new();
    let mut responses = Vec::new();
    let mut is_first_step = true;
    loop {
        let now_millis = SystemTime::now().duration_since(UNIX_EPOCH)?.as_millis() as i64;
        let (requests, blocked) = match operation.step(now_millis, std::mem::take(&mut responses)) {
            Step::Done(result) => return Ok(result?),
            Step::Running { requests, blocked, .. } => (requests, blocked),
        };
        if std::mem::take(&mut is_first_step) && operation.intent() == Intent::Commit {
            let server = server.clone();
            unblock(move || server.store.ensure_can_commit()).await?;
        }
        // The setting names no external store, so every call is for the table's own.
        for Call { id, request, .. } in requests {
            let server = server.clone();
            in_flight.push(unblock(move || (id, server.serve(request).unwrap_or_else(response_of))));
        }
        if blocked {
            responses.extend(in_flight.next().await);
        } else {
            yield_now().await;
        }
        while let Some(Some(response)) = poll_once(in_flight.next()).await {
            responses.push(response);
        }
    }
}

struct Server<S> {
    store: S,
    /// The parts of each unfinished file. A host for large tables would stream them to its store.
    uploads: Mutex<HashMap<String, Vec<u8>>>,
}

impl<S: Store> Server<S> {
    fn serve(&self, request: Request) -> io::Result<Response> {
        let store = &self.store;
        let uploads = || self.uploads.lock().unwrap_or_else(PoisonError::into_inner);
        let found = |bytes: Option<Vec<u8>>| bytes.map_or(Response::NotFound, |bytes| Response::Bytes(bytes.into()));
        match request {
            Request::Get { path } => return store.get_at_most(&path, 256 << 20).map(found),
            Request::GetRange { path, offset, length } => return store.get_range(&path, offset, length).map(found),
            Request::Size { path } => return Ok(store.size(&path)?.map_or(Response::NotFound, Response::Size)),
            Request::List { path } => return store.list(&path).map(Response::Entries),
            Request::CreateIfAbsent { path, bytes } => {
                if !store.create_if_absent(&path, &bytes)? {
                    return Ok(Response::AlreadyExists);
                }
            }
            Request::Put { path, bytes } => store.put(&path, &bytes)?,
            Request::PutPart { path, bytes } => uploads().entry(path).or_default().extend_from_slice(&bytes),
            Request::Complete { path } => {
                let bytes = uploads().remove(&path).ok_or_else(|| io::Error::other("no upload was begun"))?;
                store.put(&path, &bytes)?;
            }
            Request::Abort { path } => drop(uploads().remove(&path)),
            Request::Delete { path } => store.delete(&path)?,
            Request::DeleteFolder { path } => store.delete_folder(&path)?,
            Request::Wait { millis } => std::thread::sleep(Duration::from_millis(millis.into())),
            Request::Prepare { commits: true } => store.ensure_can_commit()?,
            Request::Prepare { commits: false } => {}
            Request::Open(_) | Request::Http(_) => return Ok(Response::Unsupported("this host has no catalog".into())),
        }
        Ok(Response::Done)
    }
}

fn response_of(cause: io::Error) -> Response {
    match cause.kind() {
        io::ErrorKind::Unsupported | io::ErrorKind::FileTooLarge => Response::Unsupported(cause.into()),
        _ => Response::Failed(cause.into()),
    }
}
