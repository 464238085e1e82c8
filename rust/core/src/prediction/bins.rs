//! Sums over bins of predicted risk, from which calibration error, the Brier score and net benefit all follow.

use super::Sample;
use super::binner::{Binner, Block};
use crate::column::{BLOCK, blocks};
use crate::simd::{sum_pairs, vectorized};
use crate::{Result, memory, parallel};

/// Without weights, rows and events share one float: each row adds 1, and each event this much more.
const EVENT: f64 = (1u64 << 26) as f64;
/// Interleaved copies of the sums, so that a run of rows in one bin does not wait for each addition in turn.
const LANES: usize = 4;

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
    let binner = Binner::of(sample, edges)?;
    if sample.weights.is_some() {
        let terms = |risk: f64, outcome: f64, weight: f64| [1.0, weight, weight * outcome, weight * risk];
        return sum_terms::<4, true>(&binner, sample.scores.len(), terms, |sums| sums);
    }
    let unpack = |[tally, risk]: [f64; 2]| {
        let (rows, events) = ((tally as u64 % EVENT as u64) as f64, (tally as u64 / EVENT as u64) as f64);
        [rows, rows, events, risk]
    };
    sum_terms::<2, false>(&binner, sample.scores.len(), |risk, outcome, _| [1.0 + EVENT * outcome, risk], unpack)
}

/// The first of a row's `terms` must count it once. `unpack` turns their sums into rows, weight, events and risk.
fn sum_terms<const N: usize, const WEIGHTED: bool>(
    binner: &Binner,
    len: usize,
    terms: impl Fn(f64, f64, f64) -> [f64; N] + Copy + Sync,
    unpack: impl Fn([f64; N]) -> [f64; 4],
) -> Result<BinSums> {
    let n_bins = binner.n_bins;
    let parts = parallel::map(parallel::spans(len, n_bins * LANES), len, |span| {
        let (mut sums, mut squared_error) = (memory::filled([[0.0; N]; LANES], n_bins + 1), 0.0);
        let (mut block, mut of_rows, mut outcomes) = (Block::default(), [[0.0; N]; BLOCK], [0.0; BLOCK]);
        for rows in blocks(span) {
            let len = rows.len();
            let lacking = binner.read(rows, &mut block)?;
            vectorized!([terms] {
                let (risks, weights, outcomes) = (&block.risks[..len], &block.weights[..len], &mut outcomes[..len]);
                outcomes.iter_mut().zip(&block.outcomes).for_each(|(wide, &outcome)| *wide = f64::from(outcome));
                let outcomes = &*outcomes;
                squared_error += sum_rows(risks, outcomes, weights, |risk, outcome, weight| {
                    (risk - outcome).powi(2) * if WEIGHTED { weight } else { 1.0 }
                });
                if n_bins == 1 {
                    let mut whole = [0.0; N];
                    whole[0] = sum_pairs(risks, outcomes, |risk, outcome| terms(risk, outcome, 0.0)[0]) - lacking as f64;
                    whole[1] = sum_rows(risks, outcomes, weights, |r, y, w| terms(r, y, w)[1]);
                    if WEIGHTED {
                        whole[N - 2] = sum_rows(risks, outcomes, weights, |r, y, w| terms(r, y, w)[N - 2]);
                        whole[N - 1] = sum_rows(risks, outcomes, weights, |r, y, w| terms(r, y, w)[N - 1]);
                    }
                    add_terms(&mut sums, &[0], &[whole]);
                } else {
                    for (at, of_row) in of_rows[..len].iter_mut().enumerate() {
                        *of_row = terms(risks[at], outcomes[at], weights[at]);
                    }
                    add_terms(&mut sums, &block.bins[..len], &of_rows[..len]);
                }
            });
        }
        Ok((sums, squared_error))
    });
    let zeros = vec![0.0; n_bins];
    let mut all = BinSums {
        rows: vec![0; n_bins],
        weight: zeros.clone(),
        events: zeros.clone(),
        risk: zeros,
        squared_error: 0.0,
    };
    for part in parts {
        let (sums, squared_error) = part?;
        all.squared_error += squared_error;
        for (bin, lanes) in sums[..n_bins].iter().enumerate() {
            for [rows, weight, events, risk] in lanes.map(&unpack) {
                all.rows[bin] += rows as u64;
                all.weight[bin] += weight;
                all.events[bin] += events;
                all.risk[bin] += risk;
            }
        }
    }
    Ok(all)
}

/// As [`sum_pairs`], for three slices.
#[inline(always)]
fn sum_rows(risks: &[f64], outcomes: &[f64], weights: &[f64], term: impl Fn(f64, f64, f64) -> f64) -> f64 {
    const WIDTH: usize = 32;
    let (groups, whole) = (|values| <[f64]>::as_chunks::<WIDTH>(values).0, risks.len() / WIDTH * WIDTH);
    let mut lanes = [0.0; WIDTH];
    for ((risks, outcomes), weights) in groups(risks).iter().zip(groups(outcomes)).zip(groups(weights)) {
        for lane in 0..WIDTH {
            lanes[lane] += term(risks[lane], outcomes[lane], weights[lane]);
        }
    }
    let mut width = WIDTH;
    while width > 1 {
        width /= 2;
        (0..width).for_each(|lane| lanes[lane] += lanes[lane + width]);
    }
    (whole..risks.len()).fold(lanes[0], |sum, at| sum + term(risks[at], outcomes[at], weights[at]))
}

#[inline(always)]
fn add_terms<const N: usize>(sums: &mut [[[f64; N]; LANES]], bins: &[u32], terms: &[[f64; N]]) {
    let mut add = |bin: u32, lane: usize, term: [f64; N]| {
        let sum = &mut sums[bin as usize][lane];
        *sum = std::array::from_fn(|at| sum[at] + term[at]);
    };
    let ((bin_groups, bin_rest), (term_groups, term_rest)) = (bins.as_chunks::<LANES>(), terms.as_chunks::<LANES>());
    for (bins, terms) in bin_groups.iter().zip(term_groups) {
        for lane in 0..LANES {
            add(bins[lane], lane, terms[lane]);
        }
    }
    bin_rest.iter().zip(term_rest).for_each(|(&bin, &term)| add(bin, 0, term));
}
