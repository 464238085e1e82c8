//! The difference between two AUCs on the same rows.
//!
//! With enough rows of each class this is the paired test of `DeLong`, `DeLong` and Clarke-Pearson (1988). With fewer,
//! the difference is skewed and its variance unsure, so its limits are recovered from those of the two AUCs and their
//! correlation (Zou and Donner 2008), and the p-value is the level at which they reach 0.

use std::ops::Range;

use super::design::{Spread, spread_of_rows};
use super::discrimination::delong_variance;
use super::distributions::{normal_quantile, t_quantile, t_tail};
use super::placements::Placed;
use super::thresholds::Counted;
use super::{AucLimits, Figures, Sample};
use crate::column::{BLOCK, Numbers, blocks, label};
use crate::order::Classes;
use crate::simd::vectorized;
use crate::{Result, parallel};

/// Under this many rows in a class, or rows' worth with weights or clusters, `DeLong`'s test is left.
const FEW_ROWS: f64 = 30.0 - 1e-6;
/// So it is if neither score misplaces this many rows of the smaller class: those few then decide the variance.
const FEW_MISPLACED: f64 = 3.0;

pub struct Comparison {
    /// The first score's figures less the second's, with the spread of the difference in AUC.
    pub difference: Figures,
    pub low: f64,
    pub high: f64,
    pub z: f64,
    pub p_value: f64,
}

/// Unless both columns are scored wherever there is an outcome, only the rows mean anything: those of the one that
/// has fewer. `always_delong` keeps to that test however few the rows.
pub fn compare(sample: &Sample, second: &Numbers, confidence: f64, always_delong: bool) -> Result<Comparison> {
    match sample {
        Sample { weights: Some(_), .. } => test::<f64>(sample, second, confidence, always_delong, by_design),
        Sample { clusters: Some(_), .. } => test::<u64>(sample, second, confidence, always_delong, by_design),
        _ => test(sample, second, confidence, always_delong, exactly),
    }
}

/// One score's placements, less another's if there is one.
struct Contrast<'a, W: Counted>(&'a Placed<W>, Option<&'a Placed<W>>);

impl<W: Counted> Contrast<'_, W> {
    fn read(&self, rows: Range<usize>, out: &mut [f64]) {
        self.0.read(rows.clone(), out);
        if let Some(other) = self.1 {
            let second = &mut [0.0; BLOCK][..rows.len()];
            other.read(rows, second);
            vectorized!(out.iter_mut().zip(&*second).for_each(|(first, second)| *first -= second));
        }
    }

    fn auc(&self) -> f64 {
        self.0.sums.auc() - self.1.map_or(0.0, |other| other.sums.auc())
    }
}

fn test<W: Counted>(
    sample: &Sample,
    second: &Numbers,
    confidence: f64,
    always_delong: bool,
    spread: fn(&Sample, &Contrast<W>) -> Result<Spread>,
) -> Result<Comparison> {
    let (outcomes, weights) = (sample.outcomes.clone(), sample.weights.clone());
    let other = Sample { outcomes, scores: second.clone(), weights, clusters: None };
    let (first, second) = (Placed::<W>::new(sample, true)?, Placed::<W>::new(&other, true)?);
    let (both, rows) =
        (Contrast(&first, Some(&second)), std::cmp::min_by_key(first.rows, second.rows, |rows| rows.rows()));
    let mut difference = first.sums.with_spread(rows, spread(sample, &both)?);
    difference.auc = both.auc();
    difference.average_precision -= second.sums.average_precision();
    let (auc, Spread { variance, effective, degrees }) = (difference.auc, difference.spread);
    let fewest = effective.positives.min(effective.negatives);
    let misplaced = [first.sums.auc(), second.sums.auc()].map(|auc| fewest * auc.min(1.0 - auc));
    let ample = fewest >= FEW_ROWS && misplaced[0].max(misplaced[1]) >= FEW_MISPLACED && variance > 0.0;
    if always_delong || variance.is_nan() || ample {
        // No variance gives no interval. Two scores that order the rows alike have none, and no difference either.
        let error = if variance > 0.0 { variance.sqrt() } else { f64::NAN };
        let z = if variance == 0.0 && auc == 0.0 { 0.0 } else { auc / error };
        let margin = error * t_quantile(0.5 + confidence / 2.0, degrees);
        return Ok(Comparison::new(difference, (margin, margin), z, 2.0 * t_tail(z.abs(), degrees)));
    }
    let variances = [spread(sample, &Contrast(&first, None))?, spread(sample, &Contrast(&second, None))?];
    Ok(from_limits(difference, [(first.sums.auc(), variances[0]), (second.sums.auc(), variances[1])], confidence))
}

