//! The figures of every pair of a ranking and a set. Sixteen rankings go through the sets together, one in each lane.

use std::ops::Range;

use foldhash::HashMap;

use super::Cutoff;
use super::median::{ABSENT, LANES, Lanes, count_below, middle_sums, sums};
use super::rankings::{Rankings, Reader};
use super::ranks::ControlRanks;
use super::screen::{Screen, ScreenCriteria};
use super::sets::RankSums;
use crate::chance::SideBySide;
use crate::memory::{self, Grow};
use crate::scratch::reuse;
use crate::simd::{prefetch, vectorized};
use crate::{Result, parallel};

/// What is asked of each ranking.
pub struct PairCriteria {
    /// Each set's controls, one set after another.
    pub members: Vec<u32>,
    /// Where each set starts in `members`, and then their number.
    pub offsets: Vec<usize>,
    pub cutoffs: Vec<Cutoff>,
    pub screen: Option<ScreenCriteria>,
}

impl PairCriteria {
    /// The figures of each pair. The recall at each cutoff follows them, and then the [`Screen::FIGURES`], if asked
    /// for. Those whose names start with `n_` hold the bits of an integer.
    pub const FIGURES: [&str; 5] = ["n_listed", "n_found", "median_percentile", "auc", "p_value"];

    pub fn n_sets(&self) -> usize {
        self.offsets.len() - 1
    }

    pub fn set(&self, set: usize) -> &[u32] {
        &self.members[self.offsets[set]..self.offsets[set + 1]]
    }

    /// For each set, the places of the controls that could be the same gene as another of its controls.
    fn possible_synonyms(&self, rankings: &Rankings) -> Vec<Vec<usize>> {
        let families = rankings.links().families();
        let mut is_shared = memory::filled(false, families.len());
        families
            .iter()
            .enumerate()
            .for_each(|(control, &family)| is_shared[family as usize] |= family as usize != control);
        let any = is_shared.contains(&true);
        let mut sizes = HashMap::<u32, u32>::default();
        memory::collected((0..self.n_sets()).map(|set| {
            let of_set = self.set(set)[..if any { self.set(set).len() } else { 0 }]
                .iter()
                .map(|&control| families[control as usize]);
            let shared = of_set.enumerate().filter(|&(_, family)| is_shared[family as usize]);
            sizes.clear();
            sizes.make_room(shared.clone().count());
            shared.clone().for_each(|(_, family)| *sizes.entry(family).or_default() += 1);
            memory::collected(shared.filter(|(_, family)| sizes[family] > 1).map(|(place, _)| place))
        }))
    }

    /// Fills the part of the `chosen` rankings in `out`, which is laid out by figure, then ranking, then set.
    pub fn validate(&self, rankings: &Rankings, chosen: Range<usize>, out: &mut [f64]) -> Result<()> {
        if out.is_empty() || chosen.is_empty() {
            return Ok(());
        }
        let (n_sets, synonyms) = (self.n_sets(), self.possible_synonyms(rankings));
        // Fewer rankings go together if a thread would otherwise be left without work at the end.
        let n_runs = chosen.len().div_ceil(rankings.run_length().unwrap_or(LANES));
        let run = chosen.len().div_ceil(n_runs.next_multiple_of(parallel::threads()));
        let (part, figures) = (chosen.start * n_sets..chosen.end * n_sets, out.chunks_mut(rankings.len() * n_sets));
        let mut figures: Vec<_> = figures.map(|all| all[part.clone()].chunks_mut(run * n_sets)).collect();
        let work = chosen.len() * (rankings.n_scores() / rankings.len() + self.members.len() + 100);
        let jobs = parallel::cut(chosen, run)
            .map(|run| (run, figures.iter_mut().filter_map(Iterator::next).collect::<Vec<_>>()));
        let done = parallel::map_with(
            jobs,
            work,
            || (rankings.reader(), Vec::new()),
            |(reader, ranks), (run, mut out)| {
                parallel::cut(run.clone(), LANES).try_for_each(|group| {
                    let first = (group.start - run.start) * n_sets;
                    let mut out: Vec<_> = out.iter_mut().map(|figure| &mut figure[first..]).collect();
                    self.validate_group(reader, group, &synonyms, ranks, &mut out)
                })
            },
        );
        done.into_iter().collect()
    }

