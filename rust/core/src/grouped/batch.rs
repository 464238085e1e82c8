//! A few groups with all their scores, held in cache, and the metrics of any of them on any of its rows.

use std::ops::Range;

use super::counts::Counter;
use super::curves::Curves;
use super::evaluate::Groups;
use super::steps::{FEW_TRUE, Steps};
use super::top::Top;
use crate::Result;
use crate::memory::Grow;
use crate::order::{Walk, Weight};
use crate::prediction::{Discrimination, Multiply};
use crate::scratch::reuse;
use crate::simd::{for_each_flagged, vectorized};

/// Where one group lies in a [`Batch`].
pub(super) struct Group {
    number: usize,
    pub(super) rows: Range<usize>,
    true_rows: Range<usize>,
    /// Whether its keys have given way to packed counts.
    is_ranked: bool,
    pub(super) absent: u64,
}

impl Group {
    /// Its true items, whether or not they have a row.
    pub(super) fn listed(&self) -> u64 {
        self.true_rows.len() as u64 + self.absent
    }
}

#[derive(Default)]
pub(super) struct Batch {
    pub(super) groups: Vec<Group>,
    is_true: Vec<u8>,
    /// Numbered within their group.
    true_rows: Vec<u32>,
    weights: Option<Vec<f64>>,
    keys: Vec<Vec<i64>>,
    present: Vec<Vec<u8>>,
    /// By group and score, for the groups that are ranked.
    n_ranked: Vec<u64>,
    counter: Counter,
}

/// Working space for [`Batch::measure`].
#[derive(Default)]
pub(super) struct Space {
    counted: Steps<u64>,
    weighted: Steps<f64>,
}

/// What [`Batch::measure`] took in.
pub(super) struct Scored {
    pub(super) positives: u64,
    /// The share of the group, by weight if it has any.
    pub(super) coverage: f64,
}

impl Batch {
    pub(super) fn load(&mut self, from: &Groups, groups: Range<usize>) -> Result<()> {
        let (grouping, n_scores) = (from.grouping, from.scores.len());
        let span = grouping.span(groups.start).start..grouping.span(groups.end - 1).end;
        self.is_true.clear();
        match grouping.order() {
            Some(order) => self.is_true.add_all(order[span.clone()].iter().map(|&row| from.is_true[row as usize])),
            None => self.is_true.add_all(from.is_true[span.clone()].iter().copied()),
        }
        if let Some(column) = from.weights {
            let weights = self.weights.get_or_insert_default();
            weights.clear();
            weights.add_all(grouping.rows(span.clone()).map(|row| column.float(row)));
        }
        self.groups.clear();
        self.true_rows.clear();
        for group in groups {
            let (rows, first) = (grouping.span(group), self.true_rows.len());
            let rows = rows.start - span.start..rows.end - span.start;
            let (flags, true_rows) = (&self.is_true[rows.clone()], &mut self.true_rows);
            vectorized!(simd => for_each_flagged(simd, flags, 1, |row| true_rows.add(row as u32)));
            let is_ranked = true_rows.len() - first > FEW_TRUE || from.weights.is_some();
            self.groups.add(Group {
                number: self.groups.len(),
                rows,
                true_rows: first..true_rows.len(),
                is_ranked,
                absent: from.absent[group].into(),
            });
        }
        self.keys.resize_with(n_scores, Vec::new);
        self.present.resize_with(n_scores, Vec::new);
        for ((scores, keys), present) in from.scores.iter().zip(&mut self.keys).zip(&mut self.present) {
            grouping.keys(scores, span.clone(), keys, present);
        }
        let n_ranked = reuse(&mut self.n_ranked, self.groups.len() * n_scores).chunks_mut(n_scores);
        for (Group { rows, .. }, n_ranked) in self.groups.iter().zip(n_ranked).filter(|(group, _)| group.is_ranked) {
            for ((keys, present), n_ranked) in self.keys.iter_mut().zip(&self.present).zip(n_ranked) {
                *n_ranked = self.counter.count_present(&mut keys[rows.clone()], &present[rows.clone()])? as u64;
            }
        }
        Ok(())
    }

    /// A flag for each row of the group: whether it has this score.
    #[inline(always)]
    pub(super) fn present(&self, score: usize, group: &Group) -> &[u8] {
        &self.present[score][group.rows.clone()]
    }

    /// Writes the AUC, the average precision and the metrics of the top, on the scored rows or the `shared` ones. Of
    /// `listed` true items, those that are not among these rows are misses.
    #[expect(clippy::too_many_arguments, reason = "each differs between the two callers")]
    #[inline(always)]
    pub(super) fn measure(
        &self,
        (score, group): (usize, &Group),
        shared: Option<&[u8]>,
        listed: u64,
        top: &Top,
        space: &mut Space,
        mut curves: Option<&mut Curves>,
        out: &mut [f64],
    ) -> Scored {
        let (keys, is_true) = (&self.keys[score][group.rows.clone()], &self.is_true[group.rows.clone()]);
        let (kept, true_rows) =
            (shared.unwrap_or(self.present(score, group)), &self.true_rows[group.true_rows.clone()]);
        let walk = match (group.is_ranked, shared) {
            (false, _) => space.counted.of_keys(keys, kept, true_rows),
            (true, None) => {
                space.counted.of_true_rows(keys, true_rows, self.n_ranked[group.number * self.keys.len() + score])
            }
            (true, Some(_)) => space.counted.of_counts(keys, is_true, kept.iter().map(|&flag| u64::from(flag))),
        };
        top.write(walk, listed.saturating_sub(walk.total.positives), &mut out[2..]);
        let mut share = walk.total.rows().float() / keys.len().max(1) as f64;
        if let Some(weights) = &self.weights {
            let weights = &weights[group.rows.clone()];
            let of_kept = weights.iter().zip(kept).map(|(weight, &flag)| weight * f64::from(flag));
            let weighted = space.weighted.of_counts(keys, is_true, of_kept.clone());
            discriminate(weighted, curves.as_deref_mut(), out);
            share = of_kept.sum::<f64>() / weights.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        } else {
            discriminate(walk, curves.as_deref_mut(), out);
        }
        if let Some(curves) = curves {
            curves.add_hits(walk);
        }
        // An absent item has no weight of its own, so it counts as an average row.
        let rows = keys.len() as f64;
        Scored { positives: walk.total.positives, coverage: share * (rows / (rows + group.absent.float())) }
    }
}

#[inline(always)]
fn discriminate<W: Multiply>(walk: Walk<W>, curves: Option<&mut Curves>, out: &mut [f64]) {
    let sums = Discrimination::of::<false>(walk);
    (out[0], out[1]) = (sums.auc(), sums.average_precision());
    if let Some(curves) = curves {
        curves.add_steps(walk);
    }
}
