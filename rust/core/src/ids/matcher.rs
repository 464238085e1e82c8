//! Finding controls among a ranking's ids.
//!
//! One pass over the ids keeps the few rows that could be a control under any spelling. The matching rule is then
//! applied to those candidates, which may have been collected from many batches.

use std::ops::Range;

use foldhash::HashMap;

use super::dates::is_date_like;
use super::groups::{Groups, find_groups};
use super::hashing::{hash_all, hash_block};
use super::spelling::{is_no_id_mark, loose_form};
use crate::column::{BLOCK, Texts, WordBlock, blocks};
use crate::{Result, parallel};

/// The names by which each control may be found, tried in order of tier. Tier 0 is the control's own id.
pub struct Matcher {
    /// The controls, then their other names.
    names: [Texts; 2],
    /// For each other name, its control and tier, sorted.
    owners: Vec<(u32, u8)>,
    /// The first name with each hash, and for each name the next with the same hash.
    by_hash: HashMap<i64, u32>,
    next_with_hash: Vec<u32>,
    /// One bit for each hash, to turn most rows away without a look at `by_hash`.
    sieve: Vec<u64>,
}

#[derive(Clone, Copy, Debug)]
pub struct ScanOptions {
    pub find_repeats: bool,
    /// Whether a repeated `NA` means "no id", as it does in a file.
    pub marks_are_missing: bool,
}

pub struct Scan {
    /// The rows that could be a control. When repeats were looked for, each gene appears once.
    pub candidates: Vec<u32>,
    pub date_like: Vec<u32>,
    /// `None` when no id repeats, or when nobody looked.
    pub groups: Option<Groups>,
}

#[derive(Default)]
struct Sightings {
    candidates: Vec<u32>,
    date_like: Vec<u32>,
}

/// The candidates that fit one name.
#[derive(Clone, Copy, Default)]
struct Fits {
    exact: Option<u32>,
    loose: Option<u32>,
    several_loose: bool,
}

const NO_NAME: u32 = u32::MAX;

