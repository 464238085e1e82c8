//! A composite score: the weighted mean of the layers that a gene has.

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
#[repr(align(64))]
struct Sums {
    values: [f64; BLOCK],
    weights: [f64; BLOCK],
    lows: [f64; BLOCK],
    highs: [f64; BLOCK],
}

impl Sums {
    /// The `FIRST` layer overwrites the sums of the block before.
    #[inline(always)]
    fn add<const FIRST: bool>(&mut self, values: &[f64; BLOCK], weights: &[f64; BLOCK]) {
        for row in 0..BLOCK {
            let (value, weight) = (values[row], weights[row]);
            let [sum, total, low, high] = if FIRST {
                [0.0, 0.0, f64::INFINITY, f64::NEG_INFINITY]
            } else {
                [self.values[row], self.weights[row], self.lows[row], self.highs[row]]
            };
            self.values[row] = sum + if value.is_nan() { 0.0 } else { weight * value };
            self.weights[row] = total + if value.is_nan() { 0.0 } else { weight };
            self.lows[row] = if value < low { value } else { low };
            self.highs[row] = if value > high { value } else { high };
        }
    }
}

fn fill(layers: &[(Numbers, Weight)], out: &mut [f64], finish: impl Fn(&Sums, usize) -> f64 + Sync) -> Result<()> {
    const SPAN: usize = 512 * BLOCK;
    let len = out.len();
    for (layer, _) in layers {
        layer.check_len("the scores", len)?;
    }
    parallel::map(out.chunks_mut(SPAN).enumerate(), len, |(span, out)| {
        let [mut values, mut weights] = [[0.0; BLOCK]; 2];
        let mut sums = Sums { values, weights, lows: values, highs: values };
        for (rows, out) in blocks(span * SPAN..span * SPAN + out.len()).zip(out.chunks_mut(BLOCK)) {
            let weighted = layers.iter().filter(|(_, weight)| !matches!(weight, Weight::Same(0.0)));
            for (number, (layer, weight)) in weighted.enumerate() {
                layer.floats(rows.clone(), &mut values);
                match *weight {
                    Weight::Same(weight) => vectorized!([weight] weights.fill(weight)),
                    Weight::ByRow(ref column) => _ = column.floats(rows.clone(), &mut weights),
                }
                vectorized!(add_layer(&mut sums, number == 0, &values, &weights));
            }
            vectorized!(write(out, &sums, &finish));
        }
    });
    Ok(())
}

#[inline(always)]
fn add_layer(sums: &mut Sums, is_first: bool, values: &[f64; BLOCK], weights: &[f64; BLOCK]) {
    if is_first { sums.add::<true>(values, weights) } else { sums.add::<false>(values, weights) }
}

#[inline(always)]
fn write(out: &mut [f64], sums: &Sums, finish: &impl Fn(&Sums, usize) -> f64) {
    let len = out.len().min(BLOCK);
    for (row, out) in out[..len].iter_mut().enumerate() {
        *out = finish(sums, row);
    }
}

/// Writes each row's composite, and NaN where it has no layer of positive weight.
pub fn composite(layers: &[(Numbers, Weight)], out: &mut [f64]) -> Result<()> {
    // Rounding in weight * value / weight would split genes whose layers all hold the same value.
    fill(layers, out, |sums, row| {
        let mean = sums.values[row] / sums.weights[row];
        if sums.lows[row] == sums.highs[row] { sums.lows[row] } else { mean }
    })
}

/// Writes the total weight of the layers that each row has.
pub fn total_weight(layers: &[(Numbers, Weight)], out: &mut [f64]) -> Result<()> {
    fill(layers, out, |sums, row| sums.weights[row])
}
