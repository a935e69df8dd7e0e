//! What passes between an operation and its host where a catalog is involved. `crate::catalog` gives it meaning.
//!
//! Much of it holds credentials, so `Debug` shows no option, header or body.

use std::collections::BTreeMap;
use std::fmt;
use std::rc::Rc;

use bytes::Bytes;
use serde::{Deserialize, Serialize};

/// A REST catalog, and what to work on in it.
#[derive(Clone, Default, PartialEq, Eq, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct CatalogSetting {
    /// The server's address, such as `https://catalog.example.com`.
    pub uri: String,
    /// Paimon's catalog options, such as `warehouse`, `token.provider` and `token`.
    pub options: BTreeMap<String, String>,
    /// A table as `db.table`, or a database. Without it, the whole catalog is meant.
    pub name: Option<String>,
}

/// A request to a catalog. A host sends it once, as it is, and follows no redirect.
#[derive(Clone)]
#[non_exhaustive]
pub struct HttpRequest {
    /// `GET` or `POST`.
    pub method: &'static str,
    /// With its query.
    pub url: String,
    /// Names and values, in printable ASCII.
    pub headers: Vec<(String, String)>,
    /// Empty for `GET`.
    pub body: Bytes,
}

/// A catalog's reply, whatever its status.
#[derive(Clone)]
pub struct HttpResponse {
    /// Such as 200.
    pub status: u16,
    /// The value of the header `Retry-After`.
    pub retry_after: Option<String>,
    /// The whole body.
    pub body: Bytes,
}

/// Where a catalog keeps a table's files, and what it lends to reach them.
#[derive(Clone, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct StoreAccess {
    /// The table, as `db.table`.
    pub table: String,
    /// Its folder, such as `s3://lake/shop.db/orders` or `file:/lake/shop.db/orders`.
    pub address: String,
    /// The catalog's options for stores, such as `s3.endpoint`, with any credentials that it vends laid over them.
    pub options: BTreeMap<String, String>,
    /// When vended credentials end, in milliseconds since 1970.
    pub expires_at_millis: Option<i64>,
}

/// A catalog that has told its configuration.
#[derive(Clone)]
pub(crate) struct Server {
    /// As the user gave it. The address and the credentials come from here alone.
    pub(crate) given: CatalogSetting,
    /// The user's options, merged with the server's defaults and overrides.
    pub(crate) options: BTreeMap<String, String>,
}

/// A table's entry in a catalog.
pub(crate) struct Registration {
    pub(crate) server: Rc<Server>,
    pub(crate) database: String,
    pub(crate) table: String,
    /// It tells a table from an earlier one of the same name.
    pub(crate) id: Option<String>,
}

impl fmt::Debug for CatalogSetting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CatalogSetting").field("name", &self.name).finish_non_exhaustive()
    }
}

impl fmt::Debug for HttpRequest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("HttpRequest").field("method", &self.method).field("url", &self.url).finish_non_exhaustive()
    }
}

impl fmt::Debug for HttpResponse {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("HttpResponse").field("status", &self.status).finish_non_exhaustive()
    }
}

impl fmt::Debug for StoreAccess {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("StoreAccess").field("table", &self.table).finish_non_exhaustive()
    }
}
