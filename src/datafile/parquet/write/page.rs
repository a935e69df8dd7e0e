//! Encodes and compresses one page.

use bytes::Bytes;
use parquet::basic::{Encoding, PageType, Type as Physical};

use super::bounds::Bounds;
use super::chunk::ChunkOptions;
use super::schema::{Leaf, physical_type};
use super::{delta, plain};
use crate::datafile::parquet::compression::Compressor;
use crate::datafile::parquet::hybrid;
use crate::datafile::parquet::page_header::{PageHeader, PageKind};
use crate::datafile::parquet::uses_dictionary;
use crate::error::Result;
use crate::table::config::parquet::WriterVersion::{V1, V2};

/// The rows of a page that has not been encoded yet.
#[derive(Default)]
pub(super) struct OpenPage {
    pub(super) definitions: Vec<u8>,
    pub(super) repetitions: Vec<u8>,
    /// The values that are not null, and their number.
    pub(super) plain: Vec<u8>,
    pub(super) values: usize,
    pub(super) rows: usize,
}

pub(super) struct Page {
    /// The header, then the compressed body.
    pub(super) bytes: Bytes,
    pub(super) uncompressed_size: usize,
    pub(super) page_type: PageType,
    pub(super) encoding: Encoding,
}

/// A data page, with what the page index says of it.
pub(super) struct DataPage {
    pub(super) page: Page,
    pub(super) rows: usize,
    pub(super) values: usize,
    pub(super) nulls: usize,
    pub(super) bounds: Option<Bounds>,
}

impl OpenPage {
    /// About its size when it is encoded, as PLAIN and uncompressed.
    pub(super) fn bytes(&self) -> usize {
        self.plain.len() + (self.definitions.len() + self.repetitions.len()) / 8
    }

    /// The number of values and nulls.
    pub(super) fn levels(&self) -> usize {
        self.definitions.len().max(self.values)
    }

    /// Empties it, and frees what a long row took beyond a page of the usual size.
    pub(super) fn clear(&mut self, page_bytes: usize) {
        for buffer in [&mut self.definitions, &mut self.repetitions, &mut self.plain] {
            buffer.clear();
            buffer.shrink_to(4 * page_bytes.max(64 << 10));
        }
        self.values = 0;
        self.rows = 0;
    }

    /// `indices` are its values as a dictionary encoded them, if it uses one.
    pub(super) fn encode(&self, leaf: &Leaf, indices: Option<&[u8]>, options: &ChunkOptions) -> PageBody {
        let mut body = Vec::with_capacity(indices.unwrap_or(&self.plain).len() + self.definitions.len());
        let mut push_levels = |levels: &[u8], max_level: u8| {
            let start = body.len();
            match options.version {
                _ if max_level == 0 => {}
                V1 => push_runs_with_length(levels, max_level, &mut body),
                V2 => hybrid::encode(levels, hybrid::bit_width(max_level.into()), &mut body),
            }
            body.len() - start
        };
        let repetition_bytes = push_levels(&self.repetitions, leaf.max_repetition);
        let definition_bytes = push_levels(&self.definitions, leaf.max_definition);
        let encoding = match indices {
            Some(indices) => {
                body.extend_from_slice(indices);
                if options.version == V1 { Encoding::PLAIN_DICTIONARY } else { Encoding::RLE_DICTIONARY }
            }
            None => self.push_values(physical_type(&leaf.kind), options, &mut body),
        };
        let kind = match options.version {
            V1 => PageKind::Data { definition_encoding: Encoding::RLE, repetition_encoding: Encoding::RLE },
            V2 => PageKind::DataV2 {
                nulls: self.levels() - self.values,
                rows: self.rows,
                definition_bytes,
                repetition_bytes,
                is_compressed: body.len() > repetition_bytes + definition_bytes,
            },
        };
        PageBody { kind, encoding, values: self.levels(), bytes: body }
    }

    /// Appends the values in the encoding that Java uses for them where it has no dictionary.
    fn push_values(&self, physical: Physical, options: &ChunkOptions, body: &mut Vec<u8>) -> Encoding {
        let values = plain::split(physical, &self.plain, self.values);
        match (options.version, physical) {
            (V1, Physical::BOOLEAN) => {
                body.extend(hybrid::nonzero_bits(&self.plain));
                Encoding::PLAIN
            }
            (V1, _) | (V2, Physical::INT96 | Physical::FLOAT | Physical::DOUBLE) => {
                body.extend_from_slice(&self.plain);
                Encoding::PLAIN
            }
            (V2, Physical::BOOLEAN) => {
                push_runs_with_length(&self.plain, 1, body);
                Encoding::RLE
            }
            (V2, Physical::INT32 | Physical::INT64) => {
                delta::integers(values, if physical == Physical::INT32 { 32 } else { 64 }, body);
                Encoding::DELTA_BINARY_PACKED
            }
            (V2, Physical::BYTE_ARRAY | Physical::FIXED_LEN_BYTE_ARRAY) => {
                delta::byte_arrays(values, body);
                Encoding::DELTA_BYTE_ARRAY
            }
        }
    }
}

/// A page that is encoded, but not yet compressed.
pub(super) struct PageBody {
    kind: PageKind,
    encoding: Encoding,
    values: usize,
    bytes: Vec<u8>,
}

impl PageBody {
    pub(super) fn dictionary(plain: Vec<u8>, entries: usize, options: &ChunkOptions) -> Self {
        let encoding = if options.version == V1 { Encoding::PLAIN_DICTIONARY } else { Encoding::PLAIN };
        Self { kind: PageKind::Dictionary, encoding, values: entries, bytes: plain }
    }

    /// Compresses it, and puts its header in front.
    pub(super) fn finish(self, options: &ChunkOptions, compressor: &mut Compressor) -> Result<Page> {
        let Self { kind, encoding, values, bytes } = self;
        let uncompressed_size = bytes.len();
        let stored = match kind {
            PageKind::DataV2 { is_compressed: false, .. } => bytes,
            PageKind::DataV2 { definition_bytes, repetition_bytes, .. } => {
                let (levels, values) = bytes.split_at(repetition_bytes + definition_bytes);
                [levels, &compressor.compress(options.compression, values)?].concat()
            }
            PageKind::Data { .. } | PageKind::Dictionary => compressor.compress(options.compression, &bytes)?,
        };
        let checksum = Some(crc32fast::hash(&stored));
        let header = PageHeader { kind, uncompressed_size, compressed_size: stored.len(), checksum, values, encoding };
        let header = header.to_bytes();
        Ok(Page {
            uncompressed_size: header.len() + uncompressed_size,
            bytes: [header, stored].concat().into(),
            page_type: kind.page_type(),
            encoding,
        })
    }
}

impl Page {
    pub(super) fn uses_dictionary(&self) -> bool {
        uses_dictionary(self.encoding)
    }
}

fn push_runs_with_length(values: &[u8], greatest: u8, body: &mut Vec<u8>) {
    let mut encoded = Vec::new();
    hybrid::encode(values, hybrid::bit_width(greatest.into()), &mut encoded);
    body.extend((encoded.len() as u32).to_le_bytes());
    body.extend(encoded);
}
