//! Checking outcomes and risks in the same loop that adds them up, for the kernels that run at the speed of memory.

use std::ops::Range;

use fearless_simd::{Simd, f64x8, prelude::*, u64x8};

use super::Sample;
use super::binner::Block;
use crate::Result;
use crate::column::{BLOCK, NumberType, Numbers, label};
use crate::simd::{prefetch, vectorized};

pub(super) const LANES: usize = 8;
const GROUPS: usize = BLOCK / LANES;
const ONE: u64 = 1f64.to_bits();
static NO_WEIGHTS: [f64; BLOCK] = [1.0; BLOCK];

/// A group of rows. One that lacks a value has a weight of 0, and any valid outcome and risk.
#[derive(Clone, Copy)]
pub(super) struct Group<S: Simd> {
    pub(super) risks: f64x8<S>,
    pub(super) outcomes: f64x8<S>,
    pub(super) weights: f64x8<S>,
}

pub(super) trait Adder<const N: usize> {
    /// Takes the group at this place in its block, and returns any terms that are to be summed over the block.
    fn add<S: Simd>(&mut self, at: usize, group: Group<S>) -> [f64x8<S>; N];

    /// Drops what it took of the last block.
    fn forget(&mut self) {}
}

pub(super) struct Added<const N: usize> {
    pub(super) sums: [f64; N],
    /// Those that have both an outcome and a risk.
    pub(super) rows: usize,
    pub(super) weight: f64,
}

/// Gives `adder` a whole block. `None` if a value is wrong: a [`Binner`](super::binner::Binner) will then say what is
/// wrong, or read a risk of -0. `complete` says that no row has lacked a value so far, which allows a shorter loop.
pub(super) fn add_block<const N: usize>(
    sample: &Sample,
    rows: Range<usize>,
    spare: &mut Block,
    complete: &mut bool,
    adder: &mut impl Adder<N>,
) -> Result<Option<Added<N>>> {
    let ahead = [&sample.scores, &sample.outcomes, sample.weights.as_ref().unwrap_or(&sample.scores)]
        .map(|column| Ahead::of(column, rows.start));
    let risks = (sample.scores.stored(rows.clone(), NumberType::F64))
        .unwrap_or_else(|| bytemuck::cast_slice(sample.scores.floats(rows.clone(), &mut spare.risks)));
    let weights = match sample.weights {
        Some(_) => &*sample.weights(rows.clone(), &mut spare.weights, |at| sample.has_values(rows.start + at))?,
        None => &NO_WEIGHTS,
    };
    let (outcomes, highest) = if let Some(stored) = sample.outcomes.stored(rows.clone(), NumberType::I64) {
        (stored, label::POSITIVE)
    } else {
        let ((codes, _), wide) = (sample.outcomes.labels(rows, &mut spare.outcomes)?, &mut spare.keys);
        vectorized!(wide.iter_mut().zip(codes).for_each(|(wide, &code)| *wide = code.into()));
        (bytemuck::cast_slice(wide), label::MISSING)
    };
    let columns = [risks, outcomes, bytemuck::cast_slice(weights)];
    if *complete && sample.weights.is_none() {
        if let Some(added) = vectorized!(simd => scan::<_, N, true>(simd, adder, columns, label::POSITIVE, ahead)) {
            return Ok(Some(added));
        }
        *complete = false;
    }
    Ok(vectorized!(simd => scan::<_, N, false>(simd, adder, columns, highest, ahead)))
}

/// Where a later block of a column is stored. It is asked for a little at a time, so that memory and sums overlap.
#[derive(Clone, Copy)]
struct Ahead {
    address: *const u8,
    stride: isize,
}

impl Ahead {
    fn of(column: &Numbers, row: usize) -> Self {
        let (address, stride) = column.address(row);
        Self { address: address.wrapping_offset(stride.wrapping_mul(3 * BLOCK as isize / 2)), stride }
    }

    #[inline(always)]
    fn fetch(self, row: usize) {
        prefetch(self.address.wrapping_offset(self.stride.wrapping_mul(row as isize)));
    }
}

/// The columns are the bytes of the risks, the outcomes and the weights. No outcome may be above `highest`.
/// If `PLAIN`, the weights are 1 and a missing risk counts as wrong.
#[inline(always)]
fn scan<S: Simd, const N: usize, const PLAIN: bool>(
    simd: S,
    adder: &mut impl Adder<N>,
    columns: [&[[u8; 8]]; 3],
    highest: u8,
    ahead: [Ahead; 3],
) -> Option<Added<N>> {
    let [risks, outcomes, weights] = columns.map(|column| &column.as_chunks::<LANES>().0[..GROUPS]);
    let (zero, one) = (f64x8::splat(simd, 0.0), f64x8::splat(simd, 1.0));
    let (most_risk, most_outcome) = (u64x8::splat(simd, ONE), u64x8::splat(simd, highest.into()));
    let (mut sums, mut rows, mut weight, mut wrong) = ([zero; N], zero, zero, zero.to_bits());
    for at in 0..GROUPS {
        ahead[0].fetch(at * LANES);
        // Risks are often one column of two.
        ahead[0].fetch(at * LANES + LANES / 2);
        ahead[1].fetch(at * LANES);
        let risks = f64x8::simd_from(simd, bytemuck::cast::<_, [f64; LANES]>(risks[at]));
        let outcomes = u64x8::simd_from(simd, bytemuck::cast::<_, [u64; LANES]>(outcomes[at]));
        let mut group = Group { risks, outcomes: outcomes.simd_eq(1).select(one, zero), weights: one };
        if !PLAIN {
            ahead[2].fetch(at * LANES);
            let weights = f64x8::simd_from(simd, bytemuck::cast::<_, [f64; LANES]>(weights[at]));
            let lacks = risks.is_nan() | outcomes.simd_eq(u64::from(label::MISSING));
            (group.risks, group.weights) = (risks.is_nan().select(zero, risks), lacks.select(zero, weights));
            (rows, weight) = (rows + lacks.select(zero, one), weight + group.weights);
        }
        // Between 0 and 1 the bits of floats are in order, so for any other value a top bit is set here.
        wrong |= group.risks.to_bits() | (most_risk - group.risks.to_bits()) | outcomes | (most_outcome - outcomes);
        let terms = adder.add(at, group);
        for (sum, term) in sums.iter_mut().zip(terms) {
            *sum += term;
        }
    }
    if wrong.to_array().iter().fold(0, |all, lane| all | lane) >> 63 != 0 {
        adder.forget();
        return None;
    }
    let (rows, weight) = if PLAIN { (BLOCK, BLOCK as f64) } else { (total(rows) as usize, total(weight)) };
    let mut added = Added { sums: [0.0; N], rows, weight };
    for (sum, lanes) in added.sums.iter_mut().zip(sums) {
        *sum = total(lanes);
    }
    Some(added)
}

/// In one order at every SIMD level.
#[inline(always)]
fn total<S: Simd>(lanes: f64x8<S>) -> f64 {
    let lanes = lanes.to_array();
    ((lanes[0] + lanes[4]) + (lanes[2] + lanes[6])) + ((lanes[1] + lanes[5]) + (lanes[3] + lanes[7]))
}
