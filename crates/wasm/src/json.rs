//! Results as JavaScript values, by way of JSON text.

use std::io;

use js_sys::{Array, Reflect};
use lithify::{CompactionPlan, Error, ErrorKind, Result};
use serde::Serialize;
use serde_json::Serializer;
use serde_json::ser::{CompactFormatter, Formatter};
use wasm_bindgen::JsValue;

/// `Number.MAX_SAFE_INTEGER`
const GREATEST_SAFE_INTEGER: u64 = (1 << 53) - 1;

/// Fails on an integer that a JavaScript number would round.
pub(crate) fn to_js(value: &impl Serialize) -> Result<JsValue> {
    let mut json = Vec::new();
    let written = value.serialize(&mut Serializer::with_formatter(&mut json, SafeIntegers));
    parse(written.map(|()| json))
}

/// A task at a time, since the text of a plan for many files would take more memory than the plan.
pub(crate) fn plan_to_js(mut plan: CompactionPlan) -> Result<JsValue> {
    let tasks = Array::new();
    for task in std::mem::take(&mut plan.tasks) {
        tasks.push(&to_js(&task)?);
    }
    let value = to_js(&plan)?;
    let joined = Reflect::set(&value, &"tasks".into(), &tasks);
    joined.map(|_| value).map_err(|_| Error::new(ErrorKind::Internal, "a plan is not an object"))
}

fn parse(json: serde_json::Result<Vec<u8>>) -> Result<JsValue> {
    let json =
        json.map_err(|cause| Error::new(ErrorKind::Corrupt, format!("the table's metadata is out of range: {cause}")))?;
    let value = str::from_utf8(&json).ok().and_then(|text| js_sys::JSON::parse(text).ok());
    value.ok_or_else(|| Error::new(ErrorKind::Internal, "JavaScript cannot parse the result"))
}

struct SafeIntegers;

impl Formatter for SafeIntegers {
    fn write_i64<W: ?Sized + io::Write>(&mut self, writer: &mut W, value: i64) -> io::Result<()> {
        if value < 0 {
            writer.write_all(b"-")?;
        }
        self.write_u64(writer, value.unsigned_abs())
    }

    fn write_u64<W: ?Sized + io::Write>(&mut self, writer: &mut W, value: u64) -> io::Result<()> {
        if value > GREATEST_SAFE_INTEGER {
            return Err(io::Error::other(format!("{value} cannot be a JavaScript number")));
        }
        CompactFormatter.write_u64(writer, value)
    }
}
