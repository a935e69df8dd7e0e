//! Ties a filter's names to columns, and its values to their types.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use itertools::Itertools;
use wildmatch::WildMatchPattern;

use super::syntax::{self, Column, Expression, Question, Term, located};
use super::value_set::{Boundary, Span, ValueSet, span_of};
use super::{ANY_CHARACTER, ANY_TEXT, Condition, Filter, Literal, Node, Predicate, Test};
use crate::error::{Result, ensure, error};
use crate::note::some_of;
use crate::spec::datum::{Datum, NANOS_PER_MILLI};
use crate::spec::literal::{self, Number};
use crate::spec::schema::Schema;
use crate::spec::types::{Field, Kind};

impl Predicate {
    pub(crate) fn of(filter: &Filter, schema: &Schema) -> Result<Self> {
        let expression = syntax::parse(&filter.sql)?;
        let mut binder = Binder { sql: &filter.sql, params: filter.params.iter(), schema, conditions: Vec::new() };
        let root = binder.node(&expression, false)?;
        ensure!(binder.params.next().is_none(), InvalidInput, "the condition has more values than question marks");
        Ok(Self { conditions: binder.conditions, root })
    }

    /// Matches the row that has this primary key.
    pub(crate) fn of_key(key: &BTreeMap<String, Literal>, schema: &Schema) -> Result<Self> {
        let names = &schema.primary_keys;
        ensure!(!names.is_empty(), InvalidInput, "the table has no primary key; read it with a condition instead");
        let is_whole = key.len() == names.len() && names.iter().all(|name| key.contains_key(name));
        ensure!(is_whole, InvalidInput, "a key has exactly the columns {}", names.join(", "));
        let mut conditions = Vec::new();
        for (position, field) in schema.fields.iter().enumerate() {
            let Some(value) = key.get(&field.name) else { continue };
            let spans = Vec::from_iter(span_in(field, value)?);
            conditions.push(Condition { position, test: Test::Among(ValueSet::within(spans)) });
        }
        Ok(Self { root: Node::All((0..conditions.len()).map(Node::Leaf).collect()), conditions })
    }
}

/// The position of the column that a user has named.
pub(crate) fn column_named(schema: &Schema, name: &str) -> Result<usize> {
    schema.position(name).ok_or_else(|| {
        let names: Vec<&String> = schema.fields.iter().map(|field| &field.name).collect();
        error!(InvalidInput, "there is no column {name:?}").with_hint(format!("The table has {}.", some_of(&names)))
    })
}

struct Binder<'a> {
    sql: &'a str,
    /// The values of the question marks that are yet to come.
    params: std::slice::Iter<'a, Literal>,
    schema: &'a Schema,
    conditions: Vec<Condition>,
}

impl<'a> Binder<'a> {
    fn node(&mut self, expression: &'a Expression, is_negated: bool) -> Result<Node> {
        match expression {
            Expression::All(parts) | Expression::Any(parts) => {
                let nodes = parts.iter().map(|part| self.node(part, is_negated)).collect::<Result<_>>()?;
                Ok(joined(matches!(expression, Expression::All(_)) != is_negated, nodes))
            }
            Expression::Not(inner) => self.node(inner, !is_negated),
            Expression::Question(column, question) => {
                let position = self.position(column).map_err(|cause| located(self.sql, column.at, cause))?;
                self.question(position, question, is_negated)
            }
        }
    }

    /// As in SQL, the case of a name counts only in quotes, or where two columns differ in nothing else.
    fn position(&self, Column { name, is_quoted, .. }: &Column) -> Result<usize> {
        let alike = self.schema.fields.iter().positions(|field| !is_quoted && field.name.eq_ignore_ascii_case(name));
        alike.exactly_one().or_else(|_| column_named(self.schema, name))
    }

