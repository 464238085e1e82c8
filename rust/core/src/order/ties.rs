//! The Mann-Whitney tie term: the sum of t³ - t over the sizes t of all blocks of tied scores.
//!
//! It is exact up to [`EXACT_TIE_ROWS`] ranked rows. Above that, finding every tie would cost more than the rest of a
//! validation, so it covers the blocks that hold at least 1/1024 of the rows. The smaller ones together change the
//! variance by less than one part in a million, and leaving them out can only raise a p-value.

use super::Leaders;
use super::partition::Partition;
use super::splitter::sample_keys;
use crate::column::{KeyBlock, Numbers};
use crate::{Result, Scratch};

pub const EXACT_TIE_ROWS: u64 = 1 << 20;
const LARGE_SHARE: u64 = 1 << 10;
const SAMPLE: usize = 1 << 16;

/// Exact sums, so that the order of the blocks does not matter.
fn tie_term(sizes: impl Iterator<Item = u64>) -> f64 {
    sizes.map(|size| u128::from(size).pow(3) - u128::from(size)).sum::<u128>() as f64
}

/// For each key, how many later keys equal it if it is the first of its value, else 0.
fn repeats(keys: &[i64], leaders: &mut Leaders) -> Vec<u32> {
    let leaders = leaders.find(keys, -1);
    if leaders.is_empty() {
        return Vec::new();
    }
    let mut repeats = vec![0; keys.len()];
    leaders.iter().zip(0..).for_each(|(&leader, index)| repeats[leader as usize] += u32::from(leader != index));
    repeats
}

thread_local! {
    /// Kept between calls, since thousands of small rankings would otherwise each fault in a fresh table.
    static LEADERS: std::cell::RefCell<Leaders> = std::cell::RefCell::default();
}

fn repeats_of(keys: &[i64]) -> Vec<u32> {
    if keys.len() > SAMPLE {
        return repeats(keys, &mut Leaders::default());
    }
    LEADERS.with_borrow_mut(|leaders| repeats(keys, leaders))
}

/// The sizes of the blocks of two keys or more.
fn tied_blocks(keys: &[i64]) -> Vec<u64> {
    repeats_of(keys).into_iter().filter(|&repeats| repeats > 0).map(|repeats| u64::from(repeats) + 1).collect()
}

pub fn exact_tie_term(scores: &Numbers) -> Result<f64> {
    const BUCKET_BITS: u32 = 7;
    const MISSING: usize = 1 << BUCKET_BITS;
    // A longer column is mostly unscored, and a partition would take room for every one of its rows.
    if scores.len() <= SAMPLE || scores.len() as u64 > EXACT_TIE_ROWS {
        return Ok(tie_term(tied_blocks(&scores.present_keys()).into_iter()));
    }
    let mut data = Scratch::zeroed(scores.len())?;
    let by_hash = |rows, keys: &mut [i64], buckets: &mut [u32], block: &mut KeyBlock, (): &mut ()| {
        scores.keys(rows, block);
        for ((key, bucket), &read) in keys.iter_mut().zip(&mut *buckets).zip(block.keys()) {
            (*key, *bucket) = (read, ((read ^ read >> 32) as u32).wrapping_mul(0x85eb_ca6b) >> (32 - BUCKET_BITS));
        }
        block.mark_missing(buckets, MISSING as u32);
        Ok(())
    };
    let blocks =
        Partition::new(&mut data, &mut [], MISSING + 1, by_hash)?.0.map_buckets(1, Vec::new, |buffer, buckets| {
            let scored = buckets.range.clone().filter(|&bucket| bucket != MISSING);
            scored.flat_map(|bucket| tied_blocks(buckets.gather(bucket, buffer))).collect::<Vec<_>>()
        });
    Ok(tie_term(blocks.into_iter().flatten()))
}

/// The term of the large blocks among these, which may include any others.
pub fn large_tie_term(sizes: impl Iterator<Item = u64>, n_ranked: u64) -> f64 {
    tie_term(sizes.filter(|size| size * LARGE_SHARE >= n_ranked))
}

/// Keys among which are those of all large blocks. A block that is large in a table is large in one of its batches.
///
/// A large block is expected 32 times or more in the sample and needs 8, so the chance of missing it is below 1e-6.
pub fn large_tie_candidates(scores: &Numbers, n_ranked: u64) -> Vec<i64> {
    let sparse = n_ranked < SAMPLE as u64 * 16 && n_ranked * 2 < scores.len() as u64;
    let sample = if scores.len() <= SAMPLE || sparse { scores.present_keys() } else { sample_keys(scores, SAMPLE) };
    let needed = sample.len() as u64 / (4 * LARGE_SHARE);
    let counts = repeats_of(&sample).into_iter().map(|repeats| u64::from(repeats) + 1).chain(std::iter::repeat(1));
    sample.iter().zip(counts).filter(|&(_, count)| count >= needed).map(|(&key, _)| key).collect()
}
