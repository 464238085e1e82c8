//! A sample sorted once by score, so that a replicate only has to reweight it.

use super::discrimination::Multiply;
use super::{Discrimination, Sample};
use crate::Result;
use crate::column::{BLOCK, KeyBlock, blocks, label};
use crate::memory::{self, Grow};
use crate::order::{Classes, Step, Walk};
use crate::scratch::reuse;
use crate::simd::unrolled;

/// The rows that have both an outcome and a score, by rising score, with negatives first among ties.
pub struct Ordered {
    /// Where each was in the sample.
    pub(crate) rows: Vec<u32>,
    /// The unit of each, unless each is a unit, in this order.
    units: Option<Vec<u32>>,
    pub(super) weights: Option<Vec<f64>>,
    /// For each step, where its gap, its tied negatives and its positives end.
    pub(crate) step_ends: Vec<[u32; 3]>,
}

#[derive(Clone, Copy, Debug)]
pub struct Replicate {
    pub auc: f64,
    pub average_precision: f64,
    /// The weight of all rows that were drawn.
    pub weight: f64,
}

#[derive(Default)]
pub struct Workspace {
    pub(super) counts: Vec<u8>,
    pub(super) weights: Vec<f64>,
    within_groups: Vec<[u8; 8]>,
    before_groups: Vec<u32>,
    weights_before: Vec<f64>,
    counted_steps: Vec<Step>,
    weighted_steps: Vec<Step<f64>>,
}

impl Ordered {
    /// Without `unit_of_row`, the units are these rows, and their order depends on their content alone.
    pub fn new(sample: &Sample, unit_of_row: Option<&[u32]>) -> Result<Self> {
        let len = sample.rows()?;
        let mut sorted: Vec<(i64, u64, u32)> = memory::with_capacity(len);
        let (mut keys, mut classes, mut weights) = (KeyBlock::default(), [0; BLOCK], [0.0; BLOCK]);
        for rows in blocks(0..len) {
            let (classes, _) = sample.outcomes.labels(rows.clone(), &mut classes)?;
            sample.scores.keys(rows.clone(), &mut keys);
            let used = |at: usize| classes[at] != label::MISSING && keys.present().is_none_or(|flags| flags[at] != 0);
            let weights = sample.weights(rows.clone(), &mut weights, used)?;
            // The sign bit of a weight is free for the class.
            let entry = |at: usize| {
                (keys.keys()[at], u64::from(classes[at]) << 63 | weights[at].to_bits(), (rows.start + at) as u32)
            };
            sorted.extend((0..rows.len()).filter(|&at| used(at)).map(entry));
        }
        sorted.sort_unstable_by_key(|&(key, class_and_weight, _)| i128::from(key) << 64 | i128::from(class_and_weight));
        let (mut step_ends, mut start) = (Vec::new(), 0);
        for ties in sorted.chunk_by(|a, b| a.0 == b.0) {
            let (negatives, end) = (ties.partition_point(|row| row.1 >> 63 == 0) as u32, start + ties.len() as u32);
            if start + negatives < end {
                step_ends.add([start, start + negatives, end]);
            }
            start = end;
        }
        step_ends.add([start; 3]);
        let rows = memory::collected(sorted.iter().map(|row| row.2));
        let units = unit_of_row.map(|units| memory::collected(rows.iter().map(|&row| units[row as usize])));
        let weights =
            sample.weights.as_ref().map(|_| memory::collected(sorted.iter().map(|row| f64::from_bits(row.1).abs())));
        Ok(Self { rows, units, weights, step_ends })
    }

    /// The figures when each unit is drawn `counts` times. Leaves each row's count, and its weight if there are
    /// weights, in `space`.
    pub fn replicate(&self, counts: &[u8], space: &mut Workspace) -> Replicate {
        let len = self.rows.len();
        let drawn = reuse(&mut space.counts, (len + 1).next_multiple_of(8));
        match &self.units {
            Some(units) => unrolled(units, drawn, |unit, drawn| *drawn = counts[unit as usize]),
            None => drawn[..len].copy_from_slice(counts),
        }
        let Some(weights) = &self.weights else {
            let groups = len / 8 + 1;
            let (within, before) = (reuse(&mut space.within_groups, groups), reuse(&mut space.before_groups, groups));
            accumulate(drawn, within, before);
            let within = within.as_flattened();
            return self.walk(|row| u64::from(before[row / 8] + u32::from(within[row])), &mut space.counted_steps);
        };
        let (weighted, before) = (reuse(&mut space.weights, len), reuse(&mut space.weights_before, len + 1));
        let mut running = 0.0;
        for (((weighted, before), weight), &drawn) in
            weighted.iter_mut().zip(&mut before[1..]).zip(weights).zip(&*drawn)
        {
            *weighted = weight * f64::from(drawn);
            running += *weighted;
            *before = running;
        }
        self.walk(|row| before[row], &mut space.weighted_steps)
    }

    #[inline(always)]
    fn walk<W: Multiply>(&self, before: impl Fn(usize) -> W, steps: &mut Vec<Step<W>>) -> Replicate {
        let (steps, mut seen) = (reuse(steps, self.step_ends.len()), W::default());
        let mut total = Classes::default();
        for (step, ends) in steps.iter_mut().zip(&self.step_ends) {
            let (gap, tied, positives) = (before(ends[0] as usize), before(ends[1] as usize), before(ends[2] as usize));
            (*step, seen) = (Step { gap: gap - seen, tied: tied - gap, positives: positives - tied }, positives);
            total.positives += step.positives;
            total.negatives += step.gap + step.tied;
        }
        let sums = Discrimination::of::<false>(Walk { steps, below: Classes::default(), total });
        Replicate { auc: sums.auc(), average_precision: sums.average_precision(), weight: seen.float() }
    }
}

/// The counts before each group of eight rows, and before each row within its group. One multiplication makes those,
/// since eight counts never come near filling a byte.
fn accumulate(counts: &[u8], within: &mut [[u8; 8]], before: &mut [u32]) {
    let mut running = 0;
    for ((counts, within), before) in counts.as_chunks::<8>().0.iter().zip(within).zip(before) {
        let sums = u64::from_le_bytes(*counts).wrapping_mul(u64::MAX / 255);
        (*within, *before) = ((sums << 8).to_le_bytes(), running);
        running += (sums >> 56) as u32;
    }
}
