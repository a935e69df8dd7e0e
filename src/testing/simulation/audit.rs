//! Watches every change to the store, and holds the table to the model after each.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::catalog::{self, Handling};
use super::files::Files;
use super::jobs::{self, Job, ORPHAN_AGE};
use super::model::{Model, Row};
use super::planning::Planning;
use super::variants::Variant;
use crate::io::{Io, Request, Response};
use crate::spec::paths;
use crate::table::config::TableKind;
use crate::table::load::{Version, load};
use crate::testing::Random;
use crate::validate::{Reported, ValidateOptions, validate};
use crate::write::create::create;

const EARLIEST_HINT: &str = "snapshot/EARLIEST";

#[derive(Clone)]
pub(super) struct AuditedTable {
    pub(super) files: Files,
    pub(super) model: Model,
    schema: Value,
    /// The id of each snapshot or tag that is still there, of any branch, by its path.
    kept: BTreeMap<String, i64>,
    /// The files that reading each snapshot takes, by its id.
    needs: BTreeMap<i64, BTreeSet<String>>,
    /// Rises with each commit, change of schema, and removal of a file that a snapshot has needed.
    pub(super) changes: u64,
    /// Counts only the removals among those changes.
    pub(super) removals: u64,
    ever_needed: BTreeSet<String>,
    highest_hint: i64,
    /// Whether files may stay until the manifests that name them are merged. An expiry may have been cut off without
    /// its journal, as on a full disk. Or it and the deletion of a tag may each have spared a file for the other.
    pub(super) may_keep_unused_files: bool,
    /// With row tracking, the id that each row was first seen with, and in which snapshot.
    row_ids: BTreeMap<i64, (i64, i64)>,
    /// The newest snapshot that a job has reported as holding its work.
    pub(super) acknowledged: i64,
    /// The numbers at which a rival has replaced a snapshot.
    pub(super) replaced: BTreeSet<i64>,
    /// Whether jobs reach the table through a REST catalog.
    pub(super) has_catalog: bool,
}

impl AuditedTable {
    pub(super) fn new(variant: &'static Variant, random: &mut Random) -> Self {
        let mut files = Files::new();
        let definition = variant.definition(random);
        files.run(|io| async move { create(&io, definition).await }).unwrap();
        let schema: Value = serde_json::from_slice(files.get(&paths::schema(0)).unwrap()).unwrap();
        let (kept, changes, removals, ever_needed, highest_hint, row_ids) = Default::default();
        Self {
            files,
            model: Model::new(variant, schema["partitionKeys"] != json!([])),
            needs: BTreeMap::new(),
            schema,
            kept,
            changes,
            removals,
            ever_needed,
            highest_hint,
            may_keep_unused_files: false,
            row_ids,
            acknowledged: 0,
            replaced: BTreeSet::new(),
            has_catalog: false,
        }
    }

    /// Carries out a request of the job that holds `write`. Gives the answer, and the snapshot that it committed.
    pub(super) fn serve(&mut self, request: Request, write: Option<usize>) -> (Response, Option<i64>) {
        let Request::Http(sent) = &request else {
            let is_snapshot = matches!(&request, Request::CreateIfAbsent { path, .. } if path.starts_with("snapshot/"));
            assert!(!is_snapshot || !self.has_catalog, "a job has bypassed the catalog");
            return self.serve_files(request, write);
        };
        match catalog::handle(&self.files, sent) {
            Handling::Reply(response) => (response, None),
            Handling::Alter(create) => {
                self.serve_files(create, None);
                (catalog::success(), None)
            }
            Handling::Publish(id, create) => {
                let (_, committed) = self.serve_files(create, write);
                self.files.put(paths::LATEST_HINT, id.to_string().into());
                (catalog::success(), committed)
            }
        }
    }

    fn serve_files(&mut self, request: Request, write: Option<usize>) -> (Response, Option<i64>) {
        self.files.now_millis += 1;
        self.highest_hint = self.highest_hint.max(self.earliest_hint());
        let next = self.model.newest() + 1;
        match &request {
            Request::CreateIfAbsent { path, bytes } if *path == paths::snapshot(next) => {
                let keeps_rows = self.keeps_rows(&serde_json::from_slice(bytes).unwrap());
                assert!(keeps_rows || write.is_some(), "a job without new rows committed some");
                self.model.commit(write.filter(|_| !keeps_rows));
                let response = self.files.serve(request);
                self.audit_commit();
                self.audit_row_ids();
                return (response, Some(next));
            }
            Request::Put { path, bytes } if !path.starts_with("snapshot/") || path.contains("/snapshot-") => {
                assert!(self.files.get(path).is_none_or(|old| old == bytes), "{path} was overwritten");
                assert!(!path.starts_with("snapshot/"), "{path} was put without a condition");
            }
            Request::Delete { path } if self.files.get(path).is_some() => self.audit_removal(path),
            _ => {}
        }
        if let Request::CreateIfAbsent { path, bytes } | Request::Put { path, bytes } = &request
            && self.files.get(path).is_none()
        {
            self.audit_new_file(path, bytes);
        }
        // Any other file is new or unused, and so changes nothing that a reader or `validate` looks at.
        let is_visible = match &request {
            Request::Put { path, .. } | Request::CreateIfAbsent { path, .. } | Request::Delete { path } => {
                path.starts_with("snapshot/") && path != paths::LATEST_HINT
            }
            _ => false,
        };
        let response = self.files.serve(request);
        if is_visible && matches!(response, Response::Done) {
            self.assert_valid(false);
        }
        (response, None)
    }

