//! Where a table's files lie, relative to its folder.

use super::datum::Datum;
use super::java_text;
use super::jvm::Jvm;
use super::types::Field;
use crate::error::{Result, ensure};

pub(crate) const SCHEMA_FOLDER: &str = "schema";
pub(crate) const SNAPSHOT_FOLDER: &str = "snapshot";
pub(crate) const INDEX_FOLDER: &str = "index";
pub(crate) const LATEST_HINT: &str = "snapshot/LATEST";
/// In the snapshot folder: what an unfinished expiry means to remove.
pub(crate) const JOURNAL_PREFIX: &str = "EXPIRING-";

pub(crate) fn schema(id: i64) -> String {
    format!("schema/schema-{id}")
}

pub(crate) fn snapshot(id: i64) -> String {
    format!("snapshot/snapshot-{id}")
}

pub(crate) fn tag(name: &str) -> String {
    format!("tag/tag-{name}")
}

pub(crate) fn manifest(name: &str) -> String {
    format!("manifest/{name}")
}

/// The 7 of `snapshot-7` in the folder `snapshot`.
pub(crate) fn id_in_name(folder: &str, name: &str) -> Option<i64> {
    let digits = name.strip_prefix(folder)?.strip_prefix('-')?;
    digits.parse::<i64>().ok().filter(|id| *id >= 0 && id.to_string() == digits)
}

/// The number in a `LATEST` or `EARLIEST` file. Java ignores line breaks there.
pub(crate) fn id_in_hint(bytes: &[u8]) -> Option<i64> {
    // Far enough from overflow that later numbers can be probed.
    const HIGHEST: i64 = i64::MAX / 2;
    str::from_utf8(bytes).ok()?.trim_matches(['\r', '\n']).parse().ok().filter(|id| (0..HIGHEST).contains(id))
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
        let to_text = if self.legacy { java_text::to_string_on } else { java_text::cast_to_string_on };
        let mut path = String::new();
        for (field, value) in fields.iter().zip(values) {
            let text = to_text(jvm, field.kind(), value).map_err(|cause| cause.in_column(&field.name))?;
            let text = text.filter(|text| !java_text::is_blank(text));
            push_escaped(&mut path, &field.name);
            path.push('=');
            push_escaped(&mut path, text.as_deref().unwrap_or(&self.default_name));
            path.push('/');
        }
        Ok(path)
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
