//! Counting the keys of a row that has few distinct ones, as counts of molecules do, normalised or not.

use crate::scratch::reuse;
use crate::simd::unrolled;

const BITS: u32 = 11;
const CELLS: usize = 1 << BITS;
/// Most keys are the same, and would wait for each other at one counter.
const COUNTERS: usize = 4;

/// A small hash table. Only the distinct keys are sorted.
pub(super) struct Tally {
    keys: [i64; CELLS],
    counts: Box<[[u32; COUNTERS]; CELLS]>,
    codes: [u32; CELLS],
    /// The key of an empty cell.
    vacant: i64,
    distinct: Vec<(i64, u16)>,
    cell_of_key: Vec<u16>,
}

#[inline(always)]
fn home(key: i64) -> usize {
    ((key as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (64 - BITS)) as usize
}

impl Tally {
    pub(super) fn new() -> Self {
        let (keys, counts, codes) = ([0; CELLS], bytemuck::zeroed_box(), [0; CELLS]);
        Self { keys, counts, codes, vacant: 0, distinct: Vec::new(), cell_of_key: Vec::new() }
    }

    /// Counts the keys, none of which is `absent`, or gives up as soon as too many are distinct.
    pub(super) fn count(&mut self, keys: &[i64], absent: i64) -> bool {
        if std::mem::replace(&mut self.vacant, absent) != absent {
            self.keys.fill(absent);
        }
        for (_, cell) in self.distinct.drain(..) {
            (self.keys[usize::from(cell)], self.counts[usize::from(cell)]) = (absent, [0; COUNTERS]);
        }
        let mut cells = std::mem::take(&mut self.cell_of_key);
        let (groups, rest) = keys.as_chunks::<COUNTERS>();
        let (group_cells, rest_cells) = reuse(&mut cells, keys.len()).as_chunks_mut::<COUNTERS>();
        let mut few = true;
        for (group, (keys, cells)) in groups.iter().zip(group_cells).enumerate() {
            for counter in 0..COUNTERS {
                cells[counter] = self.add(keys[counter], counter);
            }
            if self.distinct.len() > 40 && self.distinct.len() > (40 + group / 2).min(CELLS / 4) {
                few = false;
                break;
            }
        }
        rest.iter().zip(rest_cells).for_each(|(&key, cell)| *cell = self.add(key, 0));
        self.cell_of_key = cells;
        few
    }

    #[inline(always)]
    fn add(&mut self, key: i64, counter: usize) -> u16 {
        let cell = if self.keys[home(key)] == key { home(key) } else { self.find_or_insert(key) % CELLS };
        self.counts[cell][counter] += 1;
        cell as u16
    }

    #[cold]
    fn find_or_insert(&mut self, key: i64) -> usize {
        let mut cell = home(key);
        while self.keys[cell] != key && self.keys[cell] != self.vacant {
            cell = (cell + 1) % CELLS;
        }
        if std::mem::replace(&mut self.keys[cell], key) != key {
            self.distinct.push((key, cell as u16));
        }
        cell
    }

    /// After `count`, writes `code(greater keys, equal keys)` for each key.
    pub(super) fn encode(&mut self, out: &mut [u32], mut code: impl FnMut(u32, u32) -> u32) {
        self.distinct.sort_unstable_by_key(|&(key, _)| key);
        let mut greater = 0;
        for &(_, cell) in self.distinct.iter().rev() {
            let count = self.counts[usize::from(cell)].iter().sum();
            self.codes[usize::from(cell)] = code(greater, count);
            greater += count;
        }
        unrolled(&self.cell_of_key[..out.len()], out, |cell, out| *out = self.codes[usize::from(cell) % CELLS]);
    }
}
