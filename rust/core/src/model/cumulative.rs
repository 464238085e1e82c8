//! The running sum of outcome less fitted risk, from the lowest risk up. Once the intercept is fitted it ends at 0, and
//! for a model whose risks have the right shape it wanders like a Brownian bridge.

use super::cohort::{Cohort, SPAN};
use super::logistic::{Residuals, Terms};
use super::ratio::ratio;
use crate::column::blocks;
use crate::{Result, parallel};

pub struct Excursion {
    /// The farthest that the running sum gets from 0, between distinct risks.
    pub size: f64,
    /// The variance of the running sum where that is greatest.
    pub variance: f64,
    pub degrees: f64,
}

pub fn largest_excursion(cohort: &Cohort, intercept: f64) -> Result<Excursion> {
    let (line, risks) = ([intercept, 1.0], &*cohort.risks);
    let parts = parallel::map(parallel::cut(cohort.interior.clone(), SPAN), cohort.len(), |span| {
        let (mut terms, mut sum, mut information) = (Terms::default(), 0.0, 0.0);
        let (mut lowest, mut highest) = (f64::INFINITY, f64::NEG_INFINITY);
        for rows in blocks(span) {
            terms.fill::<false>(cohort, rows.clone(), line);
            // The last row of all has no next one, and the sum ends at 0 there.
            let steps = risks[rows.clone()].iter().zip(&risks[rows.start + 1..]);
            for ((risk, next), gap) in steps.zip(&terms.gaps) {
                sum += gap;
                if risk != next {
                    (lowest, highest) =
                        (if sum < lowest { sum } else { lowest }, if sum > highest { sum } else { highest });
                }
            }
            information += crate::simd::sum_pairs(&risks[rows], &terms.variances, |_, variance| variance);
        }
        (sum, lowest, highest, information)
    });
    let (mut before, mut size, mut information) = (0.0, 0f64, 0.0);
    for (sum, lowest, highest, part) in parts {
        size = size.max(before + highest).max(-(before + lowest));
        (before, information) = (before + sum, information + part);
    }
    let (variance, degrees) =
        if cohort.is_simple() { (information / 4.0, f64::INFINITY) } else { greatest_variance(cohort, line)? };
    Ok(Excursion { size, variance, degrees })
}

/// Weights and clusters move the point of greatest variance away from the middle, so several points are tried.
fn greatest_variance(cohort: &Cohort, line: [f64; 2]) -> Result<(f64, f64)> {
    let Residuals { gaps, variances } = Residuals::of(cohort, line)?;
    let (gaps, variances) = (&*gaps, &*variances);
    let (information, squares) = (variances.iter().sum::<f64>(), gaps.iter().map(|gap| gap * gap).sum::<f64>());
    let mut points = passing(variances.iter().copied(), &[0.25, 0.5, 0.75].map(|share| share * information));
    points.extend(passing(gaps.iter().map(|gap| gap * gap), &[0.25, 0.75].map(|share| share * squares)));
    let spreads = parallel::map(points, cohort.len(), |row| {
        let ties = cohort.ties(row);
        let cut = if ties.end < cohort.interior.end { ties.end } else { ties.start };
        let share = variances[..cut].iter().sum::<f64>() / information;
        ratio(cohort.interior.clone(), cohort.clusters.as_ref(), |row| {
            let lever = f64::from(u8::from(row < cut)) - share;
            [gaps[row] * lever, variances[row] * lever * lever]
        })
    });
    let candidates = spreads.iter().map(|spread| (spread.variance * spread.denominator.powi(2), spread.degrees));
    let (variance, degrees) = candidates.fold((0.0, f64::NAN), |most, next| if next.0 > most.0 { next } else { most });
    Ok((variance.max(squares / 4.0), degrees))
}

/// The rows at which the running sum of `terms` reaches each of the rising `targets`.
fn passing(terms: impl Iterator<Item = f64>, targets: &[f64]) -> Vec<usize> {
    let (mut rows, mut sum) = (Vec::new(), 0.0);
    for (row, term) in terms.enumerate() {
        sum += term;
        while targets.get(rows.len()).is_some_and(|&target| sum >= target) {
            rows.push(row);
        }
    }
    rows
}
