//! Parses a list of columns in SQL, as in `id BIGINT NOT NULL, tags ARRAY<STRING>`.

use super::types::{DataType, Field, Kind};
use super::{limits, type_text};
use crate::collections::Set;
use crate::error::{Result, ensure, error};

const MOST_DEPTH: usize = 20;

/// Ids are given out as Java does: to each field before the fields inside it.
pub(crate) fn parse(text: &str) -> Result<Vec<Field>> {
    parse_from(text, 0)
}

pub(crate) fn parse_from(text: &str, first_id: i32) -> Result<Vec<Field>> {
    let mut parser = Parser { rest: text, next_id: first_id, depth: 0 };
    let fields = parser.fields()?;
    ensure!(parser.rest.trim().is_empty(), InvalidInput, "expected a comma before {:?}", parser.rest.trim());
    Ok(fields)
}

struct Parser<'a> {
    rest: &'a str,
    next_id: i32,
    depth: usize,
}

impl<'a> Parser<'a> {
    fn fields(&mut self) -> Result<Vec<Field>> {
        let mut fields = Vec::new();
        let mut names = Set::default();
        loop {
            let name = self.name()?;
            let id = self.next_id;
            ensure!(names.insert(name.clone()), InvalidInput, "column {name:?} is defined twice");
            self.next_id += 1;
            let data_type = self.data_type().map_err(|cause| cause.in_column(&name))?;
            fields.push(Field::new(id, name, data_type));
            limits::COLUMNS.check(fields.len())?;
            if !self.eat(",") {
                return Ok(fields);
            }
        }
    }

    /// A name may be in backticks or double quotes. Within them, that character is written twice.
    fn name(&mut self) -> Result<String> {
        let name = match ["`", "\""].into_iter().find(|quote| self.eat(quote)) {
            None => self.take_until(|c| c.is_whitespace() || ",<>()".contains(c)).to_owned(),
            Some(quote) => {
                let mut parts = Vec::new();
                while parts.is_empty() || self.rest.starts_with(quote) {
                    let inside = if parts.is_empty() { self.rest } else { &self.rest[1..] };
                    let (part, rest) =
                        inside.split_once(quote).ok_or_else(|| error!(InvalidInput, "a {quote} is not closed"))?;
                    parts.push(part);
                    self.rest = rest;
                }
                parts.join(quote)
            }
        };
        ensure!(!name.trim().is_empty(), InvalidInput, "expected a column's name and type, such as: id BIGINT");
        Ok(name)
    }

    fn data_type(&mut self) -> Result<DataType> {
        let mut in_parentheses = false;
        let text = self.take_until(|c| {
            in_parentheses = c == '(' || in_parentheses && c != ')';
            !in_parentheses && ",<>".contains(c)
        });
        if !self.eat("<") {
            return plain(text.trim());
        }
        self.depth += 1;
        ensure!(self.depth <= MOST_DEPTH, InvalidInput, "it is nested more than {MOST_DEPTH} deep");
        let kind = match text.trim().to_ascii_uppercase().as_str() {
            "ARRAY" => Kind::Array(Box::new(self.data_type()?)),
            "MULTISET" => Kind::Multiset(Box::new(self.data_type()?)),
            "MAP" => {
                let key = self.data_type()?;
                ensure!(self.eat(","), InvalidInput, "a MAP needs a key type and a value type");
                Kind::Map(Box::new(key), Box::new(self.data_type()?))
            }
            "ROW" => Kind::Row(self.fields()?),
            "VECTOR" => {
                let element = self.data_type()?;
                let length = self.eat(",").then(|| self.take_until(|c| c == '>').trim().parse().ok());
                Kind::vector(element, length.flatten())?
            }
            other => return Err(error!(Unsupported, "the type {other} is not supported")),
        };
        ensure!(self.eat(">"), InvalidInput, "a < is not closed");
        self.depth -= 1;
        match self.take_until(|c| ",>".contains(c)).to_ascii_uppercase().split_whitespace().collect::<Vec<_>>()[..] {
            [] | ["NULL"] => Ok(DataType { kind, nullable: true }),
            ["NOT", "NULL"] => Ok(kind.not_null()),
            ref other => Err(error!(InvalidInput, "expected a comma before {:?}", other.join(" "))),
        }
    }

    fn eat(&mut self, symbol: &str) -> bool {
        self.rest = self.rest.trim_start();
        self.rest.strip_prefix(symbol).map(|rest| self.rest = rest).is_some()
    }

    fn take_until(&mut self, is_end: impl FnMut(char) -> bool) -> &'a str {
        let (taken, rest) = self.rest.split_at(self.rest.find(is_end).unwrap_or(self.rest.len()));
        self.rest = rest;
        taken
    }
}

fn plain(text: &str) -> Result<DataType> {
    let parsed = type_text::parse(text)?;
    match &parsed.kind {
        Kind::Other(_) => Err(error!(
            InvalidInput,
            "{text:?} is not a type"
        )
        .with_hint(
            "Types: BOOLEAN, TINYINT, SMALLINT, INT, BIGINT, FLOAT, DOUBLE, DECIMAL(p, s), STRING, VARCHAR(n), BYTES, \
                 DATE, TIME, TIMESTAMP(p), TIMESTAMP_LTZ(p), ARRAY<t>, MAP<k, v>, MULTISET<t>, ROW<name t, …>, VARIANT, \
                 VECTOR<t, n>.",
        )),
        // In SQL that means one character, which nobody who types it wants.
        Kind::VarChar(1) | Kind::VarBinary(1) if !text.contains('(') => {
            Err(error!(InvalidInput, "{text} needs a length; STRING and BYTES have no limit"))
        }
        _ => Ok(parsed),
    }
}
