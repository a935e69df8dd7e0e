//! What a table's owner does now and then: change its rows or its schema, and name its versions.

use super::audit::AuditedTable;
use super::jobs::Job;
use super::model::{Manner, Row};
use super::variants::Engine;
use super::writers::source;
use crate::alter::{AlterOptions, alter};
use crate::edit::{self, DeleteRowsOptions, Editor, RescaleOptions, RollbackOptions};
use crate::erase::{EraseOptions, erase};
use crate::error::Result;
use crate::io::Io;
use crate::maintain::named::{self, CreateBranchOptions, CreateTagOptions, DeleteOptions};
use crate::predicate::Filter;
use crate::repair::{RepairOptions, repair};
use crate::testing::Random;

pub(super) const ERRANDS: [&str; 11] =
    ["overwrite", "delete", "erase", "rollback", "rescale", "alter", "repair", "tag", "untag", "branch", "unbranch"];

#[derive(Clone, Debug)]
pub(super) enum Errand {
    Overwrite(Vec<(Row, bool)>),
    Delete(String),
    Erase(String),
    Rollback(i64),
    Rescale,
    AddColumn,
    Repair,
    CreateTag(String, i64),
    DeleteTag(String),
    CreateBranch(String),
    DeleteBranch(String),
}

/// `None` if what was drawn cannot be done now. `lane` is one that no writer uses.
pub(super) fn draw(table: &mut AuditedTable, lane: Option<u64>, random: &mut Random) -> Option<Job> {
    let newest = table.model.newest();
    let variant = table.model.variant;
    let version = newest - random.below(3).min(newest.max(1) as u64 - 1) as i64;
    let name = format!("n{}", random.below(2));
    let model = &mut table.model;
    let (write, errand) = match random.below(20) {
        0..3 => {
            let rows: Vec<_> = model.draw_rows(lane?, random).into_iter().map(|(row, _)| (row, false)).collect();
            (Some(model.announce(lane, Manner::Overwrite, rows.clone())), Errand::Overwrite(rows))
        }
        // A delete record outranks later rows with a lower `v`, but only until a full compaction drops it.
        3..7 if variant.engine == Engine::GreatestVWins => return None,
        3 if variant.has_key() && model.is_partitioned => {
            let partition = random.below(2) as i64;
            let write = model.announce(None, Manner::RemovePartition(partition), Vec::new());
            (Some(write), Errand::Delete(format!("p = {partition}")))
        }
        choice @ 3..9 => {
            let rows: Vec<_> = model.rows_at(newest).filter(|_| random.chance(35)).map(|row| (*row, false)).collect();
            let terms = rows.iter().map(|(row, _)| format!(" OR k = {} AND v = {}", row[1].unwrap(), row[2].unwrap()));
            let sql = terms.fold("FALSE".to_owned(), |sql, term| sql + &term);
            (
                Some(model.announce(None, Manner::Remove, rows)),
                if choice < 7 { Errand::Delete(sql) } else { Errand::Erase(sql) },
            )
        }
        9..12 if newest > 0 => {
            (Some(model.announce(None, Manner::Rollback(version), Vec::new())), Errand::Rollback(version))
        }
        12 if variant.has_fixed_buckets() || variant.is_postponed() => {
            (Some(model.announce(None, Manner::Rescale, Vec::new())), Errand::Rescale)
        }
        13 => (None, if random.chance(50) { Errand::AddColumn } else { Errand::Repair }),
        14 | 15 if table.files.get(&crate::spec::paths::tag(&name)).is_some() => (None, Errand::DeleteTag(name)),
        14..17 => (None, Errand::CreateTag(name, version)),
        // The simulated catalog has no branches.
        _ if table.has_catalog => return None,
        _ if table.files.paths().any(|path| path.starts_with("branch/")) => (None, Errand::DeleteBranch("dev".into())),
        _ => (None, Errand::CreateBranch("dev".into())),
    };
    Some(Job::Own { write, errand })
}

impl Errand {
    pub(super) fn name(&self) -> &'static str {
        match self {
            Self::Overwrite(_) => "overwrite",
            Self::Delete(_) => "delete",
            Self::Erase(_) => "erase",
            Self::Rollback(_) => "rollback",
            Self::Rescale => "rescale",
            Self::AddColumn => "alter",
            Self::Repair => "repair",
            Self::CreateTag(..) => "tag",
            Self::DeleteTag(_) => "untag",
            Self::CreateBranch(_) => "branch",
            Self::DeleteBranch(_) => "unbranch",
        }
    }

    pub(super) async fn run(self, io: &Io) -> Result<()> {
        match self {
            Self::Overwrite(rows) => {
                drop(edit::overwrite(&Editor::new(io, "overwrite", None, false)?, None, &mut source(&rows)).await?)
            }
            Self::Delete(sql) => drop(edit::delete(io, &Filter::new(sql), DeleteRowsOptions::default()).await?),
            Self::Erase(sql) => {
                drop(erase(io, &Filter::new(sql), EraseOptions::default().drop_tags(true).drop_branches(true)).await?);
            }
            Self::Rollback(id) => drop(edit::rollback(io, RollbackOptions::default().snapshot(id)).await?),
            Self::Rescale => drop(edit::rescale(io, RescaleOptions::to(3)).await?),
            Self::AddColumn => drop(alter(io, AlterOptions::default().add_column("x BIGINT")).await?),
            Self::Repair => drop(repair(io, RepairOptions::default()).await?),
            Self::CreateTag(name, id) => {
                drop(named::create_tag(io, &name, CreateTagOptions::default().snapshot(id)).await?)
            }
            Self::DeleteTag(name) => drop(named::delete_tag(io, &name, DeleteOptions::default()).await?),
            Self::CreateBranch(name) => drop(named::create_branch(io, &name, CreateBranchOptions::default()).await?),
            Self::DeleteBranch(name) => drop(named::delete_branch(io, &name, DeleteOptions::default()).await?),
        }
        Ok(())
    }
}
