//! Hits in the top k, with ties broken at random.

use crate::column::Numbers;
use crate::order::splitter::sample_keys;
use crate::order::{Standing, walk_steps};
use crate::{Result, order::Classes};

/// The size of the top of a list: `numerator` rows, or that share of the ranked rows if there is a denominator.
#[derive(Clone, Copy, Debug)]
pub struct Cutoff {
    pub numerator: u64,
    pub denominator: Option<std::num::NonZeroU64>,
}

impl Cutoff {
    pub fn rows(self, n_ranked: u64) -> u64 {
        let share = |denominator| (u128::from(n_ranked) * u128::from(self.numerator) / u128::from(denominator)) as u64;
        self.denominator.map_or(self.numerator, |denominator| share(denominator.get()))
    }
}

/// The controls in the top `k`. At most one block of ties straddles the cutoff, so everything else is a whole count.
#[derive(Clone, Copy, Debug, Default)]
pub struct Recall {
    pub k: u64,
    inside: u64,
    /// Of the straddling block: its controls, its rows, and the places left for them.
    straddling: u64,
    tied: u64,
    places: u64,
}

impl Recall {
    pub fn new(k: u64) -> Self {
        Self { k, ..Self::default() }
    }

    /// Adds `controls` that share a score with `tied` rows in all, below `better` rows.
    #[inline(always)]
    pub fn add(&mut self, controls: u64, better: u64, tied: u64) {
        let fits = better + tied <= self.k;
        self.inside += if fits { controls } else { 0 };
        if !fits & (better < self.k) & (controls > 0) {
            (self.straddling, self.tied, self.places) = (self.straddling + controls, tied, self.k - better);
        }
    }

    /// The recall of the genes with these standings. Those that are not ranked, with `tied` 0, are skipped.
    pub fn of(members: &[Standing], k: u64, n_ranked: u64) -> Self {
        let mut recall = Self::new(k);
        for member in members {
            recall.add(u64::from(member.tied > 0), n_ranked - member.worse - member.tied, member.tied);
        }
        recall
    }

    /// For a subset of the genes of this recall: the doubled rank from which they are not outside, and from which inside.
    pub(super) fn rank_limits(self, n_ranked: u64) -> [u64; 2] {
        if self.straddling == 0 {
            // A block that holds no member may straddle the cutoff, but then no member's rank lies within that block.
            return [(2 * n_ranked.saturating_sub(self.k)).saturating_sub(1); 2];
        }
        let block = Standing { worse: n_ranked + self.places - self.k - self.tied, tied: self.tied };
        [block.doubled_rank(), block.doubled_rank() + 1]
    }

    /// The recall of such a subset, given how many of it reach each of the [`rank_limits`](Self::rank_limits).
    pub(super) fn of_subset(self, [not_outside, inside]: [u64; 2]) -> Self {
        Self { inside, straddling: not_outside - inside, ..self }
    }

    fn merge(self, other: Self) -> Self {
        Self { inside: self.inside + other.inside, ..if other.straddling > 0 { other } else { self } }
    }

    pub fn expected(self) -> f64 {
        self.inside as f64 + self.straddling as f64 * self.places as f64 / self.tied.max(1) as f64
    }

    pub fn worst(self) -> u64 {
        self.inside + (self.places + self.straddling).saturating_sub(self.tied)
    }

    pub fn best(self) -> u64 {
        self.inside + self.places.min(self.straddling)
    }
}

/// Recall at each cutoff over all marked rows, scored or not, and the number of rows without a label.
pub fn recall_at_k(labels: &Numbers, scores: &Numbers, cutoffs: &[Cutoff]) -> Result<(Vec<f64>, u64)> {
    // The order of the rows below every cutoff does not matter, and treating them as tied spares most of the search.
    if let Some(floor) = floor_below(scores, cutoffs)
        && let (result, false) = count_hits(labels, &scores.at_least(floor), cutoffs)?
    {
        return Ok(result);
    }
    Ok(count_hits(labels, scores, cutoffs)?.0)
}

/// A key that a sample puts well below the deepest cutoff.
fn floor_below(scores: &Numbers, cutoffs: &[Cutoff]) -> Option<i64> {
    let deepest = cutoffs.iter().map(|cutoff| cutoff.rows(scores.len() as u64)).max()?;
    let mut sample = sample_keys(scores, (scores.len() / 128).min(4096));
    let expected = deepest as f64 / scores.len() as f64 * sample.len() as f64;
    let place = (expected + 4.0 * expected.sqrt()) as usize + 4;
    (place < sample.len() / 2).then(|| *sample.select_nth_unstable_by(place, |a, b| b.cmp(a)).1)
}

/// The result, and whether a cutoff reached into the lowest block of ties while that held a control.
fn count_hits(labels: &Numbers, scores: &Numbers, cutoffs: &[Cutoff]) -> Result<((Vec<f64>, u64), bool)> {
    let empty =
        |total: Classes| cutoffs.iter().map(|cutoff| Recall::new(cutoff.rows(total.rows()))).collect::<Vec<_>>();
    let walked = walk_steps(labels, scores, |walk| {
        let (mut recalls, mut reaches_bottom) = (empty(walk.total), false);
        let deepest = recalls.iter().map(|recall| recall.k).max().unwrap_or(0);
        for (step, below) in walk.iter() {
            let tied = step.positives + step.tied;
            let better = walk.total.rows() - below.rows() - tied;
            if better < deepest {
                recalls.iter_mut().for_each(|recall| recall.add(step.positives, better, tied));
                reaches_bottom |= below.rows() == 0 && step.positives > 0;
            }
        }
        (recalls, reaches_bottom)
    })?;
    let merge =
        |all: Vec<Recall>, part: &(Vec<Recall>, bool)| all.iter().zip(&part.0).map(|(a, &b)| a.merge(b)).collect();
    let recalls = walked.parts.iter().fold(empty(walked.total), merge);
    let listed = (walked.total.positives + walked.unscored_positives) as f64;
    let shares = recalls.into_iter().map(|recall| recall.expected() / listed).collect();
    Ok(((shares, walked.unlabelled), walked.parts.iter().any(|part| part.1)))
}
