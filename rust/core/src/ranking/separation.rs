//! A gene set against negative controls: AUC, average precision, and `DepMap`'s null-normalised median difference.

use super::ranks::{ControlRanks, Ranking};
use crate::chance::RankSumNull;
use crate::ids::NO_ID;
use crate::memory;
use crate::order::local::{Ranker, below};
use crate::order::{RankCount, Step, Walk};
use crate::prediction::Discrimination;

/// A ranked control. The order is by rank and then by gene, so the spellings of a gene are neighbours.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Member(u128);

impl Member {
    fn rank(self) -> u64 {
        (self.0 >> 64) as u64
    }

    fn gene(self) -> u32 {
        (self.0 >> 32) as u32
    }

    fn control(self) -> usize {
        self.0 as u32 as usize
    }
}

/// The ranked genes of some controls, worst first, each once.
pub struct RankedSet(Vec<Member>);

impl RankedSet {
    pub fn new(ranks: &ControlRanks, controls: &[u32]) -> Self {
        let member = |&control: &u32| {
            let (rank_count, gene) = (ranks.rank_counts[control as usize], ranks.genes[control as usize]);
            let packed = u128::from(rank_count.worse) << 64 | u128::from(gene) << 32 | u128::from(control);
            (rank_count.tied > 0 && gene != NO_ID).then_some(Member(packed))
        };
        let mut members = memory::with_capacity(controls.len());
        members.extend(controls.iter().filter_map(member));
        let mut places = memory::collected(members.iter().map(|member| member.rank() as i64));
        Ranker::default().rank(&mut places, 0);
        let (mut sorted, mut taken) = (memory::copied(&members), memory::zeroed::<u32>(members.len()));
        for (&member, first) in members.iter().zip(places.into_iter().map(below)) {
            sorted[first + taken[first] as usize] = member;
            taken[first] += 1;
        }
        sorted.chunk_by_mut(|a, b| a.rank() == b.rank()).filter(|tie| tie.len() > 1).for_each(<[_]>::sort_unstable);
        sorted.dedup_by_key(|member| member.gene());
        Self(sorted)
    }

    pub(super) fn len(&self) -> usize {
        self.0.len()
    }

    fn value(&self, ranking: &Ranking, at: usize) -> f64 {
        self.0.get(at).map_or(f64::NAN, |member| ranking.values.float(ranking.entries[member.control()] as usize))
    }

    pub(super) fn median(&self, ranking: &Ranking) -> f64 {
        self.value(ranking, self.len() / 2).midpoint(self.value(ranking, self.len().saturating_sub(1) / 2))
    }

    /// The median absolute deviation from the median, unscaled.
    pub(super) fn median_deviation(&self, ranking: &Ranking) -> f64 {
        let (len, median) = (self.len(), self.median(ranking));
        let deviation = |at: usize| (self.value(ranking, at) - median).abs();
        // The `count` values nearest the median are consecutive, and the farthest of them is at one end.
        let farthest = |count: usize| {
            let (mut first, mut last) = (0, len.saturating_sub(count));
            while first < last {
                let start = first.midpoint(last);
                let move_up =
                    start + count <= len / 2 || (start < len / 2 && deviation(start) > deviation(start + count));
                if move_up { first = start + 1 } else { last = start }
            }
            deviation(first).max(deviation(first + count - 1))
        };
        if median.is_finite() { farthest(len / 2 + 1).midpoint(farthest(len.div_ceil(2))) } else { f64::NAN }
    }

    /// This set against `negatives`. A gene that is in both is left out.
    pub fn against(&self, negatives: &Self) -> Separation {
        let (ours, theirs) = (&self.0[..], &negatives.0[..]);
        let (mut steps, mut last_rank) = (memory::with_capacity::<Step>(ours.len() + theirs.len()), u64::MAX);
        let (mut our_place, mut their_place) = (0, 0);
        while our_place < ours.len() || their_place < theirs.len() {
            let next = |members: &[Member], place: usize| members.get(place).map_or(u128::MAX, |member| member.0 >> 32);
            let (our_next, their_next) = (next(ours, our_place), next(theirs, their_place));
            let rank = Member(our_next.min(their_next) << 32).rank();
            if std::mem::replace(&mut last_rank, rank) != rank {
                steps.push(Step::default());
            }
            if let Some(step) = steps.last_mut() {
                step.positives += u64::from(our_next < their_next);
                step.tied += u64::from(their_next < our_next);
            }
            our_place += usize::from(our_next <= their_next);
            their_place += usize::from(their_next <= our_next);
        }
        let sums = Discrimination::of::<false>(Walk::whole(&steps));
        let average_precision = if sums.total.negatives == 0 { f64::NAN } else { sums.average_precision() };
        Separation { auc: sums.auc(), average_precision, steps }
    }
}

pub struct Separation {
    pub auc: f64,
    pub average_precision: f64,
    /// One for each distinct score of either side.
    steps: Vec<Step>,
}

impl Separation {
    /// The chance of so high a rank sum, if the genes of the two sides were shared out at random.
    pub(super) fn p_value(&self) -> f64 {
        let walk = Walk::whole(&self.steps);
        let blocks = walk
            .iter()
            .map(|(step, below)| (RankCount { worse: below.rows(), tied: step.positives + step.tied }, step.positives));
        let blocks = memory::collected(blocks.filter(|(block, _)| block.tied > 0));
        let ties = memory::collected(blocks.iter().map(|&(block, _)| block).filter(|block| block.tied > 1));
        let rank_sum = blocks.iter().map(|(block, members)| members * block.doubled_rank()).sum();
        let member_ties = blocks.iter().flat_map(|(block, members)| std::iter::repeat_n(block.tied, *members as usize));
        RankSumNull::new(walk.total.rows(), &ties).tails(walk.total.positives, rank_sum, member_ties).higher
    }
}
