//! Writes values in Avro's binary encoding.

use crate::spec::cursor::put_zigzag;

pub(crate) struct Encoder(pub(super) Vec<u8>);

impl Encoder {
    pub(crate) fn long(&mut self, value: impl Into<i64>) -> &mut Self {
        put_zigzag(&mut self.0, value.into());
        self
    }

    pub(crate) fn count(&mut self, value: u64) -> &mut Self {
        self.long(value as i64)
    }

    pub(crate) fn bytes(&mut self, value: &[u8]) -> &mut Self {
        self.count(value.len() as u64).0.extend_from_slice(value);
        self
    }

    /// A boolean or a float, whose size the schema gives.
    pub(crate) fn fixed(&mut self, value: &[u8]) -> &mut Self {
        self.0.extend_from_slice(value);
        self
    }

    pub(crate) fn text(&mut self, value: &str) -> &mut Self {
        self.bytes(value.as_bytes())
    }

    pub(crate) fn texts(&mut self, values: &[String]) -> &mut Self {
        self.array(values, |out, value| out.text(value))
    }

    /// For the union `["null", T]`.
    pub(crate) fn optional<T>(&mut self, value: Option<T>, write: fn(&mut Self, T) -> &mut Self) -> &mut Self {
        match value {
            Some(value) => write(self.long(1), value),
            None => self.long(0),
        }
    }

    pub(crate) fn array<T>(&mut self, items: &[T], write: for<'a> fn(&'a mut Self, &T) -> &'a mut Self) -> &mut Self {
        if !items.is_empty() {
            self.count(items.len() as u64);
        }
        for item in items {
            write(self, item);
        }
        self.long(0)
    }
}

/// The schema of a record, named as Java names it. `fields` are JSON objects.
pub(crate) fn record_schema(name: &str, fields: &[String]) -> String {
    let namespace = "org.apache.paimon.avro.generated";
    format!(r#"{{"type":"record","name":"{name}","namespace":"{namespace}","fields":[{}]}}"#, fields.join(","))
}

pub(crate) fn required(name: &str, schema: &str) -> String {
    format!(r#"{{"name":"{name}","type":{schema}}}"#)
}

pub(crate) fn optional(name: &str, schema: &str) -> String {
    format!(r#"{{"name":"{name}","type":["null",{schema}],"default":null}}"#)
}

pub(crate) const INT: &str = r#""int""#;
pub(crate) const LONG: &str = r#""long""#;
pub(crate) const BYTES: &str = r#""bytes""#;
pub(crate) const STRING: &str = r#""string""#;
pub(crate) const STRINGS: &str = r#"{"type":"array","items":"string"}"#;
