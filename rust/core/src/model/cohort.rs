//! The rows that a model is judged on, sorted by risk. A bin or a side of a threshold is then a range of rows.

use std::ops::Range;

use super::elementary::ln;
use super::ratio::{Clusters, Ratio, ratio};
use super::sums::weights_below_blocks;
use crate::column::{BLOCK, blocks};
use crate::order::records::sorted;
use crate::prediction::Sample;
use crate::prediction::binner::{Binner, Block};
use crate::simd::vectorized;
use crate::{Result, Scratch, memory, parallel};

/// The rows that one job takes. It is fixed, so that float sums do not depend on the thread count.
pub(super) const SPAN: usize = 128 * BLOCK;
/// The key of a row that is left out. It sorts last.
const LEFT_OUT: i64 = i64::MAX;

/// Among equal risks the events come first.
pub struct Cohort {
    pub risks: Scratch<f64>,
    pub(super) logits: Scratch<f64>,
    pub(super) outcomes: Scratch<u8>,
    /// With a mean of 1. None if they are all equal.
    weights: Option<Scratch<f64>>,
    /// None if no two rows share one.
    pub clusters: Option<Clusters>,
    /// The rows whose risk is neither 0 nor 1, which alone have a logit.
    pub interior: Range<usize>,
    /// The weight of the non-events and of the events before each block, and then in all.
    pub(super) below: Vec<[f64; 2]>,
}

impl Cohort {
    /// The rows that have an outcome, a risk and a weight above 0.
    pub fn new(sample: &Sample) -> Result<Self> {
        if sample.weights.is_none() && sample.clusters.is_none() {
            return Self::of(&sorted(records(sample, |key, _, _| [key])?)?);
        }
        let cluster = |row: usize| sample.clusters.as_ref().map_or(0, |clusters| clusters[row]);
        let record = |key, weight: f64, row| [key, weight.to_bits() as i64, i64::from(cluster(row))];
        let records = sorted(records(sample, record)?)?;
        let mut cohort = Self::of(&records)?;
        let records = &records[..cohort.len()];
        if records.iter().any(|record| record[1] != records[0][1]) {
            let weight = |record: &[i64; 3]| f64::from_bits(record[1] as u64);
            let mean = records.iter().map(weight).sum::<f64>() / records.len() as f64;
            let mut weights = Scratch::zeroed(records.len())?;
            weights.iter_mut().zip(records).for_each(|(out, record)| *out = weight(record) / mean);
            cohort.weights = Some(weights);
            cohort.below = weights_below_blocks(&cohort);
        }
        if sample.clusters.is_some() {
            cohort.clusters = Clusters::new(memory::collected(records.iter().map(|record| record[2] as u32)));
        }
        Ok(cohort)
    }

    fn of<const N: usize>(records: &[[i64; N]]) -> Result<Self> {
        let len = records.partition_point(|record| record[0] != LEFT_OUT);
        let (mut risks, mut logits, mut outcomes) =
            (Scratch::zeroed(len)?, Scratch::zeroed(len)?, Scratch::zeroed(len)?);
        let spans = risks.chunks_mut(SPAN).zip(logits.chunks_mut(SPAN)).zip(outcomes.chunks_mut(SPAN));
        parallel::map(spans.zip(records.chunks(SPAN)), len, |(((risks, logits), outcomes), records)| {
            vectorized!({
                for ((risk, outcome), record) in risks.iter_mut().zip(outcomes.iter_mut()).zip(records) {
                    (*risk, *outcome) = (f64::from_bits(record[0] as u64 >> 1), 1 - (record[0] & 1) as u8);
                }
                for (logit, &risk) in logits.iter_mut().zip(risks.iter()) {
                    *logit = ln(risk / (1.0 - risk));
                }
            });
        });
        let interior = risks.partition_point(|&risk| risk == 0.0)..risks.partition_point(|&risk| risk < 1.0);
        let mut cohort = Self { risks, logits, outcomes, weights: None, clusters: None, interior, below: Vec::new() };
        cohort.below = weights_below_blocks(&cohort);
        Ok(cohort)
    }

    pub fn len(&self) -> usize {
        self.risks.len()
    }

