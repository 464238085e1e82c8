//! The primitive: how many rows score worse than a chosen score, and how many tie with it. One pass, no sort.

use fearless_simd::prelude::*;

use super::ThresholdSearch;
use super::local::{Ranker, below};
use crate::column::{BLOCK, KeyBlock, Numbers, blocks};
use crate::memory;
use crate::parallel;
use crate::simd::{Aligned, aligned, keep, vectorized};

/// Where one score stands among the ranked rows. `tied` includes the row itself.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct RankCount {
    pub worse: u64,
    pub tied: u64,
}

/// Which end of a block of ties its rows are ranked at.
#[derive(Clone, Copy, Debug)]
pub enum Ties {
    Min,
    Average,
    Max,
}

impl RankCount {
    /// The share of the other ranked rows that lie below. NaN for a missing row, whose `tied` is 0.
    #[inline(always)]
    pub fn percentile(self, ties: Ties, n_ranked: u64) -> f64 {
        let share_of_ties = match ties {
            Ties::Min => 0.0,
            Ties::Average => 0.5,
            Ties::Max => 1.0,
        };
        let rank = self.worse as i64 as f64 + share_of_ties * (self.tied as i64 - 1) as f64;
        if self.tied == 0 { f64::NAN } else { rank / (n_ranked.max(2) - 1) as f64 }
    }

    /// Twice the number of rows below, with ties counting half. Doubling keeps it whole.
    #[inline(always)]
    pub fn doubled_rank(self) -> u64 {
        2 * self.worse + self.tied - 1
    }
}

/// Counts of intervals, in interleaved copies: a run of one interval would otherwise wait for each store in turn.
pub(crate) struct Histogram {
    counts: Vec<u32>,
    lanes: usize,
}

impl Histogram {
    pub(crate) fn new(intervals: usize) -> Self {
        let lanes = if intervals <= 1 << 12 { 4 } else { 1 };
        Self { counts: memory::zeroed(intervals * lanes), lanes }
    }

    #[inline]
    pub(crate) fn add(&mut self, intervals: &[u32]) {
        if self.lanes == 1 { self.add_in_lanes::<1>(intervals) } else { self.add_in_lanes::<4>(intervals) }
    }

    fn add_many(&mut self, interval: usize, count: usize) {
        self.counts[interval * self.lanes] += count as u32;
    }

    fn add_in_lanes<const LANES: usize>(&mut self, intervals: &[u32]) {
        let (counts, (groups, rest)) = (self.counts.as_chunks_mut::<LANES>().0, intervals.as_chunks::<8>());
        for group in groups {
            for (lane, &interval) in group.iter().enumerate() {
                counts[interval as usize][lane % LANES] += 1;
            }
        }
        for &interval in rest {
            counts[interval as usize][0] += 1;
        }
    }

    pub(crate) fn totals(self) -> Vec<u32> {
        if self.lanes == 1 {
            self.counts
        } else {
            self.counts.as_chunks::<4>().0.iter().map(|lanes| lanes.iter().sum()).collect()
        }
    }
}

/// The sorted distinct keys, and where each key is among them.
pub fn thresholds_of(keys: &[i64]) -> (Vec<i64>, Vec<u32>) {
    let mut ranks = memory::copied(keys);
    Ranker::default().rank_whole(&mut ranks);
    // Each key goes where its block of ties starts, and then the gaps close.
    let (mut thresholds, mut places) = (memory::zeroed::<i64>(keys.len()), memory::zeroed::<u32>(keys.len()));
    for (&key, &rank) in keys.iter().zip(&ranks) {
        (thresholds[below(rank)], places[below(rank)]) = (key, 1);
    }
    let mut n_distinct = 0;
    for (at, place) in places.iter_mut().enumerate() {
        thresholds[n_distinct as usize] = thresholds[at];
        n_distinct += std::mem::replace(place, n_distinct);
    }
    thresholds.truncate(n_distinct as usize);
    (thresholds, memory::collected(ranks.iter().map(|&rank| places[below(rank)])))
}

/// How many rows fall in each interval of a [`ThresholdSearch`] of these sorted, distinct thresholds. The counts add
/// across batches.
pub fn count_intervals(scores: &Numbers, thresholds: &[i64]) -> Vec<u64> {
    count_intervals_around(scores, thresholds, &[])
}

