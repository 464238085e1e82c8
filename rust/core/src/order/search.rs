//! Finding where many keys fall among a fixed set of sorted keys.

use fearless_simd::{Simd, i64x8, prelude::*, u32x16, u64x8};

use super::grid::Grid;
#[cfg(target_arch = "x86_64")]
use super::prefixes::Prefixes;
use super::tree::Tree;
use crate::column::{BLOCK, KeyBlock};
use crate::memory;
use crate::simd::{self, Level, vectorized};

/// Thresholds compared at once when a guess leaves several in question. More than that are a crowd.
const WINDOW: usize = 8;
/// Keys that are compared with their guesses together.
const GROUP: usize = 16;

/// A quick way to the first threshold that may not be below a key. It gives an *entry*: twice that threshold's index,
/// plus 1 if the key has to be compared with more thresholds than the guess itself settles.
enum Guess {
    /// Settles the key's order against all thresholds.
    #[cfg(target_arch = "x86_64")]
    Prefixes(Prefixes),
    /// Leaves one threshold to compare with.
    Grid(Grid),
}

/// Sorted, distinct keys, the *thresholds*, arranged for searching.
///
/// `n` thresholds make `2n + 1` *intervals*: interval `2i + 1` holds the keys equal to threshold `i`, and interval `2i`
/// those between thresholds `i - 1` and `i`. One more interval takes the missing rows. A guess places most keys. Where
/// the thresholds crowd too closely for that, a tree takes over, so no distribution is much slower than another.
pub struct ThresholdSearch {
    len: usize,
    /// The highest interval that any key can have.
    last_interval: u32,
    guess: Option<Guess>,
    tree: Option<Tree>,
    /// With a guess, the thresholds and then a window of padding.
    thresholds: Vec<i64>,
}

impl ThresholdSearch {
    /// `n_keys` is about how many keys will be looked up, which decides whether a guess repays its making.
    pub fn new(thresholds: &[i64], n_keys: usize) -> Self {
        Self::at_level(thresholds, n_keys, simd::level())
    }

    pub fn at_level(thresholds: &[i64], n_keys: usize, level: Level) -> Self {
        let guess = (thresholds.len() >= 8 && n_keys > thresholds.len() + 2048).then(|| best_guess(thresholds, level));
        let guess = guess.filter(|(_, crowded)| 10 * crowded < thresholds.len());
        let tree = guess.as_ref().is_none_or(|(_, crowded)| *crowded > 0).then(|| Tree::new(thresholds, level));
        let padded = if guess.is_some() {
            memory::collected(thresholds.iter().copied().chain([i64::MAX; WINDOW + 1]))
        } else {
            Vec::new()
        };
        let last_interval = 2 * thresholds.len() as u32 - u32::from(thresholds.last() == Some(&i64::MAX));
        Self { len: thresholds.len(), last_interval, guess: guess.map(|(guess, _)| guess), tree, thresholds: padded }
    }

    /// The interval of missing rows, which is the last.
    pub fn missing_interval(&self) -> usize {
        2 * self.len + 1
    }

    /// Writes the interval of each key.
    pub fn intervals(&self, keys: &[i64], intervals: &mut [u32]) {
        let intervals = &mut intervals[..keys.len()];
        match (&self.guess, &self.tree) {
            (Some(guess), _) => {
                keys.chunks(BLOCK)
                    .zip(intervals.chunks_mut(BLOCK))
                    .for_each(|(keys, intervals)| self.settle(guess, keys, intervals));
            }
            (None, tree) => tree.iter().for_each(|tree| tree.intervals(keys, intervals)),
        }
        // The greatest possible key equals the padding, which would carry it past its interval.
        let last = self.last_interval;
        vectorized!([last] intervals.iter_mut().for_each(|interval| *interval = last.min(*interval)));
    }

