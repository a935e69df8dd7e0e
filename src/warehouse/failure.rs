//! An error that concerns one table of many.

use serde::Serialize;

use crate::error::{Error, ErrorKind, Result};

const TRIES: u32 = 3;

/// Why a table could not be looked at or maintained.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct Failure {
    /// The kind of error.
    #[serde(serialize_with = "code_of")]
    pub code: ErrorKind,
    /// What went wrong, with the file.
    pub message: String,
    /// The file concerned, relative to the table.
    pub file: Option<String>,
    /// What to do about it.
    pub hint: Option<String>,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let file = error.file().map(Into::into);
        let hint = error.hint().map(Into::into);
        Self { code: error.kind(), message: error.to_string(), file, hint }
    }
}

fn code_of<S: serde::Serializer>(kind: &ErrorKind, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(kind.code())
}

/// What another job expires while it is read looks like damage. So damage counts only once it has been met twice.
pub(super) async fn despite_expiries<T>(mut work: impl AsyncFnMut() -> Result<T>) -> Result<T> {
    let mut earlier: Vec<String> = Vec::new();
    loop {
        match work().await {
            Err(cause) if cause.kind() == ErrorKind::Corrupt && !earlier.contains(&cause.to_string()) => {
                earlier.push(cause.to_string());
                if earlier.len() > TRIES as usize {
                    return Err(cause);
                }
            }
            result => return result,
        }
    }
}
