//! AUC, average precision and `DeLong`'s variance, as sums over the steps.
//!
//! A row's *placement* is twice the number of rows of the other class that it correctly outranks, ties counting half.
//! Without weights the sums are whole numbers, so the AUC is exact and a variance of zero comes out as zero.

use std::ops::AddAssign;

use super::design::Spread;
use crate::order::{Classes, Step, Walk, Weight, Wins};

/// A weight with a type that holds sums of its products.
pub trait Multiply: Weight {
    type Product: Copy + Default + AddAssign + Send + Sync;

    fn times(self, other: Self) -> Self::Product;
    fn times_square(self, other: Self) -> Self::Product;
    fn product_float(product: Self::Product) -> f64;
}

impl Multiply for u64 {
    type Product = u128;

    #[inline(always)]
    fn times(self, other: Self) -> u128 {
        u128::from(self) * u128::from(other)
    }
    #[inline(always)]
    fn times_square(self, other: Self) -> u128 {
        other.times(other) * u128::from(self)
    }
    fn product_float(product: u128) -> f64 {
        product as f64
    }
}

impl Multiply for f64 {
    type Product = f64;

    #[inline(always)]
    fn times(self, other: Self) -> f64 {
        self * other
    }
    #[inline(always)]
    fn times_square(self, other: Self) -> f64 {
        self * other * other
    }
    fn product_float(product: f64) -> f64 {
        product
    }
}

/// The placement of each kind of row in a step.
#[inline(always)]
pub(super) fn placements<W: Weight>(step: Step<W>, below: Classes<W>, total: Classes<W>) -> Step<W> {
    let reached = total.positives - below.positives;
    Step {
        gap: reached + reached,
        tied: reached + reached - step.positives,
        positives: below.negatives + below.negatives + step.tied,
    }
}

#[derive(Clone, Copy, Default)]
pub struct Discrimination<W: Multiply = u64> {
    pub total: Classes<W>,
    /// The summed placements of either class.
    pub(super) placements: W::Product,
    squares: Classes<W::Product>,
    precisions: f64,
}

impl<W: Multiply> Discrimination<W> {
    /// The sums over one stretch. The variance is only meaningful if `VARIANCE` is set.
    #[inline(always)]
    pub fn of<const VARIANCE: bool>(walk: Walk<W>) -> Self {
        let (mut sums, total) = (Self { total: walk.total, ..Self::default() }, walk.total);
        for (step, below) in walk.iter() {
            let placed = placements(step, below, total);
            sums.placements += step.positives.times(placed.positives);
            let (hits, rows) = ((total.positives - below.positives).float(), (total.rows() - below.rows()).float());
            // Sums of weights are rounded, so the rows at the very top may seem to be none.
            sums.precisions += step.positives.float() * if hits < rows { hits / rows } else { 1.0 };
            if VARIANCE {
                sums.squares.positives += step.positives.times_square(placed.positives);
                sums.squares.negatives += step.gap.times_square(placed.gap);
                sums.squares.negatives += step.tied.times_square(placed.tied);
            }
        }
        sums
    }

    /// The sums over all stretches.
    pub fn merge(parts: impl IntoIterator<Item = Self>) -> Self {
        parts.into_iter().fold(Self::default(), |mut all, part| {
            all.total = part.total;
            all.placements += part.placements;
            all.squares.positives += part.squares.positives;
            all.squares.negatives += part.squares.negatives;
            all.precisions += part.precisions;
            all
        })
    }

    pub fn auc(&self) -> f64 {
        share(W::product_float(self.placements), 2.0 * self.total.positives.float() * self.total.negatives.float())
    }

    pub fn average_precision(&self) -> f64 {
        share(self.precisions, self.total.positives.float())
    }

    pub(super) fn weight(&self) -> Classes<f64> {
        Classes { positives: self.total.positives.float(), negatives: self.total.negatives.float() }
    }

    pub(super) fn with_spread(&self, rows: Classes, spread: Spread) -> Figures {
        Figures { rows, weight: self.weight(), auc: self.auc(), average_precision: self.average_precision(), spread }
    }
}

fn share(part: f64, whole: f64) -> f64 {
    if whole > 0.0 { (part / whole).clamp(0.0, 1.0) } else { f64::NAN }
}

impl Discrimination {
    /// Sums that give the AUC alone.
    pub(super) fn of_wins(wins: &Wins) -> Self {
        Self { total: wins.total, placements: wins.doubled, precisions: f64::NAN, ..Self::default() }
    }

    /// NaN unless each class has two rows.
    pub fn variance(&self) -> f64 {
        delong_variance(self.placements, self.squares, self.total)
    }

    /// For sums that were made with `VARIANCE`.
    pub fn figures(&self) -> Figures {
        self.with_spread(self.total, Spread::of_plain_rows(self.variance(), self.total))
    }
}

/// `DeLong`, `DeLong` and Clarke-Pearson 1988, from the sum that both classes' placements have, and their squares.
pub(super) fn delong_variance(sum: u128, squares: Classes<u128>, Classes { positives, negatives }: Classes) -> f64 {
    if positives < 2 || negatives < 2 {
        return f64::NAN;
    }
    // Centring on the whole part of the mean first avoids cancellation.
    let of_mean = |squares: u128, count: u64, others: u64| {
        let (mean, remainder) = (sum / u128::from(count), sum % u128::from(count));
        let spread = squares.saturating_sub(mean * (sum + remainder)) as f64 - remainder.pow(2) as f64 / count as f64;
        spread / (2.0 * others as f64).powi(2) / (count as f64 * (count - 1) as f64)
    };
    of_mean(squares.positives, positives, negatives) + of_mean(squares.negatives, negatives, positives)
}

/// How well a score separates the classes.
#[derive(Clone, Copy, Debug)]
pub struct Figures {
    /// The rows that have both an outcome and a score.
    pub rows: Classes,
    pub weight: Classes<f64>,
    pub auc: f64,
    pub average_precision: f64,
    pub spread: Spread,
}
