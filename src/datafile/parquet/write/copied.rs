//! Takes another file's row groups as they are. Their statistics and page index are written anew, as for any chunk.
//!
//! A column is encoded anew if its dictionary would bring along values of other rows.

use bytes::Bytes;
use parquet::basic::Encoding;
use parquet::schema::types::ColumnDescPtr;

use super::bounds::Extremes;
use super::chunk::{Chunk, ChunkOptions};
use super::page::{DataPage, Page};
use super::shred::Shredded;
use super::{Column, ParquetWriter};
use crate::datafile::ReadContext;
use crate::datafile::parquet::compression::codec_of;
use crate::datafile::parquet::page_header::PageKind;
use crate::datafile::parquet::read::{EncodedChunk, EncodedFile, EncodedGroup, EncodedPage};
use crate::error::Result;
use crate::spec::stats::ColumnStats;
use crate::spec::types::Field;
use crate::table::config::parquet::WriterVersion;

/// A row group that a writer has found to be as it could have written it.
pub(crate) struct CopiedGroup {
    pub(crate) rows: u64,
    chunks: Vec<Chunk>,
}

impl CopiedGroup {
    /// Those of the column at that position in the file.
    pub(crate) fn stats(&self, column: usize) -> ColumnStats {
        self.chunks[column].extremes.stats()
    }
}

impl ParquetWriter {
    /// `None` if none of the file's row groups can be copied into this one. It may tell so without a request.
    pub(crate) async fn open_to_copy(
        &self,
        context: &ReadContext,
        path: &str,
        size: u64,
    ) -> Result<Option<EncodedFile>> {
        if !self.columns.iter().all(Column::takes_copies) {
            return Ok(None);
        }
        // A key's copy may share its original's column here, and has its own name only in the schema.
        let named =
            |(column, leaf): (&Column, &ColumnDescPtr)| Field { name: leaf.name().into(), ..column.field.clone() };
        let fields: Vec<Field> = self.stored_columns().zip(self.footer.schema().columns()).map(named).collect();
        EncodedFile::open(context, path, size, &fields, self.footer.schema()).await
    }

    /// `None` if the table asks for another codec or encoding.
    pub(crate) fn accept(&self, file: &EncodedFile, group: &EncodedGroup) -> Result<Option<CopiedGroup>> {
        let mut chunks = Vec::new();
        for (position, (column, encoded)) in self.stored_columns().zip(&group.chunks).enumerate() {
            let Some(mut chunk) = column.accept(encoded) else { return Ok(None) };
            if encoded.has_foreign_entries {
                let mut writer = column.writers[0].fresh();
                let mut encoder = self.encoder.fresh();
                let mut shredded = Shredded::default();
                file.decode_all(position, encoded, &mut |array| writer.write(&array, &mut shredded, &mut encoder))?;
                chunk = writer.finish_chunk(&mut encoder)?;
            }
            chunks.push(chunk);
        }
        Ok(Some(CopiedGroup { rows: group.rows, chunks }))
    }

    /// Ends the open row group, adds this one, and returns the bytes of both.
    pub(crate) fn copy(&mut self, CopiedGroup { rows, chunks }: CopiedGroup) -> Result<Vec<Bytes>> {
        let mut pieces = self.flush()?;
        let of_fields = &chunks[chunks.len() - self.field_count..];
        self.columns.iter_mut().zip(of_fields).for_each(|(column, chunk)| column.extremes.include(&chunk.extremes));
        let copied = self.footer.add_row_group(rows, &Vec::from_iter(&chunks), self.offset)?;
        self.offset += copied.iter().map(|piece| piece.len() as u64).sum::<u64>();
        pieces.extend(copied);
        Ok(pieces)
    }

    fn stored_columns(&self) -> impl Iterator<Item = &Column> {
        self.stored.iter().map(|position| &self.columns[*position])
    }
}

impl Column {
    /// What a footer does not tell would take decoding: the rows of a nested page, the signed order of binary values, and
    /// the members of a bloom filter.
    fn takes_copies(&self) -> bool {
        let kind = self.field.kind();
        let is_plain = |options: ChunkOptions| {
            options.has_bounds && options.bloom_filter_bytes.is_none() && options.version == WriterVersion::V1
        };
        !kind.is_nested() && !kind.is_binary() && self.writers.iter().all(|writer| is_plain(writer.options()))
    }

    fn accept(&self, chunk: &EncodedChunk) -> Option<Chunk> {
        let kind = self.field.kind();
        let options = self.writers.first()?.options();
        if chunk.codec != codec_of(options.compression) || chunk.dictionary.is_some() && !options.uses_dictionary {
            return None;
        }
        let mut pages = Vec::with_capacity(chunk.pages.len());
        for (encoded, stats) in &chunk.pages {
            let page = page_of(encoded);
            let is_known = page.encoding == Encoding::PLAIN || page.uses_dictionary() && chunk.dictionary.is_some();
            if !is_known || !matches!(encoded.header.kind, PageKind::Data { .. }) {
                return None;
            }
            let rows = encoded.header.values;
            let nulls = stats.null_count? as usize;
            let bounds = Extremes::of(stats.clone()).bounds(kind, options.page_bound_bytes);
            pages.push(DataPage { page, rows, values: rows - nulls, nulls, bounds });
        }
        Some(Chunk {
            kind: kind.clone(),
            options,
            dictionary: chunk.dictionary.as_ref().map(page_of),
            pages,
            bloom_filter: None,
            extremes: Extremes::of(chunk.stats.clone()),
            has_exact_extremes: chunk.has_exact_bounds,
        })
    }
}

fn page_of(EncodedPage { header, bytes }: &EncodedPage) -> Page {
    Page {
        bytes: bytes.clone(),
        uncompressed_size: bytes.len() - header.compressed_size + header.uncompressed_size,
        page_type: header.kind.page_type(),
        encoding: header.encoding,
    }
}
