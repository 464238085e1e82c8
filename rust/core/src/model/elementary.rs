//! The exponential and the logarithm as plain arithmetic, which the compiler can vectorise and the system's cannot be.
//! Both are within a few units in the last place, and give the same bits at every SIMD level.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

/// Adding this rounds a small float to a whole number, which then lies in the low bits of the sum.
const ROUNDER: f64 = (3u64 << 51) as f64;
/// ln 2 in two parts, of which the first has a short mantissa, so that its multiples are exact.
const LN_2_HIGH: f64 = f64::from_bits(0x3fe6_2e42_fee0_0000);
const LN_2_LOW: f64 = f64::from_bits(0x3dea_39ef_3579_3c76);

/// e to the power of `x`, for `x` of 0 or less. Results below 1e-304 are not told apart.
#[inline(always)]
pub(super) fn exp(x: f64) -> f64 {
    const SERIES: [f64; 14] = {
        let (mut terms, mut power) = ([1.0; 14], 1);
        while power < terms.len() {
            terms[power] = terms[power - 1] / power as f64;
            power += 1;
        }
        terms
    };
    let x = if x < -700.0 { -700.0 } else { x };
    let rounded = x * LOG2_E + ROUNDER;
    let halvings = rounded - ROUNDER;
    let rest = x - halvings * LN_2_HIGH - halvings * LN_2_LOW;
    polynomial(&SERIES, rest) * f64::from_bits(rounded.to_bits().wrapping_add(1023) << 52)
}

/// The natural logarithm of a positive, finite `x`. Values below 1e-308 are not told apart.
#[inline(always)]
pub(super) fn ln(x: f64) -> f64 {
    const SERIES: [f64; 10] = {
        let (mut terms, mut index) = ([0.0; 10], 0);
        while index < terms.len() {
            terms[index] = 2.0 / (2 * index + 1) as f64;
            index += 1;
        }
        terms
    };
    let bits = if x < f64::MIN_POSITIVE { f64::MIN_POSITIVE } else { x }.to_bits();
    // The exponent that leaves a mantissa between the roots of a half and of two, where the series is quickest.
    let biased = (bits + (1f64.to_bits() - FRAC_1_SQRT_2.to_bits())) >> 52;
    let mantissa = f64::from_bits(bits.wrapping_sub(biased << 52).wrapping_add(1f64.to_bits()));
    let exponent = f64::from_bits(ROUNDER.to_bits() + biased) - (ROUNDER + 1023.0);
    let s = (mantissa - 1.0) / (mantissa + 1.0);
    exponent * LN_2 + s * polynomial(&SERIES, s * s)
}

/// By Horner's rule. With two interleaved chains the compiler pairs those, and leaves the loop over rows scalar.
#[inline(always)]
fn polynomial<const N: usize>(terms: &[f64; N], x: f64) -> f64 {
    let mut sum = terms[N - 1];
    for power in 1..N {
        sum = sum * x + terms[N - 1 - power];
    }
    sum
}

#[cfg(test)]
mod tests {
    #[test]
    fn they_agree_with_the_systems() {
        for step in 0..70_000 {
            let x = -f64::from(step) / 100.01;
            assert!((super::exp(x) / x.exp() - 1.0).abs() < 1e-15, "exp {x}");
            for value in [x.exp(), 1.0 - x] {
                assert!((super::ln(value) - value.ln()).abs() <= 1e-15 * value.ln().abs(), "ln {value}");
            }
        }
    }
}
