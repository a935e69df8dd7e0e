//! `sum` and `product`, with Java's rules for overflow and rounding.

use std::ops::{Add, Div, Mul, Neg, Sub};

use arrow_array::ArrayRef;
use arrow_buffer::i256;

use super::{Adds, Folding};
use crate::column::View;
use crate::column::build::{self, Primitive};
use crate::error::{Result, ensure, error};
use crate::merge::program::{Action, KeyError};
use crate::spec::types::Kind;
use crate::table::config::aggregate::Function;

#[derive(Clone, Copy, PartialEq)]
enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    /// Negates the right operand, which is what retracting it from a null sum gives.
    Negate,
}

pub(super) fn fold(folding: &Folding) -> Result<ArrayRef, KeyError> {
    let kind = folding.column.kind;
    match *kind {
        Kind::BigInt => run(
            folding,
            |view| if let View::Int64(values) = view { values } else { &[] },
            |op, a, b| integer(kind, op, a, b).map(Some),
        ),
        Kind::Float => run(folding, |view| if let View::Float32(values) = view { values } else { &[] }, float),
        Kind::Double => run(folding, |view| if let View::Float64(values) = view { values } else { &[] }, float),
        Kind::Decimal { precision, scale } => run(
            folding,
            |view| if let View::Int128(values) = view { values } else { &[] },
            |op, a, b| decimal(precision, scale, op, a, b),
        ),
        _ => {
            let narrow = |op, a: i32, b: i32| integer(kind, op, a.into(), b.into()).map(|result| Some(result as i32));
            run(folding, |view| if let View::Int32(values) = view { values } else { &[] }, narrow)
        }
    }
}

fn run<T: Primitive>(
    folding: &Folding,
    values_of: for<'a> fn(View<'a>) -> &'a [T],
    apply: impl Fn(Operator, T, T) -> Result<Option<T>>,
) -> Result<ArrayRef, KeyError> {
    let column = &folding.column;
    let values: Vec<&[T]> = (0..column.arrays.len()).map(|source| values_of(column.view(source))).collect();
    let is_sum = folding.aggregate.function == Function::Sum;
    let (adding, retracting) =
        if is_sum { (Operator::Add, Operator::Subtract) } else { (Operator::Multiply, Operator::Divide) };
    let results = match folding.adds {
        Some(adds) => add_all(folding, adds, &values, |a, b| apply(adding, a, b))?,
        None => step_by_step(folding, &values, adding, retracting, &apply)?,
    };
    let nulls = build::validity(results.len(), |key| results[key].is_some());
    Ok(build::primitives(results.into_iter().map(Option::unwrap_or_default).collect(), nulls))
}

fn add_all<T: Primitive>(
    folding: &Folding,
    adds: &Adds,
    values: &[&[T]],
    add: impl Fn(T, T) -> Result<Option<T>>,
) -> Result<Vec<Option<T>>, KeyError> {
    let mut results = vec![None; folding.groups.len()];
    for (key, (source, row)) in adds.present(&folding.column) {
        let accumulated = &mut results[key as usize];
        let new = values[source][row];
        *accumulated = accumulated
            .map_or(Ok(Some(new)), |accumulated| add(accumulated, new))
            .map_err(|cause| (key as usize, cause))?;
    }
    Ok(results)
}

fn step_by_step<T: Primitive>(
    folding: &Folding,
    values: &[&[T]],
    adding: Operator,
    retracting: Operator,
    apply: &dyn Fn(Operator, T, T) -> Result<Option<T>>,
) -> Result<Vec<Option<T>>, KeyError> {
    let column = &folding.column;
    let is_sum = adding == Operator::Add;
    folding.each_key(|records, steps| {
        let mut accumulated = None;
        for (&record, &step) in records.iter().zip(steps) {
            let new = (!column.is_null(record)).then(|| values[record.0][record.1]);
            if step.replaces {
                accumulated = new;
            }
            accumulated = match (folding.action(step)?, accumulated, new) {
                (Action::Skip, ..) | (.., None) => accumulated,
                (Action::Add | Action::AddOlder, None, _) => new,
                (Action::Add | Action::AddOlder, Some(accumulated), Some(new)) => apply(adding, accumulated, new)?,
                (_, Some(accumulated), Some(new)) => apply(retracting, accumulated, new)?,
                (_, None, Some(new)) if is_sum => apply(Operator::Negate, new, new)?,
                (_, None, Some(_)) => None,
            };
        }
        Ok(accumulated)
    })
}

#[inline]
fn integer(kind: &Kind, operator: Operator, a: i64, b: i64) -> Result<i64> {
    ensure!(operator != Operator::Divide || b != 0, Corrupt, "a zero cannot be retracted from a product");
    let (result, sign) = match operator {
        Operator::Add => (a.checked_add(b), '+'),
        Operator::Subtract => (a.checked_sub(b), '-'),
        Operator::Multiply => (a.checked_mul(b), '*'),
        Operator::Divide => (a.checked_div(b), '/'),
        Operator::Negate => return integer(kind, Operator::Subtract, 0, b),
    };
    result
        .filter(|result| kind.holds_integer((*result).into()))
        .ok_or_else(|| error!(Corrupt, "{kind} overflow in {a} {sign} {b}"))
}

fn float<T>(operator: Operator, a: T, b: T) -> Result<Option<T>>
where
    T: Add<Output = T> + Sub<Output = T> + Mul<Output = T> + Div<Output = T> + Neg<Output = T>,
{
    Ok(Some(match operator {
        Operator::Add => a + b,
        Operator::Subtract => a - b,
        Operator::Multiply => a * b,
        Operator::Divide => a / b,
        Operator::Negate => -b,
    }))
}

/// A result with too many digits is null.
fn decimal(precision: u8, scale: u8, operator: Operator, a: i128, b: i128) -> Result<Option<i128>> {
    let one = 10i128.pow(scale.into());
    let result = match operator {
        Operator::Add => a.checked_add(b),
        Operator::Subtract => a.checked_sub(b),
        Operator::Negate => b.checked_neg(),
        Operator::Multiply => rounded_quotient(a, b, one),
        Operator::Divide => {
            ensure!(b != 0, Corrupt, "a zero cannot be retracted from a product");
            ensure!(terminates(a, b), Corrupt, "a retraction from a product has no exact decimal result");
            rounded_quotient(a, one, b)
        }
    };
    // Java adds narrow decimals as 64-bit integers, and checks their precision only when that overflows.
    let is_unchecked = precision <= 18 && matches!(operator, Operator::Add | Operator::Subtract);
    Ok(result.filter(|result| {
        is_unchecked && i64::try_from(*result).is_ok() || result.unsigned_abs() < 10u128.pow(precision.into())
    }))
}

/// `a * b / divisor`, with halves rounded away from zero.
fn rounded_quotient(a: i128, b: i128, divisor: i128) -> Option<i128> {
    let product = i256::from_i128(a).wrapping_mul(i256::from_i128(b));
    let divisor = i256::from_i128(divisor);
    let half = divisor.wrapping_abs().wrapping_div(i256::from_i128(2));
    let pushed = if product.is_negative() { product.wrapping_sub(half) } else { product.wrapping_add(half) };
    pushed.checked_div(divisor)?.to_i128()
}

/// Whether `a / b` has a finite decimal expansion.
fn terminates(a: i128, b: i128) -> bool {
    let mut rest = b.unsigned_abs();
    for factor in [2, 5] {
        while rest.is_multiple_of(factor) {
            rest /= factor;
        }
    }
    a.unsigned_abs().is_multiple_of(rest)
}
