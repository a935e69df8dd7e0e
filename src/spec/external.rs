//! Files that lie outside the table's folder. Requests name them by their whole address, and the host serves those
//! only from a store that the user passed for them.

use super::paths::is_plain_name;
use crate::error::{Result, ensure};

/// Whether a path is an address such as `s3://bucket/key`, `file:/folder/name` or `/folder/name`. No path within a
/// table looks like one.
pub(crate) fn is_address(path: &str) -> bool {
    path.split_once('/').is_some_and(|(first, _)| first.is_empty() || first.ends_with(':'))
}

/// An address's parts, which are the same however Java, pypaimon or a user spells it.
pub(crate) fn parts(address: &str) -> impl Iterator<Item = &str> {
    address.strip_prefix("file:").unwrap_or(address).split('/').filter(|part| !part.is_empty())
}

/// An address must lead straight to the file that it is given for, or removing that file could remove another.
pub(crate) fn ensure_address_of(file_name: &str, address: Option<&str>) -> Result<()> {
    let Some(address) = address else { return Ok(()) };
    let is_valid =
        is_address(address) && parts(address).all(is_plain_name) && address.rsplit('/').next() == Some(file_name);
    ensure!(is_valid, Corrupt, "the external path of {file_name:?} is not an address that ends in that name");
    Ok(())
}
