//! Reading outcomes and risks a block at a time: checked, and with the bin of each row.

use std::ops::Range;

use fearless_simd::{f64x8, prelude::*};

use super::Sample;
use super::even::EvenBins;
use crate::column::{BLOCK, Numbers, label};
use crate::order::ThresholdSearch;
use crate::simd::{unrolled, vectorized};
use crate::{Error, Result};

fn not_a_probability(risks: &Numbers, row: usize) -> Error {
    let remedy = "Divide percentages by 100, and pass probabilities rather than scores or logits.";
    risks.bad_value(row, "must lie between 0 and 1", remedy)
}

/// Checks that no value lies outside [0, 1]. Missing ones pass.
pub fn check_probabilities(risks: &Numbers, first: usize, values: &[f64]) -> Result<()> {
    #[expect(clippy::manual_range_contains, reason = "NaN is in no range, and must pass")]
    let outside = |value: f64| (value < 0.0) | (value > 1.0);
    if vectorized!(count(values, outside)) > 0 {
        return Err(not_a_probability(risks, first + values.iter().copied().position(outside).unwrap_or(0)));
    }
    Ok(())
}

/// How a risk's bin is found.
enum Search {
    Even(EvenBins),
    /// Edges that were rounded to a narrow float type may coincide, so intervals do not simply count bins.
    Edges {
        inner: ThresholdSearch,
        bin_of_interval: Vec<u32>,
    },
}

impl Search {
    fn among(edges: &[f64], n_rows: usize) -> Self {
        let inner: Vec<i64> = edges[1..edges.len() - 1].iter().map(|&edge| Numbers::key_of_float(edge)).collect();
        let (mut thresholds, mut bin_of_interval) = (Vec::new(), vec![0]);
        for same in inner.chunk_by(|a, b| a == b) {
            thresholds.push(same[0]);
            bin_of_interval.extend([bin_of_interval[bin_of_interval.len() - 1] + same.len() as u32; 2]);
        }
        Self::Edges { inner: ThresholdSearch::new(&thresholds, n_rows), bin_of_interval }
    }
}

/// Reads blocks of outcomes and risks, checks them, and finds each row's bin.
pub(crate) struct Binner<'a> {
    sample: &'a Sample,
    limits: (f64, f64),
    search: Search,
    pub(crate) n_bins: usize,
}

#[repr(C, align(64))]
pub(crate) struct Block {
    pub(crate) risks: [f64; BLOCK],
    /// Only read for a sample with weights.
    pub(crate) weights: [f64; BLOCK],
    pub(super) keys: [i64; BLOCK],
    /// `n_bins` for a row that lacks its outcome or risk, whose risk, outcome and weight then read 0.
    pub(crate) bins: [u32; BLOCK],
    pub(crate) outcomes: [u8; BLOCK],
}

impl Default for Block {
    fn default() -> Self {
        Self { risks: [0.0; BLOCK], weights: [0.0; BLOCK], keys: [0; BLOCK], bins: [0; BLOCK], outcomes: [0; BLOCK] }
    }
}

impl Block {
    /// A row's outcome less its risk.
    #[inline(always)]
    pub(crate) fn gap(&self, row: usize) -> f64 {
        f64::from(self.outcomes[row]) - self.risks[row]
    }
}

impl<'a> Binner<'a> {
    /// Bins are `[low, high)`, and the last includes its high edge. There must be two edges or more, in order.
    pub(crate) fn of(sample: &'a Sample, edges: &[f64]) -> Result<Self> {
        let (len, number_type) = (sample.rows()?, sample.scores.number_type());
        let search = EvenBins::new(edges, number_type).map_or_else(|| Search::among(edges, len), Search::Even);
        let limits = (edges[0].max(0.0), edges[edges.len() - 1].min(1.0));
        Ok(Self { sample, limits, search, n_bins: edges.len() - 1 })
    }

    pub(crate) fn even(&self) -> Option<EvenBins> {
        if let Search::Even(bins) = self.search { Some(bins) } else { None }
    }

