//! Finding equal values in cache, without probing and with few branches that could be mispredicted.

use crate::scratch::reuse;
use crate::simd::{for_each_flagged, unrolled, vectorized};

/// Every value writes its index into the table cell that it hashes to, and the first writer of a cell keeps it. A
/// value that finds an equal one there has found its leader. The few that find another try again with a new hash.
#[derive(Default)]
pub(crate) struct Leaders {
    table: Vec<u32>,
    unsure: Vec<u8>,
    leaders: Vec<u32>,
    pending: Vec<u32>,
}

impl Leaders {
    /// For each value, the index of the first that agrees with it in the bits of `mask`.
    pub(crate) fn find(&mut self, values: &[i64], mask: i64) -> &[u32] {
        let (leaders, unsure) = (reuse(&mut self.leaders, values.len()), reuse(&mut self.unsure, values.len()));
        let mut multiplier = 0x9e37_79b9_7f4a_7c15;
        first_writers(values, mask, multiplier, &mut self.table, leaders);
        let pending = &mut self.pending;
        pending.clear();
        vectorized!(simd => {
            unsure.iter_mut().zip(&*leaders).zip(0..u32::MAX).for_each(|((flag, &leader), index)| *flag = u8::from(leader != index));
            for_each_flagged(simd, unsure, 1, #[inline(always)] |index| pending.push(index as u32));
        });
        let (mut again, mut found) = (Vec::new(), Vec::new());
        loop {
            let mut kept = 0;
            for at in 0..pending.len() {
                let index = pending[at];
                pending[kept] = index;
                kept += usize::from((values[leaders[index as usize] as usize] ^ values[index as usize]) & mask != 0);
            }
            pending.truncate(kept);
            if kept == 0 {
                return leaders;
            }
            multiplier = multiplier.wrapping_mul(0xd134_2543_de82_ef95);
            again.clear();
            again.extend(pending.iter().map(|&index| values[index as usize]));
            first_writers(&again, mask, multiplier, &mut self.table, reuse(&mut found, kept));
            pending.iter().zip(&found).for_each(|(&index, &first)| leaders[index as usize] = pending[first as usize]);
        }
    }
}

/// Writes, for each value, the index of the first that hashes to the same cell.
#[inline(never)]
fn first_writers(values: &[i64], mask: i64, multiplier: u64, table: &mut Vec<u32>, out: &mut [u32]) {
    let bits = (4 * values.len().max(1)).next_power_of_two().trailing_zeros().min(31);
    // The table is never cleared, since only cells written here are read.
    let table = reuse(table, 1 << bits);
    vectorized!([mask, multiplier, bits] {
        for (cell, &value) in out.iter_mut().zip(values) {
            let value = (value & mask) as u64;
            *cell = ((value ^ value >> 32).wrapping_mul(multiplier) >> (64 - bits)) as u32;
        }
    });
    let (rest, groups) = out.as_rchunks::<8>();
    for (group, cells) in groups.iter().enumerate().rev() {
        for lane in (0..8).rev() {
            table[cells[lane] as usize] = (rest.len() + 8 * group + lane) as u32;
        }
    }
    rest.iter().enumerate().rev().for_each(|(index, &cell)| table[cell as usize] = index as u32);
    unrolled(values, out, |_, cell| *cell = table[*cell as usize]);
}
