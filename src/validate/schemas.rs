//! Checks a branch's schemas, and the options of the newest.

use crate::error::{ErrorKind, Result, ensure};
use crate::format::paths;
use crate::format::schema::Schema;
use crate::format::types::Field;
use crate::history::{Branch, Code, Fault, Retention, Set, fault};
use crate::table::gate::{Access, ensure_options_supported};
use crate::table::merge_options::MergeOptions;
use crate::table::options::{Options, POSTPONE_BUCKET};

pub(super) fn faults(branch: &Branch) -> Result<Vec<Fault>> {
    let path = |schema: &Schema| branch.io.locate(&paths::schema(schema.id));
    let mut faults = Vec::new();
    for schema in branch.schemas.values() {
        let (mut ids, mut names) = (Set::default(), Set::default());
        let repeated = |field: &&Field| !ids.insert(field.id) || !names.insert(field.name.clone());
        if let Some(field) = schema.fields.iter().find(repeated) {
            faults.push(fault!(SchemaInvalid, &path(schema), "the column {:?} repeats a name or an id", field.name));
        }
    }
    if let Some(schema) = branch.schema() {
        ensure_options_supported(schema, Access::Inspect)?;
        let refusals = option_checks(schema).into_iter().filter_map(Result::err);
        let causes: Vec<_> = refusals.filter(|cause| cause.kind() != ErrorKind::Unsupported).collect();
        let texts: Vec<&str> = causes.iter().map(|cause| cause.cause()).collect();
        faults.extend((!texts.is_empty()).then(|| Fault::new(Code::OptionInvalid, &path(schema), texts.join("; "))));
    }
    Ok(faults)
}

fn option_checks(schema: &Schema) -> [Result<()>; 9] {
    let options = Options(schema);
    let buckets = options.bucket_count().and_then(|count| {
        ensure!(count > 0 || count == -1 || count == POSTPONE_BUCKET, Corrupt, "{count} is not a number of buckets");
        Ok(())
    });
    let bucket_key = options.names("bucket-key").into_iter().filter(|name| !name.is_empty()).try_for_each(|name| {
        ensure!(schema.position(name).is_some(), Corrupt, "bucket-key names {name:?}, which is not a column");
        Ok(())
    });
    [
        buckets,
        bucket_key,
        options.level_count().map(drop),
        options.target_file_size().map(drop),
        options.row_group_size().map(drop),
        options.partition_naming().map(drop),
        options.flag("deletion-vectors.enabled", false).map(drop),
        Retention::of(options).map(drop),
        if schema.is_append() { Ok(()) } else { MergeOptions::of(schema).map(drop) },
    ]
}
