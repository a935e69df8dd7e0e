//! A Parquet file's own schema, and its form in the footer.

use super::thrift::{Fields, List, Struct, Structs};
use crate::error::{Result, ensure, error};
use crate::spec::cursor::cut_short;
use crate::spec::limits;

/// A column, or a group of them.
pub(crate) struct Node {
    pub(super) name: String,
    pub(super) repetition: Repetition,
    /// `None` for a group.
    pub(super) physical: Option<Physical>,
    pub(super) meaning: Meaning,
    /// Only written: readers go by names.
    pub(super) id: Option<i32>,
    pub(super) children: Vec<Node>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Repetition {
    Required = 0,
    Optional = 1,
    Repeated = 2,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Physical {
    Boolean,
    Int32,
    Int64,
    Int96,
    Float,
    Double,
    Bytes,
    FixedBytes(i64),
}

/// What a logical type or, in older files, a converted type says.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Meaning {
    Plain,
    Text,
    List,
    Map,
    Decimal {
        precision: i64,
        scale: i64,
    },
    Date,
    Time(Unit),
    Timestamp {
        unit: Unit,
        zoned: bool,
    },
    Integer {
        bits: u8,
        signed: bool,
    },
    /// Nothing that a Paimon type could hold, such as an interval.
    Foreign,
}

/// With its id in the union.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Unit {
    Millis = 1,
    Micros = 2,
    Nanos = 3,
}

impl Unit {
    pub(super) fn nanos(self) -> i64 {
        [1_000_000, 1000, 1][self as usize - 1]
    }
}

impl Physical {
    pub(super) fn code(self) -> i64 {
        Self::all(0).iter().position(|other| *other == self).unwrap_or(7) as i64
    }

    /// By their codes.
    fn all(length: i64) -> [Self; 8] {
        use Physical::*;
        [Boolean, Int32, Int64, Int96, Float, Double, Bytes, FixedBytes(length)]
    }
}

impl Node {
    /// The elements list the tree depth first.
    pub(super) fn read_root(mut elements: Structs) -> Result<Self> {
        let root = Self::read(&mut elements, 0)?;
        ensure!(root.physical.is_none() && elements.take()?.is_none(), Corrupt, "its schema has no single root");
        Ok(root)
    }

    pub(super) fn leaf_count(&self) -> usize {
        if self.physical.is_some() { 1 } else { self.children.iter().map(Self::leaf_count).sum() }
    }

    fn read(elements: &mut Structs, depth: usize) -> Result<Self> {
        let (mut node, children) = Self::read_element(elements, depth == 0)?;
        for _ in 0..children {
            limits::FILE_SCHEMA_DEPTH.check(depth + 1)?;
            node.children.push(Self::read(elements, depth + 1)?);
        }
        Ok(node)
    }

    /// With its number of children.
    fn read_element(elements: &mut Structs, is_root: bool) -> Result<(Self, i64)> {
        let element = elements.take()?.ok_or_else(cut_short)?;
        let children = element.number(5).unwrap_or(0);
        let physical = element.number(1).filter(|_| children == 0).map(|code| {
            let all = Physical::all(element.number(2).unwrap_or(0));
            let known = usize::try_from(code).ok().and_then(|code| all.get(code).copied());
            known.ok_or_else(|| error!(Corrupt, "{code} is not a Parquet type"))
        });
        let repetition = match element.number(3).filter(|_| !is_root) {
            None if is_root => Repetition::Required,
            Some(0) => Repetition::Required,
            Some(1) => Repetition::Optional,
            Some(2) => Repetition::Repeated,
            _ => return Err(error!(Corrupt, "a column has no known repetition")),
        };
        let name = String::from_utf8_lossy(element.binary(4)?).into_owned();
        let (physical, meaning) = (physical.transpose()?, Meaning::of(&element)?);
        Ok((Self { name, repetition, physical, meaning, id: None, children: Vec::new() }, children))
    }

