//! Checks the options of a branch's newest schema.

use crate::error::{ErrorKind, Result, ensure};
use crate::format::paths;
use crate::format::schema::Schema;
use crate::history::{Branch, Code, Fault, Retention};
use crate::table::gate::{Access, ensure_options_supported};
use crate::table::merge_options::MergeOptions;
use crate::table::options::{Options, POSTPONE_BUCKET};

pub(super) fn option_fault(branch: &Branch) -> Result<Option<Fault>> {
    let Some(schema) = branch.schema() else { return Ok(None) };
    ensure_options_supported(schema, Access::Inspect)?;
    let refusals = option_checks(schema).into_iter().filter_map(Result::err);
    let causes: Vec<_> = refusals.filter(|cause| cause.kind() != ErrorKind::Unsupported).collect();
    let texts: Vec<&str> = causes.iter().map(|cause| cause.cause()).collect();
    let path = branch.io.locate(&paths::schema(schema.id));
    Ok((!texts.is_empty()).then(|| Fault::new(Code::OptionInvalid, &path, texts.join("; "))))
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
