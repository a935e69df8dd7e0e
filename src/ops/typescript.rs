//! Generates `js/generated.ts` from the operations' options and results.

use std::collections::BTreeMap;

use ts_rs::{Config, TS, TypeVisitor};

use super::{CompactOptions, Encoding, Setting, Share};
use crate::*;

const PATH: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/js/generated.ts");
const HEAD: &str = "// Generated from the core's types by `npm run types`. Do not edit.\n";

/// The declarations of the visited types and of all that they contain, by name.
struct Declarations {
    config: Config,
    by_name: BTreeMap<String, String>,
}

impl TypeVisitor for Declarations {
    fn visit<T: TS + 'static + ?Sized>(&mut self) {
        // Only the types that are derived have a path.
        if T::output_path().is_some() {
            let text = format!("{}export {}", T::docs().unwrap_or_default(), T::decl(&self.config));
            if self.by_name.insert(T::ident(&self.config), text).is_none() {
                T::visit_dependencies(self);
            }
        }
    }
}

fn generate() -> String {
    let mut all = Declarations { config: Config::new().with_large_int("number"), by_name: BTreeMap::new() };
    <(Setting, Progress, ErrorKind, Share, Encoding)>::visit_generics(&mut all);
    <(InfoOptions, TableInfo, FileList, ValidateOptions, Validation, ReadOptions)>::visit_generics(&mut all);
    <(CreateTagOptions, CreatedTag, CreateBranchOptions, CreatedBranch, DeleteOptions, Deleted)>::visit_generics(
        &mut all,
    );
    <(DeleteRowsOptions, RollbackOptions, Edited, RescaleOptions, Rescaled)>::visit_generics(&mut all);
    <(AlterOptions, Altered, EraseOptions, Erased, RepairOptions, Repaired)>::visit_generics(&mut all);
    <(HistoryOptions, History)>::visit_generics(&mut all);
    <(PlanOptions, FullOptions, TieredOptions, BinpackOptions, DeletesOptions, RecentOptions)>::visit_generics(
        &mut all,
    );
    <(CompactOptions, CompactionResult, TableDefinition, WriteOptions, CommitResult)>::visit_generics(&mut all);
    <(ExpireOptions, ExpireResult, CleanOptions, CleanResult)>::visit_generics(&mut all);
    <(ListOptions, Status, MaintainOptions, MaintainResult, StoreAccess)>::visit_generics(&mut all);
    let text = all.by_name.into_values().fold(HEAD.to_owned(), |text, one| format!("{text}\n{one}\n"));
    // A map has a value for each of its keys.
    text.replace("[key in string]?:", "[key in string]:").replace("`None`", "`null`").replace(" \n", "\n")
}

#[test]
fn the_typescript_types_are_current() {
    if std::env::var_os("LITHIFY_UPDATE_TYPES").is_some() {
        std::fs::write(PATH, generate()).unwrap();
    }
    assert!(std::fs::read_to_string(PATH).unwrap() == generate(), "js/generated.ts is stale: run `npm run types`");
}
