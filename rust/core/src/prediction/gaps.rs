//! Each bin's events less its summed risk, which is all that the calibration error needs.
//!
//! With even bins the pass is about as quick as reading the memory. One loop finds the bins of a block with SIMD while
//! it adds up the block before, so that the vector units, the stores and the memory are all busy at once.

use fearless_simd::{Simd, f64x8, prelude::*};

use super::Sample;
use super::binner::{Binner, Block};
use super::even::EvenBins;
use super::fused::{Adder, Group, LANES, add_block};
use crate::column::{BLOCK, blocks};
use crate::{Result, parallel};

/// A bin's number is read as one byte, which needs no bounds check.
const FEW_BINS: usize = u8::MAX as usize;

/// Sums over the rows that have both an outcome and a risk. They add across batches.
pub struct BinGaps {
    pub gaps: Vec<f64>,
    pub rows: u64,
    pub weight: f64,
}

pub fn bin_gaps(sample: &Sample, edges: &[f64]) -> Result<BinGaps> {
    let (binner, len, weighted) = (Binner::of(sample, edges)?, sample.scores.len(), sample.weights.is_some());
    let n_bins = binner.n_bins;
    let parts = parallel::map(parallel::spans(len, n_bins), len, |span| {
        let (mut gaps, mut block, mut lacking, mut weight) = (vec![0.0; n_bins + 1], Block::default(), 0, 0.0);
        let mut pipeline = binner.even().filter(|_| n_bins <= FEW_BINS).map(Pipeline::new);
        let mut complete = true;
        for rows in blocks(span.clone()) {
            if let Some(pipeline) = pipeline.as_mut().filter(|_| rows.len() == BLOCK)
                && let Some(added) = add_block(sample, rows.clone(), &mut block, &mut complete, pipeline)?
            {
                (lacking, weight) = (lacking + BLOCK - added.rows, weight + added.weight);
                continue;
            }
            lacking += binner.read(rows.clone(), &mut block)?;
            for row in 0..rows.len() {
                let own = if weighted { block.weights[row] } else { 1.0 };
                gaps[block.bins[row] as usize] += own * block.gap(row);
                weight += own;
            }
        }
        pipeline.iter_mut().for_each(|pipeline| pipeline.finish(&mut gaps));
        let rows = (span.len() - lacking) as u64;
        Ok(BinGaps { gaps, rows, weight: if weighted { weight } else { rows as f64 } })
    });
    parts.into_iter().try_fold(BinGaps { gaps: vec![0.0; n_bins], rows: 0, weight: 0.0 }, |mut all, part| {
        let part: BinGaps = part?;
        all.gaps.iter_mut().zip(part.gaps).for_each(|(gap, more)| *gap += more);
        Ok(BinGaps { gaps: all.gaps, rows: all.rows + part.rows, weight: all.weight + part.weight })
    })
}

#[repr(C, align(64))]
struct Pipeline {
    /// The rows that are still to be added: the last edge that each reaches, and its gap.
    waiting: [([u64; LANES], [f64; LANES]); BLOCK / LANES],
    /// By lane and edge, so that a run of rows in one bin does not wait for each addition in turn. The padding keeps
    /// the lanes out of each other's cache sets.
    sums: [[f64; FEW_BINS + 9]; LANES],
    bins: EvenBins,
}

impl Pipeline {
    #[expect(clippy::large_stack_arrays, reason = "it is 17 kB, and kernels do not nest deeply")]
    fn new(bins: EvenBins) -> Self {
        Self { waiting: [Default::default(); BLOCK / LANES], sums: [[0.0; FEW_BINS + 9]; LANES], bins }
    }

    #[inline(always)]
    fn add_waiting(&mut self, at: usize) {
        let (edges, gaps) = &self.waiting[at];
        for lane in 0..LANES {
            self.sums[lane][usize::from(edges[lane] as u8)] += gaps[lane];
        }
    }

    /// `gaps` has an entry for each edge. The rows at the last edge belong to the bin before it.
    fn finish(&mut self, gaps: &mut [f64]) {
        (0..self.waiting.len()).for_each(|at| self.add_waiting(at));
        for edge in 0..gaps.len() {
            gaps[edge.min(gaps.len() - 2)] += self.sums.iter().map(|lane| lane[edge]).sum::<f64>();
        }
    }
}

impl Adder<0> for Pipeline {
    /// Adds up the group that waits in this place, and lets this one wait.
    #[inline(always)]
    fn add<S: Simd>(&mut self, at: usize, Group { risks, outcomes, weights }: Group<S>) -> [f64x8<S>; 0] {
        self.add_waiting(at);
        self.waiting[at] = (self.bins.last_edges(risks).to_array(), (weights * (outcomes - risks)).to_array());
        []
    }

    fn forget(&mut self) {
        self.waiting.fill(Default::default());
    }
}
