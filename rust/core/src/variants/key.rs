//! When two spellings are the same variant.
//!
//! `chr`, letter case, `M` for `MT`, and bases that both alleles share at either end do not count. Shared bases go
//! from the right first, which leaves an indel as far left as its own bases allow.

use crate::memory::Grow;
use crate::random::nth_draw;

/// Positions share a word with a base.
const POSITION_LIMIT: u64 = 1 << 56;

/// A variant in three words, which sort by chromosome, position and reference base. All are 0 for a row with no key.
///
/// Short names and alleles are held as they are, and long ones as a hash of 63 bits that is the same on every machine.
/// Two variants could be confused only if their hashes were equal at one position.
pub type Key = [u64; 3];
pub const NO_KEY: Key = [0; 3];

/// A chromosome and a position.
pub(super) type Site = (u64, u64);

#[inline(always)]
pub(super) fn site(key: &Key) -> Site {
    (key[0], key[1] >> 8)
}

/// The first reference base. An insertion has none.
pub(super) fn base(key: &Key) -> Option<u8> {
    Some(key[1] as u8).filter(|&base| base != 0)
}

#[inline(always)]
fn key((chromosome, position): Site, reference: &[u8], alternate: &[u8]) -> Key {
    let base = reference.first().map_or(0, u8::to_ascii_uppercase);
    [chromosome, position << 8 | u64::from(base), word(word(word(0, reference), b">"), alternate)]
}

#[inline(always)]
pub(super) fn substitution(site: Site, reference: u8, alternate: u8) -> Key {
    key(site, &[reference], &[alternate])
}

/// A variant without what does not count, but for letter case.
#[derive(Clone, Copy)]
pub struct Variant<'a> {
    chromosome: &'a [u8],
    position: u64,
    reference: &'a [u8],
    alternate: &'a [u8],
}

impl<'a> Variant<'a> {
    /// None unless the cells name one change of sequence: a missing cell or a symbolic allele does not.
    #[inline(always)]
    pub fn of_cells([chromosome, position, reference, alternate]: [&'a [u8]; 4]) -> Option<Self> {
        let (chromosome, mut position) = (chromosome_name(chromosome)?, parse_position(position)?);
        let (mut reference, mut alternate) = (allele(reference)?, allele(alternate)?);
        if reference.len() + alternate.len() > 2 && !reference.eq_ignore_ascii_case(alternate) {
            let same = |(a, b): &(&u8, &u8)| a.eq_ignore_ascii_case(b);
            let right = reference.iter().rev().zip(alternate.iter().rev()).take_while(same).count();
            (reference, alternate) = (&reference[..reference.len() - right], &alternate[..alternate.len() - right]);
            let left = reference.iter().zip(alternate).take_while(same).count();
            (position, reference, alternate) = (position + left as u64, &reference[left..], &alternate[left..]);
        }
        Some(Self { chromosome, position, reference, alternate })
    }

    /// From `1:100:A:G`, `chr1-100-A-G`, `1_100_A_G` and the like. It reads from the right, since the name of a contig
    /// may hold a separator.
    #[inline(always)]
    pub fn of_text(text: &'a [u8]) -> Option<Self> {
        // GTEx's ids end in the build.
        let text = if let [rest @ .., b'_', b'b', b'3', b'7' | b'8'] = text { rest } else { text };
        let (rest, alternate) = last_allele(text);
        let (rest, reference) = last_allele(without_separator(rest)?);
        let (rest, position) = split_end(without_separator(rest).unwrap_or(rest), u8::is_ascii_digit);
        Self::of_cells([without_separator(rest)?, position, reference, alternate])
    }

    #[inline(always)]
    pub(super) fn site(&self) -> Site {
        (word(0, self.chromosome), self.position)
    }

    #[inline(always)]
    pub fn key(&self) -> Key {
        key(self.site(), self.reference, self.alternate)
    }

    /// Appends the one spelling that all of this variant's share, such as `1:100:A:G` or `1:21:A:-`.
    pub fn write(&self, out: &mut Vec<u8>) {
        let mut digits = itoa::Buffer::new();
        let parts = [self.chromosome, digits.format(self.position).as_bytes(), self.reference, self.alternate];
        for (at, part) in parts.into_iter().enumerate() {
            out.add_all((at > 0).then_some(b':'));
            out.add_all((if part.is_empty() { b"-" } else { part }).iter().map(u8::to_ascii_uppercase));
        }
    }
}

/// Up to seven letters as they are, or a hash of more with the top bit set.
#[inline(always)]
fn word(start: u64, letters: &[u8]) -> u64 {
    letters.iter().fold(start, |word, letter| {
        let letter = u64::from(letter.to_ascii_uppercase());
        if word >> 48 == 0 { word << 8 | letter } else { nth_draw(word, letter) | 1 << 63 }
    })
}

#[inline(always)]
fn chromosome_name(cell: &[u8]) -> Option<&[u8]> {
    let name = match cell {
        [b'c' | b'C', b'h' | b'H', b'r' | b'R', name @ ..] => name,
        _ => cell,
    };
    match name {
        [] | [b'.' | b'#', ..] | b"NA" => None,
        b"M" | b"m" => Some(b"MT"),
        _ => name.iter().all(u8::is_ascii_graphic).then_some(name),
    }
}

#[inline(always)]
pub(super) fn parse_position(cell: &[u8]) -> Option<u64> {
    let (mut position, mut plain) = (0u64, (1..=16).contains(&cell.len()));
    for &byte in cell {
        plain &= byte.is_ascii_digit();
        position = position.wrapping_mul(10).wrapping_add(u64::from(byte & 15));
    }
    if plain { Some(position) } else { float_position(cell) }
}

/// pandas writes `100.0` in a column with gaps, and R writes `1e+05`.
#[cold]
fn float_position(cell: &[u8]) -> Option<u64> {
    let position: f64 = fast_float2::parse(cell).ok()?;
    (position.fract() == 0.0 && (0.0..POSITION_LIMIT as f64 / 2.0).contains(&position)).then_some(position as u64)
}

#[inline(always)]
pub(super) fn is_base(byte: &u8) -> bool {
    static IS_BASE: [bool; 256] = {
        let (mut table, mut byte) = ([false; 256], 0);
        while byte < 256 {
            table[byte] = matches!((byte as u8).to_ascii_uppercase(), b'A' | b'C' | b'G' | b'T' | b'N');
            byte += 1;
        }
        table
    };
    IS_BASE[usize::from(*byte)]
}

#[inline(always)]
fn allele(cell: &[u8]) -> Option<&[u8]> {
    match cell {
        [only] if is_base(only) => Some(cell),
        b"-" => Some(b""),
        b"" | b"NA" | b"NaN" | b"nan" => None,
        _ => cell.iter().all(is_base).then_some(cell),
    }
}

#[inline(always)]
fn split_end(text: &[u8], belongs: impl Fn(&u8) -> bool) -> (&[u8], &[u8]) {
    text.split_at(text.iter().rposition(|byte| !belongs(byte)).map_or(0, |last| last + 1))
}

#[inline(always)]
fn last_allele(text: &[u8]) -> (&[u8], &[u8]) {
    if text.ends_with(b"-") { text.split_at(text.len() - 1) } else { split_end(text, is_base) }
}

#[inline(always)]
fn without_separator(text: &[u8]) -> Option<&[u8]> {
    if let [rest @ .., b':' | b'-' | b'_' | b'>' | b'/' | b' '] = text { Some(rest) } else { None }
}
