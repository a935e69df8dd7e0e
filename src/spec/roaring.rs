//! Roaring bitmaps of 32-bit values, in the portable format that Paimon stores.

use roaring::RoaringBitmap;

use crate::error::{Result, error};

pub(crate) fn read(bytes: &[u8]) -> Result<RoaringBitmap> {
    RoaringBitmap::deserialize_from(bytes).map_err(|cause| error!(Corrupt, "not a 32-bit Roaring bitmap: {cause}"))
}

/// Like Java, it stores each container in its smallest form.
pub(crate) fn write(mut bitmap: RoaringBitmap) -> Vec<u8> {
    bitmap.optimize();
    let mut bytes = Vec::with_capacity(bitmap.serialized_size());
    bitmap.serialize_into(&mut bytes).expect("writing to a vector cannot fail");
    bytes
}

/// The union of two stored bitmaps.
pub(crate) fn union(left: &[u8], right: &[u8]) -> Result<Vec<u8>> {
    Ok(write(&read(left)? | &read(right)?))
}

/// The stored bitmap of these values.
pub(crate) fn of_values(values: &[u32]) -> Vec<u8> {
    write(values.iter().collect())
}
