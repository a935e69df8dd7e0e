//! Requests, responses and errors as JavaScript values.

use js_sys::{Object, Reflect, Uint8Array};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use wasm_bindgen::prelude::*;

use crate::error::{Error, Result, error};
use crate::io::{Entry, Request, RequestId, Response};

/// Fails on an integer that a JavaScript number would round.
pub(super) fn to_js(value: &impl Serialize) -> Result<JsValue> {
    let serializer = serde_wasm_bindgen::Serializer::json_compatible();
    value.serialize(&serializer).map_err(|cause| error!(Corrupt, "the table's metadata is out of range: {cause}"))
}

pub(super) fn from_js<T: DeserializeOwned>(value: JsValue) -> Result<T> {
    serde_wasm_bindgen::from_value(value).map_err(|cause| error!(InvalidInput, "an option is not valid: {cause}"))
}

pub(super) fn object(entries: &[(&str, JsValue)]) -> JsValue {
    let object = Object::new();
    for (key, value) in entries {
        drop(Reflect::set(&object, &JsValue::from_str(key), value));
    }
    object.into()
}

pub(super) fn error_to_js(error: &Error) -> JsValue {
    object(&[
        ("code", error.kind().code().into()),
        ("message", error.to_string().into()),
        ("file", error.file().into()),
        ("hint", error.hint().into()),
        ("tables", to_js(&error.tables()).unwrap_or_default()),
    ])
}

pub(super) fn request_to_js((id, request): (RequestId, Request)) -> JsValue {
    let body = |bytes: &[u8]| vec![("bytes", Uint8Array::from(bytes).into())];
    let (kind, path, mut fields) = match request {
        Request::Get { path } => ("get", path, vec![]),
        Request::GetRange { path, offset, length } => {
            ("getRange", path, vec![("offset", (offset as f64).into()), ("length", length.into())])
        }
        Request::Size { path } => ("size", path, vec![]),
        Request::List { path } => ("list", path, vec![]),
        Request::Put { path, bytes } => ("put", path, body(&bytes)),
        Request::PutPart { path, bytes } => ("putPart", path, body(&bytes)),
        Request::Complete { path } => ("complete", path, vec![]),
        Request::Abort { path } => ("abort", path, vec![]),
        Request::CreateIfAbsent { path, bytes } => ("createIfAbsent", path, body(&bytes)),
        Request::Delete { path } => ("delete", path, vec![]),
        Request::Wait { millis } => ("wait", String::new(), vec![("millis", millis.into())]),
    };
    fields.extend([("id", id.into()), ("kind", kind.into()), ("path", path.into())]);
    object(&fields)
}

/// Every response but bytes.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum Answer {
    Done,
    NotFound,
    AlreadyExists,
    Size(u64),
    Entries(Vec<Listed>),
    Failed(String),
    Unsupported(String),
}

/// The name, whether it is a folder, the size, and the time of the last write.
#[derive(Deserialize)]
struct Listed(String, bool, Option<u64>, Option<f64>);

impl From<Listed> for Entry {
    fn from(Listed(name, is_directory, bytes, millis): Listed) -> Self {
        let modified_millis = millis.filter(|millis| millis.is_finite()).map(|millis| millis as i64);
        Self { name, is_directory, bytes, modified_millis }
    }
}

pub(super) fn response_from_js(value: JsValue) -> Response {
    if let Some(bytes) = value.dyn_ref::<Uint8Array>() {
        return Response::Bytes(bytes.to_vec().into());
    }
    match serde_wasm_bindgen::from_value(value) {
        Ok(Answer::Done) => Response::Done,
        Ok(Answer::NotFound) => Response::NotFound,
        Ok(Answer::AlreadyExists) => Response::AlreadyExists,
        Ok(Answer::Size(size)) => Response::Size(size),
        Ok(Answer::Entries(entries)) => Response::Entries(entries.into_iter().map(Entry::from).collect()),
        Ok(Answer::Failed(message)) => Response::Failed(message),
        Ok(Answer::Unsupported(message)) => Response::Unsupported(message),
        Err(_) => Response::Failed("the store returned a value of the wrong type".into()),
    }
}
