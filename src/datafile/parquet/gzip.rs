//! The frame of RFC 1952 around deflate. That of `flate2` would bring the tables of `crc32fast` along.

use flate2::bufread::DeflateDecoder;

use crate::error::{Result, ensure};
use crate::spec::codec::{deflate, read_limited};
use crate::spec::crc32::crc32;
use crate::spec::cursor::Cursor;

/// The magic number and the method; then no flags, time or hints, and an unknown system.
const HEADER: [u8; 10] = [0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 255];
const HAS_HEADER_CRC: u8 = 2;
const HAS_EXTRA: u8 = 4;
const HAS_NAME: u8 = 8;
const HAS_COMMENT: u8 = 16;

pub(super) fn gzip(plain: &[u8]) -> Result<Vec<u8>> {
    Ok([&HEADER[..], &deflate(plain)?, &trailer(plain)].concat())
}

/// All the members, which may not hold more than `limit` bytes together.
pub(super) fn gunzip(stored: &[u8], limit: usize) -> Result<Vec<u8>> {
    let (mut cursor, mut plain) = (Cursor(stored), Vec::new());
    while !cursor.0.is_empty() {
        skip_header(&mut cursor)?;
        let member = read_limited("gzip", &mut DeflateDecoder::new(&mut cursor.0), limit - plain.len())?;
        ensure!(cursor.array()? == trailer(&member), Corrupt, "damaged gzip data: its checksum is wrong");
        if plain.is_empty() { plain = member } else { plain.extend(member) }
    }
    Ok(plain)
}

fn skip_header(cursor: &mut Cursor) -> Result<()> {
    let header: [u8; 10] = cursor.array()?;
    let flags = header[3];
    ensure!(header[..3] == HEADER[..3] && flags < 32, Corrupt, "damaged gzip data: it has no header");
    if flags & HAS_EXTRA != 0 {
        let length = u16::from_le_bytes(cursor.array()?);
        cursor.take(length.into())?;
    }
    for text in [HAS_NAME, HAS_COMMENT] {
        while flags & text != 0 && cursor.array()? != [0] {}
    }
    cursor.take(if flags & HAS_HEADER_CRC == 0 { 0 } else { 2 }).map(drop)
}

fn trailer(plain: &[u8]) -> [u8; 8] {
    (u64::from(crc32(plain)) | u64::from(plain.len() as u32) << 32).to_le_bytes()
}

#[cfg(test)]
mod tests {
    use std::io::{Read, Write};

    use super::*;

    #[test]
    fn frames_agree_with_flate2() {
        let plain: Vec<u8> = (0..50_000u32).flat_map(|n| (n % 700).to_le_bytes()).collect();
        let mut read = Vec::new();
        flate2::read::GzDecoder::new(&*gzip(&plain).unwrap()).read_to_end(&mut read).unwrap();
        assert_eq!(read, plain);

        let member = |bytes: &[u8]| {
            let builder = flate2::GzBuilder::new().extra([1, 0, 2]).filename("name").comment("comment");
            let mut encoder = builder.write(Vec::new(), flate2::Compression::fast());
            encoder.write_all(bytes).and_then(|()| encoder.finish()).unwrap()
        };
        let mut stored = [member(&plain[..777]), member(&[]), member(&plain[777..])].concat();
        assert_eq!(gunzip(&stored, plain.len()).unwrap(), plain);
        assert!(gunzip(&stored, plain.len() - 1).is_err());
        assert!(gunzip(&stored[..stored.len() - 1], plain.len()).is_err());
        let checksum = stored.len() - 8;
        stored[checksum] ^= 1;
        assert!(gunzip(&stored, plain.len()).is_err());
    }
}
