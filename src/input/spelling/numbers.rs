//! Numbers with either decimal mark, and with anything usual between their thousands.

use super::convention::{Choice, Convention, Value};
use crate::error::{Error, Result};
use crate::input::DecimalMark;
use crate::spec::datum::Datum;
use crate::spec::literal::{ShortNumber, is_digits};
use crate::spec::types::Kind;

const HINT: &str = "Say which with --decimal point or --decimal comma.";

#[derive(Default)]
pub(super) struct Numbers {
    marks: Convention<DecimalMark>,
    /// The file that the next two are about.
    file: Option<String>,
    has_decimal_commas: bool,
    /// For its first number that was taken to have a point but reads otherwise with a comma: the error that it becomes
    /// if the file turns out to have decimal commas.
    doubt: Option<Error>,
}

impl Choice for DecimalMark {
    const HINT: &str = "A column has one decimal mark in all the files of a write. Spell its numbers alike.";

    fn description(self) -> &'static str {
        match self {
            Self::Point => "a decimal point",
            Self::Comma => "a decimal comma",
        }
    }
}

impl Numbers {
    /// The value of a short number that can only be read as it stands. `None` leaves it to [`respell`](Self::respell).
    #[inline(always)]
    pub(super) fn plain(&mut self, value: Value, kind: &Kind, named: Option<DecimalMark>) -> Result<Option<Datum>> {
        let Some(number) = ShortNumber::parse(value.text) else { return Ok(None) };
        let datum = match *kind {
            Kind::Decimal { precision, scale } => number.at_scale(precision, scale).map(|n| Datum::Decimal(n.into())),
            Kind::Double => value.text.parse().ok().map(Datum::Double),
            Kind::Int => number.at_scale(9, 0).map(Datum::Int),
            Kind::BigInt => number.at_scale(18, 0).map(Datum::Int),
            _ => None,
        };
        match (number.fraction_digits, named) {
            (0, _) | (_, Some(DecimalMark::Point)) => Ok(datum),
            // Before three digits, a point may separate thousands.
            (3, _) | (_, Some(DecimalMark::Comma)) => Ok(None),
            _ => self.marks.observe(DecimalMark::Point, value).map(|()| datum),
        }
    }

    /// `None` if the text is to stay as it is.
    pub(super) fn respell(&mut self, value: Value, kind: &Kind, named: Option<DecimalMark>) -> Result<Option<String>> {
        if is_digits(value.text.strip_prefix('-').unwrap_or(value.text)) {
            return Ok(None);
        }
        let [point, comma] = [DecimalMark::Point, DecimalMark::Comma].map(|mark| plain_number(value.text, mark));
        if let Some(mark) = named {
            let is_number = point.is_some() || comma.is_some();
            let chosen = if mark == DecimalMark::Point { point } else { comma };
            if chosen.is_none() && is_number {
                let complaint = format!("is not a number with {}", mark.description());
                return Err(value.refusal(&complaint, "--decimal holds for every number of a write."));
            }
            return Ok(chosen);
        }
        if point == comma {
            return Ok(point);
        }
        if self.file.as_deref() != value.line.file {
            self.file = value.line.file.map(Into::into);
            self.has_decimal_commas = false;
            self.doubt = None;
        }
        self.has_decimal_commas |= point.is_none();
        if let (Some(point), Some(comma)) = (&point, &comma) {
            // 1.234 is a plain fraction and 1,234 a plain integer. In the other kind of column each is a guess.
            let is_integer = matches!(kind, Kind::TinyInt | Kind::SmallInt | Kind::Int | Kind::BigInt);
            if value.text.contains('.') == is_integer {
                return Err(value.refusal(&format!("is ambiguous: it could be {point} or {comma}"), HINT));
            }
            self.doubt
                .get_or_insert_with(|| value.refusal("is ambiguous, since the file also has decimal commas", HINT));
        }
        if let Some(doubt) = self.doubt.take_if(|_| self.has_decimal_commas) {
            return Err(doubt);
        }
        self.marks.observe(if point.is_some() { DecimalMark::Point } else { DecimalMark::Comma }, value)?;
        Ok(point.or(comma))
    }
}

/// The number that the text is with that mark, with a point and no groups; `None` if it is not one.
fn plain_number(text: &str, mark: DecimalMark) -> Option<String> {
    let (is_negative, unsigned) = split_sign(text);
    let (mantissa, exponent) = unsigned.split_at(unsigned.find(['e', 'E']).unwrap_or(unsigned.len()));
    let mark_character = if mark == DecimalMark::Point { '.' } else { ',' };
    let (integer, fraction) = mantissa.split_once(mark_character).unwrap_or((mantissa, ""));
    let is_number = is_integer_part(integer)
        && (fraction.is_empty() && !integer.is_empty() || is_digits(fraction))
        && (exponent.is_empty() || exponent[1..].parse::<i32>().is_ok());
    is_number.then(|| {
        let mut plain = String::with_capacity(text.len());
        plain.extend(is_negative.then_some('-'));
        plain.extend(integer.chars().filter(char::is_ascii_digit));
        plain.extend([if fraction.is_empty() { "" } else { "." }, fraction, exponent]);
        plain
    })
}

/// Accountants put a negative number in brackets, or its sign behind it.
fn split_sign(text: &str) -> (bool, &str) {
    let bracketed = text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
    match text.strip_prefix('-').or(bracketed).or(text.strip_suffix('-')) {
        Some(unsigned) => (true, unsigned),
        None => (false, text.strip_prefix('+').unwrap_or(text)),
    }
}

/// Any digits, or groups of three with one separator, or India's groups of two before the last three.
fn is_integer_part(text: &str) -> bool {
    let Some(separator) = text.chars().find(|c| !c.is_ascii_digit()) else { return true };
    let groups: Vec<&str> = text.split(separator).collect();
    let [first, middle @ .., last] = &groups[..] else { return false };
    let are_of = |size: usize| first.len() <= size && middle.iter().all(|group| group.len() == size);
    matches!(separator, ',' | '.' | ' ' | '\'' | '’')
        && groups.iter().all(|group| is_digits(group))
        && !first.starts_with('0')
        && last.len() == 3
        && (are_of(3) || separator == ',' && are_of(2))
}
