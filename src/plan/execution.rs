//! How a plan's tasks are run.

use serde::{Deserialize, Serialize};

use crate::error::{Result, ensure};
use crate::memory::MemoryBudget;

/// How new files are written. It travels in the plan. What is `None` follows the table's own options.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[non_exhaustive]
pub struct ExecutionOptions {
    /// A new file ends at this size, instead of `target-file-size`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target_file_bytes: Option<u64>,
    /// A new file ends at this many records.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target_file_rows: Option<u64>,
    /// A row group ends at this size, or at a quarter of the memory budget.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub row_group_bytes: Option<u64>,
    /// The most rows of a file that are decoded at a time.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub batch_rows: Option<u64>,
    /// The memory budget, unless whoever runs a task gives their own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub memory_bytes: Option<u64>,
}

impl ExecutionOptions {
    const MOST_BATCH_ROWS: u64 = 1 << 20;

    /// Each option from here, else from `other`.
    pub(crate) fn or(self, other: Self) -> Self {
        Self {
            target_file_bytes: self.target_file_bytes.or(other.target_file_bytes),
            target_file_rows: self.target_file_rows.or(other.target_file_rows),
            row_group_bytes: self.row_group_bytes.or(other.row_group_bytes),
            batch_rows: self.batch_rows.or(other.batch_rows),
            memory_bytes: self.memory_bytes.or(other.memory_bytes),
        }
    }

    /// Checks all the options on the way.
    pub(crate) fn memory(&self) -> Result<MemoryBudget> {
        let sizes = [self.target_file_bytes, self.target_file_rows, self.row_group_bytes, self.batch_rows];
        ensure!(!sizes.contains(&Some(0)), InvalidInput, "the size of a file, row group or batch must be above 0");
        let mut memory = MemoryBudget::new(self.memory_bytes)?;
        memory.batch_rows = self.batch_rows.map_or(memory.batch_rows, |rows| rows.min(Self::MOST_BATCH_ROWS) as usize);
        Ok(memory)
    }
}
