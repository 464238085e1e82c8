//! The ratio at each score, and the thresholds, for any weighting of the labelled variants.

use super::window::{Window, Windows};
use crate::memory::{self, Grow};
use crate::parallel;
use crate::scratch::reuse;

#[derive(Clone, Copy)]
pub struct Settings {
    /// The labelled variants that a window must hold.
    pub n_labelled: f64,
    /// The share of the reference scores that it must hold.
    pub reference_share: f64,
    /// The least count of a class in a window: 1, or 0 as published.
    pub least_count: f64,
    /// The relative error of a score's float.
    pub rounding: f64,
}

/// A distinct score, labelled or not.
#[derive(Clone, Copy)]
struct Centre {
    score: f64,
    /// The distinct labelled scores below it.
    n_lower: u32,
    /// Those that lie in the window that the reference needs. The reference is not resampled.
    of_reference: Window,
}

/// Higher scores are the pathogenic ones. The variants are numbered by rising score, the benign ones first.
pub struct Calibration {
    settings: Settings,
    /// The distinct labelled scores.
    scores: Vec<f64>,
    /// For each of them and for their end, the number of the first benign and pathogenic variant that is not lower.
    starts: Vec<[u32; 2]>,
    centres: Vec<Centre>,
}

impl Calibration {
    /// All scores are finite and sorted, and there are some of each class. Those of the `reference` are distinct, and
    /// `repeats` says how often each occurs.
    pub fn new(benign: &[f64], pathogenic: &[f64], reference: &[f64], repeats: &[f64], settings: Settings) -> Self {
        let scores = distinct(benign, pathogenic);
        let firsts = counts_below(benign, &scores).zip(counts_below(pathogenic, &scores));
        let starts = memory::collected(firsts.map(|(b, p)| [b as u32, (benign.len() + p) as u32]));

        let all = distinct(&scores, reference);
        let n_lower = memory::collected(counts_below(&scores, &all).map(|count| count as u32));
        let (mut sums, mut total) = (memory::filled(0.0, 1), 0.0);
        sums.add_all(repeats.iter().map(|repeat| {
            total += repeat;
            total
        }));
        let below = memory::collected(counts_below(reference, &all).map(|count| sums[count]));
        let (quota, range) = (settings.reference_share * total, (all[0], all[all.len() - 1]));
        let windows = Windows { scores: &all, below: |at| below[at], quota, range, rounding: settings.rounding };
        let centre = |at: usize| {
            let here = at as u32;
            let window = if quota > 0.0 { windows.around(all[at], here) } else { Window { low: here, high: here } };
            let of_reference = Window { low: n_lower[window.low as usize], high: n_lower[window.high as usize] };
            Centre { score: all[at], n_lower: n_lower[at], of_reference }
        };
        let parts = parallel::map(parallel::spans(all.len(), 0), all.len(), |at| memory::collected(at.map(centre)));
        Self { settings, scores, starts, centres: memory::collected(parts.into_iter().flatten()) }
    }

    /// How many variants are benign, and how many pathogenic.
    pub fn class_sizes(&self) -> [usize; 2] {
        let [n_benign, all] = self.starts[self.scores.len()].map(|end| end as usize);
        [n_benign, all - n_benign]
    }

    /// The sample in which each variant occurs so many times. Each class keeps its size.
    pub fn weighted<'a>(&'a self, counts: &[u8], space: &'a mut Vec<u32>) -> Replicate<'a> {
        let (sums, mut total) = (reuse(space, counts.len() + 1), 0);
        for (sum, &count) in sums[1..].iter_mut().zip(counts) {
            total += u32::from(count);
            *sum = total;
        }
        Replicate { calibration: self, sums }
    }
}

fn distinct(some: &[f64], others: &[f64]) -> Vec<f64> {
    let (mut all, mut others) = (memory::with_capacity(some.len() + others.len()), others.iter().peekable());
    for score in some {
        all.extend(std::iter::from_fn(|| others.next_if(|&other| other < score)));
        all.push(*score);
    }
    all.extend(others);
    all.dedup();
    all
}

/// For each of some rising `limits`, how many of the `sorted` are lower; and then how many there are.
fn counts_below<'a>(sorted: &'a [f64], limits: &'a [f64]) -> impl Iterator<Item = usize> + 'a {
    limits.iter().chain(&[f64::INFINITY]).scan(0, |count, limit| {
        *count += sorted[*count..].iter().take_while(|&score| score < limit).count();
        Some(*count)
    })
}

#[derive(Clone, Copy, PartialEq)]
pub enum Class {
    Benign,
    Pathogenic,
}

