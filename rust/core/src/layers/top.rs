//! The genes at the top of a ranking.

use crate::column::{KeyBlock, Numbers, blocks};
use crate::memory::{Grow, collected};
use crate::order::best_rows;
use crate::parallel;
use crate::simd::vectorized;

/// The rows that may be among the best `size`, in ascending order, and their chances if ties break at random.
pub fn top_chances(scores: &Numbers, size: usize) -> (Vec<u32>, Vec<f64>) {
    let mut best = best_rows(scores, size + 1);
    if best.get(size).is_none_or(|next| next.0 < best[size - 1].0) {
        best.truncate(size);
        best.sort_unstable_by_key(|&(_, row)| row);
        return best.into_iter().map(|(_, row)| (row, 1.0)).unzip();
    }
    let last = best[size].0;
    let parts = parallel::map(parallel::spans(scores.len(), 0), scores.len(), |span| {
        let (mut found, mut block) = (Vec::new(), KeyBlock::default());
        for rows in blocks(span) {
            scores.keys(rows.clone(), &mut block);
            if vectorized!([last] block.keys().iter().fold(false, |any, &key| any | (key >= last))) {
                let near = rows.zip(block.iter()).filter(|&(_, key)| key >= Some(last));
                found.add_all(near.map(|(row, key)| (row as u32, key == Some(last))));
            }
        }
        found
    });
    let found = || parts.iter().flatten();
    let tied = found().filter(|(_, is_tied)| *is_tied).count();
    let chance = size.saturating_sub(found().count() - tied) as f64 / tied as f64;
    (
        collected(found().map(|&(row, _)| row)),
        collected(found().map(|&(_, is_tied)| if is_tied { chance } else { 1.0 })),
    )
}
