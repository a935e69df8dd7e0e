//! As much of Protocol Buffers as ORC's footers need.

use crate::error::{Result, error};
use crate::spec::cursor::{Cursor, put_varint, to_size};

/// Each field's number and value, in the stored order.
pub(crate) struct Message<'a>(Vec<(u64, Value<'a>)>);

#[derive(Clone, Copy)]
enum Value<'a> {
    Number(u64),
    Bytes(&'a [u8]),
}

impl<'a> Message<'a> {
    pub(crate) fn parse(bytes: &'a [u8]) -> Result<Self> {
        let mut cursor = Cursor(bytes);
        let mut fields = Vec::new();
        while !cursor.0.is_empty() {
            let tag = cursor.varint()?;
            let length = match tag & 7 {
                0 => {
                    fields.push((tag >> 3, Value::Number(cursor.varint()?)));
                    continue;
                }
                1 => 8,
                2 => to_size(cursor.varint()?)?,
                5 => 4,
                _ => return Err(error!(Corrupt, "a damaged footer")),
            };
            fields.push((tag >> 3, Value::Bytes(cursor.take(length)?)));
        }
        Ok(Self(fields))
    }

    /// The field's last value, or zero if it is absent.
    pub(crate) fn number(&self, field: u64) -> u64 {
        if let Some(Value::Number(number)) = self.values(field).last() { number } else { 0 }
    }

    /// The values of a repeated field, whether it is packed or not.
    pub(crate) fn numbers(&self, field: u64) -> Result<Vec<u64>> {
        let mut numbers = Vec::new();
        for value in self.values(field) {
            match value {
                Value::Number(number) => numbers.push(number),
                Value::Bytes(packed) => {
                    let mut cursor = Cursor(packed);
                    while !cursor.0.is_empty() {
                        numbers.push(cursor.varint()?);
                    }
                }
            }
        }
        Ok(numbers)
    }

    pub(crate) fn strings(&self, field: u64) -> impl Iterator<Item = &'a [u8]> {
        self.values(field).filter_map(|value| if let Value::Bytes(bytes) = value { Some(bytes) } else { None })
    }

    pub(crate) fn messages(&self, field: u64) -> Result<Vec<Self>> {
        self.strings(field).map(Self::parse).collect()
    }

    fn values(&self, field: u64) -> impl Iterator<Item = Value<'a>> {
        self.0.iter().filter(move |(found, _)| *found == field).map(|(_, value)| *value)
    }
}

#[derive(Default)]
pub(super) struct MessageWriter(pub(super) Vec<u8>);

impl MessageWriter {
    pub(super) fn number(mut self, field: u64, value: u64) -> Self {
        put_varint(&mut self.0, field << 3);
        put_varint(&mut self.0, value);
        self
    }

    /// Text, or another message.
    pub(super) fn bytes(mut self, field: u64, value: &[u8]) -> Self {
        put_varint(&mut self.0, field << 3 | 2);
        put_varint(&mut self.0, value.len() as u64);
        self.0.extend_from_slice(value);
        self
    }
}
