//! The doubled ranks that a random set is drawn from, held as runs so that a ranking without ties takes no room.

use std::ops::Range;
use std::sync::OnceLock;

use crate::memory::{Grow, collected};

/// `count` ranks from `first` on, which are equal (`step` 0) or follow one another (`step` 2).
#[derive(Clone, Copy, Debug)]
pub(super) struct Run {
    pub start: u64,
    pub count: u64,
    pub first: u64,
    pub step: u64,
}

impl Run {
    fn last(&self) -> u64 {
        self.first + self.step * (self.count - 1)
    }

    /// The sums of the first three powers of its first `count` ranks. They wrap, and differences stay exact.
    fn power_sums(&self, count: u64) -> [u128; 3] {
        let (n, step) = (u128::from(count), u128::from(self.step));
        let pairs = n * n.saturating_sub(1) / 2;
        let sums = [
            step * pairs,
            step * step * (pairs * (2 * n).saturating_sub(1) / 3),
            step.pow(3).wrapping_mul(pairs.wrapping_mul(pairs)),
        ];
        shifted(sums, n, self.first.into())
    }
}

/// The power sums of `n` values after `by` is added to each.
fn shifted([first, second, third]: [u128; 3], n: u128, by: u128) -> [u128; 3] {
    let horner = |terms: &[u128]| terms.iter().fold(0u128, |sum, &term| sum.wrapping_mul(by).wrapping_add(term));
    [
        horner(&[n, first]),
        horner(&[n, first.wrapping_mul(2), second]),
        horner(&[n, first.wrapping_mul(3), second.wrapping_mul(3), third]),
    ]
}

/// Ranks in ascending order.
#[derive(Default)]
pub(super) struct Runs(Vec<Run>);

impl Runs {
    pub fn push(&mut self, first: u64, count: u64, step: u64) {
        let step = if count == 1 { 2 } else { step };
        match self.0.last_mut() {
            _ if count == 0 => {}
            Some(run) if run.step == 2 && step == 2 && run.last() + 2 == first => run.count += count,
            last => {
                let start = last.map_or(0, |run| run.start + run.count);
                self.0.add(Run { start, count, first, step });
            }
        }
    }
}

/// Some genes that lie at one `distance` from a cut through the pool. `gap` is the true spacing of ranks on the way
/// there.
#[derive(Clone, Copy, Debug)]
pub(super) struct Atom {
    pub distance: f64,
    pub count: f64,
    pub gap: f64,
}

pub(super) struct Pool {
    runs: Vec<Run>,
    pub size: u64,
    pub mean: f64,
    /// The second, third and fourth central moments.
    pub moments: [f64; 3],
    /// The greatest distance of a rank from the mean.
    pub reach: f64,
    /// The typical step between ranks: the mean gap, weighted by its share of the distance between two random genes.
    pub spacing: f64,
    /// If the ranks fall in two clumps, those: a tie that holds half of them and the rest, or the two sides of a wide
    /// gap.
    pub parts: Option<Box<[Pool; 2]>>,
    /// The power sums of the ranks before each run, which only far tails need.
    sums_before: OnceLock<Vec<[u128; 3]>>,
}

impl Pool {
    pub fn new(Runs(runs): Runs) -> Self {
        let size = runs.last().map_or(0, |run| run.start + run.count);
        let (n, centre) = (size as f64, |run: &Run| (run.first + run.last()) as f64 / 2.0);
        let mean = runs.iter().map(|run| run.count as f64 * centre(run)).sum::<f64>() / n;
        let (mut moments, mut gaps, mut previous) = ([0.0; 3], [0.0, f64::MIN_POSITIVE], 0);
        for run in &runs {
            let (count, step, away) = (run.count as f64, run.step as f64, centre(run) - mean);
            let second = step * step * (count * count - 1.0) / 12.0;
            let fourth = second * step * step * (3.0 * count * count - 7.0) / 20.0;
            moments[0] += count * (away * away + second);
            moments[1] += count * away * (away * away + 3.0 * second);
            moments[2] += count * (away * away * (away * away + 6.0 * second) + fourth);
            let (below, middle) = (run.start as f64, run.start as f64 + count / 2.0);
            let within = (count - 1.0) * (middle * (n - middle) - count * (count - 2.0) / 12.0);
            for (gap, pairs) in [((run.first - previous) as f64, below * (n - below)), (step, within)] {
                gaps = [gaps[0] + gap * gap * pairs, gaps[1] + gap * pairs];
            }
            previous = run.last();
        }
        let reach = runs.first().map_or(0.0, |run| (mean - run.first as f64).max(previous as f64 - mean));
        let (moments, spacing) = (moments.map(|sum| sum / n), gaps[0] / gaps[1]);
        Self { runs, size, mean, moments, reach, spacing, parts: None, sums_before: OnceLock::new() }
    }

    /// As `new`, with its parts and theirs to this `depth`.
    pub fn with_parts(runs: Runs, depth: u32) -> Self {
        let mut pool = Self::new(runs);
        if depth == 0 || pool.runs.len() < 2 {
            return pool;
        }
        let ([lowest, highest], runs) = (pool.ends(), &pool.runs);
        let tie = runs.iter().position(|run| run.step == 0 && 2 * run.count >= pool.size).map(|at| at..at + 1);
        let gap = || (1..runs.len()).find(|&at| 2 * (runs[at].first - runs[at - 1].last()) > highest - lowest);
        if let Some(first) = tie.or_else(|| gap().map(|at| 0..at)) {
            let mut parts = [Runs::default(), Runs::default()];
            for (at, run) in runs.iter().enumerate() {
                parts[usize::from(!first.contains(&at))].push(run.first, run.count, run.step);
            }
            pool.parts = Some(Box::new(parts.map(|part| Self::with_parts(part, depth - 1))));
        }
        pool
    }

