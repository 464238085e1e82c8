//! Many rankings of the same genes against many sets.

use super::median::{ABSENT, LANES, Lanes, count_below, middle_sums};
use super::{Cutoff, Ranked, Recall, SetSummary};
use crate::column::Numbers;
use crate::ids::{Collapse, Groups, collapse};
use crate::order::{
    EXACT_TIE_ROWS, Standing, count_slots, exact_tie_term, large_tie_candidates, large_tie_term, rank_rows, rungs_of,
    standings_of_slots,
};
use crate::simd::vectorized;
use crate::{Result, Scratch, parallel};

/// Sets as lists of positions in one list of genes.
pub struct SetMembers {
    /// The rows, after repeats are collapsed, of all genes that are in some set.
    pub genes: Vec<u32>,
    /// Each set's members, one set after another.
    pub members: Vec<u32>,
    /// Where each set ends in `members`.
    pub ends: Vec<usize>,
}

pub struct ManyRankings<'a> {
    pub rankings: &'a [Numbers],
    pub repeats: Option<(&'a Groups, Collapse)>,
    pub sets: &'a SetMembers,
    pub cutoffs: &'a [Cutoff],
}

impl ManyRankings<'_> {
    /// The figures given for each pair before the hits at each cutoff: found, median percentile, AUC and p-value.
    pub const FIGURES: usize = 4;

    /// Fills `out`, which is laid out by figure, then ranking, then set.
    pub fn validate(&self, out: &mut [f64]) -> Result<()> {
        let n_sets = self.sets.ends.len();
        if out.is_empty() {
            return Ok(());
        }
        let mut figures: Vec<_> =
            out.chunks_mut(self.rankings.len() * n_sets).map(|all| all.chunks_mut(n_sets)).collect();
        // Sixteen rankings are summarised at once, unless that would leave a thread without work.
        let together = self.rankings.len().div_ceil(parallel::threads()).min(LANES);
        let mut rows_of = |_| figures.iter_mut().filter_map(Iterator::next).collect::<Vec<_>>();
        let jobs = self.rankings.chunks(together).map(|group| (group, (0..group.len()).map(&mut rows_of).collect()));
        let work = self.rankings.iter().map(|scores| scores.len() + self.sets.members.len()).sum();
        parallel::map(jobs, work, |(group, out)| self.validate_group(group, out)).into_iter().collect()
    }

    /// `out` is laid out by ranking, then figure, then set.
    fn validate_group(&self, rankings: &[Numbers], mut out: Vec<Vec<&mut [f64]>>) -> Result<()> {
        let mut ranks = Scratch::<Lanes>::zeroed(self.sets.genes.len())?;
        let (mut wholes, mut limits) = (Vec::new(), vec![[[0; LANES]; 2]; self.cutoffs.len()]);
        for (lane, scores) in rankings.iter().enumerate() {
            let collapsed = self.repeats.map(|(groups, how)| collapse(scores, groups, how)).transpose()?;
            let (standings, ranked) = standings(collapsed.as_ref().unwrap_or(scores), &self.sets.genes)?;
            for (ranks, standing) in ranks.iter_mut().zip(&standings) {
                ranks[lane] = if standing.tied == 0 { ABSENT } else { standing.doubled_rank() as u32 };
            }
            let recall_at = |cutoff: &Cutoff| Recall::of(&standings, cutoff.rows(ranked.n), ranked.n);
            let recalls: Vec<_> = self.cutoffs.iter().map(recall_at).collect();
            for (limits, recall) in limits.iter_mut().zip(&recalls) {
                [limits[0][lane], limits[1][lane]] = recall.rank_limits(ranked.n).map(|limit| limit as u32);
            }
            wholes.push((ranked, recalls));
        }
        let highest = wholes.iter().map(|(ranked, _)| 2 * ranked.n as u32).max().unwrap_or(0);
        let (ranks, mut members, mut below, mut start) = (&*ranks, Vec::new(), limits.clone(), 0);
        for (set, &end) in self.sets.ends.iter().enumerate() {
            let (found, rank_sums, middles) = vectorized!(simd => {
                members.clear();
                members.extend(self.sets.members[start..end].iter().map(|&gene| ranks[gene as usize]));
                for (below, &limits) in below.as_flattened_mut().iter_mut().zip(limits.as_flattened()) {
                    *below = count_below(simd, &members, limits);
                }
                let found = count_below(simd, &members, [ABSENT; LANES]);
                (found, lane_sums(&members), middle_sums(simd, &members, found, highest))
            });
            for (lane, ((ranked, recalls), out)) in wholes.iter().zip(&mut out).enumerate() {
                let (found, absent) = (u64::from(found[lane]), members.len() as u64 - u64::from(found[lane]));
                let summary =
                    SetSummary::new(found, rank_sums[lane] - absent * u64::from(ABSENT), middles[lane], *ranked);
                [out[0][set], out[1][set]] = [found as f64, summary.median_percentile];
                [out[2][set], out[3][set]] = [summary.auc, summary.p_value];
                for ((out, recall), below) in out[Self::FIGURES..].iter_mut().zip(recalls).zip(&below) {
                    out[set] = recall.of_subset([0, 1].map(|limit| found - u64::from(below[limit][lane]))).expected();
                }
            }
            start = end;
        }
        Ok(())
    }
}

