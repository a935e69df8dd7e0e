//! The options that put new data files outside the table's folder.

use super::Options;
use crate::error::{Result, ensure, error};
use crate::spec::external::{is_address, parts};
use crate::spec::paths::is_plain_name;
use crate::spec::schema::Schema;

const PATHS: &str = "data-file.external-paths";
const STRATEGY: &str = "data-file.external-paths.strategy";
const ENTROPY_INJECT: &str = "entropy-inject";

/// The addresses under which a table wants its new data files, each with its weight; none for its own folder.
#[derive(Debug)]
pub(crate) struct ExternalPaths {
    roots: Vec<(String, u64)>,
    /// Whether files are spread over folders, so that an object store can spread its load.
    injects_entropy: bool,
}

impl ExternalPaths {
    pub(super) fn of(schema: &Schema) -> Result<Self> {
        Ok(Self {
            roots: weighted_roots(schema)?.into_iter().map(|(root, weight)| (root.into(), weight)).collect(),
            injects_entropy: Options(schema).is(STRATEGY, ENTROPY_INJECT),
        })
    }

    /// The folder for a new file of the bucket at `directory`, chosen by the random numbers that `draw` gives.
    pub(crate) fn folder(&self, directory: &str, draw: impl Fn() -> u64) -> String {
        let total: u64 = self.roots.iter().map(|(_, weight)| weight).sum();
        let mut rest = if total == 0 { 0 } else { draw() % total };
        match self.roots.iter().find(|(_, weight)| rest.checked_sub(*weight).map(|left| rest = left).is_none()) {
            None => directory.into(),
            // Java hashes the file's name, which is random too. Readers take the path from the manifest.
            Some((root, _)) if self.injects_entropy => {
                let bits = format!("{:064b}", draw());
                [root, directory, &bits[..4], &bits[4..8], &bits[8..12], &bits[12..20]].join("/")
            }
            Some((root, _)) => format!("{root}/{directory}"),
        }
    }
}

fn weighted_roots(schema: &Schema) -> Result<Vec<(&str, u64)>> {
    let text = |key: &str| schema.options.get(key).map_or("", |value| value.trim());
    let invalid = |key: &str| error!(InvalidInput, "the option {key} does not suit {STRATEGY}={}", text(STRATEGY));
    let strategy = text(STRATEGY).to_ascii_lowercase();
    let is_known = matches!(&*strategy, "" | "none" | "round-robin" | "specific-fs" | "weight-robin" | ENTROPY_INJECT);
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
