//! Mends the hints and the chain of snapshots, and gives up older versions that are damaged.

use super::{Action, Damage, Repair};
use crate::catalog::Catalog;
use crate::catalog::ids::listed_ids;
use crate::error::Result;
use crate::history::{Branch, Code, RootKind};
use crate::io::Io;
use crate::maintain::raise_earliest_hint;
use crate::note::some_of;
use crate::spec::paths::{self, CHANGELOG_FOLDER, EARLIEST_HINT, LATEST_HINT, SNAPSHOT_FOLDER, TAG_FOLDER};

pub(super) fn of_chain(damage: &Damage) -> Vec<Repair> {
    let branch = damage.branch;
    let mut repairs = Vec::new();
    let newest = branch.snapshot_ids.last().copied().unwrap_or(0);
    let newest_path = branch.io.locate(&paths::snapshot(newest));
    let mut unreadable = damage.with_code(Code::FileDamaged);
    unreadable.retain(|finding| finding.file == newest_path);
    if let (Catalog::Files(_), false) = (Catalog::of(&branch.io), unreadable.is_empty()) {
        let text = format!("Delete snapshot {newest}, which cannot be read. The rows of its commit are lost.");
        let paths = vec![branch.io.locate(LATEST_HINT), newest_path];
        repairs.push(
            Repair::lossless("last-commit", text, &unreadable, Action::Forget { first_kept: None, paths }).losing(None),
        );
    }
    let ahead = damage.with_code(Code::HintAhead);
    let stale = damage.with_code(Code::HintStale);
    if !ahead.is_empty() {
        let text = format!("Go on from snapshot {newest}. The rows of the later snapshots that a hint names are lost.");
        repairs.push(Repair::lossless("lost-snapshots", text, &[ahead, stale].concat(), Action::Hints).losing(None));
    } else if !stale.is_empty() {
        repairs.push(Repair::lossless("hints", "Rewrite the hints.".into(), &stale, Action::Hints));
    }
    let mut consumers = damage.with_code(Code::FileDamaged);
    consumers.retain(|finding| paths::is_within(&branch.io.locate(paths::CONSUMER_FOLDER), &finding.file));
    if !consumers.is_empty() {
        let text = "Delete the consumers that cannot be read. Their streams lose their place.".into();
        let paths = consumers.iter().map(|finding| finding.file.clone()).collect();
        repairs.push(
            Repair::lossless("consumers", text, &consumers, Action::Forget { first_kept: None, paths }).losing(Some(0)),
        );
    }
    if let Some(pair) = branch.snapshot_ids.windows(2).rfind(|pair| pair[0] + 1 != pair[1]) {
        let text =
            format!("Begin the history at snapshot {}, after the gap. The older ones stay until an expiry.", pair[1]);
        repairs.push(Repair::lossless("gap", text, &damage.with_code(Code::SnapshotGap), Action::BeginAt(pair[1])));
    }
    repairs
}

/// Snapshots and changelogs can go only oldest first.
pub(super) fn of_older_versions(damage: &Damage) -> Vec<Repair> {
    let branch = damage.branch;
    let io = &damage.branch.io;
    let newest = branch.snapshot_ids.last().copied().unwrap_or(0);
    let mut findings = damage.findings.clone();
    findings.retain(|finding| {
        finding.kind.damages_snapshot() && finding.kind != Code::SnapshotGap && finding.used_by.is_some()
    });
    let roots = || findings.iter().filter_map(|finding| finding.used_by.as_ref());
    let last_in = |folder| {
        roots()
            .filter(|root| paths::is_within(&io.locate(folder), root))
            .filter_map(|root| paths::id_in_path(root))
            .max()
    };

    let mut tags: Vec<String> = damage.validation.damaged_tags.clone();
    for root in roots().filter(|root| paths::is_within(&io.locate(TAG_FOLDER), root)) {
        tags.extend((!tags.contains(root)).then(|| root.clone()));
    }
    let mut parts = Vec::from_iter((!tags.is_empty()).then(|| some_of(&tags)));
    let mut paths = tags;
    let last_snapshot = last_in(SNAPSHOT_FOLDER);
    if let Some(last) =
        last_in(CHANGELOG_FOLDER).or(last_snapshot.filter(|_| branch.roots_of(RootKind::Changelog).count() > 0))
    {
        let last = last.max(last_snapshot.unwrap_or(0));
        paths.extend(
            branch.roots_of(RootKind::Changelog).filter(|root| root.snapshot.id <= last).map(|root| root.path.clone()),
        );
        paths.extend(roots().filter(|root| paths::is_within(&io.locate(CHANGELOG_FOLDER), root)).cloned());
        paths.extend([paths::EARLIEST_CHANGELOG_HINT, paths::LATEST_CHANGELOG_HINT].map(|hint| io.locate(hint)));
        parts.push(format!("the changelogs up to {last}"));
    }
    // The newest snapshot can go only in a later round, once a sound one has followed it.
    let first_kept = last_snapshot.map(|last| newest.min(last + 1));
    if let Some(last) = last_snapshot {
        let going = branch.strays.iter().chain(&branch.snapshot_ids).filter(|id| Some(**id) < first_kept);
        paths.extend(going.map(|id| io.locate(&paths::snapshot(*id))));
        parts.push(format!("the snapshots up to {last}"));
    }
    let text = format!("Give up {}, for their damage. The table's rows stay as they are.", parts.join(" and "));
    let repair =
        Repair::lossless("older-versions", text, &findings, Action::Forget { first_kept, paths }).losing(Some(0));
    Vec::from_iter((!parts.is_empty()).then_some(repair))
}

pub(super) async fn write_hints(branch: &Branch) -> Result<()> {
    let io = &branch.io;
    let Some(newest) = listed_ids(io, SNAPSHOT_FOLDER).await?.into_iter().flatten().max() else {
        io.delete(EARLIEST_HINT).await?;
        return io.delete(LATEST_HINT).await;
    };
    io.put(LATEST_HINT, newest.to_string().into()).await?;
    let first = branch.snapshot_ids.iter().find(|id| Some(**id) >= branch.earliest_hint);
    raise_earliest_hint(io, first.copied().unwrap_or(newest)).await
}

/// The files that only these versions named are left to `clean`, since their manifests may be unreadable.
pub(super) async fn forget(io: &Io, first_kept: Option<i64>, paths: &[String]) -> Result<()> {
    if let Some(id) = first_kept {
        raise_earliest_hint(io, id).await?;
    }
    for path in paths {
        io.delete(path).await?;
    }
    Ok(())
}
