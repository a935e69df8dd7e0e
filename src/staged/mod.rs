//! Commits messages that were made earlier, by a write or by running a plan, as one snapshot.

mod compactions;

use serde::Serialize;

use crate::commit::{Change, Committer};
use crate::compact::state_at;
use crate::error::{Result, ensure, error};
use crate::format::paths::is_plain_name;
use crate::io::{Io, try_join};
use crate::message::CommitMessage;
use crate::table::load::{Version, load};
use crate::table::{LiveFile, TableState};

/// What a commit did.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct CommitResult {
    /// False if there was nothing to commit, or if the same messages had been committed before.
    pub committed: bool,
    /// The snapshot that holds the messages or, if there were none, the newest.
    pub snapshot: Option<i64>,
    /// The messages' data files.
    pub files: u64,
    /// Their size.
    pub bytes: u64,
    /// Their records, of which each key has one in a file.
    pub records: u64,
    /// What to know about the result.
    pub notes: Vec<String>,
}

/// The files stay after a failure, so that the same messages can be committed again.
pub(crate) async fn commit_messages(io: &Io, messages: &[CommitMessage]) -> Result<CommitResult> {
    let latest = load(io, &Version::Latest).await?;
    if messages.iter().all(|message| message.entries().next().is_none()) {
        return Ok(CommitResult { snapshot: latest.snapshot_id(), ..CommitResult::default() });
    }
    let planned = planned_state(io, messages).await?;
    let (table, change) = planned.as_ref().map_or((&latest, Change::Append), |planned| (planned, Change::Compaction));
    let mut committer = Committer::repeatable(io, table, messages, change);
    let (snapshot, committed) = match committer.find_earlier(&latest).await? {
        Some(earlier) => (earlier, false),
        None => {
            if change == Change::Compaction {
                compactions::ensure_sound(table, messages)?;
            }
            ensure_files_belong(io, table, messages).await?;
            let landed = committer.commit().await?;
            (landed.snapshot, landed.is_new)
        }
    };
    let is_hidden = (change == Change::Append && table.hides_level_zero())
        .then(|| "A first-row table shows new rows only after a compaction.".into());
    let files = || messages.iter().flat_map(CommitMessage::added);
    Ok(CommitResult {
        committed,
        snapshot: Some(snapshot),
        files: files().count() as u64,
        bytes: files().map(|file| file.file_size).sum(),
        records: files().map(|file| file.row_count).sum(),
        notes: is_hidden.into_iter().collect(),
    })
}

/// The state that a compaction's messages were made from; `None` for a write's.
async fn planned_state(io: &Io, messages: &[CommitMessage]) -> Result<Option<TableState>> {
    let Some(first) = messages.iter().find(|message| message.is_compaction()) else { return Ok(None) };
    let writes = messages.iter().any(|message| !message.data_increment.new_files.is_empty());
    ensure!(!writes, Unsupported, "committing a write and a compaction at once is not supported");
    let origin = |message: &CommitMessage| (message.check_from_snapshot, message.schema_id);
    let is_one_plan = messages.iter().all(|message| origin(message) == origin(first));
    ensure!(is_one_plan, InvalidInput, "the messages are of different plans; commit each plan's by themselves");
    let schema_id = first.schema_id.ok_or_else(|| error!(InvalidInput, "a compaction's message lacks its schemaId"))?;
    state_at(io, first.check_from_snapshot, schema_id).await.map(Some)
}

/// A message may have been edited, or made for another table.
async fn ensure_files_belong(io: &Io, table: &TableState, messages: &[CommitMessage]) -> Result<()> {
    let key_fields = table.schema.fields_at(&table.schema.key_positions());
    let mut expected = std::collections::BTreeMap::new();
    for message in messages {
        let foreign = |cause: crate::Error| cause.blaming_input().at("a message does not suit this table");
        let directory = table.directory_of(&message.partition, message.bucket).map_err(foreign)?;
        ensure!(
            message.is_compaction() || (0..message.total_buckets.max(1)).contains(&message.bucket),
            InvalidInput,
            "there is no bucket {}",
            message.bucket
        );
        for file in message.added() {
            let is_moved = message.compact_increment.compact_before.iter().any(|old| old.file_name == file.file_name);
            let is_plain = is_plain_name(&file.file_name)
                && (is_moved || file.extra_files.is_empty())
                && file.external_path.is_none();
            let is_ours = is_plain
                && (file.level == 0 || message.is_compaction())
                && (0..=table.schema.id).contains(&file.schema_id);
            ensure!(is_ours, InvalidInput, "{:?} is not a file that was written for this table", file.file_name);
            LiveFile::new(file.clone(), message.total_buckets, 0, &key_fields).map_err(foreign)?;
            let twice = expected.insert(format!("{directory}/{}", file.file_name), file.file_size).is_some();
            ensure!(!twice, InvalidInput, "the messages name {} twice", file.file_name);
        }
    }
    let check = |(path, size): (String, u64)| async move {
        let missing =
            || error!(InvalidInput, "a message names this file, but it is missing or of another size").in_file(&path);
        io.size(&path).await?.filter(|found| *found == size).ok_or_else(missing)
    };
    try_join(expected.into_iter().map(check)).await.map(drop)
}
