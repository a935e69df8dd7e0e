//! Writes a file in the layout that Java's default writer uses, which old readers need: version 1 pages,
//! PLAIN or dictionary encoded, with checksums, statistics and a page index.

mod bounds;
mod chunk;
mod dictionary;
mod dictionary_choice;
mod footer;
mod plain;
mod schema;
mod shred;

use arrow_array::ArrayRef;

use self::bounds::Extremes;
pub(crate) use self::bounds::MOST_BOUND_LENGTH;
use self::chunk::{Chunk, ChunkWriter, PageEncoder};
use self::dictionary_choice::DictionaryPool;
use self::footer::FooterBuilder;
use self::shred::Shredded;
use super::MAGIC;
use super::compression::Compressor;
use crate::error::Result;
use crate::io::Upload;
use crate::spec::stats::ColumnStats;
use crate::spec::types::Field;
use crate::table::options::Compression;

#[derive(Debug, Clone, Copy)]
pub(crate) struct WriterOptions {
    pub(crate) compression: Compression,
    pub(crate) row_group_bytes: usize,
    pub(crate) page_bytes: usize,
    pub(crate) page_rows: usize,
    /// Zero turns dictionaries off.
    pub(crate) dictionary_bytes: usize,
    /// The memory of all dictionaries together.
    pub(crate) dictionary_pool_bytes: usize,
    /// Whether binary columns get bounds at all.
    pub(crate) bounds_binary: bool,
}

pub(crate) struct ParquetWriter {
    upload: Upload,
    options: WriterOptions,
    encoder: PageEncoder,
    /// The distinct columns, each with a writer for each leaf.
    columns: Vec<(Field, Vec<ChunkWriter>)>,
    /// For each column of the file, which of `columns` it holds.
    sources: Vec<usize>,
    footer: FooterBuilder,
    buffered_rows: u64,
    extremes: Vec<Extremes>,
}

impl ParquetWriter {
    /// The file starts with `copies`: each is one of `fields` under another name, and is encoded only once.
    pub(crate) async fn new(
        mut upload: Upload,
        fields: &[Field],
        copies: &[(Field, usize)],
        options: WriterOptions,
    ) -> Result<Self> {
        upload.write(MAGIC).await?;
        let stored: Vec<&Field> = copies.iter().map(|(field, _)| field).chain(fields).collect();
        let footer = FooterBuilder::new(&schema::message(&stored));
        let leaves: Vec<_> = fields.iter().map(schema::leaves).collect();
        let leaf_count = leaves.iter().map(Vec::len).sum::<usize>().max(1);
        let encoder = PageEncoder {
            compressor: Compressor::new(options.compression),
            dictionaries: DictionaryPool::new(options.dictionary_pool_bytes, leaf_count),
            // An open page for every leaf must fit in the row group's memory.
            page_bytes: options.page_bytes.min((options.row_group_bytes / 4 / leaf_count).max(4 << 10)),
        };
        let writers =
            leaves.into_iter().map(|leaves| leaves.into_iter().map(|l| ChunkWriter::new(l, options)).collect());
        Ok(Self {
            upload,
            options,
            encoder,
            columns: fields.iter().cloned().zip(writers).collect(),
            sources: copies.iter().map(|(_, source)| *source).chain(0..fields.len()).collect(),
            footer,
            buffered_rows: 0,
            extremes: vec![Extremes::EMPTY; fields.len()],
        })
    }

    /// Pages and row groups end only between calls.
    pub(crate) async fn write(&mut self, arrays: &[ArrayRef]) -> Result<()> {
        let mut shredded = Shredded::default();
        for ((field, writers), array) in self.columns.iter_mut().zip(arrays) {
            for writer in writers {
                let leaf = shredded.fill(&writer.leaf, array).map_err(|cause| cause.in_column(&field.name))?;
                writer.append(leaf, &shredded, array.len(), &mut self.encoder)?;
            }
        }
        self.buffered_rows += arrays.first().map_or(0, |array| array.len() as u64);
        if self.buffered_bytes() >= self.options.row_group_bytes {
            self.flush_row_group().await?;
        }
        Ok(())
    }

    /// The size so far, less the footer. Unfinished pages count uncompressed.
    pub(crate) fn size(&self) -> u64 {
        self.upload.size() + self.buffered_bytes() as u64
    }

    /// Makes [`size`](Self::size) nearly exact.
    pub(crate) fn finish_pages(&mut self) -> Result<()> {
        let mut writers = self.columns.iter_mut().flat_map(|(_, writers)| writers);
        writers.try_for_each(|writer| writer.finish_page(&mut self.encoder, true))
    }

    /// The file's size, and the statistics of each of `fields` that is not nested, exact to [`MOST_BOUND_LENGTH`].
    pub(crate) async fn finish(mut self) -> Result<(u64, Vec<ColumnStats>)> {
        if self.buffered_rows > 0 {
            self.flush_row_group().await?;
        }
        self.upload.write(&self.footer.finish(self.upload.size())).await?;
        Ok((self.upload.finish().await?, self.extremes.iter().map(Extremes::stats).collect()))
    }

    fn buffered_bytes(&self) -> usize {
        self.sources.iter().flat_map(|source| &self.columns[*source].1).map(ChunkWriter::buffered_bytes).sum()
    }

    async fn flush_row_group(&mut self) -> Result<()> {
        let chunks = self.end_row_group()?;
        for chunk in self.sources.iter().flat_map(|source| &chunks[*source]) {
            for page in chunk.dictionary.iter().chain(&chunk.pages) {
                self.upload.write(&page.bytes).await?;
            }
        }
        Ok(())
    }

    /// The chunks of each of `columns`, which the footer then knows.
    fn end_row_group(&mut self) -> Result<Vec<Vec<Chunk>>> {
        let mut chunks = Vec::new();
        for ((field, writers), extremes) in self.columns.iter_mut().zip(&mut self.extremes) {
            let leaves = writers.iter_mut().map(|w| w.finish_chunk(&mut self.encoder)).collect::<Result<Vec<_>>>()?;
            match &leaves[..] {
                [only] if !field.kind().is_nested() => extremes.include(&only.extremes),
                _ => *extremes = Extremes::UNKNOWN,
            }
            chunks.push(leaves);
        }
        self.footer.begin_row_group(std::mem::take(&mut self.buffered_rows), self.upload.size());
        for chunk in self.sources.iter().flat_map(|source| &chunks[*source]) {
            self.footer.add_chunk(chunk, self.encoder.compressor.codec())?;
        }
        Ok(chunks)
    }
}
