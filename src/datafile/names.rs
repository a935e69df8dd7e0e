//! How a table's column is found among those of a Parquet or ORC file. Java matches Avro's exactly, whatever is set.

use crate::error::{Result, error};
use crate::table::config::decoding::DecodingOptions;

#[derive(Clone, Copy)]
pub(super) enum NameMatch {
    Exact,
    IgnoringCase,
}

impl NameMatch {
    pub(super) fn of(options: &DecodingOptions) -> Result<Self> {
        Ok(if options.is_case_sensitive.get()? { Self::Exact } else { Self::IgnoringCase })
    }

    pub(super) fn position(self, wanted: &str, stored: impl Iterator<Item = impl AsRef<str>>) -> Result<Option<usize>> {
        let mut stored = stored.enumerate();
        if let Self::Exact = self {
            return Ok(stored.find(|(_, name)| name.as_ref() == wanted).map(|(position, _)| position));
        }
        let mut found = stored.filter(|(_, name)| folded(name.as_ref()).eq(folded(wanted)));
        match (found.next(), found.next()) {
            (Some((_, first)), Some((_, second))) => {
                let first = first.as_ref();
                let second = second.as_ref();
                Err(error!(Unsupported, "under case-sensitive=false, it could be the file's {first:?} or {second:?}"))
            }
            (only, _) => Ok(only.map(|(position, _)| position)),
        }
    }
}

/// As Java's `equalsIgnoreCase` sees a name: a character at a time, to upper case and then to lower.
fn folded(name: &str) -> impl Iterator<Item = char> {
    name.chars().map(|character| {
        let mut upper = character.to_uppercase();
        let upper = if upper.len() == 1 { upper.next() } else { None }.unwrap_or(character);
        upper.to_lowercase().next().unwrap_or(upper)
    })
}

#[test]
fn case_is_ignored_as_java_ignores_it() {
    let find = |wanted, stored: &[&str]| NameMatch::IgnoringCase.position(wanted, stored.iter());
    assert_eq!(find("größe", &["GRÖSSE", "GRÖßE"]).unwrap(), Some(1));
    assert_eq!(find("οδος", &["ΟΔΟΣ"]).unwrap(), Some(0));
    assert_eq!(find("id", &["ids"]).unwrap(), None);
    assert_eq!(find("id", &["id", "ID"]).unwrap_err().kind(), crate::ErrorKind::Unsupported);
}
