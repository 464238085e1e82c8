//! AUC, average precision and `DeLong`'s variance, as sums over the steps.

use crate::Result;
use crate::column::Numbers;
use crate::order::{Classes, Walk, walk_steps};

/// A row's *placement* is twice the number of rows of the other class that it correctly outranks, ties counting half.
/// The sums are whole numbers, so the AUC is exact and a variance of zero comes out as zero.
#[derive(Clone, Copy, Debug, Default)]
pub struct Discrimination {
    pub total: Classes,
    placements: u128,
    positive_squares: u128,
    negative_squares: u128,
    precisions: f64,
}

impl Discrimination {
    /// The sums over one stretch. The variance is only meaningful if `VARIANCE` is set.
    #[inline(always)]
    pub fn of<const VARIANCE: bool>(walk: Walk) -> Self {
        let (mut sums, total) = (Self { total: walk.total, ..Self::default() }, walk.total);
        let times = |count: u64, value: u64| u128::from(count) * u128::from(value);
        for (step, below) in walk.iter() {
            let (placement, reached) = (2 * below.negatives + step.tied, total.positives - below.positives);
            sums.placements += times(step.positives, placement);
            let precision = reached as i64 as f64 / (total.rows() - below.rows()).max(1) as i64 as f64;
            sums.precisions += step.positives as i64 as f64 * precision;
            if VARIANCE {
                let squares = |count: u64, value: u64| times(value, value) * u128::from(count);
                sums.positive_squares += squares(step.positives, placement);
                sums.negative_squares +=
                    squares(step.gap, 2 * reached) + squares(step.tied, 2 * reached - step.positives);
            }
        }
        sums
    }

    /// The sums over all stretches.
    pub fn merge(parts: impl IntoIterator<Item = Self>) -> Self {
        parts.into_iter().fold(Self::default(), |all, part| Self {
            total: part.total,
            placements: all.placements + part.placements,
            positive_squares: all.positive_squares + part.positive_squares,
            negative_squares: all.negative_squares + part.negative_squares,
            precisions: all.precisions + part.precisions,
        })
    }

    pub fn auc(&self) -> f64 {
        self.placements as f64 / (2.0 * self.total.positives as f64 * self.total.negatives as f64)
    }

    pub fn average_precision(&self) -> f64 {
        self.precisions / self.total.positives as f64
    }

    /// NaN unless each class has two rows.
    pub fn variance(&self) -> f64 {
        let Classes { positives, negatives } = self.total;
        if positives < 2 || negatives < 2 {
            return f64::NAN;
        }
        // Both classes' placements have the same sum. Centring on its whole mean first avoids cancellation.
        let of_mean = |squares: u128, count: u64, others: u64| {
            let (mean, remainder) = (self.placements / u128::from(count), self.placements % u128::from(count));
            let spread =
                (squares - mean * (self.placements + remainder)) as f64 - remainder.pow(2) as f64 / count as f64;
            spread / (2.0 * others as f64).powi(2) / (count as f64 * (count - 1) as f64)
        };
        of_mean(self.positive_squares, positives, negatives) + of_mean(self.negative_squares, negatives, positives)
    }
}

/// The sums over the rows that have both a label and a score.
pub fn discriminate<const VARIANCE: bool>(labels: &Numbers, scores: &Numbers) -> Result<Discrimination> {
    Ok(Discrimination::merge(walk_steps(labels, scores, Discrimination::of::<VARIANCE>)?.parts))
}
