//! How the metrics of one list, and the differences between its scores, vary when its rows or clusters are resampled.
//!
//! Each two scores share rows of their own, so there may be thousands of lists to walk. One walk therefore serves many
//! replicates.

use std::ops::Range;

use super::lanes::{LANES, Lanes, List, add_up};
use super::moments::Moments;
use super::pairs::{Patterns, pairs};
use super::top::{Block, Top};
use crate::column::{BLOCK, Numbers, blocks};
use crate::memory::{collected, filled, zeroed};
use crate::prediction::{Ordered, Resampler, Sample, units};
use crate::ranking::Cutoff;
use crate::scratch::reuse;
use crate::simd::{aligned, vectorized};
use crate::{Result, Scratch, parallel};

pub struct Bootstrap {
    lists: Vec<List>,
    present: Vec<Vec<u8>>,
    patterns: Patterns,
    weights: Option<Vec<f64>>,
    true_units: Vec<u32>,
    n_units: usize,
    absent: u64,
    top: Top,
}

impl Bootstrap {
    /// `by_name` lists the scores in an order that does not depend on the table's. `absent` true items have no row.
    pub fn new(
        sample: &Sample,
        scores: &[Numbers],
        by_name: &[usize],
        absent: u64,
        cutoffs: &[Cutoff],
    ) -> Result<Self> {
        let len = sample.rows()?;
        let columns = collected([&sample.outcomes].into_iter().chain(by_name.iter().map(|&score| &scores[score])));
        let (unit_of_row, n_units) = units(&columns, sample.weights.as_ref(), sample.clusters.as_deref());
        let lists = parallel::map(scores, 8 * len * scores.len(), |scores| {
            let alone =
                Sample { outcomes: sample.outcomes.clone(), scores: scores.clone(), weights: None, clusters: None };
            let (Ordered { rows, step_ends, .. }, mut present) = (Ordered::new(&alone, None)?, zeroed(len));
            rows.iter().for_each(|&row| present[row as usize] = 1);
            Ok((List { units: collected(rows.iter().map(|&row| unit_of_row[row as usize])), rows, step_ends }, present))
        });
        let (lists, present): (Vec<List>, Vec<Vec<u8>>) = lists.into_iter().collect::<Result<_>>()?;
        let mut patterns = Patterns::default();
        patterns.find(scores.len(), |score| &present[score]);
        let weights = sample.weights.as_ref().map(|weights| collected((0..len).map(|row| weights.float(row))));
        let true_units =
            collected((0..len).filter(|&row| sample.outcomes.float(row) > 0.0).map(|row| unit_of_row[row]));
        // A replicate of uneven clusters may have several times the rows.
        let top = Top::new(cutoffs, 4 * len as u64 + absent);
        Ok(Self { lists, present, patterns, weights, true_units, n_units, absent, top })
    }

    /// AUC, average precision, and the recall and the NDCG at every cutoff.
    pub fn n_metrics(&self) -> usize {
        2 + 2 * self.top.n_cutoffs()
    }

    /// About how many rows one replicate reads.
    pub fn work(&self) -> usize {
        self.patterns.first_scores.len() * self.lists.iter().map(|list| list.rows.len()).sum::<usize>()
            + 8 * self.n_units
    }

    /// Sums over the replicates, by metric: for each score, and then for the difference in each pair.
    pub fn run(&self, seed: u64, replicates: Range<usize>) -> Result<Vec<Moments>> {
        let n_sums = (self.lists.len() + pairs(self.lists.len()).count()) * self.n_metrics();
        let (resampler, work) = (Resampler::new(seed, &[self.n_units]), self.work().saturating_mul(replicates.len()));
        let share = replicates.len().div_ceil(parallel::threads()).next_multiple_of(LANES);
        let parts = parallel::map(parallel::cut(replicates, share.max(LANES)), work, |replicates| {
            let (mut sums, mut space) = (filled(Moments::default(), n_sums), Space::default());
            let (mut drawn, mut counts) =
                (Scratch::zeroed(8 * self.n_units)?, Scratch::<[u8; LANES]>::zeroed(self.n_units)?);
            for replicates in parallel::cut(replicates, LANES) {
                for eight in parallel::cut(0..replicates.len(), 8) {
                    let lines = drawn.chunks_mut(self.n_units);
                    eight.clone().zip(lines).for_each(|(lane, line)| resampler.draw(replicates.start + lane, line));
                    interleave(&drawn, eight.start, &mut counts);
                }
                self.add_replicates(&counts, replicates.len(), &mut space, &mut sums);
            }
            Ok(sums)
        });
        parts.into_iter().try_fold(filled(Moments::default(), n_sums), |mut all, part: Result<Vec<Moments>>| {
            all.iter_mut().zip(part?).for_each(|(all, part)| all.merge(part));
            Ok(all)
        })
    }

