//! A table or a warehouse with its stores, which begins jobs.

use std::sync::Arc;

use lithify::ops::Setting;
use lithify::{Error, ErrorKind, Result, Table};
use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use serde::Deserialize;

use crate::catalog::RestHost;
use crate::job::Job;
use crate::operations::{Call, Input};
use crate::process::{ProcessBound, runtime};
use crate::stores::{Options, Stores, refusal};
use crate::{arrow, raised};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Location {
    /// `None` if the setting names a catalog.
    address: Option<String>,
    storage_options: Options,
    environment: Options,
    setting: Setting,
}

#[pyclass(frozen)]
pub(crate) struct Handle(ProcessBound<Table>);

#[pymethods]
impl Handle {
    #[new]
    fn new(py: Python, location: &str) -> PyResult<Self> {
        let runtime = runtime(py)?;
        let table = py.detach(|| {
            let Location { address, storage_options, environment, setting } = location_of(location)?;
            table_in(Stores::new(runtime, storage_options, environment)?, address, setting)
        });
        table.map(|table| Self(ProcessBound::new(table))).map_err(raised)
    }

    /// `rows` is an Arrow stream, and `files` are paths; a write takes either, or else JSON Lines as its operand.
    #[pyo3(signature = (name, options, operand, *, rows, files, tells_progress, asks_planner))]
    #[expect(clippy::too_many_arguments, reason = "Python names the last four")]
    fn begin(
        &self,
        name: String,
        options: String,
        operand: &[u8],
        rows: Option<Bound<PyCapsule>>,
        files: Vec<std::path::PathBuf>,
        tells_progress: bool,
        asks_planner: bool,
    ) -> PyResult<Job> {
        let input = match rows {
            Some(capsule) => Input::Arrow(arrow::import(&capsule)?),
            None if files.is_empty() => Input::Objects,
            None => Input::Files(files),
        };
        let call = Call { name, options, operand: operand.into(), asks_planner };
        let table = self.0.get().map_err(raised)?.clone();
        Job::start(table, tells_progress, move |table, events| call.run(table, input, events))
    }
}

/// The parser's own message could quote a credential.
fn location_of(json: &str) -> Result<Location> {
    serde_json::from_str(json)
        .map_err(|_| Error::new(ErrorKind::InvalidInput, "an address or its options are of the wrong type"))
}

fn table_in(stores: Stores, address: Option<String>, setting: Setting) -> Result<Table> {
    let external = setting.external.clone();
    let mut table = match address {
        Some(address) => Table::unopened_in_store(stores.open(&address).map_err(refusal)?.into(), setting),
        None => Table::unopened_in_catalog(Arc::new(RestHost::new(stores.clone())?), setting),
    };
    for address in external {
        let store = stores.open(&address).map_err(refusal)?;
        table = table.with_shared_external_store(address, store.into());
    }
    Ok(table)
}
