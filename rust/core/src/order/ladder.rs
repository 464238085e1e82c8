//! Finding where many keys fall among a fixed set of sorted keys, at a cost that no distribution changes.

use fearless_simd::{Level, Simd, dispatch, i64x8, prelude::*};

use crate::column::KeyBlock;
use crate::simd::{self, vectorized};

/// The most binary levels worth searching in AVX-512 registers.
const MAX_TOP_LEVELS: u32 = 8;

/// Eight keys in one cache line: the greatest key under each of eight children.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(super) struct Node(pub(super) [i64; 8]);

/// A search tree over sorted, distinct keys, the *rungs*.
///
/// `n` rungs make `2n + 1` *slots*: slot `2i + 1` holds the keys equal to rung `i`, and slot `2i` those between rungs
/// `i - 1` and `i`. One more slot takes the missing rows. The search is binary at the top, where the tree fits in
/// registers, and eight-way below, where each step costs a cache line.
pub struct Ladder {
    len: usize,
    level: Level,
    /// The pivots of each binary level, from the root down, packed in nodes.
    top: Vec<Vec<Node>>,
    /// The nodes of each eight-way level, ending with the rungs themselves.
    lower: Vec<Vec<Node>>,
}

impl Ladder {
    pub fn new(rungs: &[i64]) -> Self {
        Self::at_level(rungs, simd::level())
    }

    pub fn at_level(rungs: &[i64], level: Level) -> Self {
        // The tree has room for at least one more rung, and the padding is greater than or equal to every key.
        let bits = usize::BITS - rungs.len().leading_zeros();
        let lower_levels = bits.saturating_sub(MAX_TOP_LEVELS).div_ceil(3);
        let nodes = |count: usize, rung_of: &dyn Fn(usize) -> usize| -> Vec<Node> {
            let entry = |index| rungs.get(rung_of(index)).copied().unwrap_or(i64::MAX);
            (0..count).map(|node| Node(std::array::from_fn(|lane| entry(node * 8 + lane)))).collect()
        };
        let top = (0..bits - 3 * lower_levels)
            .map(|depth| nodes((1usize << depth).div_ceil(8), &|i| ((2 * i + 1) << (bits - depth - 1)) - 1))
            .collect();
        let lower = (0..lower_levels)
            .rev()
            .map(|height| nodes((rungs.len() >> (3 * height + 3)) + 1, &|i| ((i + 1) << (3 * height)) - 1))
            .collect();
        Self { len: rungs.len(), level, top, lower }
    }

    /// The slot of missing rows, which is the last.
    pub fn missing_slot(&self) -> usize {
        2 * self.len + 1
    }

    /// Writes the slot of each key.
    pub fn slots(&self, keys: &[i64], slots: &mut [u32]) {
        let slots = &mut slots[..keys.len()];
        if self.lower.is_empty() {
            self.search_top::<true>(keys, slots);
        } else {
            self.search_top::<false>(keys, slots);
            dispatch!(self.level, simd => self.search_lower(simd, keys, slots));
        }
        // The greatest possible key equals the padding without being a rung.
        let last = 2 * self.len as u32;
        vectorized!(slots.iter_mut().for_each(|slot| *slot = last.min(*slot)));
    }

    /// Writes the number of rungs below each key. For this, rungs may repeat.
    pub fn rungs_below(&self, keys: &[i64], counts: &mut [u32]) {
        if self.lower.is_empty() {
            return self.search_top::<false>(keys, counts);
        }
        self.slots(keys, counts);
        vectorized!(counts.iter_mut().for_each(|slot| *slot /= 2));
    }

    /// Writes and returns the slot of each row of a block.
    pub fn block_slots<'a>(&self, block: &KeyBlock, slots: &'a mut [u32]) -> &'a mut [u32] {
        let slots = &mut slots[..block.keys().len()];
        self.slots(block.keys(), slots);
        if let Some(present) = block.present() {
            let missing = self.missing_slot() as u32;
            vectorized!(slots.iter_mut().zip(present).for_each(|(s, &flag)| *s = if flag == 0 { missing } else { *s }));
        }
        slots
    }

    /// Writes the index reached below the binary levels, or the slot if they are the `WHOLE` tree.
    fn search_top<const WHOLE: bool>(&self, keys: &[i64], out: &mut [u32]) {
        #[cfg(target_arch = "x86_64")]
        let done =
            self.level.as_avx512().map_or(0, |simd| super::ladder_avx512::search::<WHOLE>(simd, &self.top, keys, out));
        #[cfg(not(target_arch = "x86_64"))]
        let done = 0;
        // Several searches advance together, so that none waits for its own load.
        let (groups, rest) = keys[done..].as_chunks::<6>();
        let (out_groups, out_rest) = out[done..].as_chunks_mut::<6>();
        for (keys, out) in groups.iter().zip(out_groups) {
            *out = self.search_group::<WHOLE, 6>(keys);
        }
        for (&key, out) in rest.iter().zip(out_rest) {
            [*out] = self.search_group::<WHOLE, 1>(&[key]);
        }
    }

    #[inline(always)]
    fn search_group<const WHOLE: bool, const N: usize>(&self, keys: &[i64; N]) -> [u32; N] {
        let (mut index, mut equal) = ([0usize; N], [false; N]);
        for pivots in &self.top {
            for lane in 0..N {
                let pivot = pivots[index[lane] / 8].0[index[lane] % 8];
                index[lane] = 2 * index[lane] + usize::from(pivot < keys[lane]);
                equal[lane] |= pivot == keys[lane];
            }
        }
        std::array::from_fn(|lane| if WHOLE { 2 * index[lane] + usize::from(equal[lane]) } else { index[lane] } as u32)
    }

    /// One level at a time over all keys, so that their cache misses overlap.
    #[inline(always)]
    fn search_lower<S: Simd>(&self, simd: S, keys: &[i64], slots: &mut [u32]) {
        let Some((rungs, inner)) = self.lower.split_last() else { return };
        for nodes in inner {
            for (&key, index) in keys.iter().zip(&mut *slots) {
                let node: i64x8<S> = nodes[*index as usize].0.simd_into(simd);
                *index = *index * 8 + node.simd_lt(i64x8::splat(simd, key)).to_bitmask().count_ones();
            }
        }
        for (&key, index) in keys.iter().zip(slots) {
            let (node, key): (i64x8<S>, _) = (rungs[*index as usize].0.simd_into(simd), i64x8::splat(simd, key));
            let (below, equal) = (node.simd_lt(key).to_bitmask(), node.simd_eq(key).to_bitmask());
            *index = (*index * 8 + below.count_ones()) * 2 + u32::from(equal != 0);
        }
    }
}
