//! For `#[serde(with = "tagged_json")]`: the forms that integers and bytes have in a commit message's JSON. What JSON
//! lacks, or JavaScript would round, is an object with one tag.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::binary_row::BinaryRow;
use super::limits::IMPLAUSIBLE_COUNT;

const GREATEST_SAFE_INTEGER: u64 = (1 << 53) - 1;

pub(crate) fn serialize<T: HasForm, S: Serializer>(value: &T, serializer: S) -> Result<S::Ok, S::Error> {
    value.to_form().serialize(serializer)
}

pub(crate) fn deserialize<'de, T: HasForm, D: Deserializer<'de>>(deserializer: D) -> Result<T, D::Error> {
    T::from_form(T::Form::deserialize(deserializer)?).map_err(Error::custom)
}

pub(crate) trait HasForm: Sized {
    type Form: Serialize + DeserializeOwned;

    fn to_form(&self) -> Self::Form;
    fn from_form(form: Self::Form) -> Result<Self, &'static str>;
}

#[derive(Serialize, Deserialize)]
#[serde(untagged, expecting = "expected an integer")]
pub(crate) enum Long {
    Safe(i64),
    Tagged { long: String },
}

impl HasForm for i64 {
    type Form = Long;

    fn to_form(&self) -> Long {
        if self.unsigned_abs() <= GREATEST_SAFE_INTEGER {
            Long::Safe(*self)
        } else {
            Long::Tagged { long: self.to_string() }
        }
    }

    fn from_form(form: Long) -> Result<Self, &'static str> {
        match form {
            Long::Safe(number) => Ok(number),
            Long::Tagged { long } => long.parse().map_err(|_| "expected an integer"),
        }
    }
}

/// Sizes and counts are bounded, so that their sums cannot overflow.
impl HasForm for u64 {
    type Form = Self;

    fn to_form(&self) -> Self {
        *self
    }

    fn from_form(count: Self) -> Result<Self, &'static str> {
        if count < IMPLAUSIBLE_COUNT { Ok(count) } else { Err("expected a size or count") }
    }
}

impl HasForm for Box<[u8]> {
    type Form = TaggedBytes;

    fn to_form(&self) -> TaggedBytes {
        TaggedBytes { bytes: STANDARD.encode(self) }
    }

    fn from_form(form: TaggedBytes) -> Result<Self, &'static str> {
        STANDARD.decode(form.bytes).map(Into::into).map_err(|_| "expected bytes in base64")
    }
}

#[derive(Serialize, Deserialize)]
#[serde(expecting = "tagged bytes")]
pub(crate) struct TaggedBytes {
    pub(crate) bytes: String,
}

impl HasForm for BinaryRow {
    type Form = TaggedBytes;

    fn to_form(&self) -> TaggedBytes {
        TaggedBytes { bytes: STANDARD.encode(&self.0) }
    }

    fn from_form(form: TaggedBytes) -> Result<Self, &'static str> {
        Box::<[u8]>::from_form(form).map(|bytes| Self(bytes.into()))
    }
}

impl<T: HasForm> HasForm for Option<T> {
    type Form = Option<T::Form>;

    fn to_form(&self) -> Self::Form {
        self.as_ref().map(T::to_form)
    }

    fn from_form(form: Self::Form) -> Result<Self, &'static str> {
        form.map(T::from_form).transpose()
    }
}

impl<T: HasForm> HasForm for Vec<T> {
    type Form = Vec<T::Form>;

    fn to_form(&self) -> Self::Form {
        self.iter().map(T::to_form).collect()
    }

    fn from_form(form: Self::Form) -> Result<Self, &'static str> {
        form.into_iter().map(T::from_form).collect()
    }
}
