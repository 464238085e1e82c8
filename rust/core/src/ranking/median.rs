//! The medians of sixteen lists of ranks at once, for callers that need very many.

use fearless_simd::{Simd, prelude::*, u16x32, u32x16};

pub(crate) const LANES: usize = 16;
/// Stands in a lane for a value that is not there.
pub(crate) const ABSENT: u32 = u32::MAX;

/// One value for each of the lists that are worked on together.
pub(crate) type Lanes = [u32; LANES];

#[inline(always)]
fn below<S: Simd>(simd: S, values: &[Lanes], bounds: u32x16<S>) -> u32x16<S> {
    let (one, (groups, rest)) = (u32x16::splat(simd, 1), values.as_chunks::<4>());
    // Several counts, so that none waits for the one before.
    let mut counts = [u32x16::splat(simd, 0); 4];
    for group in groups {
        for (count, &values) in counts.iter_mut().zip(group) {
            *count = u32x16::simd_from(simd, values).simd_lt(bounds).select(*count + one, *count);
        }
    }
    let mut count = (counts[0] + counts[1]) + (counts[2] + counts[3]);
    for &values in rest {
        count = u32x16::simd_from(simd, values).simd_lt(bounds).select(count + one, count);
    }
    count
}

/// As [`below`], for values and bounds of 16 bits, of which each lane of `pairs` holds two.
#[inline(always)]
fn pairs_below<S: Simd>(simd: S, pairs: &[Lanes], bounds: u32x16<S>) -> u32x16<S> {
    let (bounds, one): (u16x32<S>, _) = ((bounds | bounds << 16).bitcast(), u16x32::splat(simd, 1));
    let mut counts = [u16x32::splat(simd, 0); 4];
    for group in pairs.as_chunks::<4>().0 {
        for (count, &pairs) in counts.iter_mut().zip(group) {
            let pairs: u16x32<S> = u32x16::simd_from(simd, pairs).bitcast();
            *count = pairs.simd_lt(bounds).select(*count + one, *count);
        }
    }
    let both: u32x16<S> = ((counts[0] + counts[1]) + (counts[2] + counts[3])).bitcast();
    (both & 0xffff) + (both >> 16)
}

/// How many values of each lane are below that lane's bound.
#[inline(always)]
pub(crate) fn count_below<S: Simd>(simd: S, values: &[Lanes], bounds: Lanes) -> Lanes {
    below(simd, values, bounds.simd_into(simd)).into()
}

/// The sum of each lane's values.
#[inline(always)]
pub(crate) fn sums<S: Simd>(simd: S, values: &[Lanes]) -> [u64; LANES] {
    let (zero, mut sums) = (u32x16::splat(simd, 0), [0; LANES]);
    // The halves of so many values cannot overflow.
    for values in values.chunks(1 << 16) {
        let (mut low, mut high) = (zero, zero);
        for &values in values {
            let values = u32x16::simd_from(simd, values);
            let values = values.simd_eq(ABSENT).select(zero, values);
            (low, high) = (low + (values & 0xffff), high + (values >> 16));
        }
        let (low, high): (Lanes, Lanes) = (low.into(), high.into());
        (0..LANES).for_each(|lane| sums[lane] += u64::from(low[lane]) + (u64::from(high[lane]) << 16));
    }
    sums
}

/// For each lane, the sum of its two middle values (twice the middle one if it has an odd number).
///
/// Lane `i` has `counts[i]` values, none above `limit`. The answer is fixed one bit at a time by counting the values
/// below it. That is more comparisons than selection makes, but they run sixteen at a time and never branch.
#[inline(always)]
pub(crate) fn middle_sums<S: Simd>(simd: S, values: &[Lanes], counts: Lanes, limit: u32) -> [u64; LANES] {
    let (counts, zero) = (u32x16::simd_from(simd, counts), u32x16::splat(simd, 0));
    let (half, mut upper, mut lower) = (counts >> 1, zero, zero);
    // The ranks of one genome fit in 16 bits, which halves the comparisons.
    let narrow = limit < 0xffff && (16..0xffff).contains(&values.len());
    let mut pairs = if narrow { vec![[ABSENT; LANES]; 4 * values.len().div_ceil(8)] } else { Vec::new() };
    for (pair, two) in pairs.iter_mut().zip(values.chunks(2)) {
        let (low, high) =
            (u32x16::simd_from(simd, two[0]), u32x16::simd_from(simd, *two.get(1).unwrap_or(&[ABSENT; LANES])));
        *pair = (low & 0xffff | high << 16).into();
    }
    for bit in (0..u32::BITS - limit.leading_zeros()).rev() {
        let trial = upper | 1 << bit;
        let n_below = if narrow { pairs_below(simd, &pairs, trial) } else { below(simd, values, trial) };
        upper = n_below.simd_le(half).select(trial, upper);
    }
    for &values in values {
        let values = u32x16::simd_from(simd, values);
        lower = values.simd_lt(upper).select(lower.max(values), lower);
    }
    let n_below = below(simd, values, upper);
    let (lower, upper): (Lanes, Lanes) =
        ((n_below + n_below).simd_eq(counts).select(lower, upper).into(), upper.into());
    let mut sums = [0; LANES];
    for lane in 0..LANES {
        sums[lane] = u64::from(lower[lane]) + u64::from(upper[lane]);
    }
    sums
}
