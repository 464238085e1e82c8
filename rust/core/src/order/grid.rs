//! A lookup table for the rungs of a [`Ladder`](super::Ladder), at a cost that hardly grows with their number.
//!
//! The range of the rungs is cut into equal zones, which for floats are about one power of two each. A zone is cut
//! into equal cells, as many as its rungs call for. Most cells then hold one rung or none, and one comparison places
//! a key.

use super::tree::Tree;
use crate::column::BLOCK;
use crate::simd::{for_each_flagged, unrolled, vectorized};

const ZONE_BITS: u32 = 12;
/// Rungs compared at once in a cell that has several. A cell with more is crowded.
const WINDOW: usize = 8;

pub(super) struct Grid {
    low: i64,
    high: i64,
    /// Moves an offset from `low` to the top of 64 bits.
    shift: u32,
    /// Each zone's first cell in the low half, and its number of cells in the high half.
    /// `None` if the rungs are so evenly spread that one zone will do.
    zones: Option<Box<[u64; 1 << ZONE_BITS]>>,
    /// With one zone, the cells for each step of the top 32 bits of a position, as a 32-bit fraction.
    scale: u32,
    /// Twice the index of each cell's first rung (or of the next rung, if it has none), plus 1 if it has several.
    cells: Vec<u32>,
    /// Followed by a window of padding.
    rungs: Vec<i64>,
    pub(super) crowded_rungs: usize,
}

impl Grid {
    /// There must be two rungs or more.
    pub(super) fn new(rungs: &[i64]) -> Self {
        // Finer cells spare comparisons, until they no longer fit in cache.
        let cells_per_rung = if rungs.len() < 1 << 12 {
            8
        } else if rungs.len() < 1 << 15 {
            4
        } else {
            2
        };
        let (low, high) = (rungs[0], rungs[rungs.len() - 1]);
        let (shift, n_cells) = (high.abs_diff(low).leading_zeros(), rungs.len() * cells_per_rung);
        let scale = (((n_cells as u64) << 32) / ((high.abs_diff(low) << shift >> 32) + 1)) as u32;
        let (cells, padded) = (vec![0; n_cells + 1], [rungs, &[i64::MAX; WINDOW]].concat());
        let mut grid = Self { low, high, shift, zones: None, scale, cells, rungs: padded, crowded_rungs: 0 };
        let eighth = |at: usize| rungs[at * (rungs.len() - 1) / 8];
        if (0..8).any(|at| eighth(at + 1).abs_diff(eighth(at)) < high.abs_diff(low) / 16) {
            // Each zone is told where its rungs end, and those without rungs are then given the end of the one before.
            let (mut zones, mut first) = (bytemuck::zeroed_box::<[u64; 1 << ZONE_BITS]>(), 0);
            for (index, &rung) in rungs.iter().enumerate() {
                zones[(position(rung, low, high, shift) >> (64 - ZONE_BITS)) as usize] =
                    ((index + 1) * cells_per_rung) as u64;
            }
            for zone in zones.iter_mut() {
                let end = first.max(*zone);
                (*zone, first) = ((end - first) << 32 | first, end);
            }
            grid.zones = Some(zones);
        }
        let mut found = [0; BLOCK];
        for rungs in rungs.chunks(BLOCK) {
            grid.find_cells(rungs, &mut found, &mut [0; BLOCK]);
            let cells = grid.cells.as_mut_slice();
            unrolled(rungs, &mut found, |_, cell| cells[*cell as usize] += 1);
        }
        let crowded = |&count: &u32| if count as usize > WINDOW { count } else { 0 };
        grid.crowded_rungs = vectorized!(grid.cells.iter().map(crowded).sum::<u32>()) as usize;
        let mut doubled = 0;
        for cell in &mut grid.cells {
            (*cell, doubled) = (doubled + u32::from(*cell > 1), doubled + 2 * *cell);
        }
        grid
    }

    fn find_cells(&self, keys: &[i64], cells: &mut [u32], spare: &mut [i64]) {
        let Self { low, high, shift, scale, .. } = *self;
        let Some(zones) = self.zones.as_deref() else {
            return vectorized!([low, high, shift, scale] {
                for (cell, &key) in cells.iter_mut().zip(keys) {
                    *cell = (((position(key, low, high, shift) >> 32) * u64::from(scale)) >> 32) as u32;
                }
            });
        };
        vectorized!([low, high, shift] {
            for (zone, &key) in cells.iter_mut().zip(keys) {
                *zone = (position(key, low, high, shift) >> (64 - ZONE_BITS)) as u32;
            }
        });
        unrolled(&cells[..keys.len()], spare, |zone, entry| *entry = zones[zone as usize % zones.len()] as i64);
        vectorized!([low, high, shift] {
            for ((cell, &key), &zone) in cells.iter_mut().zip(keys).zip(&*spare) {
                let within = position(key, low, high, shift) << ZONE_BITS >> 32;
                *cell = zone as u32 + ((within * (zone as u64 >> 32)) >> 32) as u32;
            }
        });
    }

    /// Writes the slots of at most a block of keys. `tree` is needed if any cell is crowded.
    pub(super) fn slots(&self, keys: &[i64], slots: &mut [u32], tree: Option<&Tree>) {
        let (nearest, unsure) = (&mut [0i64; BLOCK][..keys.len()], &mut [0u8; BLOCK][..keys.len()]);
        self.find_cells(keys, slots, nearest);
        // A pass for each table, so that the cache misses of many keys overlap.
        let (cells, rungs) = (self.cells.as_slice(), self.rungs.as_slice());
        unrolled(keys, slots, |_, slot| *slot = cells[*slot as usize]);
        unrolled(slots, nearest, |entry, nearest| *nearest = rungs[entry as usize / 2]);
        let mut crowded = Vec::new();
        vectorized!(simd => {
            for (((slot, unsure), &rung), &key) in slots.iter_mut().zip(&mut *unsure).zip(&*nearest).zip(keys) {
                *unsure = *slot as u8 & u8::from(rung < key);
                *slot = (*slot & !1) + u32::from(rung < key) + u32::from(rung <= key);
            }
            for_each_flagged(simd, unsure, 1, #[inline(always)] |at| {
                let (first, key) = (slots[at] / 2 - 1, keys[at]);
                let window = &self.rungs[first as usize..][..=WINDOW];
                slots[at] = window[..WINDOW].iter().fold(2 * first, |slot, &r| slot + u32::from(r < key) + u32::from(r <= key));
                if window[WINDOW] <= key {
                    crowded.push(at);
                }
            });
        });
        if let Some(tree) = tree.filter(|_| !crowded.is_empty()) {
            // Whole groups are searched faster than a few keys one by one.
            let (len, mut found) = (crowded.len().next_multiple_of(32).min(keys.len()), [0; BLOCK]);
            crowded.iter().zip(&mut *nearest).for_each(|(&at, key)| *key = keys[at]);
            tree.slots(&nearest[..len], &mut found[..len]);
            crowded.iter().zip(found).for_each(|(&at, slot)| slots[at] = slot);
        }
    }
}

#[inline(always)]
fn position(key: i64, low: i64, high: i64, shift: u32) -> u64 {
    (key.max(low).min(high).wrapping_sub(low) as u64) << shift
}
