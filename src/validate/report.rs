//! What `validate` reports.

use serde::Serialize;

use super::advice::DraftAdvice;
use super::remedies::Remedies;
use crate::collections::{Map, in_key_order};
use crate::error::Result;
use crate::history::{Branch, Code, Fault};
use crate::note::Note;

/// The state of a table.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Validation {
    /// Whether no finding is an error.
    pub ok: bool,
    /// Whether data files were read.
    pub deep: bool,
    /// The newest snapshot, or the one that was asked for; `None` before the first commit.
    pub snapshot: Option<i64>,
    /// The newest snapshot in which nothing is damaged, if there is one.
    pub newest_whole_snapshot: Option<i64>,
    /// How much was looked at.
    pub checked: Checked,
    /// What was found, with the errors first.
    pub findings: Vec<Finding>,
    /// What is sound but slow.
    pub advice: Vec<Advice>,
    /// What was left out.
    pub notes: Vec<String>,
    /// The same notes, each with a code and a severity.
    pub note_details: Vec<Note>,
    /// The paths of the branch's damaged tags. A finding names only the newest version that it affects.
    #[serde(skip)]
    pub(crate) damaged_tags: Vec<String>,
}

/// How much a validation looked at.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Checked {
    /// The number of snapshots, in all branches.
    pub snapshots: u64,
    /// The number of tags, in all branches.
    pub tags: u64,
    /// The number of branches, `main` included.
    pub branches: u64,
    /// The data files that were read.
    pub data_files: u64,
    /// Their records.
    pub records: u64,
}

/// One thing that is wrong with one file.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Finding {
    /// A stable name, such as `file-missing`. Later releases may add more.
    pub code: &'static str,
    /// How much it matters.
    pub severity: Severity,
    /// Relative to the table.
    pub file: String,
    /// What is wrong.
    pub message: String,
    /// What to do about it.
    pub remedy: String,
    /// The path of the newest snapshot or tag that it affects; `None` if it concerns no particular one.
    pub used_by: Option<String>,
    #[serde(skip)]
    pub(crate) kind: Code,
}

/// How much a finding matters.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Severity {
    /// Some reader or writer fails, or gets wrong rows.
    Error,
    /// Out of the ordinary, but no rows are known to be affected.
    Warning,
}

/// A way to make a sound table faster.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct Advice {
    /// A stable name, such as `sorted-runs`. Later releases may add more.
    pub code: &'static str,
    /// The folder of the bucket that is worst off.
    pub file: String,
    /// What is slow.
    pub message: String,
    /// What to do about it.
    pub remedy: String,
}

/// A file has one finding of each code, however many snapshots share it.
#[derive(Default)]
pub(super) struct Findings {
    /// The current branch's faults, each with the path of the newest root that it affects.
    found: Map<(Code, String), (Fault, Option<String>)>,
    /// The findings of the branches that are finished.
    finished: Map<(Code, String), Finding>,
    pub(super) checked: Checked,
}

impl Findings {
    /// Roots must come oldest first.
    pub(super) fn add(&mut self, root: Option<&str>, fault: &Fault) {
        let (_, used_by) = self.found.entry((fault.code, fault.file.clone())).or_insert_with(|| (fault.clone(), None));
        *used_by = root.map(Into::into).or(used_by.take());
    }

    /// As `add`, for roots that come newest first.
    #[cfg(feature = "data")]
    pub(super) fn add_if_new(&mut self, root: &str, fault: &Fault) {
        if !self.found.contains_key(&(fault.code, fault.file.clone())) {
            self.add(Some(root), fault);
        }
    }

    /// Whether the file is known to be missing, or of the wrong size.
    #[cfg(feature = "data")]
    pub(super) fn is_absent(&self, path: &str) -> bool {
        [Code::FileMissing, Code::FileSize].iter().any(|code| self.found.contains_key(&(*code, path.into())))
    }

    /// Turns the current branch's faults into findings with remedies. `is_complete` says that every version was
    /// checked.
    pub(super) async fn finish_branch(
        &mut self,
        branch: &Branch,
        is_complete: bool,
        drafts: Vec<DraftAdvice>,
    ) -> Result<Vec<Advice>> {
        let mut found: Vec<_> = std::mem::take(&mut self.found).into_values().collect();
        // What an expiry removed while it was being checked is no damage.
        if branch.is_listed && !found.is_empty() {
            let present = branch.list_roots().await?;
            found.retain(|(_, used_by)| used_by.as_ref().is_none_or(|root| present.contains(root)));
        }
        let remedies = Remedies::new(branch, &found, is_complete, !drafts.is_empty()).await?;
        for (fault, used_by) in found {
            let remedy = remedies.of_fault(&fault, used_by.as_deref());
            let key = (fault.code, fault.file.clone());
            let severity = if fault.code.is_error() { Severity::Error } else { Severity::Warning };
            let Fault { code, file, message, .. } = fault;
            self.finished.entry(key).or_insert(Finding {
                code: code.name(),
                severity,
                file,
                message,
                remedy,
                used_by,
                kind: code,
            });
        }
        Ok(drafts.into_iter().map(|draft| draft.into_advice(&remedies)).collect())
    }

    /// The findings by code and file. The codes of errors come first.
    pub(super) fn finish(self) -> (Vec<Finding>, Checked) {
        (in_key_order(self.finished).map(|(_, finding)| finding).collect(), self.checked)
    }
}
