//! One walk down a sorted list for many replicates, each in a SIMD lane.
//!
//! The sums are those of [`Discrimination`](crate::prediction::Discrimination), and only ever give a variance.

use std::ops::Range;

use crate::memory::Grow;
use crate::scratch::reuse;
use crate::simd::prefetch;

pub(super) const LANES: usize = 32;
pub(super) type Lanes = [f64; LANES];

/// The rows that have a score, as in [`Ordered`](crate::prediction::Ordered).
#[derive(Default)]
pub(super) struct List {
    pub(super) rows: Vec<u32>,
    pub(super) units: Vec<u32>,
    pub(super) step_ends: Vec<[u32; 3]>,
}

/// What the rows of one list add up to in each replicate.
#[derive(Default)]
pub(super) struct Sums {
    pub(super) positives: Lanes,
    pub(super) negatives: Lanes,
    /// Pairs of a true and a false row that are the wrong way round. A tie counts half.
    pub(super) inversions: Lanes,
    pub(super) precisions: Lanes,
}

/// How often the rows at these places were drawn, or their weight.
#[inline(always)]
pub(super) fn add_up<const WEIGHTED: bool>(
    counts: &[[u8; LANES]],
    units: &[u32],
    rows: &[u32],
    weights: &[f64],
    places: Range<usize>,
) -> Lanes {
    let (mut weighted, mut whole) = ([0.0; LANES], [0i32; LANES]);
    for at in places.rev() {
        prefetch(counts.as_ptr().wrapping_add(units[at.saturating_sub(24)] as usize));
        let drawn = counts[units[at] as usize];
        if WEIGHTED {
            prefetch(weights.as_ptr().wrapping_add(rows[at.saturating_sub(24)] as usize));
            let weight = weights[rows[at] as usize];
            for lane in 0..LANES {
                weighted[lane] += weight * f64::from(drawn[lane]);
            }
        } else {
            (0..LANES).for_each(|lane| whole[lane] += i32::from(drawn[lane]));
        }
    }
    if !WEIGHTED {
        (0..LANES).for_each(|lane| weighted[lane] = f64::from(whole[lane]));
    }
    weighted
}

impl List {
    /// Becomes the rows of `whole` whose flag is set.
    pub(super) fn restrict(&mut self, whole: &Self, present: &[u8], before: &mut Vec<u32>) {
        let (len, mut kept) = (whole.rows.len(), 0);
        let (rows, units, before) = (reuse(&mut self.rows, len), reuse(&mut self.units, len), reuse(before, len + 1));
        for ((&row, &unit), before) in whole.rows.iter().zip(&whole.units).zip(&mut before[1..]) {
            (rows[kept], units[kept]) = (row, unit);
            kept += usize::from(present[row as usize]);
            *before = kept as u32;
        }
        let (step_ends, mut n_steps) = (reuse(&mut self.step_ends, whole.step_ends.len()), 0);
        for ends in &whole.step_ends {
            let ends = ends.map(|end| before[end as usize]);
            step_ends[n_steps] = ends;
            n_steps += usize::from(ends[2] > ends[1]);
        }
        // The last entry, the gap above every step, has no positives but is kept.
        self.step_ends.truncate(n_steps + 1);
    }

    /// Goes down the list. For the steps above rank `deepest`, adds to `blocks` the rows before, in and true in each.
    #[inline(always)]
    pub(super) fn walk<const WEIGHTED: bool>(
        &self,
        counts: &[[u8; LANES]],
        weights: &[f64],
        deepest: f64,
        blocks: &mut Vec<[Lanes; 3]>,
    ) -> Sums {
        let (mut sums, mut steps) = (Sums::default(), self.step_ends.iter().rev());
        let (mut above, mut near_top) = (steps.next().map_or(0, |last| last[0] as usize), deepest > 0.0);
        for &[start, first_true, end] in steps {
            let [start, first_true, end] = [start as usize, first_true as usize, end as usize];
            let gap = add_up::<WEIGHTED>(counts, &self.units, &self.rows, weights, end..above);
            let positives = add_up::<WEIGHTED>(counts, &self.units, &self.rows, weights, first_true..end);
            let tied = add_up::<WEIGHTED>(counts, &self.units, &self.rows, weights, start..first_true);
            if near_top {
                let better: Lanes = std::array::from_fn(|lane| sums.positives[lane] + sums.negatives[lane] + gap[lane]);
                near_top = better.iter().any(|&better| better < deepest);
                blocks.add([better, std::array::from_fn(|lane| positives[lane] + tied[lane]), positives]);
            }
            for lane in 0..LANES {
                let (hits, false_hits) =
                    (sums.positives[lane] + positives[lane], sums.negatives[lane] + gap[lane] + tied[lane]);
                sums.inversions[lane] += positives[lane] * (false_hits - 0.5 * tied[lane]);
                sums.precisions[lane] += positives[lane] * hits / (hits + false_hits + f64::MIN_POSITIVE);
                (sums.positives[lane], sums.negatives[lane]) = (hits, false_hits);
            }
            above = start;
        }
        let rest = add_up::<WEIGHTED>(counts, &self.units, &self.rows, weights, 0..above);
        (0..LANES).for_each(|lane| sums.negatives[lane] += rest[lane]);
        sums
    }
}