    /// Writes and returns the interval of each row of a block.
    pub fn block_intervals<'a>(&self, block: &KeyBlock, intervals: &'a mut [u32]) -> &'a mut [u32] {
        let intervals = &mut intervals[..block.keys().len()];
        self.intervals(block.keys(), intervals);
        block.mark_missing(intervals, self.missing_interval() as u32);
        intervals
    }

    fn settle(&self, guess: &Guess, keys: &[i64], intervals: &mut [u32]) {
        let mut unsure = [0; BLOCK / GROUP];
        match guess {
            #[cfg(target_arch = "x86_64")]
            Guess::Prefixes(prefixes) => {
                prefixes.entries(keys, intervals);
                let n_unsure = vectorized!(simd => {
                    for (unsure, &entries) in unsure.iter_mut().zip(intervals.as_chunks::<GROUP>().0) {
                        *unsure = odd_lanes(u32x16::simd_from(simd, entries));
                    }
                    unsure.iter().map(|lanes| lanes.count_ones()).sum::<u32>()
                });
                // With many ties, one comparison for every key is cheaper than a window for each that is unsure.
                if n_unsure as usize > keys.len() / 6 {
                    vectorized!(simd => compare_with_next(simd, &self.thresholds, keys, intervals, &mut unsure));
                }
            }
            Guess::Grid(grid) => {
                grid.entries(keys, intervals);
                vectorized!(simd => compare_with_next(simd, &self.thresholds, keys, intervals, &mut unsure));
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
                    let (first, key) = (intervals[at] / 2, keys[at]);
                    let window = &self.thresholds[first as usize..][..=WINDOW];
                    intervals[at] = 2 * first + super::tree::interval_among(simd, window, key);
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
            tree.intervals(&gathered[..len], &mut found[..len]);
            crowded.iter().zip(found).for_each(|(&at, interval)| intervals[at] = interval);
        }
    }
}

/// Turns the entries of whole groups into intervals by comparing each key with its entry's threshold. Sets a bit of
/// `unsure` for each key that may lie further up.
#[inline(always)]
fn compare_with_next<S: Simd>(simd: S, thresholds: &[i64], keys: &[i64], intervals: &mut [u32], unsure: &mut [u16]) {
    let (zero, one) = (u64x8::splat(simd, 0), u64x8::splat(simd, 1));
    let groups = keys.as_chunks::<GROUP>().0.iter().zip(intervals.as_chunks_mut::<GROUP>().0);
    for ((keys, intervals), unsure) in groups.zip(unsure) {
        let mut halves = [zero; 2];
        for (steps, start) in halves.iter_mut().zip([0, GROUP / 2]) {
            let mut next = [0; GROUP / 2];
            for (next, &entry) in next.iter_mut().zip(&intervals[start..]) {
                *next = thresholds[entry as usize / 2];
            }
            let (next, keys) = (i64x8::simd_from(simd, next), i64x8::from_slice(simd, &keys[start..][..GROUP / 2]));
            *steps = one + next.simd_lt(keys).select(one, zero) - next.simd_gt(keys).select(one, zero);
        }
        let (entries, steps) = (u32x16::simd_from(simd, *intervals), halves[0].narrow(halves[1]));
        *intervals = ((entries & !1) + steps).into();
        *unsure = odd_lanes(entries) & steps.simd_eq(2).to_bitmask() as u16;
    }
}

#[inline(always)]
fn odd_lanes<S: Simd>(values: u32x16<S>) -> u16 {
    (values & 1).simd_eq(1).to_bitmask() as u16
}

/// The quickest guess for these thresholds, and how many of them it leaves in crowds.
#[cfg_attr(not(target_arch = "x86_64"), allow(unused_variables))]
fn best_guess(thresholds: &[i64], level: Level) -> (Guess, usize) {
    #[cfg(target_arch = "x86_64")]
    if let Some(prefixes) = Prefixes::new(thresholds, level) {
        let span = prefixes.span();
        let crowds = thresholds.chunk_by(|&a, &b| span.prefix(a) == span.prefix(b)).map(<[i64]>::len);
        return (Guess::Prefixes(prefixes), crowds.filter(|&size| size > WINDOW).sum());
    }
    let (grid, crowded) = Grid::new(thresholds, WINDOW as u32);
    (Guess::Grid(grid), crowded)
}
