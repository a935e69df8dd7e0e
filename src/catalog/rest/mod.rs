//! Paimon's REST catalog: its configuration, its listings, and the way into one of its tables.

mod auth;
#[cfg(feature = "data")]
mod branches;
#[cfg(feature = "data")]
mod changes;
mod client;
#[cfg(feature = "data")]
mod commit;
#[cfg(feature = "data")]
mod create;
mod dlf;
mod table;

use std::rc::Rc;

use serde_json::Value;

use self::client::Call;
#[cfg(feature = "data")]
pub(crate) use self::commit::{PartitionStatistics, Verdict};
#[cfg(feature = "data")]
pub(crate) use self::create::create_table;
pub(crate) use self::table::RestTable;
use crate::collections::Set;
use crate::error::{Result, ensure, error};
use crate::io::compiled_once;
use crate::io::{Io, Registration, Server, StoreAccess};

const PAGE_SIZE: &str = "100";
/// The options that go to a store. The others may hold the catalog's own credentials.
const STORE_OPTIONS: [&str; 5] = ["fs.", "s3.", "s3a.", "oss.", "gs."];

/// `None` if the operation has no catalog.
#[compiled_once(?Send)]
pub(crate) async fn connect(io: &Io) -> Result<Option<Rc<Server>>> {
    let Some(mut given) = io.catalog_setting() else { return Ok(None) };
    given.uri = checked_address(&given.uri)?;
    let mut server = Server { options: given.options.clone(), given };
    let warehouse = server.options.get("warehouse").filter(|name| !name.is_empty()).cloned();
    let query = Vec::from_iter(warehouse.map(|name| ("warehouse", name)));
    let config = server.call(io, &Call { path: "/v1/config".into(), query, method: "GET", body: None }).await?;
    let mut options = Default::default();
    lay_over(&mut options, &config["defaults"]);
    options.append(&mut server.options);
    lay_over(&mut options, &config["overrides"]);
    server.options = options;
    Ok(Some(Rc::new(server)))
}

/// The server, database and table that the setting names.
pub(crate) async fn named_table(io: &Io) -> Result<Option<(Rc<Server>, String, String)>> {
    let Some(setting) = io.catalog_setting() else { return Ok(None) };
    let name = setting.name.unwrap_or_default();
    let is_plain = |(database, table): &(&str, &str)| !database.is_empty() && !table.is_empty() && !table.contains('$');
    let Some((database, table)) = name.split_once('.').filter(is_plain) else {
        return Err(error!(InvalidInput, "{name:?} is not the name of a catalog's table")
            .with_hint("Name it as DATABASE.TABLE, and a branch with --branch (branch)."));
    };
    Ok(connect(io).await?.map(|server| (server, database.into(), table.into())))
}

pub(super) async fn databases(io: &Io, server: &Server) -> Result<Vec<String>> {
    pages(io, server, &["databases"], "databases").await
}

pub(super) async fn tables(io: &Io, server: &Server, database: &str) -> Result<Vec<String>> {
    let mut names = pages(io, server, &["databases", database, "tables"], "tables").await?;
    // A server may list branches as tables, under their own names or under their table's.
    let mut seen = Set::default();
    names.retain(|name| !name.contains('$') && seen.insert(name.clone()));
    Ok(names)
}

/// `None` if it is no Paimon table.
pub(crate) async fn open_table(io: &Io, server: &Rc<Server>, database: &str, table: &str) -> Result<Option<Io>> {
    let entry = server.get(io, &["databases", database, "tables", table]).await?;
    let kind = entry["schema"]["options"]["type"].as_str().unwrap_or("table");
    if !["table", "materialized-table"].iter().any(|known| kind.eq_ignore_ascii_case(known)) {
        return Ok(None);
    }
    let access = access_to(io, server, (database, table), &entry).await?;
    // Java commits to an external table by its files.
    let registration = (entry["isExternal"] != true).then(|| Registration {
        server: server.clone(),
        database: database.into(),
        table: table.into(),
        id: entry["id"].as_str().map(Into::into),
    });
    io.in_store(access, registration).await.map(Some)
}

pub(crate) async fn store_access(io: &Io, server: &Server, database: &str, table: &str) -> Result<StoreAccess> {
    access_to(io, server, (database, table), &server.get(io, &["databases", database, "tables", table]).await?).await
}

async fn access_to(io: &Io, server: &Server, (database, table): (&str, &str), entry: &Value) -> Result<StoreAccess> {
    let address = entry["path"].as_str().ok_or_else(|| client::malformed("a table's path"))?.into();
    let mut options = server.options.clone();
    options.retain(|key, _| STORE_OPTIONS.iter().any(|prefix| key.starts_with(prefix)));
    let mut expires_at_millis = None;
    let vends = server.options.get("data-token.enabled").is_some_and(|flag| flag.eq_ignore_ascii_case("true"));
    if vends && entry["isExternal"] != true {
        let vended = server.get(io, &["databases", database, "tables", table, "token"]).await?;
        lay_over(&mut options, &vended["token"]);
        expires_at_millis = vended["expiresAtMillis"].as_i64();
    }
    if let Some(endpoint) = server.options.get("dlf.oss-endpoint").filter(|endpoint| !endpoint.is_empty()) {
        options.insert("fs.oss.endpoint".into(), endpoint.clone());
    }
    Ok(StoreAccess { table: format!("{database}.{table}"), address, options, expires_at_millis })
}

async fn pages(io: &Io, server: &Server, resource: &[&str], field: &str) -> Result<Vec<String>> {
    let mut names = Vec::new();
    let mut tokens = Vec::<String>::new();
    loop {
        let mut call = server.call_to(resource, None)?;
        call.query.push(("maxResults", PAGE_SIZE.into()));
        call.query.extend(tokens.last().map(|token| ("pageToken", token.clone())));
        let page = server.call(io, &call).await?;
        let before = names.len();
        for name in page[field].as_array().into_iter().flatten() {
            names.push(name.as_str().ok_or_else(|| client::malformed("a name"))?.to_owned());
        }
        let Some(token) = page["nextPageToken"].as_str().filter(|token| !token.is_empty() && names.len() > before)
        else {
            return Ok(names);
        };
        ensure!(tokens.iter().all(|seen| seen != token), Storage, "the catalog's listing goes round in a circle");
        tokens.push(token.into());
    }
}

/// A null removes its option.
fn lay_over(options: &mut std::collections::BTreeMap<String, String>, layer: &Value) {
    for (key, value) in layer.as_object().into_iter().flatten() {
        match value {
            Value::Null => options.remove(key),
            Value::String(text) => options.insert(key.clone(), text.clone()),
            other => options.insert(key.clone(), other.to_string()),
        };
    }
}

/// The address is shown in messages and stored in marks, so it may hold no credential. As in Java, it is plain HTTP
/// unless it says otherwise.
fn checked_address(uri: &str) -> Result<String> {
    let (scheme, rest) = uri.split_once("://").unwrap_or(("http", uri));
    let rest = rest.trim_end_matches('/');
    let is_plain = !rest.is_empty() && rest.chars().all(|c| c.is_ascii_graphic() && !"@?#\\".contains(c));
    if !is_plain || !["http", "https"].iter().any(|known| scheme.eq_ignore_ascii_case(known)) {
        return Err(error!(InvalidInput, "the catalog's address must be an http:// or https:// URL")
            .with_hint("It may hold no user, password or query. Give those as the catalog's options."));
    }
    Ok(format!("{scheme}://{rest}"))
}
