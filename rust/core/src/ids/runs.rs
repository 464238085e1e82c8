//! Numbering texts whose repeats are neighbours, as they are in most long tables.

use super::factorize::row_by_row;
use crate::column::{BLOCK, Texts, Token, WordBlock};
use crate::memory::{Grow, collected, zeroed};
use crate::simd::{for_each_flagged, vectorized};
use crate::{Result, parallel};

/// With shorter runs than this, looking up every row is as quick.
const SHORTEST_RUNS: usize = 8;
const SPAN: usize = 256 * BLOCK;

/// As [`row_by_row`], but looks up only the first row of each run of equal texts. `None` if the runs are short.
pub(super) fn by_runs(texts: &Texts, codes: &mut [u32]) -> Result<Option<Vec<u32>>> {
    let spans = || parallel::cut(0..texts.len(), SPAN);
    let Some(starts) =
        parallel::map(spans(), texts.len(), |rows| run_starts(texts, rows)).into_iter().collect::<Option<Vec<_>>>()
    else {
        return Ok(None);
    };
    let all_starts = collected(starts.iter().flatten().copied());
    let mut of_runs = zeroed(all_starts.len());
    let first_runs = row_by_row(&texts.take(&all_starts), &mut of_runs)?;
    let mut rest = &of_runs[..];
    let of_spans = starts.iter().filter_map(|starts| Some((starts, rest.split_off(..starts.len())?)));
    parallel::map(
        spans().zip(codes.chunks_mut(SPAN)).zip(of_spans),
        texts.len(),
        |((rows, codes), (starts, of_runs))| {
            for (run, (&start, &code)) in starts.iter().zip(of_runs).enumerate() {
                let end = starts.get(run + 1).map_or(rows.end, |&next| next as usize);
                codes[start as usize - rows.start..end - rows.start].fill(code);
            }
        },
    );
    Ok(Some(collected(first_runs.iter().map(|&run| all_starts[run as usize]))))
}

/// The rows that may differ from the row before. The first of each block is always among them.
fn run_starts(texts: &Texts, rows: std::ops::Range<usize>) -> Option<Vec<u32>> {
    let (mut starts, mut block, mut flags) = (Vec::new(), Box::<WordBlock>::default(), [1u8; BLOCK]);
    for stretch in texts.stretches(rows.clone()) {
        if stretch.dictionary().is_some() || starts.len() * SHORTEST_RUNS > stretch.rows.start - rows.start + 4 * BLOCK
        {
            return None;
        }
        let (is_long, flags) = (stretch.tokens(&mut block), &mut flags[..stretch.rows.len()]);
        vectorized!(simd => {
            if is_long { flag_changes::<true>(&block, flags) } else { flag_changes::<false>(&block, flags) }
            for_each_flagged(simd, flags, 1, |at| starts.add((stretch.rows.start + at) as u32));
        });
    }
    Some(starts)
}

#[inline(always)]
fn flag_changes<const LONG: bool>(block: &WordBlock, flags: &mut [u8]) {
    for row in 1..flags.len().min(BLOCK) {
        let (token, before) = (Token::at(block, row, LONG), Token::at(block, row - 1, LONG));
        let changed = (0..4).fold(0, |bits, word| bits | (token.0[word] ^ before.0[word]));
        flags[row] = u8::from((changed != 0) | !token.is_whole());
    }
}
