//! Random draws, seeded for each replicate so that neither threads nor batching change them.
//!
//! The generator is `SplitMix64` (Steele, Lea and Flood 2014). Its n-th number needs none of the earlier ones, so SIMD
//! can make many at once, which the library generators do not allow.

/// The state from which one replicate's numbers follow.
#[inline(always)]
pub(crate) fn stream(seed: u64, replicate: u64) -> u64 {
    nth_draw(nth_draw(seed, 0), replicate)
}

#[inline(always)]
pub(crate) fn nth_draw(stream: u64, n: u64) -> u64 {
    let state = stream.wrapping_add((n + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15));
    let state = (state ^ state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let state = (state ^ state >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    state ^ state >> 31
}

pub(crate) struct Draws {
    stream: u64,
    drawn: u64,
}

impl Draws {
    pub(crate) fn new(seed: u64, replicate: u64) -> Self {
        Self { stream: stream(seed, replicate), drawn: 0 }
    }

    /// Uniform on `0..bound`, with a bias below `bound / 2^64`.
    #[inline(always)]
    pub(crate) fn below(&mut self, bound: usize) -> usize {
        self.drawn += 1;
        ((u128::from(nth_draw(self.stream, self.drawn - 1)) * bound as u128) >> 64) as usize
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn matches_the_published_sequence() {
        assert_eq!([0, 1].map(|n| super::nth_draw(0, n)), [0xe220_a839_7b1d_cdaf, 0x6e78_9e6a_a1b9_65f4]);
    }
}
