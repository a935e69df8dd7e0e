//! Writes rows into new data files. It yields messages and commits nothing.

mod buffer;
pub(crate) mod create;
mod prepare;
mod replayed;
pub(crate) mod route;

use std::cell::RefCell;
use std::pin::Pin;

use self::buffer::Buffer;
use self::prepare::Preparation;
pub(crate) use self::replayed::Replayed;
use self::route::Router;
use crate::collections::Map;
use crate::commit::settled_state;
use crate::datafile::{MemoryBudget, WriteSettings};
use crate::error::Result;
use crate::input::Batch;
use crate::io::out_of_line;
use crate::io::{Io, Phase};
use crate::kinds::dynamic::cross_partition::KeyPlaces;
use crate::kinds::dynamic::write::DynamicBuckets;
use crate::kinds::keyed::write::orc_keys::OrcKeys;
use crate::merge::Merge;
use crate::message::CommitMessage;
use crate::spec::binary_row::BinaryRow;
use crate::spec::jvm::Jvm;
use crate::spec::types::Field;
use crate::table::TableSchema;
use crate::table::TableState;
use crate::table::config::BucketMode;
use crate::table::config::changes::Producer;
use crate::table::gate::{Access, ensure_supported};

/// Where a write gets its rows. All sources are one type to the writer, so that its code exists once.
pub(crate) trait Batches {
    /// The next rows, as the table's `fields`.
    fn next<'a>(&'a mut self, fields: &'a [Field]) -> NextBatch<'a>;
}

pub(crate) type NextBatch<'a> = Pin<Box<dyn Future<Output = Result<Option<Batch>>> + 'a>>;

/// Writes the batches. After a failure no file is left.
pub(crate) async fn write(io: &Io, memory: &MemoryBudget, batches: &mut dyn Batches) -> Result<Vec<CommitMessage>> {
    // Records are numbered on from the table's. A snapshot that is then replaced may have had lower numbers, and messages
    // in Java's form would not show that.
    let table = out_of_line(settled_state(io)).await?.with_shown_zone(io).await?;
    begin(io, &table)?;
    crate::iceberg::ensure_publishable(io, &table.schema).await?;
    let begun = RefCell::default();
    let written = out_of_line(write_into(io, &table, table.config().buckets.get()?, memory, &begun, batches)).await;
    if written.is_err() {
        io.discard(&begun.take()).await;
    }
    written
}

/// Refuses a table that cannot be written to.
pub(crate) fn begin(io: &Io, table: &TableState) -> Result<()> {
    ensure_supported(table, Access::Write)?;
    table.ensure_zone_known(Access::Write)?;
    io.begin(Phase::Write, 0);
    Ok(())
}

/// `buckets` is the table's own mode, unless the rows are for a partition that has another. `begun` gets the path of each file before its first byte.
pub(crate) async fn write_into(
    io: &Io,
    table: &TableState,
    buckets: BucketMode,
    memory: &MemoryBudget,
    begun: &RefCell<Vec<String>>,
    batches: &mut dyn Batches,
) -> Result<Vec<CommitMessage>> {
    let Rules { preparation, router, merge, settings } = Rules::new(&table.schema, buckets, &table.jvm, memory)?;
    let settings = settings.for_readers_of(table, table.buckets.iter().flat_map(|bucket| &bucket.files));
    let is_postponed = buckets == BucketMode::Postponed;
    let settings = if is_postponed { settings.for_postponed_rows(io.random() as u16) } else { settings };
    // Postponed rows reach the changelog when they are placed.
    let log_options =
        (table.change_rules().producer == Producer::Input && !is_postponed).then_some(&table.config().changelog_files);
    let log_settings = log_options.map(|files| WriteSettings::new(&table.schema, files, 0, memory)).transpose()?;
    let mut dynamic = (buckets == BucketMode::Dynamic).then(|| DynamicBuckets::new(io, table, memory)).transpose()?;
    let mut key_places = match buckets {
        BucketMode::CrossPartition => Some(out_of_line(KeyPlaces::load(io, table, memory)).await?),
        _ => None,
    };
    let orc_keys = OrcKeys::of(table, buckets);
    let mut buffer = Buffer::new(io, table, buckets, &merge, &settings, begun);
    buffer.log_settings = log_settings.as_ref();
    while let Some(batch) = batches.next(&table.schema.fields).await? {
        io.advance(batch.records.len());
        let mut records = preparation.apply(batch, &merge)?;
        let mut routes = match &mut key_places {
            Some(places) => places.route(&mut records)?,
            None => router.route(&records),
        };
        if let Some(dynamic) = &mut dynamic {
            routes = dynamic.assign(&router, &records, routes).await?;
        }
        if let Some(orc_keys) = &orc_keys {
            orc_keys.check(&records, &routes)?;
        }
        buffer.add(routes, records)?;
        if buffer.bytes() >= memory.write_buffer_bytes() {
            buffer.flush().await?;
        }
        io.checkpoint().await?;
    }
    buffer.flush().await?;
    let mut messages = buffer.into_messages()?;
    if let Some(dynamic) = &dynamic {
        for message in &mut messages {
            dynamic.store(message, begun).await?;
        }
    }
    let together = key_places.map(|_| messages.len() as u64);
    Ok(messages.into_iter().map(|message| CommitMessage { together, ..message }).collect())
}

/// Checks the rows as a write would, and gives how many each partition would get. It writes nothing.
pub(crate) async fn rehearse(
    io: &Io,
    table: &TableState,
    memory: &MemoryBudget,
    batches: &mut dyn Batches,
) -> Result<Map<BinaryRow, u64>> {
    let Rules { preparation, router, merge, .. } =
        Rules::new(&table.schema, table.config().buckets.get()?, &table.jvm, memory)?;
    let stored = table.buckets_by_id();
    let mut rows = Map::default();
    while let Some(batch) = batches.next(&table.schema.fields).await? {
        io.advance(batch.records.len());
        for ((partition, number), routed) in router.route(&preparation.apply(batch, &merge)?) {
            buffer::ensure_same_total(table, &stored, &partition, number, table.config().buckets.get()?)?;
            *rows.entry(partition).or_default() += routed.len() as u64;
        }
        io.checkpoint().await?;
    }
    Ok(rows)
}

/// All that a table's options say about writing. Making it checks them, before any row is looked at.
struct Rules<'a> {
    preparation: Preparation<'a>,
    router: Router<'a>,
    merge: Merge<'a>,
    settings: WriteSettings<'a>,
}

impl<'a> Rules<'a> {
    fn new(schema: &'a TableSchema, buckets: BucketMode, jvm: &Jvm, memory: &MemoryBudget) -> Result<Self> {
        let settings = WriteSettings::new(schema, &schema.config().data_files, 0, memory)?.for_new_rows();
        Ok(Self {
            preparation: Preparation::new(schema, jvm)?,
            router: Router::new(schema, buckets)?,
            merge: Merge::new(schema)?,
            settings,
        })
    }
}
