//! Finding controls among a ranking's ids.
//!
//! One pass over the ids keeps the few rows that could be a control under any spelling. The matching rule is then
//! applied to those candidates, which may have been collected from many batches.

use std::ops::Range;

use foldhash::HashMap;

use super::dates::is_date_like;
use super::groups::{Groups, find_groups};
use super::hashing::{hash_all, hash_block, loose_hash};
use super::links::{Link, Links};
use super::spelling::{is_no_id_mark, loose_form};
use super::{NO_ID, factorize};
use crate::column::{Texts, WordBlock, blocks};
use crate::memory::{self, Grow};
use crate::simd::aligned;
use crate::{Result, parallel};

/// The names by which each control may be found, tried in order of tier. Tier 0 is the control's own id.
pub struct Matcher {
    /// The controls, then their other names.
    names: [Texts; 2],
    /// For each other name, its control and tier.
    owners: Vec<(u32, u8)>,
    /// The first name with each hash, and for each name the next with the same hash.
    by_hash: HashMap<i64, u32>,
    next_with_hash: Vec<u32>,
    /// One bit for each hash, to turn most rows away without a look at `by_hash`.
    sieve: Vec<u64>,
}

/// What one pass over a column of ids finds. When repeats were looked for, each gene is listed once, at its first row.
pub struct IdScan {
    /// The rows that could be a control.
    pub candidates: Vec<u32>,
    /// The rows whose ids a spreadsheet has spoilt.
    pub date_like: Vec<u32>,
    /// `None` when no id repeats, or when nobody looked.
    pub groups: Option<Groups>,
}

impl IdScan {
    pub fn gene_of(&self, row: u32) -> u32 {
        self.groups.as_ref().map_or(row, |groups| groups.codes[row as usize])
    }
}

#[derive(Default)]
struct Sightings {
    candidates: Vec<u32>,
    date_like: Vec<u32>,
}

const NO_NAME: u32 = u32::MAX;

impl Matcher {
    pub fn new(controls: &Texts, other_names: &Texts, owners: Vec<(u32, u8)>) -> Self {
        let n_names = controls.len() + other_names.len();
        let (mut by_hash, mut next_with_hash) = (HashMap::default(), memory::with_capacity(n_names));
        let n_words = n_names.next_power_of_two().clamp(1024, 1 << 19);
        let mut sieve = memory::zeroed::<u64>(n_words);
        by_hash.make_room(n_names);
        for hash in [controls, other_names].into_iter().flat_map(hash_all) {
            sieve[sieve_word(hash) % n_words] |= 1u64.wrapping_shl(hash as u32);
            next_with_hash.push(by_hash.insert(hash, next_with_hash.len() as u32).unwrap_or(NO_NAME));
        }
        Self { names: [controls.clone(), other_names.clone()], owners, by_hash, next_with_hash, sieve }
    }

    fn hash_rows(
        &self,
        ids: &Texts,
        rows: Range<usize>,
        block: &mut WordBlock,
        hashes: &mut [i64],
        seen: &mut Sightings,
    ) {
        hash_block(ids, rows.clone(), block, hashes, |row, id| {
            if is_date_like(id.bytes()) {
                seen.date_like.add(row as u32);
            }
            loose_hash(id)
        });
        // Scalar on purpose: with SIMD the compiler would gather, which is slower.
        let (sieve, hashes) = (self.sieve.as_slice(), &hashes[..rows.len()]);
        let Some(last) = sieve.len().checked_sub(1) else { return };
        let passes = |hash: i64| sieve[sieve_word(hash) & last].wrapping_shr(hash as u32);
        let mut look_closer = |first: usize, hashes: &[i64]| {
            for (row, hash) in (first as u32..).zip(hashes) {
                if passes(*hash) & 1 == 1 && self.by_hash.contains_key(hash) {
                    seen.candidates.add(row);
                }
            }
        };
        let (groups, rest) = hashes.as_chunks::<16>();
        for (number, group) in groups.iter().enumerate() {
            if group.iter().fold(0, |any, &hash| any | passes(hash)) & 1 == 1 {
                look_closer(rows.start + 16 * number, group);
            }
        }
        look_closer(rows.end - rest.len(), rest);
    }

