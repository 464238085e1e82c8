//! The far tail of a rank sum, by the saddlepoint approximation (Barndorff-Nielsen's r*).
//!
//! Cut each pool where the most extreme set ends. Any other set swaps some genes across the cut, and falls short of the
//! extreme sum by their distances from it. Weighting each set by exp(-tilt × shortfall) makes the observed one typical.

use statrs::function::factorial::ln_binomial;

use super::Tails;
use super::pool::{Atom, Pool};
use crate::memory::collected;

/// The sum of the weights of all sets, as a logarithm, and the weighted mean and variance of their shortfalls.
#[derive(Clone, Copy, Default)]
struct Tilted {
    ln_total: f64,
    mean: f64,
    variance: f64,
}

/// A pool cut in two, with each atom's weight under the latest tilt.
struct Cut {
    sides: [Vec<Atom>; 2],
    weights: [Vec<f64>; 2],
    /// The most genes that can be swapped, if that is few enough to sum over exactly.
    few_swaps: Option<usize>,
    /// The odds that keep the two sides' swaps equal on average, from which the next search starts.
    odds: f64,
    latest: Tilted,
}

/// The tails at `sum`, which lies `excess` from the mean. `hidden_spacing` allows for ties that the pools do not know
/// of.
pub(super) fn tails(draws: &[(&Pool, u64)], sum: i64, excess: f64, variance: f64, hidden_spacing: f64) -> Tails {
    let upwards = excess > 0.0;
    let (mut extreme, mut ln_sets, mut ln_extreme_sets, mut cuts) = (0, 0.0, 0.0, Vec::new());
    for &(pool, drawn) in draws {
        let at = if upwards { pool.size - drawn } else { drawn };
        extreme += pool.power_sums(if upwards { at..pool.size } else { 0..at })[0] as i64;
        if pool.varies(drawn) {
            let tie = pool.tie_at(at).1;
            ln_extreme_sets += ln_binomial(tie.end - tie.start, at - tie.start);
            ln_sets += ln_binomial(pool.size, drawn);
            cuts.push((pool, at));
        }
    }
    let shortfall = if upwards { extreme - sum } else { sum - extreme } as f64;
    let tails = if shortfall <= 0.0 {
        Tails { higher: if shortfall < 0.0 { 0.0 } else { (ln_extreme_sets - ln_sets).exp() }, lower: 1.0 }
    } else {
        let mut cuts = collected(cuts.into_iter().map(|(pool, at)| Cut::new(pool, at)));
        let (tilt, tilted) = solve(&mut cuts, shortfall, excess.abs() / variance);
        let spacing = cuts.iter().map(|cut| cut.spacing() * cut.latest.variance).sum::<f64>() / tilted.variance;
        let ln_bound = (tilt * shortfall + tilted.ln_total - ln_sets).min(-1e-3);
        let (root, lump) = ((-2.0 * ln_bound).sqrt(), tilt * spacing.max(hidden_spacing));
        // On a lattice, the tail that includes the observed sum is larger than the smooth one by this factor.
        let ln_lattice = (lump / -(-lump).exp_m1()).ln();
        let deviate = root + ((tilt * tilted.variance.sqrt() / root).ln() - ln_lattice) / root;
        let tails = Tails::of_deviates(deviate, deviate + lump / root);
        // Chernoff's bound and the extreme sets hold the tail between them whatever the approximation does.
        Tails { higher: tails.higher.min(ln_bound.exp()).max((ln_extreme_sets - ln_sets).exp()), ..tails }
    };
    if upwards { tails } else { Tails { higher: tails.lower, lower: tails.higher } }
}

/// The tilt at which the mean shortfall is the observed one: Newton's method on its logarithm, within a bracket.
fn solve(cuts: &mut [Cut], shortfall: f64, start: f64) -> (f64, Tilted) {
    let (mut tilt, mut low, mut high, mut steps) = (start, 0.0, f64::INFINITY, 0);
    loop {
        let mut all = Tilted::default();
        for cut in &mut *cuts {
            let Tilted { ln_total, mean, variance } = cut.tilt(tilt);
            all =
                Tilted { ln_total: all.ln_total + ln_total, mean: all.mean + mean, variance: all.variance + variance };
        }
        let (step, spread) = ((all.mean / shortfall).ln() * all.mean / all.variance, all.variance.sqrt());
        steps += 1;
        if (step.abs() <= 0.01 * tilt && (all.mean - shortfall).abs() <= 0.05 * spread) || steps == 100 {
            return (tilt, all);
        }
        *(if all.mean > shortfall { &mut low } else { &mut high }) = tilt;
        let next = (tilt + step).min(8.0 * tilt);
        tilt = if low < next && next < high { next } else { low.midpoint(high.min(8.0 * tilt)) };
    }
}

impl Cut {
    fn new(pool: &Pool, at: u64) -> Self {
        let (sides, swaps) = ([false, true].map(|upwards| pool.atoms(at, upwards)), at.min(pool.size - at));
        Self {
            weights: [0, 1].map(|side| vec![0.0; sides[side].len()]),
            sides,
            few_swaps: (swaps <= 3 || pool.size <= 64).then_some(swaps as usize),
            odds: (pool.size - at) as f64 / at as f64,
            latest: Tilted::default(),
        }
    }

    fn side(&self, side: usize) -> impl DoubleEndedIterator<Item = (&Atom, f64)> {
        self.sides[side].iter().zip(self.weights[side].iter().copied())
    }

