//! Where a table's metadata lies, relative to its folder, and how partition folders are named. The paths of data and
//! index files also depend on the table's options; `table::layout` builds those.

use super::datum::Datum;
use super::java_text;
use super::jvm::Jvm;
use super::types::Field;
use crate::error::{Result, ensure};

/// The branch that every table has. Its files lie directly in the table's folder.
pub(crate) const MAIN_BRANCH: &str = "main";

pub(crate) const BRANCH_FOLDER: &str = "branch";
pub(crate) const CHANGELOG_FOLDER: &str = "changelog";
pub(crate) const CONSUMER_FOLDER: &str = "consumer";
pub(crate) const INDEX_FOLDER: &str = "index";
pub(crate) const MANIFEST_FOLDER: &str = "manifest";
pub(crate) const SCHEMA_FOLDER: &str = "schema";
pub(crate) const SNAPSHOT_FOLDER: &str = "snapshot";
pub(crate) const STATISTICS_FOLDER: &str = "statistics";
pub(crate) const TAG_FOLDER: &str = "tag";
/// A folder within the tag folder that holds no tags.
pub(crate) const TAG_SUCCESS_FOLDER: &str = "tag-success-file";

/// The folders of which each branch has its own.
const PER_BRANCH_FOLDERS: [&str; 5] = [SNAPSHOT_FOLDER, SCHEMA_FOLDER, TAG_FOLDER, CONSUMER_FOLDER, CHANGELOG_FOLDER];
/// The folders of metadata that all branches share. A file there is needed only while a snapshot refers to it.
pub(crate) const SHARED_FOLDERS: [&str; 3] = [MANIFEST_FOLDER, INDEX_FOLDER, STATISTICS_FOLDER];

pub(crate) const LATEST_HINT: &str = "snapshot/LATEST";
pub(crate) const EARLIEST_HINT: &str = "snapshot/EARLIEST";
pub(crate) const LATEST_CHANGELOG_HINT: &str = "changelog/LATEST";
pub(crate) const EARLIEST_CHANGELOG_HINT: &str = "changelog/EARLIEST";
/// Begins the name of an expiry's journal, which lies in the snapshot folder.
pub(crate) const JOURNAL_PREFIX: &str = "EXPIRING-";

/// Says that a REST catalog commits for the table.
pub(crate) const CATALOG_MARK: &str = "_lithify-catalog";
/// What `maintain` remembers of the table between runs.
pub(crate) const UPKEEP_RECORD: &str = "_lithify-upkeep";

pub(crate) fn schema(id: i64) -> String {
    numbered(SCHEMA_FOLDER, id)
}

pub(crate) fn snapshot(id: i64) -> String {
    numbered(SNAPSHOT_FOLDER, id)
}

pub(crate) fn changelog(id: i64) -> String {
    numbered(CHANGELOG_FOLDER, id)
}

pub(crate) fn tag(name: &str) -> String {
    named(TAG_FOLDER, name)
}

/// What `tag.create-success-file` asks for.
pub(crate) fn tag_success_file(tag_folder: &str, name: &str) -> String {
    format!("{tag_folder}/{TAG_SUCCESS_FOLDER}/{name}_SUCCESS")
}

pub(crate) fn consumer(name: &str) -> String {
    named(CONSUMER_FOLDER, name)
}

pub(crate) fn manifest(file_name: &str) -> String {
    join(MANIFEST_FOLDER, file_name)
}

pub(crate) fn statistics(file_name: &str) -> String {
    join(STATISTICS_FOLDER, file_name)
}

/// The path of a schema, snapshot or changelog, by its folder.
pub(crate) fn numbered(folder: &str, id: i64) -> String {
    named(folder, &id.to_string())
}

/// Paimon prefixes each file in these folders with the folder's own name.
fn named(folder: &str, name: &str) -> String {
    format!("{folder}/{folder}-{name}")
}

pub(crate) fn join(folder: &str, file_name: &str) -> String {
    format!("{folder}/{file_name}")
}

pub(crate) fn branch_folder(name: &str) -> String {
    named(BRANCH_FOLDER, name)
}

/// Where a branch other than the main one keeps the file that the main branch would have at `path`.
pub(crate) fn on_branch(branch: &str, path: &str) -> String {
    let (folder, rest) = path.split_once('/').unwrap_or((path, ""));
    if PER_BRANCH_FOLDERS.contains(&folder) && !rest.contains('/') {
        join(&branch_folder(branch), path)
    } else {
        path.into()
    }
}

/// Whether `path` lies in `folder`, at any depth.
pub(crate) fn is_within(folder: &str, path: &str) -> bool {
    path.strip_prefix(folder).is_some_and(|rest| rest.starts_with('/'))
}

