//! Sums over bins of predicted risk, from which calibration error, the Brier score and net benefit all follow.

use std::ops::Range;

use crate::column::{BLOCK, Numbers, blocks, label};
use crate::order::Ladder;
use crate::simd::{sum_pairs, vectorized};
use crate::{Error, Result, parallel};

/// Rows and events share one float: each row adds 1, and each event this much more.
const EVENT: f64 = (1u64 << 26) as f64;
/// Interleaved copies of the sums, so that a run of rows in one bin does not wait for each addition in turn.
const LANES: usize = 4;

/// Sums that add across batches.
#[derive(Clone, Debug, Default)]
pub struct BinSums {
    pub rows: Vec<u64>,
    pub events: Vec<u64>,
    pub risk: Vec<f64>,
    pub squared_error: f64,
}

fn not_a_probability(risks: &Numbers, row: usize) -> Error {
    let remedy = "Divide percentages by 100, and pass probabilities rather than scores or logits.";
    risks.bad_value(row, "must lie between 0 and 1", remedy)
}

/// Checks that no value lies outside [0, 1]. Missing ones pass.
pub fn check_probabilities(risks: &Numbers, first: usize, values: &[f64]) -> Result<()> {
    let outside = |value: &f64| *value < 0.0 || *value > 1.0;
    if vectorized!(values.iter().fold(false, |any, value| any | outside(value))) {
        return Err(not_a_probability(risks, first + values.iter().position(outside).unwrap_or(0)));
    }
    Ok(())
}

/// Reads blocks of outcomes and risks, checks them, and finds each row's bin.
pub(super) struct Binner<'a> {
    labels: &'a Numbers,
    risks: &'a Numbers,
    pub(super) limits: (f64, f64),
    inner_edges: Ladder,
    /// Edges that were rounded to a narrow float type may coincide, so slots do not simply count bins.
    bin_of_slot: Vec<u32>,
    pub(super) n_bins: usize,
}

#[repr(C, align(64))]
pub(super) struct Block {
    pub(super) risks: [f64; BLOCK],
    keys: [i64; BLOCK],
    /// `n_bins` for a row that lacks its outcome or risk, whose risk and outcome then read 0.
    pub(super) bins: [u32; BLOCK],
    pub(super) outcomes: [u8; BLOCK],
}

impl Default for Block {
    fn default() -> Self {
        Self { risks: [0.0; BLOCK], keys: [0; BLOCK], bins: [0; BLOCK], outcomes: [0; BLOCK] }
    }
}

impl<'a> Binner<'a> {
    /// Bins are `[low, high)`, and the last includes its high edge. There must be two edges or more, in order.
    pub(super) fn new(labels: &'a Numbers, risks: &'a Numbers, edges: &[f64]) -> Result<Self> {
        labels.len_with(risks)?;
        let inner: Vec<i64> = edges[1..edges.len() - 1].iter().map(|&edge| Numbers::key_of_float(edge)).collect();
        let (mut rungs, mut bin_of_slot) = (Vec::new(), vec![0]);
        for same in inner.chunk_by(|a, b| a == b) {
            rungs.push(same[0]);
            bin_of_slot.extend([bin_of_slot[bin_of_slot.len() - 1] + same.len() as u32; 2]);
        }
        let (limits, inner_edges) =
            ((edges[0].max(0.0), edges[edges.len() - 1].min(1.0)), Ladder::new(&rungs, risks.len()));
        Ok(Self { labels, risks, limits, inner_edges, bin_of_slot, n_bins: edges.len() - 1 })
    }

