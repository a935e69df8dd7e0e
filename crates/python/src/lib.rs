//! Lets Python run lithify's operations. `python/lithify/_running.py` is the other side; nothing here is public API.
//!
//! Each operation runs on a thread of its own, which never takes the GIL, and reports to Python through a [`Job`].

mod arrow;
mod catalog;
mod handle;
mod job;
mod operations;
mod process;
mod stores;

use pyo3::prelude::*;

use crate::handle::Handle;
use crate::job::Job;

pyo3::create_exception!(_native, Failure, pyo3::exceptions::PyException, "An error's code, message, file and hint.");

fn raised(error: lithify::Error) -> PyErr {
    let lithify::Failure { code, message, file, hint, .. } = error.into();
    Failure::new_err((code.code(), message, file, hint))
}

#[pymodule]
fn _native(module: &Bound<PyModule>) -> PyResult<()> {
    // It fails only if one is installed already.
    #[expect(deprecated, reason = "the other provider would add a large C library to every build from source")]
    drop(rustls::crypto::ring::default_provider().install_default());
    module.add("Failure", module.py().get_type::<Failure>())?;
    module.add_class::<Handle>()?;
    module.add_class::<Job>()
}
