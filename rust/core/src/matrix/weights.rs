//! The weights of one sample's genes. The zeros are one tie, and only values that can reach the top are ordered.

use fearless_simd::{Simd, i64x8, prelude::*, u32x8};

use super::method::{Method, area};
use super::table::{STRADDLING, Weights, code_of};
use super::tally::Tally;
use super::{Row, Scoring};
use crate::column::{BLOCK, KeyBlock, NumberType, Numbers, blocks};
use crate::memory::Grow;
use crate::order::local::Ranker;
use crate::scratch::reuse;
use crate::simd::vectorized;

pub(super) struct Weigher {
    scoring: Scoring,
    n_genes: usize,
    block: KeyBlock,
    keys: Vec<i64>,
    genes: Vec<u32>,
    missing: Vec<u32>,
    codes: Vec<u32>,
    tally: Box<Tally>,
    ranker: Ranker,
}

impl Weigher {
    pub(super) fn new(scoring: Scoring, n_genes: usize) -> Self {
        let (keys, genes, missing, codes, block, ranker) = Default::default();
        Self { scoring, n_genes, block, keys, genes, missing, codes, tally: Box::new(Tally::new()), ranker }
    }

    pub(super) fn weigh(&mut self, row: &Row) -> Weights<'_> {
        let Scoring { method, max_rank, higher_is_better } = self.scoring;
        let values = row.values.oriented(higher_is_better);
        let zero = if values.number_type() == NumberType::U64 { i64::MIN } else { 0 };
        let zero = if higher_is_better { zero } else { !zero };
        let least = if method == Method::Ucell { zero } else { i64::MIN };
        let n_needed = method.max_rank(max_rank, self.n_genes);
        let mut floor = self.likely_floor(&values, n_needed).filter(|&floor| floor > zero).unwrap_or(least);
        let mut n_kept = self.keep(&values, row.columns, floor, zero);
        if n_kept < n_needed && floor > least {
            floor = least;
            n_kept = self.keep(&values, row.columns, floor, zero);
        }

        let n_ranked = self.n_genes - self.missing.len();
        let max_rank = method.max_rank(max_rank, n_ranked) as u32;
        // Unless there is a floor, the genes that were not kept are the zeros.
        let n_zeros = (n_ranked - n_kept) as u32;
        let (keys, codes) = (&mut self.keys[..n_kept], reuse(&mut self.codes, n_kept));
        let n_above_zero = vectorized!([zero] keys.iter().map(|&key| u32::from(key > zero)).sum::<u32>());
        let (coder, mut straddling) =
            (Coder { max_rank, n_above_zero, n_zeros, averages_weights: method == Method::Aucell }, 0);
        if self.tally.count(keys, zero) {
            self.tally.encode(codes, |greater, tied| coder.code(greater, tied, &mut straddling));
        } else {
            self.ranker.rank(keys, 0);
            straddling = coder.encode_ranked(keys, codes);
        }
        let mean_weight = |better: u32, tied: u32| {
            let [before, through] = [better, better + tied].map(|ranks| area(ranks.into(), max_rank.into()));
            (through - before) / f64::from(tied.max(1))
        };
        let rest = if floor == i64::MIN && method != Method::Ucell { mean_weight(n_above_zero, n_zeros) } else { 0.0 };
        let straddling = mean_weight((straddling >> 32) as u32, straddling as u32);
        Weights { genes: &self.genes[..n_kept], codes, missing: &self.missing, rest, straddling, max_rank }
    }

    /// A key that, by a sample, a little over `n_needed` values reach. None if that would leave few out.
    fn likely_floor(&mut self, values: &Numbers, n_needed: usize) -> Option<i64> {
        if 2 * values.len() < 3 * n_needed || values.len() < 512 {
            return None;
        }
        let size = (values.len() / 32).clamp(64, 256);
        let step = values.len() / size;
        let sample = reuse(&mut self.keys, size);
        (0..).zip(&mut *sample).for_each(|(at, key)| *key = values.key(at * step).unwrap_or(i64::MIN));
        let share = n_needed as f64 / values.len() as f64;
        let expected = share * size as f64;
        let reaching = (expected + 2.0 * (expected * (1.0 - share)).sqrt()) as usize + 2;
        Some(*sample.select_nth_unstable(size.checked_sub(reaching)?).1)
    }

    /// Collects the keys from `floor` up, other than `zero`, with their genes, and returns how many there are.
    fn keep(&mut self, values: &Numbers, genes: Option<&[u32]>, floor: i64, zero: i64) -> usize {
        let (kept_keys, kept_genes) =
            (reuse(&mut self.keys, values.len() + 8), reuse(&mut self.genes, values.len() + 8));
        let (mut n_kept, mut in_order) = (0, [0; BLOCK]);
        self.missing.clear();
        for span in blocks(0..values.len()) {
            values.keys(span.clone(), &mut self.block);
            let genes = if let Some(genes) = genes {
                &genes[span]
            } else {
                let first = span.start as u32;
                vectorized!([first](0..).zip(&mut in_order).for_each(|(at, gene)| *gene = first + at));
                &in_order[..span.len()]
            };
            let (mut patched, mut keys) = (Vec::new(), self.block.keys());
            if let Some(present) = self.block.present() {
                self.missing.add_all(genes.iter().zip(present).filter(|(_, flag)| **flag == 0).map(|(&gene, _)| gene));
                patched.extend(keys.iter().zip(present).map(|(&key, &flag)| if flag == 0 { zero } else { key }));
                keys = &patched;
            }
            let out = (&mut kept_keys[n_kept..], &mut kept_genes[n_kept..]);
            n_kept += vectorized!(simd => compress(simd, (keys, genes), out, floor, zero));
        }
        n_kept
    }
}

