//! The Hilbert curve, after Skilling's "Programming the Hilbert curve" (2004). Unlike the z-order it makes no jumps,
//! so the rows of one file span less of each column.

/// Appends the point's place on the curve, in bytes that compare as the places do. It changes the point.
pub(super) fn push_place(out: &mut Vec<u8>, point: &mut [u16]) {
    let bits = || (0..u16::BITS).rev().map(|bit| 1u16 << bit);
    // Each level of the curve is a turned or mirrored copy of the one above.
    for bit in bits() {
        for axis in 0..point.len() {
            let differing = (point[0] ^ point[axis]) & (bit - 1);
            if point[axis] & bit != 0 {
                point[0] ^= bit - 1;
            } else {
                point[0] ^= differing;
                point[axis] ^= differing;
            }
        }
    }
    // Read across the axes, the bits are now the Gray code of the place.
    let mut parity = 0;
    let mut byte = 0u8;
    let mut count = 0;
    for bit in bits() {
        for value in point.iter() {
            parity ^= u8::from(value & bit != 0);
            byte = byte << 1 | parity;
            count += 1;
            out.extend((count % 8 == 0).then_some(byte));
        }
    }
}

#[test]
fn each_step_along_the_curve_leads_to_a_neighbouring_cell() {
    for axes in 1..=4 {
        let cell = |number: u32| Vec::from_iter((0..axes).map(|axis| (number >> (3 * axis) & 7) as u16));
        let mut cells = Vec::from_iter((0..8u32.pow(axes)).map(cell));
        cells.sort_by_cached_key(|cell| {
            let mut place = Vec::new();
            push_place(&mut place, &mut Vec::from_iter(cell.iter().map(|value| value << 13)));
            place
        });
        for pair in cells.windows(2) {
            assert_eq!(pair[0].iter().zip(&pair[1]).map(|(a, b)| a.abs_diff(*b)).sum::<u16>(), 1, "{pair:?}");
        }
    }
}
