//! Calibration intercept and slope: unpenalised logistic fits of the outcome on the logit of the risk.
//!
//! A *line* is an intercept and a slope. Risks of 0 and 1 have no logit, and take no part.

use std::ops::Range;

use super::cohort::{Cohort, SPAN};
use super::elementary::{exp, ln};
use super::ratio::ratio;
use crate::column::{BLOCK, blocks};
use crate::simd::{sum_pairs, vectorized};
use crate::{Result, Scratch, parallel};

const MAX_ITERATIONS: usize = 100;
const IDEAL: [f64; 2] = [0.0, 1.0];

/// All NaN when the likelihood has no maximum.
#[derive(Clone, Copy, Debug)]
pub struct Coefficient {
    pub value: f64,
    /// The inverse of the information for independent rows that count alike, and else the jackknife's.
    pub variance: f64,
    pub degrees: f64,
    /// The variance over the inverse of the information.
    pub design_effect: f64,
}

const NO_FIT: Coefficient =
    Coefficient { value: f64::NAN, variance: f64::NAN, degrees: f64::NAN, design_effect: f64::NAN };

pub struct CalibrationLine {
    /// With the slope held at 1.
    pub intercept: Coefficient,
    pub slope: Coefficient,
    /// The intercept that goes with that slope.
    pub free_intercept: f64,
    /// Twice the log-likelihood that an intercept gains, even an infinite one.
    pub deviance: f64,
    /// Events less summed risk.
    pub excess: f64,
}

/// The log-likelihood of a line, with its gradient and the information matrix.
#[derive(Clone, Copy, Default)]
pub struct Likelihood {
    pub value: f64,
    pub gradient: [f64; 2],
    /// The entries for intercept², intercept × slope and slope².
    pub information: [f64; 3],
}

pub fn calibration_line(cohort: &Cohort) -> Result<CalibrationLine> {
    let (outcomes, logits) = (&cohort.outcomes[cohort.interior.clone()], &cohort.logits[cohort.interior.clone()]);
    let extent =
        |class: u8| Some((logits[memchr::memchr(class, outcomes)?], logits[memchr::memrchr(class, outcomes)?]));
    let ideal = likelihood(cohort, IDEAL);
    let mut fit = CalibrationLine {
        intercept: NO_FIT,
        slope: NO_FIT,
        free_intercept: f64::NAN,
        deviance: -2.0 * ideal.value,
        excess: ideal.gradient[0],
    };
    let Some((negatives, positives)) = extent(0).zip(extent(1)) else { return Ok(fit) };
    let Some((shifted, best)) = maximise(cohort, IDEAL, ideal, false) else { return Ok(fit) };
    fit.intercept = coefficient(cohort, shifted, best, false)?;
    fit.deviance = (2.0 * (best.value - ideal.value)).max(0.0);
    // Unless the classes overlap, the likelihood keeps rising with the size of the slope.
    if positives.0 < negatives.1
        && negatives.0 < positives.1
        && let Some((line, best)) = maximise(cohort, shifted, best, true)
    {
        (fit.slope, fit.free_intercept) = (coefficient(cohort, line, best, true)?, line[0]);
    }
    Ok(fit)
}

/// Newton's method with step halving, from a line whose likelihood is known.
fn maximise(cohort: &Cohort, mut line: [f64; 2], mut here: Likelihood, sloped: bool) -> Option<([f64; 2], Likelihood)> {
    for _ in 0..MAX_ITERATIONS {
        let ([g0, g1], [i00, i01, i11]) = (here.gradient, here.information);
        let tilt = if sloped { (g1 - g0 * i01 / i00) / (i11 - i01 * i01 / i00).max(0.0) } else { 0.0 };
        let step = [(g0 - tilt * i01) / i00, tilt];
        let (size, reach) = (step[0].abs() + step[1].abs(), 4.0 + line[0].abs() + line[1].abs());
        if size.is_nan() || tilt.is_infinite() {
            return None;
        }
        // The gain is twice the log-likelihood still to be had: the square of the step in standard errors.
        if size < 1e-8 || step[0] * g0 + step[1] * g1 < 1e-14 {
            return Some(([line[0] + step[0], line[1] + step[1]], here));
        }
        // Where the likelihood is nearly flat, a full step would leap to where every risk rounds to 0 or 1.
        let longest = (reach / size).min(1.0);
        (line, here) = std::iter::successors(Some(longest), |scale| Some(scale / 2.0))
            .take(MAX_ITERATIONS)
            .map(|scale| [line[0] + scale * step[0], line[1] + scale * step[1]])
            .map(|trial| (trial, likelihood(cohort, trial)))
            .find(|(_, there)| there.value >= here.value - 1e-11 * here.value.abs())?;
    }
    None
}

fn coefficient(cohort: &Cohort, line: [f64; 2], best: Likelihood, sloped: bool) -> Result<Coefficient> {
    let [i00, i01, i11] = best.information;
    let (value, information) = if sloped { (line[1], i11 - i01 * i01 / i00) } else { (line[0], i00) };
    if cohort.is_simple() {
        return Ok(Coefficient { value, variance: 1.0 / information, degrees: f64::INFINITY, design_effect: 1.0 });
    }
    let (Residuals { gaps, variances }, logits) = (Residuals::of(cohort, line)?, &*cohort.logits);
    let (gaps, variances, centre) = (&*gaps, &*variances, i01 / i00);
    let spread = ratio(cohort.interior.clone(), cohort.clusters.as_ref(), |row| {
        let lever = if sloped { logits[row] - centre } else { 1.0 };
        [gaps[row] * lever, variances[row] * lever * lever]
    });
    let (variance, degrees) = (spread.variance, spread.degrees);
    Ok(Coefficient { value, variance, degrees, design_effect: variance * information })
}