/// Turns a key's place among the kept keys into its code.
#[derive(Clone, Copy)]
struct Coder {
    max_rank: u32,
    n_above_zero: u32,
    n_zeros: u32,
    /// Whether tied genes share their weights, rather than their ranks. That matters only across the maximum rank.
    averages_weights: bool,
}

impl Coder {
    /// If these ties straddle the maximum rank, `straddling` gets the better genes above the tied ones, 32 bits each.
    #[inline(always)]
    fn code(self, greater: u32, tied: u32, straddling: &mut u64) -> u32 {
        let better = greater + if greater >= self.n_above_zero { self.n_zeros } else { 0 };
        let straddles = self.averages_weights & (better < self.max_rank) & (better + tied > self.max_rank);
        *straddling |= if straddles { u64::from(better) << 32 | u64::from(tied) } else { 0 };
        if straddles { STRADDLING } else { code_of(better, tied, self.max_rank) }
    }

    /// `packed` is what [`Ranker::rank`] leaves. Returns the straddling ties.
    fn encode_ranked(self, packed: &[i64], codes: &mut [u32]) -> u64 {
        let (coder, len) = (self, packed.len() as u32);
        vectorized!([coder, len] {
            let mut straddling = 0;
            for (code, &packed) in codes.iter_mut().zip(packed) {
                let (below, at_or_below) = (packed as u32, (packed >> 32) as u32);
                *code = coder.code(len - at_or_below, at_or_below - below, &mut straddling);
            }
            straddling
        })
    }
}

/// Copies the wanted keys and their genes to slices that have eight entries to spare, and counts them.
#[inline(always)]
fn compress<S: Simd>(
    simd: S,
    (keys, genes): (&[i64], &[u32]),
    (kept_keys, kept_genes): (&mut [i64], &mut [u32]),
    floor: i64,
    zero: i64,
) -> usize {
    let ((key_groups, key_rest), (gene_groups, gene_rest)) = (keys.as_chunks::<8>(), genes.as_chunks::<8>());
    let mut n_kept = 0;
    for (&keys, &genes) in key_groups.iter().zip(gene_groups) {
        let (keys, genes): (i64x8<S>, u32x8<S>) = (keys.simd_into(simd), genes.simd_into(simd));
        let wanted = keys.simd_ge(floor) & !keys.simd_eq(zero);
        let bits = wanted.to_bitmask();
        keys.compress(wanted).store_slice(&mut kept_keys[n_kept..n_kept + 8]);
        genes.compress(SimdMask::from_bitmask(simd, bits)).store_slice(&mut kept_genes[n_kept..n_kept + 8]);
        n_kept += bits.count_ones() as usize;
    }
    for (&key, &gene) in key_rest.iter().zip(gene_rest) {
        (kept_keys[n_kept], kept_genes[n_kept]) = (key, gene);
        n_kept += usize::from((key >= floor) & (key != zero));
    }
    n_kept
}
