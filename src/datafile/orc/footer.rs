//! Fetches the footers of a file and of its stripes.

use std::rc::Rc;

use super::AssumedZone;
use super::stream::Stream;
use crate::datafile::window::{Source, Window};
use crate::error::Result;
use crate::spec::orc::structure::{Encoding, Footer, Postscript, StoredType, StripeFooter, StripeInfo, before};

pub(super) struct Stripe<'a> {
    pub(super) source: &'a Rc<Source>,
    pub(super) file: &'a Footer,
    pub(super) own: StripeFooter,
    pub(super) assumed_zone: &'a AssumedZone,
    pub(super) has_legacy_instants: bool,
}

pub(super) async fn read_footer(source: &Rc<Source>) -> Result<Footer> {
    let length = Window::new(source, before(source.size, 1)?, 1)?.take(1).await?[0];
    let range = before(source.size - 1, length.into())?;
    let bytes = Window::new(source, range.clone(), length.into())?.take(length.into()).await?;
    let Postscript { compression, footer_bytes } = Postscript::parse(&bytes)?;
    Footer::parse(&Stream::read_all(source, compression, before(range.start, footer_bytes)?).await?, compression)
}

impl<'a> Stripe<'a> {
    pub(super) async fn read(
        source: &'a Rc<Source>,
        file: &'a Footer,
        info: &StripeInfo,
        assumed_zone: &'a AssumedZone,
        has_legacy_instants: bool,
    ) -> Result<Self> {
        let own = StripeFooter::parse(&Stream::read_all(source, file.compression, info.footer.clone()).await?, info)?;
        Ok(Self { source, file, own, assumed_zone, has_legacy_instants })
    }

    pub(super) fn column(&self, column: u64) -> Result<(&'a StoredType, Encoding)> {
        self.own.column(self.file, column)
    }

    pub(super) fn has_stream(&self, column: u64, kind: u64) -> bool {
        self.own.streams.contains_key(&(column, kind))
    }

    /// Writers may leave out a stream that is empty.
    pub(super) fn stream(&self, column: u64, kind: u64) -> Result<Stream> {
        let window_bytes = (self.source.context.bytes_per_file / self.own.streams.len().max(1)).max(4 << 10);
        let range = self.own.streams.get(&(column, kind)).cloned().unwrap_or_default();
        Stream::new(self.source, self.file.compression, range, window_bytes)
    }
}
