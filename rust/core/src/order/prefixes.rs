//! Searching up to a thousand thresholds in AVX-512 registers, by the top 32 bits of their offsets.
//!
//! Half the width means twice the keys in a vector and twice the pivots in a permute. A key whose prefix is also a
//! threshold's is flagged, for the [`ThresholdSearch`](super::ThresholdSearch) to settle on all 64 bits.

use std::arch::x86_64::{
    __m512i, _mm512_add_epi32, _mm512_cmpeq_epi32_mask, _mm512_cmplt_epu32_mask, _mm512_mask_add_epi32,
    _mm512_mask_blend_epi32, _mm512_permutex2var_epi32, _mm512_set1_epi32, _mm512_setzero_si512,
    _mm512_test_epi32_mask,
};

use bytemuck::cast;
use fearless_simd::{Avx512, Level, kernel};

use super::cells::Span;
use crate::column::BLOCK;

const MAX_LEVELS: u32 = 10;
/// Vectors searched together, to hide the latency of each level.
const WAYS: usize = 4;

/// The 32 entries that one permute picks among.
type Pair = [__m512i; 2];

pub(super) struct Prefixes {
    simd: Avx512,
    span: Span,
    /// The pivots of each binary level, from the root down.
    levels: Vec<Vec<Pair>>,
}

impl Prefixes {
    /// `None` if there are no thresholds or too many, or if the processor lacks the instructions.
    pub(super) fn new(thresholds: &[i64], level: Level) -> Option<Self> {
        let bits = usize::BITS - thresholds.len().leading_zeros();
        let simd = level.as_avx512().filter(|_| (1..=MAX_LEVELS).contains(&bits))?;
        // With a margin, the keys beyond either end do not share the prefix of the threshold there.
        let (low, high) = (thresholds[0], thresholds[thresholds.len() - 1]);
        let margin = (high.abs_diff(low) >> 20) as i64 + 1;
        let span = Span::new(low.saturating_sub(margin), high.saturating_add(margin));
        let level_at = |depth: u32| -> Vec<Pair> {
            let pivot = |at: usize| {
                thresholds
                    .get(((2 * at + 1) << (bits - depth - 1)) - 1)
                    .map_or(u32::MAX, |&threshold| span.prefix(threshold))
            };
            let pair = |pair: usize| cast(std::array::from_fn::<u32, 32, _>(|lane| pivot(32 * pair + lane)));
            (0..(1usize << depth).div_ceil(32)).map(pair).collect()
        };
        Some(Self { simd, span, levels: (0..bits).map(level_at).collect() })
    }

    pub(super) fn span(&self) -> Span {
        self.span
    }

    /// For at most a block of keys: twice the number of thresholds with a smaller prefix, plus 1 if the next has the
    /// key's.
    pub(super) fn entries(&self, keys: &[i64], entries: &mut [u32]) {
        if let Ok(whole) = <&mut [u32; BLOCK]>::try_from(&mut *entries) {
            return search(self.simd, self, keys, whole);
        }
        let mut padded = [0; BLOCK];
        search(self.simd, self, keys, &mut padded);
        entries.copy_from_slice(&padded[..keys.len()]);
    }
}

kernel!(
    /// The entries of `pivots`, which has `PAIRS` pairs, at each lane's `index`.
    #[inline(always)]
    fn look_up<const PAIRS: usize>(_simd: Avx512, pivots: &[Pair], index: __m512i) -> __m512i {
        // Each permute picks among 32 entries, and the higher bits of the index then choose among the picks.
        let mut picks = [_mm512_setzero_si512(); PAIRS];
        for (pick, [low, high]) in picks.iter_mut().zip(&pivots[..PAIRS]) {
            *pick = _mm512_permutex2var_epi32(*low, index, *high);
        }
        for round in 0..PAIRS.trailing_zeros() {
            let upper = _mm512_test_epi32_mask(index, _mm512_set1_epi32(32 << round));
            for at in 0..PAIRS >> (round + 1) {
                picks[at] = _mm512_mask_blend_epi32(upper, picks[2 * at], picks[2 * at + 1]);
            }
        }
        picks[0]
    }
);

kernel!(
    fn search(simd: Avx512, tree: &Prefixes, keys: &[i64], entries: &mut [u32; BLOCK]) {
        let span = tree.span;
        entries.iter_mut().zip(keys).for_each(|(prefix, &key)| *prefix = span.prefix(key));
        // Hidden from the compiler, which would turn each masked addition of a known 1 into three instructions.
        let one = std::hint::black_box(_mm512_set1_epi32(1));
        for group in entries.as_chunks_mut::<{ 16 * WAYS }>().0.iter_mut().take(keys.len().div_ceil(16 * WAYS)) {
            let prefixes: [__m512i; WAYS] = cast(*group);
            // `ceiling` is the least pivot so far that is not below the prefix.
            let (mut index, mut ceiling) = ([_mm512_setzero_si512(); WAYS], [_mm512_set1_epi32(-1); WAYS]);
            macro_rules! descend {
                ($($depth:literal: $pairs:literal),*) => {$(
                    if let Some(pivots) = tree.levels.get($depth) {
                        for way in 0..WAYS {
                            let pivot = look_up::<$pairs>(simd, pivots, index[way]);
                            let (below, doubled) = (_mm512_cmplt_epu32_mask(pivot, prefixes[way]), _mm512_add_epi32(index[way], index[way]));
                            index[way] = _mm512_mask_add_epi32(doubled, below, doubled, one);
                            ceiling[way] = _mm512_mask_blend_epi32(below, pivot, ceiling[way]);
                        }
                    }
                )*};
            }
            descend!(0: 1, 1: 1, 2: 1, 3: 1, 4: 1, 5: 1, 6: 2, 7: 4, 8: 8, 9: 16);
            for way in 0..WAYS {
                let (shared, doubled) =
                    (_mm512_cmpeq_epi32_mask(ceiling[way], prefixes[way]), _mm512_add_epi32(index[way], index[way]));
                index[way] = _mm512_mask_add_epi32(doubled, shared, doubled, one);
            }
            *group = cast(index);
        }
    }
);
