//! Finding where many keys fall among a fixed set of sorted keys.

use super::grid::Grid;
use super::tree::{MAX_TOP_LEVELS, Tree};
use crate::column::{BLOCK, KeyBlock};
use crate::simd::{self, Level, vectorized};

/// Sorted, distinct keys, the *rungs*, arranged for searching.
///
/// `n` rungs make `2n + 1` *slots*: slot `2i + 1` holds the keys equal to rung `i`, and slot `2i` those between rungs
/// `i - 1` and `i`. One more slot takes the missing rows. A few rungs are searched as a tree. Many are looked up in a
/// grid, and the tree then only serves the places where they crowd too closely for that.
pub struct Ladder {
    len: usize,
    grid: Option<Grid>,
    tree: Option<Tree>,
}

impl Ladder {
    /// `n_keys` is about how many keys will be looked up, which decides whether a grid repays its making.
    pub fn new(rungs: &[i64], n_keys: usize) -> Self {
        Self::at_level(rungs, n_keys, simd::level())
    }

    pub fn at_level(rungs: &[i64], n_keys: usize, level: Level) -> Self {
        let tree_is_quicker = rungs.len() < if simd::has_avx512(level) { 1 << MAX_TOP_LEVELS } else { 8 };
        let grid = (!tree_is_quicker && n_keys > 2 * rungs.len() + 4096).then(|| Grid::new(rungs));
        let grid = grid.filter(|grid| 2 * grid.crowded_rungs < rungs.len());
        let tree = grid.as_ref().is_none_or(|grid| grid.crowded_rungs > 0).then(|| Tree::new(rungs, level));
        Self { len: rungs.len(), grid, tree }
    }

    /// The slot of missing rows, which is the last.
    pub fn missing_slot(&self) -> usize {
        2 * self.len + 1
    }

    /// Writes the slot of each key.
    pub fn slots(&self, keys: &[i64], slots: &mut [u32]) {
        let slots = &mut slots[..keys.len()];
        if let Some(grid) = &self.grid {
            for (keys, slots) in keys.chunks(BLOCK).zip(slots.chunks_mut(BLOCK)) {
                grid.slots(keys, slots, self.tree.as_ref());
            }
        } else if let Some(tree) = &self.tree {
            tree.slots(keys, slots);
        }
        // The greatest possible key equals the padding without being a rung.
        let last = 2 * self.len as u32;
        vectorized!([last] slots.iter_mut().for_each(|slot| *slot = last.min(*slot)));
    }

    /// Writes and returns the slot of each row of a block.
    pub fn block_slots<'a>(&self, block: &KeyBlock, slots: &'a mut [u32]) -> &'a mut [u32] {
        let slots = &mut slots[..block.keys().len()];
        self.slots(block.keys(), slots);
        if let Some(present) = block.present() {
            let missing = self.missing_slot() as u32;
            vectorized!([missing] slots.iter_mut().zip(present).for_each(|(s, &flag)| *s = if flag == 0 { missing } else { *s }));
        }
        slots
    }
}
