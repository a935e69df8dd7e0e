//! Frees storage: `expire` drops old snapshots with the files that only they need, and `clean` removes orphans.

mod clean;
mod cut;
mod expire;
mod journal;
mod needs;

pub use self::clean::{CleanOptions, CleanResult};
pub use self::expire::{ExpireOptions, ExpireResult};
pub(crate) use self::{clean::clean, expire::expire};
use crate::collections::Set;
use crate::error::{Error, ErrorKind, Result, error};
use crate::format::schema::Schema;
use crate::history::{Branch, Fault, branch_names};
use crate::io::{Io, try_join};
use crate::table::gate::{Access, ensure_options_supported};
use crate::table::load::latest_schema;
use crate::table::options::Options;

const TRIES: u32 = 4;
const DELETES_AT_ONCE: usize = 256;

/// Gives `decide` every branch, `io`'s own first. A table that changes while it is read can look damaged, so
/// damage counts only if no root has gone meanwhile and a second look finds the same.
async fn with_branches<T>(io: &Io, decide: impl AsyncFn(&[Branch]) -> Result<T>) -> Result<(Vec<Branch>, T)> {
    ensure_maintainable(&latest_schema(io).await?)?;
    let mut last_damage = None;
    for _ in 0..TRIES {
        let others = branch_names(io).await?.into_iter().chain(["main".into()]);
        let mut branches = vec![Branch::survey(io).await?];
        for name in others.filter(|name| name != io.branch().unwrap_or("main")) {
            branches.push(Branch::survey(&io.on_branch(&name)?).await?);
        }
        let decided = async {
            branches.iter().try_for_each(ensure_understood)?;
            decide(&branches).await
        };
        match decided.await {
            Err(cause) if cause.kind() == ErrorKind::Corrupt => {
                let damage = (!has_lost_roots(&branches).await?).then(|| cause.to_string());
                if damage.is_some() && damage == last_damage {
                    return Err(cause);
                }
                last_damage = damage;
            }
            decided => return decided.map(|decided| (branches, decided)),
        }
    }
    Err(overtaken())
}

fn overtaken() -> Error {
    error!(Conflict, "another job is expiring snapshots").with_hint("Nothing was removed. Run again.")
}

fn ensure_maintainable(schema: &Schema) -> Result<()> {
    const ICEBERG: &str = "metadata.iceberg.storage";
    let options = Options(schema);
    // Iceberg's metadata names files too.
    if options.text(ICEBERG).is_some() && !options.is(ICEBERG, "disabled") {
        return Err(options.refusal(ICEBERG));
    }
    ensure_options_supported(schema, Access::Inspect)
}

fn ensure_understood(branch: &Branch) -> Result<()> {
    if let Some((_, fault)) = branch.faults.iter().find(|(_, fault)| fault.code.is_error()) {
        return Err(refusal(fault));
    }
    for root in &branch.roots {
        // It might name a file.
        if let Some(key) = root.snapshot.unknown_key() {
            return Err(error!(Unsupported, "the snapshot field {key:?} is not supported").in_file(&root.path));
        }
    }
    Ok(())
}

async fn has_lost_roots(branches: &[Branch]) -> Result<bool> {
    for branch in branches {
        let present = branch.list_roots().await?;
        let unread = branch.faults.iter().filter_map(|(root, _)| root.as_ref());
        if branch.roots.iter().map(|root| &root.path).chain(unread).any(|path| !present.contains(path)) {
            return Ok(true);
        }
    }
    Ok(false)
}

fn refusal(fault: &Fault) -> Error {
    let hint = format!("Nothing was removed. {} validate lists all the damage.", fault.remedy());
    Error::new(ErrorKind::Corrupt, &fault.message).in_file(&fault.file).with_hint(hint)
}

async fn remove(io: &Io, paths: &[String]) -> Result<()> {
    for some in paths.chunks(DELETES_AT_ONCE) {
        io.checkpoint().await?;
        try_join(some.iter().map(|path| io.delete(path))).await?;
        io.advance(some.len());
    }
    Ok(())
}

fn name_in(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// Like Java, it goes by bare names, so that a folder that is spelt otherwise than expected loses nothing.
type Names = Set<String>;
