//! What a set's standings say of it: median percentile, AUC, p-value and recall.

use super::recall::{Cutoff, Recall};
use crate::Result;
use crate::column::Numbers;
use crate::order::{Standing, Step, Ties, Walk, exact_tie_term, large_tie_term, standings_of_slots};
use crate::prediction::Discrimination;

/// What the statistics need to know of a ranking as a whole.
#[derive(Clone, Copy, Debug)]
pub struct Ranked {
    pub n: u64,
    /// The sum of t³ - t over the sizes of its blocks of ties.
    pub tie_term: f64,
}

/// The two-sided Mann-Whitney p-value of an AUC: normal approximation, corrected for ties and continuity.
fn mann_whitney_p(auc: f64, members: u64, ranked: Ranked) -> f64 {
    let (n, pairs) = (ranked.n as f64, members as f64 * (ranked.n - members) as f64);
    let variance = pairs / 12.0 * (n + 1.0 - ranked.tie_term / (n * (n - 1.0)));
    match (auc - 0.5).abs() * pairs - 0.5 {
        distance if distance.is_nan() => f64::NAN,
        distance if distance <= 0.0 => 1.0,
        distance => libm::erfc(distance / (2.0 * variance).sqrt()),
    }
}

#[derive(Clone, Copy, Debug)]
pub struct SetSummary {
    pub median_percentile: f64,
    pub auc: f64,
    pub p_value: f64,
}

impl SetSummary {
    /// From the number of members, and the sums of all their doubled ranks and of the two middle ones.
    pub(super) fn new(members: u64, rank_sum: u64, middle_sum: u64, ranked: Ranked) -> Self {
        if members == 0 {
            return Self { median_percentile: f64::NAN, auc: f64::NAN, p_value: f64::NAN };
        }
        // The rank sum also counts the m(m - 1)/2 pairs within the set.
        let doubled_wins = rank_sum.wrapping_sub(members * (members - 1));
        let auc = doubled_wins as f64 / (2.0 * members as f64 * (ranked.n - members) as f64);
        let median_percentile = middle_sum as f64 / (4 * (ranked.n.max(2) - 1)) as f64;
        Self { median_percentile, auc, p_value: mann_whitney_p(auc, members, ranked) }
    }
}

/// The standings of chosen scores in one ranking, from which any set among them can be summarised.
pub struct Standings {
    by_rung: Vec<Standing>,
    ranked: Ranked,
}

impl Standings {
    /// From the result of [`count_slots`](crate::order::count_slots). The tie term is exact if `all_scores` is given;
    /// otherwise the rungs must include the [`large_tie_candidates`](crate::order::large_tie_candidates).
    pub fn new(counts: &[u64], all_scores: Option<&Numbers>) -> Result<Self> {
        let (by_rung, n) = standings_of_slots(counts);
        let large = || Ok(large_tie_term(by_rung.iter().map(|block| block.tied), n));
        let tie_term = all_scores.map_or_else(large, exact_tie_term)?;
        Ok(Self { by_rung, ranked: Ranked { n, tie_term } })
    }

    pub fn percentiles(&self, ties: Ties) -> Vec<f64> {
        self.by_rung.iter().map(|standing| standing.percentile(ties, self.ranked.n)).collect()
    }

    /// For the set that has a member at each of `rungs`: its summary, the variance of its AUC, and its recall.
    pub fn summarize(&self, rungs: &[u32], cutoffs: &[Cutoff]) -> (SetSummary, f64, Vec<Recall>) {
        let mut rungs = rungs.to_vec();
        rungs.sort_unstable();
        let members: Vec<_> = rungs.into_iter().map(|rung| self.by_rung[rung as usize]).collect();
        let recalls =
            cutoffs.iter().map(|cutoff| Recall::of(&members, cutoff.rows(self.ranked.n), self.ranked.n)).collect();
        let rank = |at: usize| members.get(at).map_or(0, |member| member.doubled_rank());
        let middle_sum = rank(members.len() / 2) + rank(members.len().saturating_sub(1) / 2);
        let summary =
            SetSummary::new(members.len() as u64, (0..members.len()).map(rank).sum(), middle_sum, self.ranked);
        let variance = Discrimination::of::<true>(Walk::whole(&steps_of_set(&members, self.ranked.n))).variance();
        (summary, variance, recalls)
    }
}

/// The staircase of a set against all other ranked genes. `members` must be sorted.
fn steps_of_set(members: &[Standing], n_ranked: u64) -> Vec<Step> {
    let (mut steps, mut seen) = (Vec::new(), 0);
    for block in members.chunk_by(|a, b| a == b) {
        let (Standing { worse, tied }, positives) = (block[0], block.len() as u64);
        steps.push(Step { gap: worse - seen, positives, tied: tied - positives });
        seen = worse + tied;
    }
    steps.push(Step { gap: n_ranked - seen, positives: 0, tied: 0 });
    steps
}
