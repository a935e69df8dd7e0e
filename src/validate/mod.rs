//! Checks a table, and goes on past what it finds.

mod advice;
mod bucket;
mod counter;
#[cfg(feature = "data")]
mod deep;
mod entries;
#[cfg(feature = "data")]
mod kept_snapshots;
mod metadata;
mod options;
#[cfg(feature = "data")]
mod probe;
mod remedies;
mod report;

use self::counter::RootCounter;
#[cfg(feature = "data")]
pub(crate) use self::kept_snapshots::fault_in_kept_snapshots;
use self::metadata::MetadataCheck;
#[cfg(feature = "data")]
pub(crate) use self::probe::probe_inputs;
use self::report::Findings;
pub use self::report::{Advice, Checked, Finding, Severity, Validation};
use crate::error::{ErrorKind, Result, ensure, error};
use crate::history::{Branch, Root, RootKind, Sizes, branch_names, fault};
use crate::io::compiled_once;
use crate::io::{Io, Phase};
use crate::memory::MemoryBudget;
use crate::note::{Note, NoteCode, messages_of};
use crate::spec::paths;
use crate::table::load::{Version, latest_schema};

/// What to check. By default, the metadata of every snapshot, tag and branch.
#[derive(Debug, Clone, Default, serde::Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
#[must_use]
pub struct ValidateOptions {
    /// Checks only this snapshot.
    pub(crate) snapshot: Option<i64>,
    /// Checks only this tag.
    pub(crate) tag: Option<String>,
    /// Also reads the data files of the newest snapshot, or of the one that is asked for. Not in the metadata build.
    pub(crate) deep: bool,
    /// The memory budget for reading data files. The default is 1 GiB, of which only what is needed gets used.
    pub(crate) memory_bytes: Option<u64>,
}

impl ValidateOptions {
    /// Also reads the data files of the newest snapshot, or of the one that is asked for.
    pub fn deep(self, deep: bool) -> Self {
        Self { deep, ..self }
    }

    /// Checks only this snapshot.
    pub fn snapshot(self, id: i64) -> Self {
        Self { snapshot: Some(id), tag: None, ..self }
    }

    /// Checks only this tag.
    pub fn tag(self, name: impl Into<String>) -> Self {
        Self { snapshot: None, tag: Some(name.into()), ..self }
    }

    /// The memory budget for reading data files. The default is 1 GiB, of which only what is needed gets used.
    pub fn memory_bytes(self, bytes: u64) -> Self {
        Self { memory_bytes: Some(bytes), ..self }
    }
}

/// Whose progress the host hears of.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Reported {
    Validation,
    /// The check is part of a larger job, which reports its own.
    Caller,
}

#[compiled_once(?Send)]
pub(crate) async fn validate(io: &Io, options: ValidateOptions, reported: Reported) -> Result<Validation> {
    let version = Version::of(options.snapshot, options.tag)?;
    ensure!(cfg!(feature = "data") || !options.deep, Unsupported, "the metadata build cannot read data files");
    #[cfg_attr(not(feature = "data"), expect(unused_variables))]
    let memory = MemoryBudget::new(options.memory_bytes)?;
    match latest_schema(io).await {
        Err(cause) if cause.kind() != ErrorKind::Corrupt => return Err(cause),
        _ if reported == Reported::Validation => io.begin(Phase::Validate, 0),
        _ => {}
    }
    // A deep check counts records instead.
    let mut counter = RootCounter::new(io, reported == Reported::Validation && !options.deep);
    let mut findings = Findings::default();
    let mut sizes = Sizes::default();
    let mut branch = Branch::survey(io).await?;
    let snapshot = select_roots(&mut branch, &version)?;
    let mut metadata = MetadataCheck::new(&branch, &mut sizes);
    let mut whole = metadata.check_all(&mut findings, &mut counter).await?;
    let is_whole = |tag: &&Root| whole.iter().any(|root| root.path == tag.path);
    let damaged_tags =
        branch.roots_of(RootKind::Tag).filter(|tag| !is_whole(tag)).map(|tag| tag.path.clone()).collect();
    whole.retain(|root| root.kind == RootKind::Snapshot || version != Version::Latest);
    let drafts = metadata.advice;
    #[cfg(feature = "data")]
    if options.deep {
        let asked = branch.roots.iter().rfind(|root| Some(root.snapshot.id) == snapshot);
        deep::check(&branch, &memory, asked, &mut whole, &mut findings).await?;
    }
    let newest_whole_snapshot = whole.last().map(|root: &&Root| root.snapshot.id);
    let advice = findings.finish_branch(&branch, version == Version::Latest, drafts).await?;
    let mut notes = Vec::new();
    if !branch.is_listed {
        let text = "The store cannot list, so other tags, branches and consumers were not looked for.";
        notes.push(Note::new(NoteCode::StoreCannotList, text));
    } else if io.branch().is_none() && version == Version::Latest {
        for name in branch_names(io).await? {
            let mut other = Branch::survey(&io.on_branch(&name)?).await?;
            select_roots(&mut other, &Version::Latest)?;
            MetadataCheck::new(&other, &mut sizes).check_all(&mut findings, &mut counter).await?;
            findings.finish_branch(&other, true, Vec::new()).await?;
        }
    }
    let (findings, checked) = findings.finish();
    let ok = findings.iter().all(|finding| finding.severity != Severity::Error);
    Ok(Validation {
        ok,
        deep: options.deep,
        snapshot,
        newest_whole_snapshot,
        checked,
        findings,
        advice,
        notes: messages_of(&notes),
        note_details: notes,
        damaged_tags,
    })
}

/// Leaves in the branch only what is to be checked, and gives the snapshot that the report is about.
fn select_roots(branch: &mut Branch, version: &Version) -> Result<Option<i64>> {
    let (path, absent) = match version {
        Version::Latest => {
            let is_expired = |id: i64| Some(id) < branch.earliest_hint;
            let expired = branch.snapshot_ids.iter().filter(|id| is_expired(**id));
            for path in branch.strays.iter().chain(expired).map(|id| branch.io.locate(&paths::snapshot(*id))) {
                let stray = fault!(SnapshotStray, &path, "it has expired, but is still there; it was not checked");
                branch.faults.push((Some(path), stray));
            }
            branch.roots.retain(|root| {
                matches!(root.kind, RootKind::Tag | RootKind::Changelog) || !is_expired(root.snapshot.id)
            });
            return Ok(branch.snapshot_ids.last().copied());
        }
        Version::Snapshot(id) => (paths::snapshot(*id), format!("snapshot {id}: it has expired or was never made")),
        Version::Tag(name) => (paths::tag(name), format!("tag {name:?}")),
    };
    let path = branch.io.locate(&path);
    branch.roots.retain(|root| root.path == path);
    let is_damaged = branch.faults.iter().any(|(_, fault)| fault.file == path);
    branch.faults.retain(|(_, fault)| fault.file == path || fault.code == crate::history::Code::SchemaInvalid);
    match branch.roots.first() {
        None if !is_damaged => Err(error!(InvalidInput, "there is no {absent}")),
        root => Ok(root.map(|root| root.snapshot.id)),
    }
}
