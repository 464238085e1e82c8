//! Local quadratic regression with tricube weights (Cleveland and Devlin 1988).

use crate::simd::{sum_pairs, vectorized};

/// The fit at each of the rising `points`, from the nearest `span` of the total weight. `x` rises too, and is not
/// empty.
pub fn loess(x: &[f64], y: &[f64], weights: &[f64], span: f64, points: &[f64]) -> Vec<f64> {
    let needed = span * weights.iter().sum::<f64>() * (1.0 - 1e-10);
    // For each first entry, the last one of the shortest window that holds enough.
    let (mut lasts, mut held, mut first) = (Vec::new(), 0.0, 0);
    for (last, weight) in weights.iter().enumerate() {
        held += weight;
        while held >= needed && first <= last {
            lasts.push(last);
            (held, first) = (held - weights[first], first + 1);
        }
    }
    let (mut first, mut offsets, mut kernel) = (0, vec![0.0; x.len()], vec![0.0; x.len()]);
    let fit = |&point: &f64| {
        let radius = |first: usize| (point - x[first]).max(x[lasts[first]] - point);
        while first + 1 < lasts.len() && radius(first + 1) <= radius(first) {
            first += 1;
        }
        // A little wider than the window, so that it is never empty: all of it may be one tie.
        let radius = (radius(first) * (1.0 + 1e-9)).max(f64::MIN_POSITIVE);
        let near = x.partition_point(|&x| point - x > radius)..x.partition_point(|&x| x - point <= radius);
        let (offsets, kernel) = (&mut offsets[..near.len()], &mut kernel[..near.len()]);
        let (x, y, weights) = (&x[near.clone()], &y[near.clone()], &weights[near]);
        vectorized!([point, radius] {
            for (((offset, kernel), &x), &weight) in offsets.iter_mut().zip(kernel.iter_mut()).zip(x).zip(weights) {
                *offset = (x - point) / radius;
                *kernel = weight * (1.0 - offset.abs().powi(3)).powi(3);
            }
            quadratic_at_zero(offsets, y, kernel)
        })
    };
    points.iter().map(fit).collect()
}

/// By orthogonal polynomials, so that a term which too few distinct `x` leave undetermined is simply dropped.
#[inline(always)]
fn quadratic_at_zero(x: &mut [f64], y: &[f64], weights: &mut [f64]) -> f64 {
    let total = sum_pairs(weights, x, |weight, _| weight);
    let centre = sum_pairs(weights, x, |weight, x| weight * x) / total;
    x.iter_mut().for_each(|x| *x -= centre);
    let second = sum_pairs(weights, x, |weight, x| weight * x * x) / total;
    let tilt = sum_pairs(weights, x, |weight, x| weight * x * x * x) / total / second;
    let bend = |x: f64| x * (x - tilt) - second;
    let bends = sum_pairs(weights, x, |weight, x| weight * bend(x).powi(2)) / total;
    weights.iter_mut().zip(y).for_each(|(weight, y)| *weight *= y);
    let mut fit = sum_pairs(weights, x, |weight, _| weight);
    if second > 1e-16 {
        fit -= centre * sum_pairs(weights, x, |weight, x| weight * x) / second;
        if bends > 1e-9 * second * second {
            fit += bend(-centre) * sum_pairs(weights, x, |weight, x| weight * bend(x)) / bends;
        }
    }
    fit / total
}
