//! What a reader keeps of the footers of a file and of its stripes.

use std::ops::Range;
use std::rc::Rc;

use super::AssumedZone;
use super::protobuf::Message;
use super::stream::{Compression, Stream};
use crate::collections::Map;
use crate::datafile::window::{Source, Window};
use crate::error::{Error, Result, ensure, error};
use crate::spec::cursor::to_size;

pub(super) const PRESENT: u64 = 0;
pub(super) const DATA: u64 = 1;
pub(super) const LENGTH: u64 = 2;
pub(super) const DICTIONARY_DATA: u64 = 3;
pub(super) const SECONDARY: u64 = 5;

pub(super) struct Footer {
    pub(super) stripes: Vec<StripeInfo>,
    /// The type of each column, by its number. The root is the first.
    types: Vec<StoredType>,
    compression: Compression,
    /// Whether days before October 1582 are Gregorian too. Java's are not, by default.
    pub(super) is_proleptic: bool,
}

pub(super) struct StripeInfo {
    pub(super) rows: u64,
    start: u64,
    footer: Range<u64>,
}

pub(super) struct StoredType {
    pub(super) category: u64,
    pub(super) children: Vec<u64>,
    pub(super) names: Vec<Vec<u8>>,
}

pub(super) struct Stripe<'a> {
    pub(super) source: &'a Rc<Source>,
    pub(super) file: &'a Footer,
    /// It is empty if the file names no zone.
    pub(super) writer_zone: String,
    pub(super) assumed_zone: &'a AssumedZone,
    pub(super) has_legacy_instants: bool,
    /// Each stream's range in the file, by its column and kind.
    streams: Map<(u64, u64), Range<u64>>,
    encodings: Vec<Encoding>,
}

#[derive(Clone, Copy)]
pub(super) struct Encoding {
    pub(super) has_new_runs: bool,
    pub(super) dictionary_entries: Option<usize>,
}

impl Footer {
    pub(super) async fn read(source: &Rc<Source>) -> Result<Self> {
        let before = |end: u64, length: u64| end.checked_sub(length).map(|start| start..end).ok_or_else(not_orc);
        let length = Window::new(source, before(source.size, 1)?, 1)?.take(1).await?[0];
        let postscript_range = before(source.size - 1, length.into())?;
        let bytes = Window::new(source, postscript_range.clone(), length.into())?.take(length.into()).await?;
        let postscript = Message::parse(&bytes).map_err(|_| not_orc())?;
        if postscript.strings(8000).next() != Some(b"ORC") {
            return Err(not_orc());
        }
        let version = postscript.numbers(4)?;
        ensure!(matches!(version[..], [] | [0, ..]), Unsupported, "ORC version {version:?} is not supported");
        let compression = Compression::new(postscript.number(2), postscript.number(3))?;
        let bytes =
            Stream::read_all(source, compression, before(postscript_range.start, postscript.number(1))?).await?;
        let footer = Message::parse(&bytes)?;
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
            is_proleptic: footer.number(11) == 2,
        })
    }
}

impl<'a> Stripe<'a> {
    pub(super) async fn read(
        source: &'a Rc<Source>,
        file: &'a Footer,
        info: &StripeInfo,
        assumed_zone: &'a AssumedZone,
        has_legacy_instants: bool,
    ) -> Result<Self> {
        let bytes = Stream::read_all(source, file.compression, info.footer.clone()).await?;
        let footer = Message::parse(&bytes)?;
        let mut streams = Map::default();
        let mut start = info.start;
        for stream in footer.messages(1)? {
            let end = start.saturating_add(stream.number(3));
            if stream.number(1) <= SECONDARY {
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
        Ok(Self { source, file, writer_zone, assumed_zone, has_legacy_instants, streams, encodings })
    }

    pub(super) fn column(&self, column: u64) -> Result<(&'a StoredType, Encoding)> {
        let found = to_size(column).ok().and_then(|at| self.file.types.get(at).zip(self.encodings.get(at).copied()));
        found.ok_or_else(|| error!(Corrupt, "its footer names a column that it lacks"))
    }

    pub(super) fn has_stream(&self, column: u64, kind: u64) -> bool {
        self.streams.contains_key(&(column, kind))
    }

    /// Writers may leave out a stream that is empty.
    pub(super) fn stream(&self, column: u64, kind: u64) -> Result<Stream> {
        let window_bytes = (self.source.context.bytes_per_file / self.streams.len().max(1)).max(4 << 10);
        let range = self.streams.get(&(column, kind)).cloned().unwrap_or_default();
        Stream::new(self.source, self.file.compression, range, window_bytes)
    }
}

fn not_orc() -> Error {
    error!(Corrupt, "not an ORC file")
}