    /// Returns how many of the rows lack their outcome or risk.
    pub(crate) fn read(&self, rows: Range<usize>, block: &mut Block) -> Result<usize> {
        let lacking = self.read_risks(rows.clone(), block)?;
        if self.sample.weights.is_some() {
            let (bins, n_bins) = (&block.bins, self.n_bins as u32);
            let weights = self.sample.weights(rows, &mut block.weights, |at| bins[at] != n_bins)?;
            if lacking > 0 {
                vectorized!([n_bins] {
                    for (weight, &bin) in weights.iter_mut().zip(bins) {
                        *weight = if bin == n_bins { 0.0 } else { *weight };
                    }
                });
            }
        }
        Ok(lacking)
    }

    fn read_risks(&self, rows: Range<usize>, block: &mut Block) -> Result<usize> {
        let (len, (low, high), n_bins) = (rows.len(), self.limits, self.n_bins as u32);
        let (_, labelled) = self.sample.outcomes.labels(rows.clone(), &mut block.outcomes)?;
        self.sample.scores.floats(rows.clone(), &mut block.risks);
        let whole_groups = len.next_multiple_of(16);
        self.find_bins(&block.risks[..whole_groups], &mut block.keys, &mut block.bins[..whole_groups]);
        let (risks, bins) = (&mut block.risks[..len], &mut block.bins[..len]);
        let inside = move |risk: f64| (low <= risk) & (risk <= high);
        if labelled && vectorized!([inside] count(risks, inside)) == len {
            return Ok(0);
        }
        check_probabilities(&self.sample.scores, rows.start, risks)?;
        let outcomes = &mut block.outcomes[..len];
        let (lacking, outside) = vectorized!([n_bins, inside] {
            let (mut lacking, mut outside) = (0u32, 0u32);
            for ((risk, outcome), bin) in risks.iter_mut().zip(outcomes).zip(&mut *bins) {
                let lacks = risk.is_nan() | (*outcome == label::MISSING);
                (lacking, outside) = (lacking + u32::from(lacks), outside + u32::from(!lacks & !inside(*risk)));
                (*risk, *outcome, *bin) = if lacks { (0.0, 0, n_bins) } else { (*risk, *outcome, *bin) };
            }
            (lacking, outside)
        });
        if outside > 0 {
            let at = (0..len).position(|at| bins[at] != n_bins && !inside(risks[at])).unwrap_or(0);
            let remedy = "Let the edges run from 0 to 1.";
            return Err(self.sample.scores.bad_value(rows.start + at, "must lie within the bin edges", remedy));
        }
        Ok(lacking as usize)
    }

    fn find_bins(&self, risks: &[f64], keys: &mut [i64], bins: &mut [u32]) {
        let last = self.n_bins as u32 - 1;
        match self.search {
            _ if last == 0 => bins.fill(0),
            Search::Even(even) => vectorized!(simd => {
                let (even, last) = (even, last);
                for (bins, risks) in bins.as_chunks_mut::<16>().0.iter_mut().zip(risks.as_chunks::<16>().0) {
                    let low = even.last_edges(f64x8::from_slice(simd, &risks[..8]).abs());
                    let high = even.last_edges(f64x8::from_slice(simd, &risks[8..]).abs());
                    *bins = low.narrow(high).min(last).into();
                }
            }),
            Search::Edges { ref inner, ref bin_of_interval } => {
                // The bits of a float that is not negative are its key.
                vectorized!(keys.iter_mut().zip(risks).for_each(|(key, risk)| *key = risk.abs().to_bits() as i64));
                inner.intervals(&keys[..risks.len()], bins);
                unrolled(risks, bins, |_, interval| *interval = bin_of_interval[*interval as usize]);
            }
        }
    }
}

#[inline(always)]
fn count(values: &[f64], test: impl Fn(f64) -> bool) -> usize {
    values.iter().map(|&value| usize::from(test(value))).sum()
}
