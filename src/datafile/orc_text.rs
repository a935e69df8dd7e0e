//! ORC cuts CHAR and VARCHAR values to their declared length, and takes the blanks off the end of a CHAR.
//!
//! Java sorts, hashes and lists a key as it was given, so the keys read from an ORC file may differ from those in its
//! manifest entry, belong in another bucket, or no longer rise.

use std::cmp::Ordering;

use crate::spec::datum::Datum;
use crate::spec::file_format::FileFormat;
use crate::spec::manifest::DataFileMeta;
use crate::spec::schema::Schema;
use crate::spec::types::{Kind, UNBOUNDED};
use crate::table::{LiveFile, TableState};

pub(crate) const CHANGED_KEYS_HINT: &str =
    "Java may read such a key twice. Copy the rows into a table of Parquet files, or one whose key is a STRING.";

/// What ORC does to the values of one column.
#[derive(Clone, Copy)]
pub(crate) struct TextForm {
    max_characters: Option<usize>,
    is_padded: bool,
}

impl TextForm {
    pub(crate) fn of(kind: &Kind) -> Self {
        let max_characters = match *kind {
            Kind::Char(length) | Kind::VarChar(length) if length != UNBOUNDED => Some(length as usize),
            _ => None,
        };
        Self { max_characters, is_padded: matches!(kind, Kind::Char(_)) }
    }

    /// A file may store a column as CHAR although the table gives it another type.
    pub(super) fn padded_if(self, is_stored_padded: bool) -> Self {
        Self { is_padded: self.is_padded || is_stored_padded, ..self }
    }

    pub(crate) fn changes_values(self) -> bool {
        self.is_padded || self.max_characters.is_some()
    }

    pub(crate) fn as_read(self, mut value: &[u8]) -> &[u8] {
        if let Some(limit) = self.max_characters.filter(|limit| value.len() > *limit) {
            value = &value[..character_starts(value).nth(limit).unwrap_or(value.len())];
        }
        if self.is_padded {
            value = &value[..value.iter().rposition(|byte| *byte != b' ').map_or(0, |last| last + 1)];
        }
        value
    }

    pub(crate) fn datum_as_read(self, value: &Datum) -> Datum {
        match value {
            Datum::Bytes(bytes) => Datum::Bytes(self.as_read(bytes).to_vec()),
            other => other.clone(),
        }
    }

    /// Whether a value that was read may have been given as another.
    pub(crate) fn may_have_changed(self, read: &Datum) -> bool {
        self.is_padded || self.compare_length(read) == Some(Ordering::Equal)
    }

    /// How a value's length compares with the declared one.
    fn compare_length(self, value: &Datum) -> Option<Ordering> {
        self.max_characters.map(|limit| character_starts(value.bytes()).count().cmp(&limit))
    }
}

fn character_starts(text: &[u8]) -> impl Iterator<Item = usize> {
    (0..text.len()).filter(|at| text[*at] & 0xc0 != 0x80)
}

/// What ORC does to a key, some column of which it may change.
pub(crate) struct KeyForm(Vec<TextForm>);

impl KeyForm {
    /// The form of the primary key, less the partition's columns.
    pub(crate) fn of(schema: &Schema) -> Option<Self> {
        Self::at(schema, &schema.key_positions())
    }

    pub(crate) fn at(schema: &Schema, positions: &[usize]) -> Option<Self> {
        let forms: Vec<_> = positions.iter().map(|at| TextForm::of(schema.fields[*at].kind())).collect();
        forms.iter().any(|form| form.changes_values()).then_some(Self(forms))
    }

    /// `schema` is the one that the file was written under.
    pub(crate) fn of_file(schema: &Schema, file: &DataFileMeta) -> Option<Self> {
        is_orc(file).then(|| Self::of(schema)).flatten()
    }

    pub(crate) fn as_read(&self, key: &[Datum]) -> Vec<Datum> {
        self.0.iter().zip(key).map(|(form, value)| form.datum_as_read(value)).collect()
    }

    pub(crate) fn may_have_changed(&self, read: &[Datum]) -> bool {
        self.0.iter().zip(read).any(|(form, value)| form.may_have_changed(value))
    }

    /// Whether some CHAR of the key is shorter than its declared length.
    pub(crate) fn may_have_been_padded(&self, read: &[Datum]) -> bool {
        self.0
            .iter()
            .zip(read)
            .any(|(form, value)| form.is_padded && form.compare_length(value) == Some(Ordering::Less))
    }

    pub(crate) fn is_too_long(&self, given: &[Datum]) -> bool {
        self.0.iter().zip(given).any(|(form, value)| form.compare_length(value) == Some(Ordering::Greater))
    }
}

/// The first and last key that are read from a file, if they are not those of its manifest entry.
pub(crate) fn changed_range(table: &TableState, file: &LiveFile) -> Option<[Vec<Datum>; 2]> {
    let form = KeyForm::of_file(table.schema_of(&file.meta).ok()?, &file.meta)?;
    let [first, last] = [&file.min_key, &file.max_key].map(|key| form.as_read(key));
    (first != file.min_key || last != file.max_key).then_some([first, last])
}

pub(crate) fn range_as_read(table: &TableState, file: &LiveFile) -> [Vec<Datum>; 2] {
    changed_range(table, file).unwrap_or_else(|| [file.min_key.clone(), file.max_key.clone()])
}

pub(crate) fn is_orc(file: &DataFileMeta) -> bool {
    FileFormat::of(&file.file_name).is_ok_and(|format| format == FileFormat::Orc)
}
