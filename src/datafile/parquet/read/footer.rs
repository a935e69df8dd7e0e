//! Reads a file's footer, and keeps only what locates its pages, since a merge may hold a thousand files open.

use std::ops::Range;
use std::rc::Rc;

use parquet::basic::CompressionCodec;
use parquet::file::metadata::{
    ColumnChunkMetaData, ParquetMetaDataOptions, ParquetMetaDataReader, ParquetStatisticsPolicy, RowGroupMetaData,
};
use parquet::schema::types::TypePtr;

use super::footer_check;
use super::page_index::offset_index_of;
use crate::datafile::MemoryBudget;
use crate::datafile::parquet::MAGIC;
use crate::datafile::parquet::compression::ensure_supported;
use crate::datafile::window::{Source, Window};
use crate::error::{ErrorKind, Result, ensure, error};
use crate::spec::cursor::Cursor;
use parquet::file::metadata::ParquetMetaData;

pub(super) struct Footer {
    pub(super) schema: TypePtr,
    pub(super) row_groups: Vec<RowGroup>,
    /// All of it with its statistics, if those were asked for.
    pub(super) metadata: Option<ParquetMetaData>,
}

pub(super) struct RowGroup {
    pub(super) rows: u64,
    /// One for each leaf of the schema.
    pub(super) chunks: Vec<Chunk>,
}

pub(super) struct Chunk {
    pub(super) range: Range<u64>,
    pub(super) codec: CompressionCodec,
    /// The number of values, nulls included.
    pub(super) values: u64,
    pub(super) offset_index: Option<Range<u64>>,
}

impl Footer {
    pub(super) async fn read(source: &Rc<Source>, keeps_statistics: bool) -> Result<Self> {
        let before = async |end: u64, length: usize| {
            let start = end.checked_sub(length as u64).ok_or_else(|| error!(Corrupt, "not a Parquet file"))?;
            Window::fetch(source, start..end).await
        };
        let ending = before(source.size, 8).await?;
        ensure!(&ending[4..] != b"PARE", Unsupported, "encrypted Parquet files are not supported");
        ensure!(&ending[4..] == MAGIC, Corrupt, "not a Parquet file");
        let bytes = before(source.size - 8, u32::from_le_bytes(Cursor(&ending).array()?) as usize).await?;
        Self::parse(&bytes, &source.context.memory, keeps_statistics)
            .map_err(|cause| if cause.kind() == ErrorKind::Corrupt { cause.at("a damaged footer") } else { cause })
    }

    fn parse(bytes: &[u8], memory: &MemoryBudget, keeps_statistics: bool) -> Result<Self> {
        let mut decoded = memory.reservation();
        decoded.resize(footer_check::check(bytes)?).map_err(|cause| cause.at("its footer"))?;
        let statistics =
            if keeps_statistics { ParquetStatisticsPolicy::KeepAll } else { ParquetStatisticsPolicy::SkipAll };
        let options = ParquetMetaDataOptions::new()
            .with_column_stats_policy(statistics)
            .with_encoding_stats_policy(ParquetStatisticsPolicy::SkipAll)
            .with_size_stats_policy(ParquetStatisticsPolicy::SkipAll);
        let metadata = ParquetMetaDataReader::decode_metadata_with_options(bytes, Some(&options))
            .map_err(|cause| error!(Corrupt, "{cause}"))?;
        Ok(Self {
            schema: metadata.file_metadata().schema_descr().root_schema_ptr(),
            row_groups: metadata.row_groups().iter().map(RowGroup::of).collect::<Result<_>>()?,
            metadata: keeps_statistics.then_some(metadata),
        })
    }
}

impl RowGroup {
    fn of(group: &RowGroupMetaData) -> Result<Self> {
        let chunks = group.columns().iter().map(Chunk::of).collect::<Result<_>>()?;
        Ok(Self { rows: unsigned(group.num_rows())?, chunks })
    }
}

impl Chunk {
    pub(super) fn size(&self) -> u64 {
        self.range.end - self.range.start
    }

    fn of(chunk: &ColumnChunkMetaData) -> Result<Self> {
        ensure_supported(chunk.compression_codec())?;
        // Some writers put zero for "no dictionary".
        let dictionary = chunk.dictionary_page_offset().filter(|offset| *offset > 0);
        let start = unsigned(dictionary.unwrap_or(chunk.data_page_offset()))?;
        let range = start..start + unsigned(chunk.compressed_size())?;
        Ok(Self {
            range,
            codec: chunk.compression_codec(),
            values: unsigned(chunk.num_values())?,
            offset_index: offset_index_of(chunk),
        })
    }
}

fn unsigned(number: i64) -> Result<u64> {
    number.try_into().map_err(|_| error!(Corrupt, "it holds a negative size"))
}