#[inline(always)]
fn lane_sums(values: &[Lanes]) -> [u64; LANES] {
    let mut sums = [0; LANES];
    for values in values {
        sums = std::array::from_fn(|lane| sums[lane] + u64::from(values[lane]));
    }
    sums
}

/// The standings of the chosen rows (`tied` is 0 for an unscored one), by whichever way is cheaper for their number.
fn standings(scores: &Numbers, rows: &[u32]) -> Result<(Vec<Standing>, Ranked)> {
    let (standings, n, exact_term) = if rows.len() * 6 > scores.len() {
        by_ranking(scores, rows)?
    } else {
        // The ties come first, since that pass brings a short column into cache for the scattered reads that follow.
        let early = (scores.len() as u64 <= EXACT_TIE_ROWS).then(|| exact_tie_term(scores));
        let (standings, n) = by_counting(scores, scores.keys_at(rows).collect());
        (standings, n, early.or_else(|| (n <= EXACT_TIE_ROWS).then(|| exact_tie_term(scores))).transpose()?)
    };
    let tie_term = exact_term.unwrap_or_else(|| {
        let mut candidates = large_tie_candidates(scores, n);
        candidates.sort_unstable();
        large_tie_term(standings_of_slots(&count_slots(scores, &candidates)).0.iter().map(|block| block.tied), n)
    });
    Ok((standings, Ranked { n, tie_term }))
}

/// Also gives the exact tie term if it is called for, since each row of a block of t adds t² - 1 to it.
fn by_ranking(scores: &Numbers, rows: &[u32]) -> Result<(Vec<Standing>, u64, Option<f64>)> {
    let mut all = Scratch::zeroed(scores.len())?;
    let n = rank_rows(scores, &mut all, |standing, _| (standing.tied << 32 | standing.worse) as i64)?;
    let (all, unpack) = (&*all, |packed: i64| Standing { worse: u64::from(packed as u32), tied: packed as u64 >> 32 });
    let tie_term = (n <= EXACT_TIE_ROWS)
        .then(|| (vectorized!(all.iter().map(|&row| unpack(row).tied.pow(2)).sum::<u64>()) - n) as f64);
    Ok((rows.iter().map(|&row| unpack(all[row as usize])).collect(), n, tie_term))
}

fn by_counting(scores: &Numbers, keys: Vec<Option<i64>>) -> (Vec<Standing>, u64) {
    let (rungs, places) = rungs_of(&keys.iter().flatten().copied().collect::<Vec<_>>());
    let (by_rung, n) = standings_of_slots(&count_slots(scores, &rungs));
    let mut found = places.into_iter().map(|place| by_rung[place as usize]);
    (keys.into_iter().map(|key| key.and_then(|_| found.next()).unwrap_or_default()).collect(), n)
}

/// Writes the Benjamini-Hochberg q-value of each p-value. Those that are NaN are left out, and stay NaN.
pub fn benjamini_hochberg(p_values: &Numbers, out: &mut [f64]) -> Result<()> {
    let mut ranks = Scratch::zeroed(p_values.len())?;
    let n = rank_rows(p_values, &mut ranks, |standing, _| (standing.worse + standing.tied) as i64)?;
    p_values.copy_to(out);
    // Indexed by the number of p-values at or below; 0 takes the missing ones.
    let mut by_rank = Scratch::<f64>::zeroed(n as usize + 1)?;
    let by_rank = &mut *by_rank;
    by_rank.fill(f64::INFINITY);
    ranks.iter().zip(&*out).for_each(|(&rank, &p)| by_rank[rank as usize] = p);
    let mut least = 1.0f64;
    for (rank, q) in by_rank.iter_mut().enumerate().skip(1).rev() {
        least = least.min(*q * (n as f64 / rank as f64));
        *q = least;
    }
    ranks.iter().zip(out).for_each(|(&rank, q)| *q = by_rank[rank as usize]);
    Ok(())
}
