//! What belongs to one process. A fork copies memory but not threads, and shares its parent's sockets.

use std::io;
use std::sync::{Mutex, PoisonError};

use lithify::{Error, ErrorKind, Result};
use pyo3::Python;
use tokio::runtime::{Builder, Runtime};

/// A value that the child of a fork can neither use nor drop.
pub(crate) struct ProcessBound<T> {
    value: Option<T>,
    process: u32,
}

impl<T> ProcessBound<T> {
    pub(crate) fn new(value: T) -> Self {
        Self { value: Some(value), process: std::process::id() }
    }

    pub(crate) fn get(&self) -> Result<&T> {
        let own = self.value.as_ref().filter(|_| self.process == std::process::id());
        own.ok_or_else(|| {
            Error::new(ErrorKind::InvalidInput, "this was begun before a fork, and only the parent can go on")
        })
    }
}

impl<T> Drop for ProcessBound<T> {
    fn drop(&mut self) {
        if self.process != std::process::id() {
            std::mem::forget(self.value.take());
        }
    }
}

/// The runtime of this process's network stores. Python forks while it holds the GIL, so never while this is locked.
pub(crate) fn runtime(_: Python) -> io::Result<&'static Runtime> {
    static CURRENT: Mutex<Option<(u32, &Runtime)>> = Mutex::new(None);
    let mut current = CURRENT.lock().unwrap_or_else(PoisonError::into_inner);
    match *current {
        Some((process, runtime)) if process == std::process::id() => Ok(runtime),
        _ => {
            let runtime = Box::leak(Box::new(Builder::new_multi_thread().worker_threads(2).enable_all().build()?));
            Ok(current.insert((std::process::id(), runtime)).1)
        }
    }
}
