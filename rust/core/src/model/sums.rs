//! Sums over ranges of a cohort, and where to cut it into even parts.

use std::ops::Range;

use super::cohort::{Cohort, SPAN};
use crate::column::{BLOCK, blocks};
use crate::memory::{self, Grow};
use crate::parallel;
use crate::simd::{sum_pairs, vectorized};

/// Pairs are of the non-events and the events.
#[derive(Clone, Copy, Default)]
pub struct Sums {
    pub weight: [f64; 2],
    pub squared_weight: [f64; 2],
    /// Of weight × risk.
    pub risk: f64,
    /// Of weight × risk × (1 - risk).
    pub variance: f64,
}

impl Sums {
    fn add(&mut self, other: &Self) {
        for class in 0..2 {
            self.weight[class] += other.weight[class];
            self.squared_weight[class] += other.squared_weight[class];
        }
        self.risk += other.risk;
        self.variance += other.variance;
    }
}

/// The sums from each of the rising `cuts` to the next.
pub fn sums_between(cohort: &Cohort, cuts: &[usize]) -> Vec<Sums> {
    let parts = parallel::map(parallel::cut(0..cohort.len(), SPAN), cohort.len(), |span| {
        let first = cuts.partition_point(|&cut| cut <= span.start).saturating_sub(1);
        let ranges = cuts[first..].windows(2).take_while(|ends| ends[0] < span.end);
        (first, memory::collected(ranges.map(|ends| sums(cohort, ends[0].max(span.start)..ends[1].min(span.end)))))
    });
    let mut all = memory::filled(Sums::default(), cuts.len().saturating_sub(1));
    for (first, part) in parts {
        all[first..].iter_mut().zip(&part).for_each(|(all, part)| all.add(part));
    }
    all
}

fn sums(cohort: &Cohort, rows: Range<usize>) -> Sums {
    let mut all = Sums::default();
    vectorized!({
        for rows in blocks(rows.clone()) {
            let (weights, risks) = (cohort.weights(rows.clone()), &cohort.risks[rows.clone()]);
            let weight = class_sums(cohort, rows.clone(), |weight| weight);
            all.add(&Sums {
                weight,
                squared_weight: if cohort.is_weighted() { class_sums(cohort, rows, |w| w * w) } else { weight },
                risk: sum_pairs(weights, risks, |weight, risk| weight * risk),
                variance: sum_pairs(weights, risks, |weight, risk| weight * risk * (1.0 - risk)),
            });
        }
    });
    all
}

#[inline(always)]
fn class_sums(cohort: &Cohort, rows: Range<usize>, term: impl Fn(f64) -> f64) -> [f64; 2] {
    let (weights, outcomes) = (cohort.weights(rows.clone()), &cohort.outcomes[rows]);
    if !cohort.is_weighted() {
        let events = outcomes.iter().map(|&outcome| u16::from(outcome)).sum::<u16>();
        return [outcomes.len() as f64 - f64::from(events), f64::from(events)];
    }
    [
        sum_pairs(weights, outcomes, |weight, outcome| term(weight) * f64::from(1 - outcome)),
        sum_pairs(weights, outcomes, |weight, outcome| term(weight) * f64::from(outcome)),
    ]
}

pub(super) fn weights_below_blocks(cohort: &Cohort) -> Vec<[f64; 2]> {
    let (mut below, mut seen) = (memory::with_capacity(cohort.len() / BLOCK + 2), [0.0; 2]);
    vectorized!({
        for rows in blocks(0..cohort.len()) {
            below.add(seen);
            let block = class_sums(cohort, rows, |weight| weight);
            seen = [seen[0] + block[0], seen[1] + block[1]];
        }
    });
    below.add(seen);
    below
}

/// Rising cuts, from 0 to the last row, into about `parts` ranges of equal weight. If `balanced`, each class as a
/// whole weighs the same. Tied risks stay together, and get a range to themselves if they would fill one.
pub fn even_cuts(cohort: &Cohort, parts: usize, balanced: bool) -> Vec<usize> {
    let total = cohort.below[cohort.below.len() - 1];
    let scale = total.map(|weight| if balanced && weight > 0.0 { 1.0 / weight } else { 1.0 });
    let measure = |weights: [f64; 2]| weights[0] * scale[0] + weights[1] * scale[1];
    let (mut cuts, mut row, mut seen) = (vec![0], 0, 0.0);
    for part in 1..=if cohort.is_empty() { 0 } else { parts } {
        // Rounding must not decide on which side of a cut a row falls, or scaling the weights would move it.
        let target = measure(total) * part as f64 / parts as f64 * (1.0 - 1e-10);
        let next = row / BLOCK + 1;
        if cohort.below.get(next).is_some_and(|&below| measure(below) < target) {
            let block = cohort.below.partition_point(|&below| measure(below) < target) - 1;
            (row, seen) = (block * BLOCK, measure(cohort.below[block]));
        }
        while seen < target && row < cohort.len() {
            seen += cohort.weight(row) * scale[usize::from(cohort.outcomes[row])];
            row += 1;
        }
        let (ties, last) = (cohort.ties(row - 1), cuts.len() - 1);
        if cuts[last] < ties.end {
            cuts.push(ties.end);
        } else if cuts[last - 1] < ties.start {
            cuts.insert(last, ties.start);
        }
    }
    if cuts.last() != Some(&cohort.len()) {
        cuts.push(cohort.len());
    }
    cuts
}
