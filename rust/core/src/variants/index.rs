//! The variants of the truth, among which the rows of a score table are looked up.

use std::ops::Range;

use super::columns::KeyColumns;
use super::key::{Key, NO_KEY, Site, Variant, base, site};
use crate::column::Texts;
use crate::memory::{self, Grow};
use crate::{Result, parallel};

/// The number of a row that has no key.
pub const NO_VARIANT: u32 = u32::MAX;
/// One site in about this many passes the filter by chance.
const FILTER_BITS_EACH: usize = 64;

/// Distinct variants, numbered in the order of their keys.
pub struct Index {
    keys: Vec<Key>,
    filter: Vec<u64>,
}

/// A bit for each site, in a number of words that is a power of two.
#[derive(Clone, Copy)]
pub(super) struct Filter<'a>(&'a [u64]);

impl Filter<'_> {
    /// A run of 512 positions shares a cache line, so a sorted file seldom waits for one. Runs are scattered.
    #[inline(always)]
    fn place(self, (chromosome, position): Site) -> (usize, u64) {
        const ODD: u64 = 0x9e37_79b9_7f4a_7c15;
        let run = (chromosome.wrapping_mul(ODD).rotate_left(32) ^ (position >> 9)).wrapping_mul(ODD) >> 32;
        let bit = run ^ (position & 511);
        ((bit >> 6) as usize & (self.0.len() - 1), 1 << (bit & 63))
    }

    /// False for nearly every site at which the index has no variant.
    #[inline(always)]
    pub(super) fn may_have(self, site: Site) -> bool {
        let (word, bit) = self.place(site);
        self.0[word] & bit != 0
    }
}

/// What some rows have in common with the index. A site has the number of its first variant.
#[derive(Default)]
pub struct Hits {
    pub rows: Vec<u32>,
    /// The variant of each of `rows`.
    pub variants: Vec<u32>,
    /// Sites where a row has another allele, and the same reference base or, as an insertion, none.
    pub other_alleles: Vec<u32>,
    /// Sites where a row has another reference base.
    pub other_bases: Vec<u32>,
    pub n_without_key: usize,
    /// The site last sought, near which a sorted table has its next.
    near: usize,
}

impl Hits {
    pub(super) fn extend(&mut self, later: Self) {
        self.rows.add_all(later.rows);
        self.variants.add_all(later.variants);
        self.other_alleles.add_all(later.other_alleles);
        self.other_bases.add_all(later.other_bases);
        self.n_without_key += later.n_without_key;
    }
}

impl Index {
    /// Also writes the number of each key's variant.
    pub fn new(keys: &[Key], numbers: &mut [u32]) -> Self {
        let mut order = memory::collected(keys.iter().copied().zip(0u32..));
        // A truth is nearly always sorted by position within each chromosome, which a merge sort makes use of. Its
        // working space is tried first, since it would abort if there were none.
        drop(memory::with_capacity::<(Key, u32)>(keys.len()));
        order.sort_by_key(|entry| entry.0);
        let mut distinct = memory::with_capacity(keys.len());
        for (key, row) in order {
            if key != NO_KEY && distinct.last() != Some(&key) {
                distinct.push(key);
            }
            numbers[row as usize] = if key == NO_KEY { NO_VARIANT } else { distinct.len() as u32 - 1 };
        }
        let filter = memory::zeroed((distinct.len() * FILTER_BITS_EACH / 64).next_power_of_two());
        let mut index = Self { keys: distinct, filter };
        for at in 0..index.keys.len() {
            let (word, bit) = index.filter().place(site(&index.keys[at]));
            index.filter[word] |= bit;
        }
        index
    }

    pub fn keys(&self) -> &[Key] {
        &self.keys
    }

    #[inline(always)]
    pub(super) fn filter(&self) -> Filter<'_> {
        Filter(&self.filter)
    }

    pub fn find(&self, columns: &KeyColumns<Texts>) -> Result<Hits> {
        let n = columns.n_rows()?;
        let mut all = Hits::default();
        for part in parallel::map(parallel::cut(0..n, 1 << 13), 4 * n, |rows| self.find_rows(columns, rows)) {
            all.extend(part?);
        }
        Ok(all)
    }

    fn find_rows(&self, columns: &KeyColumns<Texts>, rows: Range<usize>) -> Result<Hits> {
        let (mut hits, mut row) = (Hits::default(), rows.start as u32);
        columns.for_each(rows, |variant| {
            hits.n_without_key += usize::from(variant.is_none());
            if let Some(number) = variant.and_then(|variant| self.look_up(&variant, &mut hits)) {
                hits.rows.add(row);
                hits.variants.add(number);
            }
            row += 1;
        })?;
        Ok(hits)
    }

    /// The number of a variant. If the index has only others at its site, `hits` is told so.
    #[inline(always)]
    pub(super) fn look_up(&self, variant: &Variant, hits: &mut Hits) -> Option<u32> {
        if self.filter().may_have(variant.site()) { self.search(&variant.key(), hits) } else { None }
    }

    /// The first variant from `from` on that is not `before`. It is nearly always one of the next few.
    #[inline(always)]
    fn first_not(&self, from: usize, before: impl Fn(&Key) -> bool) -> usize {
        let rest = &self.keys[from..];
        from + rest.iter().take(4).position(|key| !before(key)).unwrap_or_else(|| rest.partition_point(before))
    }

    /// As [`look_up`](Self::look_up), for a key that has passed the filter.
    pub(super) fn search(&self, key: &Key, hits: &mut Hits) -> Option<u32> {
        let before = |other: &Key| site(other) < site(key);
        let from = if self.keys[..hits.near].last().is_some_and(before) { hits.near } else { 0 };
        hits.near = self.first_not(from, before);
        let here = &self.keys[hits.near..self.first_not(hits.near, |other| site(other) == site(key))];
        let start = hits.near as u32;
        let last = here.last()?;
        if let Ok(at) = here.binary_search(key) {
            return Some(start + at as u32);
        }
        let shares_base = here.binary_search_by_key(&key[1], |other| other[1]).is_ok();
        let differs = !shares_base && base(key).is_some() && base(last).is_some();
        let sites = if differs { &mut hits.other_bases } else { &mut hits.other_alleles };
        if sites.last() != Some(&start) {
            sites.add(start);
        }
        None
    }

    /// Writes the number of each variant's site.
    pub fn sites(&self, out: &mut [u32]) {
        let mut start = 0;
        for here in self.keys.chunk_by(|a, b| site(a) == site(b)) {
            out[start..start + here.len()].fill(start as u32);
            start += here.len();
        }
    }
}
