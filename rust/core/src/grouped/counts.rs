//! For each key of a group of any size, how many of the group are worse and how many are no better.

use crate::column::{NumberType, Numbers};
use crate::order::local::Ranker;
use crate::order::rank_rows;
use crate::{Result, Scratch};

/// A group with more rows than this does not fit in cache, and is worth the threads by itself.
pub(super) const LARGE: usize = 1 << 17;

/// The rows that are worse than a key and those that are no better, from one packed entry. Both are 0 for a missing
/// row.
#[inline(always)]
pub(super) fn unpack(counts: i64) -> (u32, u32) {
    (counts as u32, (counts >> 32) as u32)
}

/// Writes the packed counts of each row of a whole column, and returns how many rows have a score.
pub(super) fn count_column(scores: &Numbers, out: &mut [i64]) -> Result<usize> {
    rank_rows(scores, out, |place, _| ((place.worse + place.tied) << 32 | place.worse) as i64).map(|n| n as usize)
}

#[derive(Default)]
pub(super) struct Counter(Ranker);

impl Counter {
    /// Replaces each key with its packed counts.
    pub(super) fn count(&mut self, keys: &mut [i64]) -> Result<()> {
        if keys.len() <= LARGE {
            self.0.rank_whole(keys);
            return Ok(());
        }
        let mut copy = Scratch::zeroed(keys.len())?;
        copy.copy_from_slice(keys);
        count_column(&Numbers::owned("a group", NumberType::I64, copy, None), keys).map(drop)
    }

    /// As [`count`](Self::count), among the keys whose flag is set. Returns how many those are.
    pub(super) fn count_present(&mut self, keys: &mut [i64], present: &[u8]) -> Result<usize> {
        if !present.contains(&0) {
            return self.count(keys).map(|()| keys.len());
        }
        let mut kept = 0;
        for (row, &flag) in present.iter().enumerate() {
            keys[kept] = keys[row];
            kept += usize::from(flag);
        }
        self.count(&mut keys[..kept])?;
        let mut left = kept;
        for (row, &flag) in present.iter().enumerate().rev() {
            left -= usize::from(flag);
            keys[row] = keys[left] & -i64::from(flag);
        }
        Ok(kept)
    }
}
