//! Hits in the top k, with ties broken at random.

use crate::column::Numbers;
use crate::order::walk_steps;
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
    let empty =
        |total: Classes| cutoffs.iter().map(|cutoff| Recall::new(cutoff.rows(total.rows()))).collect::<Vec<_>>();
    let walked = walk_steps(labels, scores, |walk| {
        let mut recalls = empty(walk.total);
        for recall in &mut recalls {
            for (step, below) in walk.iter() {
                let tied = step.positives + step.tied;
                recall.add(step.positives, walk.total.rows() - below.rows() - tied, tied);
            }
        }
        recalls
    })?;
    let merge = |all: Vec<Recall>, part: Vec<Recall>| all.into_iter().zip(part).map(|(a, b)| a.merge(b)).collect();
    let recalls = walked.parts.into_iter().fold(empty(walked.total), merge);
    let listed = (walked.total.positives + walked.unscored_positives) as f64;
    Ok((recalls.into_iter().map(|recall| recall.expected() / listed).collect(), walked.unlabelled))
}
