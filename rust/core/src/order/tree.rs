//! A search tree for the thresholds of a [`ThresholdSearch`](super::ThresholdSearch), at a cost that no distribution of
//! the keys changes.

use fearless_simd::{Level, Simd, dispatch, i64x8, prelude::*, u64x8};

use crate::simd::unrolled;

/// The most pivots, as a power of two, that are worth comparing each key with.
const FLAT_BITS: u32 = 4;
/// The most binary levels worth searching in AVX-512 registers.
#[cfg(target_arch = "x86_64")]
const PERMUTED_BITS: u32 = 8;

/// Eight keys in one cache line: the greatest key under each of eight children.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(super) struct Node(pub(super) [i64; 8]);

/// Searched for many keys at once at the top, and eight-way below, where each step costs a cache line.
pub(super) struct Tree {
    level: Level,
    /// The greatest threshold under each child of the top, in order.
    pivots: Vec<i64>,
    /// For AVX-512, the same pivots as binary levels from the root down.
    #[cfg(target_arch = "x86_64")]
    binary: Vec<Vec<Node>>,
    /// The nodes of each eight-way level, ending with the thresholds themselves.
    lower: Vec<Vec<Node>>,
}

impl Tree {
    pub(super) fn new(thresholds: &[i64], level: Level) -> Self {
        // The tree has room for at least one more threshold, and the padding is greater than or equal to every key.
        let bits = usize::BITS - thresholds.len().leading_zeros();
        #[cfg(target_arch = "x86_64")]
        let top_bits = level.as_avx512().map_or(FLAT_BITS, |_| PERMUTED_BITS);
        #[cfg(not(target_arch = "x86_64"))]
        let top_bits = FLAT_BITS;
        let lower_levels = bits.saturating_sub(top_bits).div_ceil(3);
        let nodes = |count: usize, threshold_of: &dyn Fn(usize) -> usize| -> Vec<Node> {
            let entry = |index| thresholds.get(threshold_of(index)).copied().unwrap_or(i64::MAX);
            crate::memory::collected((0..count).map(|node| Node(std::array::from_fn(|lane| entry(node * 8 + lane)))))
        };
        Self {
            level,
            pivots: thresholds.chunks_exact(1 << (3 * lower_levels)).map(|child| child[child.len() - 1]).collect(),
            #[cfg(target_arch = "x86_64")]
            binary: (0..level.as_avx512().map_or(0, |_| bits - 3 * lower_levels))
                .map(|depth| nodes((1usize << depth).div_ceil(8), &|i| ((2 * i + 1) << (bits - depth - 1)) - 1))
                .collect(),
            lower: (0..lower_levels)
                .rev()
                .map(|height| nodes((thresholds.len() >> (3 * height + 3)) + 1, &|i| ((i + 1) << (3 * height)) - 1))
                .collect(),
        }
    }

    /// Writes the interval of each key. The greatest possible key, which equals the padding, may get one beyond the
    /// last.
    pub(super) fn intervals(&self, keys: &[i64], intervals: &mut [u32]) {
        let intervals = &mut intervals[..keys.len()];
        if self.lower.is_empty() {
            return self.search_top::<true>(keys, intervals);
        }
        self.search_top::<false>(keys, intervals);
        dispatch!(self.level, simd => self.search_lower(simd, keys, intervals));
    }

    /// Writes the index reached below the top, or the interval if the top is the `WHOLE` tree.
    fn search_top<const WHOLE: bool>(&self, keys: &[i64], out: &mut [u32]) {
        #[cfg(target_arch = "x86_64")]
        let done =
            self.level.as_avx512().map_or(0, |simd| super::tree_avx512::search::<WHOLE>(simd, &self.binary, keys, out));
        #[cfg(not(target_arch = "x86_64"))]
        let done = 0;
        let ((groups, rest), (out_groups, out_rest)) = (keys[done..].as_chunks(), out[done..].as_chunks_mut());
        dispatch!(self.level, simd => {
            for (keys, out) in groups.iter().zip(out_groups) {
                *out = count_pivots::<_, WHOLE>(simd, &self.pivots, keys);
            }
            if !rest.is_empty() {
                let mut padded = [0; 16];
                padded[..rest.len()].copy_from_slice(rest);
                out_rest.copy_from_slice(&count_pivots::<_, WHOLE>(simd, &self.pivots, &padded)[..rest.len()]);
            }
        });
    }

    /// One level at a time over all keys, so that their cache misses overlap.
    #[inline(always)]
    fn search_lower<S: Simd>(&self, simd: S, keys: &[i64], intervals: &mut [u32]) {
        let Some((thresholds, inner)) = self.lower.split_last() else { return };
        let thresholds = thresholds.as_slice();
        for nodes in inner.iter().map(Vec::as_slice) {
            unrolled(
                keys,
                intervals,
                #[inline(always)]
                |key, index| {
                    let node: i64x8<S> = nodes[*index as usize].0.simd_into(simd);
                    *index = *index * 8 + node.simd_lt(i64x8::splat(simd, key)).to_bitmask().count_ones();
                },
            );
        }
        for (&key, index) in keys.iter().zip(intervals) {
            *index = *index * 16 + interval_among(simd, &thresholds[*index as usize].0, key);
        }
    }
}

/// For each key, the pivots below it. For a `SLOT`, those that are not above it are counted once more.
#[inline(always)]
fn count_pivots<S: Simd, const SLOT: bool>(simd: S, pivots: &[i64], keys: &[i64; 16]) -> [u32; 16] {
    let (zero, one) = (u64x8::splat(simd, 0), u64x8::splat(simd, 1));
    let halves = [i64x8::from_slice(simd, &keys[..8]), i64x8::from_slice(simd, &keys[8..])];
    let mut counts = [u64x8::splat(simd, if SLOT { pivots.len() as u64 } else { 0 }); 2];
    for &pivot in pivots {
        for half in 0..2 {
            counts[half] += halves[half].simd_gt(pivot).select(one, zero);
            if SLOT {
                counts[half] -= halves[half].simd_lt(pivot).select(one, zero);
            }
        }
    }
    counts[0].narrow(counts[1]).into()
}

/// The interval of `key` among the first eight of these sorted thresholds.
#[inline(always)]
pub(super) fn interval_among<S: Simd>(simd: S, thresholds: &[i64], key: i64) -> u32 {
    let (thresholds, key) = (i64x8::from_slice(simd, &thresholds[..8]), i64x8::splat(simd, key));
    8 + thresholds.simd_lt(key).to_bitmask().count_ones() - thresholds.simd_gt(key).to_bitmask().count_ones()
}
