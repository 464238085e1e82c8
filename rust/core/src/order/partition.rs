//! Splitting a column into buckets small enough to work on in cache.
//!
//! Each tile of rows is sorted by bucket where it lies, so a bucket is one short run from every tile. That reads the
//! input once, writes memory in order, and needs no second copy.

use std::ops::Range;

use super::Histogram;
use crate::column::{BLOCK, blocks};
use crate::memory::{self, Grow};
use crate::scratch::reuse;
use crate::simd::{aligned, prefetch, unrolled, vectorized};
use crate::{Result, parallel};

/// Rows in a tile. A position within one fits in 16 bits. It is not a power of two, or the runs of a periodic column
/// would all start in the same few cache sets.
pub(crate) const TILE: usize = 125 * BLOCK;
/// How many jobs the buckets are shared among.
const JOBS: usize = 64;

pub(crate) struct Partition<'a> {
    data: &'a mut [i64],
    /// For each tile, where each bucket's run starts, and then the tile's length.
    starts: Vec<Vec<u16>>,
    /// How many rows each bucket holds.
    pub(crate) sizes: Vec<usize>,
}

impl<'a> Partition<'a> {
    /// Fills `data` with a value for each row, sorted by bucket within each tile and otherwise in row order.
    ///
    /// `classify` writes the values and buckets of a block of rows, given working space, and may gather
    /// something for each tile.
    /// `positions`, unless empty, receives where in its tile each row went.
    pub(crate) fn new<S: Default, G: Default + Send>(
        data: &'a mut [i64],
        positions: &mut [u16],
        n_buckets: usize,
        classify: impl Fn(Range<usize>, &mut [i64], &mut [u32], &mut S, &mut G) -> Result<()> + Sync,
    ) -> Result<(Self, Vec<G>)> {
        let len = data.len();
        let positions = positions.chunks_mut(TILE).map(Some).chain(std::iter::repeat_with(|| None));
        let tiles = parallel::map_with(
            data.chunks_mut(TILE).zip(positions).enumerate(),
            len,
            <(Vec<i64>, Vec<u16>, S)>::default,
            |(values, buckets, space), (tile, (out, positions))| {
                let (values, buckets) = (reuse(values, out.len()), reuse(buckets, out.len()));
                let (mut histogram, mut gathered, mut wide) = (Histogram::new(n_buckets), G::default(), aligned());
                for rows in blocks(0..out.len()) {
                    let wide = &mut wide[..rows.len()];
                    let in_column = tile * TILE + rows.start..tile * TILE + rows.end;
                    classify(in_column, &mut values[rows.clone()], wide, space, &mut gathered)?;
                    histogram.add(wide);
                    vectorized!(
                        buckets[rows.clone()].iter_mut().zip(&*wide).for_each(|(bucket, &wide)| *bucket = wide as u16)
                    );
                }
                let (mut cursors, mut end) = (histogram.totals(), 0);
                for cursor in &mut cursors {
                    (*cursor, end) = (end, end + *cursor);
                }
                let starts = memory::collected(cursors.iter().chain([&end]).map(|&start| start as u16));
                scatter(values, buckets, &mut cursors, out);
                if let Some(positions) = positions {
                    positions.copy_from_slice(buckets);
                }
                Ok((starts, gathered))
            },
        );
        let (starts, gathered): (Vec<Vec<u16>>, Vec<G>) = tiles.into_iter().collect::<Result<_>>()?;
        let mut sizes = vec![0; n_buckets];
        for starts in &starts {
            sizes.iter_mut().zip(starts.windows(2)).for_each(|(size, run)| *size += (run[1] - run[0]) as usize);
        }
        Ok((Self { data, starts, sizes }, gathered))
    }

    /// Calls `job` on ranges of buckets that cover them all, in parallel. Each range starts at a multiple of
    /// `together`.
    pub(crate) fn map_buckets<S, T: Send>(
        &mut self,
        together: usize,
        space: impl Fn() -> S + Sync,
        job: impl Fn(&mut S, &mut Buckets) -> T + Sync,
    ) -> Vec<T> {
        let (len, n_buckets, starts) = (self.data.len(), self.sizes.len(), &self.starts[..]);
        let n_jobs = JOBS.min(len.div_ceil(TILE / 8)).max(1);
        let ranges = parallel::cut(0..n_buckets, n_buckets.div_ceil(n_jobs).next_multiple_of(together));
        let mut jobs: Vec<_> = ranges.map(|range| Buckets { range, parts: Vec::new(), starts }).collect();
        for (mut tile, starts) in self.data.chunks_mut(TILE).zip(starts) {
            for job in &mut jobs {
                let (part, rest) = tile.split_at_mut((starts[job.range.end] - starts[job.range.start]) as usize);
                job.parts.add(part);
                tile = rest;
            }
        }
        parallel::map_with(jobs, len, space, |space, mut buckets| job(space, &mut buckets))
    }
}

