//! What a table asks of a compaction beyond merging: lookups, deletion vectors and a changelog.

use super::Options;
use super::compaction::top_level;
use crate::error::{Result, ensure};
use crate::table::LiveFile;

const PRODUCER: &str = "changelog-producer";
const VECTORS: &str = "deletion-vectors.enabled";
const MERGE_ON_READ: &str = "deletion-vectors.merge-on-read";
const FORCE_LOOKUP: &str = "force-lookup";

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Producer {
    None,
    /// Writers store their rows a second time.
    Input,
    /// Whatever compacts level 0 reports the changes.
    Lookup,
    /// Whatever writes the top level reports the changes.
    FullCompaction,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct ChangeRules {
    pub(crate) producer: Producer,
    pub(crate) has_vectors: bool,
    /// A record above level 0 is its key's whole state: it hides deeper ones, and level 0 is folded into it.
    pub(crate) looks_up: bool,
    /// Readers skip level 0.
    pub(crate) hides_level_zero: bool,
    /// `num-levels` - 1, where lookups or a full-compaction changelog depend on it. Otherwise no level is the last.
    pub(crate) last_level: i32,
}

impl ChangeRules {
    /// It takes a value that does not parse as absent. [`ensure_parsed`](Self::ensure_parsed) refuses that.
    pub(super) fn of(options: Options) -> Self {
        let has_key = !options.0.is_append();
        let named =
            [("input", Producer::Input), ("lookup", Producer::Lookup), ("full-compaction", Producer::FullCompaction)];
        let producer = named.into_iter().find(|(name, _)| has_key && options.is(PRODUCER, name));
        let producer = producer.map_or(Producer::None, |(_, producer)| producer);
        let has_vectors = options.is(VECTORS, "true");
        let asks_for_lookups = has_vectors || producer == Producer::Lookup || options.is(FORCE_LOOKUP, "true");
        let looks_up = has_key && !is_first_row(options) && asks_for_lookups;
        let hides = if has_vectors { !options.is(MERGE_ON_READ, "true") } else { is_first_row(options) };
        let has_last_level = looks_up || producer == Producer::FullCompaction;
        Self {
            producer,
            has_vectors,
            looks_up,
            hides_level_zero: has_key && hides,
            last_level: top_level(options).ok().filter(|_| has_last_level).unwrap_or(i32::MAX),
        }
    }

    pub(crate) fn ensure_parsed(options: Options) -> Result<()> {
        [VECTORS, MERGE_ON_READ, FORCE_LOOKUP].into_iter().try_for_each(|key| options.flag(key, false).map(drop))
    }

    /// Refuses the combinations that Java rejects, or in which it breaks its own readers' rules.
    pub(crate) fn ensure_compatible(self, options: Options) -> Result<()> {
        if options.0.is_append() {
            ensure!(!names_producer(options), InvalidInput, "{PRODUCER} needs a primary key");
        } else if is_first_row(options) {
            ensure!(!self.has_vectors, InvalidInput, "{VECTORS} cannot be used with first-row");
            let suits = matches!(self.producer, Producer::None | Producer::Lookup);
            ensure!(suits, InvalidInput, "under first-row, {PRODUCER} must be none or lookup");
        }
        ensure!(
            !self.looks_up || self.producer != Producer::FullCompaction,
            Unsupported,
            "{PRODUCER}=full-compaction together with {VECTORS} or {FORCE_LOOKUP} is not supported"
        );
        Ok(())
    }

    /// Whether bringing these files to the level goes into the changelog.
    pub(crate) fn reports(self, files: &[&LiveFile], output_level: i32) -> bool {
        match self.producer {
            Producer::None | Producer::Input => false,
            Producer::Lookup => files.iter().any(|file| file.meta.level == 0),
            Producer::FullCompaction => output_level == self.last_level,
        }
    }

    /// Whether no retraction may be written at the level, since its readers would take it for a row.
    pub(crate) fn forbids_retractions(self, output_level: i32) -> bool {
        self.has_vectors || self.producer == Producer::FullCompaction && output_level == self.last_level
    }
}

/// Whether the table names a changelog producer, even one that lithify does not know.
pub(super) fn names_producer(options: Options) -> bool {
    options.text(PRODUCER).is_some() && !options.is(PRODUCER, "none")
}

/// The columns that `changelog-producer.row-deduplicate` compares; `None` if every update is reported.
pub(super) fn compared_columns(options: Options) -> Result<Option<Vec<usize>>> {
    let fields = &options.0.fields;
    // Java does not trim these names.
    let ignored = options.text("changelog-producer.row-deduplicate-ignore-fields");
    let ignored: Vec<&str> = ignored.iter().flat_map(|names| names.split(',')).collect();
    let compared = (0..fields.len()).filter(|position| !ignored.contains(&&*fields[*position].name));
    Ok(options.flag("changelog-producer.row-deduplicate", false)?.then(|| compared.collect()))
}

fn is_first_row(options: Options) -> bool {
    options.is("merge-engine", "first-row")
}
