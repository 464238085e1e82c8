//! The metrics of the top of a list: reciprocal rank, hits, recall and NDCG at k.
//!
//! Each is its expectation over all orders of the tied rows (`McSherry` and Najork 2008).

use crate::memory::collected;
use crate::order::Walk;
use crate::ranking::{Cutoff, Recall};

/// A block of tied rows that holds a true one.
#[derive(Clone, Copy)]
pub(super) struct Block {
    pub(super) better: u64,
    pub(super) rows: u64,
    pub(super) positives: u64,
}

/// The blocks of a list, best first. Only the last step of `walk` has no positives.
#[inline(always)]
pub(super) fn blocks(walk: Walk<'_>) -> impl Iterator<Item = Block> + Clone + '_ {
    let (above, steps) = walk.steps.split_last().map_or((0, walk.steps), |(last, steps)| (last.gap, steps));
    steps.iter().rev().scan(above, |seen, step| {
        let block = Block { better: *seen, rows: step.positives + step.tied, positives: step.positives };
        *seen += block.rows + step.gap;
        Some(block)
    })
}

impl Block {
    /// Calls `visit` with each rank up to `last` that the block's first true row may have, and its chance. Returns the
    /// chance that it lies beyond.
    #[inline(always)]
    pub(super) fn first_true(self, last: u64, mut visit: impl FnMut(u64, f64)) -> f64 {
        if self.rows == self.positives {
            if self.better < last {
                visit(self.better + 1, 1.0);
            }
            return f64::from(u8::from(self.better >= last));
        }
        let mut beyond = 1.0;
        for place in 0..last.saturating_sub(self.better).min(self.rows) {
            let share = self.positives as i64 as f64 / (self.rows - place) as i64 as f64;
            visit(self.better + place + 1, beyond * share);
            beyond *= 1.0 - share;
            if beyond < 1e-18 {
                return 0.0;
            }
        }
        beyond
    }
}

pub(super) struct Top {
    cutoffs: Vec<Cutoff>,
    /// The discounted gain of a list whose first so many rows are true.
    gains: Vec<f64>,
}

impl Top {
    /// For lists of up to `longest` items.
    pub(super) fn new(cutoffs: &[Cutoff], longest: u64) -> Self {
        let deepest = cutoffs.iter().map(|cutoff| cutoff.rows(longest)).max().unwrap_or(0).min(longest);
        let gains = (0..=deepest).scan(0.0, |gain, rank| {
            *gain += if rank == 0 { 0.0 } else { 1.0 / (rank as f64 + 1.0).log2() };
            Some(*gain)
        });
        Self { cutoffs: cutoffs.to_vec(), gains: collected(gains) }
    }

    pub(super) fn n_cutoffs(&self) -> usize {
        self.cutoffs.len()
    }

    /// The last rank that any cutoff reaches.
    pub(super) fn deepest(&self) -> usize {
        self.gains.len() - 1
    }

    /// Writes the reciprocal rank, then the hit, the recall and the NDCG at every cutoff. `misses` are the true items
    /// that have no score.
    #[inline(always)]
    pub(super) fn write(&self, walk: Walk, misses: u64, out: &mut [f64]) {
        if walk.total.positives + misses == 0 {
            return out.fill(f64::NAN);
        }
        let (first, (of_first, rest)) = (blocks(walk).next(), out.split_at_mut(1 + self.cutoffs.len()));
        of_first.fill(0.0);
        if let Some(first) = first {
            first.first_true(u64::MAX, |rank, chance| of_first[0] += chance / rank as i64 as f64);
            for (hit, cutoff) in of_first[1..].iter_mut().zip(&self.cutoffs) {
                *hit = 1.0 - first.first_true(cutoff.rows(walk.total.rows()), |_, _| {});
            }
        }
        self.write_recall_and_ndcg(&blocks(walk), walk.total.rows(), walk.total.positives + misses, rest);
    }

    /// For a list of `n_ranked` rows that should have `listed` true ones.
    #[inline(always)]
    pub(super) fn write_recall_and_ndcg(
        &self,
        blocks: &(impl Iterator<Item = Block> + Clone),
        n_ranked: u64,
        listed: u64,
        out: &mut [f64],
    ) {
        let (recalls, ndcgs) = out.split_at_mut(self.cutoffs.len());
        for ((recall, ndcg), cutoff) in recalls.iter_mut().zip(ndcgs).zip(&self.cutoffs) {
            let k = cutoff.rows(n_ranked);
            let gain_to = |rank: u64| self.gains[(rank.min(k) as usize).min(self.deepest())];
            let (mut found, mut gain) = (Recall::new(k), 0.0);
            for Block { better, rows, positives } in blocks.clone().take_while(|block| block.better < k) {
                found.add(positives, better, rows);
                let share = if rows == positives { 1.0 } else { positives as i64 as f64 / rows as i64 as f64 };
                gain += share * (gain_to(better + rows) - gain_to(better));
            }
            *recall = found.expected() / listed as i64 as f64;
            // A share of a short list may be no rows at all.
            let ratio = if k == 0 && listed > 0 { 0.0 } else { gain / gain_to(listed) };
            *ndcg = if ratio > 1.0 { 1.0 } else { ratio };
        }
    }
}
