//! Rows as JSON Lines. `docs/types.md` gives each type's form.

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::{Layout, View, item_range, nanos_per_unit};
use crate::error::{Error, Result};
use crate::spec::calendar::{NANOS_PER_DAY, push_date, push_decimal, push_time, push_timestamp};
use crate::spec::datum::NANOS_PER_MILLI;
use crate::spec::types::{Field, Kind};
use crate::spec::variant::{Names, Variant};

pub(crate) struct JsonWriter {
    pub(super) out: String,
    /// For a reader, such as `JSON.parse`, that would round them. A VARIANT may hold one, and is quoted as a whole.
    quote_bigints: bool,
    /// The first value that was damaged.
    fault: Option<Error>,
}

impl JsonWriter {
    pub(crate) fn lines(fields: &[Field], columns: &[ArrayRef], quote_bigints: bool) -> Result<String> {
        let mut writer = Self { out: String::new(), quote_bigints, fault: None };
        for row in 0..columns.first().map_or(0, |column| column.len()) {
            writer.object(fields, columns, row);
            writer.out.push('\n');
        }
        writer.fault.map_or(Ok(writer.out), Err)
    }

    fn object(&mut self, fields: &[Field], columns: &[ArrayRef], row: usize) {
        self.separated(['{', '}'], fields.iter().zip(columns), |writer, (field, column)| {
            writer.string(&field.name);
            writer.out.push(':');
            writer.value(field.kind(), column, row);
        });
    }

    fn value(&mut self, kind: &Kind, array: &dyn Array, row: usize) {
        if array.is_null(row) {
            return self.out.push_str("null");
        }
        match (View::of(array), kind) {
            (View::Boolean(values), _) => self.out.push_str(if values.value(row) { "true" } else { "false" }),
            (View::Int32(days), Kind::Date) => self.quoted(|out| push_date(out, days[row].into())),
            (View::Int32(millis), Kind::Time(precision)) => {
                let nanos = (i128::from(millis[row]) * NANOS_PER_MILLI).rem_euclid(NANOS_PER_DAY);
                let digits = if *precision == 0 && millis[row] % 1000 == 0 { 0 } else { 3 };
                self.quoted(|out| push_time(out, nanos as u64, digits));
            }
            (View::Int32(values), _) => self.out.push_str(itoa::Buffer::new().format(values[row])),
            (View::Int64(values), Kind::Timestamp { precision, zoned }) => {
                self.timestamp(i128::from(values[row]) * nanos_per_unit(*precision), *precision, *zoned);
            }
            (View::Int64(values), _) if self.quote_bigints => self.string(itoa::Buffer::new().format(values[row])),
            (View::Int64(values), _) => self.out.push_str(itoa::Buffer::new().format(values[row])),
            (View::Int128(values), Kind::Timestamp { precision, zoned }) => {
                self.timestamp(values[row], *precision, *zoned)
            }
            (View::Int128(values), _) => {
                let scale = if let Kind::Decimal { scale, .. } = kind { *scale } else { 0 };
                self.quoted(|out| push_decimal(out, values[row], scale));
            }
            (View::Float32(values), _) => self.float(zmij::Buffer::new().format(values[row])),
            (View::Float64(values), _) => self.float(zmij::Buffer::new().format(values[row])),
            (View::Bytes(values), _) if kind.is_text() => self.string(&String::from_utf8_lossy(values.value(row))),
            (View::Bytes(values), _) => self.quoted(|out| STANDARD.encode_string(values.value(row), out)),
            (View::List(list), _) => self.separated(['[', ']'], item_range(list, row), |writer, item| {
                writer.item(kind, list.values(), item);
            }),
            (View::Struct(parts), Kind::Variant) => {
                let [value, metadata] = [0, 1].map(|part| parts.column(part).as_binary::<i32>().value(row));
                match Names::parse(metadata).and_then(|names| names.decode(value)) {
                    Ok(variant) => self.whole_variant(&variant),
                    Err(cause) => drop(self.fault.get_or_insert(cause)),
                }
            }
            (View::Struct(parts), _) => {
                self.object(if let Kind::Row(fields) = kind { fields } else { &[] }, parts.columns(), row);
            }
        }
    }

    fn whole_variant(&mut self, variant: &Variant) {
        let start = self.out.len();
        self.variant(variant);
        if self.quote_bigints {
            let text = self.out.split_off(start);
            self.string(&text);
        }
    }

    fn item(&mut self, list_kind: &Kind, items: &ArrayRef, item: usize) {
        match Layout::of(list_kind) {
            Layout::Entries(types) => {
                let parts = types.iter().zip(items.as_struct().columns());
                self.separated(['[', ']'], parts, |writer, (part, column)| writer.value(&part.kind, column, item));
            }
            Layout::List(element) => self.value(&element.kind, items, item),
            _ => {}
        }
    }

    pub(super) fn timestamp(&mut self, nanos: i128, precision: u8, zoned: bool) {
        self.quoted(|out| {
            push_timestamp(out, nanos, 'T', precision);
            out.push_str(if zoned { "Z" } else { "" });
        });
    }

    pub(super) fn float(&mut self, text: &str) {
        self.out.push_str(match text {
            "NaN" => "\"NaN\"",
            "inf" => "\"Infinity\"",
            "-inf" => "\"-Infinity\"",
            finite => finite,
        });
    }

    /// Escapes every control character, so that the text is also safe to print on a terminal.
    pub(super) fn string(&mut self, text: &str) {
        self.quoted(|out| {
            if text.bytes().all(|byte| (b' '..0x7f).contains(&byte) && byte != b'"' && byte != b'\\') {
                return out.push_str(text);
            }
            for c in text.chars() {
                match c {
                    '"' | '\\' => out.extend(['\\', c]),
                    '\n' => out.push_str("\\n"),
                    '\t' => out.push_str("\\t"),
                    _ if c.is_control() => out.push_str(&format!("\\u{:04x}", c as u32)),
                    _ => out.push(c),
                }
            }
        });
    }

    pub(super) fn quoted(&mut self, write: impl FnOnce(&mut String)) {
        self.out.push('"');
        write(&mut self.out);
        self.out.push('"');
    }

    pub(super) fn separated<T>(
        &mut self,
        [open, close]: [char; 2],
        items: impl Iterator<Item = T>,
        write: impl Fn(&mut Self, T),
    ) {
        self.out.push(open);
        for (index, item) in items.enumerate() {
            if index > 0 {
                self.out.push(',');
            }
            write(self, item);
        }
        self.out.push(close);
    }
}
