//! Requests, responses and errors as JavaScript values.

use std::error::Error as _;
use std::fmt;

use js_sys::{Array, Object, Reflect, Uint8Array};
use lithify::ops::{Call, Request, RequestId, Response, Target};
use lithify::{Entry, Error, HttpRequest, HttpResponse};
use wasm_bindgen::prelude::*;

use crate::json::to_js;

/// Stands for what a store threw. JavaScript keeps that by the request's id, and makes it the error's `cause`.
#[derive(Debug)]
struct Thrown {
    request: RequestId,
    message: String,
}

impl fmt::Display for Thrown {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Thrown {}

pub(crate) fn object(entries: &[(&str, JsValue)]) -> JsValue {
    let object = Object::new();
    for (key, value) in entries {
        drop(Reflect::set(&object, &JsValue::from_str(key), value));
    }
    object.into()
}

/// `undefined` if there is none.
pub(crate) fn field(object: &JsValue, name: &str) -> JsValue {
    if object.is_object() { Reflect::get(object, &name.into()).unwrap_or_default() } else { JsValue::UNDEFINED }
}

pub(crate) fn error_to_js(error: &Error) -> JsValue {
    let thrown = error.source().and_then(|source| source.downcast_ref::<Thrown>());
    object(&[
        ("code", error.kind().code().into()),
        ("message", error.to_string().into()),
        ("file", error.file().into()),
        ("hint", error.hint().into()),
        ("tables", error.tables().iter().map(JsValue::from).collect::<Array>().into()),
        ("failedRequest", thrown.map(|thrown| thrown.request).into()),
        ("source", error.source().map(ToString::to_string).into()),
    ])
}

pub(crate) fn call_to_js(Call { id, target, request, .. }: Call) -> JsValue {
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
        Request::DeleteFolder { path } => ("deleteFolder", path, vec![]),
        Request::Wait { millis } => ("wait", String::new(), vec![("millis", millis.into())]),
        Request::Prepare { commits } => ("prepare", String::new(), vec![("commits", commits.into())]),
        Request::Open(access) => ("open", String::new(), vec![("access", to_js(&access).unwrap_or_default())]),
        Request::Http(HttpRequest { method, url, headers, body: bytes, .. }) => {
            let mut fields = body(&bytes);
            fields.extend([
                ("method", method.into()),
                ("url", url.into()),
                ("headers", to_js(&headers).unwrap_or_default()),
            ]);
            ("http", String::new(), fields)
        }
    };
    fields.extend([("id", id.into()), ("kind", kind.into()), ("path", path.into())]);
    match target {
        Target::Table => {}
        Target::External(index) => fields.push(("external", index.into())),
        Target::Opened(slot) => fields.push(("slot", slot.into())),
    }
    object(&fields)
}

pub(crate) fn response_from_js(request: RequestId, value: &JsValue) -> Response {
    let response = well_formed_response(request, value);
    response.unwrap_or_else(|| Response::Failed("the store returned a value of the wrong type".into()))
}

fn well_formed_response(request: RequestId, value: &JsValue) -> Option<Response> {
    if let Some(bytes) = value.dyn_ref::<Uint8Array>() {
        return Some(Response::Bytes(bytes.to_vec().into()));
    }
    let payload = field(value, "value");
    let thrown = || payload.as_string().map(|message| Box::new(Thrown { request, message }));
    Some(match &*field(value, "kind").as_string()? {
        "done" => Response::Done,
        "notFound" => Response::NotFound,
        "alreadyExists" => Response::AlreadyExists,
        "size" => Response::Size(count_from_js(&payload)?),
        "entries" => Response::Entries(payload.dyn_ref::<Array>()?.iter().map(entry_from_js).collect::<Option<_>>()?),
        "http" => Response::Http(HttpResponse {
            status: field(&payload, "status").as_f64()? as u16,
            retry_after: field(&payload, "retryAfter").as_string(),
            body: field(&payload, "body").dyn_ref::<Uint8Array>()?.to_vec().into(),
        }),
        "failed" => Response::Failed(thrown()?),
        "unsupported" => Response::Unsupported(thrown()?),
        _ => return None,
    })
}

/// From the name, whether it is a folder, the size, and the time of the last write.
fn entry_from_js(listed: JsValue) -> Option<Entry> {
    let listed = listed.dyn_ref::<Array>()?;
    let given = |index| Some(listed.get(index)).filter(|value| !value.is_null_or_undefined());
    let mut entry = Entry::new(listed.get(0).as_string()?, listed.get(1).as_bool()?);
    if let Some(bytes) = given(2) {
        entry.bytes = Some(count_from_js(&bytes)?);
    }
    if let Some(millis) = given(3) {
        entry.modified_millis = Some(millis.as_f64()?).filter(|millis| millis.is_finite()).map(|millis| millis as i64);
    }
    Some(entry)
}

fn count_from_js(value: &JsValue) -> Option<u64> {
    let number = value.as_f64().filter(|number| *number >= 0.0 && number.fract() == 0.0);
    number.map(|number| number as u64).or_else(|| u64::try_from(value.clone()).ok())
}
