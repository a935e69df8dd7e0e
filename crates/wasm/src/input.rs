//! Rows on their way from JavaScript: the core asks for a chunk, and finds it at its next step.

use js_sys::{Array, Uint8Array};
use lithify::Result;
use lithify::ops::Chunk;
use wasm_bindgen::JsValue;

use crate::host::Host;
use crate::wire::field;

/// `js/core/protocol.ts` describes a chunk.
pub(crate) async fn pull(host: &Host) -> Result<Option<Chunk>> {
    let chunk = host.ask(JsValue::NULL).await?;
    let text = |name| field(&chunk, name).as_string();
    let bytes = Uint8Array::new(&field(&chunk, "bytes")).to_vec();
    let file = text("file");
    Ok(match text("form").as_deref() {
        Some("json") => {
            let lines = Array::from(&field(&chunk, "lines"))
                .iter()
                .filter_map(|line| line.as_f64())
                .map(|line| line as u32)
                .collect();
            Some(Chunk::Json { bytes, file, lines })
        }
        Some("arrow") => Some(Chunk::Arrow { bytes, file }),
        Some("parquet") => {
            let size = field(&chunk, "size").as_f64().unwrap_or_default() as u64;
            Some(Chunk::Parquet { path: text("path").unwrap_or_default(), size, file })
        }
        Some("break") => Some(Chunk::Break),
        _ => None,
    })
}