    fn add_replicates(&self, counts: &[[u8; LANES]], n_lanes: usize, space: &mut Space, sums: &mut [Moments]) {
        let (n_scores, n_metrics, Patterns { first_scores, of_score }) =
            (self.lists.len(), self.n_metrics(), &self.patterns);
        let Space { shared, before, blocks, figures } = space;
        let listed = vectorized!(add_up::<false>(counts, &self.true_units, &[], &[], 0..self.true_units.len()));
        let listed = listed.map(|drawn| drawn + self.absent as f64);
        let (own_sums, pair_sums) = sums.split_at_mut(n_scores * n_metrics);
        // For each score: its figures on its own rows, then on those that it shares with each pattern.
        let width = (1 + first_scores.len()) * n_metrics;
        let figures = reuse(figures, n_scores * width);
        for ((list, figures), sums) in
            self.lists.iter().zip(figures.chunks_mut(width)).zip(own_sums.chunks_mut(n_metrics))
        {
            let (own, on_shared) = figures.split_at_mut(n_metrics);
            self.measure(list, counts, Some(&listed), blocks, own);
            sums.iter_mut().zip(&*own).for_each(|(sums, own)| sums.add_differences(&own[..n_lanes], &[0.0; LANES]));
            for (out, &other) in on_shared.chunks_mut(n_metrics).zip(first_scores).filter(|_| n_scores > 1) {
                if list.rows.len() == self.present[other].len() && first_scores.len() == 1 && self.absent == 0 {
                    out.copy_from_slice(own);
                } else {
                    shared.restrict(list, &self.present[other], before);
                    self.measure(shared, counts, None, blocks, out);
                }
            }
        }
        for ((a, b), sums) in pairs(n_scores).zip(pair_sums.chunks_mut(n_metrics)) {
            if let (Some(of_a), Some(of_b)) = (of_score[a], of_score[b]) {
                let of = |score: usize, pattern: usize| &figures[score * width + (1 + pattern) * n_metrics..];
                let both = of(a, of_b).iter().zip(of(b, of_a));
                sums.iter_mut().zip(both).for_each(|(sums, (a, b))| sums.add_differences(&a[..n_lanes], b));
            }
        }
    }

    /// `listed` is the number of true items, if that is not just those of the list.
    fn measure(
        &self,
        list: &List,
        counts: &[[u8; LANES]],
        listed: Option<&Lanes>,
        blocks: &mut Vec<[Lanes; 3]>,
        out: &mut [Lanes],
    ) {
        blocks.clear();
        let deepest = self.top.deepest() as f64;
        let counted = vectorized!(list.walk::<false>(counts, &[], deepest, blocks));
        let mut of_top = vec![0.0; out.len() - 2];
        for lane in 0..LANES {
            let blocks = blocks.iter().map(|[better, rows, positives]| Block {
                better: better[lane] as u64,
                rows: rows[lane] as u64,
                positives: positives[lane] as u64,
            });
            let (n_ranked, listed) =
                (counted.positives[lane] + counted.negatives[lane], listed.unwrap_or(&counted.positives)[lane]);
            self.top.write_recall_and_ndcg(
                &blocks.filter(|block| block.positives > 0),
                n_ranked as u64,
                listed as u64,
                &mut of_top,
            );
            out[2..].iter_mut().zip(&of_top).for_each(|(out, &value)| out[lane] = value);
        }
        let sums = self
            .weights
            .as_ref()
            .map_or(counted, |weights| vectorized!(list.walk::<true>(counts, weights, 0.0, blocks)));
        out[0] =
            std::array::from_fn(|lane| 1.0 - sums.inversions[lane] / (sums.positives[lane] * sums.negatives[lane]));
        out[1] = std::array::from_fn(|lane| sums.precisions[lane] / sums.positives[lane]);
    }
}

#[derive(Default)]
struct Space {
    shared: List,
    before: Vec<u32>,
    blocks: Vec<[Lanes; 3]>,
    figures: Vec<Lanes>,
}

/// Copies eight lines of counts into the lanes from `first` on.
fn interleave(drawn: &[u8], first: usize, counts: &mut [[u8; LANES]]) {
    let lines: [&[u8]; 8] = std::array::from_fn(|line| &drawn[line * counts.len()..][..counts.len()]);
    let mut words = aligned::<u64>();
    for (units, counts) in blocks(0..lines[0].len()).zip(counts.chunks_mut(BLOCK)) {
        vectorized!(for line in lines.iter().rev() {
            words.iter_mut().zip(&line[units.clone()]).for_each(|(word, &count)| *word = *word << 8 | u64::from(count));
        });
        counts
            .iter_mut()
            .zip(&*words)
            .for_each(|(lanes, word)| lanes[first..][..8].copy_from_slice(&word.to_le_bytes()));
    }
}
