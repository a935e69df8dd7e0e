//! The Rust API behind a model of a REST catalog, which keeps one table that Java wrote.
#![allow(clippy::unwrap_used, reason = "a test's helpers")]

use std::io;
use std::path::PathBuf;
use std::process::Command;
use std::sync::{Arc, Mutex};

use lithify::*;
use serde_json::{Value, json};

const TOKEN: &str = "s3cr3t";
/// The newest snapshot of `demo/orders`.
const JAVAS_SNAPSHOT: i64 = 12;

#[derive(Clone)]
struct Model {
    folder: PathBuf,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    keys_vended: u64,
    keys_used: Vec<String>,
    commits: i64,
}

impl Model {
    fn with_orders(scratch: &tempfile::TempDir) -> Self {
        let folder = scratch.path().join("orders");
        let source = concat!(env!("CARGO_MANIFEST_DIR"), "/demo/orders");
        assert!(Command::new("cp").arg("-R").arg(source).arg(&folder).status().unwrap().success());
        Self { folder, state: Arc::default() }
    }

    fn json(&self, path: &str) -> Value {
        serde_json::from_slice(&std::fs::read(self.folder.join(path)).unwrap()).unwrap()
    }

    fn answer(&self, path: &str, body: &[u8]) -> Value {
        let mut state = self.state.lock().unwrap();
        let latest = JAVAS_SNAPSHOT + state.commits;
        match path {
            "config" => json!({ "defaults": { "prefix": "p", "data-token.enabled": "true" } }),
            "p/databases" => json!({ "databases": ["shop"] }),
            "p/databases/shop/tables" => json!({ "tables": ["orders"] }),
            "p/databases/shop/tables/orders" => {
                json!({ "id": "1", "path": self.folder, "schemaId": 0, "schema": self.json("schema/schema-0") })
            }
            "p/databases/shop/tables/orders/token" => {
                state.keys_vended += 1;
                // The first key has ended, and the others last.
                let ends = if state.keys_vended == 1 { 0 } else { i64::MAX };
                json!({ "token": { "s3.access-key": state.keys_vended }, "expiresAtMillis": ends })
            }
            "p/databases/shop/tables/orders/snapshot" => {
                json!({ "snapshot": { "snapshot": self.json(&format!("snapshot/snapshot-{latest}")) } })
            }
            "p/databases/shop/tables/orders/commit" => {
                let snapshot = &serde_json::from_slice::<Value>(body).unwrap()["snapshot"];
                assert_eq!(snapshot["id"], latest + 1);
                let path = format!("snapshot/snapshot-{}", latest + 1);
                let is_new = FsStore::new(&self.folder).create_if_absent(&path, snapshot.to_string().as_bytes());
                assert!(is_new.unwrap(), "only the server writes snapshots");
                state.commits += 1;
                json!({ "success": true })
            }
            other => panic!("the catalog has no {other}"),
        }
    }
}

impl CatalogHost for Model {
    fn send(&self, request: &HttpRequest) -> io::Result<HttpResponse> {
        let path = request.url.strip_prefix("http://catalog/v1/").unwrap().split('?').next().unwrap();
        let (status, body) = if request.headers.contains(&("authorization".into(), format!("Bearer {TOKEN}"))) {
            (200, self.answer(path, &request.body))
        } else {
            (401, json!({ "message": format!("no access for {:?}", request.headers) }))
        };
        Ok(HttpResponse { status, retry_after: None, body: body.to_string().into() })
    }

    fn open_store(&self, access: &StoreAccess) -> io::Result<Box<dyn Store>> {
        self.state.lock().unwrap().keys_used.push(access.options["s3.access-key"].clone());
        Ok(Box::new(FsStore::new(&access.address)))
    }
}

#[test]
fn maintain_commits_through_the_catalog_renews_its_key_and_marks_the_table() {
    let scratch = tempfile::tempdir().unwrap();
    let model = Model::with_orders(&scratch);
    let warehouse = Warehouse::in_catalog("http://catalog", [("token", TOKEN)], model.clone());

    let result = warehouse.maintain(MaintainOptions::default(), |_| {}).unwrap();
    assert_eq!((&*result.tables[0].name, result.tables[0].outcome), ("shop.orders", Outcome::Done), "{result:?}");
    assert_eq!(model.json(&format!("snapshot/snapshot-{}", JAVAS_SNAPSHOT + 1))["commitKind"], "COMPACT");
    assert_eq!(model.state.lock().unwrap().keys_used[..2], ["1", "2"]);

    let by_path = Table::open(FsStore::new(&model.folder)).unwrap();
    assert_eq!(by_path.clean(CleanOptions::default()).unwrap_err().kind(), ErrorKind::Unsupported);
    warehouse.open_table("shop.orders").unwrap().clean(CleanOptions::default()).unwrap();
}

#[test]
fn a_wrong_token_is_an_error_that_does_not_show_it() {
    let scratch = tempfile::tempdir().unwrap();
    let warehouse = Warehouse::in_catalog("http://catalog", [("token", "mistyped")], Model::with_orders(&scratch));
    let error = warehouse.tables(ListOptions::default()).unwrap_err();
    let shown = format!("{error} {error:?}");
    assert!(shown.contains("401") && !shown.contains("mistyped"), "{shown}");
}
