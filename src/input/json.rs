//! Rows from JSON Lines. Numbers are kept as they were spelt, so none is rounded on the way.

use std::borrow::Cow;
use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::coerce::{Given, coerce};
use super::names::{self, KIND};
use super::{Batch, KIND_COLUMN, Origin, row_kind};
use crate::column::{Records, RowKind, build};
use crate::error::{Error, Result, ensure, error};
use crate::spec::datum::Datum;
use crate::spec::types::{Field, Kind, UNBOUNDED};

const MOST_DEPTH: usize = 64;

/// An object's members in order, repeats included.
struct Members<'a>(Vec<(Cow<'a, str>, &'a RawValue)>);

#[derive(serde::Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

/// `text` has one object on each line.
pub(crate) fn batch(fields: &[Field], text: &str, origin: Origin) -> Result<Batch> {
    let mut rows = Rows {
        fields,
        names: Vec::new(),
        positions: Vec::new(),
        kinds: Vec::new(),
        values: vec![Vec::new(); fields.len()],
    };
    for (row, line) in text.lines().enumerate() {
        rows.push(line).map_err(|cause| origin.blame_row(row, cause))?;
    }
    let column =
        |(field, values): (&Field, &Vec<Datum>)| build::from_datums(field.kind(), &values.iter().collect::<Vec<_>>());
    let columns = fields.iter().zip(&rows.values).map(column).collect::<Result<_>>()?;
    let inserts = Records::inserts(rows.kinds.len(), columns);
    Ok(Batch { records: Records { kinds: rows.kinds, ..inserts }, origin })
}

struct Rows<'a> {
    fields: &'a [Field],
    /// The previous row's names and their columns, which the next row's nearly always repeat.
    names: Vec<Cow<'a, str>>,
    positions: Vec<usize>,
    kinds: Vec<RowKind>,
    values: Vec<Vec<Datum>>,
}

impl<'a> Rows<'a> {
    fn push(&mut self, line: &'a str) -> Result<()> {
        let Members(members) = serde_json::from_str(line).map_err(invalid)?;
        if !members.iter().map(|(name, _)| name).eq(&self.names) {
            self.names = members.iter().map(|(name, _)| name.clone()).collect();
            self.positions = names::positions(self.fields, self.names.iter().map(|name| &**name), true)?;
        }
        let (row, mut kind) = (self.kinds.len(), RowKind::Insert);
        self.values.iter_mut().for_each(|column| column.push(Datum::Null));
        for (&position, (_, raw)) in self.positions.iter().zip(members) {
            let value = |kind: &Kind| coerce(kind, given(raw, 0)?);
            if position == KIND {
                let named = value(&Kind::VarChar(UNBOUNDED))
                    .and_then(|text| if text.is_null() { Ok(kind) } else { row_kind(text.bytes()) });
                kind = named.map_err(|cause| cause.in_column(KIND_COLUMN))?;
            } else {
                let field = &self.fields[position];
                self.values[position][row] = value(field.kind()).map_err(|cause| cause.in_column(&field.name))?;
            }
        }
        self.kinds.push(kind);
        Ok(())
    }
}

fn given(raw: &RawValue, depth: usize) -> Result<Given<'_>> {
    ensure!(depth < MOST_DEPTH, InvalidInput, "it is nested more than {MOST_DEPTH} deep");
    let text = raw.get();
    Ok(match text.as_bytes().first() {
        Some(b'n') => Given::Null,
        Some(b'"') => Given::Text(serde_json::from_str::<Text>(text).map_err(invalid)?.0),
        Some(b'[') => {
            let items: Vec<&RawValue> = serde_json::from_str(text).map_err(invalid)?;
            Given::List(items.into_iter().map(|item| given(item, depth + 1)).collect::<Result<_>>()?)
        }
        Some(b'{') => {
            let Members(members) = serde_json::from_str(text).map_err(invalid)?;
            Given::Object(
                members.into_iter().map(|(name, value)| Ok((name, given(value, depth + 1)?))).collect::<Result<_>>()?,
            )
        }
        _ => Given::Text(text.into()),
    })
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
