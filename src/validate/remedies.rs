//! Chooses each fault's remedy for this table: the repair that loses least, and never a command that lithify would
//! refuse.

use crate::error::{Error, ErrorKind, Result};
use crate::history::{Branch, Code, Fault};
use crate::spec::paths::{self, CHANGELOG_FOLDER, MANIFEST_FOLDER, TAG_FOLDER};
use crate::table::gate::ensure_expirable;
use crate::table::gate::{Access, ensure_supported};
use crate::table::load::{Detail, Version, load_as};

// What costs least when a file of each kind cannot be restored.
pub(super) const LOST_DATA: &str = "lithify repair finds the smaller loss: the file's records, or the later commits";
pub(super) const LOST_FILE_INDEX: &str = "lithify repair does without it. The table's rows are not affected";
pub(super) const LOST_CHANGES: &str = "run lithify repair, and start streaming readers after it. No row is affected";
pub(super) const LOST_STATISTICS: &str = "run lithify repair, and analyse the table again. Its rows are not affected";
pub(super) const LOST_INDEX: &str = "lithify repair rebuilds it. The table's rows are not affected";
pub(super) const MISCOUNTED_RETRACTIONS: &str =
    "pass the partition's rows from lithify read to lithify write --overwrite";
const LOST_OTHER: &str = "lithify repair states what mending the table would lose";

pub(super) struct Remedies<'a> {
    branch: &'a Branch,
    /// The path of the newest snapshot, if every version was checked, so that a fault's last user is known.
    newest: Option<String>,
    /// Whether the newest snapshot has lost a file.
    has_loss: bool,
    /// Whether `expire` would refuse the table for its damage.
    blocks_expiry: bool,
    compaction_refusal: Option<Error>,
}

impl<'a> Remedies<'a> {
    /// `faults` are all of the branch's, each with the path of the newest root that it affects.
    pub(super) async fn new(
        branch: &'a Branch,
        faults: &[(Fault, Option<String>)],
        is_complete: bool,
        has_advice: bool,
    ) -> Result<Self> {
        let newest = branch.snapshot_ids.last().map(|id| branch.io.locate(&paths::snapshot(*id)));
        let errors = || faults.iter().filter(|(fault, _)| fault.code.damages_snapshot());
        let has_loss = errors().any(|(fault, root)| *root == newest && fault.code.is_loss());
        let blocks_expiry = errors().any(|(fault, root)| *root == newest || is_unread(branch, fault));
        let may_compact = |(fault, _): &(Fault, _)| matches!(fault.code, Code::VectorMissing | Code::LevelOverlap);
        let mut compaction_refusal = None;
        if has_advice || faults.iter().any(may_compact) {
            let table = load_as(&branch.io, &Version::Latest, Detail::Outline).await;
            match table.and_then(|table| ensure_supported(&table, Access::Compact)) {
                Err(cause) if matches!(cause.kind(), ErrorKind::Storage | ErrorKind::Aborted) => return Err(cause),
                checked => compaction_refusal = checked.err(),
            }
        }
        Ok(Self { branch, newest: newest.filter(|_| is_complete), has_loss, blocks_expiry, compaction_refusal })
    }

    pub(super) fn of_fault(&self, fault: &Fault, used_by: Option<&str>) -> String {
        let older_root = used_by.filter(|root| self.newest.as_ref().is_some_and(|newest| newest != root));
        match (fault.code, older_root) {
            (Code::MoveOrder, _) if self.expiry_refusal().is_none() && !self.blocks_expiry => {
                format!("{} So does lithify expire, past the snapshots before it.", fault.remedy())
            }
            (Code::MoveOrder | Code::SnapshotGap, _) => fault.remedy().into(),
            (code, Some(root)) if code.is_error() => self.of_older_version(fault, root),
            _ if fault.has_own_remedy() => fault.remedy().into(),
            (Code::VectorMissing, _) => format!(
                "{} It keeps the newest record of each key. If vectors were lost, delete their rows again.",
                self.compaction("compact --strategy full")
            ),
            (Code::LevelOverlap, _)
                if self.branch.schema().is_some_and(|schema| !schema.config().rows.changes.looks_up) =>
            {
                let compaction = self.compaction("compact --strategy full");
                format!("{compaction} With compaction.force-rewrite-all-files set, it merges these files.")
            }
            (code, _) if code.is_loss() => {
                let last_resort = fault.last_resort.unwrap_or(LOST_OTHER);
                format!("{} Failing that, {last_resort}.", fault.remedy())
            }
            _ => fault.remedy().into(),
        }
    }

    /// Advises `what`, which is the command `compact` with its flags.
    pub(super) fn compaction(&self, what: &str) -> String {
        match &self.compaction_refusal {
            _ if self.has_loss => "Run lithify repair first. A compaction can then follow.".into(),
            Some(refusal) => format!("Have Flink or Spark do a compaction. lithify cannot: {}.", refusal.cause()),
            None => format!("Run lithify {what}."),
        }
    }

    /// The newest snapshot does not have the fault, so a rollback would only lose rows.
    fn of_older_version(&self, fault: &Fault, root: &str) -> String {
        let is_in = |folder: &str| paths::is_within(&self.branch.io.locate(folder), root);
        let giving_up = match self.expiry_refusal() {
            _ if is_in(TAG_FOLDER) => format!("have lithify repair drop {root}, and any other damaged version"),
            None if !self.blocks_expiry && !is_in(CHANGELOG_FOLDER) => {
                format!("have lithify expire drop the snapshots up to {root}")
            }
            _ => format!("have lithify repair drop {root} and the older ones of its kind"),
        };
        let first = if fault.code.is_loss() { "Restore the file, or" } else { "Leave it, or" };
        format!("Only older versions are known to be affected. {first} {giving_up}.")
    }

    fn expiry_refusal(&self) -> Option<Error> {
        let schema = self.branch.schema()?;
        ensure_expirable(schema).err().or_else(|| schema.config().retention.get().err())
    }
}

/// Whether metadata cannot be read, which stops `expire` even in a snapshot that it would drop.
fn is_unread(branch: &Branch, fault: &Fault) -> bool {
    fault.code.is_loss() && paths::is_within(MANIFEST_FOLDER, &fault.file)
        || branch.faults.iter().any(|(_, known)| known == fault)
}
