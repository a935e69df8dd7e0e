//! Conditions on rows: their SQL syntax, and what they mean for a table's columns.

mod bind;
mod filter;
mod syntax;
mod value_set;

use arrow_array::ArrayRef;
use wildmatch::WildMatchPattern;

pub(crate) use self::bind::column_named;
pub use self::filter::{Filter, Literal};
use self::value_set::ValueSet;
use crate::column::datum_at;
use crate::spec::datum::Datum;
use crate::spec::stats::ColumnStats;
use crate::spec::types::Field;

/// Unicode reserves these for a program's own use, so they can stand for `%` and `_` once escapes are resolved.
const ANY_TEXT: char = '\u{10fffe}';
const ANY_CHARACTER: char = '\u{10ffff}';

/// A filter that is tied to a table's columns.
///
/// Each `NOT` has been moved down into the conditions. So a row matches exactly if AND and OR over the conditions that
/// are true give true, and SQL's unknown needs no value of its own.
#[derive(Clone)]
pub(crate) struct Predicate {
    pub(crate) conditions: Vec<Condition>,
    root: Node,
}

#[derive(Clone)]
pub(crate) struct Condition {
    /// The position of its column in the table.
    pub(crate) position: usize,
    pub(crate) test: Test,
}

#[derive(Clone)]
pub(crate) enum Test {
    IsNull,
    Among(ValueSet),
    Like { pattern: WildMatchPattern<ANY_TEXT, ANY_CHARACTER>, is_negated: bool },
}

#[derive(Clone)]
enum Node {
    All(Vec<Node>),
    Any(Vec<Node>),
    /// The index of a condition.
    Leaf(usize),
}

impl Predicate {
    /// The result, given whether the condition at each index is true. An answer that errs towards true for some
    /// conditions makes the result err only towards true, and likewise for false.
    pub(crate) fn evaluate(&self, is_true: &mut dyn FnMut(usize, &Condition) -> bool) -> bool {
        self.root.evaluate(&mut |index| is_true(index, &self.conditions[index]))
    }

    /// `columns` are those of the table's `fields`.
    pub(crate) fn matches(&self, fields: &[Field], columns: &[ArrayRef], row: usize) -> bool {
        self.evaluate(&mut |_, Condition { position, test }| {
            test.holds(&datum_at(fields[*position].kind(), &columns[*position], row))
        })
    }

    /// The positions of the columns that it looks at. One may come more than once.
    pub(crate) fn positions(&self) -> impl Iterator<Item = usize> {
        self.conditions.iter().map(|condition| condition.position)
    }

    /// What it demands of these columns alone, whatever the others hold.
    pub(crate) fn restricted_to(&self, positions: &[usize]) -> Self {
        let mut conditions = Vec::new();
        let root = self.root.with_leaves(&mut |index| {
            let condition = &self.conditions[index];
            if !positions.contains(&condition.position) {
                return Node::All(Vec::new());
            }
            conditions.push(condition.clone());
            Node::Leaf(conditions.len() - 1)
        });
        Self { conditions, root }
    }

    /// Values among which a matching row has its own in this column; `None` if there is no such list.
    pub(crate) fn listed_values(&self, position: usize) -> Option<Vec<&Datum>> {
        self.values_under(&self.root, position)
    }

    fn values_under(&self, node: &Node, position: usize) -> Option<Vec<&Datum>> {
        let values_of = |part| self.values_under(part, position);
        match node {
            Node::All(parts) => parts.iter().filter_map(values_of).min_by_key(Vec::len),
            Node::Any(parts) => Some(parts.iter().map(values_of).collect::<Option<Vec<_>>>()?.concat()),
            Node::Leaf(index) => {
                Some(&self.conditions[*index]).filter(|own| own.position == position)?.test.listed_values()
            }
        }
    }
}

impl Node {
    fn evaluate(&self, is_true: &mut dyn FnMut(usize) -> bool) -> bool {
        match self {
            Self::All(parts) => parts.iter().all(|part| part.evaluate(is_true)),
            Self::Any(parts) => parts.iter().any(|part| part.evaluate(is_true)),
            Self::Leaf(index) => is_true(*index),
        }
    }

    fn with_leaves(&self, replace: &mut dyn FnMut(usize) -> Self) -> Self {
        match self {
            Self::All(parts) => Self::All(parts.iter().map(|part| part.with_leaves(replace)).collect()),
            Self::Any(parts) => Self::Any(parts.iter().map(|part| part.with_leaves(replace)).collect()),
            Self::Leaf(index) => replace(*index),
        }
    }
}

impl Test {
    pub(crate) fn holds(&self, value: &Datum) -> bool {
        match self {
            Self::IsNull => value.is_null(),
            _ if value.is_null() => false,
            Self::Among(values) => values.contains(value),
            Self::Like { pattern, is_negated } => {
                pattern.matches(&String::from_utf8_lossy(value.bytes())) != *is_negated
            }
        }
    }

    /// Whether it can hold for one of so many values with these statistics.
    pub(crate) fn may_hold(&self, stats: &ColumnStats, rows: u64) -> bool {
        match self {
            Self::IsNull => stats.null_count != Some(0),
            _ if stats.null_count == Some(rows as i64) => false,
            Self::Among(values) => values.meets(&stats.min, &stats.max),
            Self::Like { .. } => true,
        }
    }

    /// The only values for which it holds, if they can be listed.
    pub(crate) fn listed_values(&self) -> Option<Vec<&Datum>> {
        if let Self::Among(values) = self { values.members() } else { None }
    }
}