    /// Whether the next snapshot claims to be a compaction, or the one in which an erasure only rewrites manifests.
    fn keeps_rows(&self, snapshot: &Value) -> bool {
        let is_of_erasure = snapshot["commitUser"].as_str().unwrap().contains(":erase:");
        let newest =
            || serde_json::from_slice::<Value>(self.files.get(&paths::snapshot(self.model.newest())).unwrap()).unwrap();
        snapshot["commitKind"] == "COMPACT"
            || is_of_erasure
                && snapshot["deltaRecordCount"] == 0
                && snapshot["indexManifest"] == newest()["indexManifest"]
    }

    /// Takes note of a schema, or of a version that a tag or a branch is to keep.
    fn audit_new_file(&mut self, path: &str, bytes: &[u8]) {
        let content = || serde_json::from_slice::<Value>(bytes).unwrap();
        if path.starts_with("schema/schema-") {
            self.model.has_last_column = content()["highestFieldId"] == 4;
            self.changes += 1;
        } else if path.contains("tag/tag-") || path.contains("/snapshot/snapshot-") {
            self.kept.insert(path.into(), content()["id"].as_i64().unwrap());
            self.changes += 1;
        }
    }

    /// The ids of the snapshots that can still be read, under whatever name.
    pub(super) fn kept_versions(&self) -> impl Iterator<Item = i64> {
        self.kept.values().copied()
    }

    /// Removes the snapshot that a rival's rename is about to replace. Gives its id, unless it lay outside the history.
    pub(super) fn remove_for_rename(&mut self, path: &str) -> Option<i64> {
        self.files.serve(Request::Delete { path: path.into() });
        let id = self.kept.remove(path)?;
        assert!(id == self.model.newest(), "{path} was replaced after a commit had built on it");
        assert!(id > self.acknowledged, "{path} was replaced after its commit had been reported");
        self.model.undo();
        self.row_ids.retain(|_, (_, seen_in)| *seen_in < id);
        self.replaced.insert(id);
        Some(id)
    }

    fn earliest_hint(&self) -> i64 {
        self.files.get(EARLIEST_HINT).map_or(0, |text| String::from_utf8_lossy(text).parse().unwrap())
    }

    pub(super) fn add_last_column(&mut self) {
        self.schema["fields"].as_array_mut().unwrap().push(json!({ "id": 4, "name": "x", "type": "BIGINT" }));
        self.schema["highestFieldId"] = 4.into();
        self.model.has_last_column = true;
        self.alter();
    }

    /// The files keep the number of buckets that they were written for.
    pub(super) fn rescale(&mut self) {
        self.schema["options"]["bucket"] = "3".into();
        self.alter();
    }

    fn alter(&mut self) {
        let id = self.schema["id"].as_i64().unwrap() + 1;
        self.schema["id"] = id.into();
        self.files.put(&paths::schema(id), self.schema.to_string().into());
        self.changes += 1;
    }

    pub(super) fn tag_newest(&mut self) {
        let path = paths::snapshot(self.model.newest());
        if let Some((bytes, id)) = self.files.get(&path).cloned().zip(self.kept.get(&path).cloned()) {
            let tag = paths::tag(&id.to_string());
            self.files.put(&tag, bytes);
            self.kept.insert(tag, id);
        }
    }

