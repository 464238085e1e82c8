//! A block of texts as machine words, for kernels that treat many ids at once.

use std::ops::Range;

use fearless_simd::{Simd, prelude::*, u32x16};

use super::text::load_short;
use super::{BLOCK, NumberType, Text, TextChunk, TextLayout, Texts, Values};
use crate::simd::{prefetch_far, vectorized};

/// The first 32 bytes of each row of a block, untrimmed, laid out for SIMD. Bytes past a row's length mean nothing.
#[repr(C, align(64))]
pub struct WordBlock {
    pub words: [[u64; BLOCK]; 4],
    pub lens: [u32; BLOCK],
}

impl Default for WordBlock {
    fn default() -> Self {
        Self { words: [[0; BLOCK]; 4], lens: [0; BLOCK] }
    }
}

impl WordBlock {
    /// Stores the length of `text`, and its two words from `place` on.
    #[inline(always)]
    fn store(&mut self, row: usize, text: Text, place: usize) {
        let bytes = text.rest.get(8 * place..).unwrap_or_default();
        let pair = u128::from_le_bytes(bytes.first_chunk().copied().unwrap_or_else(|| load_short(bytes)));
        (self.words[place][row % BLOCK], self.words[place + 1][row % BLOCK]) = (pair as u64, (pair >> 64) as u64);
        self.lens[row % BLOCK] = text.bytes().len() as u32;
    }
}

impl Texts {
    /// Fills `block` with at most a block of rows, and returns whether any is longer than 16 bytes.
    pub fn words(&self, rows: Range<usize>, block: &mut WordBlock) -> bool {
        let pieces = self.chunks.pieces(rows);
        pieces.fold(false, |long, (chunk, first, place)| {
            long | chunk.words(first..first + place.len(), block, place.start)
        })
    }
}

impl TextChunk {
    /// Stores `rows` in `block`, from its row `at` on: their first 16 bytes, and 16 more if any is that long.
    pub(super) fn words(&self, rows: Range<usize>, block: &mut WordBlock, at: usize) -> bool {
        let (place, mut spare) = (at..at + rows.len(), Vec::new());
        let longest =
            |block: &WordBlock| vectorized!(block.lens[place.clone()].iter().fold(0, |most, &len| len.max(most)));
        if let (TextLayout::Views { views, .. }, None) = (&self.layout, &self.validity) {
            // Texts of up to 12 bytes lie in the views themselves, so all can be taken at once.
            let views = &views.as_chunks::<16>().0[rows.clone()];
            let ([first, second, ..], lens) = (&mut block.words, &mut block.lens[place.clone()]);
            vectorized!(split_views(views, &mut first[place.clone()], &mut second[place.clone()], lens));
            if longest(block) <= 12 {
                return false;
            }
        }
        if let (TextLayout::Fixed { cells, width }, None) = (&self.layout, &self.validity)
            && cells.number_type != NumberType::U8
            && !cells.swapped
            && (1..=128).contains(width)
            && vectorized!(simd => narrow_cells(simd, cells, *width / 4, rows.clone(), block, at))
        {
            return longest(block) > 16;
        }
        let mut row = at;
        self.visit(
            rows.clone(),
            &mut spare,
            #[inline(always)]
            |text| {
                block.store(row, text, 0);
                row += 1;
            },
        );
        let long = longest(block) > 16;
        if long {
            row = at;
            self.visit(
                rows,
                &mut spare,
                #[inline(always)]
                |text| {
                    block.store(row, text, 2);
                    row += 1;
                },
            );
        }
        long
    }
}

/// Stores rows of up to 32 four-byte characters, padded with zeros. False unless they are all ASCII.
#[inline(always)]
fn narrow_cells<S: Simd>(
    simd: S,
    cells: &Values,
    n_characters: usize,
    rows: Range<usize>,
    block: &mut WordBlock,
    at: usize,
) -> bool {
    let (place, mut all) = (at..at + rows.len(), u32x16::splat(simd, 0));
    for half in 0..2 {
        if 16 * half >= n_characters {
            block.words[2..].iter_mut().for_each(|words| words[place.clone()].fill(0));
            break;
        }
        let in_cell = u32x16::from_fn(simd, |lane| if 16 * half + lane < n_characters { u32::MAX } else { 0 });
        for (at, row) in place.clone().zip(rows.clone()) {
            let rest = cells.data.get(cells.offset(row) + 64 * half..).unwrap_or_default();
            let Some(bytes) = rest.first_chunk::<64>() else { return false };
            prefetch_far(rest.as_ptr().wrapping_offset(128 * cells.stride));
            let characters = u32x16::simd_from(simd, bytemuck::cast::<_, [u32; 16]>(*bytes)) & in_cell;
            all |= characters;
            let pair = u128::from_le_bytes(<[u32; 16]>::from(characters).map(|character| character as u8));
            (block.words[2 * half][at % BLOCK], block.words[2 * half + 1][at % BLOCK]) =
                (pair as u64, (pair >> 64) as u64);
        }
    }
    for at in place {
        let end = |word: usize| match block.words[word][at % BLOCK] {
            0 => 0,
            bytes => 8 * (word as u32 + 1) - bytes.leading_zeros() / 8,
        };
        block.lens[at % BLOCK] = end(0).max(end(1)).max(end(2)).max(end(3));
    }
    !all.simd_gt(0x7f).any_true()
}

#[inline(always)]
fn split_views(views: &[[u8; 16]], first: &mut [u64], second: &mut [u64], lens: &mut [u32]) {
    let split = |view: &[u8; 16]| {
        let [low, high] = bytemuck::cast::<_, [[u8; 8]; 2]>(*view).map(u64::from_le_bytes);
        (low as u32, low >> 32 | high << 32, high >> 32)
    };
    let (groups, rest) = views.as_chunks::<32>();
    let outs =
        lens.as_chunks_mut::<32>().0.iter_mut().zip(first.as_chunks_mut::<32>().0).zip(second.as_chunks_mut::<32>().0);
    for (views, ((lens, first), second)) in groups.iter().zip(outs) {
        (0..8).for_each(|line| prefetch_far(views.as_ptr().cast::<u8>().wrapping_add(16 * BLOCK + 64 * line)));
        let mut parts = ([0; 32], [0; 32], [0; 32]);
        for (at, view) in views.iter().enumerate() {
            (parts.0[at], parts.1[at], parts.2[at]) = split(view);
        }
        (*lens, *first, *second) = parts;
    }
    for (at, view) in (32 * groups.len()..).zip(rest) {
        (lens[at], first[at], second[at]) = split(view);
    }
}
