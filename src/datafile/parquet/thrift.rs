//! Thrift's compact protocol, in which Parquet keeps its footers, page indexes and page headers.

use crate::error::{Error, Result, ensure, error};
use crate::spec::cursor::{Cursor, put_varint, put_zigzag, to_size};

const TRUE: u8 = 1;
const FALSE: u8 = 2;
const BYTE: u8 = 3;
const I16: u8 = 4;
const I32: u8 = 5;
const I64: u8 = 6;
const DOUBLE: u8 = 7;
const BINARY: u8 = 8;
const LIST: u8 = 9;
const SET: u8 = 10;
const STRUCT: u8 = 12;
/// In a list's first byte, it says that the length follows.
const LONG_LIST: usize = 15;
/// Parquet's own structs nest eight deep.
const MOST_DEPTH: u8 = 16;

/// A stored struct's fields, by id. What lies within them is decoded only when it is asked for.
#[derive(Default)]
pub(super) struct Fields<'a>([Value<'a>; 16]);

#[derive(Clone, Copy, Default)]
enum Value<'a> {
    #[default]
    Absent,
    /// An integer or a boolean.
    Number(i64),
    Binary(&'a [u8]),
    /// With the bytes from its start on.
    Nested(u8, Cursor<'a>),
}

impl<'a> Fields<'a> {
    pub(super) fn read(cursor: &mut Cursor<'a>) -> Result<Self> {
        let mut fields = Self::default();
        read_struct(cursor, 0, &mut fields.0).map(|()| fields)
    }

    pub(super) fn number(&self, id: usize) -> Option<i64> {
        if let Value::Number(number) = self.0[id] { Some(number) } else { None }
    }

    pub(super) fn required(&self, id: usize) -> Result<i64> {
        self.number(id).ok_or_else(lacks_field)
    }

    pub(super) fn binary(&self, id: usize) -> Result<&'a [u8]> {
        if let Value::Binary(bytes) = self.0[id] { Ok(bytes) } else { Err(lacks_field()) }
    }

    /// An absent struct has no fields.
    pub(super) fn fields(&self, id: usize) -> Result<Self> {
        if let Value::Nested(STRUCT, mut cursor) = self.0[id] { Self::read(&mut cursor) } else { Ok(Self::default()) }
    }

    /// Of a union: the id of the member that is set, or 0.
    pub(super) fn choice(&self) -> usize {
        self.0.iter().position(|value| !matches!(value, Value::Absent)).unwrap_or(0)
    }

    pub(super) fn structs(&self, id: usize) -> Result<Structs<'a>> {
        let Value::Nested(LIST, mut cursor) = self.0[id] else { return Err(lacks_field()) };
        let (left, item) = read_list_header(&mut cursor)?;
        if left == 0 || item == STRUCT { Ok(Structs { cursor, left }) } else { Err(lacks_field()) }
    }
}

/// The items of a list.
pub(super) struct Structs<'a> {
    cursor: Cursor<'a>,
    left: u64,
}

impl<'a> Structs<'a> {
    pub(super) fn take(&mut self) -> Result<Option<Fields<'a>>> {
        let Some(left) = self.left.checked_sub(1) else { return Ok(None) };
        self.left = left;
        Fields::read(&mut self.cursor).map(Some)
    }
}

fn lacks_field() -> Error {
    error!(Corrupt, "a field is missing or of the wrong type")
}

/// Fields whose ids lie past `slots` are skipped.
fn read_struct<'a>(cursor: &mut Cursor<'a>, depth: u8, slots: &mut [Value<'a>]) -> Result<()> {
    let mut id = 0i64;
    loop {
        let tag = cursor.byte()?;
        if tag == 0 {
            return Ok(());
        }
        id = if tag >> 4 == 0 { cursor.zigzag()? } else { id.saturating_add((tag >> 4).into()) };
        let value = match tag & 15 {
            TRUE => Value::Number(1),
            FALSE => Value::Number(0),
            other => read_value(cursor, other, depth + 1)?,
        };
        if let Some(slot) = usize::try_from(id).ok().and_then(|id| slots.get_mut(id)) {
            *slot = value;
        }
    }
}

