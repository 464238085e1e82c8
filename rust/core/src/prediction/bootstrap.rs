//! The bootstrap of four metrics. The rows are sorted once, and each replicate only reweights them.

use std::ops::Range;

use super::Discrimination;
use super::binner::{Binner, Block};
use crate::column::{Numbers, blocks};
use crate::order::{Step, Walk};
use crate::random::Draws;
use crate::simd::{sum_pairs, vectorized};
use crate::{Result, parallel};

pub struct Bootstrap {
    /// Outcome less risk, by rising risk, with negatives first among ties.
    residuals: Vec<f64>,
    /// For each step, where its gap, its tied negatives and its positives end.
    step_ends: Vec<[u32; 3]>,
    bin_ends: Vec<usize>,
}

impl Bootstrap {
    /// Sorts the rows that have both an outcome and a risk.
    pub fn new(labels: &Numbers, risks: &Numbers, edges: &[f64]) -> Result<Self> {
        let (binner, mut block) = (Binner::new(labels, risks, edges)?, Block::default());
        let (mut rows, mut bin_ends) = (Vec::<u64>::new(), vec![0; binner.n_bins]);
        // Enough for these rows and what is made of them, so that a shortage is an error here and not an abort later.
        let needed = risks.len() * (8 + 8 + 12 + (4 + size_of::<Step>()) * parallel::threads());
        crate::Scratch::<u8>::zeroed(needed)?;
        rows.reserve_exact(risks.len());
        for range in blocks(0..risks.len()) {
            binner.read(range.clone(), &mut block)?;
            for at in (0..range.len()).filter(|&at| (block.bins[at] as usize) < binner.n_bins) {
                // The sign bit is free, so the outcome fits below the risk.
                rows.push(block.risks[at].to_bits() << 1 | u64::from(block.outcomes[at]));
                bin_ends[block.bins[at] as usize] += 1;
            }
        }
        rows.sort_unstable();
        for bin in 1..bin_ends.len() {
            bin_ends[bin] += bin_ends[bin - 1];
        }
        let (mut step_ends, mut start) = (Vec::new(), 0);
        for ties in rows.chunk_by(|a, b| a >> 1 == b >> 1) {
            let (negatives, end) = (ties.partition_point(|row| row & 1 == 0) as u32, start + ties.len() as u32);
            if start + negatives < end {
                step_ends.push([start, start + negatives, end]);
            }
            start = end;
        }
        step_ends.push([start; 3]);
        let residuals = rows.into_iter().map(|row| (row & 1) as f64 - f64::from_bits(row >> 1)).collect();
        Ok(Self { residuals, step_ends, bin_ends })
    }

    /// AUC, average precision, Brier score and calibration error of each replicate.
    pub fn run(&self, seed: u64, replicates: Range<usize>) -> Vec<[f64; 4]> {
        let n = self.residuals.len();
        let space = || (vec![0u32; n + 1], Vec::new());
        parallel::map_with(replicates.clone(), replicates.len() * n, space, |(weights, steps), replicate| {
            weights.fill(0);
            let mut draws = Draws::new(seed, replicate as u64);
            (0..n).for_each(|_| weights[1 + draws.below(n)] += 1);
            let (brier, gaps) = vectorized!(self.errors(&weights[1..]));
            // From here on, `weights[i]` is the weight of the rows before row i.
            let mut running = 0;
            for weight in weights.iter_mut() {
                running += *weight;
                *weight = running;
            }
            let mut seen = 0;
            steps.clear();
            steps.extend(self.step_ends.iter().map(|ends| {
                let [gap, tied, positives] = ends.map(|end| u64::from(weights[end as usize]));
                Step {
                    gap: gap - std::mem::replace(&mut seen, positives),
                    tied: tied - gap,
                    positives: positives - tied,
                }
            }));
            let sums = Discrimination::of::<false>(Walk::whole(steps));
            [sums.auc(), sums.average_precision(), brier / n as f64, gaps / n as f64]
        })
    }

    /// The summed squared error, and the sum over bins of |events - summed risk|.
    #[inline(always)]
    fn errors(&self, weights: &[u32]) -> (f64, f64) {
        let squared = sum_pairs(weights, &self.residuals, |weight, residual| f64::from(weight) * residual * residual);
        let (mut gaps, mut start) = (0.0, 0);
        for &end in &self.bin_ends {
            gaps += sum_pairs(&weights[start..end], &self.residuals[start..], |weight, r| f64::from(weight) * r).abs();
            start = end;
        }
        (squared, gaps)
    }
}
