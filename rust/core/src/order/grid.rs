//! A lookup table for the rungs of a [`Ladder`](super::Ladder), at a cost that hardly grows with their number.
//!
//! The range of the rungs is cut into equal zones, which for floats are about one power of two each. A zone is cut
//! into equal cells, as many as its rungs call for. Most cells then hold one rung or none, and one comparison places
//! a key.

use crate::column::BLOCK;
use crate::simd::{unrolled, vectorized};

const ZONE_BITS: u32 = 12;

/// A range of keys, stretched over 64 bits. Keys beyond it count as its ends.
#[derive(Clone, Copy)]
pub(super) struct Span {
    low: i64,
    high: i64,
    shift: u32,
}

impl Span {
    /// `low` must be below `high`.
    pub(super) fn new(low: i64, high: i64) -> Self {
        Self { low, high, shift: high.abs_diff(low).leading_zeros() }
    }

    #[inline(always)]
    fn position(self, key: i64) -> u64 {
        (key.max(self.low).min(self.high).wrapping_sub(self.low) as u64) << self.shift
    }

    #[inline(always)]
    pub(super) fn prefix(self, key: i64) -> u32 {
        (self.position(key) >> 32) as u32
    }

    /// Writes which of `n_cells` equal cells each key lies in.
    pub(super) fn cells(self, n_cells: usize, keys: &[i64], cells: &mut [u32]) {
        let (span, scale) = (self, (((n_cells as u64) << 32) / (u64::from(self.prefix(self.high)) + 1)) as u32);
        vectorized!([span, scale] {
            for (cell, &key) in cells.iter_mut().zip(keys) {
                *cell = (((span.position(key) >> 32) * u64::from(scale)) >> 32) as u32;
            }
        });
    }
}

pub(super) struct Grid {
    span: Span,
    /// Each zone's first cell in the low half, and its number of cells in the high half.
    /// `None` if the rungs are so evenly spread that one zone will do.
    zones: Option<Box<[u64; 1 << ZONE_BITS]>>,
    /// Twice the index of each cell's first rung (or of the next rung, if it has none), plus 1 if it has several.
    cells: Vec<u32>,
}

impl Grid {
    /// The grid of two rungs or more, and how many of them share a cell with more than `crowd`.
    pub(super) fn new(rungs: &[i64], crowd: u32) -> (Self, usize) {
        // Finer cells spare comparisons, until they no longer fit in cache.
        let cells_per_rung = match rungs.len() {
            ..0x1000 => 8,
            0x1000..0x8000 => 4,
            _ => 2,
        };
        let span = Span::new(rungs[0], rungs[rungs.len() - 1]);
        let eighth = |at: usize| rungs[at * (rungs.len() - 1) / 8];
        let uneven = (0..8).any(|at| eighth(at + 1).abs_diff(eighth(at)) < span.high.abs_diff(span.low) / 16);
        let zones = uneven.then(|| {
            // Each zone is told where its rungs end, and those without rungs are then given the end of the one before.
            let (mut zones, mut first) = (bytemuck::zeroed_box::<[u64; 1 << ZONE_BITS]>(), 0);
            for (index, &rung) in rungs.iter().enumerate() {
                zones[(span.position(rung) >> (64 - ZONE_BITS)) as usize] = ((index + 1) * cells_per_rung) as u64;
            }
            for zone in zones.iter_mut() {
                let end = first.max(*zone);
                (*zone, first) = ((end - first) << 32 | first, end);
            }
            zones
        });
        let mut grid = Self { span, zones, cells: vec![0; rungs.len() * cells_per_rung + 1] };
        let (mut found, mut spare) = ([0; BLOCK], [0; BLOCK]);
        for rungs in rungs.chunks(BLOCK) {
            grid.find_cells(rungs, &mut found, &mut spare);
            let cells = grid.cells.as_mut_slice();
            unrolled(rungs, &mut found, |_, cell| cells[*cell as usize] += 1);
        }
        let crowded =
            vectorized!([crowd] grid.cells.iter().map(|&count| if count > crowd { count } else { 0 }).sum::<u32>());
        let mut doubled = 0;
        for cell in &mut grid.cells {
            (*cell, doubled) = (doubled + u32::from(*cell > 1), doubled + 2 * *cell);
        }
        (grid, crowded as usize)
    }

    fn find_cells(&self, keys: &[i64], cells: &mut [u32], spare: &mut [i64]) {
        let span = self.span;
        let Some(zones) = self.zones.as_deref() else { return span.cells(self.cells.len() - 1, keys, cells) };
        vectorized!([span] {
            for (zone, &key) in cells.iter_mut().zip(keys) {
                *zone = (span.position(key) >> (64 - ZONE_BITS)) as u32;
            }
        });
        unrolled(&cells[..keys.len()], spare, |zone, entry| *entry = zones[zone as usize % zones.len()] as i64);
        vectorized!([span] {
            for ((cell, &key), &zone) in cells.iter_mut().zip(keys).zip(&*spare) {
                let within = span.position(key) << ZONE_BITS >> 32;
                *cell = zone as u32 + ((within * (zone as u64 >> 32)) >> 32) as u32;
            }
        });
    }

    /// Writes the entry of each key's cell, for at most a block of keys.
    pub(super) fn entries(&self, keys: &[i64], entries: &mut [u32], spare: &mut [i64]) {
        self.find_cells(keys, entries, spare);
        let cells = self.cells.as_slice();
        unrolled(keys, entries, |_, entry| *entry = cells[*entry as usize]);
    }
}
