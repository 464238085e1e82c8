//! A labelled column as a staircase: one step for each distinct score of a positive row, worst first.
//!
//! AUC, average precision, `DeLong`'s variance, recall, the curves and the isotonic fit are all sums over the steps.

use super::class::{positive_keys, positive_share};
use super::count::Histogram;
use super::local::Ranker;
use super::partition::Partition;
use super::splitter::Splitter;
use super::{Classes, Step, ThresholdSearch, Walk, count_intervals};
use crate::column::{BLOCK, KeyBlock, Numbers, label};
use crate::memory::{self, Grow};
use crate::simd::vectorized;
use crate::{Result, Scratch};

/// Up to this many positives, one search of them all stays in cache and beats a partition.
const FEW_POSITIVES: usize = 150_000;
const ROWS_PER_BUCKET: usize = 48_000;

/// The result of [`walk_steps`].
pub struct Walked<T> {
    /// What `visit` made of each stretch, worst scores first.
    pub parts: Vec<T>,
    /// The rows that have both a label and a score.
    pub total: Classes,
    pub unscored_positives: u64,
    pub unlabelled: u64,
}

/// Visits the staircase of `scores` in stretches, leaving out rows that lack a label or a score.
pub fn walk_steps<T: Send>(labels: &Numbers, scores: &Numbers, visit: impl Fn(Walk) -> T + Sync) -> Result<Walked<T>> {
    let len = labels.len_with(scores)?;
    // Too few hits say little about a long column, but then the search is the better guess anyway.
    if len > FEW_POSITIVES && positive_share(labels) > (FEW_POSITIVES as f64 / len as f64).max(0.006) {
        return walk_buckets(labels, scores, visit);
    }
    let found = positive_keys(labels, scores)?;
    let (thresholds, positives) = distinct(found.keys);
    let labelled = if found.unlabelled == 0 { scores.clone() } else { scores.only(labels, 0..label::MISSING) };
    let steps = steps_of_intervals(&count_intervals(&labelled, &thresholds), &positives);
    let walk = Walk::whole(&steps);
    let (unscored_positives, unlabelled) = (found.unscored, found.unlabelled);
    Ok(Walked { parts: vec![visit(walk)], total: walk.total, unscored_positives, unlabelled })
}

/// The sorted distinct keys and how often each occurs.
fn distinct(mut keys: Vec<i64>) -> (Vec<i64>, Vec<u64>) {
    keys.sort_unstable();
    let counts = memory::collected(keys.chunk_by(|a, b| a == b).map(|run| run.len() as u64));
    keys.dedup();
    (keys, counts)
}

/// The steps, from [`count_intervals`] over all labelled rows and the number of positives at each threshold.
pub fn steps_of_intervals(counts: &[u64], positives: &[u64]) -> Vec<Step> {
    // The last pair is the gap above every threshold and the missing rows.
    let pairs = counts.as_chunks::<2>().0.iter().zip(positives.iter().chain([&0]));
    let step = |(&[gap, at], &positives): (&[u64; 2], &u64)| Step {
        gap,
        positives,
        tied: if positives == 0 { 0 } else { at.saturating_sub(positives) },
    };
    memory::collected(pairs.map(step))
}

/// For many positives: a partition into buckets by score and class, then a search of the positives in each.
fn walk_buckets<T: Send>(labels: &Numbers, scores: &Numbers, visit: impl Fn(Walk) -> T + Sync) -> Result<Walked<T>> {
    let splitter = Splitter::new(scores, ROWS_PER_BUCKET);
    let unscored = 2 * splitter.missing_interval();
    let unlabelled = unscored + 2;
    let mut data = Scratch::zeroed(scores.len())?;
    let (mut partition, _) = Partition::new(
        &mut data,
        &mut [],
        unlabelled + 1,
        |rows, keys, buckets, block: &mut KeyBlock, (): &mut ()| {
            let mut buffer = [0; BLOCK];
            let (codes, _) = labels.labels(rows.clone(), &mut buffer)?;
            scores.keys(rows, block);
            keys.copy_from_slice(block.keys());
            splitter.intervals(block, buckets);
            vectorized!([unlabelled] {
                for (bucket, &code) in buckets.iter_mut().zip(codes) {
                    *bucket = if code == label::MISSING { unlabelled as u32 } else { 2 * *bucket + u32::from(code) };
                }
            });
            Ok(())
        },
    )?;

    let sizes: Vec<u64> = partition.sizes.iter().map(|&size| size as u64).collect();
    let mut below = vec![Classes::default()];
    for &[negatives, positives] in sizes[..unscored].as_chunks::<2>().0 {
        let last = below[below.len() - 1];
        below.push(Classes { positives: last.positives + positives, negatives: last.negatives + negatives });
    }
    let total = below[below.len() - 1];
    let parts =
        partition.map_buckets(2, <(Vec<i64>, Vec<Step>, Ranker)>::default, |(buffer, steps, ranker), buckets| {
            let intervals =
                buckets.range.clone().step_by(2).filter(|&bucket| bucket < unscored).map(|bucket| bucket / 2);
            let walk_interval = |interval: usize| {
                let (negatives, positives) = (sizes[2 * interval], sizes[2 * interval + 1]);
                steps.clear();
                if positives == 0 {
                    steps.push(Step { gap: negatives, positives, tied: 0 });
                } else if interval % 2 == 1 {
                    steps.push(Step { gap: 0, positives, tied: negatives });
                } else {
                    let (thresholds, counts) = ranker.distinct(buckets.gather(2 * interval + 1, buffer));
                    let search = ThresholdSearch::new(thresholds, negatives as usize);
                    let (mut histogram, mut intervals) = (Histogram::new(search.missing_interval() + 1), [0; BLOCK]);
                    buckets.for_each_block(2 * interval, |keys| {
                        search.intervals(keys, &mut intervals);
                        histogram.add(&intervals[..keys.len()]);
                    });
                    let pairs = histogram.totals();
                    steps.add_all(pairs.as_chunks::<2>().0.iter().zip(counts.iter().chain([&0])).map(
                        |(&[gap, tied], &count)| Step { gap: gap.into(), positives: count.into(), tied: tied.into() },
                    ));
                }
                visit(Walk { steps, below: below[interval], total })
            };
            intervals.map(walk_interval).collect::<Vec<T>>()
        });
    let parts = parts.into_iter().flatten().collect();
    Ok(Walked { parts, total, unscored_positives: sizes[unscored + 1], unlabelled: sizes[unlabelled] })
}