pub fn likelihood(cohort: &Cohort, line: [f64; 2]) -> Likelihood {
    let parts = parallel::map(parallel::cut(cohort.interior.clone(), SPAN), cohort.len(), |span| {
        let (mut sums, mut terms) = (Likelihood::default(), Terms::default());
        for rows in blocks(span) {
            terms.fill::<true>(cohort, rows.clone(), line);
            let x = &cohort.logits[rows];
            sums.add(&vectorized!(Likelihood {
                value: sum_pairs(x, &terms.likelihoods, |_, term| term),
                gradient: [sum_pairs(x, &terms.gaps, |_, gap| gap), sum_pairs(x, &terms.gaps, |x, gap| x * gap)],
                information: [
                    sum_pairs(x, &terms.variances, |_, variance| variance),
                    sum_pairs(x, &terms.variances, |x, variance| x * variance),
                    sum_pairs(x, &terms.variances, |x, variance| x * x * variance),
                ],
            }));
        }
        sums
    });
    let mut all = Likelihood::default();
    parts.iter().for_each(|part| all.add(part));
    all
}

impl Likelihood {
    fn add(&mut self, other: &Self) {
        self.value += other.value;
        self.gradient = std::array::from_fn(|i| self.gradient[i] + other.gradient[i]);
        self.information = std::array::from_fn(|i| self.information[i] + other.information[i]);
    }
}

/// Under a line, for each row of a block and times its weight: the outcome less the fitted risk, the outcome's
/// variance, and its log-likelihood.
#[repr(C, align(64))]
pub(super) struct Terms {
    pub(super) gaps: [f64; BLOCK],
    pub(super) variances: [f64; BLOCK],
    likelihoods: [f64; BLOCK],
}

impl Default for Terms {
    fn default() -> Self {
        Self { gaps: [0.0; BLOCK], variances: [0.0; BLOCK], likelihoods: [0.0; BLOCK] }
    }
}

impl Terms {
    pub(super) fn fill<const LIKELIHOODS: bool>(&mut self, cohort: &Cohort, rows: Range<usize>, line: [f64; 2]) {
        let (logits, outcomes) = (&cohort.logits[rows.clone()], &cohort.outcomes[rows.clone()]);
        let (weights, Self { gaps, variances, likelihoods }) = (cohort.weights(rows), self);
        vectorized!([line] {
            // Several short loops keep more rows in flight than one long one would.
            for (odds, &logit) in variances.iter_mut().zip(logits) {
                *odds = exp(-(line[0] + line[1] * logit).abs());
            }
            if LIKELIHOODS {
                for (likelihood, &odds) in likelihoods.iter_mut().zip(&variances[..logits.len()]) {
                    *likelihood = ln(1.0 + odds);
                }
            }
            let outputs = gaps.iter_mut().zip(variances.iter_mut()).zip(likelihoods.iter_mut());
            for (((gap, variance), likelihood), ((&logit, &outcome), &weight)) in
                outputs.zip(logits.iter().zip(outcomes).zip(weights))
            {
                let (sign, odds) = (2.0 * f64::from(outcome) - 1.0, *variance);
                let (margin, likelier) = (sign * (line[0] + line[1] * logit), 1.0 / (1.0 + odds));
                *gap = weight * sign * likelier * if margin > 0.0 { odds } else { 1.0 };
                *variance = weight * odds * likelier * likelier;
                if LIKELIHOODS {
                    *likelihood = weight * (if margin > 0.0 { 0.0 } else { margin } - *likelihood);
                }
            }
        });
    }
}

/// The gaps and variances of [`Terms`] for all rows. They are 0 at a risk of 0 or 1.
pub(super) struct Residuals {
    pub(super) gaps: Scratch<f64>,
    pub(super) variances: Scratch<f64>,
}

impl Residuals {
    pub(super) fn of(cohort: &Cohort, line: [f64; 2]) -> Result<Self> {
        let (mut gaps, mut variances) = (Scratch::zeroed(cohort.len())?, Scratch::zeroed(cohort.len())?);
        let rows = cohort.interior.clone();
        let spans = gaps[rows.clone()].chunks_mut(SPAN).zip(variances[rows.clone()].chunks_mut(SPAN));
        parallel::map(spans.zip(parallel::cut(rows, SPAN)), cohort.len(), |((gaps, variances), span)| {
            let mut terms = Terms::default();
            for ((gaps, variances), rows) in gaps.chunks_mut(BLOCK).zip(variances.chunks_mut(BLOCK)).zip(blocks(span)) {
                terms.fill::<false>(cohort, rows.clone(), line);
                gaps.copy_from_slice(&terms.gaps[..rows.len()]);
                variances.copy_from_slice(&terms.variances[..rows.len()]);
            }
        });
        Ok(Self { gaps, variances })
    }
}
