//! The rows that differ between two states of a table. Only files that the states do not share are read, and those that
//! merge with them.

mod appended;
mod keyed;

use arrow_array::ArrayRef;

use crate::collections::{Map, Set, in_key_order};
use crate::column::{Records, RowKind, RowRef, build};
use crate::error::{Result, ensure};
use crate::input::{KIND_COLUMN, KIND_NAMES};
use crate::io::{Io, Phase, out_of_line};
use crate::kinds::evolution::row_ranges::{RowRange, row_ranges};
use crate::memory::MemoryBudget;
use crate::read::{BucketReader, Deletes};
use crate::scan::visible_files;
use crate::spec::datum::Datum;
use crate::spec::types::{Field, Kind, UNBOUNDED};
use crate::table::TableSchema;
use crate::table::config::TableKind;
use crate::table::gate::{Access, ensure_supported};
use crate::table::load::{Version, find, load_files};
use crate::table::sections::sections;
use crate::table::state::{Bucket, LiveFile, TableState};

/// Two states, under the newer of their schemas.
pub(crate) struct Diff<'a> {
    io: &'a Io,
    memory: &'a MemoryBudget,
    states: [TableState; 2],
}

/// The files of one state's bucket that the other state lacks, with those that are read together with them.
struct Part<'a> {
    table: &'a TableState,
    bucket: &'a Bucket,
    files: Vec<&'a LiveFile>,
}

/// The parts of each state among which a row may have moved.
type Group<'a> = [Vec<Part<'a>>; 2];

impl<'a> Diff<'a> {
    pub(crate) async fn load(io: &'a Io, memory: &'a MemoryBudget, from: &Version, to: &Version) -> Result<Self> {
        let [(old_schema, old), (new_schema, new)] = [find(io, from).await?, find(io, to).await?];
        let schema = if old_schema.id > new_schema.id { old_schema } else { new_schema };
        ensure!(schema.position(KIND_COLUMN).is_none(), Unsupported, "the table has a column {KIND_COLUMN} of its own");
        let load = async |snapshot| {
            let table = out_of_line(load_files(io, schema.clone(), snapshot)).await?.with_shown_zone(io).await?;
            ensure_supported(&table, Access::Read)?;
            table.ensure_zone_known(Access::Read).map(|()| table)
        };
        Ok(Self { io, memory, states: [load(old).await?, load(new).await?] })
    }

    pub(crate) fn schema(&self) -> &TableSchema {
        &self.states[0].schema
    }

    /// The kind of each change, and then the table's columns.
    pub(crate) fn fields(&self) -> Vec<Field> {
        let kind = Field::new(-1, KIND_COLUMN, Kind::VarChar(UNBOUNDED).not_null());
        [&[kind], &self.states[0].schema.fields[..]].concat()
    }

    pub(crate) async fn run(&self, mut send: impl AsyncFnMut(Vec<ArrayRef>) -> Result<()>) -> Result<()> {
        self.io.begin(Phase::Read, 0);
        for group in self.groups()? {
            let mut changes = match self.states[0].kind() {
                TableKind::Keyed => Changes::Keyed(keyed::Join::new(self, &group)?),
                TableKind::Append | TableKind::Evolution => {
                    Changes::Appended(out_of_line(appended::Surplus::count(self, &group)).await?)
                }
            };
            while let Some(records) = out_of_line(changes.next()).await? {
                let names = KIND_NAMES.map(|name| Datum::Bytes(name.into()));
                let kinds: Vec<&Datum> = records.kinds.iter().map(|kind| &names[*kind as usize]).collect();
                send([vec![build::from_datums(&Kind::VarChar(UNBOUNDED), &kinds)?], records.columns].concat()).await?;
            }
        }
        Ok(())
    }

    fn groups(&self) -> Result<Vec<Group<'_>>> {
        let mut by_partition: Map<_, Group> = Map::default();
        for (side, table) in self.states.iter().enumerate() {
            let other = &self.states[1 - side];
            let others = other.buckets_by_id();
            for bucket in table.real_buckets() {
                let twin = others.get(&(&bucket.partition, bucket.number));
                let shared: Set<_> =
                    twin.map_or(Ok(Vec::new()), |twin| units(other, twin))?.iter().map(|unit| identity(unit)).collect();
                let mut units = units(table, bucket)?;
                units.retain(|unit| !shared.contains(&identity(unit)));
                let part = (!units.is_empty()).then(|| Part { table, bucket, files: units.concat() });
                by_partition.entry((&bucket.partition_values, &bucket.partition)).or_default()[side].extend(part);
            }
        }
        Ok(in_key_order(by_partition).map(|(_, group)| group).flat_map(by_bucket_if_fixed).collect())
    }

    fn open(&self, part: &Part<'a>) -> Result<BucketReader<'a>> {
        BucketReader::new(self.io, self.memory, part.table, part.bucket, part.files.clone(), Deletes::Dropped)
    }
}

enum Changes<'a> {
    Keyed(keyed::Join<'a>),
    Appended(appended::Surplus<'a>),
}

impl Changes<'_> {
    /// Never an empty batch.
    async fn next(&mut self) -> Result<Option<Records>> {
        match self {
            Self::Keyed(join) => join.next().await,
            Self::Appended(surplus) => surplus.next().await,
        }
    }
}

/// The smallest sets of files whose rows depend on no other file.
fn units<'a>(table: &TableState, bucket: &'a Bucket) -> Result<Vec<Vec<&'a LiveFile>>> {
    let files = visible_files(table, bucket);
    Ok(match table.kind() {
        TableKind::Keyed => sections(files),
        TableKind::Append => files.into_iter().map(|file| vec![file]).collect(),
        TableKind::Evolution => row_ranges(files)?.into_iter().map(RowRange::into_all_files).collect(),
    })
}

/// Each file's name and level, and the index file and place of its deletion vector.
fn identity(unit: &[&LiveFile]) -> String {
    let describe = |LiveFile { meta, vector, .. }: &LiveFile| {
        let (index, offset) = vector.as_ref().map_or(("", 0), |vector| (&vector.index_file, vector.range.offset));
        // Levels above 0 differ only in how they rank among several files.
        format!("{}/{}/{index}/{offset}/", meta.file_name, if unit.len() > 1 { meta.level } else { 0 })
    };
    unit.iter().map(|file| describe(file)).collect()
}

/// While the number of buckets stays the same, no row changes its bucket.
fn by_bucket_if_fixed(partition: Group) -> Vec<Group> {
    let mut totals = partition.iter().flatten().flat_map(|part| &part.files).map(|file| file.total_buckets);
    if !totals.next().is_none_or(|first| first > 0 && totals.all(|total| total == first)) {
        return vec![partition];
    }
    let mut by_bucket: Map<i32, Group> = Map::default();
    for (side, parts) in partition.into_iter().enumerate() {
        parts.into_iter().for_each(|part| by_bucket.entry(part.bucket.number).or_default()[side].push(part));
    }
    in_key_order(by_bucket).map(|(_, group)| group).collect()
}

/// These rows of `sources`, each with the kind of its change.
fn gather(sources: &[&Records], changes: Vec<(RowRef, RowKind)>) -> Result<Records> {
    let (rows, kinds): (Vec<RowRef>, Vec<RowKind>) = changes.into_iter().unzip();
    Ok(Records { kinds, ..Records::gather(sources, &rows)? })
}
