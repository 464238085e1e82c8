//! Scores of many sets in many samples. Sixteen samples' weights lie side by side, so one vector adds a gene for all.

use super::method::{Method, Scale};
use super::weights::{Weigher, Weights};
use super::{Block, Repeats};
use crate::memory;
use crate::simd::vectorized;
use crate::{Result, Scratch, parallel};

const LANES: usize = 16;
/// In the table of weights: this gene weighs what the sample's other unlisted genes do.
const REST: f32 = -1.0;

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

/// Sixteen samples.
struct Batch {
    table: Scratch<[f32; LANES]>,
    rest: [f32; LANES],
    scales: [Scale; LANES],
    has_missing: bool,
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

    /// Fills `out`, which is laid out by sample, then set.
    pub fn score(&self, block: &Block, out: &mut [f32]) -> Result<()> {
        let (n_sets, run) = (self.n_sets().max(1), block.tile_rows());
        let work = block.n_stored() + block.n_rows() * self.high.genes.len() / LANES;
        let n_genes = self.places.len() - self.repeats.as_ref().map_or(0, Repeats::n_surplus);
        let space = || (block.reader(), Vec::new(), Weigher::new(self.scoring, n_genes), None);
        let done = parallel::map_with(out.chunks_mut(run * n_sets).enumerate(), work, space, |space, (index, out)| {
            let (reader, columns, weigher, batch) = space;
            let batch = match batch {
                Some(batch) => batch,
                None => batch.insert(Batch::new(self.n_places)?),
            };
            for (first, out) in (index * run..).step_by(LANES).zip(out.chunks_mut(LANES * n_sets)) {
                batch.clear();
                for lane in 0..out.len() / n_sets {
                    let mut row = reader.read(first + lane)?;
                    if let Some(repeats) = &self.repeats {
                        row = repeats.collapse(&row, self.scoring.higher_is_better, columns);
                    }
                    batch.set(lane, &weigher.weigh(&row), &self.places);
                }
                self.score_batch(batch, out);
            }
            Ok(())
        });
        done.into_iter().collect()
    }

    fn score_batch(&self, batch: &Batch, out: &mut [f32]) {
        let (method, n_sets) = (self.scoring.method, self.n_sets());
        vectorized!({
            for set in 0..n_sets {
                let (mut scores, mut found) = batch.score(method, &self.high, set);
                if let Some(low) = &self.low {
                    let (low_scores, low_found) = batch.score(method, low, set);
                    for lane in 0..LANES {
                        let difference = scores[lane] - low_scores[lane];
                        scores[lane] = if difference < 0.0 { 0.0 } else { difference };
                        found[lane] += low_found[lane];
                    }
                }
                let scores: [f32; LANES] =
                    std::array::from_fn(|lane| if found[lane] > 0.0 { scores[lane] as f32 } else { f32::NAN });
                for (sample, score) in out.chunks_exact_mut(n_sets).zip(scores) {
                    sample[set] = score;
                }
            }
        });
    }
}

impl Batch {
    fn new(n_places: usize) -> Result<Self> {
        Ok(Self {
            table: Scratch::zeroed(n_places)?,
            rest: [0.0; LANES],
            scales: [Scale::default(); LANES],
            has_missing: false,
        })
    }

    fn clear(&mut self) {
        let table = &mut *self.table;
        vectorized!(table.fill([REST; LANES]));
        self.has_missing = false;
    }

    fn set(&mut self, lane: usize, sample: &Weights, places: &[u32]) {
        let (table, lane) = (&mut *self.table, lane % LANES);
        for (&gene, &weight) in sample.genes.iter().zip(sample.weights) {
            table[places[gene as usize] as usize][lane] = weight;
        }
        for &gene in sample.missing {
            table[places[gene as usize] as usize][lane] = f32::NAN;
        }
        (self.rest[lane], self.scales[lane]) = (sample.rest, sample.scale);
        self.has_missing |= !sample.missing.is_empty();
    }

    /// Each sample's score for a set, and how many of the members it ranks.
    #[inline(always)]
    fn score(&self, method: Method, sets: &Members, set: usize) -> ([f64; LANES], [f64; LANES]) {
        let (members, listed) = (sets.of_set(set), f64::from(sets.n_listed[set]));
        if sets.n_listed[set] == 0 {
            return ([0.0; LANES], [0.0; LANES]);
        }
        let (sums, missing) =
            if self.has_missing { self.add_up::<true>(members) } else { self.add_up::<false>(members) };
        let found: [f64; LANES] = std::array::from_fn(|lane| members.len() as f64 - f64::from(missing[lane]));
        let mut scores = [0.0; LANES];
        for lane in 0..LANES {
            scores[lane] = method.score(sums[lane], found[lane], listed, self.scales[lane]);
        }
        (scores, found)
    }

    /// Members come in the order in which their set lists them, so the order of the columns cannot change a sum.
    #[inline(always)]
    fn add_up<const MAY_BE_MISSING: bool>(&self, members: &[u32]) -> ([f64; LANES], [i32; LANES]) {
        let (table, rest, mut sums, mut missing) = (&*self.table, self.rest, [0.0; LANES], [0; LANES]);
        for &member in members {
            let weights = table[member as usize];
            for lane in 0..LANES {
                let weight = if weights[lane] < 0.0 { rest[lane] } else { weights[lane] };
                let is_missing = MAY_BE_MISSING && weight.is_nan();
                sums[lane] += f64::from(if is_missing { 0.0 } else { weight });
                missing[lane] += i32::from(is_missing);
            }
        }
        (sums, missing)
    }
}
