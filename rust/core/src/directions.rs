//! Counts of directions: did a risk move the way that biology says it should?

use std::ops::Range;

use fearless_simd::{Simd, i64x8, prelude::*};

use crate::column::{BLOCK, NO_SIGN, NumberType, Numbers, blocks};
use crate::prediction::check_probabilities;
use crate::simd::{prefetch, sum_pairs, vectorized};
use crate::{Result, parallel};

/// A table of counterfactual tests. A row is tested if its expectation is neither 0 nor missing and it is not skipped.
pub struct Directions<'a> {
    pub expected: &'a Numbers,
    pub observed: &'a Numbers,
    pub skip: Option<&'a Numbers>,
}

#[repr(C, align(64))]
struct Buffers {
    floats: [[f64; BLOCK]; 2],
    signs: [[i8; BLOCK]; 2],
}

#[inline(always)]
fn is_tested(expected: i8) -> bool {
    expected & !NO_SIGN != 0
}

#[inline(always)]
fn is_correct(expected: i8, observed: i8) -> bool {
    is_tested(expected) & (expected == observed)
}

/// The rows tested and correct in a whole block of 64-bit integers, which take longer to narrow than to read.
#[inline(always)]
fn count_in_place<S: Simd>(simd: S, expected: &[[u8; 8]], observed: &[[u8; 8]]) -> [u64; 2] {
    const ROWS_AHEAD: usize = 128;
    let (zero, one) = (i64x8::splat(simd, 0), i64x8::splat(simd, 1));
    let (mut untested, mut correct) = (zero, zero);
    for groups in expected.as_chunks::<8>().0.iter().zip(observed.as_chunks::<8>().0) {
        prefetch(groups.0.as_ptr().wrapping_add(ROWS_AHEAD));
        prefetch(groups.1.as_ptr().wrapping_add(ROWS_AHEAD));
        let expected = i64x8::simd_from(simd, bytemuck::cast::<_, [i64; 8]>(*groups.0));
        let observed = i64x8::simd_from(simd, bytemuck::cast::<_, [i64; 8]>(*groups.1));
        let (rise, fall) = (expected.simd_gt(zero) & observed.simd_gt(zero), (expected & observed).simd_lt(zero));
        untested += expected.simd_eq(zero).select(one, zero);
        correct += (rise | fall).select(one, zero);
    }
    let total = |lanes: i64x8<S>| <[i64; 8]>::from(lanes).iter().sum::<i64>() as u64;
    [expected.len() as u64 - total(untested), total(correct)]
}

/// Adds up what `job` makes of each block, in an order that does not depend on the threads.
fn sum_blocks<T, const N: usize>(
    len: usize,
    job: impl Fn(Range<usize>, &mut Buffers) -> Result<[T; N]> + Sync,
) -> Result<[T; N]>
where
    T: Copy + Default + Send + std::ops::Add<Output = T>,
{
    let add = |all: [T; N], part: Result<[T; N]>| part.map(|part| std::array::from_fn(|i| all[i] + part[i]));
    let parts = parallel::map(parallel::spans(len, 0), len, |span| {
        let mut buffers = Buffers { floats: [[0.0; BLOCK]; 2], signs: [[0; BLOCK]; 2] };
        blocks(span).map(|rows| job(rows, &mut buffers)).try_fold([T::default(); N], add)
    });
    parts.into_iter().try_fold([T::default(); N], add)
}

