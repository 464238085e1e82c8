//! Finding where many keys fall among a fixed set of sorted keys.

use fearless_simd::{Simd, i64x8, prelude::*, u32x16, u64x8};

use super::grid::Grid;
#[cfg(target_arch = "x86_64")]
use super::prefixes::Prefixes;
use super::tree::Tree;
use crate::column::{BLOCK, KeyBlock};
use crate::memory;
use crate::simd::{self, Level, vectorized};

/// Rungs compared at once when a guess leaves several in question. More than that are a crowd.
const WINDOW: usize = 8;
/// Keys that are compared with their guesses together.
const GROUP: usize = 16;

/// A quick way to the first rung that may not be below a key. It gives an *entry*: twice that rung's index, plus 1 if
/// the key has to be compared with more rungs than the guess itself settles.
enum Guess {
    /// Settles the key's order against all rungs.
    #[cfg(target_arch = "x86_64")]
    Prefixes(Prefixes),
    /// Leaves one rung to compare with.
    Grid(Grid),
}

/// Sorted, distinct keys, the *rungs*, arranged for searching.
///
/// `n` rungs make `2n + 1` *slots*: slot `2i + 1` holds the keys equal to rung `i`, and slot `2i` those between rungs
/// `i - 1` and `i`. One more slot takes the missing rows. A guess places most keys. Where the rungs crowd too closely
/// for that, a tree takes over, so no distribution is much slower than another.
pub struct Ladder {
    len: usize,
    /// The highest slot that any key can have.
    last_slot: u32,
    guess: Option<Guess>,
    tree: Option<Tree>,
    /// With a guess, the rungs and then a window of padding.
    rungs: Vec<i64>,
}

impl Ladder {
    /// `n_keys` is about how many keys will be looked up, which decides whether a guess repays its making.
    pub fn new(rungs: &[i64], n_keys: usize) -> Self {
        Self::at_level(rungs, n_keys, simd::level())
    }

    pub fn at_level(rungs: &[i64], n_keys: usize, level: Level) -> Self {
        let guess = (rungs.len() >= 8 && n_keys > rungs.len() + 2048).then(|| best_guess(rungs, level));
        let guess = guess.filter(|(_, crowded)| 10 * crowded < rungs.len());
        let tree = guess.as_ref().is_none_or(|(_, crowded)| *crowded > 0).then(|| Tree::new(rungs, level));
        let padded = if guess.is_some() {
            memory::collected(rungs.iter().copied().chain([i64::MAX; WINDOW + 1]))
        } else {
            Vec::new()
        };
        let last_slot = 2 * rungs.len() as u32 - u32::from(rungs.last() == Some(&i64::MAX));
        Self { len: rungs.len(), last_slot, guess: guess.map(|(guess, _)| guess), tree, rungs: padded }
    }

    /// The slot of missing rows, which is the last.
    pub fn missing_slot(&self) -> usize {
        2 * self.len + 1
    }

    /// Writes the slot of each key.
    pub fn slots(&self, keys: &[i64], slots: &mut [u32]) {
        let slots = &mut slots[..keys.len()];
        match (&self.guess, &self.tree) {
            (Some(guess), _) => {
                keys.chunks(BLOCK)
                    .zip(slots.chunks_mut(BLOCK))
                    .for_each(|(keys, slots)| self.settle(guess, keys, slots));
            }
            (None, tree) => tree.iter().for_each(|tree| tree.slots(keys, slots)),
        }
        // The greatest possible key equals the padding, which would carry it past its slot.
        let last = self.last_slot;
        vectorized!([last] slots.iter_mut().for_each(|slot| *slot = last.min(*slot)));
    }

