//! The few rows that may repeat an id, in a column where most do not.
//!
//! A row leaves 32 bits of its hash in the bucket that other bits choose, and no row number. A Bloom filter then finds
//! the equal entries of each bucket in cache. Only the stretches of rows that those came from are hashed again.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::column::{BLOCK, WordBlock, blocks};
use crate::memory::{self, Grow};
use crate::scratch::reuse;
use crate::simd::{Aligned, aligned, prefetch, unrolled, vectorized};
use crate::{Result, Scratch, parallel};

const ROWS_PER_BUCKET: usize = 20_000;
const MOST_BUCKETS: usize = 2048;
/// Each hit of a filter costs a search of its bucket, so with more than this a partition of whole rows is quicker.
const MOST_HITS: usize = 96;
/// A column is tried on this share of its rows first, if that is still a long column.
const TRIAL_SHARE: usize = 64;

/// Writes the hashes of a block (0 for no id), and may gather something on the way.
pub(super) trait HashRows<G>: Fn(Range<usize>, &mut WordBlock, &mut [i64], &mut G) + Sync {}
impl<G, F: Fn(Range<usize>, &mut WordBlock, &mut [i64], &mut G) + Sync> HashRows<G> for F {}

/// In ascending order, some rows among which are all that share a hash, with what was gathered from each part of the
/// column. `None` if they are many.
pub(super) fn suspects<G: Default + Send>(
    len: usize,
    hash_rows: &dyn HashRows<G>,
) -> Result<Option<(Vec<u32>, Vec<G>)>> {
    if len / TRIAL_SHARE > ROWS_PER_BUCKET && suspects(len / TRIAL_SHARE, hash_rows)?.is_none() {
        return Ok(None);
    }
    let shape = Shape::new(len);
    let parts = parallel::cut(0..len, shape.part_rows);
    let mut entries = Scratch::zeroed(parts.clone().count() * shape.part_entries())?;
    let filled = parallel::map(parts.zip(entries.chunks_mut(shape.part_entries())), len, |(rows, entries)| {
        let (mut block, mut gathered) = (WordBlock::default(), G::default());
        let part = Part::new(shape, rows, entries, &mut |rows, out| hash_rows(rows, &mut block, out, &mut gathered));
        Some((part?, gathered))
    });
    let Some((parts, gathered)) = filled.into_iter().collect::<Option<(Vec<_>, Vec<_>)>>() else { return Ok(None) };
    let Some(shared) = shared_signatures(shape, &parts, len) else { return Ok(None) };
    let stretches = shared.chunk_by(|a, b| a.0 == b.0);
    let work = stretches.clone().count() * shape.stretch_rows();
    let found = parallel::map_with(stretches, work, <(Box<WordBlock>, G)>::default, |(block, unused), wanted| {
        let (first, mut found, mut hashes) = (wanted[0].0, Vec::new(), aligned());
        for rows in blocks(first..len.min(first + shape.stretch_rows())) {
            hash_rows(rows.clone(), block, &mut hashes[..rows.len()], unused);
            shape.rows_with_signatures(rows, &hashes, wanted, &mut found);
        }
        found.sort_unstable();
        found
    });
    Ok(Some((memory::collected(found.into_iter().flatten()), gathered)))
}

#[derive(Clone, Copy)]
struct Shape {
    n_buckets: usize,
    /// The rows of one job.
    part_rows: usize,
    /// The entries that a bucket can take from one part. Distinct ids hardly ever overflow it.
    room: usize,
}

/// The first row of a stretch, and the bits of a hash that make its bucket and its entry.
type Signature = (usize, i64);

impl Shape {
    fn new(len: usize) -> Self {
        // With only a few buckets, each row would wait for the cursor that the one before it moved.
        let n_buckets = (len / ROWS_PER_BUCKET).next_power_of_two().clamp(16, MOST_BUCKETS);
        let mut shape = Self { n_buckets, part_rows: 0, room: 0 };
        // A part is then small enough to be still in cache when the system has zeroed it.
        shape.part_rows = (1024 * n_buckets).max(1 << 16);
        let expected = shape.part_rows.min(len) / n_buckets;
        // An odd number of cache lines, so that the ends of the buckets lie in different cache sets.
        shape.room = (expected + 6 * expected.isqrt() + 16).next_multiple_of(32) + 16;
        shape
    }

    /// The rows after which the cursors are noted and checked.
    fn stretch_rows(self) -> usize {
        (16 * self.n_buckets).max(BLOCK)
    }

    /// The last bucket may run over by a stretch before that is noticed.
    fn part_entries(self) -> usize {
        self.n_buckets * self.room + self.stretch_rows()
    }

    fn rows_with_signatures(self, rows: Range<usize>, hashes: &[i64], wanted: &[Signature], found: &mut Vec<u32>) {
        let (hashes, bits) = (&hashes[..rows.len()], !0xffff_ffff | (self.n_buckets as i64 - 1));
        for &(_, signature) in wanted {
            if vectorized!(hashes.iter().fold(false, |any, &hash| any | (hash & bits == signature))) {
                let fitting =
                    (rows.start as u32..).zip(hashes).filter(|&(_, &hash)| hash != 0 && hash & bits == signature);
                found.add_all(fitting.map(|(row, _)| row));
            }
        }
    }
}

/// The entries of consecutive rows, by bucket.
struct Part<'a> {
    shape: Shape,
    first_row: usize,
    entries: &'a [u32],
    /// After each stretch, where each bucket ends.
    ends: Vec<Vec<u32>>,
}

