//! What a reader keeps of a file's footer.

use std::ops::Range;
use std::rc::Rc;

use crate::datafile::parquet::MAGIC;
use crate::datafile::parquet::compression::Codec;
use crate::datafile::parquet::schema::Node;
use crate::datafile::parquet::thrift::Fields;
use crate::datafile::window::{Source, Window};
use crate::error::{ErrorKind, Result, ensure, error};
use crate::spec::cursor::Cursor;

pub(super) struct Footer {
    pub(super) schema: Node,
    pub(super) row_groups: Vec<RowGroup>,
}

pub(super) struct RowGroup {
    pub(super) rows: u64,
    /// One for each leaf of the schema.
    pub(super) chunks: Vec<Chunk>,
}

pub(super) struct Chunk {
    pub(super) range: Range<u64>,
    pub(super) codec: Codec,
    /// Nulls count too.
    pub(super) values: u64,
}

impl Footer {
    pub(super) async fn read(source: &Rc<Source>) -> Result<Self> {
        let before = async |end: u64, length: usize| {
            let start = end.checked_sub(length as u64).ok_or_else(|| error!(Corrupt, "not a Parquet file"))?;
            Window::new(source, start..end, length)?.take(length).await
        };
        let ending = before(source.size, 8).await?;
        ensure!(&ending[4..] != b"PARE", Unsupported, "encrypted Parquet files are not supported");
        ensure!(&ending[4..] == MAGIC, Corrupt, "not a Parquet file");
        let bytes = before(source.size - 8, u32::from_le_bytes(Cursor(&ending).array()?) as usize).await?;
        Self::parse(&bytes)
            .map_err(|cause| if cause.kind() == ErrorKind::Corrupt { cause.at("a damaged footer") } else { cause })
    }

    fn parse(bytes: &[u8]) -> Result<Self> {
        let file = Fields::read(&mut Cursor(bytes))?;
        ensure!(file.fields(8)?.choice() == 0, Unsupported, "encrypted Parquet files are not supported");
        let (schema, mut groups, mut row_groups) = (Node::read_root(file.structs(2)?)?, file.structs(4)?, Vec::new());
        let leaves = schema.leaf_count();
        while let Some(group) = groups.take()? {
            let (mut columns, mut chunks) = (group.structs(1)?, Vec::new());
            while let Some(column) = columns.take()? {
                chunks.push(Chunk::of(&column.fields(3)?)?);
            }
            ensure!(chunks.len() == leaves, Corrupt, "a row group lacks columns");
            row_groups.push(RowGroup { rows: unsigned(group.required(3)?)?, chunks });
        }
        Ok(Self { schema, row_groups })
    }
}

impl Chunk {
    fn of(chunk: &Fields) -> Result<Self> {
        // Some writers put zero for "no dictionary".
        let dictionary = chunk.number(11).filter(|offset| *offset > 0);
        let start = unsigned(dictionary.unwrap_or(chunk.required(9)?))?;
        let range = start..start + unsigned(chunk.required(7)?)?;
        Ok(Self { range, codec: Codec::of(chunk.required(4)?)?, values: unsigned(chunk.required(5)?)? })
    }
}

fn unsigned(number: i64) -> Result<u64> {
    number.try_into().map_err(|_| error!(Corrupt, "it holds a negative size"))
}
