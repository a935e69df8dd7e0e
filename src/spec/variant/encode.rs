//! Stores a VARIANT. The bytes are those that Java's builder makes of the same value.

use super::{ARRAY, OBJECT, PRIMITIVE, SHORT_TEXT, VERSION, Variant, types};
use crate::collections::{Arrange, Map};
use crate::error::{Result, ensure};
use crate::spec::datum::Datum;
use crate::spec::limits;

const LONGEST_SHORT_TEXT: usize = 63;

#[derive(Default)]
struct Builder<'a> {
    value: Vec<u8>,
    /// In the order of their first use.
    names: Vec<&'a str>,
    ids: Map<&'a str, usize>,
}

impl Variant<'_> {
    /// Its `value` and its `metadata`.
    pub(crate) fn encode(&self) -> Result<Datum> {
        let mut builder = Builder::default();
        builder.append(self)?;
        let Builder { value, names, .. } = builder;
        let text = names.concat();
        limits::VARIANT_BYTES.check(value.len().max(text.len()))?;
        let width = width_of(text.len().max(names.len()));
        let mut metadata = vec![VERSION | (width - 1) << 6];
        let mut end = 0;
        put(&mut metadata, names.len(), width);
        for name in [""].iter().chain(&names) {
            end += name.len();
            put(&mut metadata, end, width);
        }
        metadata.extend_from_slice(text.as_bytes());
        Ok(Datum::List(vec![Datum::Bytes(value), Datum::Bytes(metadata)]))
    }
}

impl<'a> Builder<'a> {
    fn append(&mut self, variant: &'a Variant) -> Result<()> {
        let start = self.value.len();
        let mut offsets = Vec::new();
        match variant {
            Variant::Primitive(of_type, bytes) => self.append_primitive(*of_type, bytes),
            Variant::Array(items) => {
                for item in items {
                    offsets.push(self.value.len() - start);
                    self.append(item)?;
                }
                self.put_header(start, None, &offsets);
            }
            Variant::Object(fields) => {
                let mut listed = Vec::new();
                for (name, item) in fields {
                    listed.push((name, self.id_of(name), self.value.len() - start));
                    self.append(item)?;
                }
                // Java searches them in its own order of strings.
                listed.arrange_by(|a, b| a.0.encode_utf16().cmp(b.0.encode_utf16()));
                let mut ids = Vec::new();
                for (name, id, offset) in listed {
                    ensure!(ids.last() != Some(&id), Corrupt, "an object has the field {name:?} twice");
                    ids.push(id);
                    offsets.push(offset);
                }
                self.put_header(start, Some(&ids), &offsets);
            }
        }
        Ok(())
    }

    fn append_primitive(&mut self, of_type: u8, bytes: &[u8]) {
        match of_type {
            types::TEXT if bytes.len() <= LONGEST_SHORT_TEXT => self.value.push((bytes.len() as u8) << 2 | SHORT_TEXT),
            types::TEXT | types::BINARY => {
                self.value.push(of_type << 2 | PRIMITIVE);
                put(&mut self.value, bytes.len(), 4);
            }
            _ => self.value.push(of_type << 2 | PRIMITIVE),
        }
        self.value.extend_from_slice(bytes);
    }

    fn id_of(&mut self, name: &'a str) -> usize {
        let id = *self.ids.entry(name).or_insert(self.names.len());
        self.names.extend((id == self.names.len()).then_some(name));
        id
    }

    /// Goes before the items, which begin at `start`. Only an object has ids.
    fn put_header(&mut self, start: usize, ids: Option<&[usize]>, offsets: &[usize]) {
        let size = self.value.len() - start;
        let is_large = u8::from(offsets.len() > 255);
        let offset_width = width_of(size);
        let id_width = width_of(ids.into_iter().flatten().fold(0, |a, b| a.max(*b)));
        let form = if ids.is_some() { is_large << 6 | (id_width - 1) << 4 | OBJECT } else { is_large << 4 | ARRAY };
        let mut header = vec![form | (offset_width - 1) << 2];
        put(&mut header, offsets.len(), 1 + 3 * is_large);
        ids.into_iter().flatten().for_each(|id| put(&mut header, *id, id_width));
        offsets.iter().chain([&size]).for_each(|offset| put(&mut header, *offset, offset_width));
        self.value.extend_from_slice(&header);
        self.value[start..].rotate_right(header.len());
    }
}

fn width_of(number: usize) -> u8 {
    (number.max(1).ilog2() / 8 + 1).min(4) as u8
}

fn put(out: &mut Vec<u8>, number: usize, width: u8) {
    out.extend_from_slice(&(number as u32).to_le_bytes()[..width.into()]);
}
