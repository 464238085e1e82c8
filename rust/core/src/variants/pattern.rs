//! A short cut to the key of a line that begins as an earlier one did.
//!
//! Most lines of a score file are substitutions on the chromosome of the line before, with cells of the same lengths.
//! One comparison confirms that, and only the last digits of the position need be read.

use std::ops::Range;

use fearless_simd::{Simd, prelude::*, u8x64};

use super::key::{Key, Site, Variant, is_base, substitution};

#[derive(Clone, Copy)]
pub(super) struct Pattern<S: Simd> {
    /// The least value that each of a line's first bytes may have, and by how much it may be greater.
    least: u8x64<S>,
    leeway: u8x64<S>,
    /// Where the last digits of the position begin, and the bits by which they fall short of eight.
    digits: usize,
    padding: u32,
    alleles: [usize; 2],
    /// The site if those digits were 0.
    origin: Site,
}

impl<S: Simd> Pattern<S> {
    /// That of a line, given the places of its chromosome, position and alleles.
    #[inline(always)]
    pub fn of(simd: S, line: &[u8], cells: [Range<usize>; 4], separator: u8) -> Option<Self> {
        let end = cells.iter().map(|cell| cell.end).max()?;
        let [chromosome, position, reference, alternate] = cells.clone();
        let is_plain = end < 56 && line.get(end) == Some(&separator) && reference.len() == 1 && alternate.len() == 1;
        if !is_plain || !line[position.clone()].iter().all(u8::is_ascii_digit) {
            return None;
        }
        let (name, place) = Variant::of_cells(cells.map(|cell| &line[cell]))?.site();
        let (mut least, mut leeway) = ([0; 64], [u8::MAX; 64]);
        // The separators stay where they are, and no other byte may become one, or the `#` of a comment.
        for (at, &byte) in line[..=end].iter().enumerate() {
            let (low, high) = match byte.cmp(&separator) {
                std::cmp::Ordering::Equal => (byte, byte),
                std::cmp::Ordering::Greater => (separator + 1, u8::MAX),
                std::cmp::Ordering::Less => (0, separator - 1),
            };
            least[at] = low.max(b'$'.min(byte));
            leeway[at] = high - least[at];
        }
        let digits = position.end - position.len().min(8);
        for at in chromosome.chain(position.start..digits) {
            (least[at], leeway[at]) = (line[at], 0);
        }
        least[digits..position.end].fill(b'0');
        leeway[digits..position.end].fill(9);
        Some(Self {
            least: least.simd_into(simd),
            leeway: leeway.simd_into(simd),
            digits,
            padding: 64 - 8 * (position.end - digits) as u32,
            alleles: [reference.start, alternate.start],
            origin: (name, place - place % 100_000_000),
        })
    }

    /// The site of a line that has all its cells, from its first bytes, if they fit.
    #[inline(always)]
    pub fn site(&self, simd: S, start: &[u8; 64]) -> Option<Site> {
        let bytes: u8x64<S> = (*start).simd_into(simd);
        let fits = (bytes - self.least).simd_le(self.leeway).to_bitmask() == u64::MAX;
        if !(fits && is_base(&start[self.alleles[0] & 63]) && is_base(&start[self.alleles[1] & 63])) {
            return None;
        }
        let word = u64::from_le_bytes(*start[self.digits.min(56)..].first_chunk()?);
        Some((self.origin.0, self.origin.1 + value((word & 0x0f0f_0f0f_0f0f_0f0f) << self.padding)))
    }

    /// The key of a line that has this site.
    #[inline(always)]
    pub fn key(&self, site: Site, start: &[u8; 64]) -> Key {
        substitution(site, start[self.alleles[0]], start[self.alleles[1]])
    }
}

/// The number whose digits are these bytes, the lowest first: neighbours are joined in pairs, fours and eights.
#[inline(always)]
fn value(digits: u64) -> u64 {
    let pairs = (digits.wrapping_mul(10 * (1 << 8) + 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul(100 * (1 << 16) + 1) >> 16) & 0x0000_ffff_0000_ffff;
    fours.wrapping_mul(10_000 * (1 << 32) + 1) >> 32
}