impl Comparison {
    fn new(difference: Figures, (down, up): (f64, f64), z: f64, p_value: f64) -> Self {
        let (low, high) = ((difference.auc - down).clamp(-1.0, 1.0), (difference.auc + up).clamp(-1.0, 1.0));
        Self { difference, low, high, z, p_value }
    }
}

/// From each score's AUC and spread. The limits are never inside those of Student's t on the smaller class.
fn from_limits(difference: Figures, scores: [(f64, Spread); 2], confidence: f64) -> Comparison {
    const FURTHEST: f64 = 38.0;
    let (auc, Spread { variance, effective, degrees }) = (difference.auc, difference.spread);
    let [first, second] = scores.map(|(_, spread)| spread.variance);
    let correlation =
        if first * second > 0.0 { (first + second - variance) / (2.0 * (first * second).sqrt()) } else { 0.0 };
    let margins = |critical: f64| {
        let [(first_down, first_up), (second_down, second_up)] =
            scores.map(|(auc, Spread { variance, effective, .. })| {
                let (low, high) = AucLimits { critical }.of(auc, variance, effective.positives, effective.negatives);
                (auc - low, high - auc)
            });
        let joined =
            |one: f64, other: f64| (one * one + other * other - 2.0 * correlation * one * other).max(0.0).sqrt();
        (joined(first_down, second_up), joined(first_up, second_down))
    };
    // The critical value at which the nearer limit is 0.
    let (reached, _) = (0..40).fold((0.0, FURTHEST), |(short, far): (f64, f64), _| {
        let (down, up) = margins(short.midpoint(far));
        if auc.abs() > if auc > 0.0 { down } else { up } {
            (short.midpoint(far), far)
        } else {
            (short, short.midpoint(far))
        }
    });
    let (own_degrees, level) =
        (degrees.min(effective.positives.min(effective.negatives) - 1.0), 0.5 + confidence / 2.0);
    let tail = t_tail(reached, degrees).max(t_tail(auc.abs() / variance.sqrt(), own_degrees));
    let ((down, up), least) = (margins(t_quantile(level, degrees)), t_quantile(level, own_degrees) * variance.sqrt());
    Comparison::new(difference, (down.max(least), up.max(least)), normal_quantile(tail).copysign(auc), 2.0 * tail)
}

fn by_design<W: Counted>(sample: &Sample, contrast: &Contrast<W>) -> Result<Spread> {
    spread_of_rows(sample, contrast.0.sums.weight(), contrast.auc(), |rows, out| contrast.read(rows, out))
}

/// In whole numbers, which no order of the rows can change.
fn exactly(Sample { outcomes, .. }: &Sample, contrast: &Contrast<u64>) -> Result<Spread> {
    let parts = parallel::map(parallel::spans(outcomes.len(), 0), outcomes.len(), |span| {
        let (mut squares, mut placements, mut classes) = (Classes::<u128>::default(), [0.0; BLOCK], [0; BLOCK]);
        for rows in blocks(span) {
            let placements = &mut placements[..rows.len()];
            contrast.read(rows.clone(), placements);
            let (classes, _) = outcomes.labels(rows, &mut classes)?;
            squares.negatives += vectorized!(sum_of_squares(placements, classes, label::NEGATIVE));
            squares.positives += vectorized!(sum_of_squares(placements, classes, label::POSITIVE));
        }
        Ok(squares)
    });
    let mut squares = Classes::default();
    for part in parts {
        let part = part?;
        squares.positives += part.positives;
        squares.negatives += part.negatives;
    }
    let sum = contrast.0.sums.placements.abs_diff(contrast.1.map_or(0, |other| other.sums.placements));
    Ok(Spread::of_plain_rows(delong_variance(sum, squares, contrast.0.rows), contrast.0.rows))
}

/// Over the rows of one class in a block, whose values are whole and below 2^32 in size.
#[inline(always)]
fn sum_of_squares(values: &[f64], classes: &[u8], wanted: u8) -> u128 {
    // Added to such a float, it leaves the number in the low bits.
    const SHIFT: f64 = (1u64 << 52) as f64;
    let (mut low, mut high) = (0u64, 0u64);
    for (value, &class) in values.iter().zip(classes) {
        let size = u64::from(if class == wanted { (value.abs() + SHIFT).to_bits() as u32 } else { 0 });
        (low, high) = (low + u64::from((size * size) as u32), high + ((size * size) >> 32));
    }
    u128::from(low) + (u128::from(high) << 32)
}
