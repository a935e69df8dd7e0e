//! Parses the SQL of a filter. Positions are offsets of bytes.

use std::cmp::Ordering;

use itertools::Itertools;

use super::Literal;
use crate::collections::Arranged;
use crate::error::{Error, Result, error};

/// Keeps the recursion of parsing and evaluating well within wasm's stack.
const MOST_DEPTH: usize = 50;
const RESERVED_WORDS: [&str; 10] = ["AND", "BETWEEN", "FALSE", "IN", "IS", "LIKE", "NOT", "NULL", "OR", "TRUE"];

pub(super) enum Expression {
    All(Vec<Expression>),
    Any(Vec<Expression>),
    Not(Box<Expression>),
    Question(Column, Question),
}

#[derive(Clone)]
pub(super) struct Column {
    pub(super) at: usize,
    pub(super) name: String,
    pub(super) is_quoted: bool,
}

/// What is asked of a column.
pub(super) enum Question {
    /// Whether it is less than, equal to, or greater than the value.
    Compares(Ordering, Term),
    In(Vec<Term>),
    IsNull,
    Like {
        pattern: Term,
        escape: Option<Term>,
    },
}

pub(super) struct Term {
    pub(super) at: usize,
    /// `None` for a `?`.
    pub(super) value: Option<Literal>,
}

pub(super) fn parse(sql: &str) -> Result<Expression> {
    grammar::filter(sql).map_err(|cause| {
        let expected = cause.expected.tokens().map(|token| if token == "EOF" { "the end" } else { token });
        located(sql, cause.location.offset, error!(InvalidInput, "expected {}", expected.arranged().join(" or ")))
    })
}

/// Positions are counted in characters, from 1.
pub(super) fn located(sql: &str, offset: usize, cause: Error) -> Error {
    cause.at(format_args!("the condition, at position {}", sql[..offset].chars().count() + 1))
}

fn negated_if(is_negated: bool, expression: Expression) -> Expression {
    if is_negated { Expression::Not(Box::new(expression)) } else { expression }
}

/// `>=` is the negation of `<`, and so on.
fn comparison(column: Column, (ordering, is_negated): (Ordering, bool), value: Term) -> Expression {
    negated_if(is_negated, Expression::Question(column, Question::Compares(ordering, value)))
}

fn hex_bytes(digits: &str) -> Option<Vec<u8>> {
    (0..digits.len()).step_by(2).map(|at| u8::from_str_radix(digits.get(at..at + 2)?, 16).ok()).collect()
}

peg::parser! {
    grammar grammar() for str {
        pub rule filter() -> Expression = _ whole:any(0) { whole }

        rule any(depth: usize) -> Expression = parts:all(depth) ++ keyword("OR") { Expression::Any(parts) }

        rule all(depth: usize) -> Expression = parts:negation(depth) ++ keyword("AND") { Expression::All(parts) }

        rule negation(depth: usize) -> Expression
            = nots:keyword("NOT")* inner:operand(depth) { negated_if(nots.len() % 2 == 1, inner) }

        rule operand(depth: usize) -> Expression
            = symbol("(") within_limit(depth) inner:any(depth + 1) symbol(")") { inner }
            / value:term() operator:operator() column:column() {
                comparison(column, (operator.0.reverse(), operator.1), value)
            }
            / keyword("TRUE") { Expression::All(Vec::new()) }
            / keyword("FALSE") { Expression::Any(Vec::new()) }
            / column:column() question:question(&column) { question }

        rule within_limit(depth: usize) = {? if depth < MOST_DEPTH { Ok(()) } else { Err("fewer nested brackets") } }

        rule question(column: &Column) -> Expression
            = operator:operator() value:term() { comparison(column.clone(), operator, value) }
            / keyword("IS") not:keyword("NOT")? keyword("NULL") {
                negated_if(not.is_some(), Expression::Question(column.clone(), Question::IsNull))
            }
            / not:keyword("NOT")? test:test(column) { negated_if(not.is_some(), test) }
            / {
                let truth = Term { at: column.at, value: Some(Literal::Boolean(true)) };
                comparison(column.clone(), (Ordering::Equal, false), truth)
            }

        rule test(column: &Column) -> Expression
            = keyword("IN") symbol("(") values:term() ** symbol(",") symbol(")") {
                Expression::Question(column.clone(), Question::In(values))
            }
            / keyword("BETWEEN") least:term() keyword("AND") greatest:term() {
                let from = comparison(column.clone(), (Ordering::Less, true), least);
                Expression::All(vec![from, comparison(column.clone(), (Ordering::Greater, true), greatest)])
            }
            / keyword("LIKE") pattern:term() escape:(keyword("ESCAPE") escape:term() { escape })? {
                Expression::Question(column.clone(), Question::Like { pattern, escape })
            }

        rule operator() -> (Ordering, bool) = found:quiet!{ operator_sign() } _ { found } / expected!("a comparison")

        rule operator_sign() -> (Ordering, bool)
            = ("<>" / "!=") { (Ordering::Equal, true) }
            / "<=" { (Ordering::Greater, true) }
            / ">=" { (Ordering::Less, true) }
            / "<" { (Ordering::Less, false) }
            / ">" { (Ordering::Greater, false) }
            / "=" "="? { (Ordering::Equal, false) }

        rule column() -> Column
            = at:position!() name:quiet!{ quoted('"') / quoted('`') } _ { Column { at, name, is_quoted: true } }
            / at:position!() name:quiet!{ bare_name() } _ { Column { at, name: name.into(), is_quoted: false } }
            / expected!("a column")

        rule bare_name() -> &'input str = !['0'..='9'] name:word() {?
            if RESERVED_WORDS.iter().any(|word| word.eq_ignore_ascii_case(name)) { Err("") } else { Ok(name) }
        }

        rule term() -> Term
            = at:position!() value:quiet!{ literal() } _ { Term { at, value: Some(value) } }
            / at:position!() quiet!{ "?" } _ { Term { at, value: None } }
            / expected!("a value (text stands in single quotes)")

        rule literal() -> Literal
            = (keyword("DATE") / keyword("TIME") / keyword("TIMESTAMP"))? text:quoted('\'') { Literal::Text(text) }
            / ['x' | 'X'] digits:quoted('\'') {? hex_bytes(&digits).map(Literal::Bytes).ok_or("") }
            / number:$(['+' | '-']? (digits() ("." digits()?)? / "." digits()) (['e' | 'E'] ['+' | '-']? digits())?) !word() {
                Literal::Number(number.into())
            }
            / keyword("TRUE") { Literal::Boolean(true) }
            / keyword("FALSE") { Literal::Boolean(false) }
            / keyword("NULL") { Literal::Null }

        /// Within the quotes, a quote is written twice.
        rule quoted(quote: char) -> String
            = parts:([c if c == quote] part:$([c if c != quote]*) [c if c == quote] { part })+ {
                parts.join(quote.encode_utf8(&mut [0; 4]))
            }

        rule keyword(wanted: &'static str) -> ()
            = quiet!{ found:word() _ {? if found.eq_ignore_ascii_case(wanted) { Ok(()) } else { Err("") } } }
            / expected!(wanted)

        rule symbol(wanted: &'static str)
            = quiet!{ found:$([_]) _ {? if found == wanted { Ok(()) } else { Err("") } } } / expected!(wanted)

        rule word() -> &'input str = $([c if c.is_alphanumeric() || c == '_']+)

        rule digits() = ['0'..='9']+

        rule _() = quiet!{ [c if c.is_whitespace()]* }
    }
}
