//! Files that lie outside the table's folder. Requests name them by their whole address, and the host serves those
//! only from a store that the user passed for them.

use super::paths::is_plain_name;
use super::schema::Schema;
use crate::error::{Result, ensure, error};

const PATHS: &str = "data-file.external-paths";
const STRATEGY: &str = "data-file.external-paths.strategy";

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

/// The addresses under which a table wants its new data files, each with its weight; none for its own folder.
pub(crate) struct ExternalPaths<'a>(Vec<(&'a str, u64)>);

impl<'a> ExternalPaths<'a> {
    pub(crate) fn of(schema: &'a Schema) -> Result<Self> {
        weighted_roots(schema).map(Self)
    }

    /// The folder for a new file of the bucket at `directory`, chosen by the random number that `draw` gives.
    pub(crate) fn folder(&self, directory: &str, draw: impl FnOnce() -> u64) -> String {
        let total: u64 = self.0.iter().map(|(_, weight)| weight).sum();
        let mut rest = if total == 0 { 0 } else { draw() % total };
        let picked = self.0.iter().find(|(_, weight)| rest.checked_sub(*weight).map(|left| rest = left).is_none());
        picked.map_or_else(|| directory.into(), |(root, _)| format!("{root}/{directory}"))
    }
}

fn weighted_roots(schema: &Schema) -> Result<Vec<(&str, u64)>> {
    let text = |key: &str| schema.options.get(key).map_or("", |value| value.trim());
    let invalid = |key: &str| error!(InvalidInput, "the option {key} does not suit {STRATEGY}={}", text(STRATEGY));
    let strategy = text(STRATEGY).to_ascii_lowercase();
    let is_known = matches!(&*strategy, "" | "none" | "round-robin" | "specific-fs" | "weight-robin");
    ensure!(is_known, Unsupported, "the option {STRATEGY}={strategy} is not supported");
    if text(PATHS).is_empty() || matches!(&*strategy, "" | "none") {
        return Ok(Vec::new());
    }
    let mut roots: Vec<_> = text(PATHS).split(',').map(|root| (root.trim().trim_end_matches('/'), 1)).collect();
    match &*strategy {
        "specific-fs" => {
            let wanted = text("data-file.external-paths.specific-fs");
            roots.retain(|(root, _)| root.split(':').next().is_some_and(|scheme| scheme.eq_ignore_ascii_case(wanted)));
        }
        "weight-robin" => {
            const WEIGHTS: &str = "data-file.external-paths.weights";
            if roots.len() > 1 && !text(WEIGHTS).is_empty() {
                let positive = |weight: &str| weight.trim().parse::<u32>().ok().filter(|weight| *weight > 0);
                let weights: Option<Vec<u32>> = text(WEIGHTS).split(',').map(positive).collect();
                let weights = weights.filter(|all| all.len() == roots.len()).ok_or_else(|| invalid(WEIGHTS))?;
                roots.iter_mut().zip(weights).for_each(|(root, weight)| root.1 = weight.into());
            }
        }
        _ => {}
    }
    let is_valid = |root: &str| is_address(root) && !root.starts_with('/') && parts(root).all(is_plain_name);
    if roots.is_empty() || !roots.iter().all(|(root, _)| is_valid(root)) { Err(invalid(PATHS)) } else { Ok(roots) }
}
