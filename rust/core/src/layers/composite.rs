//! A composite score: the weighted mean of the layers that a gene has.

use std::ops::Range;

use crate::column::{BLOCK, Numbers, blocks};
use crate::simd::vectorized;
use crate::{Result, parallel};

/// A layer's weight. One that stands for several layers has the total weight of those that each row has.
#[derive(Clone)]
pub enum Weight {
    Same(f64),
    ByRow(Numbers),
}

/// Running sums over the layers, for a block of rows.
struct Sums {
    values: [f64; BLOCK],
    weights: [f64; BLOCK],
    lows: [f64; BLOCK],
    highs: [f64; BLOCK],
}

impl Sums {
    #[inline(always)]
    fn add(&mut self, values: &[f64], weight_of: impl Fn(usize) -> f64) {
        for (row, &value) in values.iter().enumerate().take(BLOCK) {
            self.values[row] += if value.is_nan() { 0.0 } else { weight_of(row) * value };
            self.weights[row] += if value.is_nan() { 0.0 } else { weight_of(row) };
            self.lows[row] = if value < self.lows[row] { value } else { self.lows[row] };
            self.highs[row] = if value > self.highs[row] { value } else { self.highs[row] };
        }
    }

    #[inline(always)]
    fn of(layers: &[(Numbers, Weight)], rows: &Range<usize>, [values, weights]: &mut [[f64; BLOCK]; 2]) -> Self {
        let [zeros, lows, highs] = [0.0, f64::INFINITY, f64::NEG_INFINITY].map(|start| [start; BLOCK]);
        let mut sums = Self { values: zeros, weights: zeros, lows, highs };
        for (layer, weight) in layers {
            match *weight {
                Weight::Same(0.0) => {}
                Weight::Same(weight) => sums.add(layer.floats(rows.clone(), values), |_| weight),
                Weight::ByRow(ref column) => {
                    column.floats(rows.clone(), weights);
                    sums.add(layer.floats(rows.clone(), values), |row| weights[row]);
                }
            }
        }
        sums
    }
}

fn fill(layers: &[(Numbers, Weight)], out: &mut [f64], finish: impl Fn(&Sums, usize) -> f64 + Sync) -> Result<()> {
    const SPAN: usize = 512 * BLOCK;
    let len = out.len();
    for (layer, _) in layers {
        layer.check_len("the scores", len)?;
    }
    parallel::map(out.chunks_mut(SPAN).enumerate(), len, |(span, out)| {
        let mut buffers = [[0.0; BLOCK]; 2];
        for (rows, out) in blocks(span * SPAN..span * SPAN + out.len()).zip(out.chunks_mut(BLOCK)) {
            vectorized!({
                let sums = Sums::of(layers, &rows, &mut buffers);
                for (row, out) in out.iter_mut().enumerate().take(BLOCK) {
                    *out = finish(&sums, row);
                }
            });
        }
    });
    Ok(())
}

/// Writes each row's composite, and NaN where it has no layer of positive weight.
pub fn composite(layers: &[(Numbers, Weight)], out: &mut [f64]) -> Result<()> {
    // Rounding in weight * value / weight would split genes whose layers all hold the same value.
    fill(layers, out, |sums, row| {
        if sums.lows[row] == sums.highs[row] { sums.lows[row] } else { sums.values[row] / sums.weights[row] }
    })
}

/// Writes the total weight of the layers that each row has.
pub fn total_weight(layers: &[(Numbers, Weight)], out: &mut [f64]) -> Result<()> {
    fill(layers, out, |sums, row| sums.weights[row])
}
