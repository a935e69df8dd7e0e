//! Condenses the records of a write without changing what they do to the rows that are stored already.
//!
//! A write cannot see the stored rows, so folding its records would lose what their retractions do to those rows.
//! Examples are a delete followed by an insert, and the retraction of an item that an earlier write added. A key with
//! such retractions keeps several records, each in a sorted run of its own.

use super::admission::Removal;
use super::retraction::Retractions;
use super::{KeyGroups, Merge};
use crate::column::{Records, RowRef};
use crate::error::{Result, error};
use crate::table::config::aggregate::Function;
use crate::table::config::merge::Engine;

/// The most records that one key may need at a time. Each takes a file.
const MOST_RUNS: usize = 1000;

/// What to store for some keys.
pub(crate) struct Condensed {
    /// The sorted runs, oldest first. Folding a run's groups gives its records.
    pub(crate) runs: Vec<KeyGroups>,
    /// Retractions that were made to stand for several. The groups refer to them as sources after the write's own.
    pub(crate) retractions: Vec<Records>,
}

struct Condenser<'a> {
    merge: &'a Merge<'a>,
    sources: &'a [&'a Records],
    /// A fold that ended in a retraction would lose its `sequence.field`, or the value of a NOT NULL column.
    folds_end_in_adds: bool,
    retractions: Retractions<'a>,
    runs: Vec<KeyGroups>,
    /// Where the current key's next record goes.
    next_run: usize,
}

impl Merge<'_> {
    pub(crate) fn condense(&self, sources: &[&Records], groups: KeyGroups) -> Result<Condensed> {
        let picks_one = matches!(self.options.engine, Engine::Deduplicate | Engine::FirstRow);
        if picks_one || !groups.rows.iter().any(|&(source, row)| sources[source].kinds[row].is_retraction()) {
            return Ok(Condensed { runs: vec![groups], retractions: Vec::new() });
        }
        let mut condenser = Condenser {
            merge: self,
            sources,
            folds_end_in_adds: !self.options.sequence.is_empty() || self.may_empty_columns(),
            retractions: Retractions::new(self, sources),
            runs: Vec::new(),
            next_run: 0,
        };
        for (key, records) in groups.iter().enumerate() {
            condenser.add_key(records).map_err(|cause| self.error_at_key(sources, &groups, (key, cause)))?;
        }
        Ok(Condensed { runs: condenser.runs, retractions: condenser.retractions.finish()? })
    }
}

impl Condenser<'_> {
    fn add_key(&mut self, records: &[RowRef]) -> Result<()> {
        self.next_run = 0;
        // Nothing before a delete that removes the row has any effect.
        let start = records.iter().rposition(|record| self.removal(*record) == Removal::Always);
        let mut rest = &records[start.unwrap_or(0)..];
        while let Some(end) = rest.iter().position(|record| self.must_be_stored_alone(*record)) {
            self.add_consecutive(&rest[..end])?;
            self.store(&rest[end..=end])?;
            rest = &rest[end + 1..];
        }
        self.add_consecutive(rest)
    }

    /// Stores consecutive records, none of which must be stored alone.
    fn add_consecutive(&mut self, records: &[RowRef]) -> Result<()> {
        let is_add = |&(source, row): &RowRef| !self.sources[source].kinds[row].is_retraction();
        let (Some(first_add), Some(last_add)) = (records.iter().position(is_add), records.iter().rposition(is_add))
        else {
            return self.add_retractions(records);
        };
        // Under partial-update, a fold takes a retraction that comes first for the row itself.
        let start = if matches!(self.merge.options.engine, Engine::PartialUpdate(_)) { first_add } else { 0 };
        let end = if self.folds_end_in_adds { last_add + 1 } else { records.len() };
        self.add_retractions(&records[..start])?;
        if let Some(retracted) = self.retractions.leading_retraction(&records[start..end])? {
            self.store(&[retracted])?;
        }
        self.store(&records[start..end])?;
        self.add_retractions(&records[end..])
    }

    /// Combines all retractions but the first, which has another effect if it turns out to be its key's first record.
    fn add_retractions(&mut self, records: &[RowRef]) -> Result<()> {
        if let [first, rest @ ..] = records
            && rest.len() > 1
        {
            self.store(&[*first])?;
            let total = self.retractions.total_of(rest)?;
            return self.store(&[total]);
        }
        records.iter().try_for_each(|record| self.store(&[*record]))
    }

    fn store(&mut self, records: &[RowRef]) -> Result<()> {
        if self.next_run == MOST_RUNS {
            return Err(error!(Unsupported, "its retractions need more than {MOST_RUNS} files in one write")
                .with_hint("Write its rows in several parts, and compact between them."));
        }
        if self.next_run == self.runs.len() {
            self.runs.push(KeyGroups::default());
        }
        self.runs[self.next_run].push(records);
        self.next_run += 1;
        Ok(())
    }

    fn removal(&self, (source, row): RowRef) -> Removal {
        self.merge.removal(self.sources[source], row)
    }

    /// Whether the record's effect depends on the stored row in a way that no other record can stand for.
    fn must_be_stored_alone(&self, (source, row): RowRef) -> bool {
        let records = self.sources[source];
        let divides = || {
            self.merge.reached_columns(records, row).any(|(position, aggregate)| {
                aggregate.function == Function::Product
                    && !aggregate.ignores_retractions
                    && records.columns[position].is_valid(row)
            })
        };
        records.kinds[row].is_retraction() && (self.removal((source, row)) != Removal::Never || divides())
    }
}
