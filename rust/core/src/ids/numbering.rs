//! Numbering texts as they first appear, in a table that stays in cache if they are few.

use std::ops::Range;

use foldhash::HashMap;

use super::NO_ID;
use super::spelling::is_no_id_mark;
use super::token_table::{TokenTable, UNKNOWN};
use crate::column::{Stretch, Texts, Token, WordBlock};
use crate::memory::{self, Grow};
use crate::random::Draws;

/// With more distinct texts than this, the table is too far from the cache.
pub(super) const MOST_NUMBERED: usize = 1 << 19;

pub(super) struct Numbering<'a> {
    texts: &'a Texts,
    /// Whether `NA` and its like get [`NO_ID`], as an empty text does.
    marks_are_missing: bool,
    tokens: TokenTable,
    long_texts: HashMap<Vec<u8>, u32>,
    /// Where the current chunk of a dictionary column starts, and the number of each of its entries.
    dictionary: (usize, Vec<u32>),
    block: Box<WordBlock>,
    spare: Vec<u8>,
    /// The row at which each number first appeared.
    pub(super) first_rows: Vec<u32>,
}

impl<'a> Numbering<'a> {
    /// `distinct` is about how many texts to make room for.
    pub(super) fn new(texts: &'a Texts, marks_are_missing: bool, distinct: usize) -> Self {
        Self {
            texts,
            marks_are_missing,
            tokens: TokenTable::new(distinct),
            long_texts: HashMap::default(),
            dictionary: (usize::MAX, Vec::new()),
            block: Box::default(),
            spare: Vec::new(),
            first_rows: Vec::new(),
        }
    }

    pub(super) fn number_row(&mut self, row: usize) -> u32 {
        self.number_text(self.texts, row, row)
    }

    /// The number of `row`, whose text is at `place` in `texts`.
    fn number_text(&mut self, texts: &Texts, place: usize, row: usize) -> u32 {
        let (text, next) = (texts.get(place, &mut self.spare), self.first_rows.len() as u32);
        let token = Token::of(text);
        if token.is_whole() {
            let cell = self.tokens.find(token);
            if self.tokens.number_in(cell) != UNKNOWN {
                return self.tokens.number_in(cell);
            }
            if text.bytes().is_empty() || (self.marks_are_missing && is_no_id_mark(text.bytes())) {
                self.tokens.insert(cell, token, NO_ID);
                return NO_ID;
            }
            self.tokens.insert(cell, token, next);
        } else if let Some(&number) = self.long_texts.get(text.bytes()) {
            return number;
        } else {
            self.long_texts.add((memory::copied(text.bytes()), next));
        }
        self.first_rows.add(row as u32);
        next
    }

    /// Writes the number of each row.
    pub(super) fn number(&mut self, rows: Range<usize>, numbers: &mut [u32]) {
        for stretch in self.texts.stretches(rows.clone()) {
            let numbers = &mut numbers[stretch.rows.start - rows.start..stretch.rows.end - rows.start];
            match stretch.dictionary() {
                Some(entries) => self.number_coded(&stretch, entries, numbers),
                None => self.number_plain(&stretch, numbers),
            }
        }
    }

    /// Whether the tokens are long, and whether all were known.
    fn look_up(&mut self, stretch: &Stretch, numbers: &mut [u32]) -> (bool, bool) {
        let long = stretch.tokens(&mut self.block);
        let look_up = if long { TokenTable::look_up::<true> } else { TokenTable::look_up::<false> };
        (long, look_up(&self.tokens, &self.block, numbers))
    }

    fn number_plain(&mut self, stretch: &Stretch, numbers: &mut [u32]) {
        let (long, false) = self.look_up(stretch, numbers) else { return };
        for (at, number) in numbers.iter_mut().enumerate().filter(|(_, number)| **number == UNKNOWN) {
            *number = self.number_row(stretch.rows.start + at);
            // A number, or a text with spaces around it, has another token than the text that it stands for.
            let token = Token::at(&self.block, at, long);
            let cell = self.tokens.find(token);
            if token.is_whole() && self.tokens.number_in(cell) == UNKNOWN {
                self.tokens.insert(cell, token, *number);
            }
        }
    }

    fn number_coded(&mut self, stretch: &Stretch, entries: &Texts, numbers: &mut [u32]) {
        let (chunk_start, mut by_entry) = std::mem::take(&mut self.dictionary);
        if chunk_start != stretch.chunk_start {
            by_entry = memory::filled(NO_ID, entries.len() + 1);
            for part in entries.stretches(0..entries.len()) {
                self.look_up(&part, &mut by_entry[part.rows.clone()]);
            }
        }
        stretch.entries(numbers);
        for (row, number) in stretch.rows.clone().zip(numbers) {
            let known = &mut by_entry[*number as usize];
            // An entry is numbered only once a row has it.
            if *known == UNKNOWN {
                *known = self.number_text(entries, *number as usize, row);
            }
            *number = *known;
        }
        self.dictionary = (stretch.chunk_start, by_entry);
    }
}

/// About how many distinct ids a column has, from the repeats in a random sample (Chao 1984). It only ever chooses
/// between ways to the same answer. If each id has two rows, it comes to about the number of rows.
/// Above `most` it is rough, which allows a smaller sample.
pub(super) fn estimate_distinct(ids: &Texts, most: usize) -> usize {
    let mut draws = Draws::new(0, 0);
    let mut rows: Vec<u32> = (0..4 * ids.len().min(4 * most).isqrt()).map(|_| draws.below(ids.len()) as u32).collect();
    rows.sort_unstable();
    rows.dedup();
    let sample = ids.take(&rows);
    let mut numbering = Numbering::new(&sample, true, rows.len());
    numbering.number(0..rows.len(), &mut rows);
    let mut counts = vec![0u32; numbering.first_rows.len()];
    rows.iter().filter(|&&number| number != NO_ID).for_each(|&number| counts[number as usize] += 1);
    let [once, twice] = [1, 2].map(|times| counts.iter().filter(|&&count| count == times).count());
    counts.len() + once * once.saturating_sub(1) / (2 * twice + 2)
}

/// Whether a [`Numbering`] for each thread beats a partition, given about how many distinct ids there are.
pub(super) fn suits_numbering(ids: &Texts, distinct: usize) -> bool {
    // Once the table has left the cache, the first sight of an id costs as much as the partition of many rows.
    distinct <= (ids.len() / if distinct > 1 << 16 { 24 } else { 4 }).min(MOST_NUMBERED)
}

/// The rows of a thread's share of a column. Each share meets every id for the first time, which the rest must repay.
pub(super) fn rows_per_share(len: usize, distinct: usize) -> usize {
    len.div_ceil(crate::parallel::threads()).max(1 << 17).max(64 * distinct.min(1 << 15))
}
