//! Counting the keys of a row that has few distinct ones, as counts of molecules do, normalised or not.

use crate::scratch::reuse;
use crate::simd::unrolled;

const BITS: u32 = 11;
const CELLS: usize = 1 << BITS;

/// A small hash table. Only the distinct keys are sorted.
pub(super) struct Tally {
    /// Relative to the key of zero, so that 0 marks an empty cell.
    keys: [i64; CELLS],
    counts: [u32; CELLS],
    weights: [f32; CELLS],
    distinct: Vec<(i64, u16)>,
    cell_of_key: Vec<u16>,
}

impl Tally {
    pub(super) fn new() -> Self {
        let (keys, counts, weights) = ([0; CELLS], [0; CELLS], [0.0; CELLS]);
        Self { keys, counts, weights, distinct: Vec::new(), cell_of_key: Vec::new() }
    }

    /// Counts the keys, none of which is `zero`, or gives up as soon as too many are distinct.
    pub(super) fn count(&mut self, keys: &[i64], zero: i64) -> bool {
        for (_, cell) in self.distinct.drain(..) {
            (self.keys[usize::from(cell)], self.counts[usize::from(cell)]) = (0, 0);
        }
        for (seen, (&key, place)) in keys.iter().zip(reuse(&mut self.cell_of_key, keys.len())).enumerate() {
            let key = key ^ zero;
            let mut cell = ((key as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (64 - BITS)) as usize;
            while self.keys[cell] != key {
                if self.keys[cell] != 0 {
                    cell = (cell + 1) % CELLS;
                } else if self.distinct.len() > (40 + seen / 6).min(CELLS / 4) {
                    return false;
                } else {
                    self.keys[cell] = key;
                    self.distinct.push((key ^ zero, cell as u16));
                }
            }
            self.counts[cell] += 1;
            *place = cell as u16;
        }
        true
    }

    /// After `count`, writes `weight(greater keys, equal keys)` for each key.
    pub(super) fn weigh(&mut self, out: &mut [f32], weight: impl Fn(u32, u32) -> f32) {
        self.distinct.sort_unstable_by_key(|&(key, _)| key);
        let mut greater = 0;
        for &(_, cell) in self.distinct.iter().rev() {
            let count = self.counts[usize::from(cell)];
            self.weights[usize::from(cell)] = weight(greater, count);
            greater += count;
        }
        unrolled(&self.cell_of_key[..out.len()], out, |cell, out| *out = self.weights[usize::from(cell) % CELLS]);
    }
}
