//! Lists, makes and deletes tags.

use std::time::Duration;

use super::{CreateTagOptions, CreatedTag, DeleteOptions, Deleted, TagInfo, ensure_usable_name};
use crate::catalog::try_snapshot_file;
use crate::collections::Arrange;
use crate::commit::is_settled;
use crate::error::{Error, ErrorKind, Result, ensure, error};
use crate::history::{Branch, Code, Root, RootKind, open, tag_names, tag_path};
use crate::iceberg;
use crate::io::compiled_once;
use crate::io::{Io, try_join};
use crate::maintain::branches::concurrent_expiry;
use crate::maintain::expire::{Decision, expire_by};
use crate::maintain::expiry::Expiry;
use crate::maintain::tagging::claim_tag;
use crate::maintain::tags::{CREATION_TIME, zone_of};
use crate::note::{Note, NoteCode};
use crate::spec::calendar::MILLIS_PER_DAY;
use crate::spec::jvm::unknown_zone;
use crate::spec::paths::{self, TAG_SUCCESS_FOLDER};
use crate::spec::snapshot::Snapshot;
use crate::spec::tag::{with_retention, without_retention};
use crate::table::TableSchema;
use crate::table::config::tags::TagOptions;
use crate::table::gate::ensure_files_removable;
use crate::table::load::latest_schema;
use crate::validate::Severity;
use crate::validate::{Reported, ValidateOptions, validate};

/// How the tags begin with which Java guards the files that its rollback has brought back.
const ROLLBACK_GUARD: &str = "rollback-to-as-latest-";
/// A thousand years, which keeps a tag's end among the dates that can be written.
const LONGEST_RETENTION_MILLIS: i64 = 365_000 * MILLIS_PER_DAY;

/// By snapshot, and then by name.
pub(crate) async fn tags(io: &Io) -> Result<Vec<TagInfo>> {
    open(io).await?;
    let names = tag_names(io).await?;
    let read = names.iter().map(|name| async move {
        Ok(try_snapshot_file(io, &tag_path(io, name)).await?.map(|tag| TagInfo::of(name, &tag)))
    });
    let mut tags: Vec<TagInfo> = try_join(read).await?.into_iter().flatten().collect();
    tags.arrange_by_key(|tag| tag.snapshot);
    Ok(tags)
}

pub(crate) async fn create_tag(io: &Io, name: &str, options: CreateTagOptions) -> Result<CreatedTag> {
    ensure_usable_name("tag", name)?;
    open(io).await?;
    let branch = Branch::survey(io).await?;
    let schema = latest_schema(io).await?;
    let rules = schema.config().tags.as_ref()?;
    ensure!(paths::file_name(&paths::tag(name)) != TAG_SUCCESS_FOLDER, InvalidInput, "Paimon reserves that name");
    if rules.automatic.as_ref().is_some_and(|automatic| automatic.period.start_of(name).is_some()) {
        return Err(error!(InvalidInput, "Paimon would take {name:?} for one of this table's automatic tags")
            .with_hint("Choose a name that does not begin with a date."));
    }
    let root = root_to_tag(&branch, options.snapshot)?;
    let mut tag = without_retention(&root.snapshot);
    if let Some(millis) = retention_millis(options.retain, rules)? {
        let zone = zone_of(&branch, false).await?.ok_or_else(|| unknown_zone(CREATION_TIME))?;
        tag = with_retention(&tag, zone.local_millis(io.now_millis()), millis);
    }
    let existing = add_tag(&branch, name, root, &tag, &schema, options.dry_run).await?;
    let tag = TagInfo::of(name, existing.unwrap_or(&tag));
    Ok(CreatedTag { dry_run: options.dry_run, is_new: existing.is_none(), tag })
}

/// The snapshot with this id, or the newest.
pub(super) fn root_to_tag(branch: &Branch, id: Option<i64>) -> Result<&Root> {
    let id = id.or(branch.snapshot_ids.last().copied());
    let id = id.ok_or_else(|| error!(InvalidInput, "the table has no snapshot yet"))?;
    let path = branch.io.locate(&paths::snapshot(id));
    if let Some((_, fault)) =
        branch.faults.iter().find(|(_, fault)| fault.file == path && fault.code == Code::FileDamaged)
    {
        return Err(error!(Corrupt, "{}", fault.message).in_file(&fault.file));
    }
    let mut roots = branch.current_snapshots().chain(branch.roots_of(RootKind::Tag));
    let found = roots.find(|root| root.snapshot.id == id);
    found.ok_or_else(|| error!(InvalidInput, "there is no snapshot {id}: it has expired or was never made"))
}

