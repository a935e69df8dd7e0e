//! Column types, and their form in a schema file.

use std::sync::LazyLock;

use serde_json::{Value, json};

use super::{limits, type_text};
use crate::collections::Set;
use crate::error::{Result, ensure, error};

/// The length of STRING and BYTES.
pub(crate) const UNBOUNDED: u32 = i32::MAX as u32;

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct DataType {
    pub(crate) kind: Kind,
    pub(crate) nullable: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Kind {
    Boolean,
    TinyInt,
    SmallInt,
    Int,
    BigInt,
    Float,
    Double,
    Decimal {
        precision: u8,
        scale: u8,
    },
    Char(u32),
    VarChar(u32),
    Binary(u32),
    VarBinary(u32),
    Date,
    Time(u8),
    Timestamp {
        precision: u8,
        zoned: bool,
    },
    Array(Box<DataType>),
    Multiset(Box<DataType>),
    Map(Box<DataType>, Box<DataType>),
    Row(Vec<Field>),
    /// So many numbers or booleans.
    Vector(Box<DataType>, u32),
    /// A value that carries its own type. It is stored as a row of [`VARIANT_PARTS`].
    Variant,
    Blob,
    /// A type that lithify can name but not read.
    Other(String),
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Field {
    pub(crate) id: i32,
    pub(crate) name: String,
    pub(crate) data_type: DataType,
    /// What a write puts in place of null, as text.
    pub(crate) default_value: Option<String>,
}

/// The type of a MULTISET's counts.
static COUNT: DataType = DataType { kind: Kind::Int, nullable: false };

pub(crate) static VARIANT_PARTS: LazyLock<[Field; 2]> = LazyLock::new(|| {
    [(0, "value"), (1, "metadata")].map(|(id, name)| Field::new(id, name, Kind::VarBinary(UNBOUNDED).not_null()))
});

impl Kind {
    pub(crate) fn not_null(self) -> DataType {
        DataType { kind: self, nullable: false }
    }

    pub(crate) fn is_text(&self) -> bool {
        matches!(self, Self::Char(_) | Self::VarChar(_))
    }

    pub(crate) fn is_binary(&self) -> bool {
        matches!(self, Self::Binary(_) | Self::VarBinary(_))
    }

    pub(crate) fn is_numeric(&self) -> bool {
        matches!(
            self,
            Self::TinyInt
                | Self::SmallInt
                | Self::Int
                | Self::BigInt
                | Self::Float
                | Self::Double
                | Self::Decimal { .. }
        )
    }

    /// Whether the number is within the range of this integer type.
    pub(crate) fn holds_integer(&self, number: i128) -> bool {
        match self {
            Self::TinyInt => i8::try_from(number).is_ok(),
            Self::SmallInt => i16::try_from(number).is_ok(),
            Self::Int => i32::try_from(number).is_ok(),
            _ => i64::try_from(number).is_ok(),
        }
    }

    pub(crate) fn row_fields(&self) -> Option<&[Field]> {
        if let Self::Row(fields) = self { Some(fields) } else { None }
    }

    pub(crate) fn is_nested(&self) -> bool {
        matches!(
            self,
            Self::Array(_) | Self::Multiset(_) | Self::Map(..) | Self::Row(_) | Self::Vector(..) | Self::Variant
        )
    }

    pub(crate) fn has_order(&self) -> bool {
        !self.is_nested() && !matches!(self, Self::Blob | Self::Other(_))
    }

    /// Whether it is a BLOB, an ARRAY of them or a MAP to them. Paimon allows a BLOB nowhere else.
    pub(crate) fn holds_blobs(&self) -> bool {
        match self {
            Self::Array(inner) | Self::Map(_, inner) => inner.kind == Self::Blob,
            _ => *self == Self::Blob,
        }
    }

    /// Whether it is or holds a type that Paimon casts to no other.
    pub(crate) fn lacks_casts(&self) -> bool {
        self.find(&|kind| matches!(kind, Self::Vector(..) | Self::Variant | Self::Blob | Self::Other(_))).is_some()
    }

    pub(crate) fn vector(element: DataType, length: Option<u64>) -> Result<Self> {
        let is_plain =
            element.kind == Self::Boolean || element.kind.is_numeric() && !matches!(element.kind, Self::Decimal { .. });
        let length = length.filter(|length| is_plain && (1..=UNBOUNDED.into()).contains(length));
        let length =
            length.ok_or_else(|| error!(Corrupt, "a VECTOR needs booleans, integers or floats, and a length"))?;
        Ok(Self::Vector(element.into(), length as u32))
    }

    /// The key and value types of a MAP, or the element and count types of a MULTISET.
    pub(crate) fn entry_types(&self) -> Option<[&DataType; 2]> {
        match self {
            Self::Map(key, value) => Some([key, value]),
            Self::Multiset(element) => Some([element, &COUNT]),
            _ => None,
        }
    }

    /// The first type within this one, itself included, that passes the test.
    pub(crate) fn find(&self, test: &impl Fn(&Kind) -> bool) -> Option<&Kind> {
        match self {
            _ if test(self) => Some(self),
            Self::Array(element) | Self::Multiset(element) => element.kind.find(test),
            Self::Map(key, value) => key.kind.find(test).or_else(|| value.kind.find(test)),
            Self::Row(fields) => fields.iter().find_map(|field| field.data_type.kind.find(test)),
            _ => None,
        }
    }

    /// Whether it is a timestamp with a local time zone, or has one within it.
    pub(crate) fn holds_instants(&self) -> bool {
        self.find(&|kind| matches!(kind, Self::Timestamp { zoned: true, .. })).is_some()
    }
}

impl DataType {
    /// `depth` is the number of types that enclose this one.
    pub(crate) fn from_json(json: &Value, depth: usize) -> Result<Self> {
        limits::TYPE_DEPTH.check(depth)?;
        if let Some(text) = json.as_str() {
            return type_text::parse(text);
        }
        let text = json["type"].as_str().ok_or_else(|| error!(Corrupt, "a column has no type"))?;
        // Some writers spell the parameters out after the name; Java ignores them.
        let name = text.split([' ', '<']).next().unwrap_or(text);
        let inner = |key: &str| Self::from_json(&json[key], depth + 1).map(Box::new);
        let kind = match name {
            "ARRAY" => Kind::Array(inner("element")?),
            "MULTISET" => Kind::Multiset(inner("element")?),
            "MAP" => Kind::Map(inner("key")?, inner("value")?),
            "ROW" => Kind::Row(Field::nested_from_json(&json["fields"], depth + 1)?),
            "VECTOR" => Kind::vector(*inner("element")?, json["length"].as_u64())?,
            other => Kind::Other(other.into()),
        };
        Ok(Self { kind, nullable: !text.contains("NOT NULL") })
    }

    pub(crate) fn to_json(&self) -> Value {
        let name = |name: &str| format!("{name}{}", if self.nullable { "" } else { " NOT NULL" });
        match &self.kind {
            Kind::Array(element) => json!({ "type": name("ARRAY"), "element": element.to_json() }),
            Kind::Multiset(element) => json!({ "type": name("MULTISET"), "element": element.to_json() }),
            Kind::Map(key, value) => json!({ "type": name("MAP"), "key": key.to_json(), "value": value.to_json() }),
            Kind::Row(fields) => json!({ "type": name("ROW"), "fields": Field::list_to_json(fields) }),
            Kind::Vector(element, length) => {
                json!({ "type": name("VECTOR"), "element": element.to_json(), "length": length })
            }
            _ => self.to_string().into(),
        }
    }
}

impl Field {
    pub(crate) fn new(id: i32, name: impl Into<String>, data_type: DataType) -> Self {
        Self { id, name: name.into(), data_type, default_value: None }
    }

    pub(crate) fn kind(&self) -> &Kind {
        &self.data_type.kind
    }

    /// The ids of these fields and of all the fields inside them.
    pub(crate) fn all_ids(fields: &[Self]) -> Vec<i32> {
        fn within(kind: &Kind) -> Vec<i32> {
            match kind {
                Kind::Array(element) | Kind::Multiset(element) => within(&element.kind),
                Kind::Map(key, value) => [within(&key.kind), within(&value.kind)].concat(),
                _ => Field::all_ids(kind.row_fields().unwrap_or_default()),
            }
        }
        fields.iter().flat_map(|field| within(field.kind()).into_iter().chain([field.id])).collect()
    }

    /// Leaves out default values, since it serves only new tables, which have none.
    pub(crate) fn list_to_json(fields: &[Self]) -> Value {
        fields
            .iter()
            .map(|field| json!({ "id": field.id, "name": field.name, "type": field.data_type.to_json() }))
            .collect()
    }

    pub(crate) fn list_from_json(json: &Value) -> Result<Vec<Self>> {
        Self::nested_from_json(json, 0)
    }

    fn nested_from_json(json: &Value, depth: usize) -> Result<Vec<Self>> {
        let stored = json.as_array().ok_or_else(|| error!(Corrupt, "a list of fields is missing"))?;
        limits::COLUMNS.check(stored.len())?;
        let mut fields = Vec::new();
        let mut ids = Set::default();
        let mut names = Set::default();
        for field in stored {
            let name = field["name"].as_str().ok_or_else(|| error!(Corrupt, "a column has no name"))?;
            let id = field["id"].as_i64().and_then(|id| i32::try_from(id).ok());
            let id = id.ok_or_else(|| error!(Corrupt, "it has no id").in_column(name))?;
            ensure!(ids.insert(id) && names.insert(name), Corrupt, "column {name:?} is defined twice");
            let data_type = DataType::from_json(&field["type"], depth).map_err(|cause| cause.in_column(name))?;
            fields.push(Self {
                default_value: field["defaultValue"].as_str().map(Into::into),
                ..Self::new(id, name, data_type)
            });
        }
        Ok(fields)
    }
}
