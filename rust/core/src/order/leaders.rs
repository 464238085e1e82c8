//! Finding equal values in cache, without probing and with few branches that could be mispredicted.

use crate::scratch::reuse;
use crate::simd::{for_each_flagged, vectorized};

/// Every value writes its index into the table cell that it hashes to, and the first writer of a cell keeps it. A
/// value that finds an equal one there has found its leader. The few that find another try again with a new hash.
#[derive(Default)]
pub(crate) struct Leaders {
    table: Vec<u32>,
    unsure: Vec<u8>,
    found: Vec<u32>,
    pending: Vec<u32>,
}

impl Leaders {
    /// For each value, the index of the first that agrees with it in the bits of `mask`. Empty if all differ.
    pub(crate) fn find(&mut self, values: &[i64], mask: i64) -> &[u32] {
        let (leaders, unsure) = (reuse(&mut self.found, values.len()), reuse(&mut self.unsure, values.len()));
        let mut multiplier = 0x9e37_79b9_7f4a_7c15;
        first_writers(values, mask, multiplier, &mut self.table, leaders);
        let pending = &mut self.pending;
        pending.clear();
        vectorized!(simd => {
            unsure.iter_mut().zip(&*leaders).zip(0..u32::MAX).for_each(|((flag, &leader), index)| *flag = u8::from(leader != index));
            for_each_flagged(simd, unsure, 1, #[inline(always)] |index| pending.push(index as u32));
        });
        let (mut again, mut found, mut any_equal) = (Vec::new(), Vec::new(), false);
        loop {
            let mut kept = 0;
            for at in 0..pending.len() {
                let (index, leader) = (pending[at], leaders[pending[at] as usize]);
                let differs = (values[leader as usize] ^ values[index as usize]) & mask != 0;
                any_equal |= !differs & (leader != index);
                pending[kept] = index;
                kept += usize::from(differs);
            }
            pending.truncate(kept);
            if kept == 0 {
                return if any_equal { leaders } else { &[] };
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
    let narrow = u16::try_from(values.len()).is_ok();
    let table = reuse(table, 1 << (bits - u32::from(narrow)));
    vectorized!([mask, multiplier, bits] {
        for (cell, &value) in out.iter_mut().zip(values) {
            let value = (value & mask) as u64;
            *cell = ((value ^ value >> 32).wrapping_mul(multiplier) >> (64 - bits)) as u32;
        }
    });
    // Indices of half the width keep more of the table in cache.
    if narrow {
        write_then_read(bytemuck::cast_slice_mut(table), out, |index| index as u16);
    } else {
        write_then_read(table, out, |index| index as u32);
    }
}

#[inline(always)]
fn write_then_read<T: Copy + Into<u32>>(table: &mut [T], cells: &mut [u32], entry: impl Fn(usize) -> T) {
    let (rest, groups) = cells.as_rchunks_mut::<8>();
    for (group, cells) in groups.iter().enumerate().rev() {
        for lane in (0..8).rev() {
            table[cells[lane] as usize] = entry(rest.len() + 8 * group + lane);
        }
    }
    for (index, &cell) in rest.iter().enumerate().rev() {
        table[cell as usize] = entry(index);
    }
    for cells in groups {
        *cells = cells.map(|cell| table[cell as usize].into());
    }
    for cell in rest {
        *cell = table[*cell as usize].into();
    }
}
