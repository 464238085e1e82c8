//! How often a random gene set has a rank sum as extreme as a given one: the permutation test, without permutations.
//!
//! Most sets lie where a series in four cumulants is right, which takes nanoseconds. Of the rest, small sets
//! without ties have a closed form and the others go to the saddlepoint. If most genes share one score the sum is too
//! lumpy for any of these, so the number of members off that tie is summed over.

use statrs::function::factorial::ln_binomial;

use super::pool::{Pool, Runs};
use super::series::Cumulants;
use super::{saddlepoint, untied};
use crate::order::RankCount;

/// A tie must be known if it holds one gene in this many. All smaller ones change the variance by under a millionth.
const LARGE_TIE: u64 = 1 << 10;

/// The chances that a random set ranks at least as high as a given one, and at least as low.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tails {
    pub higher: f64,
    pub lower: f64,
}

impl Tails {
    pub(super) const UNDEFINED: Self = Self { higher: f64::NAN, lower: f64::NAN };

    /// Twice the smaller tail.
    pub fn two_sided(self) -> f64 {
        (2.0 * self.higher.min(self.lower)).clamp(0.0, 1.0)
    }

    /// The normal tails above `low` and below `high`, which lie a step of the lattice apart.
    #[inline]
    pub(super) fn of_deviates(low: f64, high: f64) -> Self {
        let above = |z: f64| 0.5 * libm::erfc(z * std::f64::consts::FRAC_1_SQRT_2);
        if high - low > 1e-3 {
            return Self { higher: above(low), lower: above(-high) };
        }
        // The larger tail is then the complement to three decimals, which halves the cost.
        let smaller = above(low.max(-high));
        if low > -high {
            Self { higher: smaller, lower: 1.0 - smaller }
        } else {
            Self { higher: 1.0 - smaller, lower: smaller }
        }
    }
}

/// Random sets drawn from all the genes of one ranking.
pub struct RankSumNull(pub(super) Pool);

impl RankSumNull {
    /// `ties` is in ascending order, and has every block of two or more that holds 1/1024 of the genes. Others are
    /// ignored.
    pub fn new(n_ranked: u64, ties: &[RankCount]) -> Self {
        let (mut runs, mut next) = (Runs::default(), 0);
        for tie in ties.iter().filter(|tie| tie.tied > 1 && tie.tied * LARGE_TIE >= n_ranked) {
            runs.push(2 * next, tie.worse - next, 2);
            runs.push(tie.doubled_rank(), tie.tied, 0);
            next = tie.worse + tie.tied;
        }
        runs.push(2 * next, n_ranked - next, 2);
        Self(Pool::with_parts(runs, 3))
    }

    /// For a set of `members` genes. `member_ties` is the size of each one's tie, which only a far tail looks at.
    pub fn tails(&self, members: u64, doubled_rank_sum: u64, member_ties: impl Iterator<Item = u64>) -> Tails {
        let pool = &self.0;
        if members == 0 || members >= pool.size {
            return Tails::UNDEFINED;
        }
        one_pool(pool, members, doubled_rank_sum as i64, || widest_small_tie(member_ties, pool.size))
    }
}

/// Of the ties of these sizes, the widest that a pool may not know of.
pub(super) fn widest_small_tie(sizes: impl Iterator<Item = u64>, n_ranked: u64) -> u64 {
    sizes.filter(|tied| tied * LARGE_TIE < n_ranked).max().unwrap_or(1)
}

#[inline]
fn one_pool(pool: &Pool, drawn: u64, sum: i64, hidden_tie: impl FnOnce() -> u64) -> Tails {
    if drawn == 1 {
        let (n, margin) = (pool.size as f64, hidden_tie() as i64 - 1);
        let [below, at_most] = [sum - margin, sum + margin + 1].map(|rank| pool.count_below(rank) as f64);
        return Tails { higher: (n - below) / n, lower: at_most / n };
    }
    let cumulants = Cumulants::of(pool, drawn);
    cumulants.series(sum).tails().unwrap_or_else(|| beyond_the_series(pool, drawn, sum, &cumulants, hidden_tie()))
}