    pub fn is_untied(&self) -> bool {
        matches!(self.runs[..], [Run { step: 2, .. }])
    }

    /// Whether this many draws can have more than one sum.
    pub fn varies(&self, drawn: u64) -> bool {
        0 < drawn && drawn < self.size && self.reach > 0.25
    }

    /// The lowest and the highest rank.
    pub fn ends(&self) -> [u64; 2] {
        [self.runs[0].first, self.runs[self.runs.len() - 1].last()]
    }

    /// How many ranks are below `rank`.
    pub fn count_below(&self, rank: i64) -> u64 {
        let Some(run) = self.runs.get(self.runs.partition_point(|run| (run.last() as i64) < rank)) else {
            return self.size;
        };
        run.start + ((rank - run.first as i64).max(0) as u64).div_ceil(2)
    }

    fn run_at(&self, position: u64) -> usize {
        self.runs.partition_point(|run| run.start <= position) - 1
    }

    /// The rank at a position, and the positions that share it.
    pub fn tie_at(&self, position: u64) -> (u64, Range<u64>) {
        let run = &self.runs[self.run_at(position)];
        let tie = if run.step == 0 { run.start..run.start + run.count } else { position..position + 1 };
        (run.first + run.step * (position - run.start), tie)
    }

    /// The sums of the first three powers of the ranks at these positions.
    pub fn power_sums(&self, positions: Range<u64>) -> [u128; 3] {
        let add = |a: [u128; 3], b: [u128; 3]| std::array::from_fn(|power| a[power].wrapping_add(b[power]));
        let before = self.sums_before.get_or_init(|| {
            let step =
                |sums: &mut [u128; 3], run: &Run| Some(std::mem::replace(sums, add(*sums, run.power_sums(run.count))));
            collected(self.runs.iter().scan([0; 3], step))
        });
        let [low, high] = [positions.start, positions.end].map(|position| {
            let at = self.run_at(position);
            add(before[at], self.runs[at].power_sums(position - self.runs[at].start))
        });
        add(high, low.map(u128::wrapping_neg))
    }

    /// The ranks on one side of position `cut`, nearest first. Those far from it matter less, so they are gathered in
    /// ever wider bins, each of which becomes the two points that have its first three moments.
    pub fn atoms(&self, cut: u64, upwards: bool) -> Vec<Atom> {
        const SMALL: u64 = 64;
        let centre = (self.tie_at(cut - 1).0 + self.tie_at(cut).0) as f64 / 2.0;
        let length = if upwards { self.size - cut } else { cut };
        // The rank at this offset from the cut, and the offsets of its tie on this side.
        let at = |offset: u64| {
            let (rank, tie) = self.tie_at(if upwards { cut + offset } else { cut - 1 - offset });
            let ends = if upwards {
                tie.start.saturating_sub(cut)..tie.end - cut
            } else {
                cut.saturating_sub(tie.end)..cut - tie.start
            };
            (rank as f64, ends)
        };
        let (mut atoms, mut offset, mut previous) = (Vec::with_capacity(64), 0, centre);
        while offset < length {
            let (rank, tie) = at(offset);
            let gap = (rank - previous).abs() * if offset == 0 { 2.0 } else { 1.0 };
            let widest = offset + if self.size <= SMALL { 0 } else { offset / 2 };
            let end = if widest >= length { length } else { at(widest).1.start };
            if end <= tie.end + 1 {
                atoms.push(Atom { distance: (rank - centre).abs(), count: (tie.end - offset) as f64, gap });
                (offset, previous) = (tie.end, rank);
                continue;
            }
            let (last, middle) = (at(end - 1).0, at(offset.midpoint(end)));
            let inner_gap =
                (middle.0 - if middle.1.start > offset { at(middle.1.start - 1).0 } else { at(tie.end).0 }).abs();
            let positions = if upwards { cut + offset..cut + end } else { cut - end..cut - offset };
            let mut points = self.two_points(positions, rank.min(last) as u64);
            if !upwards {
                points.reverse();
            }
            for ((rank, count), gap) in points.into_iter().zip([gap, inner_gap]) {
                atoms.push(Atom { distance: (rank - centre).abs(), count, gap });
            }
            (offset, previous) = (end, last);
        }
        atoms
    }

    /// The two ranks, with their counts, of the Gauss rule for these positions. `lowest` is the first rank there.
    fn two_points(&self, positions: Range<u64>, lowest: u64) -> [(f64, f64); 2] {
        let n = positions.end - positions.start;
        let sums = shifted(self.power_sums(positions), n.into(), u128::from(lowest).wrapping_neg());
        let [mean, second, third] = sums.map(|sum| sum as f64 / n as f64);
        let variance = second - mean * mean;
        let lean = (third - mean * (3.0 * variance + mean * mean)) / (2.0 * variance);
        let half = (variance + lean * lean).sqrt();
        [-1.0, 1.0]
            .map(|side| (lowest as f64 + mean + lean + side * half, n as f64 * (half - side * lean) / (2.0 * half)))
    }
}
