//! Compacts files that have been written but not committed, so that one snapshot brings them in their final form.

use super::Editor;
use crate::collections::{Map, Set};
use crate::error::Result;
use crate::message::{CommitMessage, Increment};
use crate::plan::before_edit::Depth;
use crate::spec::paths::file_name;
use crate::table::state::{LiveFile, TableState};

impl Editor<'_> {
    /// Brings the files that the messages add to the top level. `table` is the empty state that they were written for.
    pub(super) async fn raise(&self, table: &TableState, messages: Vec<CommitMessage>) -> Result<Vec<CommitMessage>> {
        let staged = holding(table, &messages)?;
        let merged =
            self.merge(&staged, &Vec::from_iter(staged.buckets.iter().map(|bucket| (bucket, Depth::Full)))).await?;
        let mut by_bucket: Map<_, _> =
            messages.into_iter().map(|message| ((message.partition.clone(), message.bucket), message)).collect();
        for mut message in merged {
            let Increment { added, removed, added_indexes, .. } = std::mem::take(&mut message.compact_increment);
            let increment =
                &mut by_bucket.entry((message.partition.clone(), message.bucket)).or_insert(message).data_increment;
            let removed: Set<&String> = removed.iter().map(|file| &file.file_name).collect();
            increment.added.retain(|file| !removed.contains(&file.file_name));
            increment.added.extend(added);
            increment.added_indexes.extend(added_indexes);
        }
        Ok(by_bucket.into_values().filter(|message| !message.data_increment.is_empty()).collect())
    }

    /// Removes the files that have been begun and that the messages do not add, changelogs among them.
    pub(super) async fn discard_unused(&self, messages: &mut [CommitMessage]) {
        let mut used = Set::default();
        for CommitMessage { data_increment: increment, .. } in messages {
            increment.changelog.clear();
            let data = increment.added.iter().flat_map(|file| file.extra_files.iter().chain([&file.file_name]));
            used.extend(data.chain(increment.added_indexes.iter().map(|index| &index.file_name)).map(String::as_str));
        }
        let unused: Vec<String> =
            self.begun.borrow_mut().extract_if(.., |path| !used.contains(file_name(path))).collect();
        self.io.discard(&unused).await;
    }
}

/// A state whose only files are those that the messages add. Each bucket may have one message.
pub(super) fn holding(table: &TableState, messages: &[CommitMessage]) -> Result<TableState> {
    let mut state = table.emptied();
    let key = table.schema.fields_at(&table.schema.key_positions());
    for message in messages {
        let mut bucket = state.new_bucket(&message.partition, message.bucket)?;
        let key = if bucket.is_postponed() { &[] } else { &key[..] };
        for (order, file) in message.data_increment.added.iter().enumerate() {
            bucket.files.push(LiveFile::new(file.clone(), message.total_buckets.unwrap_or_default(), order, key)?);
        }
        state.buckets.push(bucket);
    }
    Ok(state)
}
