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
use crate::format::schema::Schema;
use crate::format::types::Field;
use crate::input::Batch;
use crate::io::{Io, Phase};
use crate::merge::Merge;
use crate::message::CommitMessage;
use crate::table::gate::{Access, ensure_schema_supported, ensure_supported};
use crate::table::load::{Version, load};

/// Writes the batches that `next` gives for the table's columns. After a failure no file is left.
pub(crate) async fn write(
    io: &Io,
    memory: &MemoryBudget,
    mut next: impl AsyncFnMut(&[Field]) -> Result<Option<Batch>>,
) -> Result<Vec<CommitMessage>> {
    let table = load(io, &Version::Latest).await?;
    ensure_supported(&table, Access::Write)?;
    let Rules { preparation, router, merge, settings } = Rules::new(&table.schema, memory)?;
    let begun = RefCell::default();
    let mut buffer = Buffer::new(io, &table, &merge, &settings, &begun);
    io.begin(Phase::Write, 0);
    let written = async {
        while let Some(batch) = next(&table.schema.fields).await? {
            io.advance(batch.records.len());
            let records = preparation.apply(batch, &merge)?;
            buffer.add(router.route(&records), records)?;
            if buffer.bytes() >= memory.write_buffer_bytes() {
                buffer.flush().await?;
            }
            io.checkpoint().await?;
        }
        buffer.flush().await
    };
    match written.await {
        Ok(()) => buffer.into_messages(),
        Err(cause) => {
            io.discard(&begun.take()).await;
            Err(cause)
        }
    }
}

/// All that a table's options say about writing. Making it checks them, before any row is looked at.
struct Rules<'a> {
    preparation: Preparation<'a>,
    router: Router<'a>,
    merge: Merge<'a>,
    settings: WriteSettings<'a>,
}

impl<'a> Rules<'a> {
    fn new(schema: &'a Schema, memory: &MemoryBudget) -> Result<Self> {
        ensure_schema_supported(schema, Access::Write)?;
        let settings = WriteSettings::new(schema, 0, memory)?;
        Ok(Self {
            preparation: Preparation::new(schema)?,
            router: Router::new(schema)?,
            merge: Merge::new(schema)?,
            settings,
        })
    }
}
