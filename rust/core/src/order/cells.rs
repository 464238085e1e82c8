//! Cutting the range of some sorted keys into cells that each hold about as many of them.
//!
//! The range is cut into equal zones, which for floats are about one power of two each. A zone is cut into equal
//! cells, as many as its keys call for. Finding a key's cell then takes one look at a table, or none.

use crate::simd::{aligned, unrolled, vectorized};

const ZONE_BITS: u32 = 12;
/// The bits of a prefix that say where in its zone a key lies.
const WITHIN_BITS: u32 = 32 - ZONE_BITS;

/// A range of keys, stretched over 64 bits. Keys beyond it count as its ends.
#[derive(Clone, Copy)]
pub(crate) struct Span {
    low: i64,
    high: i64,
    shift: u32,
}

impl Span {
    /// `low` must be below `high`.
    pub(crate) fn new(low: i64, high: i64) -> Self {
        Self { low, high, shift: high.abs_diff(low).leading_zeros() }
    }

    #[inline(always)]
    pub(crate) fn prefix(self, key: i64) -> u32 {
        ((key.max(self.low).min(self.high).wrapping_sub(self.low) as u64) << self.shift >> 32) as u32
    }

    fn prefixes(self, keys: &[i64], prefixes: &mut [u32]) {
        let span = self;
        vectorized!([span] {
            for (prefix, &key) in prefixes.iter_mut().zip(keys) {
                *prefix = span.prefix(key);
            }
        });
    }

    /// Writes which of `n_cells` equal cells each key lies in.
    pub(crate) fn cells(self, n_cells: usize, keys: &[i64], cells: &mut [u32]) {
        let (span, scale) = (self, (((n_cells as u64) << 32) / (u64::from(self.prefix(self.high)) + 1)) as u32);
        vectorized!([span, scale] {
            for (cell, &key) in cells.iter_mut().zip(keys) {
                *cell = ((u64::from(span.prefix(key)) * u64::from(scale)) >> 32) as u32;
            }
        });
    }
}

pub(crate) struct Cells {
    span: Span,
    /// For each zone, the intercept and slope of the line that leads from a prefix to a cell. The slope is its number
    /// of cells. `None` if the keys are so evenly spread that one zone will do.
    zones: Option<Box<[[u32; 2]; 1 << ZONE_BITS]>>,
    /// No key has a higher cell than this.
    pub(crate) last: usize,
}

impl Cells {
    /// The first of the `sorted` keys must be below the last.
    pub(crate) fn new(sorted: &[i64], cells_per_key: usize) -> Self {
        let span = Span::new(sorted[0], sorted[sorted.len() - 1]);
        let eighth = |at: usize| sorted[at * (sorted.len() - 1) / 8];
        let uneven = (0..8).any(|at| eighth(at + 1).abs_diff(eighth(at)) < span.high.abs_diff(span.low) / 16);
        let zones = uneven.then(|| {
            // Each zone is told where its cells end, and those without keys are then given the end of the one before.
            let (mut zones, mut first) = (bytemuck::zeroed_box::<[[u32; 2]; 1 << ZONE_BITS]>(), 0u32);
            for (index, &key) in sorted.iter().enumerate() {
                zones[(span.prefix(key) >> WITHIN_BITS) as usize][1] = ((index + 1) * cells_per_key) as u32;
            }
            for (number, zone) in (0u32..).zip(zones.iter_mut()) {
                let end = zone[1].max(first);
                (*zone, first) = ([first.wrapping_sub(number.wrapping_mul(end - first)), end - first], end);
            }
            zones
        });
        Self { span, zones, last: sorted.len() * cells_per_key }
    }

    /// Calls `visit` with the cell of each key and its entry of `out`. A greater key never has a lower cell.
    /// `keys` is at most a block long.
    #[inline(always)]
    pub(crate) fn visit<T>(&self, keys: &[i64], out: &mut [T], mut visit: impl FnMut(u32, &mut T)) {
        let (span, found) = (self.span, &mut aligned()[..keys.len()]);
        let Some(zones) = self.zones.as_deref() else {
            span.cells(self.last, keys, found);
            return unrolled(found, out, visit);
        };
        span.prefixes(keys, found);
        unrolled(found, out, |prefix, out| {
            let [intercept, slope] = zones[(prefix >> WITHIN_BITS) as usize];
            visit(intercept.wrapping_add(((u64::from(prefix) * u64::from(slope)) >> WITHIN_BITS) as u32), out);
        });
    }
}
