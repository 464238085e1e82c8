//! The steps of one group, on any subset of its rows.

use crate::order::{Classes, Step, Walk, Weight};
use crate::scratch::reuse;
use crate::simd::vectorized;

use super::counts::unpack;

/// With at most this many true rows, comparing each with every row is quicker than ranking the group.
pub(super) const FEW_TRUE: usize = 4;

#[derive(Default)]
pub(super) struct Steps<W> {
    by_rank: Vec<[W; 2]>,
    found: Vec<Step<W>>,
    /// A bit for each rank that a true row has.
    taken: Vec<u64>,
}

impl<W: Weight> Steps<W> {
    /// From each row's packed counts. `weight` is what a row counts for: nothing, if it is left out.
    #[inline(always)]
    pub(super) fn of_counts(&mut self, counts: &[i64], is_true: &[u8], weight: impl Iterator<Item = W>) -> Walk<'_, W> {
        let (by_rank, steps) = (reuse(&mut self.by_rank, counts.len()), reuse(&mut self.found, counts.len() + 1));
        let nothing = W::default();
        for ((&counts, &class), weight) in counts.iter().zip(is_true).zip(weight) {
            by_rank[unpack(counts).0 as usize][usize::from(class & 1)] += weight;
        }
        let (mut len, mut gap, mut total) = (0, nothing, Classes::default());
        for cell in by_rank {
            // Taking each cell leaves it clean for the next group.
            let [tied, positives] = std::mem::take(cell);
            steps[len] = Step { gap, positives, tied };
            total = Classes { positives: total.positives + positives, negatives: total.negatives + tied };
            len += usize::from(positives > nothing);
            gap = std::hint::select_unpredictable(positives > nothing, nothing, gap + tied);
        }
        steps[len] = Step { gap, positives: nothing, tied: nothing };
        Walk { steps: &steps[..=len], below: Classes::default(), total }
    }
}

impl Steps<u64> {
    /// As [`of_counts`](Self::of_counts) for all the `n_ranked` rows that have counts, reading only the true ones.
    #[inline(always)]
    pub(super) fn of_true_rows(&mut self, counts: &[i64], true_rows: &[u32], n_ranked: u64) -> Walk<'_> {
        let (by_rank, taken) =
            (reuse(&mut self.by_rank, counts.len()), reuse(&mut self.taken, counts.len().div_ceil(64)));
        for &row in true_rows {
            let (worse, no_better) = unpack(counts[row as usize]);
            let (cell, is_ranked) = (&mut by_rank[worse as usize], u64::from(no_better > 0));
            *cell = [cell[0] | u64::from(no_better), cell[1] + is_ranked];
            taken[worse as usize / 64] |= is_ranked << (worse % 64);
        }
        let (steps, mut len, mut passed, mut n_true) = (reuse(&mut self.found, true_rows.len() + 1), 0, 0, 0);
        for (word, bits) in taken.iter_mut().enumerate() {
            let mut bits = std::mem::take(bits);
            while bits != 0 {
                let worse = 64 * word as u64 + u64::from(bits.trailing_zeros());
                let [no_better, positives] = std::mem::take(&mut by_rank[worse as usize]);
                steps[len] = Step { gap: worse - passed, positives, tied: no_better - worse - positives };
                (len, passed, n_true, bits) = (len + 1, no_better, n_true + positives, bits & (bits - 1));
            }
        }
        steps[len] = Step { gap: n_ranked - passed, positives: 0, tied: 0 };
        let total = Classes { positives: n_true, negatives: n_ranked - n_true };
        Walk { steps: &steps[..=len], below: Classes::default(), total }
    }

    /// From the keys themselves, for the rows whose flag is set. `true_rows` are at most [`FEW_TRUE`].
    pub(super) fn of_keys(&mut self, keys: &[i64], kept: &[u8], true_rows: &[u32]) -> Walk<'_> {
        let (mut thresholds, mut n_true) = ([0; FEW_TRUE], 0);
        for &row in true_rows {
            thresholds[n_true] = keys[row as usize];
            n_true += usize::from(kept[row as usize]);
        }
        thresholds[..n_true].sort_unstable();
        let n_kept = vectorized!(kept.iter().map(|&flag| u32::from(flag)).sum::<u32>());
        let (steps, mut len, mut passed) = (reuse(&mut self.found, FEW_TRUE + 1), 0, 0);
        for tie in thresholds[..n_true].chunk_by(|a, b| a == b) {
            let threshold = tie[0];
            let (worse, no_better) = unpack(vectorized!([threshold] {
                let mut counts = 0;
                for (&key, &flag) in keys.iter().zip(kept) {
                    counts += (i64::from(key < threshold) | i64::from(key <= threshold) << 32) & -i64::from(flag);
                }
                counts
            }));
            let positives = tie.len() as u64;
            steps[len] =
                Step { gap: (worse - passed).into(), positives, tied: u64::from(no_better - worse) - positives };
            (len, passed) = (len + 1, no_better);
        }
        steps[len] = Step { gap: (n_kept - passed).into(), positives: 0, tied: 0 };
        Walk::whole(&steps[..=len])
    }
}