    /// `out` is laid out by figure, then ranking of the group, then set.
    fn validate_group(
        &self,
        reader: &mut Reader,
        group: Range<usize>,
        synonyms: &[Vec<usize>],
        ranks: &mut Vec<Lanes>,
        out: &mut [&mut [f64]],
    ) -> Result<()> {
        let (mut lanes, mut limits) = (Vec::new(), vec![[[0; LANES]; 2]; self.cutoffs.len()]);
        for (lane, ranking) in group.enumerate() {
            let ranking = reader.read(ranking)?;
            let controls = ControlRanks::of(&ranking)?;
            let (rank_counts, n) = (&controls.rank_counts, controls.n_ranked);
            for (ranks, rank_count) in reuse(ranks, rank_counts.len()).iter_mut().zip(rank_counts) {
                ranks[lane] = if rank_count.tied == 0 { ABSENT } else { rank_count.doubled_rank() as u32 };
            }
            let recalls: Vec<_> = self.cutoffs.iter().map(|&cutoff| controls.recall_for_subsets(cutoff)).collect();
            for (limits, recall) in limits.iter_mut().zip(&recalls) {
                [limits[0][lane], limits[1][lane]] = recall.rank_limits(n).map(|limit| limit as u32);
            }
            let screen = self.screen.as_ref().map(|criteria| Screen::new(criteria, ranking, &controls));
            lanes.push((controls, recalls, screen));
        }
        let highest = lanes.iter().map(|(controls, ..)| 2 * controls.n_ranked as u32).max().unwrap_or(0);
        let (ranks, mut members, mut below, n_sets) = (&ranks[..], Vec::new(), limits.clone(), self.n_sets());
        let nulls = SideBySide::new(lanes.iter().map(|(controls, ..)| controls.plain_null()));
        let (usual, rest) = out.split_at_mut(Self::FIGURES.len());
        let (recall_out, screen_out) = rest.split_at_mut(self.cutoffs.len());
        for (set, synonyms) in synonyms.iter().enumerate() {
            let set_controls = self.set(set);
            let (members, mut listed) = (reuse(&mut members, set_controls.len()), [set_controls.len(); LANES]);
            vectorized!(
                members.iter_mut().zip(set_controls).for_each(|(member, &control)| *member = ranks[control as usize])
            );
            for (lane, (controls, ..)) in lanes.iter().enumerate().filter(|_| !synonyms.is_empty()) {
                for place in controls.synonyms(synonyms.iter().map(|&place| (place, set_controls[place]))) {
                    (members[place][lane], listed[lane]) = (ABSENT, listed[lane] - 1);
                }
            }
            let (found, all, middles, series) = vectorized!(simd => {
                for (below, &[lower, upper]) in below.iter_mut().zip(&limits) {
                    below[0] = count_below(simd, members, lower);
                    below[1] = if lower == upper { below[0] } else { count_below(simd, members, upper) };
                }
                let found = count_below(simd, members, [ABSENT; LANES]);
                let all = sums(simd, members);
                (found, all, middle_sums(simd, members, found, highest), nulls.series(&found, &all))
            });
            // The processor cannot foresee writes to so many places. Each set asks for those of two rankings.
            for lane in [set % 8, set % 8 + 8] {
                usual
                    .iter()
                    .chain(&*recall_out)
                    .for_each(|out| prefetch(out.as_ptr().wrapping_add(lane * n_sets + set + 16)));
            }
            for (lane, (controls, recalls, screen)) in lanes.iter().enumerate() {
                let (pair, n_listed, n_found) = (lane * n_sets + set, listed[lane] as f64, u64::from(found[lane]));
                let sums = RankSums { members: n_found, all: all[lane], middle: middles[lane] };
                let summed = set_controls.iter().zip(&*members).filter(|(_, ranks)| ranks[lane] != ABSENT);
                let figures = controls.figures(sums, series[lane], summed.map(|(&control, _)| control as usize));
                let values = [
                    count(listed[lane]),
                    count(n_found as usize),
                    figures.median_percentile,
                    figures.auc,
                    figures.tails.two_sided(),
                ];
                usual.iter_mut().zip(values).for_each(|(out, value)| out[pair] = value);
                for ((out, recall), below) in recall_out.iter_mut().zip(recalls).zip(&below) {
                    let reached = [n_found - u64::from(below[0][lane]), n_found - u64::from(below[1][lane])];
                    out[pair] = recall.of_subset(reached).expected() / n_listed;
                }
                if let Some(screen) = screen {
                    let values = screen.figures(controls, set_controls, figures.tails);
                    screen_out.iter_mut().zip(values).for_each(|(out, value)| out[pair] = value);
                }
            }
        }
        Ok(())
    }
}

/// A count among the figures.
pub(super) fn count(n: usize) -> f64 {
    f64::from_bits(n as u64)
}
