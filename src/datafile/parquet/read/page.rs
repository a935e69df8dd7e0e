//! Decodes one page as far as its levels, leaving the values plain or as dictionary indices.

use bytes::{Buf, Bytes};
use parquet::basic::{CompressionCodec, Encoding};

use super::shape::{Leaf, Levels};
use super::values::{Values, Width};
use super::{ReadContext, delta};
use crate::column::bytes::{ONES, SPARE_BYTES};
use crate::datafile::Reservation;
use crate::datafile::parquet::compression::decompress;
use crate::datafile::parquet::hybrid;
use crate::datafile::parquet::page_header::{PageHeader, PageKind};
use crate::error::{Result, ensure, error};
use crate::spec::cursor::{Cursor, cut_short};

/// The estimated bytes of a null in a column.
const NULL_BYTES: usize = 8;

pub(super) struct Dictionary {
    values: Values,
    entries: usize,
    /// The size of the longest, if their width varies.
    longest: usize,
    _memory: Reservation,
}

pub(super) struct DataPage {
    /// Either is empty if the leaf has no such levels. Outside lists, a page without nulls keeps none.
    pub(super) definitions: Vec<u8>,
    pub(super) repetitions: Vec<u8>,
    /// How many levels there are, and how many have been read.
    pub(super) length: usize,
    pub(super) position: usize,
    /// The average size of a decoded value.
    pub(super) value_bytes: usize,
    /// How many rows begin among the levels that have not been read.
    pub(super) rows_left: usize,
    /// Whether the decoded page would be far larger than a batch. Then batches are sized value by value, not by averages.
    is_large: bool,
    values: Stored,
    _memory: Reservation,
}

enum Stored {
    Plain(Bytes),
    Indices { indices: Vec<u32>, position: usize },
}

/// What stays the same for all pages of a column chunk.
pub(super) struct PageDecoder {
    pub(super) context: ReadContext,
    pub(super) codec: CompressionCodec,
    pub(super) levels: Levels,
    pub(super) width: Width,
    pub(super) dictionary: Option<Dictionary>,
}

impl DataPage {
    /// None unless it uses the dictionary.
    pub(super) fn indices(&self) -> &[u32] {
        if let Stored::Indices { indices, .. } = &self.values { indices } else { &[] }
    }
}

impl PageDecoder {
    pub(super) fn new(context: &ReadContext, leaf: &Leaf, codec: CompressionCodec) -> Self {
        Self { context: context.clone(), codec, levels: leaf.levels, width: leaf.conversion.width, dictionary: None }
    }

    /// `None` for a dictionary, which the decoder keeps.
    pub(super) fn decode(&mut self, header: &PageHeader, mut stored: Bytes) -> Result<Option<DataPage>> {
        header.ensure_intact(&stored)?;
        let mut memory = self.context.memory.reservation();
        let Levels { present, repetition, .. } = self.levels;
        let length = header.values;
        memory.resize(
            header
                .uncompressed_size
                .saturating_add(length.saturating_mul(usize::from(present.min(1) + repetition.min(1)))),
        )?;
        let decompress = |codec, bytes, size| decompress(&self.context, codec, bytes, size);
        let (repetitions, mut definitions, body) = match header.kind {
            PageKind::Dictionary => {
                let plain = decompress(self.codec, stored, header.uncompressed_size)?;
                let mut values = Values::default();
                values.data.reserve_exact(plain.len() + SPARE_BYTES);
                values.push_plain(&mut Cursor(&plain), self.width, length)?;
                // Entries are copied in fixed-size blocks, which may read past the last entry.
                values.data.extend([0; SPARE_BYTES]);
                memory.resize(plain.len() + size_of_val(&*values.ends))?;
                let longest = values.longest();
                self.dictionary = Some(Dictionary { values, entries: length, longest, _memory: memory });
                return Ok(None);
            }
            PageKind::Data { definition_encoding, repetition_encoding } => {
                let mut body = decompress(self.codec, stored, header.uncompressed_size)?;
                let repetitions = prefixed_levels(&mut body, repetition_encoding, repetition, length)?;
                (repetitions, prefixed_levels(&mut body, definition_encoding, present, length)?, body)
            }
            PageKind::DataV2 { definition_bytes, repetition_bytes, is_compressed, .. } => {
                let repetitions = levels(&split(&mut stored, repetition_bytes)?, repetition, length)?;
                let definitions = levels(&split(&mut stored, definition_bytes)?, present, length)?;
                let size =
                    header.uncompressed_size.checked_sub(repetition_bytes + definition_bytes).ok_or_else(cut_short)?;
                let codec = if is_compressed { self.codec } else { CompressionCodec::UNCOMPRESSED };
                (repetitions, definitions, decompress(codec, stored, size)?)
            }
        };
        let count = if present == 0 { length } else { count_equal(&definitions, present) };
        if count == length && repetition == 0 {
            definitions = Vec::new();
        }
        let values = self.values(header.encoding, body, count, &mut memory)?;
        let value_bytes =
            self.width.bytes().unwrap_or_else(|| self.total_bytes(&values).div_ceil(count.max(1)).saturating_add(4));
        let rows_left = if repetition == 0 { length } else { count_equal(&repetitions, 0) };
        let is_large = length.saturating_mul(value_bytes) > 2 * self.context.bytes_per_file;
        Ok(Some(DataPage {
            definitions,
            repetitions,
            length,
            position: 0,
            value_bytes,
            rows_left,
            is_large,
            values,
            _memory: memory,
        }))
    }

