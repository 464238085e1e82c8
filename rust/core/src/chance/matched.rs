//! Random gene sets that take as many genes from each stratum as the controls do.

use std::ops::Range;

use crate::memory::{Grow, collected, filled, with_capacity, zeroed};
use crate::parallel;
use crate::random::{nth_draw, stream};
use crate::ranking::median::{LANES, Lanes, middle_sums};
use crate::simd::{unrolled, vectorized};

/// A run of ranks that holds genes with like covariates, and how many of them are controls.
#[derive(Clone, Copy, Debug)]
struct Stratum {
    start: u32,
    size: u32,
    controls: u32,
}

/// The strata that hold a control.
pub struct MatchedSets {
    ranks: Vec<u32>,
    strata: Vec<Stratum>,
}

impl MatchedSets {
    /// From each gene's stratum and rank, and the genes that are controls.
    pub fn new(stratum_of: &[u32], rank_of: &[u32], controls: &[u32]) -> Self {
        let mut wanted = zeroed::<u32>(stratum_of.iter().max().map_or(0, |&last| last as usize + 1));
        controls.iter().for_each(|&gene| wanted[stratum_of[gene as usize] as usize] += 1);
        let genes = stratum_of.iter().copied().zip(rank_of.iter().copied());
        // Sorted within strata too, so that the draws do not depend on the order of the rows.
        let mut genes = collected(genes.filter(|&(stratum, _)| wanted[stratum as usize] > 0));
        genes.sort_unstable();
        let (mut strata, mut start) = (Vec::new(), 0);
        for same in genes.chunk_by(|a, b| a.0 == b.0) {
            strata.add(Stratum { start, size: same.len() as u32, controls: wanted[same[0].0 as usize] });
            start += same.len() as u32;
        }
        Self { ranks: collected(genes.into_iter().map(|(_, rank)| rank)), strata }
    }

    pub fn n_strata(&self) -> usize {
        self.strata.len()
    }

    /// For each replicate, the sum of the two middle ranks of a set drawn without replacement within the strata.
    pub fn middle_sums(&self, seed: u64, replicates: Range<usize>) -> Vec<u64> {
        middle_sums_of_draws(&self.ranks, &self.strata, seed, replicates)
    }
}

/// Up to this many draws from a stratum are checked against each other, and more against a table of its genes.
const FEW_DRAWS: usize = 24;

fn middle_sums_of_draws(ranks: &[u32], strata: &[Stratum], seed: u64, replicates: Range<usize>) -> Vec<u64> {
    let limit = vectorized!(ranks.iter().fold(0, |most, &rank| rank.max(most)));
    // Floyd's method: the i-th draw is among the first `size - controls + i` genes, or is the last of those if taken.
    let plan = |&Stratum { start, size, controls }: &Stratum| {
        (size - controls + 1..=size).map(move |choices| [start, choices])
    };
    let mut plan: Vec<[u32; 2]> = collected(strata.iter().flat_map(plan));
    let n_draws = plan.len();
    plan.add_all((n_draws % 2 == 1).then_some([0, 1]));
    let (mut shared, mut next) = (Vec::new(), 0);
    for stratum in strata {
        shared.add_all((stratum.controls > 1).then_some(next..next + stratum.controls as usize));
        next += stratum.controls as usize;
    }
    let space = || (filled([0; LANES], plan.len()), filled([0; LANES], n_draws), Vec::new());
    let jobs = parallel::cut(replicates.clone(), (100_000 / plan.len().max(1)).max(1).next_multiple_of(LANES));
    let medians = parallel::map_with(jobs, replicates.len() * n_draws, space, |(genes, drawn, taken), replicates| {
        let mut medians = with_capacity(replicates.len());
        for together in parallel::cut(replicates, LANES) {
            vectorized!({
                draw(&plan, std::array::from_fn(|lane| stream(seed, (together.start + lane) as u64)), genes);
                for draws in &shared {
                    replace_taken(&plan[draws.clone()], &mut genes[draws.clone()], taken);
                }
            });
            unrolled(genes[..n_draws].as_flattened(), drawn.as_flattened_mut(), |gene, rank| {
                *rank = ranks[gene as usize];
            });
            let sums = vectorized!(simd => middle_sums(simd, drawn, [n_draws as u32; LANES], limit));
            medians.extend_from_slice(&sums[..together.len()]);
        }
        medians
    });
    collected(medians.into_iter().flatten())
}

/// Each 64 random bits serve two draws.
#[inline(always)]
fn draw(plan: &[[u32; 2]], streams: [u64; LANES], genes: &mut [Lanes]) {
    let pairs = plan.as_chunks::<2>().0.iter().zip(genes.as_chunks_mut::<2>().0);
    for (number, (&[first, second], genes)) in pairs.enumerate() {
        let pick = |[start, choices]: [u32; 2], bits: u64| start + ((bits * u64::from(choices)) >> 32) as u32;
        let mut picks = [[0; LANES]; 2];
        for (lane, &stream) in streams.iter().enumerate() {
            let bits = nth_draw(stream, number as u64);
            (picks[0][lane], picks[1][lane]) = (pick(first, bits >> 32), pick(second, bits & 0xffff_ffff));
        }
        *genes = picks;
    }
}

/// Floyd's rule for the draws of one stratum.
#[inline(always)]
fn replace_taken(plan: &[[u32; 2]], genes: &mut [Lanes], taken: &mut Vec<u16>) {
    if plan.len() <= FEW_DRAWS {
        for (at, &[start, choices]) in plan.iter().enumerate().skip(1) {
            let mut kept = genes[at];
            for earlier in &genes[..at] {
                kept = std::array::from_fn(|lane| {
                    if earlier[lane] == genes[at][lane] { start + choices - 1 } else { kept[lane] }
                });
            }
            genes[at] = kept;
        }
        return;
    }
    // A bit for each lane. Only what was set is cleared afterwards, since a stratum may be far larger than its draws.
    let [start, size] = plan[plan.len() - 1];
    let taken = crate::scratch::reuse(taken, size as usize);
    for (genes, &[_, choices]) in genes.iter_mut().zip(plan) {
        for (lane, gene) in genes.iter_mut().enumerate() {
            *gene = if taken[(*gene - start) as usize] >> lane & 1 == 0 { *gene } else { start + choices - 1 };
            taken[(*gene - start) as usize] |= 1 << lane;
        }
    }
    for &gene in genes.as_flattened() {
        taken[(gene - start) as usize] = 0;
    }
}