/// The last part of a path.
pub(crate) fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// The `daily` of `tag-daily` in the folder `tag`. It is `None` for a file that lacks the folder's prefix.
pub(crate) fn without_prefix<'a>(folder: &str, file_name: &'a str) -> Option<&'a str> {
    file_name.strip_prefix(folder)?.strip_prefix('-')
}

/// The 7 of `snapshot-7` in the folder `snapshot`.
pub(crate) fn id_in_name(folder: &str, file_name: &str) -> Option<i64> {
    let digits = without_prefix(folder, file_name)?;
    digits.parse::<i64>().ok().filter(|id| *id >= 0 && id.to_string() == digits)
}

/// The number of the schema, snapshot or changelog at `path`, on any branch.
pub(crate) fn id_in_path(path: &str) -> Option<i64> {
    let (folder, name) = path.rsplit_once('/')?;
    id_in_name(file_name(folder), name)
}

/// Whether a file in the snapshot or changelog folder begins like a snapshot, a changelog, a hint or a journal.
pub(crate) fn is_version_or_hint(name: &str) -> bool {
    [SNAPSHOT_FOLDER, CHANGELOG_FOLDER].iter().any(|folder| without_prefix(folder, name).is_some())
        || [file_name(EARLIEST_HINT), file_name(LATEST_HINT), JOURNAL_PREFIX]
            .iter()
            .any(|start| name.starts_with(start))
}

/// The number in a `LATEST` or `EARLIEST` file. Java ignores line breaks there.
pub(crate) fn id_in_hint(bytes: &[u8]) -> Option<i64> {
    // Far enough from overflow that later numbers can be probed.
    const HIGHEST: i64 = i64::MAX / 2;
    str::from_utf8(bytes).ok()?.trim_matches(['\r', '\n']).parse().ok().filter(|id| (0..HIGHEST).contains(id))
}

/// Marks the name of a file that a rollback has copied.
const COPY_MARK: &str = "-copy";

/// The copy keeps the beginning of the name, by which Java orders files and tells their writers, and the extension.
pub(crate) fn name_of_copy(name: &str, mark: u64) -> String {
    let (stem, extension) = stem_and_extension(name);
    format!("{}{COPY_MARK}{mark:016x}{extension}", original_stem(stem).unwrap_or(stem))
}

pub(crate) fn is_copy(name: &str) -> bool {
    original_stem(stem_and_extension(name).0).is_some()
}

/// A file of vectors is known by the first half of its extension.
fn stem_and_extension(name: &str) -> (&str, &str) {
    name.split_at(name.rfind(".vector.").or(name.rfind('.')).unwrap_or(name.len()))
}

fn original_stem(stem: &str) -> Option<&str> {
    let (original, mark) = stem.rsplit_once(COPY_MARK)?;
    (mark.len() == 16 && mark.bytes().all(|digit| digit.is_ascii_hexdigit())).then_some(original)
}

/// Whether a name can only mean something directly inside its folder.
pub(crate) fn is_plain_name(name: &str) -> bool {
    !matches!(name, "" | "." | "..") && !name.bytes().any(|byte| matches!(byte, b'/' | b'\\' | 0))
}

pub(crate) fn ensure_plain_name(name: &str) -> Result<()> {
    ensure!(is_plain_name(name), Corrupt, "{name:?} is not a plain file name");
    Ok(())
}

/// How a table names its partition folders.
#[derive(Debug, Clone)]
pub(crate) struct PartitionNaming {
    pub(crate) default_name: String,
    pub(crate) legacy: bool,
}

impl PartitionNaming {
    /// `a=1/b=2/`, or nothing for a table without partitions.
    pub(crate) fn folder(&self, fields: &[Field], values: &[Datum], jvm: &Jvm) -> Result<String> {
        let mut path = String::new();
        for (field, value) in fields.iter().zip(values) {
            push_escaped(&mut path, &field.name);
            path.push('=');
            push_escaped(&mut path, &self.text(field, value, jvm)?);
            path.push('/');
        }
        Ok(path)
    }

    /// A null or blank value gets the default name.
    pub(crate) fn text(&self, field: &Field, value: &Datum, jvm: &Jvm) -> Result<String> {
        let to_text = if self.legacy { java_text::to_string_on } else { java_text::cast_to_string_on };
        let text = to_text(jvm, field.kind(), value).map_err(|cause| cause.in_column(&field.name))?;
        Ok(text.filter(|text| !java_text::is_blank(text)).unwrap_or_else(|| self.default_name.clone()))
    }
}

fn push_escaped(path: &mut String, text: &str) {
    for c in text.chars() {
        if c.is_ascii_control() || "\"#%'*/:=?\\{}[]^".contains(c) {
            path.push_str(&format!("%{:02X}", c as u8));
        } else {
            path.push(c);
        }
    }
}