    /// With nothing else running, every kept version reads as it did, and maintenance works and leaves nothing over.
    pub(super) fn audit_end(mut self) {
        for (path, id) in self.kept.clone() {
            let (branch, path) = match path.strip_prefix("branch/branch-").and_then(|rest| rest.split_once('/')) {
                Some((branch, path)) => (branch.to_owned(), path),
                None => (paths::MAIN_BRANCH.to_owned(), &*path),
            };
            // A branch that was cut off before its schema was copied cannot be opened.
            if branch != paths::MAIN_BRANCH && !self.files.paths().any(|path| path.contains("/schema/")) {
                continue;
            }
            let version = path.strip_prefix("tag/tag-").map_or(Version::Snapshot(id), |name| Version::Tag(name.into()));
            let reading = |io: Io| async move { jobs::read(&io.on_branch(&branch)?, &version).await };
            let (_, rows) = self.files.run(reading).expect("a kept version cannot be read");
            self.model.assert_visible(id, rows);
        }
        self.assert_valid(true);
        self.files.now_millis += 2 * ORPHAN_AGE.as_millis() as i64;
        for job in [Job::Expire { retain: 1 }, Job::Clean] {
            self.files.run(|io| job.run(io)).expect("maintenance failed with nothing in its way");
        }
        self.assert_valid(false);
        let needed = self.audit_rows();
        let tagged =
            self.kept.iter().filter(|(path, _)| !path.starts_with("snapshot/")).flat_map(|(_, id)| &self.needs[id]);
        let needed: BTreeSet<&String> = tagged.chain(&needed).collect();
        needed.iter().for_each(|path| assert!(self.files.get(path).is_some(), "maintenance removed {path}"));
        if self.model.newest() == 0 || self.may_keep_unused_files {
            // `clean` removes nothing from a table without a snapshot, and no file that a manifest names.
            return;
        }
        // Like Java, `expire` and `clean` identify files by name, not by path.
        let name = |path: &String| path.rsplit('/').next().map(String::from);
        let needed: BTreeSet<_> = needed.into_iter().map(name).collect();
        let mut data = self.files.paths().filter(|path| path.contains("/data-") && path.ends_with(".parquet"));
        assert_eq!(
            data.find(|path| !needed.contains(&name(path))),
            None,
            "expire and clean left a file that nothing needs"
        );
    }

    fn audit_commit(&mut self) {
        let id = self.model.newest();
        let needs = self.audit_rows();
        self.ever_needed.extend(needs.iter().cloned());
        self.kept.insert(paths::snapshot(id), id);
        self.needs.insert(id, needs);
        self.changes += 1;
        self.assert_valid(false);
    }

    /// Files never change, so a version reads the same for as long as those that it takes are there.
    fn audit_removal(&mut self, path: &str) {
        assert_ne!(path, paths::snapshot(self.model.newest()), "the newest snapshot was removed");
        let holder = self.kept.iter().find(|(_, id)| self.needs[id].contains(path)).map(|(holder, _)| holder);
        assert_eq!(holder, None, "{path} was removed while it was needed");
        if self.kept.remove(path).is_some()
            || self.ever_needed.contains(path)
            || path.starts_with("snapshot/") && !path.ends_with(".tmp")
        {
            self.changes += 1;
            self.removals += 1;
        }
    }

    /// Gives the files that the newest rows are read from.
    fn audit_rows(&self) -> BTreeSet<String> {
        let mut copy = self.files.clone();
        let newest = self.model.newest();
        copy.fetched.clear();
        let (id, rows) = read(&mut copy, Version::Latest);
        assert_eq!(id, newest, "a reader does not find the newest snapshot");
        self.model.assert_visible(id, rows);
        if self.model.variant.hides_new_rows {
            let job = Job::Compact { planning: Planning::usual(), verify: false };
            copy.run(|io| job.run(io)).expect("a copy of the table cannot be compacted");
            self.model.assert_rows(id, read(&mut copy, Version::Latest).1);
        }
        // With data evolution, a reader skips a file whose columns have all been written again.
        let table = copy.run(|io| async move { load(&io, &Version::Latest).await }).unwrap();
        for bucket in table.buckets.iter().filter(|_| table.kind() == TableKind::Evolution) {
            copy.fetched.extend(bucket.files.iter().map(|file| bucket.path_of(&file.meta)));
        }
        copy.fetched.retain(|path| !path.starts_with("snapshot/") && self.files.get(path).is_some());
        copy.fetched
    }

    fn audit_row_ids(&mut self) {
        if self.model.variant.sets("row-tracking.enabled") {
            let ids = self.files.run(|io| async move { jobs::row_ids(&io).await }).unwrap();
            assert_eq!(ids.iter().map(|(_, id)| id).collect::<BTreeSet<_>>().len(), ids.len(), "rows share an id");
            for (row, id) in ids {
                assert_eq!(
                    self.row_ids.entry(row).or_insert((id, self.model.newest())).0,
                    id,
                    "the row {row} has another id"
                );
            }
        }
    }

    fn assert_valid(&mut self, deep: bool) {
        let options = ValidateOptions::default().deep(deep);
        // While one of two racing expiries has lowered the hint, a stalled commit's stray looks like a gap in the
        // history. Only this check is spared that; the jobs see the hint as it is.
        let mut raised = (self.earliest_hint() < self.highest_hint).then(|| self.files.clone());
        raised.iter_mut().for_each(|files| files.put(EARLIEST_HINT, self.highest_hint.to_string().into()));
        let validation = raised
            .as_mut()
            .unwrap_or(&mut self.files)
            .run(|io| async move { validate(&io, options, Reported::Caller).await })
            .unwrap();
        assert!(validation.ok, "the table does not validate: {:#?}", validation.findings);
    }
}

fn read(files: &mut Files, version: Version) -> (i64, Vec<Row>) {
    files.run(|io| async move { jobs::read(&io, &version).await }).expect("the table cannot be read")
}