    fn tilt(&mut self, tilt: f64) -> Tilted {
        for (atoms, weights) in self.sides.iter().zip(&mut self.weights) {
            atoms.iter().zip(weights).for_each(|(atom, weight)| *weight = (-tilt * atom.distance).max(-200.0).exp());
        }
        self.latest = match self.few_swaps {
            Some(swaps) => self.by_swaps(swaps),
            None => self.by_coins(),
        };
        self.latest
    }

    /// Exactly: the sum over k of the weights of all ways to take k genes from each side.
    fn by_swaps(&self, most: usize) -> Tilted {
        // Each triple is a sum of weights, and the same times the shortfall and times its square.
        let product = |[a, b, c]: [f64; 3], [x, y, z]: [f64; 3]| [a * x, a * y + b * x, a * z + 2.0 * b * y + c * x];
        let add = |a: [f64; 3], b: [f64; 3]| [a[0] + b[0], a[1] + b[1], a[2] + b[2]];
        let [below, above] = [0, 1].map(|side| {
            let mut ways = vec![[0.0; 3]; most + 1];
            ways[0][0] = 1.0;
            for (atom, weight) in self.side(side) {
                for taken in (1..=most).rev() {
                    let mut factor = 1.0;
                    for here in (1..=taken).take_while(|&here| here as f64 != atom.count + 1.0) {
                        factor *= weight * (atom.count + 1.0 - here as f64) / here as f64;
                        let distance = here as f64 * atom.distance;
                        let own = [factor, factor * distance, factor * distance * distance];
                        ways[taken] = add(ways[taken], product(ways[taken - here], own));
                    }
                }
            }
            ways
        });
        let [total, first, second] = below.into_iter().zip(above).map(|(a, b)| product(a, b)).fold([0.0; 3], add);
        Tilted {
            ln_total: total.ln(),
            mean: first / total,
            variance: (second / total - (first / total).powi(2)).max(0.0),
        }
    }

    /// As if each gene crossed the cut on a toss of its own coin, given that as many cross each way (Skovgaard 1987).
    fn by_coins(&mut self) -> Tilted {
        // Each atom's signed distance, its count, and the odds that one of its genes crosses.
        let coins = |cut: &Self, side: usize, visit: &mut dyn FnMut(f64, f64, f64)| {
            let scale = if side == 0 { cut.odds } else { cut.odds.recip() };
            cut.side(side).for_each(|(atom, weight)| visit(atom.distance, atom.count, weight * scale));
        };
        for _ in 0..50 {
            let [down, up] = [0, 1].map(|side| {
                let mut sums = [0.0; 2];
                coins(self, side, &mut |_, count, odds| {
                    let stays = (1.0 + odds).recip();
                    sums = [sums[0] + count * odds * stays, sums[1] + count * odds * stays * stays];
                });
                sums
            });
            let step = (up[0] / down[0]).ln() / (up[1] / up[0] + down[1] / down[0]);
            self.odds *= step.clamp(-3.0, 3.0).exp();
            if step * step * (up[1] + down[1]).max(1.0) < 1e-4 {
                break;
            }
        }
        let (mut tilted, mut covariance, mut balance) = (Tilted::default(), 0.0, [0.0; 3]);
        for (side, sign) in [(0, 1.0), (1, -1.0)] {
            coins(self, side, &mut |distance, count, odds| {
                let chance = odds / (1.0 + odds);
                let spread = chance / (1.0 + odds);
                tilted.ln_total += count * odds.ln_1p();
                tilted.mean += count * chance * distance;
                tilted.variance += count * spread * distance * distance;
                covariance += sign * count * spread * distance;
                balance[0] += count * spread;
                balance[1] += sign * count * spread * (1.0 - 2.0 * chance);
                balance[2] += count * spread * (1.0 - 6.0 * spread);
            });
        }
        tilted.variance = (tilted.variance - covariance * covariance / balance[0]).max(0.0);
        tilted.ln_total += chance_of_balance(balance).ln();
        tilted
    }

    /// The typical step of the shortfall: the mean gap between ranks, weighted by its share of the length of one swap.
    fn spacing(&self) -> f64 {
        let (mut gaps, mut length) = (0.0, f64::MIN_POSITIVE);
        for side in [0, 1] {
            let total: f64 = self.side(side).map(|(atom, weight)| atom.count * weight).sum();
            let (mut reached, mut gaps_so_far) = (0.0, 0.0);
            for (atom, weight) in self.side(side) {
                gaps_so_far += (atom.distance - reached) * atom.gap;
                reached = atom.distance;
                gaps += atom.count * weight / total * gaps_so_far;
                length += atom.count * weight / total * reached;
            }
        }
        gaps / length
    }
}

/// The chance that a sum of coins with these second to fourth cumulants equals its mean, by Edgeworth's series. Where
/// the variance is too small for that, the chance that two Poisson counts agree takes over.
fn chance_of_balance([variance, third, fourth]: [f64; 3]) -> f64 {
    let corrected = variance - fourth / (4.0 * variance) + 5.0 / 12.0 * (third / variance).powi(2);
    let series = (std::f64::consts::TAU * corrected.max(0.0)).sqrt().recip();
    if variance < 0.8 { series.min((1.0 + variance + 0.2 * variance * variance).recip()) } else { series }
}