fn read_value<'a>(cursor: &mut Cursor<'a>, kind: u8, depth: u8) -> Result<Value<'a>> {
    ensure!(depth < MOST_DEPTH, Corrupt, "its structs are nested too deeply");
    let start = *cursor;
    match kind {
        TRUE | FALSE | BYTE => return cursor.byte().map(|byte| Value::Number((byte as i8).into())),
        I16 | I32 | I64 => return cursor.zigzag().map(Value::Number),
        BINARY => {
            let length = to_size(cursor.varint()?)?;
            return cursor.take(length).map(Value::Binary);
        }
        DOUBLE => drop(cursor.take(8)?),
        LIST | SET => {
            let (count, item) = read_list_header(cursor)?;
            for _ in 0..count {
                read_value(cursor, item, depth + 1)?;
            }
        }
        STRUCT => read_struct(cursor, depth, &mut [])?,
        _ => return Err(error!(Corrupt, "a field is of no known type")),
    }
    Ok(Value::Nested(kind, start))
}

fn read_list_header(cursor: &mut Cursor) -> Result<(u64, u8)> {
    let tag = cursor.byte()?;
    Ok((if usize::from(tag >> 4) == LONG_LIST { cursor.varint()? } else { (tag >> 4).into() }, tag & 15))
}

/// A struct in the making. Ids must rise, by at most 15 at a time.
#[derive(Default)]
pub(super) struct Struct {
    bytes: Vec<u8>,
    last_id: u8,
}

impl Struct {
    pub(super) fn flag(&mut self, id: u8, value: bool) -> &mut Self {
        self.begin(id, if value { TRUE } else { FALSE });
        self
    }

    pub(super) fn byte(&mut self, id: u8, value: u8) -> &mut Self {
        self.begin(id, BYTE).push(value);
        self
    }

    pub(super) fn int(&mut self, id: u8, value: i64) -> &mut Self {
        put_zigzag(self.begin(id, I32), value);
        self
    }

    pub(super) fn long(&mut self, id: u8, value: u64) -> &mut Self {
        put_zigzag(self.begin(id, I64), value as i64);
        self
    }

    pub(super) fn binary(&mut self, id: u8, value: &[u8]) -> &mut Self {
        put_binary(self.begin(id, BINARY), value);
        self
    }

    pub(super) fn part(&mut self, id: u8, value: &Self) -> &mut Self {
        value.write_to(self.begin(id, STRUCT));
        self
    }

    pub(super) fn list(&mut self, id: u8, list: &List) -> &mut Self {
        let out = self.begin(id, LIST);
        out.push((list.count.min(LONG_LIST) as u8) << 4 | list.item);
        if list.count >= LONG_LIST {
            put_varint(out, list.count as u64);
        }
        out.extend_from_slice(&list.bytes);
        self
    }

    pub(super) fn write_to(&self, out: &mut Vec<u8>) {
        out.extend_from_slice(&self.bytes);
        out.push(0);
    }

    fn begin(&mut self, id: u8, kind: u8) -> &mut Vec<u8> {
        self.bytes.push((id - std::mem::replace(&mut self.last_id, id)) << 4 | kind);
        &mut self.bytes
    }
}

/// A list in the making, whose items must be of one type. An empty one is of structs.
pub(super) struct List {
    item: u8,
    count: usize,
    bytes: Vec<u8>,
}

impl List {
    pub(super) fn new() -> Self {
        Self { item: STRUCT, count: 0, bytes: Vec::new() }
    }

    pub(super) fn flag(&mut self, value: bool) {
        self.begin(TRUE).push(if value { TRUE } else { FALSE });
    }

    pub(super) fn int(&mut self, value: i64) {
        put_zigzag(self.begin(I32), value);
    }

    pub(super) fn long(&mut self, value: i64) {
        put_zigzag(self.begin(I64), value);
    }

    pub(super) fn binary(&mut self, value: &[u8]) {
        put_binary(self.begin(BINARY), value);
    }

    pub(super) fn part(&mut self, value: &Struct) {
        value.write_to(self.begin(STRUCT));
    }

    fn begin(&mut self, item: u8) -> &mut Vec<u8> {
        (self.item, self.count) = (item, self.count + 1);
        &mut self.bytes
    }
}

fn put_binary(out: &mut Vec<u8>, value: &[u8]) {
    put_varint(out, value.len() as u64);
    out.extend_from_slice(value);
}
