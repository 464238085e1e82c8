//! Each bin's events less its summed risk, which is all that the calibration error needs.
//!
//! With even bins the pass is about as quick as reading the memory. One loop finds the bins of a block with SIMD while
//! it adds up the block before, so that the vector units, the stores and the memory are all busy at once.

use std::ops::Range;

use super::binner::{Binner, Block};
use super::even::EvenBins;
use crate::column::{BLOCK, NumberType, Numbers, blocks};
use crate::simd::{prefetch, vectorized};
use crate::{Result, parallel};

/// Copies of the sums, so that a run of rows in one bin does not wait for each addition in turn.
const LANES: usize = 8;
/// A bin's number is read as one byte, which needs no bounds check.
const FEW_BINS: usize = u8::MAX as usize;
const ONE: u64 = 1f64.to_bits();

/// The gap of each bin, and the number of rows that have both an outcome and a risk. The gaps add across batches.
pub fn bin_gaps(labels: &Numbers, risks: &Numbers, edges: &[f64]) -> Result<(Vec<f64>, u64)> {
    let binner = Binner::new(labels, risks, edges)?;
    let n_bins = binner.n_bins;
    let parts = parallel::map(parallel::spans(risks.len(), n_bins), risks.len(), |span| {
        let (mut gaps, mut block, mut used) = (vec![0.0; n_bins + 1], Block::default(), span.len() as u64);
        if let Some(bins) = binner.even().filter(|_| n_bins <= FEW_BINS) {
            let mut pipeline = Pipeline::new(bins);
            for rows in blocks(span) {
                if !pipeline.take_clean(labels, risks, rows.clone(), &mut block)? {
                    used -= binner.read(rows.clone(), &mut block)? as u64;
                    pipeline.replace(&block, rows.len());
                }
            }
            pipeline.finish(&mut gaps);
        } else {
            for rows in blocks(span) {
                used -= binner.read(rows.clone(), &mut block)? as u64;
                (0..rows.len()).for_each(|row| gaps[block.bins[row] as usize] += block.gap(row));
            }
        }
        Ok((gaps, used))
    });
    parts.into_iter().try_fold((vec![0.0; n_bins], 0), |(mut gaps, used), part: Result<(Vec<f64>, u64)>| {
        let (more_gaps, more_used) = part?;
        gaps.iter_mut().zip(more_gaps).for_each(|(gap, more)| *gap += more);
        Ok((gaps, used + more_used))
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

    /// Adds up the waiting rows and lets these wait. Returns false if they must be [`replace`](Self::replace)d,
    /// because a value is missing or wrong or the block is short.
    fn take_clean(&mut self, labels: &Numbers, risks: &Numbers, rows: Range<usize>, spare: &mut Block) -> Result<bool> {
        if rows.len() < BLOCK {
            self.add_waiting();
            return Ok(false);
        }
        let risks = (risks.stored(rows.clone(), NumberType::F64))
            .unwrap_or_else(|| bytemuck::cast_slice(risks.floats(rows.clone(), &mut spare.risks)));
        if let Some(outcomes) = labels.stored(rows.clone(), NumberType::I64) {
            return Ok(vectorized!(self.advance(risks, outcomes, u64::from_ne_bytes)));
        }
        let (codes, _) = labels.labels(rows, &mut spare.outcomes)?;
        Ok(vectorized!(self.advance(risks, codes, u64::from)))
    }

    #[inline(always)]
    fn advance<T: Copy>(&mut self, risks: &[[u8; 8]], outcomes: &[T], widen: impl Fn(T) -> u64) -> bool {
        const GROUPS_AHEAD: usize = 32;
        let (bins, mut outcome_bits, mut range_bits) = (self.bins, [0; 4], [0; 4]);
        let groups = risks.as_chunks::<LANES>().0.iter().zip(outcomes.as_chunks::<LANES>().0);
        for ((risks, outcomes), waiting) in groups.zip(&mut self.waiting) {
            prefetch(std::ptr::from_ref(risks).wrapping_add(GROUPS_AHEAD));
            prefetch(std::ptr::from_ref(outcomes).wrapping_add(GROUPS_AHEAD));
            add_group(&mut self.sums, waiting);
            let (risks, outcomes) = (*risks, *outcomes);
            for lane in 0..LANES {
                let (bits, outcome) = (u64::from_ne_bytes(risks[lane]), widen(outcomes[lane]));
                // Between 0 and 1 the bits of floats are in order, so for any other value a top bit is set here.
                range_bits[lane % 4] |= bits | ONE.wrapping_sub(bits);
                outcome_bits[lane % 4] |= outcome;
                waiting.0[lane] = bins.last_edge(f64::from_bits(bits));
                waiting.1[lane] = f64::from_bits(outcome.wrapping_neg() & ONE) - f64::from_bits(bits);
            }
        }
        (0..4).fold(0, |wrong, lane| wrong | outcome_bits[lane] >> 1 | range_bits[lane] >> 63) == 0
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