    pub(super) fn write(&self, is_root: bool, elements: &mut List) {
        let mut element = Struct::default();
        if let Some(physical) = self.physical {
            element.int(1, physical.code());
        }
        if let Some(Physical::FixedBytes(length)) = self.physical {
            element.int(2, length);
        }
        if !is_root {
            element.int(3, self.repetition as i64);
        }
        element.binary(4, self.name.as_bytes());
        if self.physical.is_none() {
            element.int(5, self.children.len() as i64);
        }
        let annotations = self.meaning.annotations();
        if let Some((converted, _)) = annotations {
            element.int(6, converted);
        }
        if let Meaning::Decimal { precision, scale } = self.meaning {
            element.int(7, scale).int(8, precision);
        }
        if let Some(id) = self.id {
            element.int(9, id.into());
        }
        if let Some((_, logical)) = &annotations {
            element.part(10, logical);
        }
        elements.part(&element);
        self.children.iter().for_each(|child| child.write(false, elements));
    }
}

impl Meaning {
    fn of(element: &Fields) -> Result<Self> {
        let logical = element.fields(10)?;
        let details = logical.fields(logical.choice())?;
        let unit = || {
            let unit = [Unit::Millis, Unit::Micros, Unit::Nanos].get(details.fields(2)?.choice().wrapping_sub(1));
            unit.copied().ok_or_else(|| error!(Unsupported, "a column's unit of time is not supported"))
        };
        Ok(match logical.choice() {
            1 | 4 | 12 => Self::Text,
            2 => Self::Map,
            3 => Self::List,
            5 => Self::Decimal { precision: details.required(2)?, scale: details.required(1)? },
            6 => Self::Date,
            7 => Self::Time(unit()?),
            8 => Self::Timestamp { unit: unit()?, zoned: details.required(1)? != 0 },
            10 => Self::Integer { bits: details.required(1)? as u8, signed: details.required(2)? != 0 },
            15 => Self::Foreign,
            _ => match element.number(6) {
                Some(0 | 4 | 19) => Self::Text,
                Some(1) => Self::Map,
                Some(3) => Self::List,
                Some(5) => Self::Decimal { precision: element.required(8)?, scale: element.number(7).unwrap_or(0) },
                Some(6) => Self::Date,
                Some(7) => Self::Time(Unit::Millis),
                Some(8) => Self::Time(Unit::Micros),
                Some(9) => Self::Timestamp { unit: Unit::Millis, zoned: true },
                Some(10) => Self::Timestamp { unit: Unit::Micros, zoned: true },
                Some(code @ 11..=18) => Self::Integer { bits: 8 << ((code - 11) % 4), signed: code >= 15 },
                Some(2 | 21) => Self::Foreign,
                _ => Self::Plain,
            },
        })
    }

    /// The converted type and the logical one. Nothing is written in nanoseconds, which the first cannot say.
    fn annotations(self) -> Option<(i64, Struct)> {
        let (mut logical, mut details, mut stored_unit) = <(Struct, Struct, Struct)>::default();
        let (converted, choice) = match self {
            Self::Plain | Self::Foreign => return None,
            Self::Text => (0, 1),
            Self::Map => (1, 2),
            Self::List => (3, 3),
            Self::Date => (6, 6),
            Self::Decimal { precision, scale } => {
                details.int(1, scale).int(2, precision);
                (5, 5)
            }
            Self::Time(unit) => {
                details.flag(1, true).part(2, stored_unit.part(unit as u8, &Struct::default()));
                (6 + unit as i64, 7)
            }
            Self::Timestamp { unit, zoned } => {
                details.flag(1, zoned).part(2, stored_unit.part(unit as u8, &Struct::default()));
                (8 + unit as i64, 8)
            }
            Self::Integer { bits, signed } => {
                details.byte(1, bits).flag(2, signed);
                (i64::from((bits / 8).ilog2()) + if signed { 15 } else { 11 }, 10)
            }
        };
        logical.part(choice, &details);
        Some((converted, logical))
    }
}
