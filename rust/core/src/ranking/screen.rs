//! The quality of a screen: how far a set's scores lie from those of the negative controls.
//!
//! NNMD, as `DepMap` uses it, is (the set's median score - the negatives') / the negatives' median absolute deviation.

use super::ranks::{ControlRanks, Ranking};
use super::separation::RankedSet;
use crate::chance::Tails;

pub struct ScreenCriteria {
    pub negatives: Vec<u32>,
    /// The NNMD, in the good direction, that a pass needs.
    pub min_separation: f64,
}

pub struct Screen {
    ranking: Ranking,
    negatives: RankedSet,
    median: f64,
    deviation: f64,
    min_separation: f64,
}

impl Screen {
    pub const FIGURES: [&str; 5] =
        ["n_negative", "auc_vs_negative", "average_precision_vs_negative", "nnmd", "verdict"];
    /// The figure `verdict` is a place in this list, which goes from worst to best.
    pub const VERDICTS: [&str; 3] = ["fail", "inconclusive", "pass"];
    /// With fewer genes than this on either side, a median says little.
    pub const FEWEST_GENES: usize = 6;
    const LEVEL: f64 = 0.05;

    pub(super) fn new(criteria: &ScreenCriteria, ranking: Ranking, ranks: &ControlRanks) -> Self {
        let negatives = RankedSet::new(ranks, &criteria.negatives);
        let (median, deviation) = (negatives.median(&ranking), negatives.median_deviation(&ranking));
        Self { ranking, negatives, median, deviation, min_separation: criteria.min_separation }
    }

    /// `tails` are the set's against all other genes.
    pub(super) fn figures(&self, ranks: &ControlRanks, controls: &[u32], tails: Tails) -> [f64; 5] {
        let set = RankedSet::new(ranks, controls);
        let separation = set.against(&self.negatives);
        let nnmd = (set.median(&self.ranking) - self.median) / self.deviation;
        let towards_good = if self.ranking.values.higher_is_better() { nnmd } else { -nnmd };
        // Having more rows than the negatives must not be what sets the genes apart.
        let beyond_rows = ranks.plain_null().is_some() || tails.higher <= Self::LEVEL;
        let verdict = if set.len().min(self.negatives.len()) < Self::FEWEST_GENES {
            1.0
        } else if towards_good >= self.min_separation && beyond_rows && separation.p_value() <= Self::LEVEL {
            2.0
        } else {
            0.0
        };
        [super::many::count(self.negatives.len()), separation.auc, separation.average_precision, nnmd, verdict]
    }
}
