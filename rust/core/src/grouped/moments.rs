//! Sums over the groups, in fixed point, so that neither their order nor batches and threads change a bit.

use crate::simd::vectorized;

/// Adding this to a number between -1 and 1 leaves it in the low bits as a multiple of 2^-50.
const ROUNDER: f64 = 6.0;
/// The most terms whose sum fits in 64 bits.
const TERMS: usize = 4096;

/// How many values are defined, their sum and the sum of their squares, in units of 2^-50.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Moments {
    pub n: i64,
    pub sum: i128,
    pub squares: i128,
}

#[inline(always)]
fn terms(value: f64) -> [i64; 3] {
    let fixed = |value: f64| (value + ROUNDER).to_bits() as i64 - ROUNDER.to_bits() as i64;
    let defined = if value.is_nan() { 0.0 } else { value };
    [i64::from(!value.is_nan()), fixed(defined), fixed(defined * defined)]
}

impl Moments {
    pub const FRACTION_BITS: u32 = 50;

    #[inline(always)]
    fn add_terms(&mut self, [n, sum, squares]: [i64; 3]) {
        self.merge(Self { n, sum: sum.into(), squares: squares.into() });
    }

    /// Adds one value between -1 and 1, unless it is NaN.
    #[inline(always)]
    pub(super) fn add(&mut self, value: f64) {
        self.add_terms(terms(value));
    }

    /// Adds `first - second` for each place.
    pub(super) fn add_differences(&mut self, first: &[f64], second: &[f64]) {
        vectorized!(self.add_each(first, second));
    }

    #[inline(always)]
    fn add_each(&mut self, first: &[f64], second: &[f64]) {
        for (first, second) in first.chunks(TERMS).zip(second.chunks(TERMS)) {
            let (mut n, mut sum, mut squares) = (0, 0, 0);
            for (first, second) in first.iter().zip(second) {
                let terms = terms(first - second);
                (n, sum, squares) = (n + terms[0], sum + terms[1], squares + terms[2]);
            }
            self.add_terms([n, sum, squares]);
        }
    }

    #[inline(always)]
    pub(super) fn merge(&mut self, other: Self) {
        (self.n, self.sum, self.squares) = (self.n + other.n, self.sum + other.sum, self.squares + other.squares);
    }
}

/// Adds the differences between each two of the lines to every `step`th entry of `sums`.
pub(super) fn add_all_differences(lines: &[f64], length: usize, sums: &mut [Moments], step: usize) {
    vectorized!({
        let (n_lines, mut at) = (lines.len() / length, 0);
        for first in 0..n_lines {
            for second in first + 1..n_lines {
                sums[at].add_each(&lines[first * length..][..length], &lines[second * length..]);
                at += step;
            }
        }
    });
}
