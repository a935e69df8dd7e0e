//! ORC stores each stream as a series of compressed chunks.

use std::borrow::Cow;

use crate::error::{Result, ensure, error};
use crate::spec::codec::{read_limited, unsnappy};

pub(crate) const HEADER_BYTES: usize = 3;
/// A chunk's header has 23 bits for its length.
const MAX_CHUNK_BYTES: u64 = 1 << 23;

/// Expands zstd up to a limit. Readers of data files share one decoder.
pub(crate) type Unzstd<'a> = &'a dyn Fn(&[u8], usize) -> Result<Vec<u8>>;

#[derive(Clone, Copy)]
pub(crate) struct Compression {
    codec: Option<Codec>,
    chunk_bytes: usize,
}

#[derive(Clone, Copy)]
enum Codec {
    Zlib,
    Snappy,
    Lzo,
    Lz4,
    Zstd,
}

impl Compression {
    pub(crate) fn new(kind: u64, chunk_bytes: u64) -> Result<Self> {
        let codec = match kind {
            0 => None,
            1..=5 => Some([Codec::Zlib, Codec::Snappy, Codec::Lzo, Codec::Lz4, Codec::Zstd][kind as usize - 1]),
            6 => return Err(error!(Unsupported, "the ORC codec brotli is not supported")),
            _ => return Err(error!(Unsupported, "ORC codec {kind} is not supported")),
        };
        let chunk_bytes = if chunk_bytes == 0 { 256 << 10 } else { chunk_bytes.min(MAX_CHUNK_BYTES) as usize };
        Ok(Self { codec, chunk_bytes })
    }

    pub(crate) fn has_chunks(self) -> bool {
        self.codec.is_some()
    }

    /// How many bytes follow this header.
    pub(crate) fn stored_length(self, header: &[u8]) -> Result<usize> {
        let length = header.iter().rfold(0, |word, byte| word << 8 | usize::from(*byte)) >> 1;
        ensure!(length <= self.chunk_bytes, Corrupt, "a chunk is larger than its file allows");
        Ok(length)
    }

    pub(crate) fn expand<'a>(self, header: &[u8], stored: &'a [u8], unzstd: Unzstd) -> Result<Cow<'a, [u8]>> {
        let (Some(codec), limit) = (self.codec.filter(|_| header[0] & 1 == 0), self.chunk_bytes) else {
            return Ok(stored.into());
        };
        let plain = match codec {
            Codec::Zlib => read_limited("zlib", &mut flate2::bufread::DeflateDecoder::new(stored), limit),
            Codec::Snappy => unsnappy(stored, limit),
            Codec::Zstd => unzstd(stored, limit),
            #[cfg(feature = "data")]
            Codec::Lzo => super::lzo::decompress(stored, limit),
            #[cfg(feature = "data")]
            Codec::Lz4 => lz4_flex::block::decompress(stored, limit)
                .map_err(|cause| crate::spec::codec::undecodable("lz4", cause)),
            #[cfg(not(feature = "data"))]
            Codec::Lzo | Codec::Lz4 => Err(error!(
                Unsupported,
                "lithify/plan does not read lzo or lz4 manifests; the full build of lithify does"
            )),
        };
        plain.map(Cow::Owned)
    }
}