    /// With `marks_are_missing`, a repeated `NA` means "no id", as it does in a file.
    pub fn scan(&self, ids: &Texts, find_repeats: bool, marks_are_missing: bool) -> Result<IdScan> {
        let (groups, parts) = if find_repeats {
            find_groups(ids, marks_are_missing, &|rows, block, hashes, seen| {
                self.hash_rows(ids, rows, block, hashes, seen);
            })?
        } else {
            let scan_span = |span| {
                let (mut seen, mut block, mut hashes) = (Sightings::default(), WordBlock::default(), aligned());
                blocks(span).for_each(|rows| self.hash_rows(ids, rows, &mut block, &mut hashes, &mut seen));
                seen
            };
            (None, parallel::map(parallel::spans(ids.len(), 0), ids.len(), scan_span))
        };
        let by_gene = |rows_of: fn(&Sightings) -> &[u32]| {
            let mut rows = memory::collected(parts.iter().flat_map(rows_of).copied());
            groups.iter().for_each(|groups| groups.keep_first(&mut rows));
            rows
        };
        Ok(IdScan { candidates: by_gene(|seen| &seen.candidates), date_like: by_gene(|seen| &seen.date_like), groups })
    }

    /// The controls that each of these ids could be.
    pub fn links(&self, candidates: &Texts) -> Links {
        let (n_controls, hashes) = (self.names[0].len(), hash_all(candidates));
        // Looked up in a loop of their own, so that the cache misses overlap.
        let first_names =
            memory::collected(hashes.iter().map(|hash| self.by_hash.get(hash).copied().unwrap_or(NO_NAME)));
        let controls =
            memory::collected(first_names.iter().map(|&name| if (name as usize) < n_controls { name } else { 0 }));
        let (mut links, mut starts, mut spare) = (Vec::new(), memory::with_capacity(hashes.len() + 1), Vec::new());
        candidates.for_each(0..candidates.len(), |id| {
            self.names[0].prefetch_ahead(&controls, starts.len());
            let mut name = first_names[starts.len()];
            starts.push(links.len());
            while name != NO_NAME {
                let (text, control, tier) = match (name as usize).checked_sub(n_controls) {
                    None => (self.names[0].get(name as usize, &mut spare), name, 0),
                    Some(other) => {
                        let (control, tier) = self.owners[other];
                        (self.names[1].get(other, &mut spare), control, 1 + u16::from(tier))
                    }
                };
                let exact = text.bytes() == id.bytes();
                if exact || loose_form(text.bytes()) == loose_form(id.bytes()) {
                    links.add(Link { control, order: 2 * tier + u16::from(!exact) });
                }
                name = self.next_with_hash[name as usize];
            }
        });
        starts.push(links.len());
        Links { all: links, starts, n_controls }
    }

    /// For each control, the candidate that it matches, or [`NO_ID`]. Of those with the very same id, the first is
    /// taken.
    pub fn resolve(&self, candidates: &Texts, marks_are_missing: bool) -> Result<Vec<u32>> {
        Ok(self
            .links(candidates)
            .resolve(distinct_ids(candidates, marks_are_missing)?.0.into_iter().map(|at| (at, at))))
    }
}

/// The first row of each id that names a gene, and whether any such id repeats. A repeated mark names none.
pub(super) fn distinct_ids(ids: &Texts, marks_are_missing: bool) -> Result<(Vec<u32>, bool)> {
    let mut codes = memory::zeroed(ids.len());
    let (mut first_rows, mut repeats) = (factorize(ids, &mut codes)?, false);
    if first_rows.len() < ids.len() {
        let (mut counts, mut spare) = (memory::zeroed::<u32>(first_rows.len()), Vec::new());
        codes.iter().filter(|&&code| code != NO_ID).for_each(|&code| counts[code as usize] += 1);
        first_rows.retain(|&row| {
            let repeated = counts[codes[row as usize] as usize] > 1;
            let names_none = repeated && marks_are_missing && is_no_id_mark(ids.get(row as usize, &mut spare).bytes());
            repeats |= repeated && !names_none;
            !names_none
        });
    }
    Ok((first_rows, repeats))
}

#[inline(always)]
fn sieve_word(hash: i64) -> usize {
    (hash >> 32) as u32 as usize
}