impl Directions<'_> {
    fn len(&self) -> Result<usize> {
        self.skip.map(|skip| self.expected.len_with(skip)).transpose()?;
        self.expected.len_with(self.observed)
    }

    /// The signs of a block of expectations, with 0 for skipped rows, and of observations.
    fn read<'b>(&self, rows: Range<usize>, [first, second]: &'b mut [[i8; BLOCK]; 2]) -> (&'b [i8], &'b [i8]) {
        let expected = self.expected.signs(rows.clone(), first);
        if let Some(skip) = self.skip {
            let skipped = skip.signs(rows.clone(), second);
            vectorized!(expected.iter_mut().zip(skipped).for_each(|(e, skip)| *e = if *skip == 1 { 0 } else { *e }));
        }
        (expected, self.observed.signs(rows, second))
    }

    /// The rows tested and the rows correct.
    pub fn counts(&self) -> Result<[u64; 2]> {
        sum_blocks(self.len()?, |rows, buffers| {
            let stored =
                |column| Numbers::stored(column, rows.clone(), NumberType::I64).filter(|_| rows.len() == BLOCK);
            if let (Some(expected), Some(observed), None) = (stored(self.expected), stored(self.observed), self.skip) {
                return Ok(vectorized!(simd => count_in_place(simd, expected, observed)));
            }
            let (expected, observed) = self.read(rows.clone(), &mut buffers.signs);
            let is_unobserved = |(&expected, &observed): (&i8, &i8)| is_tested(expected) & (observed == NO_SIGN);
            let (tested, correct, unobserved) = vectorized!({
                let (mut tested, mut correct, mut unobserved) = (0u16, 0u16, false);
                for pair @ (&expected, &observed) in expected.iter().zip(observed) {
                    tested += u16::from(is_tested(expected));
                    correct += u16::from(is_correct(expected, observed));
                    unobserved |= is_unobserved(pair);
                }
                (tested, correct, unobserved)
            });
            if unobserved {
                let row = rows.start + expected.iter().zip(observed).position(is_unobserved).unwrap_or(0);
                let remedy = "Fill it in, or set that row's expected direction to 0.";
                return Err(self.observed.bad_value(row, "needs a value in every tested row", remedy));
            }
            Ok([tested, correct].map(u64::from))
        })
    }

    /// The weight |effect| × severity of the tested rows and of the correct ones. An absent factor is 1.
    /// Both are NaN if a tested row has a factor that is not finite, or a negative severity.
    pub fn weights(&self, effect: Option<&Numbers>, severity: Option<&Numbers>) -> Result<[f64; 2]> {
        for factor in effect.iter().chain(&severity) {
            self.expected.len_with(factor)?;
        }
        sum_blocks(self.len()?, |rows, Buffers { floats: [spare, _], signs }| {
            let (expected, observed) = self.read(rows.clone(), signs);
            let weights = &mut [1.0; BLOCK][..rows.len()];
            for (factor, signed) in [(effect, true), (severity, false)] {
                let Some(factor) = factor else { continue };
                for (weight, value) in weights.iter_mut().zip(factor.floats(rows.clone(), spare)) {
                    *weight *= if value.is_finite() && (signed || *value >= 0.0) { value.abs() } else { f64::NAN };
                }
            }
            let tested =
                sum_pairs(expected, weights, |expected, weight| if is_tested(expected) { weight } else { 0.0 });
            for (weight, (&expected, &observed)) in weights.iter_mut().zip(expected.iter().zip(observed)) {
                *weight = if is_correct(expected, observed) { *weight } else { 0.0 };
            }
            Ok([tested, sum_pairs(weights, expected, |weight, _| weight)])
        })
    }
}

/// How many samples' risks rose by more than `tolerance`, fell by more, and did neither.
pub fn change_counts(before: &Numbers, after: &Numbers, tolerance: f64) -> Result<[u64; 3]> {
    sum_blocks(before.len_with(after)?, |rows, Buffers { floats: [first, second], .. }| {
        let (old, new) = (before.floats(rows.clone(), first), after.floats(rows.clone(), second));
        for (risks, values) in [(before, &*old), (after, &*new)] {
            check_probabilities(risks, rows.start, values)?;
            if let Some(at) = values.iter().position(|value| value.is_nan()) {
                return Err(risks.bad_value(
                    rows.start + at,
                    "needs a value for every sample",
                    "Check the model's input.",
                ));
            }
        }
        let [rose, fell] = vectorized!(old.iter().zip(&*new).fold([0, 0], |[rose, fell], (old, new)| {
            [rose + u64::from(new - old > tolerance), fell + u64::from(old - new > tolerance)]
        }));
        Ok([rose, fell, rows.len() as u64 - rose - fell])
    })
}
