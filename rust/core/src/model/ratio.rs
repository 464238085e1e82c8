//! The variance of a ratio of two sums, under weights and clusters.
//!
//! A mean, a share and observed over expected are such ratios, and to first order so is a fitted coefficient: its
//! score over its information. The variance is the jackknife's, which leaves out each cluster in turn. It is the usual
//! sandwich when clusters are many and alike, and stays honest when a few of them carry most of the denominator.

use std::ops::Range;

use crate::simd::prefetch;
use crate::{Scratch, memory, parallel};

/// How many rows ahead a cluster's sums are asked for, since there may be too many for the cache.
const AHEAD: usize = 32;

pub struct Clusters {
    /// Each row's cluster, from 0 in order of appearance, so that nearby rows use nearby sums.
    codes: Vec<u32>,
    pub count: usize,
}

impl Clusters {
    /// None if no two rows share a code.
    pub fn new(mut codes: Vec<u32>) -> Option<Self> {
        let (mut numbers, mut count) = (memory::zeroed::<u32>(*codes.iter().max()? as usize + 1), 0);
        for code in &mut codes {
            let number = &mut numbers[*code as usize];
            count += u32::from(*number == 0);
            *number = if *number == 0 { count } else { *number };
            *code = *number - 1;
        }
        ((count as usize) < codes.len()).then_some(Self { codes, count: count as usize })
    }

    /// Both sums in each cluster, or at least in each that these rows belong to.
    fn sums(&self, rows: Range<usize>, terms: impl Fn(usize) -> [f64; 2]) -> Scratch<[f64; 2]> {
        if 32 * rows.len() < self.count {
            let mut rows = memory::collected(rows);
            sort_by_code(&mut rows, &self.codes);
            let same = rows.chunk_by(|&a, &b| self.codes[a] == self.codes[b]);
            return memory::collected(same.map(|rows| rows.iter().fold([0.0; 2], |sums, &row| add(sums, terms(row)))))
                .into();
        }
        let mut table = Scratch::zeroed(self.count).unwrap_or_else(|_| memory::out_of_memory(16 * self.count));
        let sums: &mut [[f64; 2]] = &mut table;
        for (row, &code) in rows.clone().zip(&self.codes[rows]) {
            self.codes.get(row + AHEAD).inspect(|&&ahead| prefetch(sums.as_ptr().wrapping_add(ahead as usize)));
            sums[code as usize] = add(sums[code as usize], terms(row));
        }
        table
    }
}

/// A *unit* is a cluster, or a row if there are none.
#[derive(Clone, Copy, Debug)]
pub struct Ratio {
    pub value: f64,
    pub denominator: f64,
    pub variance: f64,
    /// For Student's t. Few units, or a few that dominate, give few.
    pub degrees: f64,
    /// The units that add to either sum.
    pub units: f64,
    /// The variance by the delta method, were the rows independent.
    pub row_variance: f64,
    /// How many times that variance it would be if the rows of each cluster were copies.
    pub cluster_size: f64,
}

/// `terms` gives what a row adds to the numerator and to the denominator.
pub fn ratio(rows: Range<usize>, clusters: Option<&Clusters>, terms: impl Fn(usize) -> [f64; 2] + Sync) -> Ratio {
    let [numerator, denominator, row_squares] = total(rows.clone(), |row| {
        let [above, below] = terms(row);
        [above, below, below * below]
    });
    let value = numerator / denominator;
    let residual = |[above, below]: [f64; 2]| above - value * below;
    let moments = |[above, below]: [f64; 2]| {
        let (residual, rest) = (residual([above, below]), denominator - below);
        let shift = if rest > 1e-9 * denominator { residual / rest } else { f64::NAN };
        let used = f64::from(u8::from((above != 0.0) | (below != 0.0)));
        [shift.powi(2), shift.powi(4), below * below, used, residual * residual]
    };
    let ([squares, fourths, unit_squares, units, _], residuals) = if let Some(clusters) = clusters {
        let sums = &*clusters.sums(rows.clone(), &terms);
        let [residuals] = total(rows, |row| [residual(terms(row)).powi(2)]);
        (total(0..sums.len(), |cluster| moments(sums[cluster])), residuals)
    } else {
        let all = total(rows, |row| moments(terms(row)));
        (all, all[4])
    };
    // Satterthwaite's rule, from the kurtosis of the shifts and from the units' shares of the denominator.
    let by_kurtosis = 2.0 * squares * squares / (fourths - squares * squares / units).max(0.0);
    let by_shares = denominator * denominator / unit_squares;
    Ratio {
        value,
        denominator,
        variance: squares * (units - 1.0) / units,
        degrees: (units - 1.0).min(by_kurtosis).min(by_shares),
        units,
        row_variance: residuals / (denominator * denominator),
        cluster_size: unit_squares / row_squares,
    }
}

#[inline(always)]
fn add<const N: usize>(a: [f64; N], b: [f64; N]) -> [f64; N] {
    std::array::from_fn(|index| a[index] + b[index])
}

fn total<const N: usize>(rows: Range<usize>, terms: impl Fn(usize) -> [f64; N] + Sync) -> [f64; N] {
    let parts = parallel::map(parallel::cut(rows.clone(), super::cohort::SPAN), rows.len(), |span| {
        span.fold([0.0; N], |sums, row| add(sums, terms(row)))
    });
    parts.into_iter().fold([0.0; N], add)
}

/// Apart from its generic caller, so that the sort is compiled once.
fn sort_by_code(rows: &mut [usize], codes: &[u32]) {
    rows.sort_unstable_by_key(|&row| codes[row]);
}
