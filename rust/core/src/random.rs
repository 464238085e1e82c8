//! Random draws, seeded for each replicate so that neither threads nor batching change them.

use rand_core::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;

pub(crate) struct Draws(Pcg64Mcg);

impl Draws {
    pub(crate) fn new(seed: u64, replicate: u64) -> Self {
        let stream = Pcg64Mcg::seed_from_u64(seed).next_u64();
        Self(Pcg64Mcg::seed_from_u64(stream.wrapping_add(replicate)))
    }

    /// Uniform on `0..bound`, with a bias below `bound / 2^64`.
    #[inline(always)]
    pub(crate) fn below(&mut self, bound: usize) -> usize {
        ((u128::from(self.0.next_u64()) * bound as u128) >> 64) as usize
    }
}
