//! The mean curves of one score over the groups. Each is a sum of jumps in fixed point, so the order changes nothing.

use super::top::blocks;
use crate::order::{Walk, Weight};

/// A curve's value at a point is the sum of its jumps so far, over [`Curves::UNIT`] times its number of groups.
#[derive(Clone, Debug)]
pub struct Curves {
    /// The true positive rate at evenly spaced false positive rates from 0 to 1.
    pub roc: Vec<i64>,
    /// The precision at evenly spaced recalls from 0 to 1.
    pub precision: Vec<i64>,
    /// The chance of a true row in the top 1, 2 and so on.
    pub hits: Vec<i64>,
}

/// The nearest whole number. The addition leaves it in the low bits, which is quicker than a checked conversion.
#[inline(always)]
fn nearest(value: f64) -> i64 {
    const ROUNDER: f64 = (3u64 << 51) as f64;
    ((value + ROUNDER).to_bits() as i64).wrapping_sub(ROUNDER.to_bits() as i64)
}

#[inline(always)]
fn fixed(value: f64) -> i64 {
    nearest(value * Curves::UNIT)
}

impl Curves {
    pub const UNIT: f64 = (1u64 << 32) as f64;

    pub(super) fn new(intervals: usize, depth: usize) -> Self {
        Self { roc: vec![0; intervals + 1], precision: vec![0; intervals + 1], hits: vec![0; depth] }
    }

    #[inline(always)]
    pub(super) fn add_steps<W: Weight>(&mut self, walk: Walk<W>) {
        /// So that a rate that lies on the grid is not rounded off it.
        const SLACK: f64 = 1e-9;
        let (positives, negatives, last) =
            (walk.total.positives.float(), walk.total.negatives.float(), self.roc.len() - 1);
        let (per_positive, per_negative) = (1.0 / positives, last as f64 / negatives);
        let next_point = |place: f64| (nearest(place + (0.5 - SLACK)) as usize).min(last);
        let Some((above, steps)) = walk.steps.split_last() else { return };
        let (mut true_seen, mut false_seen, mut start, mut height) = (0.0, above.gap.float(), 0, 0);
        for step in steps.iter().rev() {
            let (mass, from) = (step.positives.float() * per_positive, false_seen * per_negative);
            (true_seen, false_seen) = (true_seen + step.positives.float(), false_seen + step.tied.float());
            if negatives > 0.0 {
                let (to, mut risen) = (false_seen * per_negative, 0);
                if to > from {
                    // Ties make a slope.
                    for point in next_point(from)..next_point(to) {
                        let now = fixed(mass * (point as f64 - from) / (to - from));
                        self.roc[point] += now - std::mem::replace(&mut risen, now);
                    }
                }
                self.roc[next_point(to)] += fixed(mass) - risen;
            }
            let precision = fixed(true_seen / (true_seen + false_seen));
            if let Some(jump) = self.precision.get_mut(start) {
                *jump += precision - std::mem::replace(&mut height, precision);
            }
            start = nearest(true_seen * per_positive * last as f64 + (0.5 + SLACK)) as usize;
            false_seen += step.gap.float();
        }
    }

    #[inline(always)]
    pub(super) fn add_hits(&mut self, walk: Walk) {
        if let Some(first) = blocks(walk).next() {
            first.first_true(self.hits.len() as u64, |rank, chance| self.hits[rank as usize - 1] += fixed(chance));
        }
    }

    pub(super) fn merge(&mut self, other: &Self) {
        for (ours, theirs) in
            [(&mut self.roc, &other.roc), (&mut self.precision, &other.precision), (&mut self.hits, &other.hits)]
        {
            ours.iter_mut().zip(theirs).for_each(|(ours, theirs)| *ours += theirs);
        }
    }
}
