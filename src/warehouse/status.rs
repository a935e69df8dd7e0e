//! Says of each table how it is, and what is due.

use serde::Serialize;

use super::TABLES_AT_ONCE;
use super::choice::{Found, ListOptions, ensure_some_found, explained, find};
use super::examine::{Examination, examine, other_type_note, schema_of};
use super::failure::{Failure, despite_expiries};
use super::figures::{Chore, Figures};
use super::outline::Outline;
use crate::catalog::{Listed, Tables, mark};
use crate::error::{Error, ErrorKind, Result};
use crate::io::{Io, Phase, try_join};
use crate::maintain::reclaimable_bytes;
use crate::note::{Note, messages_of};
use crate::spec::paths::{CATALOG_MARK, MAIN_BRANCH};
use crate::table::horizon::Horizon;
use crate::validate::{Reported, Severity, ValidateOptions, validate};

/// The state of some tables.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct Status {
    /// The status of each table, in the order of their names.
    pub tables: Vec<TableStatus>,
}

/// How a table is, from best to worst.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum Health {
    /// Nothing is due.
    #[default]
    Healthy,
    /// `maintain` has something to do.
    NeedsMaintenance,
    /// lithify cannot do all that the table needs.
    Unsupported,
    /// A file is missing or damaged, or the table cannot be read.
    Damaged,
}

/// The state of one table.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct TableStatus {
    /// As `db.table`.
    pub name: String,
    /// Its folder within the store, such as `shop.db/orders`; empty if the store is the table, and `None` behind a catalog.
    pub folder: Option<String>,
    /// That of its worst branch.
    pub health: Health,
    /// What `maintain` would do, on any branch.
    pub due: Vec<Chore>,
    /// Those of `main`; `None` if the table cannot be read that far.
    pub figures: Option<Figures>,
    /// Each branch, `main` first.
    pub branches: Vec<BranchStatus>,
    /// Why it is unsupported or damaged.
    pub error: Option<Failure>,
    /// What else to know.
    pub notes: Vec<String>,
    /// The same notes, each with a code and a severity.
    pub note_details: Vec<Note>,
}

/// The state of one branch.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct BranchStatus {
    /// The branch's name.
    pub name: String,
    /// What `maintain` would do on it.
    pub due: Vec<Chore>,
    /// Its files may be those of other branches too.
    pub figures: Figures,
}

pub(crate) async fn status(io: &Io, options: ListOptions) -> Result<Status> {
    let tables = Tables::connect(io).await?;
    let mut found = Vec::new();
    let listed = options.list(&tables).await?;
    io.begin(Phase::Status, listed.len() as u64);
    for some in listed.chunks(TABLES_AT_ONCE) {
        io.checkpoint().await?;
        found.extend(try_join(some.iter().map(|listed| status_of(&tables, listed))).await?.into_iter().flatten());
        io.advance(some.len());
    }
    ensure_some_found(listed.len(), found.len())?;
    Ok(Status { tables: found })
}

/// `None` for a folder without a table. It fails only if the operation is stopped.
async fn status_of(tables: &Tables<'_>, listed: &Listed) -> Result<Option<TableStatus>> {
    let blank =
        || TableStatus { name: listed.name.clone(), folder: listed.folder().map(Into::into), ..TableStatus::default() };
    let mut status = blank();
    match find(tables, listed).await {
        Ok(Found::Nothing) => return Ok(None),
        Ok(Found::OtherType) => (status.health, status.note_details) = (Health::Unsupported, vec![other_type_note()]),
        Ok(Found::Table(io, top)) => {
            let mut top = Some(top);
            let examined = despite_expiries(async || {
                status = blank();
                let top = if let Some(top) = top.take() { top } else { io.list("").await? };
                status.fill(&io, &Outline::read(&io, top).await?).await
            });
            if let Err(cause) = examined.await {
                status.fail(explained(&io, cause).await)?;
            }
        }
        Err(cause) => status.fail(cause)?,
    }
    status.notes = messages_of(&status.note_details);
    Ok(Some(status))
}

impl TableStatus {
    async fn fill(&mut self, io: &Io, outline: &Outline) -> Result<()> {
        let mut refusal = None;
        if outline.holds(CATALOG_MARK) {
            refusal = mark::ensure_not_bypassed(io).await.err();
        } else {
            // A reader may have no right to write.
            drop(mark::leave(io).await);
        }
        for branch in &outline.branches {
            let schema = schema_of(branch).await?;
            let has_opted_out = matches!(schema.config().upkeep.ok(), Some(None));
            let mut found = examine(branch, schema, &Horizon::at(io.now_millis())).await?;
            if found.needs_expiry() {
                found.figures.reclaimable_bytes = reclaimable_bytes(&branch.io).await?;
            }
            refusal = refusal.or(found.refusal.take());
            self.add(found);
            if has_opted_out && branch.io.branch().is_none() {
                break;
            }
        }
        let validation = validate(io, ValidateOptions::default(), Reported::Caller).await?;
        if let Some(finding) = validation.findings.into_iter().find(|finding| finding.severity == Severity::Error) {
            let damage = Error::new(ErrorKind::Corrupt, finding.message).in_file(&finding.file);
            return self.fail(damage.with_hint(format!("{} validate lists all the damage.", finding.remedy)));
        }
        refusal.map_or(Ok(()), Err)
    }

    fn add(&mut self, Examination { branch, figures, due, mut notes, .. }: Examination) {
        for chore in &due {
            if let Err(place) = self.due.binary_search(chore) {
                self.due.insert(place, *chore);
            }
            self.health = Health::NeedsMaintenance;
        }
        self.note_details.append(&mut notes);
        self.figures.get_or_insert_with(|| figures.clone());
        self.branches.push(BranchStatus { name: branch.unwrap_or_else(|| MAIN_BRANCH.into()), due, figures });
    }

    fn fail(&mut self, cause: Error) -> Result<()> {
        self.health = match cause.kind() {
            ErrorKind::Aborted => return Err(cause),
            ErrorKind::Unsupported => Health::Unsupported,
            _ => Health::Damaged,
        };
        self.error = Some(cause.into());
        Ok(())
    }
}
