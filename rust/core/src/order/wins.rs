//! The pairs of a positive and a negative row that the scores put in the right order, without sorting either class.
//!
//! The rarer class goes into [`Lines`], and each row of the other then needs one look there. The few that positions
//! cannot place are settled on their keys, so the count is exact.

use std::sync::atomic::AtomicIsize;
use std::sync::atomic::Ordering::Relaxed;

use super::class::positive_share;
use super::leaders::with_leaders;
use super::lines::{Lines, Positions, Unsettled};
use super::{ClassKeys, Classes};
use crate::column::{BLOCK, KeyBlock, NumberType, Numbers, blocks, label};
use crate::memory::{self, Grow};
use crate::simd::{aligned, prefetch, unrolled};
use crate::{Result, parallel};

const LEAST_ROWS: usize = 4096;
/// A rarer class than this is quicker to sort and search.
const LEAST_SHARE: f64 = 0.03;
/// With more keys than this, the lines are so far from any cache that a partition is quicker.
const MOST_KEYS: f64 = 3e7;
/// At most one row in this many may be left unsettled.
const UNSETTLED_SHARE: usize = 256;

pub struct Wins {
    /// The rows that have both a label and a score.
    pub total: Classes,
    /// Twice the pairs in which the positive row scores higher, ties counting half.
    pub doubled: u128,
}

/// `None` where [`walk_steps`](super::walk_steps) is quicker: for a short or much tied column, or a very rare class.
pub fn count_wins(labels: &Numbers, scores: &Numbers) -> Result<Option<Wins>> {
    let len = labels.len_with(scores)?;
    if len < LEAST_ROWS {
        return Ok(None);
    }
    let share = positive_share(labels);
    if share.min(1.0 - share) < LEAST_SHARE {
        return Ok(None);
    }
    let n_rare = share.min(1.0 - share) * len as f64;
    if n_rare > MOST_KEYS || is_much_tied(scores, n_rare) {
        return Ok(None);
    }
    by_lines(labels, scores, if share <= 0.5 { label::POSITIVE } else { label::NEGATIVE })
}

fn is_narrow(scores: &Numbers) -> bool {
    matches!(scores.number_type(), NumberType::F16 | NumberType::F32)
}

/// `None` if no row of the `rare` class has a score, or too many rows are left unsettled.
pub(super) fn by_lines(labels: &Numbers, scores: &Numbers, rare: u8) -> Result<Option<Wins>> {
    let len = scores.len();
    let keys = ClassKeys::new(labels, scores, rare, true)?;
    if keys.len() == 0 {
        return Ok(None);
    }
    let lines = Lines::new(&keys, if is_narrow(scores) { f64::MANTISSA_DIGITS - f32::MANTISSA_DIGITS } else { 0 })?;
    let allowance = AtomicIsize::new((128 + len / UNSETTLED_SHARE) as isize);
    let parts = parallel::map(parallel::spans(len, 0), len, |span| {
        let (mut block, mut others) = (KeyBlock::default(), aligned());
        let (mut doubled, mut count, mut unsettled, mut positions) = (0u64, 0, Vec::new(), Positions::default());
        for rows in blocks(span) {
            if allowance.load(Relaxed) < 0 {
                return None;
            }
            prefetch(keys.others.as_ptr().wrapping_add(rows.start / BLOCK + 2));
            scores.keys(rows.clone(), &mut block);
            let here = block.keep(keys.others[rows.start / BLOCK], &mut others);
            let before = unsettled.len();
            doubled += lines.doubled_above(&others[..here], &mut positions, &mut unsettled);
            count += here as u64;
            if unsettled.len() > before {
                allowance.fetch_sub((unsettled.len() - before) as isize, Relaxed);
            }
        }
        Some((doubled, count, unsettled))
    });
    let Some(parts) = parts.into_iter().collect::<Option<Vec<_>>>() else { return Ok(None) };
    let unsettled = memory::collected(parts.iter().flat_map(|part| &part.2).copied());
    let above = parts.iter().map(|part| u128::from(part.0)).sum::<u128>() + settle(&keys, &lines, unsettled);
    let (n_rare, n_common) = (keys.len() as u64, parts.iter().map(|part| part.1).sum());
    Ok(Some(if rare == label::POSITIVE {
        Wins { total: Classes { positives: n_rare, negatives: n_common }, doubled: above }
    } else {
        let doubled = 2 * u128::from(n_rare) * u128::from(n_common) - above;
        Wins { total: Classes { positives: n_common, negatives: n_rare }, doubled }
    }))
}

/// Whether, to judge by the first rows, many would share a position with one of `n_rare` others.
fn is_much_tied(scores: &Numbers, n_rare: f64) -> bool {
    let sample = scores.slice(0..(scores.len() / 32).min(1 << 15)).present_keys();
    let repeats = |keys: &[i64]| {
        with_leaders(keys, |leaders| leaders.iter().zip(0..).filter(|&(&first, row)| first != row).count())
    };
    // Scores that differ only in their last bits share a fingerprint.
    let range = sample.iter().fold(0, |bits, key| bits | (key ^ sample[0]) as u64);
    let idle = (range >> 40).max(1).ilog2().min(14);
    let near = repeats(&memory::collected(sample.iter().map(|key| key >> idle)));
    // One tie is taken for luck.
    let ties = if near > 1 { repeats(&sample).saturating_sub(1) } else { 0 };
    let partners = n_rare * 2.0 * ties as f64 / sample.len().pow(2).max(1) as f64;
    // The fingerprints of a narrow type are exact, so there only ties that fill a line cost anything.
    if is_narrow(scores) { partners > 2.0 } else { partners > 0.003 || near > 1 + sample.len() / 64 }
}

/// What [`Lines::doubled_above`] left out.
fn settle(keys: &ClassKeys, lines: &Lines, mut unsettled: Vec<Unsettled>) -> u128 {
    if unsettled.is_empty() {
        return 0;
    }
    let mut is_open = memory::zeroed::<bool>(lines.len());
    unsettled.iter().for_each(|each| is_open[(each.last >> 16) as usize] = true);
    let picked = parallel::map(keys.parts(), keys.len(), |part| {
        let (mut picked, mut positions) = (Vec::new(), aligned());
        for keys in part.chunks(BLOCK) {
            lines.positions(keys, &mut positions);
            unrolled(keys, &mut positions, |key, position| {
                if is_open[(*position >> 16) as usize] {
                    picked.add((key, *position));
                }
            });
        }
        picked
    });
    let mut picked = memory::collected(picked.into_iter().flatten());
    picked.sort_unstable_by_key(|&(key, _)| key);
    unsettled.sort_unstable_by_key(|each| each.key);
    let (mut below, mut reached, mut end, mut doubled) = (0, 0, 0, 0);
    for each in unsettled {
        below += picked[below..].iter().take_while(|(key, _)| *key < each.key).count();
        reached += picked[reached..].iter().take_while(|(key, _)| *key <= each.key).count();
        end += picked[end..].iter().take_while(|(_, position)| *position <= each.last).count();
        doubled += (2 * end - reached - below) as u128;
    }
    doubled
}
