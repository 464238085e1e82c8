//! Finding the large blocks of tied scores, which are all that a test of the rank sum needs to know of ties.

use super::leaders::with_leaders;
use super::splitter::sample_keys;
use crate::column::{BLOCK, KeyBlock, Numbers, blocks};
use crate::simd::vectorized;

/// A block is large if it holds at least one in this many of the ranked rows. The smaller ones together change the
/// variance of a rank sum by less than one part in a million.
pub const LARGE_SHARE: u64 = 1 << 10;
const SAMPLE: usize = 1 << 16;
const CELLS: usize = 1 << 13;
/// With fewer rows than this, chance alone would fill one of the cells as a large block does.
const FEW: usize = 9000;

/// Keys among which are those of all large blocks, each with about its share of the ranked rows.
///
/// A large block is expected 32 times or more in the sample and needs an eighth of that, so the chance of missing it is
/// below 1e-10. In a `part` of a table, a key that occurs once may be common in the whole.
pub fn common_keys(scores: &Numbers, part: bool) -> Vec<(i64, f64)> {
    if !part && (FEW..=SAMPLE).contains(&scores.len()) && is_spread(scores) {
        return Vec::new();
    }
    let sample = (scores.len() > SAMPLE).then(|| sample_keys(scores, SAMPLE));
    let keys = sample.filter(|sample| 2 * sample.len() >= SAMPLE).unwrap_or_else(|| scores.present_keys());
    let needed = keys.len().div_ceil(8 * LARGE_SHARE as usize).max(if part { 1 } else { 2 });
    let counts = with_leaders(&keys, |leaders| match leaders {
        [] if needed > 1 => Vec::new(),
        [] => vec![1; keys.len()],
        leaders => {
            let mut counts = crate::memory::zeroed::<u32>(keys.len());
            leaders.iter().for_each(|&leader| counts[leader as usize] += 1);
            counts
        }
    });
    let common = keys.iter().zip(counts).filter(|&(_, count)| count as usize >= needed);
    common.map(|(&key, count)| (key, f64::from(count) / keys.len() as f64)).collect()
}

/// Whether the keys hash so evenly that no block can be large, which is quicker to see than which keys are equal.
fn is_spread(scores: &Numbers) -> bool {
    let (mut counts, mut cells, mut block, mut n_ranked) = (vec![0u32; CELLS], [0; BLOCK], KeyBlock::default(), 0);
    let counts = &mut counts[..CELLS];
    for rows in blocks(0..scores.len()) {
        scores.keys(rows, &mut block);
        let keys = block.compact();
        vectorized!(for (cell, &key) in cells.iter_mut().zip(keys) {
            *cell = ((key ^ key >> 32) as u32).wrapping_mul(0x9e37_79b9) >> (32 - CELLS.ilog2());
        });
        cells[..keys.len()].iter().for_each(|&cell| counts[cell as usize % CELLS] += 1);
        n_ranked += keys.len() as u64;
    }
    u64::from(vectorized!(counts.iter().fold(0, |most, &count| count.max(most)))) * LARGE_SHARE < n_ranked
}