impl Matcher {
    pub fn new(controls: &Texts, other_names: &Texts, owners: Vec<(u32, u8)>) -> Self {
        let n_names = controls.len() + other_names.len();
        let mut by_hash = HashMap::with_capacity_and_hasher(n_names, foldhash::fast::RandomState::default());
        let (mut next_with_hash, mut sieve) = (Vec::new(), vec![0u64; n_names.next_power_of_two().clamp(512, 1 << 19)]);
        for hash in [controls, other_names].into_iter().flat_map(hash_all) {
            let (word, bit) = sieve_place(hash, sieve.len());
            sieve[word] |= bit;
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
                seen.date_like.push(row as u32);
            }
        });
        let sieve = self.sieve.as_slice();
        for (first, hashes) in rows.clone().step_by(8).zip(hashes[..rows.len()].chunks(8)) {
            let passes = |hash: i64| {
                let (word, bit) = sieve_place(hash, sieve.len());
                sieve[word] & bit != 0
            };
            if hashes.len() < 8 || hashes[..8].iter().any(|&hash| passes(hash)) {
                let hits = (first..).zip(hashes).filter(|(_, hash)| passes(**hash) && self.by_hash.contains_key(hash));
                seen.candidates.extend(hits.map(|(row, _)| row as u32));
            }
        }
    }

    pub fn scan(&self, ids: &Texts, options: ScanOptions) -> Result<Scan> {
        let (groups, parts) = if options.find_repeats {
            find_groups(ids, options.marks_are_missing, |rows, block, hashes, seen| {
                self.hash_rows(ids, rows, block, hashes, seen);
            })?
        } else {
            let scan_span = |span| {
                let (mut seen, mut block, mut hashes) = (Sightings::default(), WordBlock::default(), [0; BLOCK]);
                blocks(span).for_each(|rows| self.hash_rows(ids, rows, &mut block, &mut hashes, &mut seen));
                seen
            };
            (None, parallel::map(parallel::spans(ids.len(), 0), ids.len(), scan_span))
        };
        let mut candidates: Vec<u32> = parts.iter().flat_map(|part| &part.candidates).copied().collect();
        if let Some(groups) = &groups {
            // Genes are numbered as they first appear, so a first row is one with a higher code than all before it.
            let mut next = 0;
            candidates.retain(|&row| {
                let first = groups.codes[row as usize] >= next;
                next = next.max(groups.codes[row as usize] + 1);
                first
            });
        }
        Ok(Scan { candidates, date_like: parts.into_iter().flat_map(|part| part.date_like).collect(), groups })
    }

    /// Calls `visit(name, candidate, exact)` for each name and candidate that are spellings of one id.
    fn for_each_fit(&self, candidates: &Texts, mut visit: impl FnMut(usize, u32, &[u8], bool)) {
        let (mut candidate, mut spare, hashes) = (0, Vec::new(), hash_all(candidates));
        // Looked up in a loop of their own, so that the cache misses overlap.
        let first_names: Vec<u32> =
            hashes.iter().map(|hash| self.by_hash.get(hash).copied().unwrap_or(NO_NAME)).collect();
        let controls: Vec<u32> =
            first_names.iter().map(|&name| if (name as usize) < self.names[0].len() { name } else { 0 }).collect();
        candidates.for_each(0..candidates.len(), |id| {
            self.names[0].prefetch_ahead(&controls, candidate as usize);
            let mut name = first_names[candidate as usize];
            while name != NO_NAME {
                let text = match (name as usize).checked_sub(self.names[0].len()) {
                    None => self.names[0].get(name as usize, &mut spare),
                    Some(other) => self.names[1].get(other, &mut spare),
                };
                let exact = text.bytes() == id.bytes();
                if exact || loose_form(text.bytes()) == loose_form(id.bytes()) {
                    visit(name as usize, candidate, id.bytes(), exact);
                }
                name = self.next_with_hash[name as usize];
            }
            candidate += 1;
        });
    }

    /// For each control, the candidate that it matches. Of candidates with the very same id, the first is taken.
    pub fn resolve(&self, candidates: &Texts, marks_are_missing: bool) -> Vec<Option<u32>> {
        let mut mark_counts = HashMap::<Vec<u8>, usize>::default();
        candidates.for_each(0..candidates.len(), |id| {
            if marks_are_missing && is_no_id_mark(id.bytes()) {
                *mark_counts.entry(id.bytes().to_vec()).or_default() += 1;
            }
        });
        let (mut fits, mut spare) = (vec![Fits::default(); self.next_with_hash.len()], Vec::new());
        self.for_each_fit(candidates, |name, candidate, id, exact| {
            let fits = &mut fits[name];
            match fits.loose {
                _ if mark_counts.get(id).is_some_and(|&count| count > 1) => {}
                _ if exact => fits.exact = fits.exact.or(Some(candidate)),
                None => fits.loose = Some(candidate),
                Some(first) => fits.several_loose |= candidates.get(first as usize, &mut spare).bytes() != id,
            }
        });
        let (own, others) = fits.split_at(self.names[0].len());
        let mut outcomes: Vec<Outcome> = own.iter().map(|fits| outcome(&[*fits])).collect();
        let mut first = 0;
        for tier in self.owners.chunk_by(|a, b| a == b) {
            let so_far = &mut outcomes[tier[0].0 as usize];
            if *so_far == Outcome::Nothing {
                *so_far = outcome(&others[first..first + tier.len()]);
            }
            first += tier.len();
        }
        outcomes
            .into_iter()
            .map(|outcome| if let Outcome::One(candidate) = outcome { Some(candidate) } else { None })
            .collect()
    }

    /// The candidates that compete with another for some control. Without them, which genes a ranking happens to hold
    /// cannot change what a control means.
    pub fn contested(&self, candidates: &Texts) -> Vec<u32> {
        let (n_controls, mut pairs) = (self.names[0].len(), Vec::new());
        self.for_each_fit(candidates, |name, candidate, _, _| {
            pairs.push((name.checked_sub(n_controls).map_or(name as u32, |other| self.owners[other].0), candidate));
        });
        pairs.sort_unstable();
        pairs.dedup();
        let rivals = pairs.chunk_by(|a, b| a.0 == b.0).filter(|rivals| rivals.len() > 1);
        let mut contested: Vec<u32> = rivals.flatten().map(|pair| pair.1).collect();
        contested.sort_unstable();
        contested.dedup();
        contested
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Outcome {
    Nothing,
    One(u32),
    Several,
}

/// What the names of one tier lead to. An exact match wins, and rivals of equal standing cancel out.
fn outcome(tier: &[Fits]) -> Outcome {
    let add = |so_far, candidate| match so_far {
        Outcome::Nothing => Outcome::One(candidate),
        one if one == Outcome::One(candidate) => one,
        _ => Outcome::Several,
    };
    match tier.iter().filter_map(|fits| fits.exact).fold(Outcome::Nothing, add) {
        Outcome::Nothing if tier.iter().any(|fits| fits.several_loose) => Outcome::Several,
        Outcome::Nothing => tier.iter().filter_map(|fits| fits.loose).fold(Outcome::Nothing, add),
        exact => exact,
    }
}

#[inline(always)]
fn sieve_place(hash: i64, words: usize) -> (usize, u64) {
    ((hash >> 40) as usize & (words - 1), 1 << (hash >> 32 & 63))
}
