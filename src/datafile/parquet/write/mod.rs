//! Writes a file in the layout that Java's writer gives it under the same options: dictionaries where they save space,
//! checksums, statistics, a page index and bloom filters.

mod bloom;
mod bounds;
mod chunk;
mod copied;
mod delta;
mod dictionary;
mod dictionary_choice;
mod extremes;
mod footer;
mod page;
mod plain;
mod schema;
mod shred;

use arrow_array::ArrayRef;
use bytes::Bytes;
use parquet::errors::ParquetError;
use parquet::schema::types::ColumnDescriptor;

use self::bounds::Extremes;
pub(crate) use self::bounds::MAX_BOUND_LENGTH;
use self::chunk::{Chunk, ChunkOptions, ChunkWriter, PageEncoder, PageEnd};
pub(crate) use self::copied::CopiedGroup;
use self::dictionary_choice::DictionaryPool;
use self::footer::FooterBuilder;
use self::schema::Leaf;
use self::shred::Shredded;
use super::MAGIC;
use super::compression::Compressor;
use crate::datafile::MemoryBudget;
use crate::datafile::bounds_rule::BoundsRule;
use crate::error::{Error, Result, error};
use crate::spec::stats::ColumnStats;
use crate::spec::types::{Field, Kind};
use crate::table::config::files::Compression;
use crate::table::config::parquet::ParquetOptions;

#[derive(Clone)]
pub(crate) struct WriterOptions {
    pub(crate) table: ParquetOptions,
    /// The codec of the columns that have none of their own.
    pub(crate) compression: Compression,
    /// A row group ends at this size, or sooner if the memory budget is small.
    pub(crate) row_group_bytes: u64,
    pub(crate) bounds: BoundsRule,
    pub(crate) memory: MemoryBudget,
}

/// It does no IO. Its methods return the file's next bytes, which the caller must store in order.
pub(crate) struct ParquetWriter {
    encoder: PageEncoder,
    row_group_bytes: usize,
    /// The caller's fields, then the copies whose options differ from their original's.
    columns: Vec<Column>,
    field_count: usize,
    /// For each column of the file, its position in `columns`.
    stored: Vec<usize>,
    footer: FooterBuilder,
    buffered_rows: u64,
    /// How many bytes have been returned.
    offset: u64,
}

struct Column {
    field: Field,
    /// The position of its array among those that are written.
    input: usize,
    writers: Vec<ChunkWriter>,
    /// The statistics of the finished row groups.
    extremes: Extremes,
}

impl WriterOptions {
    /// Paimon's defaults, for a file that belongs to no table.
    pub(crate) fn plain(memory: &MemoryBudget) -> Self {
        Self {
            table: ParquetOptions::default(),
            compression: Compression::Zstd(1),
            row_group_bytes: 128 << 20,
            bounds: BoundsRule::UnsignedReaders,
            memory: memory.clone(),
        }
    }

    fn of_leaf(&self, leaf: &Leaf, descriptor: &ColumnDescriptor) -> ChunkOptions {
        let table = &self.table;
        let own = table.of_column(descriptor.path().parts());
        ChunkOptions {
            version: table.version,
            compression: own.compression.unwrap_or(self.compression),
            page_bytes: table.page_bytes,
            page_rows: table.page_rows,
            min_rows_between_checks: table.min_rows_between_checks,
            max_rows_between_checks: table.max_rows_between_checks,
            uses_dictionary: own.uses_dictionary,
            dictionary_bytes: table.dictionary_bytes,
            // Parquet defines no hash of a boolean.
            bloom_filter_bytes: own.bloom_filter.filter(|_| leaf.kind != Kind::Boolean).map(bloom::size),
            has_bounds: self.bounds.allows_in_file(&leaf.kind),
            requires_signed_order: self.bounds.requires_signed_order(&leaf.kind),
            footer_bound_bytes: table.footer_bound_bytes,
            page_bound_bytes: table.page_bound_bytes,
        }
    }
}

impl ParquetWriter {
    /// The file starts with `copies`. Each is the field at that position under another name, and shares its pages
    /// unless the table gives the two different options.
    pub(crate) fn new(fields: &[Field], copies: &[(Field, usize)], options: &WriterOptions) -> Result<Self> {
        let in_file: Vec<&Field> = copies.iter().map(|(field, _)| field).chain(fields).collect();
        let schema = schema::descriptor(&in_file).map_err(crate_failure)?;
        let mut descriptors = schema.columns().iter();
        let mut options_of = |field: &Field| -> Vec<ChunkOptions> {
            schema::leaves(field).iter().zip(&mut descriptors).map(|(leaf, own)| options.of_leaf(leaf, own)).collect()
        };
        let copy_options: Vec<_> = copies.iter().map(|(field, _)| options_of(field)).collect();
        let mut encoded: Vec<_> =
            fields.iter().zip(0..).map(|(field, input)| (field, input, options_of(field))).collect();
        let mut stored = Vec::new();
        for ((field, original), own) in copies.iter().zip(copy_options) {
            if own == encoded[*original].2 {
                stored.push(*original);
            } else {
                stored.push(encoded.len());
                encoded.push((field, *original, own));
            }
        }
        stored.extend(0..fields.len());

        let mut leaves: Vec<&mut ChunkOptions> = encoded.iter_mut().flat_map(|(_, _, leaves)| leaves).collect();
        let leaf_count = leaves.len().max(1);
        let memory_bytes = options.memory.row_group_bytes();
        let filter_bytes = fit_bloom_filters(&mut leaves, memory_bytes / 2);
        let row_group_bytes = options.row_group_bytes.min(memory_bytes.saturating_sub(filter_bytes) as u64) as usize;
        let encoder = PageEncoder {
            compressor: Compressor::default(),
            dictionaries: DictionaryPool::new(options.memory.dictionary_pool_bytes(), leaf_count),
            // An open page for every leaf must fit in the row group's memory.
            max_page_bytes: (row_group_bytes / 4 / leaf_count).max(4 << 10),
        };
        Ok(Self {
            encoder,
            row_group_bytes,
            columns: encoded.into_iter().map(|(field, input, leaves)| Column::new(field, input, leaves)).collect(),
            field_count: fields.len(),
            stored,
            footer: FooterBuilder::new(schema),
            buffered_rows: 0,
            offset: 0,
        })
    }

