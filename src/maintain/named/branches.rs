//! Makes and deletes branches.
//!
//! Java's expiry of `main` does not look at other branches. So a branch always begins at a tag, which spares its files.

use super::branch_files::{BranchFiles, copy_from};
use super::tags::{add_tag, root_to_tag, rules_to_change};
use super::{CreateBranchOptions, CreatedBranch, DeleteOptions, Deleted, TagInfo, ensure_usable_name};
use crate::catalog::{Catalog, try_snapshot_file};
use crate::collections::Arranged;
use crate::error::{ErrorKind, Result, ensure, error};
use crate::history::{Branch, Root, RootKind, branch_names, tag_path};
use crate::io::Io;
use crate::io::compiled_once;
use crate::maintain::branches::{ensure_understood, survey_all};
use crate::maintain::expire::{Decision, expire_by};
use crate::maintain::expiry::Expiry;
use crate::maintain::garbage::retain_present;
use crate::maintain::needs::{NeededFiles, Reach};
use crate::note::{Note, NoteCode};
use crate::spec::journal::Journal;
use crate::spec::paths::{self, MAIN_BRANCH};
use crate::spec::snapshot::Snapshot;
use crate::spec::tag::without_retention;
use crate::table::load::latest_schema;

/// The tag that is made for a branch which begins at a snapshot. It goes with the branch.
fn fork_tag(branch: &str, snapshot: i64) -> String {
    format!("branch-{branch}-{snapshot}")
}

pub(crate) async fn create_branch(io: &Io, name: &str, options: CreateBranchOptions) -> Result<CreatedBranch> {
    let CreateBranchOptions { snapshot, tag, empty, dry_run } = options;
    let beginnings = [snapshot.is_some(), tag.is_some(), empty].into_iter().filter(|is_given| *is_given).count();
    ensure!(beginnings < 2, InvalidInput, "a branch begins at a snapshot, at a tag, or empty; give only one");
    ensure_on_main(io)?;
    ensure_usable_name("branch", name)?;
    let is_reserved =
        name.eq_ignore_ascii_case(MAIN_BRANCH) || name.chars().all(char::is_numeric) || name.contains('$');
    ensure!(!is_reserved, InvalidInput, "a branch's name cannot be main or a number, or hold a $");
    let schema = latest_schema(io).await?;
    ensure!(BranchFiles::list(io, name).await?.files.is_empty(), InvalidInput, "the branch {name:?} exists");
    let main = Branch::survey(io).await?;
    let fork = match tag {
        Some(tag) => {
            let root = main.tag(&tag).ok_or_else(|| error!(InvalidInput, "there is no tag {tag:?}"))?;
            Some((tag, root.snapshot.clone()))
        }
        None if empty || snapshot.is_none() && main.snapshot_ids.is_empty() => None,
        None => {
            let root = root_to_tag(&main, snapshot)?;
            let tag = fork_tag(name, root.snapshot.id);
            let kept = without_retention(&root.snapshot);
            add_tag(&main, &tag, root, &kept, &schema, dry_run).await?;
            Some((tag, kept))
        }
    };
    let fork = fork.as_ref().map(|(tag, snapshot)| (&**tag, snapshot));
    if !dry_run {
        io.checkpoint().await?;
        io.ignore_cancelling();
        begin(&main, name, fork).await?;
    }
    Ok(CreatedBranch { dry_run, name: name.into(), tag: fork.map(|(tag, snapshot)| TagInfo::of(tag, snapshot)) })
}

/// Whoever deletes a tag looks for new branches before removing its files. So a branch is safe if its tag outlasts this.
async fn begin(main: &Branch, name: &str, fork: Option<(&str, &Snapshot)>) -> Result<()> {
    let io = &main.io;
    match Catalog::of(io) {
        Catalog::Rest(table) => {
            table.create_branch(name, fork.map(|(tag, _)| tag)).await?;
            ensure_served_as_asked(io, name, fork.map(|(_, snapshot)| snapshot)).await?;
        }
        Catalog::Files(_) => copy_from(main, &io.on_branch(name)?, fork).await.map_err(|cause| match cause.kind() {
            ErrorKind::Conflict => cause,
            _ => cause.with_hint("Part of the branch may be there. Delete it, and run again."),
        })?,
    }
    let Some((tag, snapshot)) = fork else { return Ok(()) };
    let now = try_snapshot_file(io, &tag_path(io, tag)).await?;
    if now.is_some_and(|now| now.delta_manifest_list == snapshot.delta_manifest_list) {
        return Ok(());
    }
    drop_branch(io, name).await?;
    Err(error!(Conflict, "the tag {tag:?} was deleted while the branch was made from it"))
}

/// Paimon's own test server gives a new branch the newest snapshot of `main`, whatever it was asked for.
async fn ensure_served_as_asked(io: &Io, name: &str, asked: Option<&Snapshot>) -> Result<()> {
    let served = Catalog::of(&io.on_branch(name)?).latest_snapshot().await?;
    if served.as_ref().map(|served| &served.delta_manifest_list) == asked.map(|asked| &asked.delta_manifest_list) {
        return Ok(());
    }
    drop_branch(io, name).await?;
    Err(error!(Unsupported, "the catalog began the branch at another snapshot than the one that was asked for")
        .with_hint("The branch was dropped again. Try one that begins at the newest snapshot."))
}

