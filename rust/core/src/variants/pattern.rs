//! A short cut to the site of a line that begins as an earlier one did.
//!
//! Most lines of a score file are substitutions on the chromosome of the line before, with cells of the same lengths.
//! One comparison confirms that, and only the last digits of the position need be read.

use std::ops::Range;

use fearless_simd::{Simd, prelude::*, u8x64};

use super::key::{Site, Variant, is_base};
use super::sieve::{load, places};

const ZEROS: u64 = u64::from_ne_bytes([b'0'; 8]);

pub(super) struct Pattern<S: Simd> {
    /// The start of the earlier line.
    bytes: u8x64<S>,
    /// Those of its bytes that must be the same: the first, the chromosome, and all but eight digits of the position.
    fixed: u64,
    /// Its bytes up to the separator after the key, and which of them are separators.
    span: u64,
    separators: u64,
    /// Where the last digits begin, and the bits by which they fall short of eight.
    digits: (usize, u32),
    alleles: [usize; 2],
    /// The site if those digits were 0.
    origin: Site,
}

fn bits(places: Range<usize>) -> u64 {
    ((1 << places.len()) - 1) << places.start
}

impl<S: Simd> Pattern<S> {
    /// One that fits no line.
    #[inline(always)]
    pub fn none(simd: S) -> Self {
        let bytes = u8x64::splat(simd, 0);
        Self { bytes, fixed: 0, span: 0, separators: 1, digits: (0, 0), alleles: [0; 2], origin: (0, 0) }
    }

    /// That of the line which `text` begins with, given the places of its chromosome, position and alleles.
    #[inline(always)]
    pub fn of(simd: S, text: &[u8], cells: [Range<usize>; 4], separator: u8) -> Self {
        let end = cells.iter().map(|cell| cell.end).max().unwrap_or(0);
        let [chromosome, position, reference, alternate] = cells.clone();
        let is_plain = end < 56 && text.get(end) == Some(&separator) && text[0] != b'#';
        if !is_plain
            || reference.len() != 1
            || alternate.len() != 1
            || !text[position.clone()].iter().all(u8::is_ascii_digit)
        {
            return Self::none(simd);
        }
        let Some(variant) = Variant::of_cells(cells.map(|cell| &text[cell])) else { return Self::none(simd) };
        let (bytes, n_digits, (name, place)) = (load(simd, text), position.len().min(8), variant.site());
        Self {
            bytes,
            fixed: 1 | bits(chromosome) | bits(position.start..position.end - n_digits),
            span: bits(0..end + 1),
            separators: places(simd, bytes, separator) & bits(0..end + 1),
            digits: (position.end - n_digits, 64 - 8 * n_digits as u32),
            alleles: [reference.start, alternate.start],
            origin: (name, place - place % 100_000_000),
        }
    }

    /// The site of the line that `text` begins with, if it fits. The line must have all its cells.
    #[inline(always)]
    pub fn site(&self, simd: S, text: &[u8], separator: u8) -> Option<Site> {
        let start: &[u8; 64] = text.first_chunk()?;
        let bytes: u8x64<S> = (*start).simd_into(simd);
        let word = u64::from_le_bytes(*start[self.digits.0.min(56)..].first_chunk()?);
        let digits = (word ^ ZEROS) << self.digits.1;
        let fits = (bytes.simd_eq(self.bytes).to_bitmask() & self.fixed == self.fixed)
            & (places(simd, bytes, separator) & self.span == self.separators)
            & ((digits | digits.wrapping_add(0x0606_0606_0606_0606)) & 0xf0f0_f0f0_f0f0_f0f0 == 0)
            & is_base(&start[self.alleles[0] & 63])
            & is_base(&start[self.alleles[1] & 63]);
        fits.then(|| (self.origin.0, self.origin.1 + value(digits)))
    }
}

/// The number whose digits are these bytes, the lowest first: neighbours are joined in pairs, fours and eights.
#[inline(always)]
fn value(digits: u64) -> u64 {
    let pairs = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    fours.wrapping_mul(10_000 << 32 | 1) >> 32
}
