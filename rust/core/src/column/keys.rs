//! A block of order-preserving keys.

use super::BLOCK;
use crate::simd::vectorized;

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

    /// The key of each row, `None` where it is missing.
    #[inline(always)]
    pub fn iter(&self) -> impl Iterator<Item = Option<i64>> {
        self.keys().iter().zip(&self.present).map(|(&key, &present)| (self.complete || present != 0).then_some(key))
    }
}
