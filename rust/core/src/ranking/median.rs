//! The medians of sixteen lists of ranks at once, for callers that need very many.

use fearless_simd::{Simd, prelude::*, u32x16};

pub(crate) const LANES: usize = 16;
/// Stands in a lane for a value that is not there.
pub(crate) const ABSENT: u32 = u32::MAX;

/// One value for each of the lists that are worked on together.
pub(crate) type Lanes = [u32; LANES];

/// How many values of each lane are below that lane's bound.
#[inline(always)]
pub(crate) fn count_below<S: Simd>(simd: S, values: &[Lanes], bounds: Lanes) -> Lanes {
    let (bounds, zero, one): (u32x16<S>, _, _) =
        (bounds.simd_into(simd), u32x16::splat(simd, 0), u32x16::splat(simd, 1));
    let add =
        |count: u32x16<S>, &values: &Lanes| u32x16::simd_from(simd, values).simd_lt(bounds).select(count + one, count);
    let (pairs, rest) = values.as_chunks::<2>();
    let (mut first, mut second) = (rest.iter().fold(zero, add), zero);
    for [a, b] in pairs {
        (first, second) = (add(first, a), add(second, b));
    }
    (first + second).into()
}

/// For each lane, the sum of its two middle values (twice the middle one if it has an odd number).
///
/// Lane `i` has `counts[i]` values, none above `limit`. The answer is fixed one bit at a time by counting the values
/// below it. That is more comparisons than selection makes, but they run sixteen at a time and never branch.
#[inline(always)]
pub(crate) fn middle_sums<S: Simd>(simd: S, values: &[Lanes], counts: Lanes, limit: u32) -> [u64; LANES] {
    let mut upper = [0; LANES];
    for bit in (0..u32::BITS - limit.leading_zeros()).rev() {
        let below = count_below(simd, values, upper.map(|upper| upper | 1 << bit));
        for lane in 0..LANES {
            upper[lane] |= u32::from(below[lane] <= counts[lane] / 2) << bit;
        }
    }
    let (below, bounds, mut lower) =
        (count_below(simd, values, upper), u32x16::simd_from(simd, upper), u32x16::splat(simd, 0));
    for &values in values {
        let values = u32x16::simd_from(simd, values);
        lower = values.simd_lt(bounds).select(lower.max(values), lower);
    }
    let lower: Lanes = lower.into();
    std::array::from_fn(|lane| {
        u64::from(upper[lane]) + u64::from(if 2 * below[lane] == counts[lane] { lower[lane] } else { upper[lane] })
    })
}
