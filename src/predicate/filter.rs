//! A condition as a caller gives it: SQL, and values that stay apart from it.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::Deserialize;
use serde_json::Value;

/// A condition on rows, in SQL: comparisons, `IN`, `BETWEEN`, `IS NULL`, `LIKE`, `AND`, `OR` and `NOT`.
///
/// ```
/// let filter = lithify::Filter::new("region = ? AND id < ?").param("it's text, not SQL").param(100);
/// ```
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(try_from = "Value")]
#[must_use]
pub struct Filter {
    pub(super) sql: String,
    pub(super) params: Vec<Literal>,
}

/// A value to compare a column with. Dates and times are text, in the form in which they are read.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(try_from = "Value")]
#[non_exhaustive]
pub enum Literal {
    /// SQL's null, which equals nothing.
    Null,
    /// For a BOOLEAN.
    Boolean(bool),
    /// A number in plain or scientific notation, with any number of digits.
    Number(String),
    /// For text, a date, a time, a timestamp or a DECIMAL.
    Text(String),
    /// For a binary column.
    Bytes(Vec<u8>),
}

impl Filter {
    /// Each `?` in `sql` stands for a value that [`param`](Self::param) gives.
    pub fn new(sql: impl Into<String>) -> Self {
        Self { sql: sql.into(), params: Vec::new() }
    }

    /// Gives the next `?` its value.
    pub fn param(mut self, value: impl Into<Literal>) -> Self {
        self.params.push(value.into());
        self
    }
}

impl From<&str> for Filter {
    fn from(sql: &str) -> Self {
        Self::new(sql)
    }
}

macro_rules! literals {
    ($($source:ty => $make:expr),* $(,)?) => {
        $(impl From<$source> for Literal {
            fn from(value: $source) -> Self {
                $make(value)
            }
        })*
    };
}

literals! {
    bool => Self::Boolean,
    i32 => number,
    i64 => number,
    f64 => number,
    String => Self::Text,
    &str => |text: &str| Self::Text(text.into()),
    Vec<u8> => Self::Bytes,
}

fn number(value: impl ToString) -> Literal {
    Literal::Number(value.to_string())
}

/// In JSON a filter is its SQL, or `{"sql": …, "params": […]}`.
impl TryFrom<Value> for Filter {
    type Error = &'static str;

    fn try_from(json: Value) -> Result<Self, Self::Error> {
        match (json.as_str(), json["sql"].as_str(), json["params"].as_array()) {
            (Some(sql), ..) => Ok(Self::new(sql)),
            (_, Some(sql), Some(params)) => Ok(Self {
                sql: sql.into(),
                params: params.iter().cloned().map(Literal::try_from).collect::<Result<_, _>>()?,
            }),
            _ => Err("expected a condition in SQL"),
        }
    }
}

/// What JSON lacks or would round is `{"number": DIGITS}` or `{"bytes": BASE64}`.
impl TryFrom<Value> for Literal {
    type Error = &'static str;

    fn try_from(json: Value) -> Result<Self, Self::Error> {
        match json {
            Value::Null => Ok(Self::Null),
            Value::Bool(flag) => Ok(Self::Boolean(flag)),
            Value::Number(value) => Ok(number(value)),
            Value::String(text) => Ok(Self::Text(text)),
            tagged => {
                let bytes = || STANDARD.decode(tagged["bytes"].as_str()?).ok().map(Self::Bytes);
                tagged["number"].as_str().map(number).or_else(bytes).ok_or("expected a plain value")
            }
        }
    }
}
