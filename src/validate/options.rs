//! Checks the options of a branch's newest schema.

use crate::error::Result;
use crate::history::{Branch, Code, Fault};
use crate::spec::paths;
use crate::table::gate::{Access, ensure_options_supported};
use crate::table::validation::violations;

pub(super) fn option_fault(branch: &Branch) -> Result<Option<Fault>> {
    let Some(schema) = branch.schema() else { return Ok(None) };
    ensure_options_supported(schema, Access::Inspect)?;
    let texts: Vec<String> = violations(schema).into_iter().map(|violation| violation.text).collect();
    let path = branch.io.locate(&paths::schema(schema.id));
    Ok((!texts.is_empty()).then(|| Fault::new(Code::OptionInvalid, &path, texts.join("; "))))
}