pub struct Replicate<'a> {
    calibration: &'a Calibration,
    /// The weight of the variants before each.
    sums: &'a [u32],
}

/// A centre, with the window that its labelled variants need and the one that is used.
#[derive(Clone, Copy)]
struct Point {
    centre: usize,
    of_labelled: Window,
    window: Window,
}

impl Replicate<'_> {
    /// The point of a centre that lies between two others, in either order, if they are known.
    fn point(&self, at: usize, neighbours: Option<(&Point, &Point)>) -> Point {
        let Calibration { settings, scores, starts, centres } = self.calibration;
        let below = |at: usize| starts[at].iter().map(|&start| f64::from(self.sums[start as usize])).sum();
        let (centre, range) = (centres[at], (centres[0].score, centres[centres.len() - 1].score));
        let windows = Windows { scores, below, quota: settings.n_labelled, range, rounding: settings.rounding };
        let of_labelled = match neighbours.map(|(a, b)| if a.centre < b.centre { (a, b) } else { (b, a) }) {
            Some((lower, higher)) => {
                windows.between(centre.score, centre.n_lower, lower.of_labelled, higher.of_labelled)
            }
            None => windows.around(centre.score, centre.n_lower),
        };
        Point { centre: at, of_labelled, window: of_labelled.covering(centre.of_reference) }
    }

    /// The share of a class that is in the window, counting at least `least` variants.
    fn share(&self, class: Class, window: Window, least: f64) -> f64 {
        let before = |at: u32| self.sums[self.calibration.starts[at as usize][class as usize] as usize];
        f64::from(before(window.high) - before(window.low)).max(least)
            / self.calibration.class_sizes()[class as usize] as f64
    }

    /// The local likelihood ratio at the first distinct score that is not below `score`.
    pub fn ratio(&self, score: f64) -> f64 {
        let Calibration { centres, settings, .. } = self.calibration;
        let at = centres.partition_point(|centre| centre.score < score).min(centres.len() - 1);
        let window = self.point(at, None).window;
        self.share(Class::Pathogenic, window, settings.least_count)
            / self.share(Class::Benign, window, settings.least_count)
    }

    /// For each of the rising `levels`, the least extreme score such that it and all beyond it favour `class` by that
    /// ratio, or NaN.
    pub fn thresholds(&self, class: Class, levels: &[f64], out: &mut [f64]) {
        let last = self.calibration.centres.len() - 1;
        let ends = if class == Class::Pathogenic { [last, 0] } else { [0, last] };
        let [from, to] = ends.map(|at| self.point(at, None));
        let mut scan = Scan { sample: self, class, levels, out };
        scan.visit(f64::NAN, &from);
        scan.advance(&from, &to);
        scan.out[..scan.levels.len()].fill(self.calibration.centres[to.centre].score);
    }
}

/// A walk from the most extreme score inwards.
struct Scan<'a> {
    sample: &'a Replicate<'a>,
    class: Class,
    /// Those that every score so far has reached.
    levels: &'a [f64],
    out: &'a mut [f64],
}

impl Scan<'_> {
    /// A ratio that every window reaches if it holds `inner` and lies within `outer`.
    ///
    /// Only the other class is counted up to one: a variant that is not there must not be evidence for its class.
    fn least_ratio(&self, inner: Window, outer: Window) -> f64 {
        let other = if self.class == Class::Benign { Class::Pathogenic } else { Class::Benign };
        let least = self.sample.calibration.settings.least_count;
        self.sample.share(self.class, inner, 0.0) / self.sample.share(other, outer, least)
    }

    /// Ends, at the `previous` score, the levels that this point does not reach.
    fn visit(&mut self, previous: f64, point: &Point) {
        let ratio = self.least_ratio(point.window, point.window);
        let reached = self.levels.partition_point(|&level| level <= ratio);
        self.out[reached..self.levels.len()].fill(previous);
        self.levels = &self.levels[..reached];
    }

    /// Walks to `to`. The windows on the way lie between those of the ends, so most stretches are passed in one step.
    fn advance(&mut self, from: &Point, to: &Point) {
        let Some(&level) = self.levels.last() else { return };
        if from.centre.abs_diff(to.centre) <= 1 {
            return self.visit(self.sample.calibration.centres[from.centre].score, to);
        }
        if self.least_ratio(from.window.within(to.window), from.window.covering(to.window)) >= level {
            return;
        }
        let middle = self.sample.point(from.centre.midpoint(to.centre), Some((from, to)));
        self.advance(from, &middle);
        self.advance(&middle, to);
    }
}
