//! The one error type.

use std::fmt;
use std::sync::Arc;

/// The result of anything that lithify does.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, told apart by what the caller should do about it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "ErrorCode", rename_all = "kebab-case"))]
#[non_exhaustive]
pub enum ErrorKind {
    /// A file is missing, damaged or at odds with the table. Repair the table.
    Corrupt,
    /// An argument is wrong. Correct it.
    InvalidInput,
    /// The location holds no table. Correct it.
    NotATable,
    /// The work does not fit in the memory budget. Raise it.
    MemoryLimit,
    /// The table uses something that lithify does not implement. Nothing was committed.
    Unsupported,
    /// Another writer changed the same files first. Plan again.
    Conflict,
    /// The store failed. Try again once it works.
    Storage,
    /// The caller stopped the operation. Nothing was committed.
    Aborted,
    /// A fault in lithify. Report it.
    Internal,
}

impl ErrorKind {
    /// The stable name, which JavaScript reports as `code`.
    pub fn code(self) -> &'static str {
        match self {
            Self::Corrupt => "corrupt",
            Self::InvalidInput => "invalid-input",
            Self::NotATable => "not-a-table",
            Self::MemoryLimit => "memory-limit",
            Self::Unsupported => "unsupported",
            Self::Conflict => "conflict",
            Self::Storage => "storage",
            Self::Aborted => "aborted",
            Self::Internal => "internal",
        }
    }
}

/// A failure, with the file concerned and what to do about it where those are known.
///
/// The message is complete by itself. If a store or a library failed, [`source`](std::error::Error::source) is its error.
#[derive(Debug, Clone)]
pub struct Error(Box<Details>);

#[derive(Debug, Clone)]
struct Details {
    kind: ErrorKind,
    cause: String,
    file: Option<String>,
    hint: Option<String>,
    tables: Vec<String>,
    damage: Option<Damage>,
    source: Option<Arc<dyn std::error::Error + Send + Sync>>,
}

/// The kinds of `Corrupt` that some callers treat apart from the rest.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Damage {
    Miscount,
    MissingFile,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0.file {
            Some(file) => write!(f, "{file}: {}", self.0.cause),
            None => f.write_str(&self.0.cause),
        }
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.0.source.as_deref().map(|source| source as _)
    }
}

impl Error {
    /// An error of the given kind; for planners and hosts written outside this crate.
    #[cold]
    pub fn new(kind: ErrorKind, cause: impl Into<String>) -> Self {
        Self(Box::new(Details {
            kind,
            cause: cause.into(),
            file: None,
            hint: None,
            tables: Vec::new(),
            damage: None,
            source: None,
        }))
    }

    /// Keeps the error that led to this one.
    #[must_use]
    pub fn with_source(mut self, source: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        self.0.source = Some(Arc::from(source.into()));
        self
    }

    #[cold]
    pub(crate) fn formatted(kind: ErrorKind, cause: fmt::Arguments) -> Self {
        Self::new(kind, fmt::format(cause))
    }

    /// A data file has other than the `stated` number of rows.
    #[cold]
    pub(crate) fn miscount(found: &dyn fmt::Display, stated: u64) -> Self {
        let mut error = Self::new(ErrorKind::Corrupt, format!("it has {found} rows, but its manifest says {stated}"));
        error.0.damage = Some(Damage::Miscount);
        error
    }

    pub(crate) fn is_miscount(&self) -> bool {
        self.0.damage == Some(Damage::Miscount)
    }

    #[cold]
    pub(crate) fn missing_file() -> Self {
        let mut error = Self::new(ErrorKind::Corrupt, "the table needs this file, but it is missing");
        error.0.damage = Some(Damage::MissingFile);
        error.with_hint("If another job expired snapshots just now, run again. Otherwise restore the file.")
    }

    #[cfg(feature = "data")]
    pub(crate) fn is_missing_file(&self) -> bool {
        self.0.damage == Some(Damage::MissingFile)
    }

    /// What went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The file concerned, relative to the table.
    pub fn file(&self) -> Option<&str> {
        self.0.file.as_deref()
    }

    /// What to do about it.
    pub fn hint(&self) -> Option<&str> {
        self.0.hint.as_deref()
    }

    /// For [`ErrorKind::NotATable`] at a warehouse or database: the paths of its tables, relative to it.
    pub fn tables(&self) -> &[String] {
        &self.0.tables
    }

    /// The message without the file.
    pub(crate) fn cause(&self) -> &str {
        &self.0.cause
    }

    pub(crate) fn with_tables(mut self, tables: Vec<String>) -> Self {
        self.0.tables = tables;
        self
    }

    /// Names the file, unless a deeper layer already did.
    #[cold]
    pub(crate) fn in_file(mut self, path: &str) -> Self {
        self.0.file.get_or_insert_with(|| path.to_owned());
        self
    }

    /// Damage that shows only once records have left their files is at least known to lie in their bucket's folder.
    #[cfg(feature = "data")]
    pub(crate) fn damage_in(self, folder: &str) -> Self {
        if self.0.kind == ErrorKind::Corrupt { self.in_file(folder) } else { self }
    }

    pub(crate) fn with_file(mut self, file: Option<String>) -> Self {
        self.0.file = file;
        self
    }

    /// Turns `Corrupt` into `InvalidInput`, for bytes that came from the caller and not from a table.
    pub(crate) fn blaming_input(mut self) -> Self {
        if self.0.kind == ErrorKind::Corrupt {
            self.0.kind = ErrorKind::InvalidInput;
        }
        self
    }

    pub(crate) fn with_kind(mut self, kind: ErrorKind) -> Self {
        self.0.kind = kind;
        self
    }

    pub(crate) fn with_hint(mut self, hint: impl Into<String>) -> Self {
        self.0.hint = Some(hint.into());
        self
    }

    /// Puts where it happened before the cause.
    pub(crate) fn at(self, location: impl fmt::Display) -> Self {
        self.prefixed(&location)
    }

    #[cold]
    fn prefixed(mut self, location: &dyn fmt::Display) -> Self {
        self.0.cause = format!("{location}: {}", self.0.cause);
        self
    }

    pub(crate) fn in_column(self, name: &str) -> Self {
        self.at(format_args!("column {name:?}"))
    }
}

macro_rules! error {
    ($kind:ident, $($text:tt)*) => { $crate::error::Error::formatted($crate::error::ErrorKind::$kind, format_args!($($text)*)) };
}

/// Returns an error of the given kind unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $kind:ident, $($text:tt)*) => {
        if !$condition {
            return Err($crate::error::error!($kind, $($text)*));
        }
    };
}

pub(crate) use {ensure, error};
