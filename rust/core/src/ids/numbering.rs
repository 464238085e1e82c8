//! Numbering texts as they first appear, in a table that stays in cache if they are few.

use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::HashMap;

use super::NO_ID;
use super::spelling::is_no_id_mark;
use crate::column::{BLOCK, Stretch, Texts, Token, WordBlock};
use crate::memory::{self, Grow};
use crate::random::Draws;
use crate::simd::vectorized;

const UNKNOWN: u32 = NO_ID - 1;

/// A token's first two words, which are all that most ids have, and its number.
#[derive(Clone, Copy)]
struct Entry {
    head: [u64; 2],
    len: u32,
    number: u32,
}

/// From tokens to numbers, by linear probing. A library's map cannot hash a block with SIMD and probe it without a
/// branch, which makes this several times faster.
struct TokenTable {
    /// Places in `entries`. The first entry equals no token, and stands for an empty cell.
    cells: Vec<u32>,
    entries: Vec<Entry>,
    tails: Vec<[u64; 2]>,
    /// Random, so that no input makes long chains. The numbers do not depend on them.
    multipliers: [u64; 5],
}

#[inline(always)]
fn cell_of(words: [u64; 4], multipliers: [u64; 5], shift: u32) -> u32 {
    let sum = (0..4).fold(0u64, |sum, place| sum.wrapping_add(words[place].wrapping_mul(multipliers[place])));
    ((sum ^ sum >> 32).wrapping_mul(multipliers[4]) >> shift) as u32
}

impl TokenTable {
    fn new() -> Self {
        let random = foldhash::fast::RandomState::default();
        let nothing = Entry { head: [1, 1], len: 0, number: UNKNOWN };
        let multipliers = std::array::from_fn(|place| random.hash_one(place) | 1);
        Self { cells: vec![0; 1024], entries: vec![nothing], tails: vec![[0; 2]], multipliers }
    }

    fn shift(&self) -> u32 {
        64 - self.cells.len().trailing_zeros()
    }

    /// The cell that holds `token`, or the empty one where it belongs, looking from `cell` on.
    #[inline(always)]
    fn probe(&self, token: Token, mut cell: usize) -> usize {
        loop {
            let at = self.cells[cell] as usize;
            let Entry { head, len, .. } = self.entries[at];
            let same = (head[0] == token.words[0]) & (head[1] == token.words[1]) & (len == token.len);
            if at == 0 || (same && (len <= 16 || self.tails[at] == token.words[2..])) {
                return cell;
            }
            cell = (cell + 1) & (self.cells.len() - 1);
        }
    }

    fn find(&self, token: Token) -> usize {
        self.probe(token, cell_of(token.words, self.multipliers, self.shift()) as usize)
    }

    fn number_in(&self, cell: usize) -> u32 {
        self.entries[self.cells[cell] as usize].number
    }

    /// Adds a token that is not there yet, at the cell that [`find`](Self::find) gave.
    fn insert(&mut self, cell: usize, token: Token, number: u32) {
        let [first, second, third, fourth] = token.words;
        self.cells[cell] = self.entries.len() as u32;
        self.entries.add(Entry { head: [first, second], len: token.len, number });
        self.tails.add([third, fourth]);
        if 3 * self.entries.len() > self.cells.len() {
            self.cells = memory::zeroed(self.cells.len() * if self.cells.len() < 1 << 16 { 4 } else { 2 });
            for at in 1..self.entries.len() {
                let (Entry { head, len, .. }, tail) = (self.entries[at], self.tails[at]);
                let cell = self.find(Token { words: [head[0], head[1], tail[0], tail[1]], len });
                self.cells[cell] = at as u32;
            }
        }
    }

