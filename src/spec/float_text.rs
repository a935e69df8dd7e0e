//! Floats as Java prints them. From JDK 19 on, that is the shortest decimal that reads back as the same value.
//! Earlier ones print more digits for some values, such as `4.9999999E10` for the FLOAT `5.0E10`.

use std::f64::consts::LOG10_2;
use std::fmt::LowerExp;
use std::num::Wrapping;
use std::ops::{Shl, Sub};
use std::str::FromStr;

use num_bigint::BigInt;
use num_traits::{FromPrimitive, Zero};

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Jdk {
    UpTo18,
    From19,
}

impl Jdk {
    pub(crate) const ALL: [Self; 2] = [Self::UpTo18, Self::From19];

    pub(crate) fn of_version(version: u32) -> Self {
        if version < 19 { Self::UpTo18 } else { Self::From19 }
    }

    /// `Float.toString`.
    pub(crate) fn float_text(self, value: f32) -> String {
        self.text(value, f32::MANTISSA_DIGITS as i32, f32::MIN_EXP - 1)
    }

    /// `Double.toString`.
    pub(crate) fn double_text(self, value: f64) -> String {
        self.text(value, f64::MANTISSA_DIGITS as i32, f64::MIN_EXP - 1)
    }

    fn text<F>(self, value: F, precision: i32, least_normal_exponent: i32) -> String
    where
        F: Copy + Into<f64> + LowerExp + FromStr + PartialEq,
    {
        let wide: f64 = value.into();
        let sign = if wide.is_sign_negative() { "-" } else { "" };
        let decimal = match self {
            _ if wide.is_nan() => return "NaN".into(),
            _ if wide.is_infinite() => return format!("{sign}Infinity"),
            _ if wide == 0.0 => return format!("{sign}0.0"),
            Self::From19 => shortest(value),
            Self::UpTo18 => Binary::of(wide, precision, least_normal_exponent).old_digits(),
        };
        format!("{sign}{}", decimal.in_java_notation())
    }
}

/// `d.ddd × 10^exponent`.
struct Decimal {
    digits: String,
    exponent: i32,
}

impl Decimal {
    /// `digits × 10^scale`.
    fn of_integer(digits: u64, scale: i32) -> Self {
        let digits = digits.to_string();
        Self { exponent: scale + digits.len() as i32 - 1, digits }
    }

    /// Reads what Rust's `{:e}` prints.
    fn parse(scientific: &str) -> Self {
        let (mantissa, exponent) = scientific.split_once('e').unwrap_or((scientific, "0"));
        Self { digits: mantissa.replace(['-', '.'], ""), exponent: exponent.parse().unwrap_or(0) }
    }

    fn without_trailing_zeros(self) -> Self {
        Self { digits: self.digits.trim_end_matches('0').into(), ..self }
    }

    fn in_java_notation(&self) -> String {
        let Self { digits, exponent } = self;
        let pointed = |whole: usize| {
            let padded = format!("{digits:0<width$}", width = whole + 1);
            format!("{}.{}", &padded[..whole], &padded[whole..])
        };
        match exponent {
            0..7 => pointed(*exponent as usize + 1),
            -3..0 => format!("0.{}{digits}", "0".repeat((-1 - exponent) as usize)),
            _ => format!("{}E{exponent}", pointed(1)),
        }
    }
}

/// The shortest decimal that reads back as the value. Among several it is the nearest, and in a tie the even one.
fn shortest<F: Copy + LowerExp + FromStr + PartialEq>(value: F) -> Decimal {
    let shortest = Decimal::parse(&format!("{value:e}"));
    // Java always prints two digits, and makes the second as near as it can.
    let fraction_digits = shortest.digits.len().max(2) - 1;
    let nearest = format!("{value:.fraction_digits$e}");
    // Below a power of two, values lie twice as close, so the nearest decimal may belong to the neighbour.
    let reads_back = nearest.parse().is_ok_and(|read: F| read == value);
    if reads_back { Decimal::parse(&nearest).without_trailing_zeros() } else { shortest }
}

/// `mantissa × 2^(exponent - 52)`, where the mantissa has 53 bits.
struct Binary {
    mantissa: u64,
    exponent: i32,
    /// How many bits the value's own type has at this size.
    precision: i32,
}

/// `2^twos × 5^fives`.
#[derive(Clone, Copy)]
struct Powers {
    twos: i32,
    fives: i32,
}

/// The value is `odd × value / unit` times a power of ten. Decimals within `margin / unit` of it read back alike.
struct Fraction {
    odd: u64,
    value: Powers,
    unit: Powers,
    margin: Powers,
}

impl Binary {
    fn of(value: f64, precision: i32, least_normal_exponent: i32) -> Self {
        let (mantissa, scale, _) = num_traits::Float::integer_decode(value);
        let shift = mantissa.leading_zeros() as i32 - 11;
        let exponent = i32::from(scale) + 52 - shift;
        Self { mantissa: mantissa << shift, exponent, precision: precision - (least_normal_exponent - exponent).max(0) }
    }

