//! Codes for each row: its label, its group, and the first row of its item.

use super::Grouping;
use crate::column::{BLOCK, KeyBlock, Numbers, blocks};
use crate::ids::NO_ID;
use crate::memory::filled;
use crate::simd::vectorized;
use crate::{Result, Scratch, parallel};

const SPAN: usize = 256 * BLOCK;

/// Writes each row's [`label`](crate::column::label) code.
pub fn label_codes(labels: &Numbers, out: &mut [u8]) -> Result<()> {
    let len = labels.check_len("the output", out.len())?;
    let spans = parallel::map(parallel::cut(0..len, SPAN).zip(out.chunks_mut(SPAN)), len, |(rows, out)| {
        blocks(rows).zip(out.chunks_mut(BLOCK)).try_for_each(|(rows, out)| labels.labels(rows, out).map(drop))
    });
    spans.into_iter().collect()
}

/// For each row, the first row of its group that has the same id. `None` if no id repeats within a group.
/// A row whose code is not below `n_ids` repeats no other.
pub fn first_rows(grouping: &Grouping, ids: &[u32], n_ids: usize) -> Result<Option<Scratch<u32>>> {
    let (mut last_met, mut leaders) = (filled((u32::MAX, 0u32), n_ids), None);
    for group in 0..grouping.n_groups() {
        for row in grouping.rows(grouping.span(group)) {
            match last_met.get_mut(ids[row] as usize) {
                Some(&mut (met_in, leader)) if met_in as usize == group => {
                    let leaders = match &mut leaders {
                        Some(leaders) => leaders,
                        none => none.insert(own_rows(ids.len())?),
                    };
                    leaders[row] = leader;
                }
                Some(met) => *met = (group as u32, row as u32),
                None => {}
            }
        }
    }
    Ok(leaders)
}

fn own_rows(len: usize) -> Result<Scratch<u32>> {
    let mut rows = Scratch::zeroed(len)?;
    rows.iter_mut().zip(0..).for_each(|(entry, row)| *entry = row);
    Ok(rows)
}

/// Numbers the rows by their distance from the lowest, if the values are whole and lie within `widest` of it, and
/// returns how many numbers there could be. A missing row gets [`NO_ID`].
pub fn codes_of_integers(values: &Numbers, widest: usize, out: &mut [u32]) -> Option<usize> {
    if values.number_type().is_float() {
        return None;
    }
    let ranges = parallel::map(parallel::spans(values.len(), 0), values.len(), |span| {
        let mut block = KeyBlock::default();
        blocks(span).fold((i64::MAX, i64::MIN), |range, rows| {
            values.keys(rows, &mut block);
            let keys = block.compact();
            vectorized!(keys.iter().fold(range, |(low, high), &key| (low.min(key), high.max(key))))
        })
    });
    let (low, high) = ranges.into_iter().reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))?;
    if low > high || high.abs_diff(low) > widest as u64 {
        return None;
    }
    parallel::map(parallel::cut(0..values.len(), SPAN).zip(out.chunks_mut(SPAN)), values.len(), |(span, out)| {
        let mut block = KeyBlock::default();
        for (rows, out) in blocks(span).zip(out.chunks_mut(BLOCK)) {
            values.keys(rows, &mut block);
            vectorized!([low] out.iter_mut().zip(block.keys()).for_each(|(code, key)| *code = key.wrapping_sub(low) as u32));
            block.mark_missing(out, NO_ID);
        }
    });
    Some(high.abs_diff(low) as usize + 1)
}
