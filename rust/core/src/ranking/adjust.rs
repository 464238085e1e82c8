//! Adjusting p-values for the number of tests.

use crate::column::Numbers;
use crate::order::rank_rows;
use crate::{Result, Scratch};

/// Writes the Benjamini-Hochberg q-value of each p-value. Those that are NaN are left out, and stay NaN.
pub fn benjamini_hochberg(p_values: &Numbers, out: &mut [f64]) -> Result<()> {
    let mut ranks = Scratch::zeroed(p_values.len())?;
    let n = rank_rows(p_values, &mut ranks, |standing, _| (standing.worse + standing.tied) as i64)?;
    p_values.copy_to(out);
    // Indexed by the number of p-values at or below; 0 takes the missing ones.
    let mut by_rank = Scratch::<f64>::zeroed(n as usize + 1)?;
    let by_rank = &mut *by_rank;
    by_rank.fill(f64::INFINITY);
    ranks.iter().zip(&*out).for_each(|(&rank, &p)| by_rank[rank as usize] = p);
    let mut least = 1.0f64;
    for (rank, q) in by_rank.iter_mut().enumerate().skip(1).rev() {
        least = least.min(*q * (n as f64 / rank as f64));
        *q = least;
    }
    ranks.iter().zip(out).for_each(|(&rank, q)| *q = by_rank[rank as usize]);
    Ok(())
}
