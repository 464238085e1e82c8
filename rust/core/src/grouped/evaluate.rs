//! Every metric of every score in every group, and the differences between each two scores on the rows that both have.

use std::ops::Range;

use super::Grouping;
use super::batch::{Batch, Space};
use super::curves::Curves;
use super::moments::{Moments, add_all_differences};
use super::pairs::{Patterns, pairs};
use super::top::Top;
use crate::column::Numbers;
use crate::memory::{filled, with_capacity};
use crate::ranking::Cutoff;
use crate::scratch::reuse;
use crate::{Result, parallel};

/// The scores that are held in cache at a time.
const BATCH: usize = 1 << 17;

/// Labelled rows in groups.
pub struct Groups<'a> {
    pub grouping: &'a Grouping,
    /// 0 or 1 for each row.
    pub is_true: &'a [u8],
    pub scores: &'a [Numbers],
    /// Positive and finite.
    pub weights: Option<&'a Numbers>,
    /// For each group, the true items that have no row.
    pub absent: &'a [u32],
}

pub struct Plan {
    pub cutoffs: Vec<Cutoff>,
    /// Into how many parts the ROC and precision-recall curves cut their axis.
    pub intervals: usize,
    /// The last k of the curve of hits.
    pub depth: usize,
}

impl Plan {
    /// AUC, average precision, reciprocal rank; the hit, the recall and the NDCG at every cutoff; coverage.
    pub fn n_metrics(&self) -> usize {
        4 + 3 * self.cutoffs.len()
    }
}

/// Sums over the groups.
pub struct Evaluation {
    /// By score and metric.
    pub metrics: Vec<Moments>,
    /// By pair of scores, (0, 1), (0, 2) and so on, and by metric other than coverage.
    pub differences: Vec<Moments>,
    pub curves: Vec<Curves>,
    /// For each score, the true rows that have it.
    pub true_scored: Vec<u64>,
}

impl Evaluation {
    fn new(n_scores: usize, plan: &Plan) -> Self {
        Self {
            metrics: filled(Moments::default(), n_scores * plan.n_metrics()),
            differences: filled(Moments::default(), pairs(n_scores).count() * (plan.n_metrics() - 1)),
            curves: vec![Curves::new(plan.intervals, plan.depth); n_scores],
            true_scored: vec![0; n_scores],
        }
    }

    fn merge(mut self, other: &Self) -> Self {
        let ours = self.metrics.iter_mut().chain(&mut self.differences);
        ours.zip(other.metrics.iter().chain(&other.differences)).for_each(|(ours, &theirs)| ours.merge(theirs));
        self.curves.iter_mut().zip(&other.curves).for_each(|(ours, theirs)| ours.merge(theirs));
        self.true_scored.iter_mut().zip(&other.true_scored).for_each(|(ours, theirs)| *ours += theirs);
        self
    }
}

/// Evaluates the groups in `range`, and writes their values by metric, score and group.
pub fn evaluate(groups: &Groups, range: Range<usize>, plan: &Plan, values: &mut [f64]) -> Result<Evaluation> {
    let (grouping, n_scores) = (groups.grouping, groups.scores.len());
    let longest = range.clone().map(|group| grouping.span(group).len() as u64 + u64::from(groups.absent[group])).max();
    let top = Top::new(&plan.cutoffs, longest.unwrap_or(0));
    let offsets = &grouping.offsets()[range.start..=range.end];
    let n_rows = (offsets[range.len()] - offsets[0]) as usize;
    // Each job has sums of its own, so there are few jobs.
    let shares = super::grouping::batches(offsets, n_rows.div_ceil(4 * parallel::threads()));
    let mut jobs: Vec<_> =
        shares.into_iter().map(|share| (share, with_capacity(n_scores * plan.n_metrics()))).collect();
    for mut line in values.chunks_mut(range.len().max(1)) {
        jobs.iter_mut().for_each(|(share, outs)| outs.extend(line.split_off_mut(..share.len())));
    }
    let parts = parallel::map_with(jobs, 4 * n_rows * n_scores, Worker::default, |worker, (share, mut outs)| {
        let mut sums = Evaluation::new(n_scores, plan);
        for batch in super::grouping::batches(&offsets[share.start..=share.end], (BATCH / n_scores.max(4)).max(512)) {
            let first = range.start + share.start;
            worker.batch.load(groups, first + batch.start..first + batch.end)?;
            worker.measure(&top, &mut sums, &mut outs, batch.start);
            worker.compare(&top, &mut sums, &outs, batch.start);
        }
        Ok(sums)
    });
    parts.into_iter().try_fold(Evaluation::new(n_scores, plan), |all, part: Result<Evaluation>| Ok(all.merge(&part?)))
}

#[derive(Default)]
struct Worker {
    batch: Batch,
    space: Space,
    /// By group and score: whether some true item is a miss.
    has_misses: Vec<bool>,
    figures: Vec<f64>,
    /// By metric, score and group: the values on the rows that all scores have.
    shared: Vec<f64>,
    kept: Vec<u8>,
    zeros: Vec<f64>,
}

