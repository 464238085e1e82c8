//! Each bin's events less its summed risk, which is all that the calibration error needs.
//!
//! With even bins the pass is about as quick as reading the memory. One loop finds the bins of a block with SIMD while
//! it adds up the block before, so that the vector units, the stores and the memory are all busy at once.

use std::ops::Range;

use super::Sample;
use super::binner::{Binner, Block};
use super::even::EvenBins;
use crate::column::{BLOCK, NumberType, blocks};
use crate::simd::{prefetch, sum_pairs, vectorized};
use crate::{Result, parallel};

/// Copies of the sums, so that a run of rows in one bin does not wait for each addition in turn.
const LANES: usize = 8;
/// A bin's number is read as one byte, which needs no bounds check.
const FEW_BINS: usize = u8::MAX as usize;
const ONE: u64 = 1f64.to_bits();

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
        for rows in blocks(span.clone()) {
            let len = rows.len();
            if let Some(pipeline) = &mut pipeline {
                match pipeline.take(sample, rows.clone(), &mut block)? {
                    Some(0) if weighted => drop(sample.weights(rows, &mut block.weights, |_| true)?),
                    Some(count) if !weighted => lacking += count,
                    _ => {
                        lacking += binner.read(rows, &mut block)?;
                        pipeline.replace(&block, len);
                    }
                }
                if weighted {
                    pipeline.weigh(&block.weights);
                }
            } else {
                lacking += binner.read(rows, &mut block)?;
                let weight = |row: usize| if weighted { block.weights[row] } else { 1.0 };
                (0..len).for_each(|row| gaps[block.bins[row] as usize] += weight(row) * block.gap(row));
            }
            if weighted {
                weight += vectorized!(sum_pairs(&block.weights[..len], &block.weights, |weight, _| weight));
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
    /// By lane and edge. The padding keeps the lanes out of each other's cache sets.
    sums: [[f64; FEW_BINS + 9]; LANES],
    bins: EvenBins,
}

impl Pipeline {
    #[expect(clippy::large_stack_arrays, reason = "it is 17 kB, and kernels do not nest deeply")]
    fn new(bins: EvenBins) -> Self {
        Self { waiting: [Default::default(); BLOCK / LANES], sums: [[0.0; FEW_BINS + 9]; LANES], bins }
    }

    /// Adds up the waiting rows, lets these wait, and returns how many of them lack a value. `None` if they must be
    /// [`replace`](Self::replace)d, because a value is wrong or the block is short.
    fn take(&mut self, sample: &Sample, rows: Range<usize>, spare: &mut Block) -> Result<Option<usize>> {
        if rows.len() < BLOCK {
            self.add_waiting();
            return Ok(None);
        }
        let risks = (sample.scores.stored(rows.clone(), NumberType::F64))
            .unwrap_or_else(|| bytemuck::cast_slice(sample.scores.floats(rows.clone(), &mut spare.risks)));
        if let Some(outcomes) = sample.outcomes.stored(rows.clone(), NumberType::I64) {
            return Ok(vectorized!(self.advance::<_, false>(risks, outcomes, u64::from_ne_bytes)));
        }
        let (codes, _) = sample.outcomes.labels(rows, &mut spare.outcomes)?;
        Ok(vectorized!(self.advance::<_, true>(risks, codes, u64::from)))
    }

    /// `CODES` says that the outcomes are label codes, which have been checked and may be missing.
    #[inline(always)]
    fn advance<T: Copy, const CODES: bool>(
        &mut self,
        risks: &[[u8; 8]],
        outcomes: &[T],
        widen: impl Fn(T) -> u64,
    ) -> Option<usize> {
        const GROUPS_AHEAD: usize = 32;
        let (bins, mut wrong, mut lacking) = (self.bins, [0; LANES], [0; LANES]);
        let groups = risks.as_chunks::<LANES>().0.iter().zip(outcomes.as_chunks::<LANES>().0);
        for ((risks, outcomes), waiting) in groups.zip(&mut self.waiting) {
            prefetch(std::ptr::from_ref(risks).wrapping_add(GROUPS_AHEAD));
            prefetch(std::ptr::from_ref(outcomes).wrapping_add(GROUPS_AHEAD));
            add_group(&mut self.sums, waiting);
            let (risks, outcomes) = (*risks, *outcomes);
            for lane in 0..LANES {
                let (bits, outcome) = (u64::from_ne_bytes(risks[lane]), widen(outcomes[lane]));
                let unscored = u64::from(f64::from_bits(bits).is_nan()).wrapping_neg();
                let lacks = unscored | if CODES { (outcome >> 1).wrapping_neg() } else { 0 };
                let bits = bits & !unscored;
                // Between 0 and 1 the bits of floats are in order, so for any other value a top bit is set here.
                wrong[lane] |= (bits | ONE.wrapping_sub(bits)) >> 63 | if CODES { 0 } else { outcome >> 1 };
                lacking[lane] += lacks & 1;
                let gap = f64::from_bits(outcome.wrapping_neg() & ONE) - f64::from_bits(bits);
                waiting.0[lane] = bins.last_edge(f64::from_bits(bits));
                waiting.1[lane] = f64::from_bits(gap.to_bits() & !lacks);
            }
        }
        (wrong == [0; LANES]).then_some(lacking.iter().sum::<u64>() as usize)
    }

    /// Rows beyond a short block have no gap, so any finite weight will do for them.
    fn weigh(&mut self, weights: &[f64; BLOCK]) {
        vectorized!({
            for ((_, gaps), &weights) in self.waiting.iter_mut().zip(weights.as_chunks::<LANES>().0) {
                *gaps = std::array::from_fn(|lane| gaps[lane] * weights[lane]);
            }
        });
    }

    fn replace(&mut self, block: &Block, len: usize) {
        vectorized!([len] {
            for (first, (edges, gaps)) in (0..BLOCK).step_by(LANES).zip(&mut self.waiting) {
                *edges = std::array::from_fn(|lane| block.bins[first + lane].into());
                *gaps = std::array::from_fn(|lane| if first + lane < len { block.gap(first + lane) } else { 0.0 });
            }
        });
    }

    fn add_waiting(&mut self) {
        self.waiting.iter().for_each(|group| add_group(&mut self.sums, group));
    }

    /// `gaps` has an entry for each edge. The rows at the last edge belong to the bin before it.
    fn finish(&mut self, gaps: &mut [f64]) {
        self.add_waiting();
        for edge in 0..gaps.len() {
            gaps[edge.min(gaps.len() - 2)] += self.sums.iter().map(|lane| lane[edge]).sum::<f64>();
        }
    }
}

#[inline(always)]
fn add_group(sums: &mut [[f64; FEW_BINS + 9]; LANES], (edges, gaps): &([u64; LANES], [f64; LANES])) {
    for lane in 0..LANES {
        sums[lane][usize::from(edges[lane] as u8)] += gaps[lane];
    }
}
