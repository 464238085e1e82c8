//! Adjusting p-values for the number of tests (Benjamini and Hochberg 1995).

use crate::column::{BLOCK, Numbers, blocks};
use crate::order::rank_rows;
use crate::simd::vectorized;
use crate::{Result, Scratch, parallel};

/// Writes the q-value of each p-value. Those that are NaN are left out, and stay NaN.
pub fn benjamini_hochberg(p_values: &Numbers, out: &mut [f64]) -> Result<()> {
    let ranks: &mut [i64] = bytemuck::cast_slice_mut(out);
    let n = rank_rows(p_values, ranks, |rank_count, _| (rank_count.worse + rank_count.tied) as i64)? as usize;
    // Indexed by the number of p-values at or below. The bits of q-values order as they do, and are inverted here so
    // that 0 is the greatest, for the places that a tie skips.
    let (mut by_rank, mut buffer) = (Scratch::<u64>::zeroed(n + 1)?, [0.0; BLOCK]);
    let by_rank = &mut *by_rank;
    for rows in blocks(0..ranks.len()) {
        let (q_values, ranks) = (p_values.floats(rows.clone(), &mut buffer), &ranks[rows]);
        vectorized!([n] q_values.iter_mut().zip(ranks).for_each(|(q, &rank)| *q = (*q * (n as f64 / rank as f64)).min(1.0)));
        q_values.iter().zip(ranks).for_each(|(q, &rank)| by_rank[rank as usize] = !q.to_bits());
    }
    by_rank.iter_mut().rev().fold(0, |least, q| {
        *q = least.max(*q);
        *q
    });
    by_rank[0] = !f64::NAN.to_bits();
    parallel::map(ranks.chunks_mut(1 << 15), n, |ranks| {
        ranks.iter_mut().for_each(|rank| *rank = !by_rank[*rank as usize] as i64);
    });
    Ok(())
}