    /// The digits that JDKs up to 18 print.
    fn old_digits(&self) -> Decimal {
        let bits = 53 - self.mantissa.trailing_zeros() as i32;
        let fraction_bits = (bits - self.exponent - 1).max(0);
        if fraction_bits == 0 && self.exponent < 63 {
            return self.old_integer_digits();
        }
        // Java estimates the decimal exponent linearly. Its estimate is sometimes one too high, which changes the
        // digits.
        let significand = self.mantissa as f64 / (1u64 << 52) as f64;
        let logarithm = (significand - 1.5) * 0.289529654 + 0.176091259 + f64::from(self.exponent) * LOG10_2;
        let estimate = logarithm.floor() as i32;
        let up = (-estimate).max(0);
        let down = estimate.max(0);
        let twos = up + fraction_bits + self.exponent;
        let twos = [twos - bits + 1, down + fraction_bits, twos - self.precision - i32::from(bits == 1)];
        let [value, unit, margin] = twos.map(|own| own - twos[0].min(twos[1]).min(twos[2]));
        let fraction = Fraction {
            odd: self.mantissa >> (53 - bits),
            value: Powers { twos: value, fives: up },
            unit: Powers { twos: unit, fives: down },
            margin: Powers { twos: margin, fives: up },
        };
        // Java works in the narrowest integers that hold the first step, and lets later steps overflow.
        let ten_units = Powers { twos: unit + 1, fives: down + 1 };
        match (bits + fraction.value.bits()).max(ten_units.bits()) {
            ..32 => fraction.digits::<Wrapping<i32>>(estimate, false),
            32..64 => fraction.digits::<Wrapping<i64>>(estimate, false),
            _ => fraction.digits::<BigInt>(estimate, true),
        }
    }

    /// Only the digits that lie well below the type's precision are rounded away.
    fn old_integer_digits(&self) -> Decimal {
        let integer = ((u128::from(self.mantissa) << self.exponent) >> 52) as u64;
        let dropped = (1u64 << (self.exponent - self.precision - 1).max(0)).ilog10();
        let unit = 10u64.pow(dropped);
        Decimal::of_integer((integer + unit / 2) / unit, dropped as i32).without_trailing_zeros()
    }
}

impl Powers {
    fn times<N: Integer>(self, factor: u64) -> N {
        let factor = N::from_u64(factor).unwrap_or_else(N::zero);
        (0..self.fives).fold(factor, |product, _| times_five(product)) << self.twos as usize
    }

    /// The number of bits in the product. A result of 64 or more only means that it does not fit a long.
    fn bits(self) -> i32 {
        self.twos + 5u64.checked_pow(self.fives as u32).map_or(64, |power| 64 - (power - 1).leading_zeros() as i32)
    }
}

impl Fraction {
    /// Steele and White's long division, which ends once the digits so far tell the value from its neighbours.
    fn digits<N: Integer>(&self, estimate: i32, includes_upper_edge: bool) -> Decimal {
        let unit: N = self.unit.times(1);
        let ten_units = times_five(unit.clone()) << 1;
        let mut rest: N = self.value.times(self.odd);
        let mut margin: N = self.margin.times(1);
        let mut digits = 0u64;
        let mut scale = estimate + 1;
        loop {
            digits *= 10;
            while rest >= unit {
                rest = rest - unit.clone();
                digits += 1;
            }
            rest = times_five(rest) << 1;
            margin = times_five(margin) << 1;
            scale -= 1;
            let is_first = scale == estimate;
            let has_overflowed = !is_first && margin <= N::zero();
            let upper = rest.clone() + margin.clone();
            let may_round_down = has_overflowed || rest < margin;
            let may_round_up = has_overflowed || upper > ten_units || includes_upper_edge && upper == ten_units;
            // With an exponent, Java prints a second digit in any case.
            let exponent = estimate - i32::from(digits == 0 && !may_round_up);
            if is_first && !(-3..8).contains(&exponent) || !may_round_down && !may_round_up {
                continue;
            }
            let past_half = (rest << 1) - ten_units;
            let is_nearer_up = past_half > N::zero() || past_half.is_zero() && digits % 2 == 1;
            let rounded = digits + u64::from(may_round_up && (!may_round_down || is_nearer_up));
            let decimal = Decimal::of_integer(rounded, scale);
            return if rounded == 10u64.pow(rounded.max(1).ilog10()) {
                decimal.without_trailing_zeros()
            } else {
                decimal
            };
        }
    }
}

/// The division needs only sums and shifts, so the metadata build does without the multiplication of large numbers.
trait Integer: Zero + Clone + Ord + FromPrimitive + Sub<Output = Self> + Shl<usize, Output = Self> {}

impl Integer for Wrapping<i32> {}
impl Integer for Wrapping<i64> {}
impl Integer for BigInt {}

fn times_five<N: Integer>(value: N) -> N {
    (value.clone() << 2) + value
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each value's text on JDK 17, and on JDK 25.
    #[test]
    fn floats_are_spelled_as_each_jdk_spells_them() {
        for (value, texts) in [
            (0.1, ["0.1", "0.1"]),
            (-1234567.0, ["-1234567.0", "-1234567.0"]),
            (5e10, ["4.9999999E10", "5.0E10"]),
            (f32::from_bits(0x4c80_d0ff), ["6.7536888E7", "6.753689E7"]),
            (f32::from_bits(0xd962_c0cb), ["-3.98908268E15", "-3.9890827E15"]),
            (f32::from_bits(1), ["1.4E-45", "1.4E-45"]),
        ] {
            assert_eq!(Jdk::ALL.map(|jdk| jdk.float_text(value)), texts);
        }
        for (value, texts) in [
            (-0.0, ["-0.0", "-0.0"]),
            (0.001, ["0.001", "0.001"]),
            (1e7, ["1.0E7", "1.0E7"]),
            (2e23, ["1.9999999999999998E23", "2.0E23"]),
            (f64::from_bits(2), ["1.0E-323", "9.9E-324"]),
            (f64::NEG_INFINITY, ["-Infinity", "-Infinity"]),
        ] {
            assert_eq!(Jdk::ALL.map(|jdk| jdk.double_text(value)), texts);
        }
    }
}
