//! Thinning delimited text to the lines that may matter, before it is parsed.
//!
//! A line is dropped only if it has the right number of cells and names a variant at a site that the index lacks.
//! Anything odd is kept, so that the one parser decides what it means and what is wrong with it.

use fearless_simd::{Simd, prelude::*, u8x64};

use super::columns::KeyColumns;
use super::index::Index;
use super::key::Variant;
use crate::memory::{self, Grow};
use crate::parallel;
use crate::simd::vectorized;

const PIECE_BYTES: usize = 1 << 17;

pub struct Sieve<'a> {
    pub index: &'a Index,
    /// The places of the key's columns, for each genome build that the file has.
    pub builds: &'a [KeyColumns<usize>],
    pub separator: u8,
    pub n_columns: usize,
}

#[derive(Default)]
pub struct Sifted {
    pub lines: Vec<u8>,
    pub n_dropped: usize,
}

impl Sieve<'_> {
    /// What is left of some whole lines. None if they hold a quote, for then a line need not be a row.
    pub fn sift(&self, mut block: &[u8]) -> Option<Sifted> {
        let work = block.len();
        let pieces = std::iter::from_fn(|| {
            let end = block.get(PIECE_BYTES..).and_then(|rest| memchr::memchr(b'\n', rest));
            let piece = block.split_off(..end.map_or(block.len(), |end| PIECE_BYTES + end + 1))?;
            (!piece.is_empty()).then_some(piece)
        });
        let parts = parallel::map(pieces, work, |piece| vectorized!(simd => self.sift_piece(simd, piece)));
        let parts: Vec<Sifted> = parts.into_iter().collect::<Option<_>>()?;
        let mut lines = memory::with_capacity(parts.iter().map(|part| part.lines.len()).sum());
        parts.iter().for_each(|part| lines.extend_from_slice(&part.lines));
        Some(Sifted { lines, n_dropped: parts.iter().map(|part| part.n_dropped).sum() })
    }

    #[inline(always)]
    fn sift_piece<S: Simd>(&self, simd: S, mut rest: &[u8]) -> Option<Sifted> {
        if memchr::memchr(b'"', rest).is_some() {
            return None;
        }
        let n_read = self.builds.iter().flat_map(KeyColumns::all).max().map_or(0, |last| last + 1);
        // Cell i lies from `starts[i]` to the byte before `starts[i + 1]`.
        let (mut sifted, mut starts) = (Sifted::default(), memory::filled(0, n_read + 1));
        while !rest.is_empty() {
            let (len, n_separators) = self.scan_line(simd, rest, n_read, &mut starts);
            let (line, after) = rest.split_at(rest.len().min(len + 1));
            rest = after;
            if n_separators < n_read {
                starts[n_separators + 1] = len + usize::from(len == 0 || line[len - 1] != b'\r');
            }
            if n_separators + 1 == self.n_columns && line[0] != b'#' && !self.may_matter(line, &starts) {
                sifted.n_dropped += 1;
            } else {
                sifted.lines.make_room(line.len());
                sifted.lines.extend_from_slice(line);
            }
        }
        Some(sifted)
    }

    /// The length of the first line and its number of separators. It notes where the first `n_read` cells end.
    #[inline(always)]
    fn scan_line<S: Simd>(&self, simd: S, text: &[u8], n_read: usize, starts: &mut [usize]) -> (usize, usize) {
        let (mut at, mut n_separators) = (0, 0);
        loop {
            let bytes = text[at..].first_chunk().copied().unwrap_or_else(|| padded(&text[at..]));
            let bytes: u8x64<S> = bytes.simd_into(simd);
            let ends = bytes.simd_eq(u8x64::splat(simd, b'\n')).to_bitmask();
            let within = ends.wrapping_sub(1) & !ends;
            let mut separators = bytes.simd_eq(u8x64::splat(simd, self.separator)).to_bitmask() & within;
            let mut noted = n_separators;
            n_separators += separators.count_ones() as usize;
            while noted < n_read && separators != 0 {
                noted += 1;
                starts[noted] = at + separators.trailing_zeros() as usize + 1;
                separators &= separators - 1;
            }
            if ends != 0 {
                return (at + ends.trailing_zeros() as usize, n_separators);
            }
            at += 64;
        }
    }

    #[inline(always)]
    fn may_matter(&self, line: &[u8], starts: &[usize]) -> bool {
        let cell = |column: usize| &line[starts[column]..starts[column + 1] - 1];
        for columns in self.builds {
            let variant = match *columns {
                KeyColumns::One(column) => Variant::of_text(cell(column)),
                KeyColumns::Four([a, b, c, d]) => Variant::of_cells([cell(a), cell(b), cell(c), cell(d)]),
            };
            match variant {
                Some(variant) if !self.index.may_meet(&variant) => {}
                _ => return true,
            }
        }
        false
    }
}

#[cold]
fn padded(end: &[u8]) -> [u8; 64] {
    std::array::from_fn(|at| end.get(at).copied().unwrap_or(b'\n'))
}
