//! Cells for the keys of a whole distribution, such as the rows of one group.
//!
//! The keys of floats are spaced by their logarithm. That suits values of one sign, but values around zero would crowd
//! into a few cells at either end. Those are spread by their values instead, along a line through sampled quantiles.

use super::local::count_pairs;
use crate::simd::vectorized;

const SAMPLE: usize = 32;
/// Where the line bends, as places among the lowest key, the sorted sample and the highest key.
const KNOTS: [usize; 8] = [0, 2, 6, 12, 21, 27, 31, SAMPLE + 1];
/// Keeps every difference and product finite.
const LIMIT: f32 = 1e37;

/// A rising function from a key to a cell.
#[derive(Clone, Copy)]
pub(super) struct Line {
    knots: [f32; KNOTS.len()],
    slopes: [f32; KNOTS.len() - 1],
}

/// The float that has this key, roughly. A greater key never has a lower value, unless that is NaN.
#[inline(always)]
fn value(key: i64) -> f32 {
    f64::from_bits((key ^ ((key >> 63) & i64::MAX)) as u64) as f32
}

impl Line {
    /// `None` unless the keys, from `low` to `high`, are those of floats on both sides of zero.
    pub(super) fn through(keys: &[i64], low: i64, high: i64) -> Option<Self> {
        if !(value(low) < 0.0 && value(high) > 0.0) {
            return None;
        }
        let sample: [i64; SAMPLE] = std::array::from_fn(|at| keys[(2 * at + 1) * keys.len() / (2 * SAMPLE)]);
        let (mut counts, mut sorted) = (sample, [low; SAMPLE + 2]);
        vectorized!(count_pairs::<SAMPLE>(&mut counts, 0));
        sample.iter().zip(counts).for_each(|(&key, counts)| sorted[1 + counts as u32 as usize] = key);
        sorted[SAMPLE + 1] = high;
        // Ties leave gaps.
        (1..=SAMPLE).for_each(|at| sorted[at] = sorted[at].max(sorted[at - 1]));
        let knots = KNOTS.map(|at| value(sorted[at]).clamp(-LIMIT, LIMIT));
        let cells = |piece: usize| (KNOTS[piece + 1] - KNOTS[piece]) as f32 / (SAMPLE + 1) as f32 * keys.len() as f32;
        Some(Self {
            knots,
            slopes: std::array::from_fn(|piece| (cells(piece) / (knots[piece + 1] - knots[piece])).min(LIMIT)),
        })
    }

    /// Writes which of as many cells as there are keys each lies in.
    pub(super) fn cells(self, keys: &[i64], cells: &mut [u32]) {
        /// Adding this leaves a smaller number's whole part in the low bits.
        const ROUNDER: f32 = (1 << 23) as f32;
        // Comparisons, since `min` and `max` would spend instructions on NaN.
        let at_most = |value: f32, most: f32| if value < most { value } else { most };
        let at_least = |value: f32, least: f32| if value > least { value } else { least };
        let (line, last) = (self, at_most((keys.len() - 1) as f32, ROUNDER - 1.0));
        vectorized!([line, last] {
            for (cell, &key) in cells.iter_mut().zip(keys) {
                let (value, mut place) = (value(key), 0.0);
                for piece in 0..KNOTS.len() - 1 {
                    let within = at_most(at_least(value, line.knots[piece]), line.knots[piece + 1]);
                    place += (within - line.knots[piece]) * line.slopes[piece];
                }
                *cell = (at_most(place, last) + ROUNDER).to_bits() - ROUNDER.to_bits();
            }
        });
    }
}
