//! The discrimination of a sample: whole, in batches, or against a second score.

use std::ops::Range;

use super::design::{Spread, spread_of_rows, spread_of_steps};
use super::discrimination::delong_variance;
use super::placements::Placed;
use super::thresholds::{Counted, steps_of_cells};
use super::{Discrimination, Figures, Sample};
use crate::column::{BLOCK, Numbers, blocks, label};
use crate::order::{Classes, Walk, walk_steps};
use crate::simd::vectorized;
use crate::{Result, memory, parallel};

/// For the rows that have both an outcome and a score. The variance is NaN unless it is asked for.
pub fn discriminate(sample: &Sample, with_variance: bool) -> Result<Figures> {
    let (outcomes, scores) = (&sample.outcomes, &sample.scores);
    if sample.weights.is_some() {
        by_design::<f64>(sample, with_variance)
    } else if !with_variance {
        let sums = Discrimination::merge(walk_steps(outcomes, scores, Discrimination::of::<false>)?.parts);
        Ok(sums.with_spread(sums.total, Spread::of_plain_rows(f64::NAN, sums.total)))
    } else if sample.clusters.is_some() {
        by_design::<u64>(sample, with_variance)
    } else {
        Ok(Discrimination::merge(walk_steps(outcomes, scores, Discrimination::of::<true>)?.parts).figures())
    }
}

fn by_design<W: Counted>(sample: &Sample, with_variance: bool) -> Result<Figures> {
    let placed = Placed::<W>::new(sample, with_variance)?;
    let spread = if with_variance {
        spread_of_rows(sample, placed.sums.weight(), placed.sums.auc(), |rows, out| placed.read(rows, out))?
    } else {
        Spread::of_plain_rows(f64::NAN, placed.rows)
    };
    Ok(placed.sums.with_spread(placed.rows, spread))
}

/// From the results of [`count_cells`](super::count_cells) at every positive's score, added over all batches.
/// `squared` has the squares of the weights, and is empty if `cells` counts plain rows.
pub fn discriminate_cells(rows: Classes, cells: &[f64], squared: &[f64]) -> Figures {
    if squared.is_empty() {
        let mut steps = Vec::new();
        steps_of_cells(&memory::collected(cells.iter().map(|&count| count as u64)), &mut steps);
        return Discrimination::of::<true>(Walk::whole(&steps)).figures();
    }
    let (mut steps, mut squared_steps) = (Vec::new(), Vec::new());
    steps_of_cells(cells, &mut steps);
    steps_of_cells(squared, &mut squared_steps);
    let walk = Walk::whole(&steps);
    let sums = Discrimination::of::<false>(walk);
    sums.with_spread(rows, spread_of_steps(walk, &squared_steps, sums.auc()))
}

/// The sample's figures less those of a second score, with the spread of the difference in AUC. Both columns must be
/// scored wherever there is an outcome.
pub fn discriminate_difference(sample: &Sample, second: &Numbers) -> Result<Figures> {
    if sample.weights.is_some() {
        return Pair::<f64>::new(sample, second)?.by_design(sample);
    }
    let pair = Pair::<u64>::new(sample, second)?;
    if sample.clusters.is_some() { pair.by_design(sample) } else { pair.exactly(&sample.outcomes) }
}

struct Pair<W: Counted>(Placed<W>, Placed<W>);

impl<W: Counted> Pair<W> {
    fn new(sample: &Sample, second: &Numbers) -> Result<Self> {
        let (outcomes, weights) = (sample.outcomes.clone(), sample.weights.clone());
        let other = Sample { outcomes, scores: second.clone(), weights, clusters: None };
        Ok(Self(Placed::new(sample, true)?, Placed::new(&other, true)?))
    }

    fn read(&self, rows: Range<usize>, out: &mut [f64]) {
        let second = &mut [0.0; BLOCK][..rows.len()];
        self.0.read(rows.clone(), out);
        self.1.read(rows, second);
        vectorized!(out.iter_mut().zip(&*second).for_each(|(first, second)| *first -= second));
    }

    fn figures(&self, spread: Spread) -> Figures {
        let (first, second) = (self.0.sums.with_spread(self.0.rows, spread), &self.1.sums);
        let average_precision = first.average_precision - second.average_precision();
        Figures { auc: first.auc - second.auc(), average_precision, ..first }
    }

    fn by_design(&self, sample: &Sample) -> Result<Figures> {
        let difference = self.0.sums.auc() - self.1.sums.auc();
        Ok(self.figures(spread_of_rows(sample, self.0.sums.weight(), difference, |rows, out| self.read(rows, out))?))
    }
}

impl Pair<u64> {
    /// In whole numbers, which no order of the rows can change.
    fn exactly(&self, outcomes: &Numbers) -> Result<Figures> {
        let parts = parallel::map(parallel::spans(outcomes.len(), 0), outcomes.len(), |span| {
            let (mut squares, mut differences, mut classes) = (Classes::<u128>::default(), [0.0; BLOCK], [0; BLOCK]);
            for rows in blocks(span) {
                let differences = &mut differences[..rows.len()];
                self.read(rows.clone(), differences);
                let (classes, _) = outcomes.labels(rows, &mut classes)?;
                squares.negatives += vectorized!(sum_of_squares(differences, classes, label::NEGATIVE));
                squares.positives += vectorized!(sum_of_squares(differences, classes, label::POSITIVE));
            }
            Ok(squares)
        });
        let mut squares = Classes::default();
        for part in parts {
            let part = part?;
            squares.positives += part.positives;
            squares.negatives += part.negatives;
        }
        let (sum, rows) = (self.0.sums.placements.abs_diff(self.1.sums.placements), self.0.rows);
        Ok(self.figures(Spread::of_plain_rows(delong_variance(sum, squares, rows), rows)))
    }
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
