//! One exchange with a REST catalog: its address, its retries, and its errors.

use itertools::Itertools;
use serde_json::Value;

use super::auth;
use crate::error::{Error, ErrorKind, Result, ensure, error};
use crate::io::compiled_once;
use crate::io::{HttpRequest, HttpResponse, Io, Server};

pub(super) const TRIES: u32 = 6;
const FIRST_PAUSE_MILLIS: u32 = 250;
const LONGEST_PAUSE_MILLIS: u32 = 64_000;
/// A server's message may be a whole stack trace.
const MOST_MESSAGE_CHARS: usize = 300;

pub(super) struct Call {
    /// Encoded, and without the server's address.
    pub(super) path: String,
    /// Sorted by name, and not yet encoded.
    pub(super) query: Vec<(&'static str, String)>,
    pub(super) method: &'static str,
    pub(super) body: Option<String>,
}

/// Why an exchange gave no result.
pub(super) struct Refusal {
    /// The body's code, or else the status. It is `None` if no reply came.
    pub(super) code: Option<u64>,
    /// What is missing or exists already, such as `TABLE`.
    pub(super) resource_type: String,
    retry_after_millis: Option<u32>,
    pub(super) error: Error,
}

impl Call {
    pub(super) fn encoded_query(&self) -> String {
        self.query.iter().map(|(name, value)| format!("{name}={}", encoded(value))).join("&")
    }
}

impl Server {
    /// `resource` is the path after the prefix, in parts that are not yet encoded. A call with a body is a POST.
    pub(super) fn call_to(&self, resource: &[&str], body: Option<Value>) -> Result<Call> {
        let prefix = self.options.get("prefix").ok_or_else(|| malformed("the prefix of its paths"))?;
        // A URL would resolve these, and so lead to another resource.
        let is_name = |name: &&str| !matches!(*name, "" | "." | "..");
        ensure!(resource.iter().all(is_name), InvalidInput, "a name in a catalog cannot be empty, \".\" or \"..\"");
        let path = format!("/v1/{}/{}", encoded(prefix), resource.iter().map(|name| encoded(name)).join("/"));
        let method = if body.is_some() { "POST" } else { "GET" };
        Ok(Call { path, query: Vec::new(), method, body: body.map(|body| body.to_string()) })
    }

    pub(super) async fn get(&self, io: &Io, resource: &[&str]) -> Result<Value> {
        self.call(io, &self.call_to(resource, None)?).await
    }

    pub(super) async fn call(&self, io: &Io, call: &Call) -> Result<Value> {
        self.try_call(io, call).await?.map_err(|refusal| refusal.error)
    }

    /// Repeats the call while its failure may pass.
    #[compiled_once(?Send)]
    pub(super) async fn try_call(&self, io: &Io, call: &Call) -> Result<Result<Value, Refusal>> {
        let mut failures = 0;
        loop {
            failures += 1;
            match self.exchange(io, call).await? {
                Err(refusal) if refusal.may_pass() && failures < TRIES => {
                    pause(io, failures, Some(&refusal)).await?;
                    io.checkpoint().await?;
                }
                answer => return Ok(answer),
            }
        }
    }

    /// Sends the call once. The outer error means that it was not sent.
    #[compiled_once(?Send)]
    pub(super) async fn exchange(&self, io: &Io, call: &Call) -> Result<Result<Value, Refusal>> {
        let separator = if call.query.is_empty() { "" } else { "?" };
        let request = HttpRequest {
            method: call.method,
            url: format!("{}{}{separator}{}", self.given.uri, call.path, call.encoded_query()),
            headers: auth::headers(io, self, call)?,
            body: call.body.clone().unwrap_or_default().into(),
        };
        match io.http(request).await {
            Ok(reply) => Ok(self.interpret(reply)),
            Err(cause) if cause.kind() == ErrorKind::Storage => {
                let error = error!(Storage, "the catalog did not answer: {}", self.without_secrets(cause.cause()));
                Ok(Err(Refusal { code: None, resource_type: String::new(), retry_after_millis: None, error }))
            }
            Err(cause) => Err(cause),
        }
    }

    fn interpret(&self, HttpResponse { status, retry_after, body }: HttpResponse) -> Result<Value, Refusal> {
        let parsed = if body.is_empty() { Some(Value::Null) } else { serde_json::from_slice(&body).ok() };
        let is_success = matches!(status, 200 | 202 | 204);
        let body = match parsed {
            Some(body) if is_success => return Ok(body),
            other => other.unwrap_or_default(),
        };
        let code = body["code"].as_u64().unwrap_or(status.into());
        let resource_type = body["resourceType"].as_str().unwrap_or_default().to_owned();
        let said = self.without_secrets(body["message"].as_str().unwrap_or_default());
        let said = if said.is_empty() { said } else { format!(": {said}") };
        let error = match (code, &*resource_type) {
            _ if is_success => malformed("JSON"),
            (401, _) => error!(Storage, "the catalog does not accept the credentials (401){said}")
                .with_hint("Check the token, or the keys of DLF."),
            (403, _) => error!(Storage, "the catalog does not permit this (403){said}"),
            (404, "TABLE") => error!(NotATable, "the catalog has no such table{said}"),
            (404, "DATABASE") => error!(NotATable, "the catalog has no such database{said}"),
            (404, "") => error!(Storage, "the catalog answered 404{said}")
                .with_hint("Check its address, and the option warehouse."),
            (400 | 409, _) => error!(InvalidInput, "the catalog refuses the request ({code}){said}"),
            (501, _) => error!(Unsupported, "the catalog does not implement this (501){said}"),
            _ => error!(Storage, "the catalog answered {code}{said}"),
        };
        let seconds = retry_after.and_then(|text| text.trim().parse::<u32>().ok());
        Err(Refusal {
            code: Some(code),
            resource_type,
            retry_after_millis: seconds.map(|s| s.saturating_mul(1000)),
            error,
        })
    }

    /// A server or a host may quote what it was sent.
    fn without_secrets(&self, text: &str) -> String {
        let text = auth::secrets(self).fold(text.to_owned(), |text, secret| text.replace(secret, "***"));
        text.lines().next().unwrap_or_default().chars().take(MOST_MESSAGE_CHARS).collect()
    }
}

impl Refusal {
    pub(super) fn may_pass(&self) -> bool {
        matches!(self.code, None | Some(408 | 429 | 502..=504))
    }
}

/// Waits as long as the server asks, or twice as long as the last time.
pub(super) async fn pause(io: &Io, failures: u32, refusal: Option<&Refusal>) -> Result<()> {
    let doubled = FIRST_PAUSE_MILLIS << (failures - 1);
    let jittered = doubled / 2 + (io.random() % u64::from(doubled / 2)) as u32;
    io.wait(refusal.and_then(|refusal| refusal.retry_after_millis).unwrap_or(jittered).min(LONGEST_PAUSE_MILLIS)).await
}

pub(super) fn malformed(what: &str) -> Error {
    error!(Storage, "the catalog's reply lacks {what}")
        .with_hint("Check that the address is that of a Paimon REST catalog.")
}

/// As a form's value, which is how Java encodes names in paths too.
fn encoded(text: &str) -> String {
    form_urlencoded::byte_serialize(text.as_bytes()).collect()
}
