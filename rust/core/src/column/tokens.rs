//! Numbers that stand in for texts, so that a text that was seen before is known without reading it again.

use std::ops::Range;

use super::{BLOCK, KeyBlock, TextChunk, TextLayout, Texts, WordBlock};

/// The top byte of a token is the length of a text that fits below it, or this for a number or a dictionary's code.
const CODED: u128 = 16 << 120;

impl Texts {
    /// Says nothing about its row.
    pub const NO_TOKEN: u128 = u128::MAX;

    /// Writes a token for each of at most a block of rows. Rows with the same token have the same text.
    pub fn tokens(&self, rows: Range<usize>, words: &mut WordBlock, tokens: &mut [u128; BLOCK]) {
        for (chunk, first, place) in self.chunks.pieces(rows.clone()) {
            let (chunk_start, tokens) = (rows.start + place.start - first, &mut tokens[place]);
            chunk.tokens(first..first + tokens.len(), CODED | (chunk_start as u128) << 64, words, tokens);
        }
    }
}

impl TextChunk {
    /// A code means something only within its chunk, so it is joined with the chunk's `mark`.
    fn tokens(&self, rows: Range<usize>, mark: u128, words: &mut WordBlock, tokens: &mut [u128]) {
        let coded = |key: i64| mark | u128::from(key as u64);
        match &self.layout {
            TextLayout::Dictionary { codes, .. } => {
                let keys = &mut [0i64; BLOCK][..rows.len()];
                codes.read(rows.start, keys);
                tokens.iter_mut().zip(keys).for_each(|(token, key)| *token = coded(*key));
            }
            TextLayout::Digits(numbers) => {
                let mut block = KeyBlock::default();
                numbers.keys(rows.clone(), &mut block);
                tokens.iter_mut().zip(block.iter()).for_each(|(token, key)| *token = key.map_or(0, coded));
            }
            _ => {
                self.words(rows.clone(), words, 0);
                let texts = words.words[0].iter().zip(&words.words[1]).zip(&words.lens);
                for (token, ((&low, &high), &len)) in tokens.iter_mut().zip(texts) {
                    let text = (u128::from(high) << 64 | u128::from(low)) & PREFIX_MASKS[len as usize % 16];
                    *token = if len < 16 { text | u128::from(len) << 120 } else { Texts::NO_TOKEN };
                }
            }
        }
        if let Some(validity) = &self.validity {
            validity.apply(rows.start, tokens, 0);
        }
    }
}

/// For each length, the bits of that many bytes.
const PREFIX_MASKS: [u128; 16] = {
    let (mut masks, mut len) = ([0; 16], 0);
    while len < 16 {
        masks[len] = (1 << (8 * len)) - 1;
        len += 1;
    }
    masks
};