/// As [`count_intervals`], where the gap just below each of the thresholds at `wide` is expected to hold so many rows
/// that they are better counted than searched for. The first threshold must not be among them.
pub fn count_intervals_around(scores: &Numbers, thresholds: &[i64], wide: &[usize]) -> Vec<u64> {
    let search = ThresholdSearch::new(thresholds, scores.len());
    let n_intervals = search.missing_interval() + 1;
    // Whole numbers add exactly, so here the parts may follow the thread count.
    let rows_each = scores.len().div_ceil(parallel::threads()).min(n_intervals * 256).max(1 << 16);
    let parts = parallel::map(parallel::cut(0..scores.len(), rows_each), scores.len(), |span| {
        let (mut histogram, mut block, mut intervals) = (Histogram::new(n_intervals), KeyBlock::default(), aligned());
        let (mut above, mut spare, mut waiting) = (Aligned::<i64, { 2 * BLOCK }>::default(), aligned(), 0);
        for rows in blocks(span.clone()) {
            scores.keys(rows.clone(), &mut block);
            // Where most rows lie at or below the lowest threshold, only the others need a search.
            let sparse = thresholds.first().filter(|_| thresholds.len() > 4);
            let missing = sparse.map_or(0, |&lowest| block.fill_missing(lowest));
            match sparse.and_then(|&lowest| keys_above(block.keys(), lowest, &mut above[waiting..])) {
                Some((at, kept)) => {
                    histogram.add_many(0, rows.len() - at - kept);
                    histogram.add_many(1, at - missing);
                    histogram.add_many(search.missing_interval(), missing);
                    waiting += kept;
                }
                None => histogram.add(search.block_intervals(&block, &mut intervals)),
            }
            while waiting >= BLOCK || (waiting > 0 && rows.end == span.end) {
                let len = waiting.min(BLOCK);
                let (mut keys, mut spare, mut left) = (&mut above[..len], &mut spare[..len], len);
                for &gap in wide {
                    let outside = keys_outside(&keys[..left], thresholds[gap - 1], thresholds[gap], spare);
                    histogram.add_many(2 * gap, left - outside);
                    (keys, spare, left) = (spare, keys, outside);
                }
                search.intervals(&keys[..left], &mut intervals);
                histogram.add(&intervals[..left]);
                above.copy_within(len..waiting, 0);
                waiting -= len;
            }
        }
        histogram
    });
    let mut counts = memory::zeroed::<u64>(n_intervals);
    for part in parts {
        counts.iter_mut().zip(part.totals()).for_each(|(count, more)| *count += u64::from(more));
    }
    counts
}

/// If at most about half of the keys exceed `lowest`, copies them to `above`. Returns how many equal it and exceed it.
fn keys_above(keys: &[i64], lowest: i64, above: &mut [i64]) -> Option<(usize, usize)> {
    vectorized!(simd => {
        let (lowest, mut at) = (lowest, 0);
        let is_sparse = keys.len() == BLOCK && keys[..BLOCK / 8].iter().filter(|&&key| key > lowest).count() <= BLOCK / 16;
        is_sparse.then(#[inline(always)] || {
            let kept = keep(simd, keys, above, #[inline(always)] |_, keys| {
                at += keys.simd_eq(lowest).to_bitmask().count_ones() as usize;
                keys.simd_gt(lowest).to_bitmask() as u8
            });
            (at, kept)
        })
    })
}

/// Copies to `out` the keys that do not lie strictly between `low` and `high`, and returns how many.
fn keys_outside(keys: &[i64], low: i64, high: i64, out: &mut [i64]) -> usize {
    vectorized!(simd => keep(simd, keys, out, #[inline(always)] move |_, keys| {
        (keys.simd_le(low) | keys.simd_ge(high)).to_bitmask() as u8
    }))
}

/// The rank count of each threshold and the number of ranked rows, from the result of [`count_intervals`].
pub fn rank_counts_of_intervals(counts: &[u64]) -> (Vec<RankCount>, u64) {
    let mut seen = 0;
    let rank_counts = counts[..counts.len() - 2].as_chunks::<2>().0.iter().map(|&[below, tied]| {
        seen += below + tied;
        RankCount { worse: seen - tied, tied }
    });
    (memory::collected(rank_counts), seen + counts[counts.len() - 2])
}
