//! The weights of one sample's genes. The zeros are one tie, and only values that can reach the top are ordered.

use fearless_simd::{Simd, i64x8, prelude::*, u32x8};

use super::method::{Method, Scale};
use super::tally::Tally;
use super::{Row, Scoring};
use crate::column::{BLOCK, KeyBlock, NumberType, Numbers, blocks};
use crate::memory::Grow;
use crate::order::local::Ranker;
use crate::scratch::reuse;
use crate::simd::vectorized;

pub(super) struct Weights<'a> {
    pub(super) genes: &'a [u32],
    pub(super) weights: &'a [f32],
    /// The genes whose value is NaN. They are not ranked.
    pub(super) missing: &'a [u32],
    /// The weight of every other gene.
    pub(super) rest: f32,
    pub(super) scale: Scale,
}

pub(super) struct Weigher {
    scoring: Scoring,
    n_genes: usize,
    block: KeyBlock,
    keys: Vec<i64>,
    genes: Vec<u32>,
    missing: Vec<u32>,
    weights: Vec<f32>,
    tally: Box<Tally>,
    ranker: Ranker,
}

impl Weigher {
    pub(super) fn new(scoring: Scoring, n_genes: usize) -> Self {
        let (keys, genes, missing, weights, block, ranker) = Default::default();
        Self { scoring, n_genes, block, keys, genes, missing, weights, tally: Box::new(Tally::new()), ranker }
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
        let scale = Scale { n_ranked: n_ranked as f64, max_rank: method.max_rank(max_rank, n_ranked) as f64 };
        // Unless there is a floor, the genes that were not kept are the zeros.
        let n_zeros = (n_ranked - n_kept) as u32;
        let (keys, weights) = (&mut self.keys[..n_kept], reuse(&mut self.weights, n_kept));
        let n_above_zero = vectorized!([zero] keys.iter().map(|&key| u32::from(key > zero)).sum::<u32>());
        let weight = move |method: Method, greater: u32, tied: u32| {
            let better = greater + if greater >= n_above_zero { n_zeros } else { 0 };
            method.weight(f64::from(better as i32), f64::from(tied as i32), scale)
        };
        if self.tally.count(keys, zero) {
            self.tally.weigh(weights, |greater, tied| weight(method, greater, tied));
        } else {
            self.ranker.rank(keys, 0);
            // A loop for each method, so that it is vectorised.
            match method {
                Method::Aucell => {
                    weigh_ranked(keys, weights, move |greater, tied| weight(Method::Aucell, greater, tied))
                }
                Method::Ucell => weigh_ranked(keys, weights, move |greater, tied| weight(Method::Ucell, greater, tied)),
                Method::Auc => weigh_ranked(keys, weights, move |greater, tied| weight(Method::Auc, greater, tied)),
            }
        }
        let zeros_count = floor == i64::MIN && method != Method::Ucell && n_zeros > 0;
        let rest = if zeros_count { method.weight(n_above_zero.into(), n_zeros.into(), scale) } else { 0.0 };
        Weights { genes: &self.genes[..n_kept], weights, missing: &self.missing, rest, scale }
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

/// `packed` is what [`Ranker::rank`] leaves.
fn weigh_ranked(packed: &[i64], out: &mut [f32], weight: impl Fn(u32, u32) -> f32 + Copy) {
    let len = packed.len() as u32;
    vectorized!([len, weight] {
        for (out, &packed) in out.iter_mut().zip(packed) {
            let (below, at_or_below) = (packed as u32, (packed >> 32) as u32);
            *out = weight(len - at_or_below, at_or_below - below);
        }
    });
}

/// Copies the wanted keys and their genes to `out`, which must have eight entries to spare, and counts them.
#[inline(always)]
fn compress<S: Simd>(
    simd: S,
    (keys, genes): (&[i64], &[u32]),
    out: (&mut [i64], &mut [u32]),
    floor: i64,
    zero: i64,
) -> usize {
    let ((key_groups, key_rest), (gene_groups, gene_rest)) = (keys.as_chunks::<8>(), genes.as_chunks::<8>());
    let mut n_kept = 0;
    for (&keys, &genes) in key_groups.iter().zip(gene_groups) {
        let (keys, genes): (i64x8<S>, u32x8<S>) = (keys.simd_into(simd), genes.simd_into(simd));
        let wanted = keys.simd_ge(floor) & !keys.simd_eq(zero);
        let bits = wanted.to_bitmask();
        keys.compress(wanted).store_slice(&mut out.0[n_kept..n_kept + 8]);
        genes.compress(SimdMask::from_bitmask(simd, bits)).store_slice(&mut out.1[n_kept..n_kept + 8]);
        n_kept += bits.count_ones() as usize;
    }
    for (&key, &gene) in key_rest.iter().zip(gene_rest) {
        (out.0[n_kept], out.1[n_kept]) = (key, gene);
        n_kept += usize::from((key >= floor) & (key != zero));
    }
    n_kept
}
