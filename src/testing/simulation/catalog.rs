//! The simulated REST catalog. It keeps one table, whose snapshot and schema files are its whole state.

use serde_json::{Value, json};

use super::files::Files;
use crate::io::{CatalogSetting, HttpRequest, HttpResponse, Request, Response, Setting};
use crate::spec::paths::{self, SCHEMA_FOLDER, SNAPSHOT_FOLDER};

const URI: &str = "http://catalog";
const TABLE: &str = "/v1/lake/databases/db/tables/table";

/// What the server makes of a request.
pub(super) enum Handling {
    Reply(Response),
    /// It creates this snapshot file, and then replies with [`success`].
    Publish(i64, Request),
    /// The same for a schema file.
    Alter(Request),
}

pub(super) fn setting() -> Setting {
    let catalog = CatalogSetting { uri: URI.into(), options: Default::default(), name: Some("db.table".into()) };
    Setting { catalog: Some(catalog), ..Setting::default() }
}

pub(super) fn handle(files: &Files, request: &HttpRequest) -> Handling {
    let latest = newest(files, SNAPSHOT_FOLDER);
    Handling::Reply(match (request.url.strip_prefix(URI).unwrap().strip_prefix(TABLE), latest) {
        (None, _) => reply(200, json!({ "defaults": { "prefix": "lake" } })),
        (Some(""), _) if request.method == "POST" => return alter(files, &request.body),
        (Some(""), _) => {
            let schema = newest(files, SCHEMA_FOLDER).unwrap();
            reply(200, json!({ "id": "1", "path": "/table", "schemaId": schema["id"], "schema": schema }))
        }
        (Some("/snapshot"), None) => reply(404, json!({ "code": 404, "resourceType": "SNAPSHOT" })),
        (Some("/snapshot"), Some(latest)) => reply(200, json!({ "snapshot": { "snapshot": latest } })),
        (Some("/commit"), latest) => {
            let (body, latest): (Value, _) =
                (serde_json::from_slice(&request.body).unwrap(), latest.unwrap_or_default());
            let id = body["snapshot"]["id"].as_i64().unwrap();
            if body["baseSnapshotUuid"] != latest["uuid"] || id != latest["id"].as_i64().unwrap_or(0) + 1 {
                return Handling::Reply(reply(200, json!({ "success": false })));
            }
            let statistics = body["statistics"].as_array().unwrap().iter();
            let records: i64 = statistics.map(|partition| partition["recordCount"].as_i64().unwrap()).sum();
            assert_eq!(records, body["snapshot"]["deltaRecordCount"], "the statistics are not those of the commit");
            // Written anew, so that its bytes are not the client's.
            let bytes = body["snapshot"].to_string().into();
            return Handling::Publish(id, Request::CreateIfAbsent { path: paths::snapshot(id), bytes });
        }
        (Some(other), _) => panic!("the catalog has no {other}"),
    })
}

fn alter(files: &Files, body: &[u8]) -> Handling {
    let mut schema = newest(files, SCHEMA_FOLDER).unwrap();
    let body = serde_json::from_slice::<Value>(body).unwrap();
    for change in body["changes"].as_array().unwrap() {
        if change["action"] == "setOption" {
            schema["options"][change["key"].as_str().unwrap()] = change["value"].clone();
        } else if schema["highestFieldId"] == 4 {
            return Handling::Reply(reply(
                409,
                json!({ "code": 409, "resourceType": "COLUMN", "message": "it exists" }),
            ));
        } else {
            schema["fields"]
                .as_array_mut()
                .unwrap()
                .push(json!({ "id": 4, "name": change["fieldNames"][0], "type": change["dataType"] }));
            schema["highestFieldId"] = 4.into();
        }
    }
    let id = schema["id"].as_i64().unwrap() + 1;
    schema["id"] = id.into();
    Handling::Alter(Request::CreateIfAbsent { path: paths::schema(id), bytes: schema.to_string().into() })
}

pub(super) fn success() -> Response {
    reply(200, json!({ "success": true }))
}

fn reply(status: u16, body: Value) -> Response {
    Response::Http(HttpResponse { status, retry_after: None, body: body.to_string().into() })
}

fn newest(files: &Files, folder: &str) -> Option<Value> {
    let ids = files.paths().filter(|path| paths::is_within(folder, path)).filter_map(|path| paths::id_in_path(path));
    Some(serde_json::from_slice(files.get(&paths::numbered(folder, ids.max()?))?).unwrap())
}
