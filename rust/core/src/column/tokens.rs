//! Texts as a few words each, so that one that was seen before is known without reading it again.

use std::ops::Range;

use super::{BLOCK, KeyBlock, Text, TextChunk, TextLayout, Texts, WordBlock};
use crate::simd::vectorized;

/// Rows with the same token have the same text, if it [is whole](Self::is_whole).
///
/// ```text
/// bytes 0 to 14 | length | bytes 16 to 30 | byte 15      a text, padded with zeros
/// key | type    | NUMBER | 0                             a number
/// ```
///
/// So the first half is all that a text of up to 15 bytes needs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Token(pub [u64; 4]);

const TOO_LONG: u32 = 32;
const NUMBER: u64 = 33;
const TOP_BYTE: u64 = 0xff << 56;

impl Token {
    #[inline(always)]
    fn new([first, second, third, fourth]: [u64; 4], len: u32) -> Self {
        Self([
            first,
            second & !TOP_BYTE | u64::from(len.min(TOO_LONG)) << 56,
            third,
            fourth & !TOP_BYTE | second & TOP_BYTE,
        ])
    }

    pub fn of(text: Text) -> Self {
        Self::new([text.word(0), text.word(1), text.word(2), text.word(3)], text.bytes().len() as u32)
    }

    /// The token that [`Stretch::tokens`] wrote for a row.
    #[inline(always)]
    pub fn at(block: &WordBlock, row: usize, long: bool) -> Self {
        let [first, second, third, fourth] = &block.words;
        Self(if long { [first[row], second[row], third[row], fourth[row]] } else { [first[row], second[row], 0, 0] })
    }

    /// Whether the token holds all of its text.
    pub fn is_whole(self) -> bool {
        self.0[1] >> 56 != u64::from(TOO_LONG)
    }
}

/// Rows that lie in one chunk of a column.
pub struct Stretch<'a> {
    chunk: &'a TextChunk,
    /// Where the chunk starts in the column.
    pub chunk_start: usize,
    pub rows: Range<usize>,
}

impl Texts {
    /// `rows` in stretches of at most a block.
    pub fn stretches(&self, rows: Range<usize>) -> impl Iterator<Item = Stretch<'_>> {
        self.chunks.pieces(rows.clone()).flat_map(move |(chunk, first, place)| {
            let (start, end) = (rows.start + place.start, rows.start + place.end);
            super::blocks(start..end).map(move |rows| Stretch { chunk, chunk_start: start - first, rows })
        })
    }
}

impl<'a> Stretch<'a> {
    fn within_chunk(&self) -> Range<usize> {
        self.rows.start - self.chunk_start..self.rows.end - self.chunk_start
    }

    /// The chunk's dictionary, if it has one that is worth going through once.
    pub fn dictionary(&self) -> Option<&'a Texts> {
        match &self.chunk.layout {
            TextLayout::Dictionary { entries, .. } if entries.len() <= 2 * self.chunk.len => Some(entries),
            _ => None,
        }
    }

    /// Writes each row's place in the [`dictionary`](Self::dictionary), and its length for a row that has none.
    pub fn entries(&self, out: &mut [u32]) {
        let TextLayout::Dictionary { codes, entries } = &self.chunk.layout else { return };
        let (keys, first, none) = (&mut [0i64; BLOCK][..out.len()], self.within_chunk().start, entries.len() as i64);
        codes.read(first, keys);
        // The key of an unsigned 64-bit code has its top bit set.
        vectorized!([none] out.iter_mut().zip(&*keys).for_each(|(out, key)| *out = none.min(key & i64::MAX) as u32));
        if let Some(validity) = &self.chunk.validity {
            validity.apply(first, out, none as u32);
        }
    }

    /// Writes the token of each row, untrimmed. Returns whether any is long; if not, only their first halves are
    /// written.
    pub fn tokens(&self, block: &mut WordBlock) -> bool {
        let (rows, len) = (self.within_chunk(), self.rows.len());
        if let TextLayout::Digits(numbers) = &self.chunk.layout {
            let (mut keys, [first, second, ..]) = (KeyBlock::default(), &mut block.words);
            numbers.keys(rows.clone(), &mut keys);
            // Chunks may differ in type, and then equal keys are different numbers.
            first[..len].copy_from_slice(bytemuck::cast_slice(keys.keys()));
            second[..len].fill(NUMBER << 56 | numbers.number_type().widened() as u64);
            for words in [&mut first[..len], &mut second[..len]] {
                keys.present()
                    .into_iter()
                    .flatten()
                    .zip(&mut *words)
                    .for_each(|(&flag, word)| *word *= u64::from(flag));
                self.chunk.validity.iter().for_each(|validity| validity.apply(rows.start, words, 0));
            }
            return false;
        }
        self.chunk.words(rows, block, 0);
        vectorized!([len] {
            let long = block.lens[..len].iter().fold(0, |most, &len| len.max(most)) > 15;
            if long { make_tokens::<4>(block, len) } else { make_tokens::<2>(block, len) }
            long
        })
    }
}

#[inline(always)]
fn make_tokens<const WORDS: usize>(block: &mut WordBlock, n_rows: usize) {
    for row in 0..n_rows.min(BLOCK) {
        let (len, mut words) = (block.lens[row], [0; 4]);
        for (place, word) in words.iter_mut().enumerate().take(WORDS) {
            let bits = (8 * u64::from(len)).saturating_sub(64 * place as u64);
            *word = block.words[place][row] & if bits >= 64 { u64::MAX } else { !(u64::MAX << bits) };
        }
        for (out, word) in block.words.iter_mut().zip(Token::new(words, len).0).take(WORDS) {
            out[row] = word;
        }
    }
}
