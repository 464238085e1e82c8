//! The rank of every row: bucket the rows, rank each bucket in cache, read the ranks back in row order.

use super::local::{Ranker, pack};
use super::partition::{Partition, TILE};
use super::splitter::Splitter;
use super::{RankCount, Ties};
use crate::column::{KeyBlock, Numbers};
use crate::scratch::reuse;
use crate::simd::{unrolled, vectorized};
use crate::{Result, Scratch, parallel};

const ROWS_PER_BUCKET: usize = 24_000;

/// Writes each row's rank as a fraction of the other ranked rows, and NaN for missing rows.
pub fn percent_rank(scores: &Numbers, ties: Ties, out: &mut [f64]) -> Result<()> {
    let fraction = move |rank_count: RankCount, n_ranked| rank_count.percentile(ties, n_ranked).to_bits() as i64;
    rank_rows(scores, bytemuck::cast_slice_mut(out), fraction).map(drop)
}

/// Writes `finish(rank count, ranked rows)` for each row and returns the number ranked. A missing row has `tied` 0.
/// `out` doubles as working space, so only two more bytes a row are needed.
pub fn rank_rows(
    scores: &Numbers,
    out: &mut [i64],
    finish: impl Fn(RankCount, u64) -> i64 + Copy + Sync,
) -> Result<u64> {
    let len = scores.check_len("the output", out.len())?;
    let splitter = Splitter::new(scores, ROWS_PER_BUCKET);
    let missing = splitter.missing_interval();
    let mut positions = Scratch::zeroed(len)?;
    let (mut partition, _) = Partition::new(
        out,
        &mut positions,
        missing + 1,
        |rows, keys, intervals, block: &mut KeyBlock, (): &mut ()| {
            scores.keys(rows, block);
            keys.copy_from_slice(block.keys());
            splitter.intervals(block, intervals);
            Ok(())
        },
    )?;

    let sizes = partition.sizes.clone();
    let mut bases = vec![0; sizes.len()];
    for interval in 1..sizes.len() {
        bases[interval] = bases[interval - 1] + sizes[interval - 1];
    }
    partition.map_buckets(1, <(Ranker, Vec<i64>)>::default, |(ranker, buffer), buckets| {
        for interval in buckets.range.clone().filter(|&interval| sizes[interval] > 0) {
            if interval % 2 == 0 {
                let keys = buckets.gather(interval, buffer);
                ranker.rank(keys, bases[interval]);
                buckets.put_back(interval, keys);
            } else {
                let counts =
                    if interval == missing { 0 } else { pack(bases[interval], bases[interval] + sizes[interval]) };
                buckets.runs(interval, |run| run.fill(counts));
            }
        }
    });

    let n_ranked = bases[missing] as u64;
    parallel::map_with(
        out.chunks_mut(TILE).zip(positions.chunks(TILE)),
        len,
        Vec::new,
        |finished, (tile, positions)| {
            let finished = reuse(finished, tile.len());
            vectorized!([n_ranked, finish] {
                for (finished, &counts) in finished.iter_mut().zip(&*tile) {
                    let (worse, at_or_below) = (u64::from(counts as u32), counts as u64 >> 32);
                    *finished = finish(RankCount { worse, tied: at_or_below.wrapping_sub(worse) }, n_ranked);
                }
            });
            unrolled(positions, tile, |position, out| *out = finished[usize::from(position)]);
        },
    );
    Ok(n_ranked)
}
