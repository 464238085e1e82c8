//! Finding equal values in cache, with one visit to a table for each value and few branches to mispredict.

use std::hash::BuildHasher;

use crate::memory::Grow;
use crate::scratch::reuse;
use crate::simd::{for_each_flagged, unrolled, vectorized};

/// Each value swaps its number into the table cell that it hashes to, and so learns of the last value there before it.
/// Most find none. Only the others are compared, back along that chain.
#[derive(Default)]
pub(crate) struct Leaders {
    table: Vec<u32>,
    /// For each value, 1 + the index of the last before it in its cell, or 0.
    previous: Vec<u32>,
    shares_cell: Vec<u8>,
    sharing: Vec<u32>,
    found: Vec<u32>,
}

impl Leaders {
    /// For each value, the index of the first that agrees with it in the bits of `mask`. Empty if all differ.
    pub(crate) fn find(&mut self, values: &[i64], mask: i64) -> &[u32] {
        let Self { table, previous, shares_cell, sharing, found } = self;
        let (previous, shares_cell) = (reuse(previous, values.len()), reuse(shares_cell, values.len()));
        link_by_cell(values, mask, table, previous);
        sharing.clear();
        vectorized!(simd => {
            shares_cell.iter_mut().zip(&*previous).for_each(|(flag, &previous)| *flag = u8::from(previous != 0));
            for_each_flagged(simd, shares_cell, 1, #[inline(always)] |index| sharing.add(index as u32));
        });
        found.clear();
        for index in sharing.iter().map(|&index| index as usize) {
            let mut link = previous[index] as usize;
            while link != 0 && (values[link - 1] ^ values[index]) & mask != 0 {
                link = previous[link - 1] as usize;
            }
            if link != 0 {
                if found.is_empty() {
                    found.add_all(0..values.len() as u32);
                }
                found[index] = found[link - 1];
            }
        }
        found
    }
}

/// Runs `job` on what [`Leaders::find`] gives for whole values.
pub(crate) fn with_leaders<T>(values: &[i64], job: impl FnOnce(&[u32]) -> T) -> T {
    // Thousands of short columns would each fault in a fresh table, so the thread keeps one, unless that is large.
    thread_local!(static KEPT: std::cell::RefCell<Leaders> = std::cell::RefCell::default());
    if values.len() > 1 << 17 {
        return job(Leaders::default().find(values, -1));
    }
    KEPT.with_borrow_mut(|leaders| job(leaders.find(values, -1)))
}

pub fn all_differ(values: &[i64]) -> bool {
    with_leaders(values, <[u32]>::is_empty)
}

#[inline(never)]
fn link_by_cell(values: &[i64], mask: i64, table: &mut Vec<u32>, previous: &mut [u32]) {
    // Random multipliers keep any input from making long chains. The answer does not depend on them.
    let random = foldhash::fast::RandomState::default().hash_one(values.len()) | 0x8000_0001_8000_0001;
    let bits = (4 * values.len().max(1)).next_power_of_two().trailing_zeros().min(31);
    vectorized!([mask, random, bits] {
        // Only the widest vectors can multiply more than 32 bits by 32.
        let times = |a: u64, b: u64| u64::from(a as u32) * u64::from(b as u32);
        for (cell, &value) in previous.iter_mut().zip(values) {
            let value = (value & mask) as u64;
            let mixed = times(value, random).wrapping_add(times(value >> 32, random >> 32));
            *cell = ((mixed ^ mixed >> 32) as u32).wrapping_mul(0x9e37_79b9) >> (32 - bits);
        }
    });
    // Numbers of half the width keep more of the table in cache.
    let narrow = u16::try_from(values.len()).is_ok();
    let (table, mut number) = (reuse(table, 1 << (bits - u32::from(narrow))), 0);
    table.fill(0);
    if narrow {
        let table: &mut [u16] = bytemuck::cast_slice_mut(table);
        unrolled(values, previous, |_, cell| {
            number += 1;
            *cell = std::mem::replace(&mut table[*cell as usize], number as u16).into();
        });
    } else {
        unrolled(values, previous, |_, cell| {
            number += 1;
            *cell = std::mem::replace(&mut table[*cell as usize], number);
        });
    }
}