    /// How many of the next `max_rows` rows begin in this page and make no more than a batch.
    pub(super) fn rows_within_batch(&self, page: &DataPage, max_rows: usize) -> usize {
        if !page.is_large {
            return page.rows_left.min(max_rows);
        }
        let mut sizes = self.value_sizes(page);
        let mut rows = 0;
        let mut bytes = 0usize;
        for level in page.position..page.length {
            if page.repetitions.get(level).is_none_or(|repetition| *repetition == 0) {
                if rows == max_rows {
                    break;
                }
                rows += 1;
            }
            let has_value = page.definitions.get(level).is_none_or(|definition| *definition == self.levels.present);
            bytes = bytes.saturating_add(if has_value { sizes.next().unwrap_or(0) } else { NULL_BYTES });
            if bytes > self.context.bytes_per_file {
                return rows.saturating_sub(1);
            }
        }
        rows
    }

    /// The decoded size of the page's next `count` values.
    pub(super) fn decoded_bytes(&self, page: &DataPage, count: usize) -> usize {
        if page.is_large && self.width == Width::Variable {
            self.value_sizes(page).take(count).fold(0, usize::saturating_add)
        } else {
            count.saturating_mul(page.value_bytes)
        }
    }

    /// The sizes of the values that have not been read. It ends early in a damaged page, which reading them will report.
    fn value_sizes<'a>(&'a self, page: &'a DataPage) -> impl Iterator<Item = usize> {
        let (mut plain, mut indices) = match &page.values {
            Stored::Plain(plain) => (&plain[..], [].iter()),
            Stored::Indices { indices, position } => (&[][..], indices[*position..].iter()),
        };
        std::iter::from_fn(move || {
            if let Some(bytes) = self.width.bytes() {
                return Some(bytes);
            }
            if let Some(index) = indices.next() {
                return Some(4 + self.dictionary.as_ref()?.values.value(*index as usize).len());
            }
            let size = (u32::from_le_bytes(*plain.first_chunk()?) as usize).checked_add(4)?;
            plain = plain.get(size..)?;
            Some(size)
        })
    }

    /// Moves the page's next `count` values to `out`.
    pub(super) fn take_values(&self, page: &mut DataPage, count: usize, out: &mut Values) -> Result<()> {
        match (&mut page.values, &self.dictionary) {
            (Stored::Plain(plain), _) => {
                let mut cursor = Cursor(plain);
                out.push_plain(&mut cursor, self.width, count)?;
                plain.advance(plain.len() - cursor.0.len());
            }
            (Stored::Indices { indices, position }, dictionary) => {
                let dictionary = dictionary.as_ref().ok_or_else(cut_short)?;
                let indices = &indices[*position..*position + count];
                if self.width == Width::Variable && dictionary.longest <= SPARE_BYTES {
                    out.push_short_entries(&dictionary.values, dictionary.longest, indices);
                } else {
                    out.push_entries(&dictionary.values, self.width, indices)?;
                }
                *position += count;
            }
        }
        Ok(())
    }

    fn values(&self, encoding: Encoding, mut body: Bytes, count: usize, memory: &mut Reservation) -> Result<Stored> {
        let plain = match (encoding, self.width) {
            _ if count == 0 => Vec::new(),
            (Encoding::PLAIN, Width::Bit) => {
                memory.grow(count)?;
                let mut bits = vec![0; count];
                hybrid::Packed::unpack(&split(&mut body, count.div_ceil(8))?, 1, &mut bits);
                bits
            }
            (Encoding::PLAIN, _) => return Ok(Stored::Plain(body)),
            (Encoding::RLE, Width::Bit) => {
                memory.grow(count)?;
                prefixed_levels(&mut body, encoding, 1, count)?
            }
            (Encoding::PLAIN_DICTIONARY | Encoding::RLE_DICTIONARY, _) => {
                memory.grow(count.saturating_mul(4))?;
                let width = split(&mut body, 1)?[0];
                let past_end = || error!(Corrupt, "a page points past the end of its dictionary");
                let last = self.dictionary.as_ref().and_then(|dictionary| dictionary.entries.checked_sub(1));
                let indices =
                    hybrid::decode(&body, width, count, last.ok_or_else(past_end)? as u32)?.ok_or_else(past_end)?;
                return Ok(Stored::Indices { indices, position: 0 });
            }
            (Encoding::DELTA_BINARY_PACKED, _) => delta::integers(&body, self.width, count, memory)?,
            (Encoding::DELTA_LENGTH_BYTE_ARRAY, _) => delta::length_byte_arrays(&body, self.width, count, memory)?,
            (Encoding::DELTA_BYTE_ARRAY, _) => delta::byte_arrays(&body, self.width, count, memory)?,
            (Encoding::BYTE_STREAM_SPLIT, Width::Fixed(width)) => join_byte_streams(&body, width, count, memory)?,
            (other, _) => return Err(error!(Unsupported, "the Parquet encoding {other} is not supported")),
        };
        Ok(Stored::Plain(plain.into()))
    }

    fn total_bytes(&self, values: &Stored) -> usize {
        match (values, &self.dictionary) {
            (Stored::Plain(plain), _) => plain.len(),
            // Adding up short values would cost more than the memory that it saves.
            (Stored::Indices { indices, .. }, Some(dictionary)) if dictionary.longest <= SPARE_BYTES => {
                indices.len().saturating_mul(dictionary.longest)
            }
            (Stored::Indices { indices, .. }, Some(dictionary)) => {
                indices.iter().fold(0, |sum, index| sum.saturating_add(dictionary.values.value(*index as usize).len()))
            }
            (Stored::Indices { .. }, None) => 0,
        }
    }
}