    pub fn is_empty(&self) -> bool {
        self.risks.is_empty()
    }

    pub fn is_weighted(&self) -> bool {
        self.weights.is_some()
    }

    /// Whether the rows are independent and count alike.
    pub fn is_simple(&self) -> bool {
        self.weights.is_none() && self.clusters.is_none()
    }

    pub fn rows_below(&self, risk: f64) -> usize {
        self.risks.partition_point(|&other| other < risk)
    }

    /// The rows that have the same risk as this one.
    pub(super) fn ties(&self, row: usize) -> Range<usize> {
        let (risk, (before, after)) = (self.risks[row], self.risks.split_at(row));
        let start = if before.last() == Some(&risk) { self.rows_below(risk) } else { row };
        start..row + if after.get(1) == Some(&risk) { after.partition_point(|&other| other == risk) } else { 1 }
    }

    #[inline(always)]
    pub(super) fn weight(&self, row: usize) -> f64 {
        self.weights.as_ref().map_or(1.0, |weights| weights[row])
    }

    /// The weights of at most a block of rows.
    #[inline(always)]
    pub(super) fn weights(&self, rows: Range<usize>) -> &[f64] {
        static ONES: [f64; BLOCK] = [1.0; BLOCK];
        self.weights.as_ref().map_or(&ONES[..rows.len()], |weights| &weights[rows])
    }

    /// The events at a risk of 0 and the non-events at a risk of 1.
    pub fn confident_misses(&self) -> usize {
        let count = |outcomes: &[u8], class: u8| memchr::memchr_iter(class, outcomes).count();
        count(&self.outcomes[..self.interior.start], 1) + count(&self.outcomes[self.interior.end..], 0)
    }

    /// Events over summed risk.
    pub fn observed_over_expected(&self) -> Ratio {
        let (outcomes, risks) = (&*self.outcomes, &*self.risks);
        self.weighted_ratio(0..self.len(), |row| [f64::from(outcomes[row]), risks[row]])
    }

    /// A ratio of two sums over a two-by-two table of `rows`. Each cell has a factor in each sum: first the non-events
    /// and events before `cut`, then those from there on.
    pub fn table_ratio(&self, rows: Range<usize>, cut: usize, numerator: [f64; 4], denominator: [f64; 4]) -> Ratio {
        let outcomes = &*self.outcomes;
        self.weighted_ratio(rows, |row| {
            let cell = 2 * usize::from(row >= cut) + usize::from(outcomes[row] & 1);
            [numerator[cell], denominator[cell]]
        })
    }

    fn weighted_ratio(&self, rows: Range<usize>, terms: impl Fn(usize) -> [f64; 2] + Sync) -> Ratio {
        match self.weights.as_deref() {
            Some(weights) => ratio(rows, self.clusters.as_ref(), |row| terms(row).map(|term| term * weights[row])),
            None => ratio(rows, self.clusters.as_ref(), terms),
        }
    }
}

/// A record of each row's key, weight and number. The key is the bits of the risk, which are in order since it is not
/// negative, and then a bit for a non-event.
fn records<T: bytemuck::Pod + Send>(
    sample: &Sample,
    record: impl Fn(i64, f64, usize) -> T + Sync,
) -> Result<Scratch<T>> {
    let (binner, len) = (Binner::of(sample, &[0.0, 1.0])?, sample.rows()?);
    let mut records = Scratch::zeroed(len)?;
    let read = parallel::map(records.chunks_mut(SPAN).enumerate(), len, |(span, records)| {
        let mut block = Block::default();
        block.weights.fill(1.0);
        for rows in blocks(0..records.len()) {
            let first = span * SPAN + rows.start;
            binner.read(first..first + rows.len(), &mut block)?;
            vectorized!([first] {
                for (at, out) in (0..BLOCK).zip(&mut records[rows.clone()]) {
                    let key = (block.risks[at].to_bits() << 1) as i64 | i64::from(block.outcomes[at] == 0);
                    let kept = (block.bins[at] == 0) & (block.weights[at] > 0.0);
                    *out = record(if kept { key } else { LEFT_OUT }, block.weights[at], first + at);
                }
            });
        }
        Ok(())
    });
    read.into_iter().collect::<Result<()>>().map(|()| records)
}
