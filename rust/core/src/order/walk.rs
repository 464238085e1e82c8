//! The counts that every measure of discrimination is a sum over. They count rows, or add up their weights.

use std::iter::Sum;
use std::ops::{Add, AddAssign, Sub};

use bytemuck::Pod;

/// What rows are counted in: `u64` when each counts once, which is exact, and `f64` for weights.
pub trait Weight:
    Pod + Default + PartialOrd + Add<Output = Self> + Sub<Output = Self> + AddAssign + Sum + Send + Sync
{
    fn float(self) -> f64;
}

impl Weight for u64 {
    #[inline(always)]
    fn float(self) -> f64 {
        // Signed, since that conversion is one instruction.
        self as i64 as f64
    }
}

impl Weight for f64 {
    #[inline(always)]
    fn float(self) -> f64 {
        self
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Step<W = u64> {
    /// Negatives that score below this step and above the one before.
    pub gap: W,
    pub positives: W,
    /// Negatives that tie with the step's positives.
    pub tied: W,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Classes<W = u64> {
    pub positives: W,
    pub negatives: W,
}

impl<W: Weight> Classes<W> {
    pub fn rows(self) -> W {
        self.positives + self.negatives
    }
}

/// Consecutive steps, with what lies below them and in the whole column.
#[derive(Clone, Copy)]
pub struct Walk<'a, W = u64> {
    pub steps: &'a [Step<W>],
    pub below: Classes<W>,
    pub total: Classes<W>,
}

impl<'a, W: Weight> Walk<'a, W> {
    /// All the steps of a column.
    pub fn whole(steps: &'a [Step<W>]) -> Self {
        let positives = steps.iter().map(|step| step.positives).sum();
        let negatives = steps.iter().map(|step| step.gap + step.tied).sum();
        Self { steps, below: Classes::default(), total: Classes { positives, negatives } }
    }

    /// Each step with the rows that score strictly below it.
    #[inline(always)]
    pub fn iter(self) -> impl Iterator<Item = (Step<W>, Classes<W>)> + 'a {
        self.steps.iter().scan(self.below, |seen, &step| {
            let below = Classes { positives: seen.positives, negatives: seen.negatives + step.gap };
            *seen = Classes { positives: below.positives + step.positives, negatives: below.negatives + step.tied };
            Some((step, below))
        })
    }
}
