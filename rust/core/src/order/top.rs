//! The best few scores of a column.

use super::splitter::sample_keys;
use crate::column::{BLOCK, KeyBlock, Numbers, blocks};
use crate::parallel;
use crate::simd::vectorized;

/// Leaves the `count` greatest items in no order, and returns the least of them if there are that many.
fn keep_best<T: Ord + Copy>(items: &mut Vec<T>, count: usize) -> Option<T> {
    let least = (items.len() >= count).then(|| *items.select_nth_unstable_by(count - 1, |a, b| b.cmp(a)).1);
    items.truncate(count);
    least
}

/// The keys and rows of the `count` best scores, best first. Of rows that tie for the last places, any may be taken.
pub fn best_rows(scores: &Numbers, count: usize) -> Vec<(i64, u32)> {
    // A floor from a sample spares a sorted column from pushing every row through the selection.
    let mut sample = sample_keys(scores, (scores.len() / 256).min(4096));
    sample.sort_unstable();
    sample.dedup();
    let sampled_floor = keep_best(&mut sample, count).and_then(|key| key.checked_sub(1));
    // Each part has to raise its floor anew, so they are long.
    let parts = parallel::map(parallel::spans(scores.len(), (scores.len() / 256).min(1 << 15)), scores.len(), |span| {
        let (mut best, mut floor, mut block) = (Vec::new(), sampled_floor, KeyBlock::default());
        let mut masked = [0; BLOCK];
        for rows in blocks(span) {
            scores.keys(rows.clone(), &mut block);
            if let Some(least) = floor {
                let keys = block.present().map_or(block.keys(), |present| {
                    let masked = &mut masked[..present.len()];
                    vectorized!([least] for ((out, &key), &flag) in masked.iter_mut().zip(block.keys()).zip(present) {
                        *out = if flag == 0 { least } else { key };
                    });
                    masked
                });
                vectorized!([least] if keys.iter().fold(least, |most, &key| most.max(key)) > least {
                    for (first, group) in (rows.start as u32..).step_by(32).zip(keys.chunks(32)) {
                        if group.iter().fold(false, |any, &key| any | (key > least)) {
                            best.extend(group.iter().copied().zip(first..).filter(|&(key, _)| key > least));
                        }
                    }
                });
            } else {
                best.extend(block.iter().zip(rows.start as u32..).filter_map(|(key, row)| Some((key?, row))));
            }
            if best.len() >= 2 * count {
                floor = keep_best(&mut best, count).map(|(key, _)| key);
            }
        }
        best
    });
    let mut best = parts.concat();
    keep_best(&mut best, count);
    best.sort_unstable_by(|a, b| b.cmp(a));
    best
}
