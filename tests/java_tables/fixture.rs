//! A folder under `tests/fixtures`: a table that Java wrote, what Java read from it, and what Java made of it.

use std::collections::BTreeMap;
use std::fs;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use lithify::{FsStore, MemoryStore, ReadOptions, Store, Table, ValidateOptions};
use serde_json::Value;

use crate::rows::assert_same_rows;

const GROUPS: [&str; 6] = ["basic", "merge", "append", "features", "reports", "history"];

/// A fixture with its own copy of the table, which a test may change.
pub(crate) struct Fixture {
    pub(crate) name: String,
    pub(crate) store: MemoryStore,
    pub(crate) table: Table,
    /// Java's snapshot and files, as `stored` and as `compacted` by Java.
    pub(crate) facts: Value,
    folder: PathBuf,
}

impl Fixture {
    pub(crate) fn open(name: &str) -> Self {
        let folder = root().join(name);
        let store = MemoryStore::new();
        for (path, bytes) in files_of(&FsStore::new(folder.join("table"))) {
            store.put(&path, &bytes).unwrap();
        }
        let facts = serde_json::from_slice(&fs::read(folder.join("facts.json")).unwrap()).unwrap();
        Self { name: name.into(), table: Table::open(store.clone()).unwrap(), store, facts, folder }
    }

    /// The content of one of the files that hold Java's answers.
    pub(crate) fn answer(&self, file: &str) -> Option<String> {
        fs::read_to_string(self.folder.join(file)).ok()
    }

    /// The tags or branches for which Java's rows were recorded, each with those rows.
    pub(crate) fn answers_by_name(&self, kind: &str) -> Vec<(String, String)> {
        let prefix = format!("expected-{kind}-");
        let answer = |file: String| {
            let name = file.strip_prefix(&prefix)?.strip_suffix(".jsonl")?;
            Some((name.to_owned(), self.answer(&file)?))
        };
        names_in(&self.folder).filter_map(answer).collect()
    }

    /// Whether Java fails to merge the table's rows.
    pub(crate) fn fails_in_java(&self) -> bool {
        self.answer("expected-error.json").is_some()
    }

    pub(crate) fn has_primary_key(&self) -> bool {
        !self.table.info().unwrap().primary_keys.is_empty()
    }

    /// Compares with the rows in `file`. A fixture has that file only where it differs from `expected.jsonl`.
    pub(crate) fn assert_reads(&self, options: ReadOptions, file: &str) {
        let expected = self.answer(file).or_else(|| self.answer("expected.jsonl")).unwrap();
        assert_same_rows(&self.table, options, &expected);
    }

    pub(crate) fn assert_valid(&self) {
        let report = self.table.validate(ValidateOptions::default().deep(true)).unwrap();
        assert!(report.ok && report.findings.is_empty(), "{:?}", report.findings);
    }

    /// The newest `schema` or `snapshot` file of the main branch.
    pub(crate) fn newest(&self, kind: &str) -> Value {
        let id = |name: &str| name.strip_prefix(kind)?.strip_prefix('-')?.parse::<u64>().ok();
        let newest = self.store.list(kind).unwrap().iter().filter_map(|entry| id(&entry.name)).max().unwrap();
        serde_json::from_slice(&self.store.get(&format!("{kind}/{kind}-{newest}")).unwrap().unwrap()).unwrap()
    }
}

/// Checks each fixture that `applies`, and names all that fail.
pub(crate) fn for_each_fixture(applies: impl Fn(&Fixture) -> bool, check: impl Fn(&Fixture)) {
    let names =
        GROUPS.iter().flat_map(|group| names_in(&root().join(group)).map(move |name| format!("{group}/{name}")));
    let fixtures: Vec<Fixture> = names.map(|name| Fixture::open(&name)).filter(applies).collect();
    assert!(!fixtures.is_empty(), "the test applies to no fixture");
    let fails = |fixture: &&Fixture| {
        let failed = catch_unwind(AssertUnwindSafe(|| check(fixture))).is_err();
        if failed {
            eprintln!("… in the fixture {}", fixture.name);
        }
        failed
    };
    let failed: Vec<&str> = fixtures.iter().filter(fails).map(|fixture| &*fixture.name).collect();
    assert!(failed.is_empty(), "{} of {} fixtures failed: {failed:?}", failed.len(), fixtures.len());
}

/// Every file of a store, by its path.
pub(crate) fn files_of(store: &dyn Store) -> BTreeMap<String, Vec<u8>> {
    let mut files = BTreeMap::new();
    let mut folders = vec![String::new()];
    while let Some(folder) = folders.pop() {
        for entry in store.list(&folder).unwrap() {
            let path = if folder.is_empty() { entry.name } else { format!("{folder}/{}", entry.name) };
            if entry.is_directory {
                folders.push(path);
            } else {
                let bytes = store.get(&path).unwrap().unwrap();
                files.insert(path, bytes);
            }
        }
    }
    files
}

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures")
}

fn names_in(folder: &Path) -> impl Iterator<Item = String> + use<> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap())
}
