//! Checks that the `parquet` crate can safely decode a footer or a page index.
//!
//! The crate recurses as deep as the schema, copies each group's name to every leaf below it, and allocates by the
//! lengths that lists state. In wasm, an overflow of the stack or the heap is a trap and not an error.

use parquet::file::metadata::ColumnChunkMetaData;

use crate::datafile::parquet::thrift::{self, BINARY, BYTE, DOUBLE, FALSE, I16, I32, I64, LIST, STRUCT, TRUE};
use crate::error::{Error, Result, ensure, error};
use crate::spec::cursor::{Cursor, to_size};
use crate::spec::limits;

/// The crate reads a known field as the type that it expects, whatever type is stated. Where the two differ, it would
/// find other lengths in the following bytes than this check did, so they must agree.
#[derive(Clone, Copy)]
enum Expected {
    /// The crate skips the field by its stated type.
    Skipped,
    Flag,
    Byte,
    Int,
    Double,
    Binary,
    /// With the bytes that the crate allocates for each item, at most.
    List(&'static Expected, usize),
    /// With its fields, by id from 1.
    Struct(&'static [Expected]),
}
use Expected::*;

const EMPTY: Expected = Struct(&[]);
const TIME: Expected = Struct(&[Flag, Struct(&[EMPTY; 3])]);
#[rustfmt::skip]
const LOGICAL_TYPE: Expected = Struct(&[
    EMPTY, EMPTY, EMPTY, EMPTY, Struct(&[Int, Int]), EMPTY, TIME, TIME, Skipped, Struct(&[Byte, Flag]),
    EMPTY, EMPTY, EMPTY, EMPTY, EMPTY, Struct(&[Byte]), Struct(&[Binary]), Struct(&[Binary, Int]), EMPTY,
]);
const SCHEMA_ELEMENT: &[Expected] = &[Int, Int, Int, Binary, Int, Int, Int, Int, Int, LOGICAL_TYPE];
const STATISTICS: Expected = Struct(&[Binary, Binary, Int, Int, Binary, Binary, Flag, Flag, Int]);
#[rustfmt::skip]
const COLUMN_METADATA: Expected = Struct(&[
    Int, List(&Int, 0), Skipped, Int, Int, Int, Int, Skipped, Int, Int, Int, STATISTICS, Skipped, Int, Int, Skipped, Struct(&[Struct(&[Double; 8]), List(&Int, 4)]),
]);
const CHUNK_BYTES: usize = size_of::<ColumnChunkMetaData>();
const CHUNKS: Expected = List(&Struct(&[Binary, Int, COLUMN_METADATA, Int, Int, Int, Int]), CHUNK_BYTES);
const ROW_GROUP: Expected = Struct(&[CHUNKS, Int, Int, List(&Struct(&[Int, Flag, Flag]), 8), Int, Skipped, Int]);
const KEY_VALUES: Expected = List(&Struct(&[Binary, Binary]), 48);
const FILE: &[Expected] =
    &[Int, Skipped, Int, List(&ROW_GROUP, 256), KEY_VALUES, Binary, List(&Struct(&[EMPTY; 3]), 1)];

const COUNTS: Expected = List(&Int, 8);
const BOUNDS: Expected = List(&Binary, 32);
const COLUMN_INDEX: Expected = Struct(&[List(&Byte, 1), BOUNDS, BOUNDS, Int, COUNTS, COUNTS, COUNTS, COUNTS]);
const OFFSET_INDEX: Expected = Struct(&[List(&Struct(&[Int, Int, Int]), 24), COUNTS]);

/// About how many bytes the crate will allocate to decode it.
pub(super) fn check_column_index(index: &[u8]) -> Result<usize> {
    check_as(index, COLUMN_INDEX)
}

pub(super) fn check_offset_index(index: &[u8]) -> Result<usize> {
    check_as(index, OFFSET_INDEX)
}

fn check_as(bytes: &[u8], expected: Expected) -> Result<usize> {
    let mut walk = Walk { allocated: bytes.len() };
    walk.value(&mut Cursor(bytes), expected, STRUCT).map_err(|cause| cause.at("a damaged page index"))?;
    Ok(walk.allocated)
}

/// About how many bytes the crate will allocate to decode the footer.
pub(super) fn check(footer: &[u8]) -> Result<usize> {
    let mut walk = Walk { allocated: footer.len() };
    thrift::for_each_field(&mut Cursor(footer), |cursor, id, wire_type| match id {
        2 if wire_type == LIST => walk.schema(cursor),
        2 => Err(wrong_type()),
        8 => Err(error!(Unsupported, "encrypted Parquet files are not supported")),
        _ => walk.field(cursor, FILE, id, wire_type),
    })?;
    Ok(walk.allocated)
}

struct Walk {
    allocated: usize,
}

/// A group of the schema whose children have not all been seen.
struct OpenGroup {
    children_left: usize,
    path_bytes: usize,
}

impl Walk {
    /// The elements list the tree depth first.
    fn schema(&mut self, cursor: &mut Cursor) -> Result<()> {
        let mut open: Vec<OpenGroup> = Vec::new();
        for _ in 0..thrift::list_header(cursor)?.0 {
            let (name_bytes, children) = self.schema_element(cursor)?;
            let mut path_bytes = name_bytes + size_of::<String>();
            if let Some(parent) = open.last_mut() {
                parent.children_left -= 1;
                path_bytes += parent.path_bytes;
            }
            self.allocate(1, CHUNK_BYTES + path_bytes);
            self.allocate(children, size_of::<usize>());
            open.push(OpenGroup { children_left: children, path_bytes });
            while open.pop_if(|group| group.children_left == 0).is_some() {}
            limits::FILE_SCHEMA_DEPTH.check(open.len())?;
        }
        ensure!(open.is_empty(), Corrupt, "its schema lacks columns");
        Ok(())
    }

    /// The length of its name, and the number of its children.
    fn schema_element(&mut self, cursor: &mut Cursor) -> Result<(usize, usize)> {
        let mut name_bytes = 0;
        let mut children = 0;
        thrift::for_each_field(cursor, |cursor, id, wire_type| {
            let mut value = *cursor;
            self.field(cursor, SCHEMA_ELEMENT, id, wire_type)?;
            match id {
                4 => name_bytes = to_size(value.varint()?)?,
                5 => children = to_size(value.zigzag()? as i32)?,
                _ => {}
            }
            Ok(())
        })?;
        Ok((name_bytes, children))
    }

    fn field(&mut self, cursor: &mut Cursor, fields: &[Expected], id: i16, wire_type: u8) -> Result<()> {
        self.value(cursor, fields.get((id as usize).wrapping_sub(1)).copied().unwrap_or(Skipped), wire_type)
    }

    fn value(&mut self, cursor: &mut Cursor, expected: Expected, wire_type: u8) -> Result<()> {
        match (expected, wire_type) {
            (Int, I16 | I32 | I64) => cursor.varint().map(drop),
            (Struct(fields), STRUCT) => {
                thrift::for_each_field(cursor, |cursor, id, wire_type| self.field(cursor, fields, id, wire_type))
            }
            (List(item, item_bytes), LIST) => {
                let (count, item_type) = thrift::list_header(cursor)?;
                self.allocate(count, item_bytes);
                (0..count).try_for_each(|_| self.value(cursor, *item, item_type))
            }
            (Skipped, _) | (Flag, TRUE | FALSE) | (Byte, BYTE) | (Double, DOUBLE) | (Binary, BINARY) => {
                thrift::skip(cursor, wire_type)
            }
            _ => Err(wrong_type()),
        }
    }

    fn allocate(&mut self, count: usize, bytes_each: usize) {
        self.allocated = self.allocated.saturating_add(count.saturating_mul(bytes_each));
    }
}

fn wrong_type() -> Error {
    error!(Corrupt, "a field is of the wrong type")
}
