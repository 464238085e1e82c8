//! The tails of a rank sum from its first four cumulants: the Cornish-Fisher series, where it can be trusted.

use super::pool::Pool;
use super::{RankSumNull, Tails};

/// The largest estimate of the omitted terms, as an error in the logarithm of a tail, that the series is used with.
const TOLERANCE: f64 = 0.15;

/// The exact cumulants of a sum of draws without replacement. They add across strata.
#[derive(Clone, Copy, Default)]
pub(super) struct Cumulants {
    mean: f64,
    pub variance: f64,
    third: f64,
    fourth: f64,
    reach: f64,
    /// The pools' spacings, each times its part of the variance.
    weighted_spacing: f64,
}

/// Where a sum lies on the normal scale. Finding it takes no branch, so that the work on many sums can overlap.
#[derive(Clone, Copy, Default)]
pub struct Series {
    /// Half a step of the lattice below and above the sum.
    deviates: [f64; 2],
    trusted: bool,
}

impl Series {
    #[inline(always)]
    pub fn tails(self) -> Option<Tails> {
        self.trusted.then(|| Tails::of_deviates(self.deviates[0], self.deviates[1]))
    }
}

/// What the series needs of a pool: its size, mean, three central moments, reach and spacing.
type Shape = [f64; 7];

fn shape_of(pool: &Pool) -> Shape {
    let [second, third, fourth] = pool.moments;
    [pool.size as f64, pool.mean, second, third, fourth, pool.reach, pool.spacing]
}

/// The nulls of several rankings, laid out so that their series are found in vectors.
pub struct SideBySide<const N: usize>([[f64; N]; 7]);

impl<const N: usize> SideBySide<N> {
    /// No series is trusted in a lane without a null.
    pub fn new<'a>(nulls: impl Iterator<Item = Option<&'a RankSumNull>>) -> Self {
        let mut shapes = [[0.0; N]; 7];
        for (lane, null) in nulls.enumerate() {
            let shape = null.map_or([0.0; 7], |null| shape_of(&null.0));
            shapes.iter_mut().zip(shape).for_each(|(lanes, figure)| lanes[lane] = figure);
        }
        Self(shapes)
    }

    /// The first step of [`RankSumNull::tails`], which is the only one for most sets.
    #[inline(always)]
    pub fn series(&self, members: &[u32; N], doubled_rank_sums: &[u64; N]) -> [Series; N] {
        let (mut lows, mut highs, mut trusted) = ([0.0; N], [0.0; N], [0u64; N]);
        let [size, mean, second, third, fourth, reach, spacing] = &self.0;
        for lane in 0..N {
            let shape = [size[lane], mean[lane], second[lane], third[lane], fourth[lane], reach[lane], spacing[lane]];
            let (mut cumulants, drawn) = (Cumulants::default(), f64::from(members[lane]));
            cumulants.add_shape(shape, drawn);
            let series = cumulants.series(doubled_rank_sums[lane] as i64);
            [lows[lane], highs[lane]] = series.deviates;
            trusted[lane] = u64::from(series.trusted & (drawn > 1.0) & (drawn < size[lane]) & (reach[lane] > 0.25));
        }
        std::array::from_fn(|lane| Series { deviates: [lows[lane], highs[lane]], trusted: trusted[lane] > 0 })
    }
}

impl Cumulants {
    #[inline(always)]
    pub fn of(pool: &Pool, drawn: u64) -> Self {
        let mut cumulants = Self::default();
        cumulants.add(pool, drawn);
        cumulants
    }

    #[inline(always)]
    pub fn add(&mut self, pool: &Pool, drawn: u64) {
        if pool.varies(drawn) {
            self.add_shape(shape_of(pool), drawn as f64);
        } else {
            self.mean += drawn as f64 * pool.mean;
        }
    }

    #[inline(always)]
    fn add_shape(&mut self, [n, mean, second, third, fourth, reach, spacing]: Shape, m: f64) {
        let scale = m * (n - m) / ((n - 1.0) * (n - 2.0) * (n - 3.0));
        let even = (n * (n + 1.0) - 6.0 * m * (n - m)) * fourth + 3.0 * n * (m - 1.0) * (n - m - 1.0) * second * second;
        let (variance, third, fourth) = if n > 3.0 {
            (scale * (n - 2.0) * (n - 3.0) * second, scale * (n - 3.0) * (n - 2.0 * m) * third, scale * even)
        } else {
            (second, if m == 1.0 { third } else { -third }, fourth)
        };
        self.mean += m * mean;
        self.variance += variance;
        self.third += third;
        self.fourth += fourth - 3.0 * variance * variance;
        self.reach = self.reach.max(reach);
        self.weighted_spacing += variance * spacing;
    }

    /// How far `sum` is above the mean.
    pub fn excess(&self, sum: i64) -> f64 {
        sum as f64 - self.mean
    }

    pub fn deviate(&self, sum: i64) -> f64 {
        self.excess(sum) / self.variance.sqrt()
    }

    /// The series, and whether it can be trusted. Its terms shrink as powers of the tilt (the excess over the variance) times
    /// the reach of one draw, so the first omitted ones follow from the last included. Nor may the sum be lumpy.
    #[inline(always)]
    pub fn series(&self, sum: i64) -> Series {
        let unit = self.variance.sqrt().recip();
        let (z, skew, kurtosis) = (self.excess(sum) * unit, self.third * unit.powi(3), self.fourth * unit.powi(4));
        let (far, step) = (z.abs().max(1.0), self.weighted_spacing * unit.powi(3));
        let ratio = (far * self.reach * unit).powi(2);
        let omitted =
            ratio * far * far * (0.05 * skew.abs() * far + 0.005 * kurtosis.abs() * far * far + 0.0003 * ratio);
        let trusted = (ratio <= 4.0) & (omitted <= TOLERANCE) & (far * step <= 0.3);
        let normal = |z: f64| {
            let square = z * z;
            let second_order =
                skew * skew * (4.0 * square - 7.0) * (1.0 / 36.0) - kurtosis * (square - 3.0) * (1.0 / 24.0);
            z - skew * (square - 1.0) * (1.0 / 6.0) + z * second_order
        };
        Series { deviates: [normal(z - step / 2.0), normal(z + step / 2.0)], trusted }
    }
}