pub(super) fn count_equal(levels: &[u8], level: u8) -> usize {
    let (words, rest) = levels.as_chunks();
    let unequal = |word: &[u8; 8]| hybrid::nonzero_bytes(u64::from_le_bytes(*word) ^ (ONES * u64::from(level)));
    let in_words: usize = words.iter().map(|word| 8 - unequal(word).count_ones() as usize).sum();
    in_words + rest.iter().filter(|found| **found == level).count()
}

/// BYTE_STREAM_SPLIT stores the first bytes of all values, then their second bytes, and so on.
fn join_byte_streams(streams: &[u8], width: usize, count: usize, memory: &mut Reservation) -> Result<Vec<u8>> {
    let is_complete = count.checked_mul(width) == Some(streams.len());
    ensure!(is_complete, Corrupt, "a page has another number of values than its levels say");
    memory.grow(streams.len())?;
    let mut plain = vec![0; streams.len()];
    for (position, stream) in streams.chunks_exact(count).enumerate() {
        plain[position..].iter_mut().step_by(width).zip(stream).for_each(|(slot, byte)| *slot = *byte);
    }
    Ok(plain)
}

fn split(bytes: &mut Bytes, length: usize) -> Result<Bytes> {
    if length <= bytes.len() { Ok(bytes.split_to(length)) } else { Err(cut_short()) }
}

fn prefixed_levels(body: &mut Bytes, encoding: Encoding, greatest: u8, count: usize) -> Result<Vec<u8>> {
    if greatest == 0 {
        return Ok(Vec::new());
    }
    ensure!(encoding == Encoding::RLE, Unsupported, "{encoding} levels are not supported");
    let length = split(body, 4)?.get_u32_le();
    levels(&split(body, length as usize)?, greatest, count)
}

fn levels(bytes: &[u8], greatest: u8, count: usize) -> Result<Vec<u8>> {
    if greatest == 0 {
        return Ok(Vec::new());
    }
    hybrid::decode(bytes, hybrid::bit_width(greatest.into()), count, greatest.into())?
        .ok_or_else(|| error!(Corrupt, "a level is deeper than the schema"))
}
