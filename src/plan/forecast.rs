//! The ranges within which a plan leaves a table. Metadata cannot tell which keys the files share.

use std::iter::Sum;
use std::ops::Add;

use serde::{Deserialize, Serialize};

use crate::table::state::sorted_runs;
use crate::table::{LiveFile, TableState};

/// The least and the most that a figure can come to.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Bounds {
    /// It will not be below this.
    pub least: u64,
    /// It will not be above this.
    pub most: u64,
}

/// What a bucket or a table will hold.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Forecast {
    /// The live data files.
    pub files: Bounds,
    /// Their stored records.
    pub records: Bounds,
    /// Those of them that are retractions or in deletion vectors.
    pub deleted_records: Bounds,
    /// The most sorted runs that a reader of any one bucket must merge; 0 in an append table.
    pub max_sorted_runs: Bounds,
}

impl Bounds {
    pub(crate) fn exactly(figure: u64) -> Self {
        Self { least: figure, most: figure }
    }

    pub(crate) fn up_to(most: u64) -> Self {
        Self { least: 0, most }
    }

    /// The records in the file's deletion vector, which old writers did not count.
    pub(crate) fn of_vector(file: &LiveFile) -> Self {
        let counted = file.vector.as_ref().map_or(Some(0), |vector| vector.range.cardinality);
        counted.map_or(Self::up_to(file.meta.row_count), Self::exactly)
    }

    /// The figure within the bounds that is nearest to this one.
    pub(crate) fn nearest(self, figure: u64) -> u64 {
        figure.min(self.most).max(self.least)
    }
}

impl Add for Bounds {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { least: self.least.saturating_add(other.least), most: self.most.saturating_add(other.most) }
    }
}

impl Sum for Bounds {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        all.fold(Self::default(), Self::add)
    }
}

impl Forecast {
    /// Of files of one bucket that stay as they are.
    pub(crate) fn of_files(table: &TableState, files: &[&LiveFile]) -> Self {
        let deleted =
            |file: &&LiveFile| file.deleted_records().map_or(Bounds::up_to(file.meta.row_count), Bounds::exactly);
        let runs = if table.has_primary_key() { sorted_runs(files.iter().map(|file| file.meta.level)) } else { 0 };
        Self {
            files: Bounds::exactly(files.len() as u64),
            records: files.iter().map(|file| Bounds::exactly(file.meta.row_count)).sum(),
            deleted_records: files.iter().map(deleted).sum(),
            max_sorted_runs: Bounds::exactly(runs as u64),
        }
    }

    /// Of these buckets and those together.
    pub(crate) fn beside(self, other: Self) -> Self {
        let own_runs = self.max_sorted_runs;
        let other_runs = other.max_sorted_runs;
        Self {
            files: self.files + other.files,
            records: self.records + other.records,
            deleted_records: self.deleted_records + other.deleted_records,
            max_sorted_runs: Bounds {
                least: own_runs.least.max(other_runs.least),
                most: own_runs.most.max(other_runs.most),
            },
        }
    }
}
