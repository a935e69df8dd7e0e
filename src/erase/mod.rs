//! Removes every stored copy of some rows, and proves that none is left.
//!
//! The rows go from the live files first. A second snapshot then gets manifests that name no old file, since their
//! entries hold the least and greatest values. At last all that came before is expired.

mod folded;
mod holders;
mod inspection;
mod orphans;
mod purge;
mod request;

use std::rc::Rc;

use self::holders::Holders;
use self::inspection::{Inspection, Target};
pub use self::request::{EraseOptions, Erased};

use crate::edit::{Editor, ensure_rewritable};
use crate::error::{Error, Result, error};
use crate::history::Branch;
use crate::io::{Io, out_of_line};
use crate::maintain::named::Deleted;
use crate::maintain::named::{DeleteOptions, delete_branch, delete_tag};
use crate::maintain::{expire_below, remove};
use crate::note::some_of;
use crate::predicate::{Filter, Predicate};
use crate::spec::paths::{self, MAIN_BRANCH};
use crate::table::gate::ensure_erasable;

pub(crate) async fn erase(io: &Io, filter: &Filter, options: EraseOptions) -> Result<Erased> {
    let editor = &Editor::new(io, "erase", options.memory_bytes, options.dry_run)?;
    let table = editor.latest().await?;
    let predicate = Rc::new(Predicate::of(filter, &table.schema)?);
    ensure_rewritable(&table)?;
    ensure_erasable(&table.schema)?;
    if let Some(entry) = table.indexes.iter().find(|entry| entry.file.global_index.is_some()) {
        return Err(error!(
            Unsupported,
            "erasing values from an index of type {:?} is not supported", entry.file.index_type
        ));
    }
    let target = out_of_line(Target::find(editor, &table, predicate)).await?;
    let inspection = &Inspection::new(editor, &table, &target);

    let found = out_of_line(Holders::find(inspection)).await?;
    ensure_may_go(io, &found, &options)?;
    let mut erased = Erased::of(&found, target.rows, options.dry_run);
    if !options.dry_run && !found.is_empty() {
        out_of_line(carry_out(inspection, &found, &options, &mut erased)).await?;
    }
    erased.files_scanned = inspection.files_scanned();
    Ok(erased)
}

fn ensure_may_go(io: &Io, found: &Holders, options: &EraseOptions) -> Result<()> {
    let mut refusals = Vec::new();
    let mut flags = Vec::new();
    let can_drop_branches = options.drop_branches && io.branch().is_none();
    for (names, may_go, kind, flag) in [
        (&found.tags, options.drop_tags, "tag", "--drop-tags (dropTags)"),
        (&found.branches, can_drop_branches, "branch", "--drop-branches (dropBranches) on main"),
        (&found.consumers, options.drop_consumers, "consumer", "--drop-consumers (dropConsumers)"),
    ] {
        if !names.is_empty() && !may_go {
            refusals.push(format!("the {kind} {}", some_of(names)));
            flags.push(flag);
        }
    }
    if !refusals.is_empty() {
        return Err(error!(InvalidInput, "a copy of the rows is held by {}", refusals.join(", and by "))
            .with_hint(format!("Nothing was changed. To give that up, pass {}.", flags.join(" and "))));
    }
    let young = found.orphans.iter().filter(|orphan| orphan.is_readable && !orphan.may_go(io, options));
    young.map(|orphan| Err(young_orphan(&orphan.path))).next().unwrap_or(Ok(()))
}

fn young_orphan(path: &str) -> Error {
    error!(Conflict, "no snapshot names this file, but it may hold the rows, and a running writer may yet commit it")
        .in_file(path)
        .with_hint("Run again later. If no writer is running, pass --older-than 0s (olderThanMillis).")
}

async fn carry_out(
    inspection: &Inspection<'_>,
    found: &Holders,
    options: &EraseOptions,
    erased: &mut Erased,
) -> Result<()> {
    let editor = inspection.editor;
    let io = inspection.editor.io;
    // These go first. Once the rows are gone, another run would no longer know all of their keys.
    for name in &found.branches {
        unless_gone(out_of_line(delete_branch(io, name, DeleteOptions::default())).await)?;
    }
    for name in &found.tags {
        unless_gone(out_of_line(delete_tag(io, name, DeleteOptions::default())).await)?;
    }
    editor.attempt(async |table| purge::purge(inspection, table).await).await?;
    let unfinished = |cause: Error| {
        let hint = format!("The rows are deleted, but copies may be left. {}", cause.hint().unwrap_or("Run again."));
        cause.with_hint(hint)
    };
    out_of_line(remove_copies(inspection, options, erased)).await.map_err(unfinished)
}

/// A tag that was made for a branch goes with it, and another job may delete either. The proof finds what is left.
fn unless_gone(deleted: Result<Deleted>) -> Result<()> {
    deleted.map(drop).or_else(|cause| if cause.cause().starts_with("there is no ") { Ok(()) } else { Err(cause) })
}

async fn remove_copies(inspection: &Inspection<'_>, options: &EraseOptions, erased: &mut Erased) -> Result<()> {
    let editor = inspection.editor;
    let io = inspection.editor.io;
    let mut left = out_of_line(Holders::find(inspection)).await?;
    if left.newest_holds {
        editor.rewrite_manifests().await?;
        left = out_of_line(Holders::find(inspection)).await?;
    }
    if let Some(end) = left.first_clean_snapshot.filter(|_| !left.newest_holds) {
        for (name, _) in
            Branch::survey(io).await?.consumers.iter().filter(|(_, next)| options.drop_consumers && *next < end)
        {
            io.delete(&paths::consumer(name)).await?;
            erased.consumers.extend((!erased.consumers.contains(name)).then(|| name.clone()));
        }
        let expired = out_of_line(expire_below(io, end)).await?;
        erased.snapshots = expired.snapshots;
        erased.changelogs = expired.changelogs;
    }

    // What only deleted entries named is an orphan now.
    let orphans = out_of_line(Holders::find(inspection)).await?.orphans;
    let going = orphans.into_iter().filter(|orphan| orphan.may_go(io, options) || inspection.was_named(&orphan.path));
    remove(&io.on_branch(MAIN_BRANCH)?, &Vec::from_iter(going.map(|orphan| orphan.path))).await?;
    inspection.remove_empty_folders().await?;

    let proof = out_of_line(Holders::find(inspection)).await?;
    erased.snapshot = proof.newest_snapshot;
    match (proof.orphans.first(), proof.is_empty()) {
        (_, true) => Ok(()),
        (Some(orphan), _) => Err(young_orphan(&orphan.path)),
        (None, false) => {
            Err(error!(Conflict, "another job has stored such rows again, or has kept a snapshot that holds them"))
        }
    }
}
