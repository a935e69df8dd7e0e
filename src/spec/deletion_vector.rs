//! Deletion vectors, and the index files that hold them.

use roaring::RoaringBitmap;

use super::codec::crc32;
use super::cursor::{Cursor, to_size};
use super::index_manifest::VectorRange;
use crate::error::{Result, ensure, error};

const FILE_VERSION: u8 = 1;
const MAGIC_32: [u8; 4] = 1_581_511_376_u32.to_be_bytes();
const MAGIC_64: [u8; 4] = 1_681_511_377_u32.to_le_bytes();
/// The size before a vector, and the checksum after it.
const FRAME_BYTES: usize = 8;

/// The positions of a data file's deleted rows.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct DeletionVector {
    bitmap: RoaringBitmap,
    /// Whether it is stored in the 64-bit form. Its positions are below 2^32 all the same.
    is_64_bit: bool,
}

impl DeletionVector {
    pub(crate) fn empty(is_64_bit: bool) -> Self {
        Self { bitmap: RoaringBitmap::new(), is_64_bit }
    }

    /// The offset and length of bytes that hold the vector. Its range counts the frame only in the 64-bit form.
    pub(crate) fn span(range: &VectorRange, index_file_size: u64) -> Result<(u64, usize)> {
        let offset = to_size(range.offset)? as u64;
        let length = to_size(range.length)?;
        let room = index_file_size.checked_sub(offset).filter(|room| *room >= length as u64);
        let room =
            room.ok_or_else(|| error!(Corrupt, "the deletion vector of {} lies past its end", range.data_file))?;
        Ok((offset, room.min((length + FRAME_BYTES) as u64) as usize))
    }

    /// `bytes` begin at the range's offset. `rows` is the data file's count.
    pub(crate) fn parse(bytes: &[u8], range: &VectorRange, rows: u64) -> Result<Self> {
        Self::parse_framed(bytes, range, rows)
            .map_err(|cause| cause.at(format_args!("the deletion vector of {}", range.data_file)))
    }

    fn parse_framed(bytes: &[u8], range: &VectorRange, rows: u64) -> Result<Self> {
        let mut frame = Cursor(bytes);
        let size = to_size(i32::from_be_bytes(frame.array()?))?;
        let mut body = Cursor(frame.take(size)?);
        ensure!(crc32(body.0) == u32::from_be_bytes(frame.array()?), Corrupt, "its checksum is wrong");
        let magic = body.array()?;
        ensure!(magic == MAGIC_32 || magic == MAGIC_64, Corrupt, "it is of no known form");
        let is_64_bit = magic == MAGIC_64;
        ensure!(to_size(range.length)? == stated_length(size, is_64_bit), Corrupt, "it is not of the stated length");
        if is_64_bit {
            match u64::from_le_bytes(body.array()?) {
                0 => return Self::empty(is_64_bit).checked_against(range),
                1 if body.array()? == [0; 4] => {}
                _ => return Err(error!(Unsupported, "positions beyond 2^32 are not supported")),
            }
        }
        let bitmap = super::roaring::read(body.0)?;
        ensure!(bitmap.max().map(u64::from) < Some(rows), Corrupt, "it deletes a row beyond the file's {rows}");
        Self { bitmap, is_64_bit }.checked_against(range)
    }

    /// Readers count a file's rows by the cardinality that the range states, so it must be true.
    fn checked_against(self, range: &VectorRange) -> Result<Self> {
        let found = self.cardinality();
        match range.cardinality.filter(|stated| *stated != found) {
            Some(stated) => Err(error!(Corrupt, "it deletes {found} rows, not {stated}")),
            None => Ok(self),
        }
    }

    /// The number of deleted rows.
    pub(crate) fn cardinality(&self) -> u64 {
        self.bitmap.len()
    }

    /// The deleted rows, in rising order.
    pub(crate) fn positions(&self) -> impl Iterator<Item = u64> + use<> {
        self.bitmap.clone().into_iter().map(u64::from)
    }

    pub(crate) fn delete(&mut self, positions: &[u32]) {
        self.bitmap.extend(positions);
        self.bitmap.optimize();
    }

