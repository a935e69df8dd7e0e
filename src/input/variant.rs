//! Makes a VARIANT of an input value. JSON gets the types that Java's parser gives it.

use std::borrow::Cow;

use super::coerce::Given;
use super::text::document;
use crate::error::{Result, error};
use crate::spec::datum::Datum;
use crate::spec::literal::Number;
use crate::spec::variant::{Names, Variant, types};

type Members<'a> = Vec<(Cow<'a, str>, Given<'a>)>;

pub(super) fn stored(given: Given) -> Result<Datum> {
    variant_of(given)?.encode()
}

fn variant_of(given: Given) -> Result<Variant> {
    Ok(match given {
        Given::Null => Variant::primitive(types::NULL, &[]),
        Given::Boolean(flag) => Variant::boolean(flag),
        Given::Text(text) => Variant::primitive(types::TEXT, text.as_bytes()),
        Given::Json(text) => match document(text)? {
            Given::Json(bare) => bare.parse().map_or_else(|_| number(bare), |flag| Ok(Variant::boolean(flag)))?,
            other => variant_of(other)?,
        },
        Given::Bytes(bytes) => Variant::primitive(types::BINARY, bytes),
        Given::Uuid(bytes) => Variant::primitive(types::UUID, bytes),
        Given::Exact(unscaled, 0) if i64::try_from(unscaled).is_ok() => Variant::integer(unscaled as i64),
        Given::Exact(unscaled, scale @ 0..=38) => Variant::decimal(unscaled, scale as u8),
        Given::Float(value) => Variant::primitive(types::DOUBLE, &value.to_le_bytes()),
        Given::List(items) => Variant::Array(items.into_iter().map(variant_of).collect::<Result<_>>()?),
        Given::Object(members) => match metadata_among(&members) {
            Some(metadata) => Variant::required(joined(Given::Object(members), Names::parse(metadata)?)?)?,
            None => object(members, &|value| variant_of(value).map(Some))?,
        },
        Given::Exact(..) | Given::Moment(_) | Given::Clock(_) => {
            return Err(error!(
                InvalidInput,
                "a VARIANT takes dates, times and such decimals only as text, or encoded"
            ));
        }
    })
}

fn number(text: &str) -> Result<Variant<'static>> {
    if let Ok(integer) = text.parse() {
        return Ok(Variant::integer(integer));
    }
    let scale = text.split_once('.').map_or(0, |(_, fraction)| fraction.len());
    let plain = Number::parse(text).filter(|_| scale <= 38 && !text.contains(['e', 'E']));
    if let Some((unscaled, _)) = plain.and_then(|number| number.at_scale(scale as u8)) {
        return Ok(Variant::decimal(unscaled, scale as u8));
    }
    let double = text.parse().ok().filter(|value: &f64| value.is_finite());
    let double = double.ok_or_else(|| error!(InvalidInput, "a number is too large for a VARIANT"))?;
    Ok(Variant::primitive(types::DOUBLE, &double.to_le_bytes()))
}

/// `value_of` gives `None` for a field that is absent.
fn object<'a>(
    members: Members<'a>,
    value_of: &dyn Fn(Given<'a>) -> Result<Option<Variant<'a>>>,
) -> Result<Variant<'a>> {
    let mut fields = Vec::new();
    for (name, value) in members {
        fields.extend(value_of(value)?.map(|value| (name, value)));
    }
    Ok(Variant::Object(fields))
}

/// Arrow and Parquet hold a VARIANT that is encoded already as a struct of these parts.
fn metadata_among<'a>(members: &Members<'a>) -> Option<&'a [u8]> {
    let is_part = |name: &str| ["metadata", "value", "typed_value"].contains(&name);
    let is_encoded = members.len() > 1 && members.iter().all(|(name, _)| is_part(name));
    members.iter().find_map(|member| match member {
        (name, Given::Bytes(bytes)) if is_encoded && name == "metadata" => Some(*bytes),
        _ => None,
    })
}

fn joined<'a>(halves: Given<'a>, names: Names<'a>) -> Result<Option<Variant<'a>>> {
    let Given::Object(halves) = halves else { return Err(error!(InvalidInput, "not a shredded VARIANT")) };
    let mut typed = None;
    let mut rest = None;
    for (name, half) in halves {
        match (&*name, half) {
            (_, Given::Null) | ("metadata", _) => {}
            ("value", Given::Bytes(bytes)) => rest = Some(bytes),
            ("typed_value", Given::Object(fields)) => typed = Some(object(fields, &|field| joined(field, names))?),
            ("typed_value", Given::List(items)) => {
                let items = items.into_iter().map(|item| Variant::required(joined(item, names)?));
                typed = Some(Variant::Array(items.collect::<Result<_>>()?));
            }
            ("typed_value", plain) => typed = Some(variant_of(plain)?),
            _ => return Err(error!(InvalidInput, "a shredded VARIANT has no part {name:?}")),
        }
    }
    Variant::unshredded(typed, rest, names)
}
