//! The simulated store: files, a clock, and no faults of its own.

use std::collections::{BTreeMap, BTreeSet};
use std::future::Future;

use bytes::Bytes;

use crate::error::Result;
use crate::io::{Entry, Io, Operation, Request, Response, Step};

#[derive(Clone)]
pub(super) struct Files {
    /// Each file's bytes and the time at which it was written, by its path.
    stored: BTreeMap<String, (Bytes, i64)>,
    uploads: BTreeMap<String, Vec<u8>>,
    pub(super) now_millis: i64,
    /// Every file whose bytes were asked for.
    pub(super) fetched: BTreeSet<String>,
}

impl Files {
    pub(super) fn new() -> Self {
        let (stored, uploads, fetched) = Default::default();
        Self { stored, uploads, now_millis: 1_700_000_000_000, fetched }
    }

    pub(super) fn get(&self, path: &str) -> Option<&Bytes> {
        self.stored.get(path).map(|(bytes, _)| bytes)
    }

    pub(super) fn put(&mut self, path: &str, bytes: Bytes) {
        self.stored.insert(path.into(), (bytes, self.now_millis));
    }

    pub(super) fn paths(&self) -> impl Iterator<Item = &String> {
        self.stored.keys()
    }

    /// Runs work to its end, with nothing else going on.
    pub(super) fn run<T: 'static, F: Future<Output = Result<T>> + 'static>(
        &mut self,
        work: impl FnOnce(Io) -> F + 'static,
    ) -> Result<T> {
        self.now_millis += 1;
        let seed = i128::from(self.now_millis).to_le_bytes();
        let mut operation = Operation::<T>::new(Default::default(), seed, async |io, _| work(io.clone()).await);
        let mut responses = Vec::new();
        loop {
            match operation.step(self.now_millis, responses) {
                Step::Done(result) => return result,
                Step::Running { requests, .. } => {
                    responses = requests.into_iter().map(|call| (call.id, self.serve(call.request))).collect();
                }
            }
        }
    }

    pub(super) fn serve(&mut self, request: Request) -> Response {
        match request {
            Request::Get { path } => return self.fetch(path, 0, usize::MAX),
            Request::GetRange { path, offset, length } => return self.fetch(path, offset as usize, length),
            Request::Size { path } => {
                return self.get(&path).map_or(Response::NotFound, |bytes| Response::Size(bytes.len() as u64));
            }
            Request::List { path } => return Response::Entries(self.list(&path)),
            Request::CreateIfAbsent { path, .. } if self.stored.contains_key(&path) => return Response::AlreadyExists,
            Request::CreateIfAbsent { path, bytes } | Request::Put { path, bytes } => self.put(&path, bytes),
            Request::PutPart { path, bytes } => self.uploads.entry(path).or_default().extend_from_slice(&bytes),
            Request::Complete { path } => match self.uploads.remove(&path) {
                Some(whole) => self.put(&path, whole.into()),
                None => return Response::Failed("no upload was begun".into()),
            },
            Request::Abort { path } => drop(self.uploads.remove(&path)),
            Request::Delete { path } => drop(self.stored.remove(&path)),
            Request::Wait { millis } => self.now_millis += i64::from(millis),
            Request::DeleteFolder { .. } | Request::Prepare { .. } | Request::Open(_) => {}
            Request::Http(_) => unreachable!("the audited table answers for the catalog"),
        }
        Response::Done
    }

    fn fetch(&mut self, path: String, offset: usize, length: usize) -> Response {
        let Some(bytes) = self.get(&path) else { return Response::NotFound };
        let part = bytes.slice(offset.min(bytes.len())..offset.saturating_add(length).min(bytes.len()));
        self.fetched.insert(path);
        Response::Bytes(part)
    }

    fn list(&self, folder: &str) -> Vec<Entry> {
        let prefix = if folder.is_empty() { String::new() } else { format!("{folder}/") };
        let describe = |(path, (bytes, written)): (&String, &(Bytes, i64))| {
            let rest = path.strip_prefix(&prefix)?;
            Some(match rest.split_once('/') {
                Some((name, _)) => Entry::new(name, true),
                None => Entry::new(rest, false).with_bytes(bytes.len() as u64).with_modified_millis(*written),
            })
        };
        let mut entries: Vec<Entry> = self.stored.range(prefix.clone()..).map_while(describe).collect();
        entries.dedup();
        entries
    }
}

/// The request in a few words, for the trace.
pub(super) fn describe(request: &Request) -> String {
    let (verb, path) = match request {
        Request::Get { path } | Request::GetRange { path, .. } => ("get", path),
        Request::Size { path } => ("size", path),
        Request::List { path } => ("list", path),
        Request::Put { path, .. } | Request::PutPart { path, .. } | Request::Complete { path } => ("put", path),
        Request::Abort { path } => ("abort", path),
        Request::CreateIfAbsent { path, .. } => ("create", path),
        Request::Delete { path } | Request::DeleteFolder { path } => ("delete", path),
        Request::Wait { .. } => return "wait".into(),
        Request::Prepare { .. } | Request::Open(_) => return "open".into(),
        Request::Http(request) => (request.method, &request.url),
    };
    format!("{verb} {path}")
}

pub(super) fn changes_files(request: &Request) -> bool {
    use Request::*;
    commits(request) || matches!(request, Put { .. } | Complete { .. } | Delete { .. })
}

pub(super) fn commits(request: &Request) -> bool {
    matches!(request, Request::CreateIfAbsent { .. }) || matches!(request, Request::Http(sent) if sent.method == "POST")
}
