//! The headers of a request to a catalog, with its credentials.

use super::client::Call;
use super::dlf;
use crate::error::{Result, ensure, error};
use crate::io::{Io, Server};

const HEADER_PREFIX: &str = "header.";

pub(super) type Headers = Vec<(String, String)>;

pub(super) fn headers(io: &Io, server: &Server, call: &Call) -> Result<Headers> {
    let option = |key: &str| server.given.options.get(key);
    let implied = if option("token").is_some() { "bear" } else { "none" };
    let mut headers = Headers::from_iter(call.body.as_ref().map(|_| header("content-type", "application/json")));
    match &*option("token.provider").map_or(implied.into(), |name| name.to_ascii_lowercase()) {
        "none" => {}
        // Paimon spells it so.
        "bear" | "bearer" => {
            let token = option("token").ok_or_else(|| error!(InvalidInput, "token.provider=bear needs a token"))?;
            headers.push(header("authorization", &format!("Bearer {token}")));
        }
        "dlf" => dlf::sign(io, &server.given, call, &mut headers)?,
        _ => return Err(error!(Unsupported, "of the values of token.provider, only bear and dlf are supported")),
    }
    for (key, value) in &server.options {
        let name = key.strip_prefix(HEADER_PREFIX).map(str::to_ascii_lowercase);
        if let Some(name) = name.filter(|name| headers.iter().all(|(own, _)| own != name)) {
            headers.push((name, value.clone()));
        }
    }
    // A host would quote such a value in its error.
    for (name, value) in &headers {
        let is_name =
            !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte));
        let is_value = value.bytes().all(|byte| (b' '..=b'~').contains(&byte));
        ensure!(is_name && is_value, InvalidInput, "the catalog's header {name:?} would not be printable ASCII");
    }
    Ok(headers)
}

pub(super) fn header(name: &str, value: &str) -> (String, String) {
    (name.into(), value.into())
}

/// The values that no message may show.
pub(super) fn secrets(server: &Server) -> impl Iterator<Item = &str> {
    let is_secret = |key: &str| {
        key.ends_with("token") || key.contains("secret") || key.starts_with(HEADER_PREFIX) || key.ends_with("key-id")
    };
    let options = server.given.options.iter().chain(&server.options);
    options.filter(move |(key, value)| is_secret(key) && !value.is_empty()).map(|(_, value)| &**value)
}
