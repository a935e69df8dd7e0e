//! Opens a store for an address. A folder gets the core's own, which syncs; all others come from `object_store`.

mod address;
mod bucket;
mod options;
mod remote;

use std::collections::HashMap;
use std::io;
use std::sync::{Arc, Mutex, PoisonError};

use lithify::{Error, ErrorKind, FsStore, Result, Store, StoreAccess};
use tokio::runtime::Runtime;

use self::address::{Address, Service};
use self::bucket::Bucket;
pub(crate) use self::options::Options;
use self::remote::RemoteStore;

/// Vended credentials make a new client each time they are renewed.
const MOST_BUCKETS: usize = 64;

/// Clones share their clients, and so their connections.
#[derive(Clone)]
pub(crate) struct Stores(Arc<Shared>);

struct Shared {
    runtime: &'static Runtime,
    given: Options,
    environment: Options,
    buckets: Mutex<HashMap<(String, Options), Arc<Bucket>>>,
}

impl Stores {
    pub(crate) fn new(runtime: &'static Runtime, given: Options, environment: Options) -> Result<Self> {
        options::ensure_known(&given).map_err(refusal)?;
        Ok(Self(Arc::new(Shared { runtime, given, environment, buckets: Mutex::default() })))
    }

    pub(crate) fn runtime(&self) -> &'static Runtime {
        self.0.runtime
    }

    pub(crate) fn open(&self, address: &str) -> io::Result<Box<dyn Store>> {
        self.open_with(address, |_| Ok(Options::new()))
    }

    pub(crate) fn open_for_catalog(&self, access: &StoreAccess) -> io::Result<Box<dyn Store>> {
        self.open_with(&access.address, |service| options::from_catalog(service, access))
    }

    fn open_with(&self, text: &str, lent: impl Fn(Service) -> io::Result<Options>) -> io::Result<Box<dyn Store>> {
        let (service, root, path) = match Address::parse(text)? {
            Address::Folder(path) => return Ok(Box::new(FsStore::new(path))),
            Address::Remote { service, root, path } => (service, root, path),
        };
        let options = options::merged(service, &self.0.environment, &self.0.given, lent(service)?);
        let key = (root.to_owned(), options);
        let mut buckets = self.0.buckets.lock().unwrap_or_else(PoisonError::into_inner);
        let bucket = match buckets.get(&key) {
            Some(bucket) => bucket.clone(),
            None => Arc::new(Bucket::connect(self.0.runtime, service, root, &key.1)?),
        };
        if buckets.len() >= MOST_BUCKETS {
            buckets.clear();
        }
        buckets.insert(key, bucket.clone());
        Ok(Box::new(RemoteStore::new(bucket, text, path)))
    }
}

/// Why a store cannot be opened at all.
pub(crate) fn refusal(cause: io::Error) -> Error {
    let kind =
        if cause.kind() == io::ErrorKind::Unsupported { ErrorKind::Unsupported } else { ErrorKind::InvalidInput };
    Error::new(kind, cause.to_string())
}