    /// Takes an array for each field. Row groups end only between calls, and until one does nothing is returned.
    pub(crate) fn write(&mut self, arrays: &[ArrayRef]) -> Result<Vec<Bytes>> {
        let mut shredded = Shredded::default();
        for Column { field, input, writers, .. } in &mut self.columns {
            for writer in writers {
                let written = writer.write(&arrays[*input], &mut shredded, &mut self.encoder);
                written.map_err(|cause| cause.in_column(&field.name))?;
            }
        }
        self.buffered_rows += arrays.first().map_or(0, |array| array.len() as u64);
        if self.buffered_bytes() >= self.row_group_bytes { self.flush() } else { Ok(Vec::new()) }
    }

    /// The size so far, less the footer. Unfinished pages count uncompressed.
    pub(crate) fn size(&self) -> u64 {
        self.offset + self.buffered_bytes() as u64
    }

    /// How many more bytes the open row group takes.
    pub(crate) fn room_in_row_group(&self) -> u64 {
        self.row_group_bytes.saturating_sub(self.buffered_bytes()) as u64
    }

    /// Makes [`size`](Self::size) nearly exact.
    pub(crate) fn finish_pages(&mut self) -> Result<()> {
        let mut writers = self.columns.iter_mut().flat_map(|column| &mut column.writers);
        writers.try_for_each(|writer| writer.finish_page(&mut self.encoder, PageEnd::MaybeLast))
    }

    /// The rest of the file, and the statistics of each field that is not nested, exact to [`MAX_BOUND_LENGTH`].
    pub(crate) fn finish(mut self) -> Result<(Vec<Bytes>, Vec<ColumnStats>)> {
        let mut pieces = self.flush()?;
        pieces.push(self.footer.finish(self.offset)?.into());
        Ok((pieces, self.columns[..self.field_count].iter().map(|column| column.extremes.stats()).collect()))
    }

    fn buffered_bytes(&self) -> usize {
        self.stored.iter().flat_map(|position| &self.columns[*position].writers).map(ChunkWriter::buffered_bytes).sum()
    }

    /// Ends the row group, and returns all that has not been returned yet.
    fn flush(&mut self) -> Result<Vec<Bytes>> {
        let mut pieces = Vec::new();
        if self.offset == 0 {
            pieces.push(Bytes::from_static(MAGIC));
        }
        if self.buffered_rows > 0 {
            let finished = self.columns.iter_mut().map(|column| column.finish_chunks(&mut self.encoder));
            let finished = finished.collect::<Result<Vec<_>>>()?;
            let chunks: Vec<&Chunk> = self.stored.iter().flat_map(|position| &finished[*position]).collect();
            let rows = std::mem::take(&mut self.buffered_rows);
            pieces.extend(self.footer.add_row_group(rows, &chunks, self.offset.max(MAGIC.len() as u64))?);
        }
        self.offset += pieces.iter().map(|piece| piece.len() as u64).sum::<u64>();
        Ok(pieces)
    }
}

impl Column {
    fn new(field: &Field, input: usize, options: Vec<ChunkOptions>) -> Self {
        let writers = schema::leaves(field).into_iter().zip(options).map(|(leaf, own)| ChunkWriter::new(leaf, own));
        Self { field: field.clone(), input, writers: writers.collect(), extremes: Extremes::EMPTY }
    }

    fn finish_chunks(&mut self, encoder: &mut PageEncoder) -> Result<Vec<Chunk>> {
        let chunks = self.writers.iter_mut().map(|writer| writer.finish_chunk(encoder)).collect::<Result<Vec<_>>>()?;
        match &chunks[..] {
            [only] if !self.field.kind().is_nested() => self.extremes.include(&only.extremes),
            _ => self.extremes = Extremes::UNKNOWN,
        }
        Ok(chunks)
    }
}

/// Shrinks the bloom filters until they fit in `memory_bytes` together, and returns their total size.
fn fit_bloom_filters(leaves: &mut [&mut ChunkOptions], memory_bytes: usize) -> usize {
    let mut sizes: Vec<&mut usize> = leaves.iter_mut().flat_map(|leaf| &mut leaf.bloom_filter_bytes).collect();
    let limit = bloom::size_within(memory_bytes, sizes.len());
    sizes.iter_mut().for_each(|size| **size = limit.min(**size));
    sizes.into_iter().map(|size| *size).sum()
}

/// The crate writes only to memory and is given only valid types, so its failure is a fault of lithify's.
fn crate_failure(cause: ParquetError) -> Error {
    error!(Internal, "a Parquet file's metadata could not be written: {cause}")
}