#[compiled_once(?Send)]
pub(crate) async fn delete_branch(io: &Io, name: &str, DeleteOptions { dry_run }: DeleteOptions) -> Result<Deleted> {
    ensure_on_main(io)?;
    ensure!(name != MAIN_BRANCH, InvalidInput, "the branch main cannot be deleted");
    let schema = latest_schema(io).await?;
    ensure!(branch_names(io).await?.iter().any(|known| known == name), InvalidInput, "there is no branch {name:?}");
    if let Some((key, _)) = schema.config().branches_in_use.iter().find(|(_, used)| used == name) {
        return Err(error!(InvalidInput, "the table's option {key} names this branch").with_hint("Reset that first."));
    }
    let mut notes = Vec::new();
    // A branch is often deleted because it is damaged, so that must not stand in the way.
    let freed = match Freed::by_deleting(io, name).await {
        Err(cause) if matches!(cause.kind(), ErrorKind::Corrupt | ErrorKind::Unsupported) => {
            let text = format!("Any tag that was made for it stays, and its files are left to clean: {cause}.");
            notes.push(Note::new(NoteCode::OrphansKept, text));
            None
        }
        freed => Some(freed?),
    };
    if freed.as_ref().is_some_and(|freed| !freed.tags.is_empty()) {
        rules_to_change(&schema)?;
    }
    let mut paths = BranchFiles::list(io, name).await?.files;
    paths.extend(
        freed.iter().flat_map(|freed| freed.tags.iter().map(|tag| tag_path(io, tag)).chain(freed.paths.clone())),
    );
    let bytes = retain_present(io, &mut paths).await?;
    if !dry_run {
        io.checkpoint().await?;
        match freed {
            Some(freed) => freed.remove_with_branch(io, name).await?,
            None => drop_branch(io, name).await?,
        }
    }
    Ok(Deleted::new(dry_run, paths, bytes, notes))
}

/// What goes with a branch, outside its own folder.
struct Freed {
    /// The tags of `main` that were made for it, unless another branch has begun there too.
    tags: Vec<String>,
    /// The files that only it and those need.
    paths: Vec<String>,
}

impl Freed {
    async fn by_deleting(io: &Io, name: &str) -> Result<Self> {
        let branches = survey_all(io).await?;
        branches.iter().try_for_each(ensure_understood)?;
        // An expiry of a table without snapshots removes nothing.
        ensure!(!branches[0].snapshot_ids.is_empty(), Unsupported, "main has no snapshot");
        let is_fork = |root: &Root| {
            let tag = fork_tag(name, root.snapshot.id);
            let mut others = branches[1..].iter().filter(|other| other.io.branch() != Some(name));
            root.path == tag_path(io, &tag) && others.all(|other| other.tag(&tag).is_none())
        };
        let mut going = NeededFiles::default();
        let mut staying = NeededFiles::default();
        for branch in &branches {
            let goes = |root: &&Root| branch.io.branch() == Some(name) || is_fork(root);
            let (own, others): (Vec<&Root>, Vec<&Root>) = branch.roots.iter().partition(goes);
            going.add(branch, &own, Reach::Live).await?;
            staying.add(branch, &others, Reach::Live).await?;
        }
        let needed = staying.names();
        let forks = branches[0].roots_of(RootKind::Tag).filter(|root| is_fork(root));
        Ok(Self {
            tags: forks.map(|root| fork_tag(name, root.snapshot.id)).collect(),
            paths: going.paths.into_iter().filter(|path| !needed.contains(paths::file_name(path))).arranged().collect(),
        })
    }

    /// The files are left to an expiry of `main`, which looks again at who needs them, and which a later one can finish.
    async fn remove_with_branch(self, io: &Io, name: &str) -> Result<()> {
        if self.paths.is_empty() && self.tags.is_empty() {
            return drop_branch(io, name).await;
        }
        let journal = Journal { keeps: 0, paths: self.paths };
        io.put(&Journal::path(&io.uuid()), journal.to_json()?.into()).await?;
        drop_branch(io, name).await?;
        let decide = |branches: &[Branch]| {
            let present = self.tags.iter().filter(|tag| branches[0].tag(tag).is_some());
            Ok(Expiry::of_tags(&branches[0], present.cloned().collect()))
        };
        let expired = expire_by(io, Decision::Custom(&decide), false).await;
        expired.map(drop).map_err(|cause| cause.with_hint("The branch is deleted. A later expire frees its files."))
    }
}

async fn drop_branch(io: &Io, name: &str) -> Result<()> {
    match Catalog::of(io) {
        Catalog::Rest(table) => table.drop_branch(name).await,
        Catalog::Files(_) => BranchFiles::list(io, name).await?.remove(io).await,
    }
}

fn ensure_on_main(io: &Io) -> Result<()> {
    ensure!(io.branch().is_none(), InvalidInput, "branches are made and deleted from main");
    Ok(())
}
