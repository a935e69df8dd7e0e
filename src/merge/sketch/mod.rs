//! The aggregate functions whose values are serialised bitmaps and sketches.

mod hll;
mod roaring64;
#[cfg(test)]
mod tests;
mod theta;

use crate::error::Result;
use crate::spec::roaring;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Sketch {
    Roaring32,
    Roaring64,
    Hll,
    Theta,
}

impl Sketch {
    /// One step of the fold. The sides are not interchangeable: an HLL estimate depends on their order.
    pub(crate) fn union(self, accumulator: &[u8], input: &[u8]) -> Result<Vec<u8>> {
        match self {
            Self::Roaring32 => roaring::union(accumulator, input),
            Self::Roaring64 => roaring64::union(accumulator, input),
            Self::Hll => hll::union(accumulator, input),
            Self::Theta => theta::union(accumulator, input),
        }
    }
}
