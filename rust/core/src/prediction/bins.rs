//! Sums over bins of predicted risk, from which calibration error, the Brier score and net benefit all follow.

use std::ops::{Mul, Sub};

use fearless_simd::{Simd, f64x8};

use super::Sample;
use super::binner::{Binner, Block};
use super::fused::{Adder, Group, add_block};
use crate::column::{BLOCK, blocks};
use crate::simd::{sum_pairs, vectorized};
use crate::{Result, memory, parallel};

/// Without weights, rows and events share one float: each row adds 1, and each event this much more.
const EVENT: f64 = (1u64 << 26) as f64;
/// Interleaved copies of the sums, so that a run of rows in one bin does not wait for each addition in turn.
const COPIES: usize = 4;

/// Sums that add across batches. All but `rows` are weighted.
#[derive(Clone, Debug, Default)]
pub struct BinSums {
    pub rows: Vec<u64>,
    pub weight: Vec<f64>,
    pub events: Vec<f64>,
    pub risk: Vec<f64>,
    pub squared_error: f64,
}

/// The sums over the rows that have both an outcome and a risk. Every value is checked on the way.
pub fn bin_sums(sample: &Sample, edges: &[f64]) -> Result<BinSums> {
    if sample.weights.is_some() {
        let terms = |risk: f64, outcome: f64, weight: f64| [1.0, weight, weight * outcome, weight * risk];
        return sum_terms(sample, edges, terms, |sums| sums);
    }
    let unpack = |[tally, risk]: [f64; 2]| {
        let (rows, events) = ((tally as u64 % EVENT as u64) as f64, (tally as u64 / EVENT as u64) as f64);
        [rows, rows, events, risk]
    };
    sum_terms(sample, edges, |risk, outcome, _| [1.0 + EVENT * outcome, risk], unpack)
}

/// `unpack` turns the sums of a bin's `terms` into its rows, weight, events and risk.
fn sum_terms<const N: usize>(
    sample: &Sample,
    edges: &[f64],
    terms: impl Fn(f64, f64, f64) -> [f64; N] + Copy + Sync,
    unpack: impl Fn([f64; N]) -> [f64; 4] + Sync,
) -> Result<BinSums> {
    let (binner, len) = (Binner::of(sample, edges)?, sample.scores.len());
    let n_bins = binner.n_bins;
    let parts = parallel::map(parallel::spans(len, n_bins * COPIES), len, |span| {
        let (mut sums, mut squared_error) = (memory::filled([[0.0; N]; COPIES], n_bins + 1), 0.0);
        let (mut block, mut of_rows, mut errors) = (Block::default(), [[0.0; N]; BLOCK], [0.0; BLOCK]);
        let (mut in_one_bin, mut complete) = ([0.0; 4], true);
        block.weights.fill(1.0);
        for rows in blocks(span) {
            let len = rows.len();
            if edges == [0.0, 1.0]
                && len == BLOCK
                && let Some(added) = add_block(sample, rows.clone(), &mut block, &mut complete, &mut OneBin)?
            {
                let [events, risk, error] = added.sums;
                in_one_bin = plus(in_one_bin, [added.rows as f64, added.weight, events, risk]);
                squared_error += error;
                continue;
            }
            binner.read(rows, &mut block)?;
            squared_error += vectorized!([terms] {
                for at in 0..len {
                    let (risk, outcome, weight) = (block.risks[at], f64::from(block.outcomes[at]), block.weights[at]);
                    (of_rows[at], errors[at]) = (terms(risk, outcome, weight), squared(risk, outcome, weight));
                }
                add_terms(&mut sums, &block.bins[..len], &of_rows[..len]);
                sum_pairs(&errors[..len], &errors, |error, _| error)
            });
        }
        let of_bin = |copies: &[[f64; N]; COPIES]| copies.map(&unpack).into_iter().fold([0.0; 4], plus);
        let mut sums = memory::collected(sums[..n_bins].iter().map(of_bin));
        sums[0] = plus(sums[0], in_one_bin);
        Ok((sums, squared_error))
    });
    let (mut all, mut squared_error) = (vec![[0.0; 4]; n_bins], 0.0);
    for part in parts {
        let (sums, error) = part?;
        all.iter_mut().zip(sums).for_each(|(all, more)| *all = plus(*all, more));
        squared_error += error;
    }
    let [weight, events, risk] = [1, 2, 3].map(|at| all.iter().map(|sums| sums[at]).collect());
    Ok(BinSums { rows: all.iter().map(|sums| sums[0] as u64).collect(), weight, events, risk, squared_error })
}

#[inline(always)]
fn squared<T: Copy + Sub<Output = T> + Mul<Output = T>>(risk: T, outcome: T, weight: T) -> T {
    weight * (outcome - risk) * (outcome - risk)
}

#[inline(always)]
fn plus<const N: usize>(first: [f64; N], second: [f64; N]) -> [f64; N] {
    std::array::from_fn(|at| first[at] + second[at])
}

/// With one bin there is nothing to search, and the sums stay in registers.
struct OneBin;

impl Adder<3> for OneBin {
    #[inline(always)]
    fn add<S: Simd>(&mut self, _: usize, Group { risks, outcomes, weights }: Group<S>) -> [f64x8<S>; 3] {
        [weights * outcomes, weights * risks, squared(risks, outcomes, weights)]
    }
}

#[inline(always)]
fn add_terms<const N: usize>(sums: &mut [[[f64; N]; COPIES]], bins: &[u32], terms: &[[f64; N]]) {
    let mut add = |bin: u32, lane: usize, term: [f64; N]| {
        let sum = &mut sums[bin as usize][lane];
        *sum = plus(*sum, term);
    };
    let ((bin_groups, bin_rest), (term_groups, term_rest)) = (bins.as_chunks::<COPIES>(), terms.as_chunks::<COPIES>());
    for (bins, terms) in bin_groups.iter().zip(term_groups) {
        for lane in 0..COPIES {
            add(bins[lane], lane, terms[lane]);
        }
    }
    bin_rest.iter().zip(term_rest).for_each(|(&bin, &term)| add(bin, 0, term));
}
