//! A composite score: the weighted mean of the layers that a gene has.

use crate::column::{BLOCK, Numbers, blocks};
use crate::simd::vectorized;
use crate::{Result, parallel};

/// Writes each row's composite, and NaN where it has no layer of positive weight.
pub fn composite(layers: &[(Numbers, f64)], out: &mut [f64]) -> Result<()> {
    const SPAN: usize = 64 * BLOCK;
    let len = out.len();
    for (layer, _) in layers {
        layer.check_len("the scores", len)?;
    }
    parallel::map(out.chunks_mut(SPAN).enumerate(), len, |(span, out)| {
        let mut buffer = [0.0; BLOCK];
        for (rows, out) in blocks(span * SPAN..span * SPAN + out.len()).zip(out.chunks_mut(BLOCK)) {
            let (mut sums, mut weights) = ([0.0; BLOCK], [0.0; BLOCK]);
            let (mut lows, mut highs) = ([f64::INFINITY; BLOCK], [f64::NEG_INFINITY; BLOCK]);
            for &(ref layer, weight) in layers.iter().filter(|(_, weight)| *weight > 0.0) {
                let values = layer.floats(rows.clone(), &mut buffer);
                vectorized!([weight] {
                    for (row, &value) in values.iter().enumerate().take(BLOCK) {
                        sums[row] += if value.is_nan() { 0.0 } else { weight * value };
                        weights[row] += if value.is_nan() { 0.0 } else { weight };
                        lows[row] = if value < lows[row] { value } else { lows[row] };
                        highs[row] = if value > highs[row] { value } else { highs[row] };
                    }
                });
            }
            vectorized!({
                for (row, out) in out.iter_mut().enumerate().take(BLOCK) {
                    // Rounding in weight * value / weight would split genes whose layers all hold the same value.
                    *out = if lows[row] == highs[row] { lows[row] } else { sums[row] / weights[row] };
                }
            });
        }
    });
    Ok(())
}
