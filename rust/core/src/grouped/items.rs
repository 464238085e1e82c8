//! What a join to the truth needs to know of each row.

use super::Grouping;
use crate::column::{BLOCK, Numbers, blocks};
use crate::memory::filled;
use crate::{Result, Scratch, parallel};

/// Writes each row's [`label`](crate::column::label) code.
pub fn label_codes(labels: &Numbers, out: &mut [u8]) -> Result<()> {
    const SPAN: usize = 256 * BLOCK;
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
