//! Outcomes with their scores, and the design by which the rows were drawn.

use std::ops::Range;

use crate::Result;
use crate::column::{Numbers, blocks};
use crate::simd::vectorized;

/// Products of two sums of such weights stay finite.
const MAX_WEIGHT: f64 = 1e100;

#[derive(Clone)]
pub struct Sample {
    pub outcomes: Numbers,
    pub scores: Numbers,
    /// Sampling weights: only their ratios matter.
    pub weights: Option<Numbers>,
    /// Each row's cluster, numbered from 0.
    pub clusters: Option<Vec<u32>>,
}

impl Sample {
    /// The length that all columns must share.
    pub fn rows(&self) -> Result<usize> {
        let len = self.outcomes.len_with(&self.scores)?;
        self.outcomes.check_len("cluster", self.clusters.as_ref().map_or(len, Vec::len))?;
        self.weights.as_ref().map_or(Ok(len), |weights| self.outcomes.len_with(weights))
    }

    pub(super) fn has_values(&self, row: usize) -> bool {
        !self.outcomes.float(row).is_nan() && self.scores.key(row).is_some()
    }

    /// Writes the weights, after checking those of the rows that have both an outcome and a score.
    pub fn copy_weights(&self, out: &mut [f64]) -> Result<()> {
        blocks(0..self.rows()?).try_for_each(|rows| {
            self.weights(rows.clone(), &mut out[rows.clone()], |at| self.has_values(rows.start + at)).map(drop)
        })
    }

    /// The weights of at most a block of rows; ones if there are none. A row that is not `used`, by its place in the
    /// block, need not have a valid weight, and then reads 0.
    pub(super) fn weights<'a>(
        &self,
        rows: Range<usize>,
        buffer: &'a mut [f64],
        used: impl Fn(usize) -> bool,
    ) -> Result<&'a mut [f64]> {
        let Some(column) = &self.weights else {
            buffer[..rows.len()].fill(1.0);
            return Ok(&mut buffer[..rows.len()]);
        };
        let weights = column.floats(rows.clone(), buffer);
        // From 0 upwards the bits of floats are in order, and those of NaN and of negative ones lie above them all.
        if vectorized!(weights.iter().fold(0, |most, weight| weight.to_bits().max(most))) <= MAX_WEIGHT.to_bits() {
            return Ok(weights);
        }
        for (at, weight) in weights.iter_mut().enumerate() {
            *weight = match *weight {
                valid @ 0.0..=MAX_WEIGHT => valid.abs(),
                _ if !used(at) => 0.0,
                _ => {
                    let remedy = "Give every row a weight; one of 0 leaves the row out.";
                    return Err(column.bad_value(rows.start + at, "must hold weights from 0 to 1e100", remedy));
                }
            };
        }
        Ok(weights)
    }
}
