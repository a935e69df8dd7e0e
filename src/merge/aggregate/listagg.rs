//! `listagg`.

use super::accumulated::Accumulated;
use crate::collections::Set;
use crate::spec::datum::Datum;
use crate::spec::java_text;

/// Text that is not blank.
pub(super) struct JoinedText {
    bytes: Vec<u8>,
    /// With `distinct`, the tokens that a separator has ended.
    tokens: Set<Vec<u8>>,
    last_token_start: usize,
    /// No separator starts between the last token's start and here.
    searched: usize,
}

pub(super) fn join(accumulated: Accumulated, new: Datum, delimiter: &str, distinct: bool) -> Accumulated {
    let mut text = match accumulated {
        _ if is_blank(new.bytes()) => return accumulated,
        Accumulated::Text(text) => text,
        Accumulated::Value(Datum::Bytes(bytes)) if !is_blank(&bytes) => JoinedText::of(bytes),
        _ => return Accumulated::Value(new),
    };
    let parts = if distinct { text.unseen_tokens(new.bytes(), delimiter) } else { vec![new.bytes()] };
    for part in parts {
        text.bytes.extend_from_slice(delimiter.as_bytes());
        text.bytes.extend_from_slice(part);
    }
    Accumulated::Text(text)
}

/// Whether joined tokens always split into the same ones again. With `--`, `a-` and `b` give `a` and `-b`.
pub(super) fn splits_as_joined(delimiter: &str) -> bool {
    let bytes = delimiter.as_bytes();
    !bytes.is_empty() && (1..bytes.len()).all(|length| !bytes.ends_with(&bytes[..length]))
}

impl JoinedText {
    fn of(bytes: Vec<u8>) -> Self {
        Self { bytes, tokens: Set::default(), last_token_start: 0, searched: 0 }
    }

    pub(super) fn into_bytes(self) -> Vec<u8> {
        self.bytes
    }

    fn unseen_tokens<'n>(&mut self, new: &'n [u8], delimiter: &str) -> Vec<&'n [u8]> {
        let separator = if delimiter.is_empty() { b" " } else { delimiter.as_bytes() };
        while let Some(offset) = find(&self.bytes[self.searched..], separator) {
            let end = self.searched + offset;
            self.tokens.insert(self.bytes[self.last_token_start..end].to_vec());
            self.last_token_start = end + separator.len();
            self.searched = self.last_token_start;
        }
        self.searched = self.searched.max((self.bytes.len() + 1).saturating_sub(separator.len()));
        let is_held = |token: &[u8]| self.tokens.contains(token) || *token == self.bytes[self.last_token_start..];
        let mut taken = Set::default();
        let mut tokens = split(new, separator);
        tokens.retain(|token| !is_blank(token) && !is_held(token) && taken.insert(*token));
        tokens
    }
}

fn is_blank(bytes: &[u8]) -> bool {
    str::from_utf8(bytes).is_ok_and(java_text::is_blank)
}

fn find(text: &[u8], separator: &[u8]) -> Option<usize> {
    text.windows(separator.len()).position(|window| window == separator)
}

fn split<'a>(mut text: &'a [u8], separator: &[u8]) -> Vec<&'a [u8]> {
    let mut tokens = Vec::new();
    while let Some(end) = find(text, separator) {
        tokens.push(&text[..end]);
        text = &text[end + separator.len()..];
    }
    tokens.push(text);
    tokens
}
