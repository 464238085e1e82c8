//! The replicates of a risk model: its discrimination, and the sums behind its Brier score and calibration error.

use std::ops::Range;

use super::binner::{Binner, Block};
use super::{Ordered, Replicate, Resampler, Sample, Workspace, units};
use crate::Result;
use crate::column::blocks;
use crate::memory::{self, Grow};
use crate::simd::{sum_pairs, vectorized};

pub struct Bootstrap {
    ordered: Ordered,
    pub units: usize,
    /// Outcome less risk, in that order.
    residuals: Vec<f64>,
    /// Where each bin that has rows ends.
    bin_ends: Vec<usize>,
}

pub struct RiskReplicate {
    pub order: Replicate,
    pub squared_error: f64,
    /// Each bin's events less its summed risk.
    pub gaps: Vec<f64>,
}

/// What the variances would be if every row were independent.
pub struct RowVariances {
    /// Kish's effective number of rows.
    pub effective_rows: f64,
    pub brier: f64,
    /// Of each bin's gap as a share of all weight, if the risks were right.
    pub gaps: Vec<f64>,
}

impl Bootstrap {
    pub fn new(sample: &Sample, edges: &[f64]) -> Result<Self> {
        let (binner, mut block) = (Binner::of(sample, edges)?, Block::default());
        let (mut residuals, mut sizes) = (memory::with_capacity(sample.scores.len()), vec![0; binner.n_bins + 1]);
        for rows in blocks(0..sample.scores.len()) {
            binner.read(rows.clone(), &mut block)?;
            residuals.extend((0..rows.len()).map(|at| block.gap(at)));
            block.bins[..rows.len()].iter().for_each(|&bin| sizes[bin as usize] += 1);
        }
        let columns = [&sample.outcomes, &sample.scores];
        let clusters = sample.clusters.as_deref().map(|codes| units(&columns, sample.weights.as_ref(), Some(codes)));
        let ordered = Ordered::new(sample, clusters.as_ref().map(|(codes, _)| &codes[..]))?;
        let bin_ends = sizes[..binner.n_bins].iter().filter(|&&size| size > 0).scan(0, |end, size| {
            *end += size;
            Some(*end)
        });
        Ok(Self {
            units: clusters.map_or(ordered.rows.len(), |(_, count)| count),
            residuals: memory::collected(ordered.rows.iter().map(|&row| residuals[row as usize])),
            bin_ends: bin_ends.collect(),
            ordered,
        })
    }

    pub fn rows(&self) -> usize {
        self.residuals.len()
    }

    pub fn replicates(&self, resampler: &Resampler, replicates: Range<usize>) -> Vec<RiskReplicate> {
        resampler.map(replicates, self.residuals.len(), Workspace::default, |space, counts| self.one(counts, space))
    }

    /// The sample itself, summed in an order that does not depend on that of its rows.
    pub fn observed(&self) -> RiskReplicate {
        self.one(&memory::filled(1, self.units), &mut Workspace::default())
    }

    fn one(&self, counts: &[u8], space: &mut Workspace) -> RiskReplicate {
        let order = self.ordered.replicate(counts, space);
        let (squared_error, gaps) = match self.ordered.weights {
            Some(_) => vectorized!(self.errors(&space.weights)),
            None => vectorized!(self.errors(&space.counts)),
        };
        RiskReplicate { order, squared_error, gaps }
    }

    #[inline(always)]
    fn errors<W: Copy + Into<f64>>(&self, weights: &[W]) -> (f64, Vec<f64>) {
        let (mut squared, mut gaps, mut start) = (0.0, memory::with_capacity(self.bin_ends.len()), 0);
        for &end in &self.bin_ends {
            let (residuals, weights) = (&self.residuals[start..end], &weights[start..end]);
            squared += sum_pairs(residuals, weights, |residual, weight| weight.into() * residual * residual);
            gaps.push(sum_pairs(residuals, weights, |residual, weight| weight.into() * residual));
            start = end;
        }
        (squared, gaps)
    }

    pub fn row_variances(&self) -> RowVariances {
        let observed = self.observed();
        let (total, brier) = (observed.order.weight, observed.squared_error / observed.order.weight);
        let (mut shares, mut spread, mut gaps, mut start) = (0.0, 0.0, Vec::new(), 0);
        for &end in &self.bin_ends {
            let mut gap = 0.0;
            for row in std::mem::replace(&mut start, end)..end {
                let share = (self.ordered.weights.as_ref().map_or(1.0, |weights| weights[row]) / total).powi(2);
                let miss = self.residuals[row].abs();
                shares += share;
                spread += share * (miss * miss - brier).powi(2);
                gap += share * miss * (1.0 - miss);
            }
            gaps.add(gap);
        }
        RowVariances { effective_rows: shares.recip(), brier: spread, gaps }
    }
}