/// Gives the tag that was there already, if it is of the same snapshot.
pub(super) async fn add_tag<'a>(
    branch: &'a Branch,
    name: &str,
    root: &Root,
    tag: &Snapshot,
    schema: &TableSchema,
    dry_run: bool,
) -> Result<Option<&'a Snapshot>> {
    if let Some(existing) = branch.tag(name) {
        let id = existing.snapshot.id;
        ensure!(existing.identity() == root.identity(), InvalidInput, "the tag {name:?} exists, at snapshot {id}");
        return Ok(Some(&existing.snapshot));
    }
    let path = tag_path(&branch.io, name);
    ensure!(
        branch.faults.iter().all(|(_, fault)| fault.file != path),
        InvalidInput,
        "the tag {name:?} exists, but is damaged"
    );
    let rules = rules_to_change(schema)?;
    iceberg::ensure_publishable(&branch.io, schema).await?;
    if dry_run {
        return Ok(None);
    }
    // Another writer's rename may still replace the newest snapshot.
    let is_newest = root.kind == RootKind::Snapshot && Some(&root.snapshot.id) == branch.snapshot_ids.last();
    if is_newest && !is_settled(&branch.io, &root.snapshot).await? {
        return Err(concurrent_expiry());
    }
    claim_tag(&branch.io, name, tag, rules.have_success_files).await?;
    iceberg::publish(&branch.io, schema, Default::default()).await.map(|()| None)
}

/// Refuses a table in which Java does more when a tag comes or goes: it calls classes, or tells a catalog of Iceberg's.
pub(super) fn rules_to_change(schema: &TableSchema) -> Result<&TagOptions> {
    let rules = schema.config().tags.as_ref()?;
    rules.callbacks.get().and(ensure_files_removable(schema)).map(|()| rules)
}

fn retention_millis(asked: Option<Duration>, rules: &TagOptions) -> Result<Option<i64>> {
    let Some(asked) = asked else { return rules.retained_millis.get() };
    let millis = i64::try_from(asked.as_millis()).ok().filter(|millis| (1..=LONGEST_RETENTION_MILLIS).contains(millis));
    millis.map(Some).ok_or_else(|| error!(InvalidInput, "a tag is retained for from a millisecond to 1,000 years"))
}

#[compiled_once(?Send)]
pub(crate) async fn delete_tag(io: &Io, name: &str, DeleteOptions { dry_run }: DeleteOptions) -> Result<Deleted> {
    open(io).await?;
    ensure!(tag_names(io).await?.iter().any(|known| known == name), InvalidInput, "there is no tag {name:?}");
    rules_to_change(&latest_schema(io).await?)?;
    let decide = |branches: &[Branch]| {
        let tag = branches[0].tag(name).ok_or_else(concurrent_expiry)?;
        ensure_guards_no_rollback(&branches[0], name, tag)?;
        let mut expiry = Expiry::of_tags(&branches[0], vec![name.into()]);
        expiry.notes.extend(unguarded_branches(branches, tag));
        Ok(expiry)
    };
    match expire_by(io, Decision::Custom(&decide), dry_run).await {
        Ok((expired, _)) => Ok(Deleted::new(dry_run, expired.paths, expired.bytes, expired.note_details)),
        Err(damage) if damage.kind() == ErrorKind::Corrupt => delete_if_damaged(io, name, dry_run, damage).await,
        Err(cause) => Err(cause),
    }
}

/// Java's expiry removes a file with the snapshot that deleted it, although a later rollback has added it again.
fn ensure_guards_no_rollback(branch: &Branch, name: &str, tag: &Root) -> Result<()> {
    let may_roll_back = |root: &&Root| root.snapshot.commit_kind == "OVERWRITE" && root.snapshot.id > tag.snapshot.id;
    match branch.current_snapshots().skip(1).filter(may_roll_back).last().filter(|_| name.starts_with(ROLLBACK_GUARD)) {
        None => Ok(()),
        Some(Root { snapshot: Snapshot { id, .. }, .. }) => {
            Err(error!(InvalidInput, "this tag keeps Java's expiry from removing the files that a rollback restored")
                .with_hint(format!("Delete it once the snapshots before {id} have expired.")))
        }
    }
}

/// Java's expiry of one branch spares the files of its tags, but does not look at other branches.
fn unguarded_branches(branches: &[Branch], tag: &Root) -> Vec<Note> {
    let is_twin = |root: &Root| root.identity() == tag.identity() && root.path != tag.path;
    if branches[0].io.branch().is_some() || branches[0].roots_of(RootKind::Tag).any(is_twin) {
        return Vec::new();
    }
    let forks = branches[1..].iter().filter(|other| other.roots.iter().any(is_twin));
    let note = |name: &str| {
        let text = format!(
            "The branch {name} begins at this tag. lithify keeps its files, but Java's expiry of main may now remove them."
        );
        Note::new(NoteCode::BranchUnguarded, text)
    };
    forks.filter_map(|other| other.io.branch().map(note)).collect()
}

/// A tag that cannot be read whole protects nothing, and blocks every expiry. Any other may be the last sound copy of
/// the rows, so it stays while the table is damaged.
async fn delete_if_damaged(io: &Io, name: &str, dry_run: bool, damage: Error) -> Result<Deleted> {
    let path = tag_path(io, name);
    let findings = validate(io, ValidateOptions::default().tag(name), Reported::Caller).await?.findings;
    if !findings.iter().any(|finding| finding.severity == Severity::Error && finding.used_by.as_ref() == Some(&path)) {
        return Err(damage);
    }
    let bytes = io.size(&path).await?.unwrap_or(0);
    if !dry_run {
        io.delete(&path).await?;
    }
    let note =
        Note::new(NoteCode::OrphansKept, "The tag was damaged, so clean must find the files that only it needed.");
    Ok(Deleted::new(dry_run, vec![path], bytes, vec![note]))
}