    /// Writes and returns the slot of each row of a block.
    pub fn block_slots<'a>(&self, block: &KeyBlock, slots: &'a mut [u32]) -> &'a mut [u32] {
        let slots = &mut slots[..block.keys().len()];
        self.slots(block.keys(), slots);
        block.mark_missing(slots, self.missing_slot() as u32);
        slots
    }

    fn settle(&self, guess: &Guess, keys: &[i64], slots: &mut [u32]) {
        let mut unsure = [0; BLOCK / GROUP];
        match guess {
            #[cfg(target_arch = "x86_64")]
            Guess::Prefixes(prefixes) => {
                prefixes.entries(keys, slots);
                let n_unsure = vectorized!(simd => {
                    for (unsure, &entries) in unsure.iter_mut().zip(slots.as_chunks::<GROUP>().0) {
                        *unsure = odd_lanes(u32x16::simd_from(simd, entries));
                    }
                    unsure.iter().map(|lanes| lanes.count_ones()).sum::<u32>()
                });
                // With many ties, one comparison for every key is cheaper than a window for each that is unsure.
                if n_unsure as usize > keys.len() / 6 {
                    vectorized!(simd => compare_with_next(simd, &self.rungs, keys, slots, &mut unsure));
                }
            }
            Guess::Grid(grid) => {
                grid.entries(keys, slots);
                vectorized!(simd => compare_with_next(simd, &self.rungs, keys, slots, &mut unsure));
            }
        }
        // The keys after the last whole group have not been compared with anything.
        if let Some(last) = unsure.get_mut(keys.len() / GROUP) {
            *last = (1 << (keys.len() % GROUP)) - 1;
        }
        let mut crowded = Vec::new();
        vectorized!(simd => {
            for (start, groups) in (0..).step_by(4 * GROUP).zip(unsure.as_chunks::<4>().0) {
                let mut lanes = groups.iter().rfold(0, |later, &group| later << GROUP | u64::from(group));
                while lanes != 0 {
                    let at = start + lanes.trailing_zeros() as usize;
                    let (first, key) = (slots[at] / 2, keys[at]);
                    let window = &self.rungs[first as usize..][..=WINDOW];
                    slots[at] = 2 * first + super::tree::slot_among(simd, window, key);
                    if window[WINDOW] <= key {
                        crowded.push(at);
                    }
                    lanes &= lanes - 1;
                }
            }
        });
        if let Some(tree) = self.tree.as_ref().filter(|_| !crowded.is_empty()) {
            // Whole groups are searched faster than a few keys one by one.
            let (len, mut gathered, mut found) = (crowded.len().next_multiple_of(32), [0; BLOCK], [0; BLOCK]);
            crowded.iter().zip(&mut gathered).for_each(|(&at, key)| *key = keys[at]);
            tree.slots(&gathered[..len], &mut found[..len]);
            crowded.iter().zip(found).for_each(|(&at, slot)| slots[at] = slot);
        }
    }
}

/// Turns the entries of whole groups into slots by comparing each key with its entry's rung. Sets a bit of `unsure` for
/// each key that may lie further up.
#[inline(always)]
fn compare_with_next<S: Simd>(simd: S, rungs: &[i64], keys: &[i64], slots: &mut [u32], unsure: &mut [u16]) {
    let (zero, one) = (u64x8::splat(simd, 0), u64x8::splat(simd, 1));
    let groups = keys.as_chunks::<GROUP>().0.iter().zip(slots.as_chunks_mut::<GROUP>().0);
    for ((keys, slots), unsure) in groups.zip(unsure) {
        let mut halves = [zero; 2];
        for (steps, start) in halves.iter_mut().zip([0, GROUP / 2]) {
            let mut next = [0; GROUP / 2];
            for (next, &entry) in next.iter_mut().zip(&slots[start..]) {
                *next = rungs[entry as usize / 2];
            }
            let (next, keys) = (i64x8::simd_from(simd, next), i64x8::from_slice(simd, &keys[start..][..GROUP / 2]));
            *steps = one + next.simd_lt(keys).select(one, zero) - next.simd_gt(keys).select(one, zero);
        }
        let (entries, steps) = (u32x16::simd_from(simd, *slots), halves[0].narrow(halves[1]));
        *slots = ((entries & !1) + steps).into();
        *unsure = odd_lanes(entries) & steps.simd_eq(2).to_bitmask() as u16;
    }
}

#[inline(always)]
fn odd_lanes<S: Simd>(values: u32x16<S>) -> u16 {
    (values & 1).simd_eq(1).to_bitmask() as u16
}

/// The quickest guess for these rungs, and how many of them it leaves in crowds.
#[cfg_attr(not(target_arch = "x86_64"), allow(unused_variables))]
fn best_guess(rungs: &[i64], level: Level) -> (Guess, usize) {
    #[cfg(target_arch = "x86_64")]
    if let Some(prefixes) = Prefixes::new(rungs, level) {
        let span = prefixes.span();
        let crowds = rungs.chunk_by(|&a, &b| span.prefix(a) == span.prefix(b)).map(<[i64]>::len);
        return (Guess::Prefixes(prefixes), crowds.filter(|&size| size > WINDOW).sum());
    }
    let (grid, crowded) = Grid::new(rungs, WINDOW as u32);
    (Guess::Grid(grid), crowded)
}
