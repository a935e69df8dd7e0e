//! Mends what `validate` finds. One mending can show or hide another, so the table is checked again after each.

mod files;
mod report;
mod snapshots;
mod unknown;

use self::files::Mending;
pub use self::report::{RepairOptions, RepairStep, Repaired};
use crate::collections::Set;
use crate::edit::Editor;
use crate::error::Result;
use crate::history::{Branch, Code};
use crate::io::{Io, out_of_line};
use crate::spec::paths::{self, BRANCH_FOLDER};
use crate::validate::{Finding, Reported, Severity, ValidateOptions, Validation, validate};

/// Each kind of step is needed at most a few times, unless other jobs keep damaging the table.
const MOST_ROUNDS: usize = 12;

/// One step, and how to take it.
struct Repair {
    step: RepairStep,
    action: Action,
}

enum Action {
    /// Writes the newest snapshot's number into LATEST, and the oldest into EARLIEST.
    Hints,
    /// Has the history begin at this snapshot.
    BeginAt(i64),
    /// Gives up these files of snapshots, tags or changelogs, in this order.
    Forget {
        first_kept: Option<i64>,
        paths: Vec<String>,
    },
    CommitThroughCatalog,
    SetAside,
    /// Commits a snapshot with the files of this one. A newest one that is spoilt is not built on.
    Restore {
        id: i64,
        is_spoilt: bool,
    },
    RewriteManifests,
    Mend(Box<Mending>),
}

/// What is known of the branch's damage.
struct Damage<'a> {
    branch: &'a Branch,
    validation: &'a Validation,
    findings: Vec<&'a Finding>,
}

pub(crate) async fn repair(io: &Io, options: RepairOptions) -> Result<Repaired> {
    let editor = &Editor::new(io, "repair", options.memory_bytes, options.dry_run)?;
    let checks =
        ValidateOptions { deep: options.deep, memory_bytes: options.memory_bytes, ..ValidateOptions::default() };
    let mut done = Vec::new();
    loop {
        let validation = out_of_line(validate(io, checks.clone(), Reported::Validation)).await?;
        let branch = out_of_line(Branch::survey(io)).await?;
        let damage = Damage::of(&branch, &validation);
        let repairs = out_of_line(damage.repairs(editor)).await?;
        let (allowed, withheld): (Vec<Repair>, Vec<Repair>) =
            repairs.into_iter().partition(|repair| options.allow_loss || !repair.step.loses);
        if let Some(Repair { step, action }) =
            allowed.first().filter(|next| !options.dry_run && done.len() < MOST_ROUNDS && !done.contains(&next.step))
        {
            out_of_line(take(action, editor, &branch)).await?;
            done.push(step.clone());
            continue;
        }
        let mended: Set<&String> =
            allowed.iter().filter(|_| options.dry_run).flat_map(|repair| &repair.step.files).collect();
        let remaining: Vec<Finding> =
            validation.findings.iter().filter(|finding| !mended.contains(&finding.file)).cloned().collect();
        let ok = withheld.is_empty() && remaining.iter().all(|finding| finding.severity != Severity::Error);
        done.extend(allowed.iter().filter(|_| options.dry_run).map(|repair| repair.step.clone()));
        let withheld = withheld.into_iter().map(|repair| repair.step).collect();
        return Ok(Repaired { dry_run: options.dry_run, ok, done, withheld, remaining });
    }
}

async fn take(action: &Action, editor: &Editor<'_>, branch: &Branch) -> Result<()> {
    editor.io.checkpoint().await?;
    match action {
        Action::Hints => snapshots::write_hints(branch).await,
        Action::BeginAt(id) => snapshots::forget(&branch.io, Some(*id), &[]).await,
        Action::Forget { first_kept, paths } => snapshots::forget(&branch.io, *first_kept, paths).await,
        Action::CommitThroughCatalog => out_of_line(unknown::commit_through_catalog(branch)).await,
        Action::SetAside => out_of_line(unknown::set_aside(branch)).await,
        Action::Restore { id, is_spoilt } => out_of_line(files::restore(editor, branch, *id, *is_spoilt)).await,
        Action::RewriteManifests => editor.rewrite_manifests().await,
        Action::Mend(mending) => out_of_line(mending.commit(editor)).await,
    }
}

impl<'a> Damage<'a> {
    /// The findings of other branches are left to a repair of those.
    fn of(branch: &'a Branch, validation: &'a Validation) -> Self {
        let is_own = |finding: &&Finding| {
            branch.io.branch().is_some()
                || !paths::is_within(BRANCH_FOLDER, finding.used_by.as_ref().unwrap_or(&finding.file))
        };
        Self { branch, validation, findings: validation.findings.iter().filter(is_own).collect() }
    }

    /// In the order in which they are to be taken.
    async fn repairs(&self, editor: &Editor<'_>) -> Result<Vec<Repair>> {
        let mut repairs = unknown::repairs(self).await?;
        let is_newest_known = repairs.is_empty();
        repairs.extend(snapshots::of_chain(self));
        let is_newest_readable = self
            .branch
            .snapshot_ids
            .last()
            .is_some_and(|id| self.branch.current_snapshots().any(|root| root.snapshot.id == *id));
        if is_newest_known && is_newest_readable {
            let of_newest = out_of_line(files::repairs(self, editor)).await?;
            // An older version may be the last one that holds some rows.
            let can_be_whole = !of_newest.is_empty() || self.in_newest().is_empty();
            repairs.extend(of_newest);
            repairs.extend(snapshots::of_older_versions(self).into_iter().filter(|_| can_be_whole));
        }
        Ok(repairs)
    }

    fn with_code(&self, code: Code) -> Vec<&'a Finding> {
        self.findings.iter().copied().filter(|finding| finding.kind == code).collect()
    }

    /// What damages the newest snapshot.
    fn in_newest(&self) -> Vec<&'a Finding> {
        let newest = self.branch.snapshot_ids.last().map(|id| self.branch.io.locate(&paths::snapshot(*id)));
        let damages = |finding: &&Finding| {
            finding.kind.damages_snapshot() && finding.used_by.is_some() && finding.used_by == newest
        };
        self.findings.iter().copied().filter(damages).collect()
    }
}

impl Repair {
    fn lossless(code: &'static str, description: String, findings: &[&Finding], action: Action) -> Self {
        let files = findings.iter().map(|finding| finding.file.clone()).collect();
        Self { step: RepairStep { code, description, files, loses: false, records_at_stake: Some(0) }, action }
    }

    /// `records` is `None` if their number is unknown.
    fn losing(mut self, records: Option<u64>) -> Self {
        self.step.loses = true;
        self.step.records_at_stake = records;
        self
    }
}
