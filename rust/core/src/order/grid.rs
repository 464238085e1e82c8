//! A lookup table for the thresholds of a [`ThresholdSearch`](super::ThresholdSearch), at a cost that hardly grows with
//! their number.
//!
//! With a few [`Cells`] for each threshold, most cells hold one threshold or none, and one comparison places a key.

use super::cells::Cells;
use crate::column::BLOCK;
use crate::memory;
use crate::simd::vectorized;

pub(super) struct Grid {
    cells: Cells,
    /// Twice the index of each cell's first threshold (or of the next threshold, if it has none), plus 1 if it has
    /// several.
    entries: Vec<u32>,
}

impl Grid {
    /// The grid of two thresholds or more, and how many of them share a cell with more than `crowd`.
    pub(super) fn new(thresholds: &[i64], crowd: u32) -> (Self, usize) {
        // Finer cells spare comparisons, until they no longer fit in cache.
        let cells_per_threshold = match thresholds.len() {
            ..0x1000 => 8,
            0x1000..0x8000 => 4,
            _ => 2,
        };
        let cells = Cells::new(thresholds, cells_per_threshold);
        let mut entries = memory::zeroed::<u32>(cells.last + 1);
        for thresholds in thresholds.chunks(BLOCK) {
            cells.visit(thresholds, &mut [(); BLOCK], |cell, ()| entries[cell as usize] += 1);
        }
        let crowded =
            vectorized!([crowd] entries.iter().map(|&count| if count > crowd { count } else { 0 }).sum::<u32>());
        let mut doubled = 0;
        for entry in &mut entries {
            (*entry, doubled) = (doubled + u32::from(*entry > 1), doubled + 2 * *entry);
        }
        (Self { cells, entries }, crowded as usize)
    }

    /// Writes the entry of each key's cell, for at most a block of keys.
    #[inline(never)]
    pub(super) fn entries(&self, keys: &[i64], entries: &mut [u32]) {
        let by_cell = self.entries.as_slice();
        self.cells.visit(keys, entries, move |cell, entry| *entry = by_cell[cell as usize]);
    }
}
