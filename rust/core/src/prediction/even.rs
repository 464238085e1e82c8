//! Bins of equal width, where arithmetic finds a risk's bin without a search.

use fearless_simd::{Simd, f64x8, prelude::*, u64x8};

use crate::column::NumberType;

/// Added to a float, it leaves the nearest whole number in the low bits.
const ROUNDER: f64 = (1u64 << 52) as f64;
/// The bit of an `f64` that is half the spacing of `f32` values.
const HALF_F32_STEP: u64 = 1 << 28;
/// The number of bins must fit in these.
const COUNT_BITS: u32 = 17;

#[derive(Clone, Copy)]
pub(crate) struct EvenBins {
    count: f64,
    /// `1 / count` in two parts. A bin's number times the first is exact, so the sum of both products is the quotient,
    /// correctly rounded, without a division.
    width: [f64; 2],
    /// An `f32` reaches a rounded edge just when the point halfway to the next `f32` reaches the unrounded one.
    nudge: u64,
}

impl EvenBins {
    /// `None` unless edge `i` of `n` is `i / n`, rounded to the type of the risks.
    pub(super) fn new(edges: &[f64], risks: NumberType) -> Option<Self> {
        let (count, narrow) = ((edges.len() - 1) as f64, risks == NumberType::F32);
        let rounded = |edge: f64| if narrow { f64::from(edge as f32) } else { edge };
        let even = (0..).zip(edges).all(|(number, &edge)| edge == rounded(f64::from(number) / count));
        let coarse = f64::from_bits(count.recip().to_bits() >> COUNT_BITS << COUNT_BITS);
        let (width, nudge) = ([coarse, (1.0 - coarse * count) / count], u64::from(narrow) * HALF_F32_STEP);
        (even && edges.len() <= 1 << COUNT_BITS).then_some(Self { count, width, nudge })
    }

    /// In the low 32 bits, the number of the last edge that each risk from 0 (not -0) to 1 reaches.
    #[inline(always)]
    pub(super) fn last_edges<S: Simd>(self, risks: f64x8<S>) -> u64x8<S> {
        let nearest = risks * self.count + ROUNDER;
        let edge = (nearest - ROUNDER) * self.width[0] + (nearest - ROUNDER) * self.width[1];
        let falls_short = f64x8::from_bits(risks.to_bits() | self.nudge).simd_lt(edge);
        falls_short.select(nearest.to_bits() - 1, nearest.to_bits())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_edge_opens_its_bin() {
        for count in (1..300).chain([1000, 4099, 65_536, 99_991, 100_000]) {
            let wide: Vec<f64> = (0..=count).map(|number| f64::from(number) / f64::from(count)).collect();
            let narrow: Vec<f64> = wide.iter().map(|&edge| f64::from(edge as f32)).collect();
            let check = |edges: &[f64], number_type, just_below: fn(f64) -> f64| {
                let bins = EvenBins::new(edges, number_type).unwrap();
                let last_edge =
                    |risk: f64| crate::simd::vectorized!(simd => bins.last_edges(f64x8::splat(simd, risk))[0]);
                for (number, &edge) in (0..).zip(edges) {
                    assert_eq!(last_edge(edge) as u32, number);
                    assert!(number == 0 || last_edge(just_below(edge)) as u32 == number - 1);
                }
            };
            check(&wide, NumberType::F64, f64::next_down);
            check(&narrow, NumberType::F32, |edge| (edge as f32).next_down().into());
        }
    }

    #[test]
    fn other_edges_are_left_to_the_search() {
        let by_multiplying: Vec<f64> = (0..=10).map(|number| f64::from(number) * 0.1).collect();
        assert!(EvenBins::new(&by_multiplying, NumberType::F64).is_none());
        assert!(EvenBins::new(&[0.0, 0.25, 0.5], NumberType::F64).is_none());
    }
}
