//! Ranking a bucket in cache.
//!
//! The keys of a bucket are a thin slice of the distribution, so they are nearly uniform. Spread over as many cells
//! as there are keys, each has only its neighbours left to compare with. Crowded cells are ranked again on their own.

use super::ThresholdSearch;
use super::cells::Span;
use super::count::Histogram;
use super::whole::Line;
use crate::memory::{self, Grow};
use crate::scratch::reuse;
use crate::simd::{unrolled, vectorized};

/// Neighbours compared on each side. A cell with more than `WINDOW + 1` keys is crowded.
const WINDOW: usize = 4;
/// Up to this many keys are simply compared with each other.
const FEW: usize = 64;

/// Rows below a key in the low half, and rows at or below it in the high half.
#[inline(always)]
pub(crate) fn pack(below: usize, at_or_below: usize) -> i64 {
    (at_or_below << 32 | below) as i64
}

/// The low half of what [`pack`] gives.
#[inline(always)]
pub(crate) fn below(packed: i64) -> usize {
    packed as u32 as usize
}

#[derive(Default)]
pub(crate) struct Ranker {
    places: Vec<u32>,
    cursors: Vec<u32>,
    by_cell: Vec<i64>,
    crowded: Vec<(u32, u32)>,
    packed: Vec<i64>,
    for_crowded: Option<Box<Ranker>>,
}

impl Ranker {
    /// Replaces each key with its [`pack`]ed counts, given that `base` rows lie below them all.
    pub(crate) fn rank(&mut self, keys: &mut [i64], base: usize) {
        self.rank_keys(keys, base, false);
    }

    /// As [`rank`](Self::rank), for keys that are a whole distribution and not a slice of one.
    pub(crate) fn rank_whole(&mut self, keys: &mut [i64]) {
        self.rank_keys(keys, 0, true);
    }

    fn rank_keys(&mut self, keys: &mut [i64], base: usize, is_whole: bool) {
        let len = keys.len();
        match len {
            ..=8 => return vectorized!([base] count_pairs::<8>(keys, base)),
            9..=16 => return vectorized!([base] count_pairs::<16>(keys, base)),
            17..=32 => return vectorized!([base] count_pairs::<32>(keys, base)),
            33..=FEW => return vectorized!([base] count_pairs::<FEW>(keys, base)),
            _ => {}
        }
        let (low, high) = vectorized!(keys.iter().fold((i64::MAX, i64::MIN), |(l, h), &key| (l.min(key), h.max(key))));
        if low >= high {
            return keys.fill(pack(base, base + len));
        }
        if !self.rank_common_values(keys, base) {
            let cells = reuse(&mut self.places, len);
            match is_whole.then(|| Line::through(keys, low, high)).flatten() {
                Some(line) => line.cells(keys, cells),
                None => Span::new(low, high).cells(len, keys, cells),
            }
            self.rank_by_cell(keys, base);
        }
    }

    /// If a sample shows that a few values make up most of the keys, counts those and ranks only the others.
    /// Sorting by cell would wait on the same few counters for every key.
    fn rank_common_values(&mut self, keys: &mut [i64], base: usize) -> bool {
        const SAMPLE: usize = 128;
        // Neighbours are compared first, since that costs next to nothing and rules out most buckets.
        if keys.len() < 32 * SAMPLE
            || vectorized!(keys[..SAMPLE].iter().zip(&keys[1..]).filter(|(a, b)| a == b).count()) == 0
        {
            return false;
        }
        let mut thresholds: Vec<i64> = keys.iter().copied().step_by(keys.len() / SAMPLE).collect();
        thresholds.sort_unstable();
        thresholds.dedup();
        if thresholds.len() > SAMPLE / 2 {
            return false;
        }
        let (search, intervals) = (ThresholdSearch::new(&thresholds, keys.len()), reuse(&mut self.places, keys.len()));
        let mut histogram = Histogram::new(search.missing_interval());
        search.intervals(keys, intervals);
        histogram.add(intervals);
        // For a common value its counts, and for a gap what the common values below add to the counts of its keys.
        let (mut seen, mut common) = (base, 0);
        let of_interval = |(interval, count): (usize, u32)| {
            (seen, common) = (seen + count as usize, common + interval % 2 * count as usize);
            if interval % 2 == 1 { pack(seen - count as usize, seen) } else { pack(common, common) }
        };
        let by_interval: Vec<i64> = histogram.totals().into_iter().enumerate().map(of_interval).collect();
        let mut others: Vec<i64> = memory::collected(
            keys.iter().zip(&*intervals).filter(|(_, interval)| **interval % 2 == 0).map(|(&key, _)| key),
        );
        if others.len() > keys.len() / 2 {
            return false;
        }
        self.for_crowded.get_or_insert_default().rank(&mut others, base);
        let mut others = others.into_iter();
        unrolled(intervals, keys, |interval, key| {
            *key = by_interval[interval as usize] + if interval % 2 == 0 { others.next().unwrap_or(0) } else { 0 }
        });
        true
    }

