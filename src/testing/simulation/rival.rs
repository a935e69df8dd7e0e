//! Publishes a snapshot as Java and pypaimon do on S3: a temporary file, a check, a copy and a delete. A rename on a
//! disk is the case in which nothing happens between the last two.

use bytes::Bytes;

use super::audit::AuditedTable;
use crate::io::{Request, Response};
use crate::testing::Random;

pub(super) const TEMPORARY_NAMES: [&str; 3] =
    [".snapshot-{id}.{uuid}.tmp", "snapshot-{id}.{uuid}.tmp", "snapshot-{id}{uuid}.tmp"];
pub(super) const REPLACED: &str = "a rival replaced a snapshot";
pub(super) const FENCED: &str = "a slow rival found its temporary file gone";

pub(super) struct Rival {
    name: &'static str,
    temporary: String,
    next: Stage,
    /// The number of turns that it lets pass, which gives others the time to commit.
    idle_turns: u64,
}

#[derive(Clone, Copy)]
enum Stage {
    Write,
    Check,
    Copy,
    Delete { has_copied: bool },
}

/// What one stage did.
#[derive(Default)]
pub(super) struct Progress {
    pub(super) note: &'static str,
    pub(super) replaced: Option<i64>,
    pub(super) committed: Option<i64>,
    /// The answer to the create-if-absent, once the last stage is done.
    pub(super) answer: Option<Response>,
}

impl Rival {
    pub(super) fn new(name: &'static str) -> Self {
        Self { name, temporary: String::new(), next: Stage::Write, idle_turns: 0 }
    }

    /// `None` for a turn in which it does nothing.
    pub(super) fn advance(
        &mut self,
        table: &mut AuditedTable,
        random: &mut Random,
        path: &str,
        bytes: &Bytes,
        write: Option<usize>,
    ) -> Option<Progress> {
        if self.idle_turns > 0 {
            self.idle_turns -= 1;
            return None;
        }
        let mut progress = Progress::default();
        (progress.note, self.next) = match self.next {
            Stage::Write => {
                let uuid = format!("{:08}-5d1a-4c55-9c39-2f6f0f6c7a11", random.below(100_000_000));
                let name = self.name.replace("{id}", path.rsplit('-').next().unwrap()).replace("{uuid}", &uuid);
                self.temporary = format!("snapshot/{name}");
                table.files.put(&self.temporary, bytes.clone());
                ("a rival wrote its temporary file", Stage::Check)
            }
            Stage::Check if table.files.get(path).is_some() => {
                ("a rival found the number taken", Stage::Delete { has_copied: false })
            }
            Stage::Check => {
                self.idle_turns = random.below(400);
                ("a rival found the number free", Stage::Copy)
            }
            Stage::Copy if table.files.get(&self.temporary).is_none() => (FENCED, Stage::Delete { has_copied: false }),
            Stage::Copy => {
                progress.replaced = table.remove_for_rename(path);
                let create = Request::CreateIfAbsent { path: path.into(), bytes: bytes.clone() };
                progress.committed = table.serve(create, write).1;
                let note = if progress.replaced.is_some() { REPLACED } else { "a rival copied its snapshot" };
                (note, Stage::Delete { has_copied: true })
            }
            Stage::Delete { has_copied } => {
                table.files.serve(Request::Delete { path: self.temporary.clone() });
                progress.answer = Some(if has_copied { Response::Done } else { Response::AlreadyExists });
                ("a rival deleted its temporary file", Stage::Write)
            }
        };
        Some(progress)
    }
}
