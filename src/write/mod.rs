//! Writes rows into new data files. It yields messages and commits nothing.

mod buffer;
pub(crate) mod create;
mod prepare;
pub(crate) mod route;

use std::cell::RefCell;

use self::buffer::Buffer;
use self::prepare::Preparation;
use self::route::Router;
use crate::datafile::{MemoryBudget, WriteSettings};
use crate::error::Result;
use crate::input::Batch;
use crate::io::{Io, Phase};
use crate::kinds::dynamic::write::DynamicBuckets;
use crate::kinds::keyed::write::orc_keys::OrcKeys;
use crate::merge::Merge;
use crate::message::CommitMessage;
use crate::spec::jvm::Jvm;
use crate::spec::types::Field;
use crate::table::TableSchema;
use crate::table::TableState;
use crate::table::config::BucketMode;
use crate::table::config::changes::Producer;
use crate::table::gate::{Access, ensure_supported};
use crate::table::load::{Version, load};

/// Writes the batches that `next` gives for the table's columns. After a failure no file is left.
pub(crate) async fn write(
    io: &Io,
    memory: &MemoryBudget,
    next: impl AsyncFnMut(&[Field]) -> Result<Option<Batch>>,
) -> Result<Vec<CommitMessage>> {
    let table = load(io, &Version::Latest).await?;
    ensure_supported(&table, Access::Write)?;
    table.ensure_zone_known(Access::Write)?;
    io.begin(Phase::Write, 0);
    let begun = RefCell::default();
    let written = write_into(io, &table, table.config().buckets.get()?, memory, &begun, next).await;
    if written.is_err() {
        io.discard(&begun.take()).await;
    }
    written
}

/// `buckets` is the table's own mode, unless the rows are for a partition that has another. `begun` gets the path of each file before its first byte.
pub(crate) async fn write_into(
    io: &Io,
    table: &TableState,
    buckets: BucketMode,
    memory: &MemoryBudget,
    begun: &RefCell<Vec<String>>,
    mut next: impl AsyncFnMut(&[Field]) -> Result<Option<Batch>>,
) -> Result<Vec<CommitMessage>> {
    let Rules { preparation, router, merge, settings } = Rules::new(&table.schema, buckets, &table.jvm, memory)?;
    let settings = settings.for_readers_of(table, table.buckets.iter().flat_map(|bucket| &bucket.files));
    let log_options = (table.change_rules().producer == Producer::Input).then_some(&table.config().changelog_files);
    let log_settings = log_options.map(|files| WriteSettings::new(&table.schema, files, 0, memory)).transpose()?;
    let mut dynamic = (buckets == BucketMode::Dynamic).then(|| DynamicBuckets::new(io, table, memory)).transpose()?;
    let orc_keys = OrcKeys::of(table, buckets);
    let mut buffer = Buffer::new(io, table, buckets, &merge, &settings, begun);
    buffer.log_settings = log_settings.as_ref();
    while let Some(batch) = next(&table.schema.fields).await? {
        io.advance(batch.records.len());
        let records = preparation.apply(batch, &merge)?;
        let mut routes = router.route(&records);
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
    Ok(messages)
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
        let settings = WriteSettings::new(schema, &schema.config().data_files, 0, memory)?;
        Ok(Self {
            preparation: Preparation::new(schema, jvm)?,
            router: Router::new(schema, buckets)?,
            merge: Merge::new(schema)?,
            settings,
        })
    }
}
