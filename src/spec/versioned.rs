//! Reads the JSON files that state their format's version.

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::limits;
use crate::error::{Result, ensure, error};

#[derive(Deserialize)]
struct Versioned {
    version: Option<u64>,
}

/// The version is read first, since a newer format's other fields would look like damage.
pub(super) fn parse<T: DeserializeOwned>(bytes: &[u8], what: &str, newest_version: u32) -> Result<T> {
    limits::JSON_BYTES.check(bytes.len())?;
    let invalid = |cause| error!(Corrupt, "not a valid {what}: {cause}");
    let version = serde_json::from_slice::<Versioned>(bytes).map_err(invalid)?.version.unwrap_or(1);
    ensure!(version <= newest_version.into(), Unsupported, "{what} format version {version} is not supported");
    serde_json::from_slice(bytes).map_err(invalid)
}
