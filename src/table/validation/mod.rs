//! The rules that Java Paimon 2.0.0 holds a schema to whenever it opens a table or first uses an option.
//!
//! Older releases had fewer rules, so a sound table may break some. Each violation therefore says what it endangers.

mod columns;
mod dedicated_files;
mod forms;
mod indexes;
mod layout;
mod merging;
mod scans;
mod values;

use super::config::Options;
use super::gate::Access;
use crate::error::{Error, Result, error};
use crate::spec::paths;
use crate::spec::types::Field;
use crate::table::TableSchema;

#[derive(Debug)]
pub(crate) struct Violation {
    /// What is wrong, with the name of the option or column.
    pub(crate) text: String,
    danger: Danger,
}

#[derive(Debug, Clone, Copy, PartialEq, PartialOrd)]
enum Danger {
    /// Java rejects the table, but lithify's results do not depend on the rule.
    None,
    /// New files would be made under a setting that no longer applies to what it was meant for.
    ToNewFiles,
    /// It is open how records merge.
    ToRows,
}

/// Every reason for which Java would not open the table, or would fail on reading or writing it.
pub(crate) fn violations(schema: &TableSchema) -> Vec<Violation> {
    let mut review = Review::of(schema);
    values::check(&mut review);
    review.check_rules();
    review.found
}

/// Refuses a new table that Java could not use.
pub(crate) fn ensure_creatable(schema: &TableSchema) -> Result<()> {
    let mut review = Review::with_mistakes(schema);
    scans::check_new_table(&mut review);
    review.found.first().map_or(Ok(()), |violation| Err(error!(InvalidInput, "{}", violation.text)))
}

/// Refuses a change of schema that breaks a rule. One that is broken already may be mended later.
#[cfg(feature = "data")]
pub(crate) fn ensure_no_worse(old: &TableSchema, new: &TableSchema) -> Result<()> {
    let known = Review::with_mistakes(old).found;
    match Review::with_mistakes(new).found.iter().find(|violation| known.iter().all(|old| old.text != violation.text)) {
        Some(violation) => Err(error!(InvalidInput, "after this change, {}", violation.text)
            .with_hint("Nothing was changed. An option can be set or reset in the same call.")),
        None => Ok(()),
    }
}

/// Refuses the work if a broken rule could affect its result.
pub(super) fn ensure_safe_for(schema: &TableSchema, access: Access) -> Result<()> {
    let least = if access == Access::Read { Danger::ToRows } else { Danger::ToNewFiles };
    let mut review = Review::of(schema);
    review.check_rules();
    columns::check_lists_that_java_overlooks(&mut review);
    match review.found.iter().find(|violation| violation.danger >= least) {
        Some(violation) => Err(error!(InvalidInput, "{}", violation.text)
            .in_file(&paths::schema(schema.id))
            .with_hint("Correct or remove the option. If a column was renamed, the option needs its new name.")),
        None => Ok(()),
    }
}

/// A schema, and the violations found in it so far. The rules take a value that does not parse as absent.
struct Review<'a> {
    schema: &'a TableSchema,
    options: Options<'a>,
    found: Vec<Violation>,
}

impl<'a> Review<'a> {
    fn of(schema: &'a TableSchema) -> Self {
        Self { schema, options: Options(schema), found: Vec::new() }
    }

    /// The violations, and what Java takes although it cannot have been meant.
    fn with_mistakes(schema: &'a TableSchema) -> Self {
        let mut review = Self { found: violations(schema), ..Self::of(schema) };
        merging::check_function_names(&mut review);
        columns::check_lists_that_java_overlooks(&mut review);
        review
    }

    fn check_rules(&mut self) {
        columns::check(self);
        layout::check(self);
        merging::check(self);
        indexes::check(self);
        dedicated_files::check(self);
        scans::check(self);
    }

    fn report(&mut self, danger: Danger, text: String) {
        match self.found.iter_mut().find(|known| known.text == text) {
            Some(known) if known.danger < danger => known.danger = danger,
            Some(_) => {}
            None => self.found.push(Violation { text, danger }),
        }
    }

    fn report_failure(&mut self, cause: &Error) {
        self.report(Danger::None, cause.cause().into());
    }

    fn require(&mut self, holds: bool, rule: &str) {
        if !holds {
            self.report(Danger::None, rule.into());
        }
    }

    /// `needs` lists what an option that is in use asks for, each with whether the table has it.
    fn require_for(&mut self, key: &str, needs: &[(bool, &str)]) {
        for (_, need) in needs.iter().filter(|(holds, _)| !holds) {
            self.report(Danger::None, format!("{key} needs {need}"));
        }
    }

    fn field(&self, name: &str) -> Option<&'a Field> {
        self.schema.fields.iter().find(|field| field.name == name)
    }

    /// The column that an option names. Its absence is a violation.
    fn column(&mut self, key: &str, name: &str) -> Option<&'a Field> {
        let field = self.field(name);
        if field.is_none() {
            self.report(Danger::ToNewFiles, not_a_column(key, name));
        }
        field
    }

    fn is_set(&self, key: &str) -> bool {
        self.options.text(key).is_some()
    }

    fn is_on(&self, key: &str) -> bool {
        self.options.is(key, "true")
    }

    /// Whether the option, or else its default, is one of these words.
    fn is_among(&self, key: &str, default: &str, words: &[&str]) -> bool {
        let value = self.options.text(key).unwrap_or(default);
        words.iter().any(|word| word.eq_ignore_ascii_case(value))
    }

    fn engine_is(&self, engines: &[&str]) -> bool {
        self.is_among("merge-engine", "deduplicate", engines)
    }

    fn producer_is(&self, producers: &[&str]) -> bool {
        self.is_among("changelog-producer", "none", producers)
    }

    fn integer(&self, key: &str) -> Option<i64> {
        self.options.number(key).ok().flatten()
    }

    fn bucket_count(&self) -> i64 {
        self.integer("bucket").unwrap_or(-1)
    }

    fn has_key(&self) -> bool {
        !self.schema.is_append()
    }
}

fn not_a_column(key: &str, name: &str) -> String {
    format!("{key} names {name:?}, which is not a column")
}
