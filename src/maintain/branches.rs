//! Reads every branch of a table, since a file may go only if none of them needs it.

use crate::error::{Error, ErrorKind, Result, error};
use crate::history::{Branch, Fault, RootKind, branch_names};
use crate::io::Io;
use crate::spec::paths::MAIN_BRANCH;
use crate::table::gate::ensure_files_removable;
use crate::table::load::latest_schema;

const TRIES: u32 = 4;

/// `io`'s own branch comes first.
pub(super) async fn survey_all(io: &Io) -> Result<Vec<Branch>> {
    let others = branch_names(io).await?.into_iter().chain([MAIN_BRANCH.into()]);
    let mut branches = vec![Branch::survey(io).await?];
    for name in others.filter(|name| name != io.branch().unwrap_or(MAIN_BRANCH)) {
        branches.push(Branch::survey(&io.on_branch(&name)?).await?);
    }
    Ok(branches)
}

/// Gives `decide` every branch, `io`'s own first. A table that changes while it is read can look damaged, so
/// damage counts only if no root has gone meanwhile and a second look finds the same.
#[cfg(feature = "data")]
pub(crate) async fn with_branches<T>(
    io: &Io,
    dry_run: bool,
    decide: impl AsyncFn(&[Branch]) -> Result<T>,
) -> Result<(Vec<Branch>, T)> {
    ensure_files_removable(&latest_schema(io).await?)?;
    let mut last_damage = None;
    for _ in 0..TRIES {
        let branches = survey_all(io).await?;
        let decided = async {
            branches.iter().try_for_each(ensure_understood)?;
            // Waiting for a peer may remove a dead one's temporary file, which a dry run must not.
            if !dry_run && !are_settled(&branches).await? {
                return Ok(None);
            }
            decide(&branches).await.map(Some)
        };
        match decided.await {
            Ok(Some(decided)) => return Ok((branches, decided)),
            Ok(None) => {}
            Err(cause) if cause.kind() == ErrorKind::Corrupt => {
                let damage = (!has_lost_roots(&branches).await?).then(|| cause.to_string());
                if damage.is_some() && damage == last_damage {
                    return Err(cause);
                }
                last_damage = damage;
            }
            Err(cause) => return Err(cause),
        }
    }
    Err(concurrent_expiry())
}

/// Whether no peer's rename has replaced, or can still replace, a snapshot that has been read.
#[cfg(feature = "data")]
async fn are_settled(branches: &[Branch]) -> Result<bool> {
    for branch in branches {
        if let Some(newest) = branch.roots_of(RootKind::Snapshot).next_back()
            && !crate::commit::is_settled(&branch.io, &newest.snapshot).await?
        {
            return Ok(false);
        }
    }
    Ok(true)
}

pub(super) fn concurrent_expiry() -> Error {
    error!(Conflict, "another job is expiring or replacing snapshots").with_hint("Nothing was removed. Run again.")
}

pub(crate) fn ensure_understood(branch: &Branch) -> Result<()> {
    branch.schema().map_or(Ok(()), ensure_files_removable)?;
    if let Some((_, fault)) = branch.faults.iter().find(|(_, fault)| fault.code.is_error()) {
        return Err(refusal(fault));
    }
    for root in &branch.roots {
        // An unknown field might refer to a file, which would then look unused.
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

pub(super) fn refusal(fault: &Fault) -> Error {
    let hint =
        format!("Nothing was removed. {} validate lists all the damage, and what else can be done.", fault.remedy());
    Error::new(ErrorKind::Corrupt, &fault.message).in_file(&fault.file).with_hint(hint)
}
