//! Random gene sets that take as many genes from each stratum as the controls do.

use std::ops::Range;

use super::median::middle_sum;
use crate::parallel;
use crate::random::Draws;
use crate::simd::vectorized;

/// A run of `ranks` that holds genes with like covariates, and how many of them are controls.
#[derive(Clone, Copy, Debug)]
pub struct Stratum {
    pub start: u32,
    pub size: u32,
    pub controls: u32,
}

/// For each replicate, the sum of the two middle `ranks` of a set drawn without replacement within the strata.
pub fn matched_medians(ranks: &[u32], strata: &[Stratum], seed: u64, replicates: Range<usize>) -> Vec<u64> {
    let limit = u64::from(ranks.iter().copied().max().unwrap_or(0));
    // Floyd's method: the i-th draw is among the first `size - controls + i` genes, or is the last of those if taken.
    let plan = |stratum: &Stratum| {
        let Stratum { start, size, controls } = *stratum;
        (size - controls + 1..=size).map(move |choices| (start, choices))
    };
    let plan: Vec<(u32, u32)> = strata.iter().flat_map(plan).collect();
    let space = || (vec![u32::MAX; ranks.len()], vec![0; plan.len()]);
    let jobs = parallel::cut(replicates.clone(), (50_000 / plan.len().max(1)).max(1));
    let medians = parallel::map_with(jobs, replicates.len() * plan.len(), space, |(taken_in, drawn), replicates| {
        let mut medians = Vec::with_capacity(replicates.len());
        for replicate in replicates {
            let mut draws = Draws::new(seed, replicate as u64);
            for (drawn, &(start, choices)) in drawn.iter_mut().zip(&plan) {
                let gene = start as usize + draws.below(choices as usize);
                let taken = taken_in[gene] == replicate as u32;
                let gene = std::hint::select_unpredictable(taken, (start + choices - 1) as usize, gene);
                taken_in[gene] = replicate as u32;
                *drawn = ranks[gene];
            }
            medians.push(vectorized!(middle_sum(drawn, limit)));
        }
        medians
    });
    medians.concat()
}
