//! The block codecs that manifests and data files share.

use std::io::{Read, Write};

use crate::error::{Error, Result, ensure, error};

pub(crate) fn undecodable(codec: &str, cause: impl std::fmt::Display) -> Error {
    error!(Corrupt, "damaged {codec} data: {cause}")
}

pub(crate) fn unencodable(cause: impl std::fmt::Display) -> Error {
    error!(Internal, "compression failed: {cause}")
}

pub(crate) fn crc32(bytes: &[u8]) -> u32 {
    #[cfg(feature = "data")]
    return crc32fast::hash(bytes);
    // The metadata build has no room for that crate's 16 KB of tables.
    #[cfg(not(feature = "data"))]
    return const { crc::Crc::<u32>::new(&crc::CRC_32_ISO_HDLC) }.checksum(bytes);
}

/// Everything that a decoder yields, which may not be more than `limit` bytes.
pub(crate) fn read_limited(codec: &str, decoder: &mut dyn Read, limit: usize) -> Result<Vec<u8>> {
    const FIRST_BYTES: usize = 16 << 10;
    let mut out = Vec::new();
    loop {
        // Left to itself, the buffer would grow to twice the limit.
        let step =
            if out.len().max(FIRST_BYTES) >= limit / 2 { limit + 1 - out.len() } else { out.len().max(FIRST_BYTES) };
        out.reserve_exact(step);
        let read = decoder.take(step as u64).read_to_end(&mut out).map_err(|cause| undecodable(codec, cause))?;
        ensure!(out.len() <= limit, Corrupt, "{codec} data expands to more than {limit} bytes");
        if read < step {
            return Ok(out);
        }
    }
}

pub(crate) fn unsnappy(bytes: &[u8], limit: usize) -> Result<Vec<u8>> {
    let length = snap::raw::decompress_len(bytes).map_err(|cause| undecodable("snappy", cause))?;
    ensure!(length <= limit, Corrupt, "snappy data expands to more than {limit} bytes");
    snap::raw::Decoder::new().decompress_vec(bytes).map_err(|cause| undecodable("snappy", cause))
}

pub(crate) fn snappy(bytes: &[u8]) -> Result<Vec<u8>> {
    snap::raw::Encoder::new().compress_vec(bytes).map_err(unencodable)
}

pub(crate) fn deflate(bytes: &[u8]) -> Result<Vec<u8>> {
    let mut encoder = flate2::write::DeflateEncoder::new(Vec::new(), flate2::Compression::default());
    encoder.write_all(bytes).and_then(|()| encoder.finish()).map_err(unencodable)
}

pub(crate) fn unzstd(bytes: &[u8], limit: usize) -> Result<Vec<u8>> {
    read_limited("zstd", &mut zstd::Decoder::with_buffer(bytes).map_err(|cause| undecodable("zstd", cause))?, limit)
}
