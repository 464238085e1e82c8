//! Grouping rows by code: a counting sort, in which each thread fills its own part of every group.

use std::ops::Range;

use crate::column::{BLOCK, KeyBlock, Numbers, blocks};
use crate::memory::{collected, with_capacity, zeroed};
use crate::scratch::reuse;
use crate::simd::{prefetch, vectorized};
use crate::{Result, Scratch, parallel};

/// The rows of each group, in row order. A row whose code is not that of a group, such as `NO_ID`, is in none.
pub struct Grouping {
    offsets: Vec<u32>,
    order: Option<Scratch<u32>>,
}

impl Grouping {
    pub fn new(codes: &[u32], n_groups: usize) -> Result<Self> {
        if is_sorted(codes) {
            let starts = (0..=n_groups).map(|group| codes.partition_point(|&code| (code as usize) < group) as u32);
            return Ok(Self { offsets: collected(starts), order: None });
        }
        let shares = Shares::count(codes, n_groups);
        let order = shares
            .scatter(|rows, out, (): &mut ()| out.iter_mut().zip(rows).for_each(|(out, row)| *out = row as u32))?;
        Ok(Self { offsets: shares.offsets, order: Some(order) })
    }

    /// Groups of consecutive rows. `offsets` rises from 0 to the number of rows.
    pub fn consecutive(offsets: Vec<u32>) -> Self {
        Self { offsets, order: None }
    }

    pub fn n_groups(&self) -> usize {
        self.offsets.len() - 1
    }

    /// The rows that are in some group.
    pub fn n_rows(&self) -> usize {
        self.offsets[self.n_groups()] as usize
    }

    /// Where each group starts in the order, and then where the last one ends.
    pub fn offsets(&self) -> &[u32] {
        &self.offsets
    }

    /// The rows, group after group. `None` if that is 0, 1, 2 and so on.
    pub fn order(&self) -> Option<&[u32]> {
        self.order.as_deref()
    }

    /// Where a group lies in the order.
    #[inline]
    pub fn span(&self, group: usize) -> Range<usize> {
        self.offsets[group] as usize..self.offsets[group + 1] as usize
    }

    /// The rows at these places in the order.
    #[inline]
    pub fn rows(&self, span: Range<usize>) -> impl Iterator<Item = usize> + '_ {
        let order = self.order();
        span.map(move |at| order.map_or(at, |order| order[at] as usize))
    }

    /// Runs of whole groups with about `rows` rows each, to share among threads. They depend on the groups alone.
    pub fn batches(&self, rows: usize) -> Vec<Range<usize>> {
        batches(&self.offsets, rows)
    }

    /// Reads the keys at these places in the order, and whether each is present (1) or missing (0).
    pub fn keys<'a>(
        &self,
        scores: &Numbers,
        span: Range<usize>,
        keys: &'a mut Vec<i64>,
        present: &'a mut Vec<u8>,
    ) -> (&'a mut [i64], &'a mut [u8]) {
        let (keys, present) = (reuse(keys, span.len()), reuse(present, span.len()));
        if let Some(order) = self.order() {
            for ((out, flag), key) in keys.iter_mut().zip(&mut *present).zip(scores.keys_at(&order[span])) {
                (*out, *flag) = (key.unwrap_or(0), u8::from(key.is_some()));
            }
            return (keys, present);
        }
        read_keys(scores, span, keys, present);
        (keys, present)
    }
}

/// Writes the keys of consecutive rows, and whether each is present.
pub(super) fn read_keys(scores: &Numbers, rows: Range<usize>, keys: &mut [i64], present: &mut [u8]) {
    let mut block = KeyBlock::default();
    for ((rows, keys), present) in blocks(rows).zip(keys.chunks_mut(BLOCK)).zip(present.chunks_mut(BLOCK)) {
        scores.keys(rows, &mut block);
        keys.copy_from_slice(block.keys());
        match block.present() {
            Some(flags) => present.copy_from_slice(flags),
            None => present.fill(1),
        }
    }
}

pub(super) fn batches(offsets: &[u32], rows: usize) -> Vec<Range<usize>> {
    let (n_groups, mut start) = (offsets.len() - 1, 0);
    collected(std::iter::from_fn(|| {
        let full = offsets[start] as usize + rows;
        let end = n_groups.min(start + 1 + offsets[start + 1..].partition_point(|&end| (end as usize) < full));
        (start < n_groups).then(|| std::mem::replace(&mut start, end)..end)
    }))
}

fn is_sorted(codes: &[u32]) -> bool {
    parallel::cut(0..codes.len().saturating_sub(1), 8 * BLOCK).all(|rows| {
        let (these, next) = (&codes[rows.clone()], &codes[rows.start + 1..]);
        vectorized!(these.iter().zip(next).fold(true, |sorted, (code, next)| sorted & (code <= next)))
    })
}