/// Moves each value to its bucket's cursor, and replaces its bucket with the position that it went to.
#[inline(never)]
fn scatter(values: &[i64], buckets: &mut [u16], cursors: &mut [u32], out: &mut [i64]) {
    unrolled(values, buckets, |value, bucket| {
        let cursor = &mut cursors[usize::from(*bucket)];
        let position = std::mem::replace(cursor, *cursor + 1) as usize;
        prefetch(out.as_ptr().wrapping_add(position + 8));
        (out[position], *bucket) = (value, position as u16);
    });
}

/// One job's share of a [`Partition`].
pub(crate) struct Buckets<'a> {
    pub(crate) range: Range<usize>,
    /// The part of each tile that holds these buckets.
    parts: Vec<&'a mut [i64]>,
    starts: &'a [Vec<u16>],
}

impl Buckets<'_> {
    /// Visits the runs that make up a bucket, in row order.
    #[inline(always)]
    pub(crate) fn runs(&mut self, bucket: usize, mut visit: impl FnMut(&mut [i64])) {
        for (part, starts) in self.parts.iter_mut().zip(self.starts) {
            let first = starts[self.range.start];
            visit(&mut part[(starts[bucket] - first) as usize..(starts[bucket + 1] - first) as usize]);
        }
    }

    /// Where the runs of a bucket lie in the partitioned data, and in any other array that was moved the same way.
    pub(crate) fn places(&self, bucket: usize) -> impl Iterator<Item = Range<usize>> + Clone {
        let tiles = (0..).step_by(TILE).zip(self.starts);
        tiles.map(move |(first, starts)| first + usize::from(starts[bucket])..first + usize::from(starts[bucket + 1]))
    }

    /// Reads the runs of a bucket in row order, asking for each a little before it is needed.
    #[inline(always)]
    fn read(&self, bucket: usize, mut visit: impl FnMut(&[i64])) {
        const TILES_AHEAD: usize = 8;
        let run = |tile: usize| {
            let starts = &self.starts[tile];
            let first = starts[self.range.start];
            &self.parts[tile][(starts[bucket] - first) as usize..(starts[bucket + 1] - first) as usize]
        };
        for tile in 0..self.parts.len() {
            if tile + TILES_AHEAD < self.parts.len() {
                let ahead = run(tile + TILES_AHEAD);
                (0..=ahead.len().min(BLOCK) / 8).for_each(|line| prefetch(ahead.as_ptr().wrapping_add(8 * line)));
            }
            visit(run(tile));
        }
    }

    /// A copy of a bucket's values, in row order.
    pub(crate) fn gather<'b>(&self, bucket: usize, buffer: &'b mut Vec<i64>) -> &'b mut [i64] {
        buffer.clear();
        self.read(bucket, |run| {
            buffer.make_room(run.len());
            buffer.extend_from_slice(run);
        });
        buffer
    }

    /// Visits a bucket's values a block at a time, so that the next are fetched while `visit` works.
    pub(crate) fn for_each_block(&self, bucket: usize, mut visit: impl FnMut(&[i64])) {
        let (mut block, mut len) = ([0; BLOCK], 0);
        self.read(bucket, |mut run| {
            while !run.is_empty() {
                let (now, later) = run.split_at(run.len().min(BLOCK - len));
                block[len..len + now.len()].copy_from_slice(now);
                (len, run) = ((len + now.len()) % BLOCK, later);
                if len == 0 {
                    visit(&block);
                }
            }
        });
        visit(&block[..len]);
    }

    /// Puts back what [`gather`](Self::gather) took.
    pub(crate) fn put_back(&mut self, bucket: usize, mut values: &[i64]) {
        self.runs(bucket, |run| {
            run.copy_from_slice(&values[..run.len()]);
            values = &values[run.len()..];
        });
    }
}