    fn question(&mut self, position: usize, question: &'a Question, is_negated: bool) -> Result<Node> {
        let (terms, ordering) = match question {
            Question::IsNull if is_negated => return Ok(self.leaf(position, Test::Among(ValueSet::EMPTY.complement()))),
            Question::IsNull => return Ok(self.leaf(position, Test::IsNull)),
            Question::Like { pattern, escape } => return self.like(position, pattern, escape.as_ref(), is_negated),
            Question::Compares(ordering, term) => (std::slice::from_ref(term), *ordering),
            Question::In(terms) => (&terms[..], Ordering::Equal),
        };
        let mut spans = Vec::new();
        for term in terms {
            let span = span_in(&self.schema.fields[position], self.value(term)?);
            spans.extend(span.map_err(|cause| located(self.sql, term.at, cause))?);
        }
        // A comparison with null is unknown, so that it cannot be false either.
        if is_negated && spans.len() < terms.len() {
            return Ok(Node::Any(Vec::new()));
        }
        let values = match (ordering, spans.first()) {
            (Ordering::Less, Some([start, _])) => ValueSet::below(start.clone()),
            (Ordering::Greater, Some([_, end])) => ValueSet::below(end.clone()).complement(),
            _ => ValueSet::within(spans),
        };
        Ok(self.among(position, values, is_negated))
    }

    fn like(&mut self, position: usize, pattern: &'a Term, escape: Option<&'a Term>, is_negated: bool) -> Result<Node> {
        let sql = self.sql;
        let field = &self.schema.fields[position];
        let text = self.value(pattern)?;
        let refuse = |at, why: &str| located(sql, at, error!(InvalidInput, "{why}"));
        let mut escape_character = Some('\\');
        if let Some(term) = escape {
            escape_character = match self.value(term)? {
                Literal::Text(text) if text.chars().count() < 2 => text.chars().next(),
                _ => return Err(refuse(term.at, "ESCAPE takes one character")),
            };
        }
        let text = match text {
            Literal::Null => return Ok(Node::Any(Vec::new())),
            Literal::Text(text) if field.kind().is_text() => text,
            _ => return Err(refuse(pattern.at, "LIKE compares a column of text with text")),
        };
        let resolved = with_wildcards(text, escape_character)
            .ok_or_else(|| refuse(pattern.at, "the escape character must be followed by %, _ or itself"))?;

        // Statistics can be held against the range of the pattern's beginning. No byte of UTF-8 reaches 0xff.
        let beginning = resolved.split([ANY_TEXT, ANY_CHARACTER]).next().unwrap_or_default().as_bytes();
        let range = [beginning.to_vec(), [beginning, &[0xff, 0xff]].concat()]
            .map(|bytes| Boundary { value: Datum::Bytes(bytes), is_above: false });
        let begins = self.among(position, ValueSet::within(vec![range]), is_negated);
        let fits = self.leaf(position, Test::Like { pattern: WildMatchPattern::new(&resolved), is_negated });
        Ok(joined(!is_negated, vec![begins, fits]))
    }

