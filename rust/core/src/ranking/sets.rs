//! What the ranks of a set's genes say of it: median percentile, AUC, p-value and recall.

use std::sync::Arc;

use super::ranks::{ControlRanks, Null, Ranking};
use super::recall::{Cutoff, Recall};
use crate::chance::{RankSumNull, Series, Tails};
use crate::column::Numbers;
use crate::ids::NO_ID;
use crate::order::{RankCount, Step, Walk};
use crate::prediction::Discrimination;
use crate::{Result, memory};

/// The AUC of `members` genes against the rest of `n_ranked`, from the sum of their [`RankCount::doubled_rank`]s.
#[inline]
pub fn auc_of_rank_sum(doubled_rank_sum: u64, members: u64, n_ranked: u64) -> f64 {
    // The rank sum also counts the m(m - 1)/2 pairs within the set.
    let doubled_wins = doubled_rank_sum - members * members.saturating_sub(1);
    doubled_wins as f64 / (2.0 * members as f64 * (n_ranked - members) as f64)
}

/// The doubled ranks of a set's genes, in brief.
#[derive(Clone, Copy, Default)]
pub(super) struct RankSums {
    pub(super) members: u64,
    pub(super) all: u64,
    /// Of the two middle ones, or twice the middle one.
    pub(super) middle: u64,
}

#[derive(Clone, Copy)]
pub struct SetFigures {
    pub median_percentile: f64,
    pub auc: f64,
    pub tails: Tails,
}

pub struct SetSummary {
    /// The controls that were found, worst first, with their rank counts.
    pub found: Vec<u32>,
    pub rank_counts: Vec<RankCount>,
    pub missing: Vec<u32>,
    pub figures: SetFigures,
    /// `DeLong`'s.
    pub auc_variance: f64,
    pub recalls: Vec<Recall>,
}

impl ControlRanks {
    pub(super) fn plain_null(&self) -> Option<&RankSumNull> {
        if let Null::Plain { null, .. } = &self.null { Some(null) } else { None }
    }

    /// The recall of all controls, or one that tells as much about any [subset](Recall::of_subset) of them.
    pub(super) fn recall_for_subsets(&self, cutoff: Cutoff) -> Recall {
        let may_straddle = !matches!(self.null, Null::Plain { any_tied: false, .. });
        Recall::of(if may_straddle { &self.rank_counts } else { &[] }, cutoff.rows(self.n_ranked), self.n_ranked)
    }

    /// `found` gives the controls that were summed. It is seldom gone through.
    #[inline]
    pub(super) fn figures(&self, sums: RankSums, series: Series, found: impl Iterator<Item = usize>) -> SetFigures {
        let tails = series.tails().unwrap_or_else(|| match &self.null {
            Null::Plain { null, any_tied: false } => null.tails(sums.members, sums.all, std::iter::empty()),
            Null::Plain { null, .. } => {
                null.tails(sums.members, sums.all, found.map(|control| self.rank_counts[control].tied))
            }
            Null::ByRows { null, strata } => {
                null.tails(&memory::collected(found.map(|control| (strata[control], self.rank_counts[control]))))
            }
        });
        let median = sums.middle as f64 / (4 * (self.n_ranked.max(2) - 1)) as f64;
        let median_percentile = if sums.members == 0 { f64::NAN } else { median };
        SetFigures { median_percentile, auc: auc_of_rank_sum(sums.all, sums.members, self.n_ranked), tails }
    }

    /// The places in `controls` of those that are another spelling of an earlier one's gene.
    pub(super) fn synonyms(&self, controls: impl Iterator<Item = (usize, u32)>) -> Vec<usize> {
        let genes = controls.map(|(place, control)| u64::from(self.genes[control as usize]) << 32 | place as u64);
        let mut genes = memory::collected(genes.filter(|gene| (gene >> 32) as u32 != NO_ID));
        genes.sort_unstable();
        memory::collected(
            genes.windows(2).filter(|pair| pair[0] >> 32 == pair[1] >> 32).map(|pair| pair[1] as u32 as usize),
        )
    }

    /// `controls` without those that are another spelling of an earlier one's gene.
    pub fn listed(&self, controls: &[u32]) -> Vec<u32> {
        let mut listed = memory::copied(controls);
        self.synonyms(controls.iter().copied().enumerate()).into_iter().for_each(|place| listed[place] = NO_ID);
        listed.retain(|&control| control != NO_ID);
        listed
    }

    pub fn summarize(&self, controls: &[u32], cutoffs: &[Cutoff]) -> SetSummary {
        let (mut missing, rank_count) = (self.listed(controls), |control: &u32| self.rank_counts[*control as usize]);
        let found = missing.iter().filter(|control| rank_count(control).tied > 0);
        let mut found =
            memory::collected(found.map(|control| u128::from(rank_count(control).worse) << 32 | u128::from(*control)));
        found.sort_unstable();
        missing.retain(|control| rank_count(control).tied == 0);
        let found = memory::collected(found.into_iter().map(|packed| packed as u32));
        let rank_counts = memory::collected(found.iter().map(rank_count));
        let (members, rank) = (found.len(), |at: usize| rank_counts.get(at).map_or(0, |member| member.doubled_rank()));
        let middle = rank(members / 2) + rank(members.saturating_sub(1) / 2);
        let sums = RankSums { members: members as u64, all: (0..members).map(rank).sum(), middle };
        let recall_at = |cutoff: &Cutoff| Recall::of(&rank_counts, cutoff.rows(self.n_ranked), self.n_ranked);
        SetSummary {
            figures: self.figures(sums, Series::default(), found.iter().map(|&control| control as usize)),
            auc_variance: Discrimination::of::<true>(Walk::whole(&steps_of_set(&rank_counts, self.n_ranked)))
                .variance(),
            recalls: cutoffs.iter().map(recall_at).collect(),
            found,
            rank_counts,
            missing,
        }
    }

    /// Whether each of `controls` is also among `others`, under any spelling.
    pub fn shared(&self, controls: &[u32], others: &[u32]) -> Vec<bool> {
        let gene = |&control: &u32| match self.genes[control as usize] {
            NO_ID => 1 << 32 | u64::from(control),
            gene => u64::from(gene),
        };
        let mut others = memory::collected(others.iter().map(gene));
        others.sort_unstable();
        memory::collected(controls.iter().map(|control| others.binary_search(&gene(control)).is_ok()))
    }
}

/// The figures of the first `members` rows of a column against the rest.
pub fn set_against_rest(scores: &Numbers, members: usize) -> Result<SetFigures> {
    let controls: Arc<[u32]> = memory::collected(0..members as u32).into();
    let ranks = ControlRanks::of(&Ranking::new(&scores.clone().into(), controls.clone()))?;
    Ok(ranks.summarize(&controls, &[]).figures)
}

/// The steps of a set against all other ranked genes. `members` must be sorted.
fn steps_of_set(members: &[RankCount], n_ranked: u64) -> Vec<Step> {
    let (mut steps, mut seen) = (memory::with_capacity(members.len() + 1), 0);
    for block in members.chunk_by(|a, b| a == b) {
        let (RankCount { worse, tied }, positives) = (block[0], block.len() as u64);
        steps.push(Step { gap: worse - seen, positives, tied: tied - positives });
        seen = worse + tied;
    }
    steps.push(Step { gap: n_ranked - seen, positives: 0, tied: 0 });
    steps
}
