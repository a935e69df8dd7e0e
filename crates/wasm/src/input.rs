//! Rows on their way from JavaScript: the core asks for a chunk, and finds it at its next step.

use js_sys::Uint8Array;
use lithify::ops::Chunk;
use lithify::{Error, ErrorKind, Result};
use wasm_bindgen::JsValue;

use crate::host::Host;
use crate::wire::field;

/// Every write gets the same type of function, so that the code which reads input exists once.
pub(crate) fn puller(host: &Host) -> impl AsyncFnMut() -> Result<Option<Chunk>> {
    async move || pull(host).await
}

/// `js/core/protocol.ts` describes a chunk.
async fn pull(host: &Host) -> Result<Option<Chunk>> {
    let chunk = host.ask(JsValue::NULL).await?;
    let text = |name| field(&chunk, name).as_string();
    let bytes = || Uint8Array::new(&field(&chunk, "bytes")).to_vec();
    Ok(match text("form").as_deref() {
        Some("file") => Some(Chunk::File { name: text("name") }),
        Some("text") => {
            let text = String::from_utf8(bytes()).map_err(|cause| Error::new(ErrorKind::Internal, cause.to_string()));
            Some(Chunk::Text(text?))
        }
        Some("objects") => text("text").map(Chunk::Objects),
        Some("arrow") => Some(Chunk::Arrow(bytes().into())),
        _ => None,
    })
}
