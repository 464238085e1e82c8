//! Choosing, from a sample, ranges of scores that split a column about evenly.

use super::ThresholdSearch;
use super::cells::Cells;
use crate::column::{BLOCK, KeyBlock, Numbers};
use crate::random::Draws;
use crate::{memory, parallel};

const SAMPLES_PER_BUCKET: usize = 8;

/// Gives each row an interval, numbered as a [`ThresholdSearch`]'s are: the rows of an odd interval all tie, and the
/// last is for the missing.
pub(crate) enum Splitter {
    /// A bucket is a few cells, so no key is compared with another. It uses only the even intervals.
    Smooth(Cells),
    /// For scores that are tied or clustered. One that many rows share becomes a threshold, with an interval to itself.
    Sampled(ThresholdSearch),
}

impl Splitter {
    pub(crate) fn new(scores: &Numbers, rows_per_bucket: usize) -> Self {
        let buckets = (scores.len() / rows_per_bucket).next_power_of_two().clamp(32, 1024);
        let mut sample = sample_keys(scores, buckets * SAMPLES_PER_BUCKET);
        sample.sort_unstable();
        if let Some(cells) = smooth_cells(&sample) {
            return Self::Smooth(cells);
        }
        let mut thresholds: Vec<i64> =
            (1..buckets).filter_map(|i| sample.get(i * sample.len() / buckets).copied()).collect();
        thresholds.dedup();
        Self::Sampled(ThresholdSearch::new(&thresholds, scores.len()))
    }

    pub(crate) fn missing_interval(&self) -> usize {
        match self {
            Self::Smooth(cells) => 2 * bucket(cells.last as u32) as usize + 1,
            Self::Sampled(search) => search.missing_interval(),
        }
    }

    /// Writes the interval of each row of a block.
    pub(crate) fn intervals(&self, block: &KeyBlock, intervals: &mut [u32]) {
        match self {
            Self::Smooth(cells) => cells.visit(block.keys(), intervals, |cell, interval| *interval = 2 * bucket(cell)),
            Self::Sampled(search) => search.intervals(block.keys(), intervals),
        }
        block.mark_missing(intervals, self.missing_interval() as u32);
    }
}

#[inline(always)]
fn bucket(cell: u32) -> u32 {
    cell / SAMPLES_PER_BUCKET as u32
}

/// A cell for each key of a sorted sample, if few of them tie and the buckets of those cells split it evenly.
fn smooth_cells(sample: &[i64]) -> Option<Cells> {
    let distinct = sample.chunk_by(|a, b| a == b).count();
    if distinct < 2 || 8 * distinct < 7 * sample.len() {
        return None;
    }
    let (cells, mut found) = (Cells::new(sample, 1), vec![0; sample.len()]);
    for (keys, found) in sample.chunks(BLOCK).zip(found.chunks_mut(BLOCK)) {
        cells.visit(keys, found, |cell, found| *found = bucket(cell));
    }
    let sizes = found.chunk_by(|a, b| a == b).map(<[u32]>::len);
    // The bucket of the average row may be twice as full as planned.
    (sizes.map(|size| size * size).sum::<usize>() <= 2 * SAMPLES_PER_BUCKET * sample.len()).then_some(cells)
}

/// About `count` keys of random rows that are not missing; fewer if nearly all are. The rows are random because
/// evenly spaced ones could all hit the same phase of a periodic column.
pub(crate) fn sample_keys(scores: &Numbers, count: usize) -> Vec<i64> {
    sample_keys_of(scores, count).0
}

/// As [`sample_keys`], with the number of rows that were drawn.
pub(crate) fn sample_keys_of(scores: &Numbers, count: usize) -> (Vec<i64>, usize) {
    let (mut draws, mut sample, count) = (Draws::new(0, 0), Vec::new(), count.min(scores.len()));
    let mut drawn = 0;
    while sample.len() < count.div_ceil(2) && drawn < scores.len() / 16 + count {
        let rows: Vec<u32> = (0..count).map(|_| draws.below(scores.len()) as u32).collect();
        // A scattered row takes as long to fetch as a dozen consecutive ones.
        let fetch = |rows| memory::collected(scores.keys_at(rows).flatten());
        parallel::map(rows.chunks(4096), 12 * count, fetch).iter().for_each(|keys| sample.extend_from_slice(keys));
        drawn += count;
    }
    (sample, drawn)
}
