//! Numbering the distinct texts of a column.

use super::groups::find_groups;
use super::hashing::hash_as_written;
use super::numbering::{MOST_NUMBERED, Numbering, estimate_distinct, rows_per_share, suits_numbering};
use super::runs::by_runs;
use crate::column::{BLOCK, Texts};
use crate::grouped::codes_of_integers;
use crate::memory::{self, Grow};
use crate::simd::prefetch;
use crate::{MAX_ROWS, Result, parallel};

/// The code of a row that has no id.
pub const NO_ID: u32 = u32::MAX;
/// Up to this many rows, choosing a method would take longer than any of them.
const SHORT: usize = 2 * BLOCK;

/// Writes each row's position among the distinct texts, or [`NO_ID`], and returns the first row of each.
pub fn factorize(texts: &Texts, codes: &mut [u32]) -> Result<Vec<u32>> {
    if let Some(first_rows) = by_value(texts, codes) {
        return Ok(first_rows);
    }
    let found = if texts.len() <= SHORT { None } else { by_runs(texts, codes)? };
    found.map_or_else(|| row_by_row(texts, codes), Ok)
}

/// Whole numbers that lie about as close together as row numbers do are their own places in a table.
fn by_value(texts: &Texts, codes: &mut [u32]) -> Option<Vec<u32>> {
    let n_places = codes_of_integers(&texts.as_numbers()?, (2 * codes.len()).min(MAX_ROWS), codes)?;
    let (mut numbers, mut first_rows) = (memory::filled(NO_ID, n_places), Vec::new());
    for row in 0..codes.len() {
        codes.get(row + 32).inspect(|&&ahead| prefetch(numbers.as_ptr().wrapping_add(ahead as usize)));
        let Some(number) = numbers.get_mut(codes[row] as usize) else { continue };
        if *number == NO_ID {
            *number = first_rows.len() as u32;
            first_rows.add(row as u32);
        }
        codes[row] = *number;
    }
    Some(first_rows)
}

pub(super) fn row_by_row(texts: &Texts, codes: &mut [u32]) -> Result<Vec<u32>> {
    let is_short = texts.len() <= SHORT;
    let distinct = if is_short { texts.len() } else { estimate_distinct(texts, MOST_NUMBERED) };
    if is_short || suits_numbering(texts, distinct) {
        Ok(by_table(texts, codes, distinct))
    } else {
        by_partition(texts, codes)
    }
}

pub(super) fn by_table(texts: &Texts, codes: &mut [u32], distinct: usize) -> Vec<u32> {
    let (len, share) = (codes.len(), rows_per_share(codes.len(), distinct));
    let shares = parallel::cut(0..len, share).zip(codes.chunks_mut(share));
    let parts = parallel::map(shares, len, |(rows, codes)| {
        let mut numbering = Numbering::new(texts, false, distinct);
        numbering.number(rows, codes);
        numbering
    });
    // The first share's numbers already hold for the whole column.
    let mut parts = parts.into_iter();
    let Some(mut all) = parts.next() else { return Vec::new() };
    let in_all: Vec<Vec<u32>> =
        parts.map(|part| memory::collected(part.first_rows.iter().map(|&row| all.number_row(row as usize)))).collect();
    let pieces = codes.chunks_mut(share).skip(1).zip(&in_all);
    let pieces = pieces.flat_map(|(codes, in_all)| codes.chunks_mut(1 << 17).map(move |codes| (codes, in_all)));
    parallel::map(pieces, len, |(codes, in_all)| {
        codes.iter_mut().for_each(|code| *code = in_all.get(*code as usize).copied().unwrap_or(NO_ID));
    });
    all.first_rows
}

pub(super) fn by_partition(texts: &Texts, codes: &mut [u32]) -> Result<Vec<u32>> {
    let (groups, blanks) = find_groups(texts, false, &|rows, block, hashes, blanks: &mut Vec<usize>| {
        hash_as_written(texts, rows.clone(), block, hashes);
        blanks.add_all(rows.zip(&*hashes).filter(|(_, hash)| **hash == 0).map(|(row, _)| row));
    })?;
    codes.fill(0);
    blanks.into_iter().flatten().for_each(|row| codes[row] = NO_ID);
    let n_genes = groups.as_ref().map_or(codes.len(), |groups| groups.n_genes);
    let (mut first_rows, mut renumbered) = (memory::with_capacity(n_genes), memory::with_capacity(n_genes));
    for (row, code) in codes.iter_mut().enumerate() {
        let gene = groups.as_ref().map_or(row, |groups| groups.codes[row] as usize);
        if gene == renumbered.len() {
            renumbered.push(if *code == NO_ID { NO_ID } else { first_rows.len() as u32 });
            first_rows.extend((*code != NO_ID).then_some(row as u32));
        }
        *code = renumbered[gene];
    }
    Ok(first_rows)
}
