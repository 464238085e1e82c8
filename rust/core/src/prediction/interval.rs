//! An interval for the AUC that keeps its level with few events, near 0 and 1, and with unequal spreads.
//!
//! `DeLong`'s limits trust a variance that a few misplaced rows decide, and that is 0 when none happens to be seen.
//! Newcombe's (2006, method 5) ask instead which true values could have given this AUC, but assume a shape for the
//! scores. This is the union of `DeLong`'s with limits of Newcombe's kind, whose variance is scaled to the observed one
//! as far as the data can tell.

use super::distributions::t_quantile;

/// The assumed variance weighs as much as this many rows of the smaller class would at an AUC of a half.
const PRIOR_ROWS: f64 = 8.0;
/// The variance changes so slowly with the AUC that each step gains a digit.
const STEPS: usize = 6;

/// The limits at one level of confidence.
#[derive(Clone, Copy, Debug)]
pub struct AucLimits {
    pub(super) critical: f64,
}

impl AucLimits {
    /// `degrees` is infinite unless the variance rests on clusters or weights.
    pub fn new(confidence: f64, degrees: f64) -> Self {
        Self { critical: t_quantile(0.5 + confidence / 2.0, degrees) }
    }

    /// The low and the high limit. Both are NaN unless each class has more than one row.
    pub fn of(self, auc: f64, variance: f64, positives: f64, negatives: f64) -> (f64, f64) {
        let (fewer, more) = (positives.min(negatives), positives.max(negatives));
        if (auc + variance + self.critical).is_nan() || fewer <= 1.0 {
            return (f64::NAN, f64::NAN);
        }
        let prior = PRIOR_ROWS / (PRIOR_ROWS + 4.0 * auc * (1.0 - auc) * fewer);
        // With little to go on, some of the rows may lie beyond the whole other class without any being seen to.
        let caution = (prior * (1.0 / 3.0 + 2.0 / fewer)).min(1.0);
        // The variance over θ(1 - θ): Hanley and McNeil's (1982), with the wider spread given to the smaller class,
        // moved towards the most that any scores can have (Birnbaum and Klose 1957).
        let assumed = |theta: f64| {
            let far = theta.max(1.0 - theta);
            let (wide, narrow) = (far / (1.0 + far), (1.0 - far) / (2.0 - far));
            let usual = (1.0 + (more - 1.0) * wide + (fewer - 1.0) * narrow) / more;
            (usual + caution * (1.0 - usual)) / fewer
        };
        let observed = if variance > 0.0 && prior < 1.0 { variance / (auc * (1.0 - auc) * assumed(auc)) } else { 0.0 };
        let scale = self.critical.powi(2) * (observed + prior * (1.0 - observed).max(0.0));
        let limit = |side: f64| {
            (0..STEPS).fold(auc, |theta, _| {
                let c = scale * assumed(theta);
                (auc + c / 2.0 + side * (c * auc * (1.0 - auc) + c * c / 4.0).sqrt()) / (1.0 + c)
            })
        };
        let margin = self.critical * variance.sqrt();
        (limit(-1.0).min(auc - margin).max(0.0), limit(1.0).max(auc + margin).min(1.0))
    }
}