    /// Writes the number of each token of a block, or [`UNKNOWN`], and returns whether all were known.
    fn look_up<const LONG: bool>(&self, block: &WordBlock, numbers: &mut [u32]) -> bool {
        let (len, multipliers, shift) = (numbers.len().min(BLOCK), self.multipliers, self.shift());
        let (mut cells, mut missed, mut n_missed) = ([0; BLOCK], [0u16; BLOCK], 0);
        vectorized!([len, multipliers, shift] {
            for (row, cell) in cells[..len].iter_mut().enumerate() {
                *cell = cell_of(token_at(block, row, LONG).words, multipliers, shift);
            }
        });
        // Most tokens lie in their first cell, so the others are put off and cost this loop no branch.
        let (table, entries) = (&self.cells[..], &self.entries[..]);
        for (row, number) in numbers[..len].iter_mut().enumerate() {
            let (at, Token { words, len }) = (table[cells[row] as usize] as usize, token_at(block, row, LONG));
            let entry = &entries[at];
            let mut differs = (entry.head[0] ^ words[0]) | (entry.head[1] ^ words[1]) | u64::from(entry.len ^ len);
            if LONG {
                differs |= (self.tails[at][0] ^ words[2]) | (self.tails[at][1] ^ words[3]);
            }
            (*number, missed[n_missed % BLOCK]) = (entry.number, row as u16);
            n_missed += usize::from(differs != 0);
        }
        missed[..n_missed].iter().map(|&row| usize::from(row)).fold(true, |known, row| {
            numbers[row] = self.number_in(self.probe(token_at(block, row, LONG), cells[row] as usize));
            known & (numbers[row] != UNKNOWN)
        })
    }
}

#[inline(always)]
fn token_at(block: &WordBlock, row: usize, long: bool) -> Token {
    let words = std::array::from_fn(|place| if long || place < 2 { block.words[place][row] } else { 0 });
    Token { words, len: block.lens[row] }
}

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
    pub(super) fn new(texts: &'a Texts, marks_are_missing: bool) -> Self {
        Self {
            texts,
            marks_are_missing,
            tokens: TokenTable::new(),
            long_texts: HashMap::default(),
            dictionary: (usize::MAX, Vec::new()),
            block: Box::default(),
            spare: Vec::new(),
            first_rows: Vec::new(),
        }
    }

    pub(super) fn number_row(&mut self, row: usize) -> u32 {
        let (text, next) = (self.texts.get(row, &mut self.spare), self.first_rows.len() as u32);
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
            let token = token_at(&self.block, at, long);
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
                *known = self.number_row(row);
            }
            *number = *known;
        }
        self.dictionary = (stretch.chunk_start, by_entry);
    }
}

/// About how many distinct ids a column has, from the repeats in a random sample (Chao 1984). It only ever chooses
/// between ways to the same answer. If each id has two rows, it comes to about the number of rows.
pub(super) fn estimate_distinct(ids: &Texts) -> usize {
    let mut draws = Draws::new(0, 0);
    let mut rows: Vec<u32> = (0..4 * ids.len().isqrt()).map(|_| draws.below(ids.len()) as u32).collect();
    rows.sort_unstable();
    rows.dedup();
    let sample = ids.take(&rows);
    let mut numbering = Numbering::new(&sample, true);
    numbering.number(0..rows.len(), &mut rows);
    let mut counts = vec![0u32; numbering.first_rows.len()];
    rows.iter().filter(|&&number| number != NO_ID).for_each(|&number| counts[number as usize] += 1);
    let [once, twice] = [1, 2].map(|times| counts.iter().filter(|&&count| count == times).count());
    counts.len() + once * once.saturating_sub(1) / (2 * twice + 2)
}

/// Whether a [`Numbering`] for each thread beats a partition, given about how many distinct ids there are.
pub(super) fn suits_numbering(ids: &Texts, distinct: usize) -> bool {
    distinct <= (ids.len() / 4).min(1 << 19)
}

/// The rows of a column, cut into a share for each thread.
pub(super) fn rows_per_share(len: usize) -> usize {
    len.div_ceil(crate::parallel::threads()).max(1 << 17)
}
