//! What the footers of an ORC file and of its stripes say.

use std::ops::Range;

use super::compression::Compression;
use super::protobuf::Message;
use super::runs::Coding;
use crate::collections::Map;
use crate::error::{Error, Result, ensure, error};
use crate::spec::cursor::to_size;

pub(crate) const MAGIC: &[u8] = b"ORC";
/// Timestamps count their seconds from the start of 2015.
pub(crate) const EPOCH_SECONDS: i64 = 1_420_070_400;

/// The kinds of stream.
pub(crate) mod stream {
    pub(crate) const PRESENT: u64 = 0;
    pub(crate) const DATA: u64 = 1;
    pub(crate) const LENGTH: u64 = 2;
    pub(crate) const DICTIONARY_DATA: u64 = 3;
    pub(crate) const SECONDARY: u64 = 5;
}

/// The categories of types.
#[cfg_attr(not(feature = "data"), allow(dead_code, reason = "manifests have only some"))]
pub(crate) mod category {
    pub(crate) const BOOLEAN: u64 = 0;
    pub(crate) const BYTE: u64 = 1;
    pub(crate) const SHORT: u64 = 2;
    pub(crate) const INT: u64 = 3;
    pub(crate) const LONG: u64 = 4;
    pub(crate) const FLOAT: u64 = 5;
    pub(crate) const DOUBLE: u64 = 6;
    pub(crate) const STRING: u64 = 7;
    pub(crate) const BINARY: u64 = 8;
    pub(crate) const TIMESTAMP: u64 = 9;
    pub(crate) const LIST: u64 = 10;
    pub(crate) const MAP: u64 = 11;
    pub(crate) const STRUCT: u64 = 12;
    pub(crate) const DECIMAL: u64 = 14;
    pub(crate) const DATE: u64 = 15;
    pub(crate) const VARCHAR: u64 = 16;
    pub(crate) const CHAR: u64 = 17;
    pub(crate) const INSTANT: u64 = 18;
}

/// It ends the file, but for a byte that gives its length.
pub(crate) struct Postscript {
    pub(crate) compression: Compression,
    pub(crate) footer_bytes: u64,
}

pub(crate) struct Footer {
    pub(crate) stripes: Vec<StripeInfo>,
    /// The type of each column, by its number. The root is the first.
    types: Vec<StoredType>,
    pub(crate) compression: Compression,
    /// Whether days before October 1582 are Gregorian too. Java's are not, by default.
    #[cfg(feature = "data")]
    pub(crate) is_proleptic: bool,
}

pub(crate) struct StripeInfo {
    pub(crate) rows: u64,
    start: u64,
    pub(crate) footer: Range<u64>,
}

pub(crate) struct StoredType {
    pub(crate) category: u64,
    pub(crate) children: Vec<u64>,
    pub(crate) names: Vec<Vec<u8>>,
}

pub(crate) struct StripeFooter {
    /// It is empty if the file names no zone.
    pub(crate) writer_zone: String,
    /// Each stream's range in the file, by its column and kind.
    pub(crate) streams: Map<(u64, u64), Range<u64>>,
    encodings: Vec<Encoding>,
}

#[derive(Clone, Copy)]
pub(crate) struct Encoding {
    has_new_runs: bool,
    pub(crate) dictionary_entries: Option<usize>,
}

impl Postscript {
    pub(crate) fn parse(bytes: &[u8]) -> Result<Self> {
        let postscript = Message::parse(bytes).map_err(|_| not_orc())?;
        if postscript.strings(8000).next() != Some(MAGIC) {
            return Err(not_orc());
        }
        let version = postscript.numbers(4)?;
        ensure!(matches!(version[..], [] | [0, ..]), Unsupported, "ORC version {version:?} is not supported");
        Ok(Self {
            compression: Compression::new(postscript.number(2), postscript.number(3))?,
            footer_bytes: postscript.number(1),
        })
    }
}

impl Footer {
    pub(crate) fn has_column(&self, name: &str) -> bool {
        self.types.first().is_some_and(|root| root.names.iter().any(|own| own == name.as_bytes()))
    }

    pub(crate) fn parse(bytes: &[u8], compression: Compression) -> Result<Self> {
        let footer = Message::parse(bytes)?;
        ensure!(footer.strings(10).next().is_none(), Unsupported, "encrypted ORC files are not supported");
        let stripe = |stripe: &Message| {
            let [start, index, data, footer, rows] = [1, 2, 3, 4, 5].map(|field| stripe.number(field));
            let end = start.saturating_add(index).saturating_add(data);
            StripeInfo { rows, start, footer: end..end.saturating_add(footer) }
        };
        let stored_type = |stored: &Message| {
            let names = stored.strings(3).map(<[u8]>::to_vec).collect();
            Ok(StoredType { category: stored.number(1), children: stored.numbers(2)?, names })
        };
        Ok(Self {
            stripes: footer.messages(3)?.iter().map(stripe).collect(),
            types: footer.messages(4)?.iter().map(stored_type).collect::<Result<_>>()?,
            compression,
            #[cfg(feature = "data")]
            is_proleptic: footer.number(11) == 2,
        })
    }
}

impl StripeFooter {
    pub(crate) fn parse(bytes: &[u8], info: &StripeInfo) -> Result<Self> {
        let footer = Message::parse(bytes)?;
        let mut streams = Map::default();
        let mut start = info.start;
        for stream in footer.messages(1)? {
            let end = start.saturating_add(stream.number(3));
            if stream.number(1) <= stream::SECONDARY {
                streams.insert((stream.number(2), stream.number(1)), start..end);
            }
            start = end;
        }
        ensure!(start == info.footer.start, Corrupt, "a stripe's streams do not fill it");
        let encoding = |stored: &Message| {
            let kind = stored.number(1);
            ensure!(kind < 4, Unsupported, "ORC encoding {kind} is not supported");
            let dictionary_entries = (kind & 1 == 1).then(|| to_size(stored.number(2))).transpose()?;
            Ok(Encoding { has_new_runs: kind >= 2, dictionary_entries })
        };
        let encodings = footer.messages(2)?.iter().map(encoding).collect::<Result<_>>()?;
        let writer_zone = String::from_utf8_lossy(footer.strings(3).next().unwrap_or_default()).into();
        Ok(Self { writer_zone, streams, encodings })
    }

    pub(crate) fn column<'a>(&self, file: &'a Footer, column: u64) -> Result<(&'a StoredType, Encoding)> {
        let found = to_size(column).ok().and_then(|at| file.types.get(at).zip(self.encodings.get(at).copied()));
        found.ok_or_else(|| error!(Corrupt, "its footer names a column that it lacks"))
    }
}

impl Encoding {
    pub(crate) fn of_integers(self, signed: bool) -> Coding {
        if self.has_new_runs { Coding::New { signed } } else { Coding::Old { signed } }
    }
}

/// The range of this length that ends at `end`.
pub(crate) fn before(end: u64, length: u64) -> Result<Range<u64>> {
    end.checked_sub(length).map(|start| start..end).ok_or_else(not_orc)
}

/// A timestamp's fraction, whose low bits count its trailing zeros. Before 1970, pyarrow stores a negative one.
pub(crate) fn nanos_of(stored: i64) -> Option<i64> {
    let factor = [1, 100, 1000, 10_000, 100_000, 1_000_000, 10_000_000, 100_000_000][stored as usize & 7];
    (stored >> 3).checked_mul(factor).filter(|nanos| (-999_999_999..=999_999_999).contains(nanos))
}

fn not_orc() -> Error {
    error!(Corrupt, "not an ORC file")
}