    fn value(&mut self, term: &'a Term) -> Result<&'a Literal> {
        let value = term.value.as_ref().or_else(|| self.params.next());
        value.ok_or_else(|| located(self.sql, term.at, error!(InvalidInput, "this ? has no value")))
    }

    fn among(&mut self, position: usize, values: ValueSet, is_negated: bool) -> Node {
        self.leaf(position, Test::Among(if is_negated { values.complement() } else { values }))
    }

    fn leaf(&mut self, position: usize, test: Test) -> Node {
        self.conditions.push(Condition { position, test });
        Node::Leaf(self.conditions.len() - 1)
    }
}

fn joined(needs_all: bool, mut nodes: Vec<Node>) -> Node {
    match nodes.len() {
        1 => nodes.remove(0),
        _ if needs_all => Node::All(nodes),
        _ => Node::Any(nodes),
    }
}

fn with_wildcards(pattern: &str, escape: Option<char>) -> Option<String> {
    let mut characters = pattern.chars();
    let mut resolved = String::new();
    while let Some(character) = characters.next() {
        resolved.push(match character {
            _ if Some(character) == escape => characters.next().filter(|next| ['%', '_', character].contains(next))?,
            '%' => ANY_TEXT,
            '_' => ANY_CHARACTER,
            ANY_TEXT | ANY_CHARACTER => return None,
            plain => plain,
        });
    }
    Some(resolved)
}

/// `None` for null.
fn span_in(field: &Field, value: &Literal) -> Result<Option<Span>> {
    let given = match value {
        Literal::Null => return Ok(None),
        Literal::Boolean(_) => "TRUE or FALSE",
        Literal::Number(_) => "this number",
        Literal::Text(_) => "this text",
        Literal::Bytes(_) => "bytes",
    };
    let name = &field.name;
    let kind = field.kind();
    let span = span(kind, value)
        .ok_or_else(|| error!(InvalidInput, "{name:?} is {kind}, and cannot be compared with {given}"));
    span.map(Some)
}

fn span(kind: &Kind, value: &Literal) -> Option<Span> {
    Some(match (kind, value) {
        (Kind::Boolean, Literal::Boolean(flag)) => span_of(Datum::Boolean(*flag)),
        (Kind::Float | Kind::Double, Literal::Number(text)) => float_span(kind, text)?,
        (Kind::Float | Kind::Double, Literal::Text(text)) if Number::parse(text).is_none() => float_span(kind, text)?,
        (Kind::Decimal { scale, .. }, Literal::Number(text) | Literal::Text(text)) => {
            let (floor, is_exact) = Number::parse(text)?.floor_at_scale(*scale);
            span_from(Datum::Decimal(floor), is_exact)
        }
        (Kind::TinyInt | Kind::SmallInt | Kind::Int | Kind::BigInt, Literal::Number(text)) => {
            let (floor, is_exact) = Number::parse(text)?.floor_at_scale(0);
            match i64::try_from(floor) {
                Ok(floor) => span_from(Datum::Int(floor), is_exact),
                Err(_) if floor > 0 => span_from(Datum::Int(i64::MAX), false),
                Err(_) => [(); 2].map(|()| Boundary { value: Datum::Int(i64::MIN), is_above: false }),
            }
        }
        (Kind::Char(_) | Kind::VarChar(_), Literal::Text(text)) => span_of(Datum::Bytes(text.clone().into())),
        (Kind::Binary(_) | Kind::VarBinary(_), Literal::Bytes(bytes)) => span_of(Datum::Bytes(bytes.clone())),
        (Kind::Date, Literal::Text(text)) => span_of(Datum::Int(literal::date(text)?)),
        (Kind::Time(_), Literal::Text(text)) => {
            let nanos = literal::time(text)?;
            span_from(Datum::Int((nanos / NANOS_PER_MILLI) as i64), nanos % NANOS_PER_MILLI == 0)
        }
        // As in a write, text without an offset is in UTC, and a column without a zone takes no other offset.
        (Kind::Timestamp { zoned, .. }, Literal::Text(text)) => {
            let (nanos, offset) = literal::timestamp(text)?;
            span_of(Datum::Timestamp(nanos - Some(offset.unwrap_or(0)).filter(|offset| *zoned || *offset == 0)?))
        }
        _ => return None,
    })
}

/// The span of a literal that is `floor`, or lies between that and the next value.
fn span_from(floor: Datum, is_exact: bool) -> Span {
    let [below, above] = span_of(floor);
    [if is_exact { below } else { above.clone() }, above]
}

/// As in Spark, the two zeros are equal, and NaN equals itself and is above all else.
fn float_span(kind: &Kind, text: &str) -> Option<Span> {
    let [least, greatest] = match kind {
        Kind::Float => {
            text.parse().map(|number| if number == 0.0 { [-0.0, 0.0] } else { [number; 2] }).ok()?.map(Datum::Float)
        }
        _ => text.parse().map(|number| if number == 0.0 { [-0.0, 0.0] } else { [number; 2] }).ok()?.map(Datum::Double),
    };
    Some([Boundary { value: least, is_above: false }, Boundary { value: greatest, is_above: true }])
}
