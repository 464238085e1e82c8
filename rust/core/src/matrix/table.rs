//! Sixteen samples' weights side by side, so that one vector adds a gene for them all.
//!
//! Weights are held as whole numbers, so their sums are exact and no order can change them. A weight is a multiple of
//! one half, except in two blocks of ties. Those are counted, and weighed afterwards.
//!
//! | Code     | The gene                                                         |
//! |----------|------------------------------------------------------------------|
//! | 0        | is among the *rest*: the zeros, or all that cannot reach the top |
//! | 1        | has no value                                                     |
//! | 3        | is in `AUCell`'s block of ties that *straddles* the maximum rank |
//! | 2 + 4w   | weighs w                                                         |

use fearless_simd::{Simd, prelude::*, u32x16};

use crate::memory;

pub(super) const LANES: usize = 16;
const MISSING: u32 = 1;
pub(super) const STRADDLING: u32 = 3;

/// The code of each of `tied` genes that have `better` genes before them, by their average rank.
#[inline(always)]
pub(super) fn code_of(better: u32, tied: u32, max_rank: u32) -> u32 {
    2 + 2 * (2 * max_rank).saturating_sub(2 * better + tied + 1)
}

/// One sample.
pub(super) struct Weights<'a> {
    pub(super) genes: &'a [u32],
    pub(super) codes: &'a [u32],
    pub(super) missing: &'a [u32],
    pub(super) rest: f64,
    pub(super) straddling: f64,
    pub(super) max_rank: u32,
}

/// What a table holds its codes in. With 16 bits, that of a genome stays in the second-level cache.
pub(super) trait Code: Copy + Default + Into<u32> {
    fn narrowed(code: u32) -> Self;
}

impl Code for u16 {
    fn narrowed(code: u32) -> Self {
        code as u16
    }
}

impl Code for u32 {
    fn narrowed(code: u32) -> Self {
        code
    }
}

#[derive(Clone, Copy, Default)]
#[repr(align(32))]
struct Codes<C>([C; LANES]);

pub(super) struct Table<C> {
    codes: Vec<Codes<C>>,
    /// So many codes can be added up in 32 bits.
    most_added: usize,
    has_missing: bool,
    rest: [f64; LANES],
    straddling: [f64; LANES],
    pub(super) max_ranks: [f64; LANES],
}

/// For each sample, the weight of a set and how many of its genes have a value.
pub(super) struct Totals {
    pub(super) sums: [f64; LANES],
    pub(super) found: [f64; LANES],
}

impl<C: Code> Table<C> {
    pub(super) fn new(n_places: usize, highest_code: u32) -> Self {
        let (codes, most_added) = (memory::filled(Codes::default(), n_places), (u32::MAX / highest_code) as usize);
        let [rest, straddling, max_ranks] = Default::default();
        Self { codes, most_added, has_missing: false, rest, straddling, max_ranks }
    }

    pub(super) fn clear(&mut self) {
        self.codes.fill(Codes::default());
        self.has_missing = false;
    }

    /// Makes the lanes from `first` on like samples whose genes all tie, so that the formulas hold in them too.
    pub(super) fn pad(&mut self, first: usize, n_genes: usize) {
        self.rest[first..].fill(0.5 * (n_genes as f64 - 1.0));
        self.max_ranks[first..].fill(n_genes as f64);
    }

    /// `places` gives each gene's place in the table.
    pub(super) fn set(&mut self, lane: usize, sample: &Weights, places: &[u32]) {
        let (table, lane) = (&mut *self.codes, lane % LANES);
        for (&gene, &code) in sample.genes.iter().zip(sample.codes) {
            table[places[gene as usize] as usize].0[lane] = C::narrowed(code);
        }
        for &gene in sample.missing {
            table[places[gene as usize] as usize].0[lane] = C::narrowed(MISSING);
        }
        (self.rest[lane], self.straddling[lane]) = (sample.rest, sample.straddling);
        self.max_ranks[lane] = sample.max_rank.into();
        self.has_missing |= !sample.missing.is_empty();
    }

    #[inline(always)]
    pub(super) fn totals<S: Simd>(&self, simd: S, members: &[u32]) -> Totals {
        // Of the codes: their sum, and how many are not 0, are odd, and are `MISSING`.
        let mut counts = [[0.0; LANES]; 4];
        for members in members.chunks(self.most_added) {
            let some = if self.has_missing {
                self.count::<S, true>(simd, members)
            } else {
                self.count::<S, false>(simd, members)
            };
            for (counts, some) in counts.iter_mut().zip(some) {
                let some: [u32; LANES] = some.into();
                (0..LANES).for_each(|lane| counts[lane] += f64::from(some[lane]));
            }
        }
        let ([codes, coded, odd, missing], n_members) = (counts, members.len() as f64);
        let mut totals = Totals { sums: [0.0; LANES], found: [0.0; LANES] };
        for lane in 0..LANES {
            let whole = 0.25 * (codes[lane] - odd[lane] - 2.0 * (coded[lane] - missing[lane]));
            let ties =
                (n_members - coded[lane]) * self.rest[lane] + (odd[lane] - missing[lane]) * self.straddling[lane];
            (totals.sums[lane], totals.found[lane]) = (whole + ties, n_members - missing[lane]);
        }
        totals
    }

    #[inline(always)]
    fn count<S: Simd, const MAY_BE_MISSING: bool>(&self, simd: S, members: &[u32]) -> [u32x16<S>; 4] {
        let (table, one) = (&*self.codes, u32x16::splat(simd, 1));
        let [mut sum, mut coded, mut odd, mut missing] = [u32x16::splat(simd, 0); 4];
        for &member in members {
            let stored = &table[member as usize].0;
            let codes = u32x16::from_fn(simd, |lane| stored[lane].into());
            sum += codes;
            coded = codes.simd_eq(0).select(coded, coded + one);
            odd += codes & one;
            if MAY_BE_MISSING {
                missing = codes.simd_eq(MISSING).select(missing + one, missing);
            }
        }
        [sum, coded, odd, missing]
    }
}
