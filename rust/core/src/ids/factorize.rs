//! Numbering the distinct texts of a column.

use std::ops::Range;

use foldhash::HashMap;

use super::groups::find_groups;
use super::hashing::hash_block;
use crate::column::{BLOCK, Texts, WordBlock, blocks};
use crate::{Result, parallel};

/// The code of a row that has no id.
pub const NO_ID: u32 = u32::MAX;
/// Up to this many distinct texts, one table of them all stays in cache and beats a partition.
const FEW: usize = 1 << 16;

/// Writes each row's position among the distinct texts, or [`NO_ID`], and returns the first row of each.
pub fn factorize(texts: &Texts, codes: &mut [u32]) -> Result<Vec<u32>> {
    // The limit also keeps a failed attempt cheap beside the work that follows it. It is checked after each
    // block, so a lower one would throw away a short column that is already numbered.
    by_table(texts, codes, (texts.len() / 16).clamp(BLOCK, FEW)).map_or_else(|| by_partition(texts, codes), Ok)
}

/// Texts, numbered as they first appear.
#[derive(Default)]
struct Seen {
    numbers: HashMap<Vec<u8>, u32>,
    first_rows: Vec<u32>,
    spare: Vec<u8>,
}

impl Seen {
    fn number(&mut self, texts: &Texts, row: usize) -> u32 {
        let text = texts.get(row, &mut self.spare).bytes();
        if let Some(&number) = self.numbers.get(text).or(text.is_empty().then_some(&NO_ID)) {
            return number;
        }
        self.numbers.insert(text.to_vec(), self.first_rows.len() as u32);
        self.first_rows.push(row as u32);
        self.first_rows.len() as u32 - 1
    }
}

/// `None` if a thread's share of the rows has more than `limit` distinct texts.
pub(super) fn by_table(texts: &Texts, codes: &mut [u32], limit: usize) -> Option<Vec<u32>> {
    let (len, share) = (codes.len(), codes.len().div_ceil(parallel::threads()).max(1 << 17));
    let shares = parallel::cut(0..len, share).zip(codes.chunks_mut(share));
    let parts = parallel::map(shares, len, |(rows, codes)| number_share(texts, rows, codes, limit));
    let (mut all, parts) = (Seen::default(), parts.into_iter().collect::<Option<Vec<_>>>()?);
    if let [only] = parts.as_slice() {
        return Some(only.clone());
    }
    let in_all: Vec<Vec<u32>> =
        parts.iter().map(|rows| rows.iter().map(|&row| all.number(texts, row as usize)).collect()).collect();
    // The first share's numbers already hold for the whole column.
    let pieces = codes.chunks_mut(share).zip(&in_all).skip(1);
    let pieces = pieces.flat_map(|(codes, in_all)| codes.chunks_mut(1 << 17).map(move |codes| (codes, in_all)));
    parallel::map(pieces, len, |(codes, in_all)| {
        codes.iter_mut().for_each(|code| *code = in_all.get(*code as usize).copied().unwrap_or(NO_ID));
    });
    Some(all.first_rows)
}

fn number_share(texts: &Texts, rows: Range<usize>, codes: &mut [u32], limit: usize) -> Option<Vec<u32>> {
    let (mut seen, mut by_token) = (Seen::default(), HashMap::<u128, u32>::default());
    let (mut words, mut tokens) = (WordBlock::default(), [0; BLOCK]);
    for (rows, codes) in blocks(rows).zip(codes.chunks_mut(BLOCK)) {
        texts.tokens(rows.clone(), &mut words, &mut tokens);
        for ((row, code), token) in rows.zip(codes).zip(&tokens) {
            *code = by_token.get(token).copied().unwrap_or_else(|| {
                let number = seen.number(texts, row);
                if *token != Texts::NO_TOKEN {
                    by_token.insert(*token, number);
                }
                number
            });
        }
        if seen.first_rows.len() > limit {
            return None;
        }
        // Each chunk of a dictionary column has tokens of its own.
        if by_token.len() > 2 * FEW {
            by_token.clear();
        }
    }
    Some(seen.first_rows)
}

pub(super) fn by_partition(texts: &Texts, codes: &mut [u32]) -> Result<Vec<u32>> {
    let (groups, blanks) = find_groups(texts, false, |rows, block, hashes, blanks: &mut Vec<usize>| {
        hash_block(texts, rows.clone(), block, hashes, |_, _| {});
        blanks.extend(rows.zip(&*hashes).filter(|(_, hash)| **hash == 0).map(|(row, _)| row));
    })?;
    codes.fill(0);
    blanks.into_iter().flatten().for_each(|row| codes[row] = NO_ID);
    let (mut first_rows, mut renumbered) = (Vec::new(), Vec::new());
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
