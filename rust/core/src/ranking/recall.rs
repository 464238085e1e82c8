//! Hits in the top k, with ties broken at random.

use crate::column::{BLOCK, Numbers, label};
use crate::memory::{self, Grow};
use crate::order::splitter::sample_keys_of;
use crate::order::{ClassKeys, Histogram, RankCount, ThresholdSearch, count_intervals_around};
use crate::simd::aligned;
use crate::{Result, parallel};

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

    /// The recall of the genes with these rank counts. Those that are not ranked, with `tied` 0, are skipped.
    pub fn of(members: &[RankCount], k: u64, n_ranked: u64) -> Self {
        let mut recall = Self::new(k);
        for member in members {
            recall.add(u64::from(member.tied > 0), n_ranked - member.worse - member.tied, member.tied);
        }
        recall
    }

    /// For a subset of the genes of this recall: the doubled rank from which they are not outside, and from which
    /// inside.
    pub(super) fn rank_limits(self, n_ranked: u64) -> [u64; 2] {
        if self.straddling == 0 {
            // A block that holds no member may straddle the cutoff, but then no member's rank lies within that block.
            return [(2 * n_ranked.saturating_sub(self.k)).saturating_sub(1); 2];
        }
        let block = RankCount { worse: n_ranked + self.places - self.k - self.tied, tied: self.tied };
        [block.doubled_rank(), block.doubled_rank() + 1]
    }

    /// The recall of such a subset, given how many of it reach each of the [`rank_limits`](Self::rank_limits).
    pub(super) fn of_subset(self, [not_outside, inside]: [u64; 2]) -> Self {
        Self { inside, straddling: not_outside - inside, ..self }
    }

    pub fn expected(self) -> f64 {
        let by_luck = || self.straddling as f64 * self.places as f64 / self.tied as f64;
        if self.tied == 0 { self.inside as f64 } else { self.inside as f64 + by_luck() }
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
    let marked = ClassKeys::new(labels, scores, label::POSITIVE, false)?;
    let scores = if marked.unlabelled == 0 { scores.clone() } else { scores.only(labels, 0..label::MISSING) };
    // Only the order of the rows near a cutoff matters. Should a sample have misled us, all rows count as near.
    let everywhere = || hits(&marked, &scores, &[i64::MIN, i64::MAX], cutoffs).unwrap_or_default();
    let recalls =
        hits(&marked, &scores, &surroundings(&scores, marked.len(), cutoffs), cutoffs).unwrap_or_else(everywhere);
    let listed = marked.len() as f64 + marked.unscored as f64;
    Ok((recalls.into_iter().map(|recall| recall.expected() / listed).collect(), marked.unlabelled))
}

/// The rising ends of ranges of keys within which, to judge by a sample, the cutoffs lie.
fn surroundings(scores: &Numbers, n_marked: usize, cutoffs: &[Cutoff]) -> Vec<i64> {
    let (mut sample, drawn) = sample_keys_of(scores, (scores.len() / 256).min(1 << 15).min(2048 + n_marked / 8));
    sample.sort_unstable();
    sample.reverse();
    let rows_each = scores.len() as f64 / drawn.max(1) as f64;
    let range = |cutoff: &Cutoff| {
        let place = cutoff.rows((sample.len() as f64 * rows_each) as u64) as f64 / rows_each;
        let margin = 4.0 * place.sqrt() + 4.0;
        let low = sample.get((place + margin) as usize).map_or(i64::MIN, |&key| key);
        [low, sample.get((place - margin) as usize).filter(|_| place > margin).map_or(i64::MAX, |&key| key)]
    };
    let mut ranges: Vec<[i64; 2]> = memory::collected(cutoffs.iter().map(range));
    ranges.sort_unstable();
    ranges.dedup_by(|next, kept| {
        let overlaps = next[0] <= kept[1];
        kept[1] = if overlaps { kept[1].max(next[1]) } else { kept[1] };
        overlaps
    });
    ranges.into_flattened()
}

/// `None` if a cutoff falls among marked rows that lie outside the ranges with these `ends`.
fn hits(marked: &ClassKeys, scores: &Numbers, ends: &[i64], cutoffs: &[Cutoff]) -> Option<Vec<Recall>> {
    let mut bounds = memory::copied(ends);
    bounds.dedup();
    let (search, is_near) =
        (ThresholdSearch::new(&bounds, marked.len()), |key: i64| ends.partition_point(|&end| end <= key) % 2 == 1);
    // By interval among the bounds: whether its keys are near a cutoff, and otherwise how many marked rows it holds.
    let near: Vec<bool> = (0..=2 * bounds.len())
        .map(|interval| interval % 2 == 0 && interval > 0 && is_near(bounds[interval / 2 - 1]))
        .collect();
    let parts = parallel::map(marked.parts(), marked.len(), |part| {
        let (mut far, mut keys, mut intervals, mut kept) =
            (Histogram::new(near.len()), Vec::new(), aligned(), aligned());
        for block in part.chunks(BLOCK) {
            search.intervals(block, &mut intervals);
            far.add(&intervals[..block.len()]);
            let mut n_near = 0;
            for (&key, &interval) in block.iter().zip(&*intervals) {
                kept[n_near] = key;
                n_near += usize::from(near[interval as usize]);
            }
            keys.add_all(kept[..n_near].iter().copied());
        }
        (far.totals(), keys)
    });
    let mut keys = memory::collected(parts.iter().flat_map(|part| &part.1).chain(&bounds).copied());
    keys.sort_unstable();
    let thresholds = memory::collected(keys.chunk_by(|a, b| a == b).map(|same| same[0]));
    let marked_in =
        |interval: usize| if near[interval] { 0 } else { parts.iter().map(|part| u64::from(part.0[interval])).sum() };
    // A gap between ranges that holds many of the marked rows above the lowest is likely to hold many of all rows.
    let n_above = keys.len() as u64 + (1..near.len()).map(marked_in).sum::<u64>();
    let wide = (1..bounds.len()).filter(|&bound| 8 * marked_in(2 * bound) > n_above);
    let wide: Vec<usize> = wide.map(|bound| thresholds.partition_point(|&key| key < bounds[bound])).collect();
    let counts = count_intervals_around(scores, &thresholds, &wide);
    let n_ranked: u64 = counts[..counts.len() - 1].iter().sum();
    let mut recalls = memory::collected(cutoffs.iter().map(|cutoff| Recall::new(cutoff.rows(n_ranked))));
    let (mut better, mut passed, mut in_doubt) = (n_ranked, 0, false);
    let mut add = |marked: u64, rows: u64, all_tie: bool| {
        better -= rows;
        for recall in recalls.iter_mut().filter(|_| marked > 0) {
            in_doubt |= !all_tie && better < recall.k && recall.k < better + rows;
            recall.add(marked, better, rows);
        }
    };
    for (same, &[gap, tied]) in keys.chunk_by(|a, b| a == b).zip(counts.as_chunks::<2>().0) {
        let is_bound = bounds.get(passed) == Some(&same[0]);
        add(if is_bound { marked_in(2 * passed) } else { 0 }, gap, false);
        add(if is_bound { marked_in(2 * passed + 1) } else { same.len() as u64 }, tied, true);
        passed += usize::from(is_bound);
    }
    add(marked_in(2 * passed), counts[2 * thresholds.len()], false);
    (!in_doubt).then_some(recalls)
}
