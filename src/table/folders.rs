//! Where a table's partitions lie. Java spells floats by its JDK, and local-zoned timestamps by its time zone, so the
//! folders of such partitions are looked for, by a file that each must hold.

use std::sync::Arc;

use super::Bucket;
use super::layout::{Layout, bucket_directory, partition_fields};
use crate::collections::Map;
use crate::error::{Error, Result, error};
use crate::io::{Io, try_join};
use crate::spec::binary_row::BinaryRow;
use crate::spec::calendar::NANOS_PER_DAY;
use crate::spec::datum::Datum;
use crate::spec::float_text::Jdk;
use crate::spec::jvm::{Jvm, ZONE_HINT};
use crate::spec::manifest::DataFileMeta;
use crate::spec::types::{Field, Kind};
use crate::table::TableSchema;

/// More than one, so that a file that is missing is not taken for a folder of another name.
const WITNESSES_PER_PARTITION: usize = 3;

#[derive(Debug, Clone, Default)]
pub(crate) struct PartitionFolders {
    /// What the user has named, or else what the folders show.
    pub(crate) jvm: Jvm,
    /// The JDK whose spelling each partition has, where they differ. A table may have outlived an upgrade.
    spelled_by: Arc<Map<BinaryRow, Jdk>>,
    /// Why the files of some partition cannot be reached.
    not_found: Option<Error>,
}

/// By partition, the bucket and name of the last few files that were added.
#[derive(Default)]
pub(crate) struct Witnesses(Map<BinaryRow, Vec<(i32, String)>>);

impl Witnesses {
    pub(crate) fn add(&mut self, partition: &BinaryRow, bucket: i32, file: &DataFileMeta) {
        if file.external_path.is_none() {
            let files = self.0.entry(partition.clone()).or_default();
            files.insert(0, (bucket, file.file_name.clone()));
            files.truncate(WITNESSES_PER_PARTITION);
        }
    }
}

impl PartitionFolders {
    /// For a table whose folders have not been looked for.
    pub(crate) fn on(jvm: Jvm) -> Self {
        Self { jvm, ..Self::default() }
    }

    pub(crate) fn depend_on_jvm(schema: &TableSchema) -> bool {
        let is_float = |field: &Field| matches!(field.kind(), Kind::Float | Kind::Double);
        Self::depend_on_zone(schema) || partition_fields(schema).iter().any(is_float)
    }

    pub(crate) fn depend_on_zone(schema: &TableSchema) -> bool {
        let is_cast = schema.config().paths.partition_naming.as_ref().is_ok_and(|naming| !naming.legacy);
        is_cast && partition_fields(schema).iter().any(|field| field.kind().holds_instants())
    }

    /// Gives each bucket its directory.
    pub(super) async fn locate(io: &Io, schema: &TableSchema, buckets: &mut [Bucket]) -> Result<Self> {
        let mut folders = Self::on(io.jvm());
        if Self::depend_on_jvm(schema) {
            let mut witnesses = Witnesses::default();
            for Bucket { partition, number, files, .. } in &*buckets {
                files.iter().for_each(|file| witnesses.add(partition, *number, &file.meta));
            }
            folders = Self::find(io, schema, witnesses).await?;
        }
        for bucket in buckets {
            bucket.directory = Layout::new(schema, &folders).directory(&bucket.partition, bucket.number)?;
        }
        Ok(folders)
    }

    pub(crate) async fn find(io: &Io, schema: &TableSchema, witnesses: Witnesses) -> Result<Self> {
        let mut folders = Self::on(io.jvm());
        let searches = searches(schema, &folders.jvm, &witnesses)?;
        let results = try_join(searches.iter().map(|search| search.run(io, schema))).await?;
        let ambiguous = searches.iter().zip(&results).filter(|(search, _)| search.spellings.len() > 1);
        let spelled_by = ambiguous.filter_map(|(search, found)| Some((search.partition.clone(), (*found)?)));
        folders.spelled_by = Arc::new(spelled_by.collect());
        let agreed = |jdk: &Jdk| folders.spelled_by.values().all(|other| other == jdk);
        folders.jvm.jdk = folders.jvm.jdk.or(folders.spelled_by.values().next().copied().filter(agreed));
        if Self::depend_on_zone(schema) {
            let is_any_found = results.iter().any(Option::is_some);
            match searches.iter().zip(&results).find(|(_, found)| found.is_none()) {
                // Other folders bear the user's zone out, so this one's files are missing.
                Some(_) if is_any_found && folders.jvm.zone.is_some() => {}
                Some((search, _)) => folders.not_found = Some(search.refusal()),
                None if is_any_found => folders.jvm.zone = folders.jvm.or_usual().zone,
                None => {}
            }
        }
        Ok(folders)
    }

    pub(crate) fn ensure_found(&self) -> Result<()> {
        self.not_found.clone().map_or(Ok(()), Err)
    }

    /// The JDK by whose spelling this partition's folder was found, if the JDKs spell it differently.
    pub(super) fn jdk_of(&self, partition: &BinaryRow) -> Option<Jdk> {
        self.spelled_by.get(partition).copied()
    }
}

struct Search<'a> {
    partition: &'a BinaryRow,
    files: &'a [(i32, String)],
    /// The different names that its folder may have.
    spellings: Vec<(Jdk, String)>,
}

impl Search<'_> {
    async fn run(&self, io: &Io, schema: &TableSchema) -> Result<Option<Jdk>> {
        for (bucket, name) in self.files {
            for (jdk, folder) in &self.spellings {
                if io.size(&format!("{}/{name}", bucket_directory(schema, folder, *bucket)?)).await?.is_some() {
                    return Ok(Some(*jdk));
                }
            }
        }
        Ok(None)
    }

    fn refusal(&self) -> Error {
        error!(Unsupported, "the partition's files are not there: they were written in another time zone, or are lost")
            .in_file(self.spellings[0].1.trim_end_matches('/'))
            .with_hint(ZONE_HINT)
    }
}

/// Each partition that the JDKs spell differently, and enough of the others to show the time zone all year round.
fn searches<'a>(schema: &TableSchema, jvm: &Jvm, witnesses: &'a Witnesses) -> Result<Vec<Search<'a>>> {
    let fields = partition_fields(schema);
    let naming = schema.config().paths.partition_naming.as_ref()?;
    let depends_on_zone = PartitionFolders::depend_on_zone(schema);
    let mut searches = Vec::new();
    let mut by_week = Map::default();
    for (partition, files) in &witnesses.0 {
        // Whoever goes on to use a damaged partition reports it.
        let Ok(values) = partition.decode(&fields) else { continue };
        let spell = |jdk| Ok((jdk, naming.folder(&fields, &values, &Jvm { jdk: Some(jdk), ..jvm.or_usual() })?));
        let mut spellings = Jdk::ALL.into_iter().map(spell).collect::<Result<Vec<_>>>()?;
        spellings.dedup_by(|a, b| a.1 == b.1);
        let search = Search { partition, files, spellings };
        if search.spellings.len() > 1 {
            searches.push(search);
        } else if let Some(week) = week_of(&fields, &values).filter(|_| depends_on_zone) {
            by_week.insert(week, search);
        }
    }
    searches.extend(by_week.into_values());
    Ok(searches)
}

/// Of the first local-zoned timestamp that is not null.
fn week_of(fields: &[Field], values: &[Datum]) -> Option<i128> {
    fields.iter().zip(values).find_map(|(field, value)| match value {
        Datum::Timestamp(nanos) if field.kind().holds_instants() => Some(nanos / (7 * NANOS_PER_DAY)),
        _ => None,
    })
}
