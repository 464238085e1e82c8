//! The steps of a sample with weights, and each row's placement, which variances by design and by pair need.
//!
//! With few positives, one pass finds every row among their scores. With many, the rows are first split into buckets by
//! score and class, and the same is done in each bucket, in cache.

use std::ops::Range;

use super::thresholds::{Counted, count_cells, n_cells, placements_of_cells, steps_of_cells};
use super::{Discrimination, Sample};
use crate::column::{BLOCK, KeyBlock, blocks, label};
use crate::order::local::Ranker;
use crate::order::partition::{Buckets, Partition, TILE};
use crate::order::splitter::Splitter;
use crate::order::{Classes, Step, ThresholdSearch, Walk, positive_keys, positive_share};
use crate::scratch::reuse;
use crate::simd::{prefetch, unrolled, vectorized};
use crate::{Result, Scratch, parallel};

/// Up to this many positives, the cells of them all stay in cache.
const FEW_POSITIVES: usize = 60_000;
const ROWS_PER_BUCKET: usize = 48_000;

pub(super) struct Placed<W: Counted> {
    pub(super) sums: Discrimination<W>,
    pub(super) rows: Classes,
    placements: Placements,
}

enum Placements {
    ByCell {
        cell_of_row: Scratch<u32>,
        table: Vec<f64>,
    },
    /// Each tile is sorted by bucket, and `positions` says where in it each row went.
    ByBucket {
        values: Scratch<i64>,
        positions: Scratch<u16>,
    },
}

impl<W: Counted> Placed<W> {
    /// The placements can only be [`read`](Self::read) if `keep` is set.
    pub(super) fn new(sample: &Sample, keep: bool) -> Result<Self> {
        let len = sample.rows()?;
        // A share that rests on a few hits says little about a long column.
        if len > 2 * FEW_POSITIVES && positive_share(&sample.outcomes) > (FEW_POSITIVES as f64 / len as f64).max(0.006)
        {
            return Self::by_bucket(sample, keep);
        }
        let positives = positive_keys(&sample.outcomes, &sample.scores)?.keys;
        let mut cell_of_row = Scratch::zeroed(if keep { len } else { 0 })?;
        let counts = count_cells(sample, Ranker::default().distinct(&positives).0, W::of, &mut cell_of_row)?;
        let (mut steps, mut table) = (Vec::new(), Vec::new());
        steps_of_cells(&counts.cells, &mut steps);
        let walk = Walk::whole(&steps);
        if keep {
            placements_of_cells(walk, &mut table);
            table[counts.cells.len() - 2] = f64::NAN;
        }
        let placements = Placements::ByCell { cell_of_row, table };
        Ok(Self { sums: Discrimination::of::<false>(walk), rows: counts.rows, placements })
    }

    /// Writes the placements of a block of rows, with NaN for those that lack a value.
    pub(super) fn read(&self, rows: Range<usize>, out: &mut [f64]) {
        match &self.placements {
            Placements::ByCell { cell_of_row, table } => {
                unrolled(&cell_of_row[rows], out, |cell, out| *out = table[cell as usize]);
            }
            Placements::ByBucket { values, positions } => {
                // A tile is read in no order, so the next one is fetched meanwhile.
                rows.clone().step_by(8).for_each(|row| prefetch(values.as_ptr().wrapping_add(row + TILE)));
                let tile = &values[rows.start / TILE * TILE..];
                unrolled(&positions[rows], out, |at, out| *out = f64::from_bits(tile[usize::from(at)] as u64));
            }
        }
    }

    fn by_bucket(sample: &Sample, keep: bool) -> Result<Self> {
        let (len, splitter) = (sample.scores.len(), Splitter::new(&sample.scores, ROWS_PER_BUCKET));
        let lacking = 2 * splitter.missing_interval();
        let (mut values, mut positions) = (Scratch::zeroed(len)?, Scratch::zeroed(len)?);
        let classify = |rows: Range<usize>,
                        keys: &mut [i64],
                        buckets: &mut [u32],
                        block: &mut KeyBlock,
                        (): &mut ()| {
            let mut buffer = [0; BLOCK];
            let (classes, _) = sample.outcomes.labels(rows.clone(), &mut buffer)?;
            sample.scores.keys(rows, block);
            keys.copy_from_slice(block.keys());
            splitter.intervals(block, buckets);
            let lacking = lacking as u32;
            vectorized!([lacking] {
                for (bucket, &class) in buckets.iter_mut().zip(classes) {
                    *bucket = if class == label::MISSING { lacking } else { lacking.min(2 * *bucket + u32::from(class)) };
                }
            });
            Ok(())
        };
        let (mut partition, _) = Partition::new(&mut values, &mut positions, lacking + 1, classify)?;
        let weights = moved_weights(sample, if W::WEIGHTED { &positions } else { &[] })?;
        let sizes = partition.sizes.clone();
        let weigh = |(): &mut (), buckets: &mut Buckets| -> Vec<W> {
            let of_run = |run: Range<usize>| weights[run].iter().map(|&weight| W::of(weight)).sum::<W>();
            let of_bucket = |bucket: usize| {
                if W::WEIGHTED {
                    buckets.places(bucket).map(of_run).sum()
                } else {
                    bytemuck::cast(sizes[bucket] as u64)
                }
            };
            buckets.range.clone().map(of_bucket).collect()
        };
        let totals = partition.map_buckets(2, || (), weigh).concat();
        let (mut below, mut rows) = (vec![Classes::<W>::default()], Classes::default());
        for bucket in (0..lacking).step_by(2) {
            let Classes { positives, negatives } = below[bucket / 2];
            below.push(Classes { positives: positives + totals[bucket + 1], negatives: negatives + totals[bucket] });
            rows.negatives += sizes[bucket] as u64;
            rows.positives += sizes[bucket + 1] as u64;
        }
        let total = below[lacking / 2];
        let parts = partition.map_buckets(2, Space::<W>::default, |space, buckets| {
            if keep && buckets.range.contains(&lacking) {
                buckets.runs(lacking, |run| run.fill(f64::NAN.to_bits() as i64));
            }
            let pairs = (buckets.range.start..buckets.range.end.min(lacking)).step_by(2);
            let walk_pair = |pair: usize| {
                // The rows of an odd interval all tie.
                let searched = pair.is_multiple_of(4) && sizes[pair + 1] > 0;
                if searched {
                    space.search(buckets, pair, &weights);
                } else {
                    space.steps.clear();
                    space.steps.push(Step { gap: W::default(), tied: totals[pair], positives: totals[pair + 1] });
                }
                let walk = Walk { steps: &space.steps, below: below[pair / 2], total };
                if keep {
                    placements_of_cells(walk, &mut space.table);
                    for class in 0..2 {
                        space.put_back(buckets, pair + class, searched);
                    }
                }
                Discrimination::of::<false>(walk)
            };
            Discrimination::merge(pairs.map(walk_pair))
        });
        let mut sums = Discrimination::merge(parts);
        sums.total = total;
        Ok(Self { sums, rows, placements: Placements::ByBucket { values, positions } })
    }
}

