//! A search tree for the rungs of a [`Ladder`](super::Ladder), at a cost that no distribution of the keys changes.

use fearless_simd::{Level, Simd, dispatch, i64x8, prelude::*};

/// The most binary levels worth searching in AVX-512 registers.
const MAX_TOP_LEVELS: u32 = 8;

/// Eight keys in one cache line: the greatest key under each of eight children.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(super) struct Node(pub(super) [i64; 8]);

/// Binary at the top, where the tree fits in registers, and eight-way below, where each step costs a cache line.
pub(super) struct Tree {
    level: Level,
    /// The pivots of each binary level, from the root down, packed in nodes.
    top: Vec<Vec<Node>>,
    /// The nodes of each eight-way level, ending with the rungs themselves.
    lower: Vec<Vec<Node>>,
}

impl Tree {
    pub(super) fn new(rungs: &[i64], level: Level) -> Self {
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
        Self { level, top, lower }
    }

    /// Writes the slot of each key. The greatest possible key, which equals the padding, may get one beyond the last.
    pub(super) fn slots(&self, keys: &[i64], slots: &mut [u32]) {
        if self.lower.is_empty() {
            return self.search_top::<true>(keys, slots);
        }
        self.search_top::<false>(keys, slots);
        dispatch!(self.level, simd => self.search_lower(simd, keys, slots));
    }

    /// Writes the index reached below the binary levels, or the slot if they are the `WHOLE` tree.
    fn search_top<const WHOLE: bool>(&self, keys: &[i64], out: &mut [u32]) {
        #[cfg(target_arch = "x86_64")]
        let done =
            self.level.as_avx512().map_or(0, |simd| super::tree_avx512::search::<WHOLE>(simd, &self.top, keys, out));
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
        let rungs = rungs.as_slice();
        for nodes in inner.iter().map(Vec::as_slice) {
            for (&key, index) in keys.iter().zip(&mut *slots) {
                let node: i64x8<S> = nodes[*index as usize].0.simd_into(simd);
                *index = *index * 8 + node.simd_lt(i64x8::splat(simd, key)).to_bitmask().count_ones();
            }
        }
        for (&key, index) in keys.iter().zip(slots) {
            *index = *index * 16 + slot_among(simd, &rungs[*index as usize].0, key);
        }
    }
}

/// The slot of `key` among the first eight of these sorted rungs.
#[inline(always)]
pub(super) fn slot_among<S: Simd>(simd: S, rungs: &[i64], key: i64) -> u32 {
    let (rungs, key) = (i64x8::from_slice(simd, &rungs[..8]), i64x8::splat(simd, key));
    rungs.simd_lt(key).to_bitmask().count_ones() + rungs.simd_le(key).to_bitmask().count_ones()
}
