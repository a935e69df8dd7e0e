//! Rows on their way to JavaScript, as JSON Lines or Arrow IPC.

use js_sys::Uint8Array;
use lithify::ops::{self, Encoding, Io};
use lithify::{Error, ErrorKind, Query, Result};

use crate::host::Host;

/// The operand names the encoding.
pub(crate) async fn send(io: &Io, host: &Host, query: Query) -> Result<()> {
    let encoding: Encoding = serde_json::from_value(host.operand().as_string().into())
        .map_err(|cause| Error::new(ErrorKind::InvalidInput, cause.to_string()))?;
    ops::export(io, query, encoding, async |bytes| host.outlet.send(Uint8Array::from(bytes).into()).await).await
}