/// The weights, moved within their tiles as the rows were.
fn moved_weights(sample: &Sample, positions: &[u16]) -> Result<Scratch<f64>> {
    let mut moved = Scratch::zeroed(positions.len())?;
    let tiles = moved.chunks_mut(TILE).zip(positions.chunks(TILE)).enumerate();
    let done = parallel::map(tiles, positions.len(), |(tile, (moved, positions))| {
        let mut buffer = [0.0; BLOCK];
        for rows in blocks(0..moved.len()) {
            let first = tile * TILE + rows.start;
            let used = |at: usize| sample.has_values(first + at);
            let weights = sample.weights(first..first + rows.len(), &mut buffer, used)?;
            unrolled(&positions[rows], weights, |at, weight| moved[usize::from(at)] = *weight);
        }
        Ok(())
    });
    done.into_iter().collect::<Result<()>>()?;
    Ok(moved)
}

/// A thread's working space for a pair of buckets: the negatives of a range of scores, then its positives.
#[derive(Default)]
struct Space<W> {
    keys: Vec<i64>,
    ranker: Ranker,
    /// By class, the interval of each row among the positives' scores.
    intervals: [Vec<u32>; 2],
    cells: Vec<W>,
    steps: Vec<Step<W>>,
    table: Vec<f64>,
}

impl<W: Counted> Space<W> {
    fn search(&mut self, buckets: &Buckets, pair: usize, weights: &[f64]) {
        let size = |bucket: usize| buckets.places(bucket).map(|run| run.len()).sum::<usize>();
        let (thresholds, _) = self.ranker.distinct(buckets.gather(pair + 1, &mut self.keys));
        let search = ThresholdSearch::new(thresholds, size(pair) + size(pair + 1));
        let cells = reuse(&mut self.cells, n_cells(thresholds.len()));
        cells.fill(W::default());
        for (class, intervals) in self.intervals.iter_mut().enumerate() {
            let (intervals, cells, mut done) = (reuse(intervals, size(pair + class)), &mut cells[class..], 0);
            buckets.for_each_block(pair + class, |keys| {
                search.intervals(keys, &mut intervals[done..]);
                done += keys.len();
            });
            if W::WEIGHTED {
                const RUNS_AHEAD: usize = 6;
                let (mut intervals, mut ahead) = (&*intervals, buckets.places(pair + class).skip(RUNS_AHEAD));
                for run in buckets.places(pair + class) {
                    let next = ahead.next().unwrap_or_default();
                    next.step_by(8).take(BLOCK / 8).for_each(|at| prefetch(weights.as_ptr().wrapping_add(at)));
                    let now;
                    (now, intervals) = intervals.split_at(run.len());
                    now.iter()
                        .zip(&weights[run])
                        .for_each(|(&interval, &weight)| cells[2 * interval as usize] += W::of(weight));
                }
            } else {
                intervals.iter().for_each(|&interval| cells[2 * interval as usize] += W::of(1.0));
            }
        }
        steps_of_cells(cells, &mut self.steps);
    }

    /// Replaces the keys of a bucket with their placements. Unless it was `searched`, they all tie.
    fn put_back(&self, buckets: &mut Buckets, bucket: usize, searched: bool) {
        let (table, mut intervals) = (&self.table[bucket % 2..], &self.intervals[bucket % 2][..]);
        buckets.runs(bucket, |run| {
            if !searched {
                return run.fill(table[2].to_bits() as i64);
            }
            let now;
            (now, intervals) = intervals.split_at(run.len());
            run.iter_mut().zip(now).for_each(|(out, &interval)| *out = table[2 * interval as usize].to_bits() as i64);
        });
    }
}
