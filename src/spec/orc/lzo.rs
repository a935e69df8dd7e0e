//! Expands LZO1X, which Java's ORC writer offers.

use crate::error::{Result, ensure};
use crate::spec::cursor::Cursor;

/// The distance of the copy that marks the end.
const END: usize = 1 << 14;

pub(super) fn decompress(stored: &[u8], limit: usize) -> Result<Vec<u8>> {
    let mut cursor = Cursor(stored);
    let mut out = Vec::new();
    // The meaning of a small instruction depends on the number of literals before it.
    let mut literals = 0;
    if stored.first().is_some_and(|first| *first > 17) {
        literals = usize::from(cursor.byte()?) - 17;
        out.extend_from_slice(cursor.take(literals)?);
    }
    loop {
        let code = usize::from(cursor.byte()?);
        let (length, distance, trailer) = match code {
            ..16 if literals == 0 => {
                literals = 3 + long_length(&mut cursor, code, 15)?;
                out.extend_from_slice(cursor.take(literals)?);
                continue;
            }
            ..16 => {
                let distance = (usize::from(cursor.byte()?) << 2) + (code >> 2);
                if literals < 4 { (2, distance + 1, code) } else { (3, distance + 2049, code) }
            }
            16..64 => {
                let length = 2 + long_length(&mut cursor, code, if code < 32 { 7 } else { 31 })?;
                let word = usize::from(u16::from_le_bytes(cursor.array()?));
                let distance = (word >> 2) + if code < 32 { END + ((code & 8) << 11) } else { 1 };
                if code < 32 && distance == END {
                    ensure!(cursor.0.is_empty() && out.len() <= limit, Corrupt, "damaged lzo data");
                    return Ok(out);
                }
                (length, distance, word)
            }
            _ => ((code >> 5) + 1, (usize::from(cursor.byte()?) << 3) + (code >> 2 & 7) + 1, code),
        };
        ensure!(distance <= out.len() && length <= limit.saturating_sub(out.len()), Corrupt, "damaged lzo data");
        for _ in 0..length {
            out.push(out[out.len() - distance]);
        }
        literals = trailer & 3;
        out.extend_from_slice(cursor.take(literals)?);
    }
}

/// A length that does not fit the instruction's `mask` goes on in the bytes after it.
fn long_length(cursor: &mut Cursor, code: usize, mask: usize) -> Result<usize> {
    if code & mask != 0 {
        return Ok(code & mask);
    }
    let zeros = cursor.0.iter().take_while(|byte| **byte == 0).count();
    cursor.take(zeros)?;
    Ok(mask + 255 * zeros + usize::from(cursor.byte()?))
}
