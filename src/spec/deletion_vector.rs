//! Deletion vectors, and the index files that hold them.

use super::crc32::crc32;
use super::cursor::{Cursor, to_size};
use super::index_manifest::VectorRange;
use super::roaring::{self, container::Container};
use crate::error::{Result, ensure, error};

const FILE_VERSION: u8 = 1;
const MAGIC_32: [u8; 4] = 1_581_511_376_u32.to_be_bytes();
const MAGIC_64: [u8; 4] = 1_681_511_377_u32.to_le_bytes();
/// The size before a vector, and the checksum after it.
const FRAME_BYTES: usize = 8;

/// The positions of a data file's deleted rows.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct DeletionVector {
    /// In Roaring's portable format, and known to be valid.
    bitmap: Vec<u8>,
    /// Whether it is stored in the 64-bit form.
    is_wide: bool,
    pub(crate) cardinality: u64,
}

impl DeletionVector {
    pub(crate) fn empty(is_wide: bool) -> Self {
        Self { bitmap: roaring::of_sorted(&[]), is_wide, cardinality: 0 }
    }

    /// The offset and length of bytes that hold the vector. Its range counts the frame only in the 64-bit form.
    pub(crate) fn span(range: &VectorRange, index_file_size: u64) -> Result<(u64, usize)> {
        let (offset, length) = (to_size(range.offset)? as u64, to_size(range.length)?);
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
        let is_wide = magic == MAGIC_64;
        ensure!(to_size(range.length)? == stated_length(size, is_wide), Corrupt, "it is not of the stated length");
        if is_wide {
            match u64::from_le_bytes(body.array()?) {
                0 => return Self::empty(true).matching(range),
                1 if body.array()? == [0; 4] => {}
                _ => return Err(error!(Unsupported, "positions beyond 2^32 are not supported")),
            }
        }
        let containers = roaring::read(body.0)?;
        let last = containers.last().and_then(|container| positions_in(container).last());
        ensure!(last < Some(rows), Corrupt, "it deletes a row beyond the file's {rows}");
        let cardinality = containers.iter().map(|container| u64::from(container.cardinality)).sum();
        Self { bitmap: body.0.to_vec(), is_wide, cardinality }.matching(range)
    }

    /// Readers count rows by the stated number.
    fn matching(self, range: &VectorRange) -> Result<Self> {
        let found = self.cardinality;
        match range.cardinality.filter(|stated| *stated != found) {
            Some(stated) => Err(error!(Corrupt, "it deletes {found} rows, not {stated}")),
            None => Ok(self),
        }
    }

    /// In rising order. Only one container is decoded at a time.
    pub(crate) fn positions(&self) -> Result<impl Iterator<Item = u64> + use<>> {
        let own = |container: Container| Container { bytes: container.bytes.into_owned().into(), ..container };
        let containers: Vec<Container<'static>> = roaring::read(&self.bitmap)?.into_iter().map(own).collect();
        Ok(containers.into_iter().flat_map(|container| positions_in(&container)))
    }

    /// `positions` rise strictly, and none is deleted yet.
    pub(crate) fn delete(&mut self, positions: &[u32]) -> Result<()> {
        self.bitmap = roaring::union(&self.bitmap, &roaring::of_sorted(positions))?;
        self.cardinality += positions.len() as u64;
        Ok(())
    }

    /// Adds the rows of a file that begins `offset` rows into this one, behind all that are deleted so far.
    pub(crate) fn delete_shifted(&mut self, other: &Self, offset: u64) -> Result<()> {
        const AT_ONCE: usize = 1 << 18;
        let mut positions = other.positions()?.map(|position| i32::try_from(offset + position).map(i32::cast_unsigned));
        loop {
            let some: Result<Vec<u32>, _> = positions.by_ref().take(AT_ONCE).collect();
            match some
                .map_err(|_| error!(Unsupported, "deleted rows beyond 2^31 in a joined file are not supported"))?
            {
                some if some.is_empty() => return Ok(()),
                some => self.delete(&some)?,
            }
        }
    }

    pub(crate) fn memory_size(&self) -> usize {
        self.bitmap.len()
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
        let body = match vector.is_wide {
            // One bitmap, whose high word is 0.
            true => [&MAGIC_64[..], &1_u64.to_le_bytes(), &[0; 4], &vector.bitmap].concat(),
            false => [&MAGIC_32[..], &vector.bitmap].concat(),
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
            length: stated_length(body.len(), vector.is_wide) as i32,
            cardinality: Some(vector.cardinality),
        });
        Ok(())
    }
}

fn stated_length(size: usize, is_wide: bool) -> usize {
    if is_wide { size + FRAME_BYTES } else { size }
}

fn positions_in(container: &Container) -> impl Iterator<Item = u64> + use<> {
    let base = container.key << 16;
    container.runs().into_iter().flat_map(|run| run.start..run.end).map(move |low| base | u64::from(low))
}