/// How many rows of each group lie in each thread's share of a column of codes.
pub(super) struct Shares<'a> {
    codes: &'a [u32],
    share: usize,
    counts: Vec<Vec<u32>>,
    pub(super) offsets: Vec<u32>,
}

impl<'a> Shares<'a> {
    pub(super) fn count(codes: &'a [u32], n_groups: usize) -> Self {
        // Each share keeps a cursor for every group, which only pays if it has several rows for each.
        let share = codes.len().div_ceil(parallel::threads()).max(2 * n_groups).max(1 << 16);
        let counts = parallel::map(codes.chunks(share), codes.len(), |codes| {
            let mut counts = zeroed::<u32>(n_groups);
            for &code in codes {
                if let Some(count) = counts.get_mut(code as usize) {
                    *count += 1;
                }
            }
            counts
        });
        let mut offsets = zeroed(n_groups + 1);
        for group in 0..n_groups {
            offsets[group + 1] = offsets[group] + counts.iter().map(|counts| counts[group]).sum::<u32>();
        }
        Self { codes, share, counts, offsets }
    }

    /// For each share, its rows and its part of every group of `grouped`.
    fn parts<'b, T>(&self, mut grouped: &'b mut [T]) -> impl Iterator<Item = (Range<usize>, Vec<&'b mut [T]>)> {
        let n_groups = self.offsets.len() - 1;
        let mut parts: Vec<Vec<_>> = self.counts.iter().map(|_| with_capacity(n_groups)).collect();
        for group in 0..n_groups {
            for (parts, counts) in parts.iter_mut().zip(&self.counts) {
                let part;
                (part, grouped) = grouped.split_at_mut(counts[group] as usize);
                parts.push(part);
            }
        }
        parallel::cut(0..self.codes.len(), self.share).zip(parts)
    }

    /// A value for each row, group after group. `values` writes those of a block of rows, given working space.
    pub(super) fn scatter<T: bytemuck::Pod + Send, S: Default>(
        &self,
        values: impl Fn(Range<usize>, &mut [T], &mut S) + Sync,
    ) -> Result<Scratch<T>> {
        let mut grouped = Scratch::zeroed(self.offsets[self.offsets.len() - 1] as usize)?;
        parallel::map(self.parts(&mut grouped), self.codes.len(), |(rows, mut parts)| {
            let (mut block, mut space) = ([T::zeroed(); BLOCK], S::default());
            for rows in blocks(rows) {
                values(rows.clone(), &mut block[..rows.len()], &mut space);
                for (row, &value) in rows.zip(&block) {
                    if let Some(place) = self.next_place(&mut parts, row) {
                        *place = value;
                    }
                }
            }
        });
        Ok(grouped)
    }

    /// The reverse of [`scatter`](Self::scatter). A row in no group gets `none`.
    pub(super) fn gather<T: Copy + Send + Sync>(&self, grouped: &mut [T], none: T, out: &mut [T]) {
        parallel::map(
            self.parts(grouped).zip(out.chunks_mut(self.share)),
            self.codes.len(),
            |((rows, mut parts), out)| {
                for (row, out) in rows.zip(out) {
                    *out = self.next_place(&mut parts, row).map_or(none, |place| *place);
                }
            },
        );
    }

    #[inline(always)]
    fn next_place<'b, T>(&self, parts: &mut [&'b mut [T]], row: usize) -> Option<&'b mut T> {
        const AHEAD: usize = 24;
        if let Some(part) = self.codes.get(row + AHEAD).and_then(|&code| parts.get(code as usize)) {
            prefetch(part.as_ptr());
        }
        parts.get_mut(self.codes[row] as usize)?.split_off_first_mut()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Draws;

    #[test]
    fn rows_are_grouped_as_by_a_stable_sort() {
        for (len, n_groups) in [(0, 0), (0, 3), (1, 1), (700, 9), (700, 2000), (300_000, 500)] {
            let mut draws = Draws::new(1, len);
            let mut codes: Vec<u32> = (0..len).map(|_| (draws.below(n_groups + 1) as u32).wrapping_sub(1)).collect();
            for _ in 0..2 {
                let grouping = Grouping::new(&codes, n_groups).unwrap();
                let mut expected: Vec<usize> = (0..codes.len()).filter(|&row| codes[row] != u32::MAX).collect();
                expected.sort_by_key(|&row| codes[row]);
                assert!(grouping.rows(0..grouping.n_rows()).eq(expected));
                assert!((0..n_groups).all(|at| grouping.rows(grouping.span(at)).all(|row| codes[row] as usize == at)));
                assert!(grouping.batches(100).into_iter().flatten().eq(0..n_groups));
                codes.sort_unstable();
            }
        }
    }
}
