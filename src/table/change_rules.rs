//! What a table asks of a compaction beyond merging: lookups, deletion vectors and a changelog.

use super::LiveFile;
use super::options::Options;
use crate::error::{Result, ensure};
use crate::spec::schema::Schema;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Producer {
    None,
    /// Writers store their rows a second time.
    Input,
    /// Whatever lifts level 0 reports the changes.
    Lookup,
    /// Whatever writes the top level reports the changes.
    FullCompaction,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct ChangeRules {
    pub(crate) producer: Producer,
    pub(crate) has_vectors: bool,
    /// A record above level 0 is its key's whole state: it hides deeper ones, and level 0 is folded into it.
    pub(crate) looks_up: bool,
    /// Readers skip level 0.
    pub(crate) hides_level_zero: bool,
    /// `num-levels` - 1, which the readers of a full-compaction changelog start from.
    pub(crate) last_level: i32,
}

impl ChangeRules {
    /// The gate refuses the values that this would misread.
    pub(crate) fn of(schema: &Schema) -> Self {
        let (options, has_key) = (Options(schema), !schema.primary_keys.is_empty());
        let named =
            [("input", Producer::Input), ("lookup", Producer::Lookup), ("full-compaction", Producer::FullCompaction)];
        let producer = named.into_iter().find(|(name, _)| has_key && options.is("changelog-producer", name));
        let producer = producer.map_or(Producer::None, |(_, producer)| producer);
        let has_vectors = options.is("deletion-vectors.enabled", "true");
        let is_first_row = options.is("merge-engine", "first-row");
        let asks_for_lookups = has_vectors || producer == Producer::Lookup || options.is("force-lookup", "true");
        let hides = if has_vectors { !options.is("deletion-vectors.merge-on-read", "true") } else { is_first_row };
        Self {
            producer,
            has_vectors,
            looks_up: has_key && !is_first_row && asks_for_lookups,
            hides_level_zero: has_key && hides,
            last_level: options.level_count().map_or(i32::MAX, |count| count - 1),
        }
    }

    /// The combinations that Java rejects, or in which it breaks its own readers' rules.
    pub(super) fn ensure_compatible(self, schema: &Schema) -> Result<()> {
        const PRODUCER: &str = "changelog-producer";
        let options = Options(schema);
        if schema.primary_keys.is_empty() {
            let is_off = options.text(PRODUCER).is_none() || options.is(PRODUCER, "none");
            ensure!(is_off, InvalidInput, "{PRODUCER} needs a primary key");
        } else if options.is("merge-engine", "first-row") {
            ensure!(!self.has_vectors, InvalidInput, "deletion-vectors.enabled cannot be used with first-row");
            let suits = matches!(self.producer, Producer::None | Producer::Lookup);
            ensure!(suits, InvalidInput, "under first-row, {PRODUCER} must be none or lookup");
        }
        ensure!(
            !self.looks_up || self.producer != Producer::FullCompaction,
            Unsupported,
            "{PRODUCER}=full-compaction together with deletion-vectors.enabled or force-lookup is not supported"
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

/// The columns that `changelog-producer.row-deduplicate` compares; `None` if every update is reported.
pub(crate) fn compared_columns(schema: &Schema) -> Result<Option<Vec<usize>>> {
    let options = Options(schema);
    // Java does not trim these names.
    let ignored = options.text("changelog-producer.row-deduplicate-ignore-fields");
    let ignored: Vec<&str> = ignored.iter().flat_map(|names| names.split(',')).collect();
    let compared = (0..schema.fields.len()).filter(|position| !ignored.contains(&&*schema.fields[*position].name));
    Ok(options.flag("changelog-producer.row-deduplicate", false)?.then(|| compared.collect()))
}

/// The schema whose data files are this one's changelog files: named and packed by their own options, and without
/// file indexes, since they are only read in order.
pub(crate) fn changelog_schema(schema: &Schema) -> Schema {
    let mut derived = schema.clone();
    derived.options.retain(|key, _| !key.starts_with("file-index."));
    for (own, general) in [
        ("changelog-file.format", "file.format"),
        ("changelog-file.compression", "file.compression"),
        ("changelog-file.stats-mode", "metadata.stats-mode"),
    ] {
        if let Some(value) = schema.options.get(own) {
            derived.options.retain(|key, _| !key.starts_with(&format!("{general}.per.level")));
            derived.options.insert(general.into(), value.clone());
        }
    }
    let prefix = Options(schema).text("changelog-file.prefix").unwrap_or("changelog-");
    derived.options.insert("data-file.prefix".into(), prefix.into());
    derived
}

/// Holds the options of changelog files to the rules for data files, under their own names.
pub(super) fn ensure_changelog_writable(schema: &Schema, level: i32) -> Result<()> {
    let (derived, refuse) = (changelog_schema(schema), |key| Options(schema).refusal(key));
    let options = Options(&derived);
    options.data_file_prefix().map_err(|_| refuse("changelog-file.prefix"))?;
    options.file_format(level).map_err(|_| refuse("changelog-file.format"))?;
    options.compression(level).map_err(|_| refuse("changelog-file.compression"))?;
    if Options(schema).text("changelog-file.stats-mode").is_some() {
        options.stats_mode(level).map_err(|_| refuse("changelog-file.stats-mode"))?;
    }
    compared_columns(schema).map(drop)
}