    /// `places` holds the cell of each key.
    fn rank_by_cell(&mut self, keys: &mut [i64], base: usize) {
        let len = keys.len();
        self.sort_by_cell(keys);
        let by_cell = &mut self.by_cell[..len];
        vectorized!(compare_neighbours(by_cell, keys, base));
        for &(start, count) in &self.crowded {
            let cell = start as usize..(start + count) as usize;
            keys[cell.clone()].copy_from_slice(&by_cell[cell.clone()]);
            self.for_crowded.get_or_insert_default().rank(&mut keys[cell], base + start as usize);
        }
        by_cell.copy_from_slice(keys);
        unrolled(&self.places[..len], keys, |place, key| *key = by_cell[place as usize]);
    }

    /// The sorted distinct keys, and how often each occurs.
    pub(crate) fn distinct(&mut self, keys: &[i64]) -> (&[i64], &[u32]) {
        let mut packed = std::mem::take(&mut self.packed);
        packed.clear();
        packed.add_all(keys.iter().copied());
        self.rank(&mut packed, 0);
        let (sorted, counts) = (reuse(&mut self.by_cell, keys.len()), reuse(&mut self.cursors, keys.len()));
        counts.fill(0);
        for (&key, &packed) in keys.iter().zip(&packed) {
            let below = packed as u32;
            (sorted[below as usize], counts[below as usize]) = (key, (packed >> 32) as u32 - below);
        }
        self.packed = packed;
        let mut kept = keys.len();
        if vectorized!(counts.iter().fold(false, |tied, &count| tied | (count == 0))) {
            kept = 0;
            for at in 0..keys.len() {
                (sorted[kept], counts[kept]) = (sorted[at], counts[at]);
                kept += usize::from(counts[at] > 0);
            }
        }
        (&sorted[..kept], &counts[..kept])
    }

    /// A counting sort of `keys` into `by_cell`. Leaves each key's place in `places`, and lists the crowded cells.
    #[inline(never)]
    fn sort_by_cell(&mut self, keys: &[i64]) {
        let len = keys.len();
        let (places, cursors) = (reuse(&mut self.places, len), reuse(&mut self.cursors, len));
        cursors.fill(0);
        unrolled(keys, places, |_, cell| cursors[*cell as usize] += 1);
        self.crowded.clear();
        let mut start = 0;
        for cursor in cursors.iter_mut() {
            let count = std::mem::replace(cursor, start);
            if count as usize > WINDOW + 1 {
                self.crowded.add((start, count));
            }
            start += count;
        }
        let by_cell = reuse(&mut self.by_cell, len);
        unrolled(keys, places, |key, place| {
            let cursor = &mut cursors[*place as usize];
            let position = std::mem::replace(cursor, *cursor + 1);
            (by_cell[position as usize], *place) = (key, position);
        });
    }
}

/// Ranks at most `N` keys by comparing each with all, which stay in registers.
#[inline(always)]
pub(super) fn count_pairs<const N: usize>(keys: &mut [i64], base: usize) {
    let (mut all, mut counts) = ([0; N], [pack(base, base + keys.len()); N]);
    all[..keys.len()].copy_from_slice(keys);
    for &other in &*keys {
        for lane in 0..N {
            counts[lane] += if other < all[lane] { 1 } else { -i64::from(other > all[lane]) << 32 };
        }
    }
    keys.copy_from_slice(&counts[..keys.len()]);
}

#[inline(always)]
fn count_among(others: &[i64], key: i64, base: usize) -> i64 {
    let (mut below, mut at_or_below) = (base, base);
    for &other in others {
        below += usize::from(other < key);
        at_or_below += usize::from(other <= key);
    }
    pack(below, at_or_below)
}

/// Ranks each key of a cell that is not crowded: all keys before its window are smaller, and all after it greater.
#[inline(always)]
fn compare_neighbours(by_cell: &[i64], out: &mut [i64], base: usize) {
    const SPAN: usize = 2 * WINDOW + 1;
    let len = by_cell.len();
    let middle = &mut out[WINDOW..len - WINDOW];
    for (first, out) in middle.iter_mut().enumerate() {
        let window = &by_cell[first..first + SPAN];
        *out = count_among(window, window[WINDOW], base + first);
    }
    for edge in 0..WINDOW {
        out[edge] = count_among(&by_cell[..SPAN], by_cell[edge], base);
        out[len - 1 - edge] = count_among(&by_cell[len - SPAN..], by_cell[len - 1 - edge], base + len - SPAN);
    }
}
