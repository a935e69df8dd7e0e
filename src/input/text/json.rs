//! Rows from JSON objects. Numbers are kept as they were spelt, so none is rounded on the way.

use std::borrow::Cow;
use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::Context;
use super::json_objects::{JsonObjects, with_specials_quoted};
use super::rows::RowBuffer;
use crate::error::{Error, Result, ensure, error};
use crate::input::coerce::Given;
use crate::input::location::Line;
use crate::input::names::Names;
use crate::input::spelling::has_spellings;
use crate::input::{Batch, Origin};
use crate::spec::types::{Field, Kind};

const MOST_DEPTH: usize = 64;

#[derive(Default)]
pub(super) struct JsonReader {
    objects: JsonObjects,
    columns: Columns,
}

/// The previous row's names and their columns, which the next row's nearly always repeat.
#[derive(Default)]
struct Columns {
    names: Vec<String>,
    positions: Vec<usize>,
}

/// An object's members in order, repeats included.
struct Members<'a>(Vec<(Cow<'a, str>, &'a RawValue)>);

#[derive(serde::Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

impl JsonReader {
    pub(super) fn push(&mut self, piece: &str) {
        self.objects.push(piece);
    }

    /// Reads one object, and says whether there was one.
    pub(super) fn read_row(&mut self, context: &mut Context) -> Result<bool> {
        let Some((object, line)) = self.objects.next(context.file, context.has_ended)? else { return Ok(false) };
        let object = with_specials_quoted(object);
        let Members(members) = parsed(&object).map_err(|cause| line.blame(cause))?;
        let positions = self.columns.of(&members, context.fields).map_err(|cause| line.blame(cause))?;
        let values = members.iter().map(|(_, value)| *value);
        match by_column(&members, positions, context.fields) {
            None => read_values(positions, values, object.len(), line, context)?,
            Some(columns) => {
                for row in 0..columns[0].len() {
                    read_values(positions, columns.iter().map(|column| column[row].1), 0, line, context)?;
                }
            }
        }
        Ok(true)
    }
}

impl Columns {
    fn of(&mut self, members: &[(Cow<str>, &RawValue)], fields: &[Field]) -> Result<&[usize]> {
        let names = members.iter().map(|(name, _)| &**name);
        if !names.clone().eq(&self.names) {
            self.positions = Names::of_row(fields).positions(names.clone())?;
            self.names = names.map(Into::into).collect();
        }
        Ok(&self.positions)
    }
}

/// A name in an object, and its value.
type Member<'a> = (Cow<'a, str>, &'a RawValue);

/// pandas saves a frame as one object of columns, each an object by row label: `{"id": {"0": 7, "1": 8}}`. That cannot be
/// a row if one of those columns is not nested.
fn by_column<'a>(members: &[Member<'a>], positions: &[usize], fields: &[Field]) -> Option<Vec<Vec<Member<'a>>>> {
    let is_plain = |position: &usize| fields.get(*position).is_some_and(|field| !field.kind().is_nested());
    if !members.iter().all(|(_, value)| value.get().starts_with('{')) || !positions.iter().any(is_plain) {
        return None;
    }
    let columns = members.iter().map(|(_, value)| parsed(value.get()).ok().map(|Members(column)| column));
    let columns: Vec<_> = columns.collect::<Option<_>>()?;
    let labels = |column: usize| columns[column].iter().map(|(label, _)| label);
    let has_row_numbers = labels(0).all(|label| crate::spec::literal::is_digits(label));
    (has_row_numbers && (1..columns.len()).all(|column| labels(column).eq(labels(0)))).then_some(columns)
}

fn read_values<'a>(
    positions: &[usize],
    values: impl Iterator<Item = &'a RawValue>,
    text_bytes: usize,
    line: Line,
    context: &mut Context,
) -> Result<()> {
    context.rows.begin_row(Some(line.number), text_bytes);
    for (&position, raw) in positions.iter().zip(values) {
        let value = given(raw, 0);
        let value = match (context.fields.get(position), &value) {
            (Some(field), Ok(Given::Text(text))) if has_spellings(field.kind()) => {
                Ok(context.spellings.respell(text, position, field, line)?)
            }
            (Some(field), Ok(Given::Json(text))) if matches!(field.kind(), Kind::Date | Kind::Timestamp { .. }) => {
                let cause = error!(InvalidInput, "{text} does not fit {}: a number has no unit of time", field.kind());
                Err(cause.with_hint(r#"Save dates as text, as date_format="iso" does in pandas."#))
            }
            _ => value,
        };
        context.rows.set(context.fields, position, value).map_err(|cause| line.blame(cause))?;
    }
    Ok(())
}

/// `lines` has one object on each line, whose values are spelt as `read` spells them.
pub(in crate::input) fn batch_of_objects(fields: &[Field], lines: &str, rows_before: u64) -> Result<Batch> {
    let origin = Origin { rows_before, ..Origin::default() };
    let mut rows = RowBuffer::new(fields);
    let mut columns = Columns::default();
    for (row, object) in lines.lines().enumerate() {
        let mut read = || {
            let Members(members) = parsed(object)?;
            rows.begin_row(None, object.len());
            let mut values = columns.of(&members, fields)?.iter().zip(&members);
            values.try_for_each(|(position, (_, raw))| rows.set(fields, *position, given(raw, 0)))
        };
        read().map_err(|cause| origin.blame_row(row, cause))?;
    }
    rows.take(fields, origin)
}

/// Hands `take` the value in a cell of CSV.
pub(super) fn with_nested<T>(cell: &str, take: impl FnOnce(Result<Given>) -> T) -> T {
    let json = with_specials_quoted(cell);
    let raw = parsed(&json).map_err(|_| error!(InvalidInput, "a nested value must be JSON"));
    take(raw.and_then(|raw| given(raw, 0)))
}

/// The value of a whole JSON document.
pub(in crate::input) fn document(text: &str) -> Result<Given<'_>> {
    given(parsed(text)?, 0)
}

fn given(raw: &RawValue, depth: usize) -> Result<Given<'_>> {
    ensure!(depth < MOST_DEPTH, InvalidInput, "it is nested more than {MOST_DEPTH} deep");
    let text = raw.get();
    Ok(match text.as_bytes().first() {
        Some(b'n') => Given::Null,
        Some(b'"') => Given::Text(parsed::<Text>(text)?.0),
        Some(b'[') => {
            let items: Vec<&RawValue> = parsed(text)?;
            Given::List(items.into_iter().map(|item| given(item, depth + 1)).collect::<Result<_>>()?)
        }
        Some(b'{') => {
            let Members(members) = parsed(text)?;
            Given::Object(
                members.into_iter().map(|(name, value)| Ok((name, given(value, depth + 1)?))).collect::<Result<_>>()?,
            )
        }
        _ => Given::Json(text),
    })
}

fn parsed<'a, T: Deserialize<'a>>(json: &'a str) -> Result<T> {
    serde_json::from_str(json).map_err(invalid)
}

/// The parser's own position counts within one row, and would mislead.
fn invalid(cause: serde_json::Error) -> Error {
    let message = cause.to_string();
    error!(InvalidInput, "not valid JSON: {}", message.rsplit_once(" at line ").map_or(&*message, |(what, _)| what))
}

impl<'de> Deserialize<'de> for Members<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Members<'de> {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some((Text(name), value)) = map.next_entry()? {
            self.0.push((name, value));
        }
        Ok(self)
    }
}
