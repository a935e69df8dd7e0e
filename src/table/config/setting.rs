//! An option's parsed value, or the reason why it has none.

use crate::error::{Error, Result};

/// It keeps the error until someone needs the value, so that `info` still works on a table that compaction refuses.
#[derive(Debug, Clone)]
pub(crate) struct Setting<T>(Result<T>);

impl<T> Setting<T> {
    pub(crate) fn get(&self) -> Result<T>
    where
        T: Copy,
    {
        self.as_ref().copied()
    }

    pub(crate) fn as_ref(&self) -> Result<&T> {
        self.0.as_ref().map_err(Error::clone)
    }

    /// For callers that carry on without a valid value.
    pub(crate) fn ok(&self) -> Option<&T> {
        self.0.as_ref().ok()
    }
}

impl<T> From<Result<T>> for Setting<T> {
    fn from(parsed: Result<T>) -> Self {
        Self(parsed)
    }
}

/// Two errors are equal if their causes are, whichever schema file each names.
impl<T: PartialEq> PartialEq for Setting<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0.as_ref().map_err(Error::cause) == other.0.as_ref().map_err(Error::cause)
    }
}
