//! From tokens to numbers, by linear probing.
//!
//! A library's map takes one key at a time and branches on each. This one takes a block through each step in turn, so
//! that hashing uses SIMD and the cache misses overlap, which is several times faster.

use std::hash::BuildHasher;

use super::NO_ID;
use crate::column::{BLOCK, Token, WordBlock};
use crate::memory::{self, Grow};
use crate::simd::{for_each_flagged, unrolled, vectorized};

/// The number of a token that is not in the table.
pub(super) const UNKNOWN: u32 = NO_ID - 1;

pub(super) struct TokenTable {
    /// Places in the three lists below, whose first entries stand for an empty cell.
    cells: Vec<u32>,
    heads: Vec<[u64; 2]>,
    tails: Vec<[u64; 2]>,
    numbers: Vec<u32>,
    /// Random, so that no input makes long chains. The numbers do not depend on them.
    multipliers: [u64; 5],
}

#[inline(always)]
fn cell_of(Token(words): Token, by: [u64; 5], shift: u32) -> u32 {
    let term = |place: usize| words[place].wrapping_mul(by[place]);
    let sum = term(0).wrapping_add(term(1)).wrapping_add(term(2)).wrapping_add(term(3));
    ((sum ^ sum >> 32).wrapping_mul(by[4]) >> shift) as u32
}

impl TokenTable {
    pub(super) fn new(expected: usize) -> Self {
        let random = foldhash::fast::RandomState::default();
        let multipliers = std::array::from_fn(|place| random.hash_one(place) | 1);
        Self {
            cells: memory::zeroed((3 * expected).next_power_of_two().max(256)),
            heads: vec![[0; 2]],
            tails: vec![[0; 2]],
            numbers: vec![UNKNOWN],
            multipliers,
        }
    }

    fn shift(&self) -> u32 {
        64 - self.cells.len().trailing_zeros()
    }

    /// Whether the search for a token must go on after this entry. Without `LONG`, its first half tells.
    #[inline(always)]
    fn is_another<const LONG: bool>(&self, entry: usize, Token(words): Token) -> bool {
        let mut differs = (self.heads[entry][0] ^ words[0]) | (self.heads[entry][1] ^ words[1]);
        if LONG {
            differs |= (self.tails[entry][0] ^ words[2]) | (self.tails[entry][1] ^ words[3]);
        }
        (differs != 0) & (entry != 0)
    }

    /// The cell that holds `token`, or the empty one where it belongs.
    pub(super) fn find(&self, token: Token) -> usize {
        let mut cell = cell_of(token, self.multipliers, self.shift()) as usize;
        while self.is_another::<true>(self.cells[cell] as usize, token) {
            cell = (cell + 1) & (self.cells.len() - 1);
        }
        cell
    }

    pub(super) fn number_in(&self, cell: usize) -> u32 {
        self.numbers[self.cells[cell] as usize]
    }

    /// Adds a token that is not there yet, at the cell that [`find`](Self::find) gave.
    pub(super) fn insert(&mut self, cell: usize, Token([first, second, third, fourth]): Token, number: u32) {
        self.cells[cell] = self.numbers.len() as u32;
        self.heads.add([first, second]);
        self.tails.add([third, fourth]);
        self.numbers.add(number);
        if 3 * self.numbers.len() > self.cells.len() {
            self.cells = memory::zeroed(2 * self.cells.len());
            for entry in 1..self.numbers.len() {
                let (head, tail) = (self.heads[entry], self.tails[entry]);
                let cell = self.find(Token([head[0], head[1], tail[0], tail[1]]));
                self.cells[cell] = entry as u32;
            }
        }
    }

    /// Writes the number of each token of a block, or [`UNKNOWN`], and returns whether all were known.
    pub(super) fn look_up<const LONG: bool>(&self, block: &WordBlock, numbers: &mut [u32]) -> bool {
        let (len, multipliers, shift, last) =
            (numbers.len().min(BLOCK), self.multipliers, self.shift(), self.cells.len() - 1);
        let (mut cells, mut entries, mut is_missed) = ([0; BLOCK], [0; BLOCK], [0; BLOCK]);
        vectorized!([len, multipliers, shift] {
            for (row, cell) in cells[..len].iter_mut().enumerate() {
                *cell = cell_of(Token::at(block, row, LONG), multipliers, shift);
            }
        });
        unrolled(&cells[..len], &mut entries, |cell, entry| *entry = self.cells[cell as usize & last]);
        for (row, missed) in is_missed[..len].iter_mut().enumerate() {
            *missed = u8::from(self.is_another::<LONG>(entries[row] as usize, Token::at(block, row, LONG)));
        }
        let (mut missed, mut n_missed, mut step) = ([0u16; BLOCK], 0, 0);
        vectorized!(simd => for_each_flagged(simd, &is_missed[..len], 1, #[inline(always)] |row| {
            missed[n_missed % BLOCK] = row as u16;
            n_missed += 1;
        }));
        while n_missed > 0 {
            step += 1;
            for place in 0..std::mem::take(&mut n_missed) {
                let row = usize::from(missed[place % BLOCK]) % BLOCK;
                entries[row] = self.cells[(cells[row] as usize + step) & last];
                missed[n_missed % BLOCK] = row as u16;
                n_missed += usize::from(self.is_another::<LONG>(entries[row] as usize, Token::at(block, row, LONG)));
            }
        }
        unrolled(&entries[..len], numbers, |entry, number| *number = self.numbers[entry as usize]);
        !vectorized!(numbers.iter().fold(false, |any, &number| any | (number == UNKNOWN)))
    }
}
