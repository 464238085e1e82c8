//! Tails and quantiles of the usual distributions. A *tail* is the chance of a value at least as large.
//!
//! Parameters that define no distribution give NaN.

use std::f64::consts::{SQRT_2, TAU};

use statrs::function::beta::{checked_beta_reg, ln_beta};
use statrs::function::erf::erfc_inv;
use statrs::function::gamma::{checked_gamma_lr, checked_gamma_ur, ln_gamma};

/// `statrs` stops its continued fraction after 140 terms, which is too few once both shapes pass this.
const LARGE_BETA_SHAPE: f64 = 5e3;
/// Beyond this, its series for the gamma function is slow and loses digits.
const LARGE_GAMMA_SHAPE: f64 = 1e6;
/// Beyond this, Student's t is closer to the normal than its own formula can tell.
const NORMAL_DEGREES: f64 = 1e8;

pub fn normal_tail(z: f64) -> f64 {
    libm::erfc(z / SQRT_2) / 2.0
}

pub fn normal_quantile(p: f64) -> f64 {
    if (0.0..=1.0).contains(&p) { -SQRT_2 * erfc_inv(2.0 * p) } else { f64::NAN }
}

pub fn t_tail(t: f64, degrees: f64) -> f64 {
    if degrees > NORMAL_DEGREES {
        return normal_tail(t);
    }
    // Each form keeps the digits that the other would lose.
    let beyond = match t * t {
        square if square < 1.0 => 1.0 - beta_cdf(square / (degrees + square), 0.5, degrees / 2.0),
        square => beta_cdf(degrees / (degrees + square), degrees / 2.0, 0.5),
    };
    if t > 0.0 { beyond / 2.0 } else { 1.0 - beyond / 2.0 }
}

pub fn t_quantile(p: f64, degrees: f64) -> f64 {
    let z = normal_quantile(p);
    if degrees > NORMAL_DEGREES || (degrees > 0.0 && !z.is_normal()) {
        return z;
    }
    let scale = -ln_beta(degrees.max(f64::MIN_POSITIVE) / 2.0, 0.5) - degrees.ln() / 2.0;
    let density = |t: f64| (scale - degrees.midpoint(1.0) * (t * t / degrees).ln_1p()).exp();
    root(z.abs(), f64::MAX, |t| p.min(1.0 - p) - t_tail(t, degrees), density).copysign(z)
}

/// The chance that a gamma variable of scale 1 is at most `x`, and that it is more.
fn gamma_sides(x: f64, shape: f64) -> (f64, f64) {
    match x {
        _ if x.is_nan() || shape.is_nan() || shape <= 0.0 => (f64::NAN, f64::NAN),
        ..=0.0 => (0.0, 1.0),
        f64::INFINITY => (1.0, 0.0),
        _ if shape > LARGE_GAMMA_SHAPE => {
            // Wilson and Hilferty 1931.
            let z = ((x / shape).cbrt() - 1.0 + 1.0 / (9.0 * shape)) * (9.0 * shape).sqrt();
            (normal_tail(-z), normal_tail(z))
        }
        _ => (checked_gamma_lr(shape, x).unwrap_or(f64::NAN), checked_gamma_ur(shape, x).unwrap_or(f64::NAN)),
    }
}

pub fn chi_square_tail(x: f64, degrees: f64) -> f64 {
    gamma_sides(x / 2.0, degrees / 2.0).1
}

/// For a scale of 1.
pub fn gamma_quantile(p: f64, shape: f64) -> f64 {
    match p {
        _ if shape.is_nan() || shape <= 0.0 || !(0.0..=1.0).contains(&p) => f64::NAN,
        0.0 => 0.0,
        1.0 => f64::INFINITY,
        _ => {
            let density = |x: f64| ((shape - 1.0) * x.ln() - x - ln_gamma(shape)).exp();
            root(shape, f64::MAX, |x| gamma_sides(x, shape).0 - p, density)
        }
    }
}

pub fn beta_cdf(x: f64, a: f64, b: f64) -> f64 {
    if (x + a + b).is_nan() {
        return f64::NAN;
    }
    if a.min(b) < LARGE_BETA_SHAPE || x <= 0.0 || x >= 1.0 {
        return checked_beta_reg(a, b, x.clamp(0.0, 1.0)).unwrap_or(f64::NAN);
    }
    // The saddlepoint approximation of Lugannani and Rice 1980, whose relative error is under 1e-6 here.
    let (excess, spread) = (x * (a + b) - a, (a * b / (a + b)).sqrt());
    let shortfall = |shape: f64, excess: f64| excess - shape * (excess / shape).ln_1p();
    let (signed_root, z) =
        ((2.0 * (shortfall(a, excess) + shortfall(b, -excess))).sqrt().copysign(excess), excess / spread);
    let (signed_root, correction) = if z.abs() < 0.01 {
        let skew = (b - a) / (3.0 * (a + b) * spread);
        (z - skew * z * z, skew)
    } else {
        (signed_root, 1.0 / signed_root - 1.0 / z)
    };
    normal_tail(-signed_root) + (-signed_root * signed_root / 2.0).exp() / TAU.sqrt() * correction
}

pub fn beta_quantile(p: f64, a: f64, b: f64) -> f64 {
    if !(a > 0.0 && b > 0.0 && (0.0..=1.0).contains(&p)) {
        return f64::NAN;
    }
    if p == 0.0 || p == 1.0 {
        return p;
    }
    let scale = ln_beta(a, b);
    let density = |x: f64| ((a - 1.0) * x.ln() + (b - 1.0) * (-x).ln_1p() - scale).exp();
    root(a / (a + b), 1.0, |x| beta_cdf(x, a, b) - p, density)
}

pub fn binomial_tail(k: f64, n: f64, p: f64) -> f64 {
    match k {
        ..=0.0 => 1.0,
        _ if k > n => 0.0,
        _ => beta_cdf(p, k, n - k + 1.0),
    }
}

pub fn poisson_tail(k: f64, mean: f64) -> f64 {
    if k <= 0.0 { 1.0 } else { gamma_sides(mean, k).0 }
}

/// Where a rising function is 0 between 0 and `most`: by Newton's method, and by bisection where that strays.
fn root(start: f64, most: f64, function: impl Fn(f64) -> f64, slope: impl Fn(f64) -> f64) -> f64 {
    const NEWTON_STEPS: usize = 30;
    let (mut low, mut high, mut x) = (0f64, most, start);
    for step in 0..NEWTON_STEPS + 64 {
        let value = function(x);
        let next = x - value / slope(x);
        if value.is_nan() || ((next - x).abs() <= 1e-11 * x.min(most - x) && value.abs() < 1e-6) {
            return next;
        }
        (low, high) = if value < 0.0 { (x, high) } else { (low, x) };
        // Halving the bits reaches any float in 64 steps.
        let middle = f64::from_bits(low.to_bits().midpoint(high.to_bits()));
        x = if step < NEWTON_STEPS && low < next && next < high { next } else { middle };
    }
    x
}