#[inline(never)]
fn beyond_the_series(pool: &Pool, drawn: u64, sum: i64, cumulants: &Cumulants, hidden_tie: u64) -> Tails {
    match pool.parts.as_deref() {
        Some(parts) if is_lumpy(parts, drawn, cumulants.deviate(sum)) => by_parts(parts, drawn, sum, hidden_tie),
        _ => untied::tails(pool, drawn, sum, hidden_tie)
            .unwrap_or_else(|| far_tails(&[(pool, drawn)], sum, cumulants, hidden_tie)),
    }
}

pub(super) fn several_pools(draws: &[(&Pool, u64)], sum: i64, hidden_tie: u64) -> Tails {
    let varies = |&&(pool, drawn): &&(&Pool, u64)| pool.varies(drawn);
    let mut varying = draws.iter().filter(varies);
    if let (Some(&(pool, drawn)), None) = (varying.next(), varying.next()) {
        let fixed =
            draws.iter().filter(|draw| !varies(draw)).map(|&(pool, drawn)| (pool.mean * drawn as f64).round() as i64);
        return one_pool(pool, drawn, sum - fixed.sum::<i64>(), || hidden_tie);
    }
    let mut cumulants = Cumulants::default();
    draws.iter().for_each(|&(pool, drawn)| cumulants.add(pool, drawn));
    cumulants.series(sum).tails().unwrap_or_else(|| far_tails(draws, sum, &cumulants, hidden_tie))
}

fn far_tails(draws: &[(&Pool, u64)], sum: i64, cumulants: &Cumulants, hidden_tie: u64) -> Tails {
    let (excess, variance) = (cumulants.excess(sum), cumulants.variance);
    if variance == 0.0 {
        return Tails { higher: f64::from(excess < 0.5), lower: f64::from(excess > -0.5) };
    }
    if excess * excess < 0.01 * variance {
        // The saddlepoint formula is 0/0 at the mean, where nothing is significant.
        return Tails { higher: 0.5 + f64::from(excess <= 0.0) / 2.0, lower: 0.5 + f64::from(excess >= 0.0) / 2.0 };
    }
    saddlepoint::tails(draws, sum, excess, variance, 2.0 * hidden_tie as f64)
}

/// Whether the sum has a lump for each number of members in the second part, and few enough lumps to go through. With
/// many members, their spread within the parts fills the gaps.
fn is_lumpy([first, second]: &[Pool; 2], drawn: u64, deviate: f64) -> bool {
    let expected = (drawn * second.size) as f64 / (first.size + second.size) as f64;
    let members = (expected + deviate.abs() * expected.sqrt()).min(drawn as f64);
    let spread = members * second.moments[0] + (drawn as f64 - members) * first.moments[0];
    let few = if second.parts.is_some() { 30.0 } else { 8.0 };
    members <= few || (members <= 150.0 && 4.0 * spread < (second.mean - first.mean).powi(2))
}

/// The number of members in the second part is hypergeometric, and for most numbers the sum is sure to be above or
/// below.
fn by_parts([first, second]: &[Pool; 2], drawn: u64, sum: i64, hidden_tie: u64) -> Tails {
    let (fewest, ends) = (drawn.saturating_sub(first.size), [first.ends(), second.ends()]);
    let ln_ways = ln_binomial(second.size, fewest) + ln_binomial(first.size, drawn - fewest);
    let mut chance = (ln_ways - ln_binomial(first.size + second.size, drawn)).exp();
    let mut tails = Tails { higher: 0.0, lower: 0.0 };
    for members in fewest..=drawn.min(second.size) {
        let others = drawn - members;
        let [least, most] = [0, 1].map(|end| (others * ends[0][end] + members * ends[1][end]) as i64);
        let given = if least < most && (least..=most).contains(&sum) {
            several_pools(&[(first, others), (second, members)], sum, hidden_tie)
        } else {
            Tails { higher: f64::from(sum <= least), lower: f64::from(sum >= most) }
        };
        tails = Tails { higher: tails.higher + chance * given.higher, lower: tails.lower + chance * given.lower };
        let ratio = ((second.size - members) * others) as f64 / ((members + 1) * (first.size + 1 - others)) as f64;
        chance *= ratio;
        if ratio < 0.9 && chance <= 1e-5 * tails.higher.min(tails.lower) {
            break;
        }
    }
    Tails { higher: tails.higher.min(1.0), lower: tails.lower.min(1.0) }
}