    /// Deletes the rows that `other` deletes in a file whose rows begin at `offset` within this vector's file.
    pub(crate) fn delete_shifted(&mut self, other: &Self, offset: u64) -> Result<()> {
        // A long run of deleted rows is compressed again after each chunk, so it never takes much memory.
        const CHUNK_ROWS: usize = 1 << 18;
        let fits = other.bitmap.max().is_none_or(|last| i32::try_from(offset + u64::from(last)).is_ok());
        ensure!(fits, Unsupported, "deleted rows beyond 2^31 in a joined file are not supported");
        let mut positions = other.bitmap.iter().map(|position| offset as u32 + position).peekable();
        while positions.peek().is_some() {
            self.delete(&positions.by_ref().take(CHUNK_ROWS).collect::<Vec<_>>());
        }
        Ok(())
    }

    pub(crate) fn memory_size(&self) -> usize {
        self.bitmap.serialized_size()
    }
}

/// An index file in the making.
pub(crate) struct VectorFile {
    pub(crate) bytes: Vec<u8>,
    pub(crate) ranges: Vec<VectorRange>,
}

impl VectorFile {
    pub(crate) fn new() -> Self {
        Self { bytes: vec![FILE_VERSION], ranges: Vec::new() }
    }

    pub(crate) fn push(&mut self, data_file: &str, vector: &DeletionVector) -> Result<()> {
        let bitmap = super::roaring::write(vector.bitmap.clone());
        let body = if vector.is_64_bit {
            // The 64-bit form is a list of 32-bit bitmaps. Here it has one, whose high word is 0.
            [&MAGIC_64[..], &1_u64.to_le_bytes(), &[0; 4], &bitmap].concat()
        } else {
            [&MAGIC_32[..], &bitmap].concat()
        };
        let offset = self.bytes.len();
        let fits = i32::try_from(offset + body.len() + FRAME_BYTES).is_ok();
        ensure!(fits, Unsupported, "a bucket's deletion vectors take more than 2 GiB");
        self.bytes.extend((body.len() as u32).to_be_bytes());
        self.bytes.extend_from_slice(&body);
        self.bytes.extend(crc32(&body).to_be_bytes());
        self.ranges.push(VectorRange {
            data_file: data_file.into(),
            offset: offset as i32,
            length: stated_length(body.len(), vector.is_64_bit) as i32,
            cardinality: Some(vector.cardinality()),
        });
        Ok(())
    }
}

fn stated_length(size: usize, is_64_bit: bool) -> usize {
    if is_64_bit { size + FRAME_BYTES } else { size }
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::path::Path;

    use super::*;
    use crate::spec::index_manifest::IndexEntry;

    #[test]
    fn javas_index_files_are_written_again_from_their_positions_to_the_same_bytes() {
        for name in ["deletion-vectors", "deletion-vectors-64", "append-deletion-vectors"] {
            let table = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/features").join(name).join("table");
            let paths = fs::read_dir(table.join("manifest")).unwrap().map(|entry| entry.unwrap().path());
            let manifests = paths.filter(|path| path.file_name().unwrap().to_str().unwrap().starts_with("index-"));
            let entries: Vec<_> =
                manifests.flat_map(|path| IndexEntry::read_all(&fs::read(path).unwrap()).unwrap()).collect();
            assert!(!entries.is_empty(), "{name}");
            for IndexEntry { file, .. } in entries {
                let stored = fs::read(table.join("index").join(&file.file_name)).unwrap();
                let mut written = VectorFile::new();
                for range in file.ranges() {
                    let read = DeletionVector::parse(&stored[range.offset as usize..], range, u64::MAX).unwrap();
                    let mut vector = DeletionVector::empty(read.is_64_bit);
                    vector.delete_shifted(&read, 0).unwrap();
                    written.push(&range.data_file, &vector).unwrap();
                }
                assert_eq!(written.ranges, file.ranges(), "{name}");
                assert!(written.bytes == stored, "{name}: {}", file.file_name);
            }
        }
    }
}
