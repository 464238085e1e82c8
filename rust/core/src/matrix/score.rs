//! Scores of many sets in many samples.

use fearless_simd::Simd;

use super::table::{Code, LANES, Table, code_of};
use super::weights::Weigher;
use super::{Block, Method, Repeats};
use crate::simd::vectorized;
use crate::{Error, Result, memory, parallel};

/// The most genes, and the highest maximum rank, whose codes fit in 32 bits.
const MAX_GENES: usize = 1 << 29;

#[derive(Clone, Copy)]
pub struct Scoring {
    pub method: Method,
    pub max_rank: Option<u32>,
    pub higher_is_better: bool,
}

/// The genes of some sets that a matrix has.
pub struct Members {
    /// One set after another.
    pub genes: Vec<u32>,
    /// Where each set ends in `genes`.
    pub ends: Vec<u32>,
    /// The size of each set, with the genes that the matrix lacks.
    pub n_listed: Vec<u32>,
}

impl Members {
    fn of_set(&self, set: usize) -> &[u32] {
        &self.genes[set.checked_sub(1).map_or(0, |before| self.ends[before] as usize)..self.ends[set] as usize]
    }
}

pub struct SetScorer {
    scoring: Scoring,
    /// Each column's row in the table of weights. Row 0 takes the genes that are in no set.
    places: Vec<u32>,
    n_places: usize,
    repeats: Option<Repeats>,
    /// The members, as places.
    high: Members,
    /// The members that should be low. Their score is subtracted, down to 0.
    low: Option<Members>,
}

impl SetScorer {
    pub fn new(
        scoring: Scoring,
        n_columns: usize,
        repeats: Option<Repeats>,
        mut high: Members,
        mut low: Option<Members>,
    ) -> Self {
        let (mut places, mut n_places) = (memory::zeroed::<u32>(n_columns), 1);
        for gene in high.genes.iter_mut().chain(low.iter_mut().flat_map(|low| &mut low.genes)) {
            let place = &mut places[*gene as usize];
            if *place == 0 {
                (*place, n_places) = (n_places as u32, n_places + 1);
            }
            *gene = *place;
        }
        Self { scoring, places, n_places, repeats, high, low }
    }

    pub fn n_sets(&self) -> usize {
        self.high.ends.len()
    }

    /// Fills `out`, which is laid out by sample, then set. Returns the number of samples whose zeros have a weight.
    pub fn score(&self, block: &Block, out: &mut [f32]) -> Result<usize> {
        let n_genes = self.places.len() - self.repeats.as_ref().map_or(0, Repeats::n_surplus);
        let max_rank = self.scoring.method.max_rank(self.scoring.max_rank, n_genes);
        if n_genes.max(max_rank) > MAX_GENES {
            return Err(Error::Input(format!("At most {MAX_GENES} genes can be ranked in a sample.")));
        }
        match code_of(0, 0, max_rank as u32) + 1 {
            highest @ ..0x10000 => self.score_with::<u16>(block, n_genes, highest, out),
            highest => self.score_with::<u32>(block, n_genes, highest, out),
        }
    }

    fn score_with<C: Code>(&self, block: &Block, n_genes: usize, highest_code: u32, out: &mut [f32]) -> Result<usize> {
        let (n_sets, run) = (self.n_sets().max(1), block.tile_rows());
        let work = block.n_stored() + block.n_rows() * self.high.genes.len() / LANES;
        let space = || {
            (
                block.reader(),
                Vec::new(),
                Weigher::new(self.scoring, n_genes),
                Table::<C>::new(self.n_places, highest_code),
            )
        };
        let done = parallel::map_with(out.chunks_mut(run * n_sets).enumerate(), work, space, |space, (index, out)| {
            let (reader, columns, weigher, table) = space;
            let mut n_shallow = 0;
            for (first, out) in (index * run..).step_by(LANES).zip(out.chunks_mut(LANES * n_sets)) {
                table.clear();
                for lane in 0..out.len() / n_sets {
                    let mut row = reader.read(first + lane)?;
                    if let Some(repeats) = &self.repeats {
                        row = repeats.collapse(&row, self.scoring.higher_is_better, columns);
                    }
                    let weights = weigher.weigh(&row);
                    n_shallow += usize::from(weights.rest > 0.0);
                    table.set(lane, &weights, &self.places);
                }
                table.pad(out.len() / n_sets, n_genes);
                vectorized!(simd => self.score_samples(simd, table, out));
            }
            Ok(n_shallow)
        });
        done.into_iter().sum()
    }

    #[inline(always)]
    fn score_samples<S: Simd, C: Code>(&self, simd: S, table: &Table<C>, out: &mut [f32]) {
        let n_sets = self.n_sets();
        for first in (0..n_sets).step_by(LANES) {
            // Some sets at a time, so that each sample's scores are written a cache line at a time.
            let (mut by_set, sets) = ([[0.0; LANES]; LANES], first..n_sets.min(first + LANES));
            for (set, out) in sets.clone().zip(&mut by_set) {
                let (mut scores, mut found) = self.score_part(simd, table, &self.high, set);
                if let Some(low) = &self.low {
                    let (low_scores, low_found) = self.score_part(simd, table, low, set);
                    for lane in 0..LANES {
                        let difference = scores[lane] - low_scores[lane];
                        scores[lane] = if difference < 0.0 { 0.0 } else { difference };
                        found[lane] += low_found[lane];
                    }
                }
                for lane in 0..LANES {
                    out[lane] = if found[lane] > 0.0 { scores[lane] as f32 } else { f32::NAN };
                }
            }
            for (lane, sample) in (0..LANES).zip(out.chunks_exact_mut(n_sets)) {
                let scores: [f32; LANES] = std::array::from_fn(|at| by_set[at][lane]);
                match sample[first..].first_chunk_mut() {
                    Some(whole) => *whole = scores,
                    None => sample[first..].copy_from_slice(&scores[..sets.len()]),
                }
            }
        }
    }

    /// Each sample's score for the high or the low genes of a set, and how many of them it ranks.
    #[inline(always)]
    fn score_part<S: Simd, C: Code>(
        &self,
        simd: S,
        table: &Table<C>,
        part: &Members,
        set: usize,
    ) -> ([f64; LANES], [f64; LANES]) {
        let (totals, listed) = (table.totals(simd, part.of_set(set)), f64::from(part.n_listed[set]));
        (
            if listed > 0.0 { self.scoring.method.scores(&totals, listed, &table.max_ranks) } else { [0.0; LANES] },
            totals.found,
        )
    }
}