impl<'a> Part<'a> {
    /// `None` if a bucket overflows.
    fn new(
        shape: Shape,
        rows: Range<usize>,
        entries: &'a mut [u32],
        hash_rows: &mut dyn FnMut(Range<usize>, &mut [i64]),
    ) -> Option<Self> {
        let (mut cursors, mut ends, mut hashes) = (Box::new([0; MOST_BUCKETS]), Vec::new(), aligned());
        let (Shape { n_buckets, .. }, room) = (shape, shape.room as u32);
        (0..).zip(&mut cursors[..n_buckets]).for_each(|(bucket, cursor)| *cursor = bucket * room);
        for stretch in parallel::cut(rows.clone(), shape.stretch_rows()) {
            for rows in blocks(stretch) {
                hash_rows(rows.clone(), &mut hashes[..rows.len()]);
                scatter(&hashes[..rows.len()], n_buckets, &mut cursors, entries);
            }
            let reached = memory::copied(&cursors[..n_buckets]);
            if vectorized!([room](1..).zip(&reached).fold(false, |any, (next, &end)| any | (end > next * room))) {
                return None;
            }
            ends.add(reached);
        }
        Some(Self { shape, first_row: rows.start, entries, ends })
    }

    fn places(&self, bucket: usize) -> Range<usize> {
        bucket * self.shape.room..self.ends[self.ends.len() - 1][bucket] as usize
    }

    fn count(&self, bucket: usize, entry: u32) -> u32 {
        let entries = &self.entries[self.places(bucket)];
        vectorized!([entry] entries.iter().map(|&other| u32::from(other == entry)).sum::<u32>())
    }

    /// Adds the signature of each copy of `entry` in a bucket.
    fn locate(&self, bucket: usize, entry: u32, found: &mut Vec<Signature>) {
        let (places, signature) = (self.places(bucket), (u64::from(entry) << 32 | bucket as u64) as i64);
        let groups = (places.start as u32..).step_by(64).zip(self.entries[places].chunks(64));
        for (first, group) in groups.filter(|(_, group)| group.contains(&entry)) {
            for (place, _) in (first..).zip(group).filter(|&(_, &other)| other == entry) {
                let stretch = self.ends.partition_point(|ends| ends[bucket] <= place);
                found.add((self.first_row + stretch * self.shape.stretch_rows(), signature));
            }
        }
    }
}

#[inline(never)]
fn scatter(hashes: &[i64], n_buckets: usize, cursors: &mut [u32; MOST_BUCKETS], entries: &mut [u32]) {
    let bits = (n_buckets - 1) % MOST_BUCKETS;
    unrolled(hashes, &mut [(); BLOCK], |hash, ()| {
        let cursor = &mut cursors[hash as usize & bits];
        // The cursor stays where it is for a row without an id.
        let place = std::mem::replace(cursor, *cursor + u32::from(hash != 0)) as usize;
        prefetch(entries.as_ptr().wrapping_add(place + 16));
        entries[place] = (hash >> 32) as u32;
    });
}

/// The signatures that several rows have, in order and without repeats. `None` if they are many.
fn shared_signatures(shape: Shape, parts: &[Part], len: usize) -> Option<Vec<Signature>> {
    let too_many = AtomicBool::new(false);
    let found = parallel::map_with(parallel::cut(0..shape.n_buckets, 8), len, Vec::new, |filter, buckets| {
        let (mut found, mut hits) = (Vec::new(), Vec::new());
        for bucket in buckets.take_while(|_| !too_many.load(Ordering::Relaxed)) {
            let filter = reuse(filter, (len / shape.n_buckets / 2).next_power_of_two().max(2));
            filter.fill(0);
            hits.clear();
            for (part, next) in parts.iter().zip(parts.iter().cycle().skip(1)) {
                insert(filter, &part.entries[part.places(bucket)], &next.entries[bucket * shape.room..], &mut hits);
            }
            too_many.fetch_or(hits.len() > MOST_HITS, Ordering::Relaxed);
            hits.truncate(MOST_HITS);
            hits.sort_unstable();
            hits.dedup();
            hits.retain(|&entry| parts.iter().map(|part| part.count(bucket, entry)).sum::<u32>() > 1);
            for &entry in &hits {
                parts.iter().for_each(|part| part.locate(bucket, entry, &mut found));
            }
        }
        found
    });
    let mut found = memory::collected(found.into_iter().flatten());
    found.sort_unstable();
    found.dedup();
    (!too_many.into_inner()).then_some(found)
}

/// Sets six bits of one word of the filter for each entry, and adds to `hits` those whose bits were all set before.
/// The `next` entries are fetched meanwhile.
#[inline(never)]
fn insert(filter: &mut [u64], entries: &[u32], next: &[u32], hits: &mut Vec<u32>) {
    let (shift, mut words, mut masks) =
        (32 - filter.len().ilog2(), Aligned::<u32, 64>::default(), Aligned::<u64, 64>::default());
    vectorized!([shift] for (first, entries) in (0..).step_by(64).zip(entries.chunks(64)) {
        (0..4).for_each(|line| prefetch(next.as_ptr().wrapping_add(first + 16 * line)));
        for ((word, mask), &entry) in words.iter_mut().zip(&mut *masks).zip(entries) {
            let pair = |gap: u32, turn: u32| (1u64 << gap | 1).rotate_left(turn);
            (*word, *mask) = (entry >> shift, pair(5, entry) | pair(13, entry >> 6) | pair(23, entry >> 12));
        }
        let mut at = 0;
        unrolled(&words[..entries.len()], &mut masks, #[inline(always)] |word, mask| {
            let held = &mut filter[word as usize];
            if *held & *mask == *mask {
                note(hits, entries, at);
            }
            (*held, at) = (*held | *mask, at + 1);
        });
    });
}

#[cold]
fn note(hits: &mut Vec<u32>, entries: &[u32], at: usize) {
    hits.add(entries[at]);
}
