//! The binary levels of a [`Tree`](super::tree::Tree), searched with permutes in place of loads.

use std::arch::x86_64::{
    __m512i, _mm512_add_epi64, _mm512_cmpeq_epi64_mask, _mm512_cmplt_epi64_mask, _mm512_cvtepi64_epi32,
    _mm512_mask_add_epi64, _mm512_mask_blend_epi64, _mm512_permutex2var_epi64, _mm512_permutexvar_epi64,
    _mm512_set1_epi64, _mm512_setzero_si512, _mm512_test_epi64_mask,
};

use bytemuck::cast;
use fearless_simd::kernel;

use super::tree::Node;

/// Vectors searched together, to hide the latency of each level.
const WAYS: usize = 4;

kernel!(
    /// The entries of `pivots`, which has `NODES` nodes, at each lane's `index`.
    #[inline(always)]
    fn look_up<const NODES: usize>(_simd: Avx512, pivots: &[Node], index: __m512i) -> __m512i {
        let pivots = &pivots[..NODES];
        if NODES == 1 {
            return _mm512_permutexvar_epi64(index, cast(pivots[0].0));
        }
        // Each permute picks among 16 entries, and the higher bits of the index then choose among the picks.
        let mut picks = [_mm512_setzero_si512(); NODES];
        let (mut count, mut bit) = (NODES / 2, 16);
        for pair in 0..count {
            picks[pair] = _mm512_permutex2var_epi64(cast(pivots[2 * pair].0), index, cast(pivots[2 * pair + 1].0));
        }
        while count > 1 {
            let upper = _mm512_test_epi64_mask(index, _mm512_set1_epi64(bit));
            (count, bit) = (count / 2, bit * 2);
            for pair in 0..count {
                picks[pair] = _mm512_mask_blend_epi64(upper, picks[2 * pair], picks[2 * pair + 1]);
            }
        }
        picks[0]
    }
);

struct Search {
    keys: [__m512i; WAYS],
    index: [__m512i; WAYS],
    /// The least pivot so far that is not below the key.
    ceiling: [__m512i; WAYS],
    one: __m512i,
}

kernel!(
    #[inline(always)]
    fn descend<const NODES: usize>(simd: Avx512, pivots: &[Node], search: &mut Search) {
        for way in 0..WAYS {
            let pivot = look_up::<NODES>(simd, pivots, search.index[way]);
            let below = _mm512_cmplt_epi64_mask(pivot, search.keys[way]);
            let doubled = _mm512_add_epi64(search.index[way], search.index[way]);
            search.index[way] = _mm512_mask_add_epi64(doubled, below, doubled, search.one);
            search.ceiling[way] = _mm512_mask_blend_epi64(below, pivot, search.ceiling[way]);
        }
    }
);

kernel!(
    /// As `Tree::search_top` for whole groups of keys. Returns how many it did.
    pub(super) fn search<const WHOLE: bool>(simd: Avx512, top: &[Vec<Node>], keys: &[i64], out: &mut [u32]) -> usize {
        // Hidden from the compiler, which would turn each masked addition of a known 1 into three instructions.
        let one = std::hint::black_box(_mm512_set1_epi64(1));
        let groups = keys.as_chunks::<8>().0.as_chunks::<WAYS>().0;
        for (keys, out) in groups.iter().zip(out.as_chunks_mut::<8>().0.as_chunks_mut::<WAYS>().0) {
            let (index, ceiling) = ([_mm512_setzero_si512(); WAYS], [_mm512_set1_epi64(i64::MAX); WAYS]);
            let mut search = Search { keys: cast(*keys), index, ceiling, one };
            macro_rules! levels {
                ($($depth:literal: $nodes:literal),*) => {$(
                    if let Some(pivots) = top.get($depth) {
                        descend::<$nodes>(simd, pivots, &mut search);
                    }
                )*};
            }
            levels!(0: 1, 1: 1, 2: 1, 3: 1, 4: 2, 5: 4, 6: 8, 7: 16);
            for (way, out) in out.iter_mut().enumerate() {
                let mut index = search.index[way];
                if WHOLE {
                    let equal = _mm512_cmpeq_epi64_mask(search.ceiling[way], search.keys[way]);
                    index = _mm512_add_epi64(index, index);
                    index = _mm512_mask_add_epi64(index, equal, index, one);
                }
                *out = cast(_mm512_cvtepi64_epi32(index));
            }
        }
        groups.len() * WAYS * 8
    }
);