impl Worker {
    /// Writes the values of the batch to `outs`, from `first` on.
    fn measure(&mut self, top: &Top, sums: &mut Evaluation, outs: &mut [&mut [f64]], first: usize) {
        let (batch, n_scores) = (&self.batch, sums.curves.len());
        let (n_groups, n_metrics) = (batch.groups.len(), outs.len() / n_scores);
        let (figures, has_misses) =
            (reuse(&mut self.figures, n_metrics), reuse(&mut self.has_misses, n_groups * n_scores));
        // Group by group, since loops of one length in a row are the ones that the processor can predict.
        for (at, group) in batch.groups.iter().enumerate() {
            for (score, curves) in sums.curves.iter_mut().enumerate() {
                let out = &mut figures[..n_metrics - 1];
                let scored =
                    batch.measure((score, group), None, group.listed(), top, &mut self.space, Some(curves), out);
                figures[n_metrics - 1] = scored.coverage;
                sums.true_scored[score] += scored.positives;
                has_misses[at * n_scores + score] = scored.positives < group.listed();
                outs[score..]
                    .iter_mut()
                    .step_by(n_scores)
                    .zip(&*figures)
                    .for_each(|(out, &value)| out[first + at] = value);
            }
        }
        for score in 0..n_scores {
            for (metric, moments) in sums.metrics[score * n_metrics..][..n_metrics].iter_mut().enumerate() {
                moments.add_differences(
                    &outs[metric * n_scores + score][first..first + n_groups],
                    reuse(&mut self.zeros, n_groups),
                );
            }
        }
    }

    fn compare(&mut self, top: &Top, sums: &mut Evaluation, outs: &[&mut [f64]], first: usize) {
        let (n_scores, n_groups) = (sums.curves.len(), self.batch.groups.len());
        let n_metrics = outs.len() / n_scores - 1;
        if n_scores < 2 {
            return;
        }
        // Padded with undefined values, so that no loop has a remainder.
        let stride = n_groups.next_multiple_of(8);
        let shared = reuse(&mut self.shared, n_metrics * n_scores * stride);
        for (line, out) in shared.chunks_mut(stride).zip(outs) {
            line[..n_groups].copy_from_slice(&out[first..first + n_groups]);
            line[n_groups..].fill(f64::NAN);
        }
        let (batch, mut patterns) = (&self.batch, Patterns::default());
        for (at, group) in batch.groups.iter().enumerate() {
            patterns.find(n_scores, |score| batch.present(score, group));
            let n_patterns = patterns.first_scores.len();
            let mut on_shared_rows = |score: usize, other: usize, out: &mut [f64]| {
                let (kept, own) = (reuse(&mut self.kept, group.rows.len()), batch.present(score, group));
                kept.iter_mut().zip(own).zip(batch.present(other, group)).for_each(|((kept, a), b)| *kept = a & b);
                let fewer = (kept != own).then_some(&*kept);
                if self.has_misses[at * n_scores + score] || fewer.is_some() {
                    batch.measure((score, group), fewer, 0, top, &mut self.space, None, out);
                } else {
                    out.iter_mut()
                        .zip(outs[score..].iter().step_by(n_scores))
                        .for_each(|(out, line)| *out = line[first + at]);
                }
            };
            let mut set = |score: usize, figures: &[f64]| {
                let places = shared[score * stride + at..].iter_mut().step_by(n_scores * stride);
                places.zip(figures).for_each(|(place, &value)| *place = value);
            };
            if n_patterns <= 1 {
                let figures = reuse(&mut self.figures, n_metrics);
                for score in (0..n_scores).filter(|score| self.has_misses[at * n_scores + score]) {
                    on_shared_rows(score, score, figures);
                    set(score, figures);
                }
                continue;
            }
            // Only the scores with the commonest rows stay in the sums that run along the batch.
            let (figures, common) = (reuse(&mut self.figures, n_scores * n_patterns * n_metrics), patterns.commonest());
            figures.fill(f64::NAN);
            for (score, figures) in figures.chunks_mut(n_patterns * n_metrics).enumerate() {
                set(score, &figures[..n_metrics]);
                let Some(own) = patterns.of_score[score] else { continue };
                for (out, &other) in figures.chunks_mut(n_metrics).zip(&patterns.first_scores) {
                    on_shared_rows(score, other, out);
                }
                if own == common {
                    set(score, &figures[own * n_metrics..][..n_metrics]);
                }
            }
            for ((a, b), moments) in pairs(n_scores).zip(sums.differences.chunks_mut(n_metrics)) {
                if let (Some(of_a), Some(of_b)) = (patterns.of_score[a], patterns.of_score[b])
                    && (of_a, of_b) != (common, common)
                {
                    let of = |score: usize, pattern: usize| &figures[(score * n_patterns + pattern) * n_metrics..];
                    let both = of(a, of_b).iter().zip(of(b, of_a));
                    moments.iter_mut().zip(both).for_each(|(moments, (a, b))| moments.add(a - b));
                }
            }
        }
        for (metric, lines) in shared.chunks(n_scores * stride).enumerate() {
            add_all_differences(lines, stride, &mut sums.differences[metric..], n_metrics);
        }
    }
}
