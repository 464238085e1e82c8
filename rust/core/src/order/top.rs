//! The best few scores of a column.

use super::splitter::sample_keys;
use crate::column::{KeyBlock, Numbers, blocks};
use crate::parallel;
use crate::simd::vectorized;

/// Leaves the `count` greatest keys in no order, and returns the least of them if there are that many.
fn keep_best(keys: &mut Vec<i64>, count: usize) -> Option<i64> {
    let least = (keys.len() >= count).then(|| *keys.select_nth_unstable_by(count - 1, |a, b| b.cmp(a)).1);
    keys.truncate(count);
    least
}

/// The `count` best keys, best first, and the number of rows that are not missing.
pub fn best_keys(scores: &Numbers, count: usize) -> (Vec<i64>, u64) {
    // A floor from a sample spares a sorted column from pushing every row through the selection.
    let mut sample = sample_keys(scores, (scores.len() / 256).min(4096));
    sample.sort_unstable();
    sample.dedup();
    let sampled_floor = keep_best(&mut sample, count).and_then(|key| key.checked_sub(1));
    let parts = parallel::map(parallel::spans(scores.len(), 0), scores.len(), |span| {
        let (mut best, mut floor, mut ranked, mut block) = (Vec::new(), sampled_floor, 0, KeyBlock::default());
        for rows in blocks(span) {
            scores.keys(rows, &mut block);
            let keys = block.compact();
            ranked += keys.len() as u64;
            let Some(least) = floor else {
                best.extend_from_slice(keys);
                floor = keep_best(&mut best, count);
                continue;
            };
            vectorized!({
                for group in keys.chunks(32) {
                    if group.iter().fold(false, |any, &key| any | (key > least)) {
                        best.extend(group.iter().filter(|&&key| key > least));
                    }
                }
            });
            if best.len() >= 2 * count {
                floor = keep_best(&mut best, count);
            }
        }
        (best, ranked)
    });
    let ranked = parts.iter().map(|part| part.1).sum();
    let mut best: Vec<i64> = parts.into_iter().flat_map(|part| part.0).collect();
    keep_best(&mut best, count);
    best.sort_unstable_by(|a, b| b.cmp(a));
    (best, ranked)
}
