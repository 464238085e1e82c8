//! A block of order-preserving keys.

use fearless_simd::{prelude::*, u8x64};

use super::BLOCK;
use crate::simd::{keep, vectorized};

/// A bit for each row of a block.
pub type RowBits = [u64; BLOCK / 64];

/// The rows of at most a block whose flag is `wanted`.
#[inline]
pub fn rows_with(flags: &[u8], wanted: u8) -> RowBits {
    let ((groups, rest), mut bits) = (flags.as_chunks::<64>(), RowBits::default());
    vectorized!(simd => for (bits, &group) in bits.iter_mut().zip(groups) {
        *bits = u8x64::simd_from(simd, group).simd_eq(wanted).to_bitmask();
    });
    for (bit, &flag) in rest.iter().enumerate() {
        bits[groups.len()] |= u64::from(flag == wanted) << bit;
    }
    bits
}

/// A block of keys, and which of them stand for a value.
#[repr(C, align(64))]
pub struct KeyBlock {
    pub(super) keys: [i64; BLOCK],
    pub(super) present: [u8; BLOCK],
    pub(super) len: usize,
    pub(super) complete: bool,
}

impl Default for KeyBlock {
    fn default() -> Self {
        Self { keys: [0; BLOCK], present: [0; BLOCK], len: 0, complete: true }
    }
}

impl KeyBlock {
    /// One key a row. Those of missing rows mean nothing.
    #[inline(always)]
    pub fn keys(&self) -> &[i64] {
        &self.keys[..self.len]
    }

    /// One flag a row, or `None` if no row is missing.
    #[inline(always)]
    pub fn present(&self) -> Option<&[u8]> {
        (!self.complete).then(|| &self.present[..self.len])
    }

    /// Overwrites the entries of the missing rows with `mark`.
    pub fn mark_missing(&self, entries: &mut [u32], mark: u32) {
        let Some(present) = self.present() else { return };
        vectorized!([mark] {
            for (entry, &flag) in entries.iter_mut().zip(present) {
                *entry = if flag == 0 { mark } else { *entry };
            }
        });
    }

    /// Gives the missing rows this key, and returns how many there are. They stay missing.
    pub fn fill_missing(&mut self, stand_in: i64) -> usize {
        if self.complete {
            return 0;
        }
        let (keys, present) = (&mut self.keys[..self.len], &self.present[..self.len]);
        vectorized!([stand_in] {
            keys.iter_mut().zip(present).for_each(|(key, &flag)| *key = if flag == 0 { stand_in } else { *key });
            present.iter().map(|&flag| u16::from(flag == 0)).sum::<u16>().into()
        })
    }

    /// Drops the missing rows and returns the keys of the rest.
    #[inline(always)]
    pub fn compact(&mut self) -> &[i64] {
        if !self.complete {
            let mut kept = 0;
            for row in 0..self.len {
                self.keys[kept % BLOCK] = self.keys[row];
                kept += usize::from(self.present[row]);
            }
            (self.len, self.complete) = (kept, true);
        }
        self.keys()
    }

    /// Copies to the front of `out` the keys of those of the chosen rows that have one. Returns how many.
    pub fn keep(&self, chosen: RowBits, out: &mut [i64]) -> usize {
        let present = self.present().map_or([u64::MAX; _], |flags| rows_with(flags, 1));
        let bytes: [_; BLOCK / 64] = std::array::from_fn(|word| (chosen[word] & present[word]).to_le_bytes());
        vectorized!(simd => keep(simd, self.keys(), out, #[inline(always)] |at, _| bytes.as_flattened()[at % BLOCK / 8]))
    }

    /// The key of each row, `None` where it is missing.
    #[inline(always)]
    pub fn iter(&self) -> impl Iterator<Item = Option<i64>> {
        self.keys().iter().zip(&self.present).map(|(&key, &present)| (self.complete || present != 0).then_some(key))
    }
}