    pub(super) fn read(&self, rows: Range<usize>, block: &mut Block) -> Result<()> {
        let (len, (low, high)) = (rows.len(), self.limits);
        let (_, labelled) = self.labels.labels(rows.clone(), &mut block.outcomes)?;
        let (risks, keys, bins) =
            (self.risks.floats(rows.clone(), &mut block.risks), &mut block.keys[..len], &mut block.bins[..len]);
        let clean = labelled
            && vectorized!([low, high] risks.iter().fold(true, |all, &risk| all & (low <= risk) & (risk <= high)));
        // The bits of a float that is not negative are its key.
        vectorized!(keys.iter_mut().zip(&*risks).for_each(|(key, risk)| *key = risk.abs().to_bits() as i64));
        self.inner_edges.slots(keys, bins);
        if self.bin_of_slot.len() == 2 * self.n_bins - 1 {
            vectorized!(bins.iter_mut().for_each(|slot| *slot = (*slot + 1) >> 1));
        } else {
            bins.iter_mut().for_each(|slot| *slot = self.bin_of_slot[*slot as usize]);
        }
        if clean {
            return Ok(());
        }
        check_probabilities(self.risks, rows.start, risks)?;
        for (row, ((risk, outcome), bin)) in rows.zip(risks.iter_mut().zip(&mut block.outcomes).zip(bins)) {
            if risk.is_nan() || *outcome == label::MISSING {
                (*risk, *outcome, *bin) = (0.0, 0, self.n_bins as u32);
            } else if *risk < low || *risk > high {
                return Err(self.risks.bad_value(
                    row,
                    "must lie within the bin edges",
                    "Let the edges run from 0 to 1.",
                ));
            }
        }
        Ok(())
    }
}

/// The sums over the rows that have both an outcome and a risk. Every value is checked on the way.
pub fn bin_sums(labels: &Numbers, risks: &Numbers, edges: &[f64]) -> Result<BinSums> {
    let binner = Binner::new(labels, risks, edges)?;
    let n_bins = binner.n_bins;
    let parts = parallel::map(parallel::spans(risks.len(), n_bins * LANES), risks.len(), |span| {
        let (mut sums, mut squared_error) = (vec![[[0.0; 2]; LANES]; n_bins + 1], 0.0);
        let (mut block, mut terms) = (Block::default(), [[0.0; 2]; BLOCK]);
        for rows in blocks(span) {
            let len = rows.len();
            binner.read(rows, &mut block)?;
            vectorized!({
                let (risks, outcomes) = (&block.risks[..len], &block.outcomes[..len]);
                squared_error += sum_pairs(risks, outcomes, |risk, outcome| (risk - f64::from(outcome)).powi(2));
                for ((term, &risk), &outcome) in terms.iter_mut().zip(risks).zip(outcomes) {
                    *term = [risk, if outcome == 0 { 1.0 } else { 1.0 + EVENT }];
                }
                add_terms(&mut sums, &block.bins[..len], &terms[..len]);
            });
        }
        Ok((sums, squared_error))
    });
    let mut all =
        BinSums { rows: vec![0; n_bins], events: vec![0; n_bins], risk: vec![0.0; n_bins], squared_error: 0.0 };
    for part in parts {
        let (sums, squared_error) = part?;
        all.squared_error += squared_error;
        for (bin, lanes) in sums[..n_bins].iter().enumerate() {
            for &[risk, tally] in lanes {
                all.risk[bin] += risk;
                all.rows[bin] += tally as u64 % EVENT as u64;
                all.events[bin] += tally as u64 / EVENT as u64;
            }
        }
    }
    Ok(all)
}

#[inline(always)]
fn add_terms(sums: &mut [[[f64; 2]; LANES]], bins: &[u32], terms: &[[f64; 2]]) {
    let mut add = |bin: u32, lane: usize, term: [f64; 2]| {
        let sum = &mut sums[bin as usize][lane];
        *sum = [sum[0] + term[0], sum[1] + term[1]];
    };
    let ((bin_groups, bin_rest), (term_groups, term_rest)) = (bins.as_chunks::<LANES>(), terms.as_chunks::<LANES>());
    for (bins, terms) in bin_groups.iter().zip(term_groups) {
        for lane in 0..LANES {
            add(bins[lane], lane, terms[lane]);
        }
    }
    bin_rest.iter().zip(term_rest).for_each(|(&bin, &term)| add(bin, 0, term));
}
