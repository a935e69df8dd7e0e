//! Matches a Paimon type to a file's Parquet schema.

use parquet::basic::Repetition;
use parquet::schema::types::{Type, TypePtr};

use super::convert::Conversion;
use super::shredded;
use crate::column::Layout;
use crate::datafile::names::NameMatch;
use crate::datafile::stored::mismatch;
use crate::error::{Result, ensure, error};
use crate::spec::types::{Field, Kind};

/// Keeps every level within a byte.
const MAX_DEFINITION: u8 = 200;

#[derive(Clone, Copy, Default)]
pub(super) struct Levels {
    /// From this definition level on, the value is not null.
    pub(super) present: u8,
    /// From this one on, it takes a slot in its array: the innermost list around it has an item.
    pub(super) slot: u8,
    /// How many lists lie around it.
    pub(super) repetition: u8,
}

pub(super) struct Shape {
    pub(super) levels: Levels,
    /// The position of its first leaf among those that are read. That leaf's levels give the structure.
    pub(super) first_leaf: usize,
    pub(super) node: Node,
}

pub(super) enum Node {
    Leaf,
    List(Box<Shape>),
    Struct(Vec<Shape>),
    /// A VARIANT, which is first read as this type.
    Shredded(Kind, Box<Shape>),
}

pub(super) struct Leaf {
    /// Its position among all the leaves of the file.
    pub(super) index: usize,
    pub(super) column: String,
    pub(super) levels: Levels,
    pub(super) conversion: Conversion,
}

/// A node of the file's schema.
#[derive(Clone, Copy)]
struct StoredNode<'a> {
    node: &'a Type,
    first_leaf: usize,
    levels: Levels,
    names: NameMatch,
}

struct Matcher<'a> {
    column: &'a str,
    leaves: &'a mut Vec<Leaf>,
}

impl Shape {
    /// Adds the column's leaves to `leaves`. `None` if the file lacks a column that may be null.
    pub(super) fn of_column(
        root: &Type,
        field: &Field,
        names: NameMatch,
        leaves: &mut Vec<Leaf>,
    ) -> Result<Option<Self>> {
        let root = StoredNode { node: root, first_leaf: 0, levels: Levels::default(), names };
        match root.child(Some(&field.name))? {
            Some(stored) if stored.is_repeated() => Err(mismatch(field.kind())),
            Some(stored) => Matcher { column: &field.name, leaves }.shape(field.kind(), stored).map(Some),
            None if field.data_type.nullable => Ok(None),
            None => Err(error!(Corrupt, "the file lacks it")),
        }
    }
}

impl Matcher<'_> {
    fn shape(&mut self, kind: &Kind, stored: StoredNode) -> Result<Shape> {
        let levels = stored.levels;
        let first_leaf = self.leaves.len();
        if *kind == Kind::Variant
            && let Some(parts) = shredded::stored_kind(stored.node)?
        {
            // The fields of a VARIANT may differ only in their case.
            let inner = self.shape(&parts, StoredNode { names: NameMatch::Exact, ..stored })?;
            return Ok(Shape { levels, first_leaf, node: Node::Shredded(parts, inner.into()) });
        }
        let mismatch = || mismatch(kind);
        let repeated = || stored.child(None)?.filter(|inner| inner.is_repeated()).ok_or_else(mismatch);
        let node = match Layout::of(kind) {
            Layout::List(element) => {
                let inner = repeated()?;
                // The oldest form of a list has no group around a plain element.
                let item = if inner.node.is_group() { inner.single_child(None, kind)? } else { inner };
                Node::List(Box::new(self.shape(&element.kind, item)?))
            }
            Layout::Entries([key, value]) => {
                Node::List(Box::new(self.record(kind, repeated()?, &[("key", &key.kind), ("value", &value.kind)])?))
            }
            Layout::Struct(fields) => {
                let parts: Vec<_> = fields.iter().map(|field| (&*field.name, field.kind())).collect();
                return self.record(kind, stored, &parts);
            }
            _ => {
                let conversion = Conversion::choose(kind, stored.node).ok_or_else(mismatch)?;
                self.leaves.push(Leaf { index: stored.first_leaf, column: self.column.into(), levels, conversion });
                Node::Leaf
            }
        };
        Ok(Shape { levels, first_leaf, node })
    }

    fn record(&mut self, kind: &Kind, stored: StoredNode, parts: &[(&str, &Kind)]) -> Result<Shape> {
        ensure!(!parts.is_empty(), Unsupported, "a ROW without fields is not supported");
        let first_leaf = self.leaves.len();
        let shapes = parts.iter().map(|(name, part)| self.shape(part, stored.single_child(Some(name), kind)?));
        Ok(Shape { levels: stored.levels, first_leaf, node: Node::Struct(shapes.collect::<Result<_>>()?) })
    }
}

impl<'a> StoredNode<'a> {
    /// The child of that name, or the first.
    fn child(self, name: Option<&str>) -> Result<Option<Self>> {
        let children = children(self.node);
        let position = match name {
            Some(name) => self.names.position(name, children.iter().map(|child| child.name()))?,
            None => (!children.is_empty()).then_some(0),
        };
        let Some(position) = position else { return Ok(None) };
        let node = &*children[position];
        let Levels { present, slot, repetition } = self.levels;
        ensure!(present < MAX_DEFINITION, Unsupported, "nesting this deep is not supported");
        let levels = match node.get_basic_info().repetition() {
            Repetition::REQUIRED => self.levels,
            Repetition::OPTIONAL => Levels { present: present + 1, slot, repetition },
            Repetition::REPEATED => Levels { present: present + 1, slot: present + 1, repetition: repetition + 1 },
        };
        let first_leaf = self.first_leaf + leaf_count(&children[..position]);
        Ok(Some(Self { node, first_leaf, levels, names: self.names }))
    }

    fn single_child(self, name: Option<&str>, within: &Kind) -> Result<Self> {
        self.child(name)?.filter(|child| !child.is_repeated()).ok_or_else(|| mismatch(within))
    }

    fn is_repeated(self) -> bool {
        self.node.get_basic_info().repetition() == Repetition::REPEATED
    }
}

fn children(node: &Type) -> &[TypePtr] {
    if node.is_group() { node.get_fields() } else { &[] }
}

fn leaf_count(nodes: &[TypePtr]) -> usize {
    nodes.iter().map(|node| if node.is_group() { leaf_count(node.get_fields()) } else { 1 }).sum()
}
