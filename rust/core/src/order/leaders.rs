//! Finding equal values in cache, without probing and without a branch that could be mispredicted.

use crate::scratch::reuse;
use crate::simd::vectorized;

/// Every value writes its index into the table cell that it hashes to, and the first writer of a cell keeps it. A
/// value that finds an equal one there has found its leader. The few that find another try again with a new hash.
#[derive(Default)]
pub(crate) struct Leaders {
    table: Vec<u32>,
    cells: Vec<u32>,
    leaders: Vec<u32>,
    pending: Vec<u32>,
}

impl Leaders {
    /// For each value, the index of the first that agrees with it in the bits of `mask`.
    pub(crate) fn find(&mut self, values: &[i64], mask: i64) -> &[u32] {
        let (leaders, pending) = (reuse(&mut self.leaders, values.len()), reuse(&mut self.pending, values.len()));
        pending.iter_mut().zip(0..).for_each(|(pending, index)| *pending = index);
        let (mut count, mut multiplier) = (values.len(), 0x9e37_79b9_7f4a_7c15_u64);
        while count > 0 {
            let bits = (3 * count).next_power_of_two().trailing_zeros().min(31);
            // The table is never cleared, since only cells written in this round are read.
            let (table, cells) = (reuse(&mut self.table, 1 << bits), reuse(&mut self.cells, count));
            let cell_of = |value: i64| {
                let value = (value & mask) as u64;
                ((value ^ value >> 32).wrapping_mul(multiplier) >> (64 - bits)) as u32
            };
            if count == values.len() {
                vectorized!(cells.iter_mut().zip(values).for_each(|(cell, &value)| *cell = cell_of(value)));
            } else {
                cells.iter_mut().zip(&*pending).for_each(|(cell, &index)| *cell = cell_of(values[index as usize]));
            }
            cells.iter().zip(&pending[..count]).rev().for_each(|(&cell, &index)| table[cell as usize] = index);
            count = 0;
            for (at, &cell) in cells.iter().enumerate() {
                let (index, leader) = (pending[at], table[cell as usize]);
                leaders[index as usize] = leader;
                pending[count] = index;
                count += usize::from((values[leader as usize] ^ values[index as usize]) & mask != 0);
            }
            multiplier = multiplier.wrapping_mul(0xd134_2543_de82_ef95);
        }
        leaders
    }
}
