//! The calibration error that a perfectly calibrated model would show by chance.

use crate::Result;
use crate::column::{Numbers, blocks};
use crate::prediction::binner::{Binner, Block};

/// From this variance of a bin's event count on, the normal approximation is within about 0.1%.
const NORMAL_VARIANCE: f64 = 100.0;
/// Counts less likely than this are dropped from a distribution, which keeps it short.
const NEGLIGIBLE: f64 = 1e-20;

/// The distribution of the number of events among rows that each have their own risk.
#[derive(Clone)]
struct EventCount {
    least: usize,
    chances: Vec<f64>,
    spare: Vec<f64>,
    mean: f64,
    variance: f64,
}

impl EventCount {
    fn add(&mut self, risk: f64) {
        self.mean += risk;
        self.variance += risk * (1.0 - risk);
        if self.variance >= NORMAL_VARIANCE {
            return;
        }
        let (first, last) = (self.chances[0] * (1.0 - risk), self.chances[self.chances.len() - 1] * risk);
        self.spare.clear();
        self.spare.extend((first > NEGLIGIBLE).then_some(first));
        self.least += usize::from(first <= NEGLIGIBLE);
        let pairs = self.chances.iter().zip(&self.chances[1..]);
        self.spare.extend(pairs.map(|(one_fewer, same)| one_fewer * risk + same * (1.0 - risk)));
        self.spare.extend((last > NEGLIGIBLE).then_some(last));
        std::mem::swap(&mut self.chances, &mut self.spare);
    }

    fn mean_absolute_deviation(&self) -> f64 {
        if self.variance >= NORMAL_VARIANCE {
            return (2.0 * self.variance / std::f64::consts::PI).sqrt();
        }
        (self.least..).zip(&self.chances).map(|(count, chance)| chance * (count as f64 - self.mean).abs()).sum()
    }
}

/// The sum over bins of the expected |events - summed risk|, if outcomes were drawn from the risks themselves.
pub fn expected_gaps(labels: &Numbers, risks: &Numbers, edges: &[f64]) -> Result<f64> {
    let (binner, mut block) = (Binner::new(labels, risks, edges)?, Block::default());
    let empty = EventCount { least: 0, chances: vec![1.0], spare: Vec::new(), mean: 0.0, variance: 0.0 };
    let mut counts = vec![empty; binner.n_bins + 1];
    // The variances come first, so that whether a bin is exact does not depend on the order of its rows.
    let mut variances = vec![0.0; binner.n_bins + 1];
    for rows in blocks(0..risks.len()) {
        binner.read(rows.clone(), &mut block)?;
        for (&bin, &risk) in block.bins.iter().zip(&block.risks).take(rows.len()) {
            variances[bin as usize] += risk * (1.0 - risk);
        }
    }
    for (count, &variance) in counts.iter_mut().zip(&variances).filter(|(_, variance)| **variance >= NORMAL_VARIANCE) {
        count.variance = variance;
    }
    if variances.iter().any(|&variance| 0.0 < variance && variance < NORMAL_VARIANCE) {
        for rows in blocks(0..risks.len()) {
            binner.read(rows.clone(), &mut block)?;
            for (&bin, &risk) in block.bins.iter().zip(&block.risks).take(rows.len()) {
                if variances[bin as usize] < NORMAL_VARIANCE {
                    counts[bin as usize].add(risk);
                }
            }
        }
    }
    Ok(counts.iter().map(EventCount::mean_absolute_deviation).sum())
}
