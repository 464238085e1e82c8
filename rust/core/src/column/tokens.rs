//! Texts as a few words each, so that one that was seen before is known without reading it again.

use std::ops::Range;

use super::{BLOCK, KeyBlock, Text, TextChunk, TextLayout, Texts, WordBlock};
use crate::simd::vectorized;

/// Rows with the same token have the same text, unless it is longer than [`Token::LONGEST`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Token {
    /// The text, padded with zeros, or the key of a number.
    pub words: [u64; 4],
    /// The length of the text, or a mark for a number.
    pub len: u32,
}

impl Token {
    pub const LONGEST: u32 = 32;
    const NUMBER: u32 = u32::MAX;

    pub fn of(text: Text) -> Self {
        Self { words: std::array::from_fn(|place| text.word(place)), len: text.bytes().len() as u32 }
    }

    /// Whether the token holds all of its text.
    pub fn is_whole(self) -> bool {
        self.len <= Self::LONGEST || self.len == Self::NUMBER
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

    /// Writes the token of each row, untrimmed, and returns whether their last two words were written or are all zero.
    pub fn tokens(&self, block: &mut WordBlock) -> bool {
        let (rows, len) = (self.within_chunk(), self.rows.len());
        if let TextLayout::Digits(numbers) = &self.chunk.layout {
            let mut keys = KeyBlock::default();
            numbers.keys(rows, &mut keys);
            // Chunks may differ in type, and then equal keys are different numbers.
            block.words[1][..len].fill(numbers.number_type().widened() as u64);
            block.words[0][..len].copy_from_slice(bytemuck::cast_slice(keys.keys()));
            block.lens[..len].fill(Token::NUMBER);
            keys.mark_missing(&mut block.lens[..len], 0);
            if let Some(validity) = &self.chunk.validity {
                validity.apply(self.within_chunk().start, &mut block.lens[..len], 0);
            }
            vectorized!(clear_padding::<2>(block, len));
            return false;
        }
        let long = self.chunk.words(rows, block, 0);
        vectorized!(if long { clear_padding::<4>(block, len) } else { clear_padding::<2>(block, len) });
        long
    }
}

#[inline(always)]
fn clear_padding<const WORDS: usize>(block: &mut WordBlock, len: usize) {
    for (place, words) in block.words[..WORDS].iter_mut().enumerate() {
        for (word, &len) in words[..len].iter_mut().zip(&block.lens) {
            let bits = (8 * u64::from(len)).saturating_sub(64 * place as u64);
            *word &= if bits >= 64 { u64::MAX } else { !(u64::MAX << bits) };
        }
    }
}
