//! A VARIANT as JSON. The types that JSON lacks are spelt as columns of those types are.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::json::JsonWriter;
use crate::spec::calendar::{NANOS_PER_DAY, push_date, push_decimal, push_time};
use crate::spec::cursor::little_endian_i128;
use crate::spec::literal::uuid_text;
use crate::spec::variant::{Variant, types};

impl JsonWriter {
    pub(super) fn variant(&mut self, variant: &Variant) {
        match variant {
            Variant::Primitive(of_type, bytes) => self.primitive(*of_type, bytes),
            Variant::Array(items) => self.separated(['[', ']'], items.iter(), Self::variant),
            Variant::Object(fields) => self.separated(['{', '}'], fields.iter(), |writer, (name, value)| {
                writer.string(name);
                writer.out.push(':');
                writer.variant(value);
            }),
        }
    }

    fn primitive(&mut self, of_type: u8, bytes: &[u8]) {
        let number = little_endian_i128(bytes);
        match of_type {
            types::TRUE => self.out.push_str("true"),
            types::FALSE => self.out.push_str("false"),
            types::INT8..=types::INT64 => self.out.push_str(itoa::Buffer::new().format(number as i64)),
            types::FLOAT => self.float(zmij::Buffer::new().format(f32::from_bits(number as u32))),
            types::DOUBLE => self.float(zmij::Buffer::new().format(f64::from_bits(number as u64))),
            types::DECIMAL4..=types::DECIMAL16 => {
                // Shredding pads a number to its column's scale, so the zeros at its end mean nothing.
                let mut unscaled = little_endian_i128(&bytes[1..]);
                let mut scale = bytes[0];
                while scale > 0 && unscaled % 10 == 0 {
                    unscaled /= 10;
                    scale -= 1;
                }
                push_decimal(&mut self.out, unscaled, scale);
            }
            types::DATE => self.quoted(|out| push_date(out, number as i64)),
            types::TIME_MICROS => {
                self.quoted(|out| push_time(out, (number * 1000).rem_euclid(NANOS_PER_DAY) as u64, 6))
            }
            types::INSTANT_MICROS | types::TIMESTAMP_MICROS => {
                self.timestamp(number * 1000, 6, of_type == types::INSTANT_MICROS);
            }
            types::INSTANT_NANOS | types::TIMESTAMP_NANOS => self.timestamp(number, 9, of_type == types::INSTANT_NANOS),
            types::TEXT => self.string(&String::from_utf8_lossy(bytes)),
            types::BINARY => self.quoted(|out| STANDARD.encode_string(bytes, out)),
            types::UUID => self.string(&uuid_text(bytes)),
            _ => self.out.push_str("null"),
        }
    }
}
