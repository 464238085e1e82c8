//! Many rankings of the same genes against many sets.

use super::{Cutoff, Ranked, Recall, SetSummary};
use crate::column::Numbers;
use crate::ids::{Collapse, Groups, collapse};
use crate::order::{
    EXACT_TIE_ROWS, Standing, count_slots, exact_tie_term, large_tie_candidates, large_tie_term, rank_rows,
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
        let jobs = self.rankings.iter().map(|scores| (scores, figures.iter_mut().filter_map(Iterator::next).collect()));
        let work = self.rankings.iter().map(|scores| scores.len() + self.sets.members.len()).sum();
        parallel::map(jobs, work, |(scores, out)| self.validate_one(scores, out)).into_iter().collect()
    }

    fn validate_one(&self, scores: &Numbers, mut out: Vec<&mut [f64]>) -> Result<()> {
        let collapsed = self.repeats.map(|(groups, how)| collapse(scores, groups, how)).transpose()?;
        let (standings, ranked) = standings(collapsed.as_ref().unwrap_or(scores), &self.sets.genes)?;
        let empty: Vec<_> = self.cutoffs.iter().map(|cutoff| Recall::new(cutoff.rows(ranked.n))).collect();
        let (mut members, mut spare, mut recalls, mut start) = (Vec::new(), Vec::new(), empty.clone(), 0);
        let all_scored = standings.iter().all(|standing| standing.tied > 0);
        vectorized!({
            for (set, &end) in self.sets.ends.iter().enumerate() {
                members.clear();
                members.extend(self.sets.members[start..end].iter().map(|&gene| standings[gene as usize]));
                if !all_scored {
                    members.retain(|member| member.tied > 0);
                }
                recalls.copy_from_slice(&empty);
                let summary = SetSummary::of(&members, ranked, &mut recalls, &mut spare);
                let figures = [members.len() as f64, summary.median_percentile, summary.auc, summary.p_value];
                let figures = figures.into_iter().chain(recalls.iter().map(|recall| recall.expected()));
                out.iter_mut().zip(figures).for_each(|(out, figure)| out[set] = figure);
                start = end;
            }
        });
        Ok(())
    }
}

/// The standings of the chosen rows (`tied` is 0 for an unscored one), by whichever way is cheaper for their number.
fn standings(scores: &Numbers, rows: &[u32]) -> Result<(Vec<Standing>, Ranked)> {
    let (standings, n) =
        if rows.len() * 8 > scores.len() { by_ranking(scores, rows)? } else { by_counting(scores, rows) };
    let tie_term = if n <= EXACT_TIE_ROWS {
        exact_tie_term(&scores.present_keys())
    } else {
        let mut candidates = large_tie_candidates(scores, n);
        candidates.sort_unstable();
        large_tie_term(standings_of_slots(&count_slots(scores, &candidates)).0.iter().map(|block| block.tied), n)
    };
    Ok((standings, Ranked { n, tie_term }))
}

fn by_ranking(scores: &Numbers, rows: &[u32]) -> Result<(Vec<Standing>, u64)> {
    let mut all = Scratch::zeroed(scores.len())?;
    let n = rank_rows(scores, &mut all, |standing, _| (standing.tied << 32 | standing.worse) as i64)?;
    let unpack = |packed: i64| Standing { worse: u64::from(packed as u32), tied: packed as u64 >> 32 };
    Ok((rows.iter().map(|&row| unpack(all[row as usize])).collect(), n))
}

fn by_counting(scores: &Numbers, rows: &[u32]) -> (Vec<Standing>, u64) {
    let keys: Vec<Option<i64>> = scores.keys_at(rows).collect();
    let scored: Vec<i64> = keys.iter().flatten().copied().collect();
    let mut rungs = scored.clone();
    rungs.sort_unstable();
    rungs.dedup();
    let (by_rung, n) = standings_of_slots(&count_slots(scores, &rungs));
    let mut slots = vec![0; scored.len()];
    crate::order::Ladder::new(&rungs, 0).slots(&scored, &mut slots);
    let mut found = slots.into_iter().map(|slot| by_rung[slot as usize / 2]);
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
