//! Thinning delimited text to the lines that may matter, before it is parsed.
//!
//! A line is dropped only if it has the right number of cells and names a variant that the index lacks. Anything odd is
//! kept, so that the one parser decides what it means and what is wrong with it.

use fearless_simd::{Simd, prelude::*, u8x64};

use super::columns::KeyColumns;
use super::index::{Hits, Index};
use super::key::{Key, Variant};
use super::pattern::Pattern;
use crate::memory::{self, Grow};
use crate::parallel;
use crate::scratch::reuse;
use crate::simd::vectorized;

/// The bytes that a thread takes at a time.
const PIECE_BYTES: usize = 1 << 17;
/// The bytes whose line ends are found at a time: they stay in the first-level cache until their keys are read.
const STRETCH_BYTES: usize = 1 << 13;

pub struct Sieve<'a> {
    pub index: &'a Index,
    /// The places of the key's columns, for each genome build that the file has.
    pub builds: &'a [KeyColumns<usize>],
    pub separator: u8,
    pub n_columns: usize,
}

pub struct Sifted {
    pub lines: Vec<u8>,
    pub n_dropped: usize,
    /// For each build, the sites that the lines met without a match.
    pub near_misses: Vec<Hits>,
}

/// Where the next line begins, and how many separators the text has up to there.
#[derive(Clone, Copy, Default)]
struct LineEnd {
    after: usize,
    n_separators: usize,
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
        let sift = |ends: &mut Vec<LineEnd>, piece| {
            let ends = reuse(ends, STRETCH_BYTES + 2);
            vectorized!(simd => self.sift_piece(simd, piece, ends))
        };
        let parts: Vec<Sifted> = parallel::map_with(pieces, work, Vec::new, sift).into_iter().collect::<Option<_>>()?;
        let mut all = self.nothing();
        all.lines.make_room(parts.iter().map(|part| part.lines.len()).sum());
        for part in parts {
            all.lines.extend_from_slice(&part.lines);
            all.n_dropped += part.n_dropped;
            all.near_misses.iter_mut().zip(part.near_misses).for_each(|(all, part)| all.extend(part));
        }
        Some(all)
    }

    fn nothing(&self) -> Sifted {
        Sifted { lines: Vec::new(), n_dropped: 0, near_misses: self.builds.iter().map(|_| Hits::default()).collect() }
    }

    #[inline(always)]
    fn sift_piece<S: Simd>(&self, simd: S, text: &[u8], ends: &mut [LineEnd]) -> Option<Sifted> {
        let n_read = self.builds.iter().flat_map(KeyColumns::all).max().map_or(0, |last| last + 1);
        let (mut sifted, mut starts) = (self.nothing(), memory::filled(0, n_read + 1));
        let (mut pattern, mut previous, mut n_separators) = (None, LineEnd::default(), 0);
        // The last line may lack its end, which the padding then supplies.
        for stretch in parallel::cut(0..text.len() + usize::from(!text.ends_with(b"\n")), STRETCH_BYTES) {
            let n_ends = self.find_ends(simd, text, stretch, &mut n_separators, ends)?;
            let mut ends = &ends[..n_ends];
            loop {
                let (n_passed, key) =
                    pattern.map_or((0, None), |pattern| self.pass_over(simd, pattern, text, &mut previous, ends));
                sifted.n_dropped += n_passed;
                ends = &ends[n_passed..];
                let Some(&end) = ends.split_off_first().filter(|_| previous.after < text.len()) else { break };
                let (line, rest) = (&text[previous.after..end.after - 1], &text[previous.after..]);
                let is_kept = match key {
                    Some(key) => self.index.search(&key, &mut sifted.near_misses[0]).is_some(),
                    None if !self.is_whole(previous, end) || line.starts_with(b"#") => true,
                    None => {
                        self.split(simd, line, rest, &mut starts);
                        if let [KeyColumns::Four(columns)] = self.builds {
                            let cells = columns.map(|at| starts[at]..starts[at + 1] - 1);
                            // Making one costs more than reading a line, so a file that has no use for any gets few.
                            if n_passed > 0 || sifted.n_dropped % 16 == 0 {
                                pattern = Pattern::of(simd, line, cells, self.separator).or(pattern);
                            }
                        }
                        self.matches(line, &starts, &mut sifted.near_misses)
                    }
                };
                if is_kept {
                    sifted.lines.make_room(line.len() + 1);
                    sifted.lines.extend_from_slice(&rest[..rest.len().min(line.len() + 1)]);
                } else {
                    sifted.n_dropped += 1;
                }
                previous = end;
            }
        }
        Some(sifted)
    }

    #[inline(always)]
    fn is_whole(&self, previous: LineEnd, end: LineEnd) -> bool {
        end.n_separators - previous.n_separators + 1 == self.n_columns
    }

    /// The number of first lines that fit the pattern and are at no site of the index, and the key of the next if it
    /// fits.
    #[inline(always)]
    fn pass_over<S: Simd>(
        &self,
        simd: S,
        pattern: Pattern<S>,
        text: &[u8],
        previous: &mut LineEnd,
        ends: &[LineEnd],
    ) -> (usize, Option<Key>) {
        let (mut last, mut n_passed, mut key, filter) = (*previous, 0, None, self.index.filter());
        for &end in ends {
            let start = text.get(last.after..).and_then(<[u8]>::first_chunk).filter(|_| self.is_whole(last, end));
            let Some(start) = start else { break };
            let Some(site) = pattern.site(simd, start) else { break };
            if filter.may_have(site) {
                key = Some(pattern.key(site, start));
                break;
            }
            (last, n_passed) = (end, n_passed + 1);
        }
        *previous = last;
        (n_passed, key)
    }

    /// Writes the line ends in a stretch, and gives their number. None if it has a quote.
    #[inline(always)]
    fn find_ends<S: Simd>(
        &self,
        simd: S,
        text: &[u8],
        stretch: std::ops::Range<usize>,
        n_separators: &mut usize,
        ends: &mut [LineEnd],
    ) -> Option<usize> {
        let (mut n_ends, mut quotes, mut before, separator) = (0, 0, *n_separators, self.separator);
        for at in stretch.step_by(64) {
            let bytes = load(simd, &text[at..]);
            let (mut breaks, separators) = (places(simd, bytes, b'\n'), places(simd, bytes, separator));
            quotes |= places(simd, bytes, b'"');
            // An end is written whether there is one or not, since a branch on that would be mispredicted.
            loop {
                let within = (separators & breaks.wrapping_sub(1) & !breaks).count_ones() as usize;
                ends[n_ends] =
                    LineEnd { after: at + breaks.trailing_zeros() as usize + 1, n_separators: before + within };
                n_ends += usize::from(breaks != 0);
                breaks &= breaks.wrapping_sub(1);
                if breaks == 0 {
                    break;
                }
            }
            before += separators.count_ones() as usize;
        }
        *n_separators = before;
        (quotes == 0).then_some(n_ends)
    }

    /// Notes where the first cells of a whole line begin. Each ends a byte before the next.
    #[inline(always)]
    fn split<S: Simd>(&self, simd: S, line: &[u8], rest: &[u8], starts: &mut [usize]) {
        let (mut at, mut separators) = (0, places(simd, load(simd, rest), self.separator));
        for start in &mut starts[1..] {
            while separators == 0 && at + 64 < line.len() {
                at += 64;
                separators = places(simd, load(simd, &rest[at..]), self.separator);
            }
            *start =
                (at + separators.trailing_zeros() as usize).min(line.len() - usize::from(line.ends_with(b"\r"))) + 1;
            separators &= separators.wrapping_sub(1);
        }
    }

    /// Whether the line names a variant of the index by any build, or by one of them none at all.
    #[inline(always)]
    fn matches(&self, line: &[u8], starts: &[usize], near_misses: &mut [Hits]) -> bool {
        let cell = |column: usize| &line[starts[column]..starts[column + 1] - 1];
        for (columns, hits) in self.builds.iter().zip(near_misses) {
            let variant = match *columns {
                KeyColumns::One(column) => Variant::of_text(cell(column)),
                KeyColumns::Four([a, b, c, d]) => Variant::of_cells([cell(a), cell(b), cell(c), cell(d)]),
            };
            match variant {
                Some(variant) if self.index.look_up(&variant, hits).is_none() => {}
                _ => return true,
            }
        }
        false
    }
}

/// The first bytes of `text`, padded with line ends.
#[inline(always)]
fn load<S: Simd>(simd: S, text: &[u8]) -> u8x64<S> {
    #[cold]
    fn padded(end: &[u8]) -> [u8; 64] {
        let mut bytes = [b'\n'; 64];
        bytes[..end.len()].copy_from_slice(end);
        bytes
    }
    match text.first_chunk() {
        Some(&bytes) => bytes.simd_into(simd),
        None => padded(text).simd_into(simd),
    }
}

#[inline(always)]
fn places<S: Simd>(simd: S, bytes: u8x64<S>, wanted: u8) -> u64 {
    bytes.simd_eq(u8x64::splat(simd, wanted)).to_bitmask()
}
