//! The variance of an AUC, or of a difference of two, under sampling weights and clusters.
//!
//! An AUC moves with each row by the row's share of its class times the deviation of its placement. Those terms are
//! summed within clusters and squared (Obuchowski 1997). Each class is corrected for the one mean that it estimates,
//! so that equal weights and clusters of one row give `DeLong`'s variance.

use std::ops::Range;

use super::Sample;
use super::discrimination::placements;
use crate::column::{BLOCK, blocks};
use crate::order::{Classes, Step, Walk};
use crate::{Result, memory, parallel};

/// With fewer clusters than this there is no variance.
pub const MIN_CLUSTERS: usize = 5;

#[derive(Clone, Copy, Debug)]
pub struct Spread {
    pub variance: f64,
    /// How many independent rows of equal weight would tell as much.
    pub effective: Classes<f64>,
    /// The variance's degrees of freedom: infinite unless it rests on clusters.
    pub degrees: f64,
}

impl Spread {
    pub(super) fn of_plain_rows(variance: f64, rows: Classes) -> Self {
        let effective = Classes { positives: rows.positives as f64, negatives: rows.negatives as f64 };
        Self { variance, effective, degrees: f64::INFINITY }
    }
}

/// By class, negatives first: the sums of the squared shares and of the squared terms.
#[derive(Clone, Copy, Default)]
struct Squares {
    shares: [f64; 2],
    terms: [f64; 2],
}

impl Squares {
    #[inline(always)]
    fn add(&mut self, class: usize, squared_share: f64, deviation: f64) {
        self.shares[class] += squared_share;
        self.terms[class] += squared_share * deviation * deviation;
    }

    fn merge(self, other: Self) -> Self {
        let add = |a: [f64; 2], b: [f64; 2]| [a[0] + b[0], a[1] + b[1]];
        Self { shares: add(self.shares, other.shares), terms: add(self.terms, other.terms) }
    }

    fn spread(self) -> Spread {
        let [negatives, positives] = self.shares.map(f64::recip);
        let variance = (0..2).map(|class| self.terms[class] * correction(self.shares[class])).sum();
        Spread { variance, effective: Classes { positives, negatives }, degrees: f64::INFINITY }
    }
}

/// A unit pulls the mean of its class towards itself by its share, which hides that much of its variance (Bell and
/// `McCaffrey` 2002). Rows get the share of the average row. NaN if one unit holds the whole class.
fn correction(share: f64) -> f64 {
    if share < 1.0 - 1e-9 { 1.0 / (1.0 - share) } else { f64::NAN }
}

/// What turns a weight into a share of its class, and a placement into its deviation.
#[derive(Clone, Copy)]
struct Scale {
    per_weight: [f64; 2],
    mean: f64,
}

impl Scale {
    fn new(total: Classes<f64>, mean: f64) -> Self {
        Self { per_weight: [total.negatives.recip(), total.positives.recip()], mean }
    }

    #[inline(always)]
    fn deviation(self, class: usize, placement: f64) -> f64 {
        let deviation = 0.5 * placement * self.per_weight[1 - class] - self.mean;
        // What is left of rounding must not pass for a variance.
        if deviation.abs() < 1e-12 { 0.0 } else { deviation }
    }
}

/// For weighted rows that are known only by their steps, and by steps of their squared weights.
pub(super) fn spread_of_steps(walk: Walk<f64>, squared: &[Step<f64>], auc: f64) -> Spread {
    let (scale, mut squares) = (Scale::new(walk.total, auc), Squares::default());
    for ((step, below), squared) in walk.iter().zip(squared) {
        let placed = placements(step, below, walk.total);
        for (class, squared, placement) in
            [(0, squared.gap, placed.gap), (0, squared.tied, placed.tied), (1, squared.positives, placed.positives)]
        {
            squares.add(class, squared * scale.per_weight[class].powi(2), scale.deviation(class, placement));
        }
    }
    squares.spread()
}

/// `read` writes the placements of a block of rows, with NaN for those that take no part. As shares of the other class,
/// their weighted mean in each class is `mean`.
pub(super) fn spread_of_rows(
    sample: &Sample,
    total: Classes<f64>,
    mean: f64,
    read: impl Fn(Range<usize>, &mut [f64]) + Sync,
) -> Result<Spread> {
    let (len, scale) = (sample.rows()?, Scale::new(total, mean));
    let scan = |span: Range<usize>, clusters: &mut [[[f64; 2]; 2]]| {
        let (mut squares, mut placed, mut weights, mut classes) =
            (Squares::default(), [0.0; BLOCK], [0.0; BLOCK], [0; BLOCK]);
        for rows in blocks(span) {
            read(rows.clone(), &mut placed[..rows.len()]);
            let (classes, _) = sample.outcomes.labels(rows.clone(), &mut classes)?;
            let weights = sample.weights(rows.clone(), &mut weights, |_| false)?;
            for at in (0..rows.len()).filter(|&at| !placed[at].is_nan()) {
                let class = usize::from(classes[at] & 1);
                let (share, deviation) = (weights[at] * scale.per_weight[class], scale.deviation(class, placed[at]));
                squares.add(class, share * share, deviation);
                if let Some(codes) = &sample.clusters {
                    let sums = &mut clusters[codes[rows.start + at] as usize][class];
                    *sums = [sums[0] + share, sums[1] + share * deviation];
                }
            }
        }
        Ok(squares)
    };
    let Some(codes) = &sample.clusters else {
        let parts = parallel::map(parallel::spans(len, 0), len, |span| scan(span, &mut []));
        return Ok(parts
            .into_iter()
            .try_fold(Squares::default(), |all, part| part.map(|part| all.merge(part)))?
            .spread());
    };
    let mut clusters = memory::zeroed(codes.iter().max().map_or(0, |&last| last as usize + 1));
    let of_rows = scan(0..len, &mut clusters)?.spread();
    Ok(spread_of_clusters(&clusters, of_rows))
}

/// Each cluster has, for each class, its share and its summed terms.
fn spread_of_clusters(clusters: &[[[f64; 2]; 2]], of_rows: Spread) -> Spread {
    let shares = [0, 1].map(|class| clusters.iter().map(|sums| sums[class][0].powi(2)).sum::<f64>());
    let corrected = |[share, terms]: [f64; 2]| terms * correction(share).sqrt();
    let variance: f64 = clusters.iter().map(|sums| (corrected(sums[0]) + corrected(sums[1])).powi(2)).sum();
    let enough = clusters.iter().filter(|sums| sums[0][0] + sums[1][0] > 0.0).count() >= MIN_CLUSTERS;
    // A class is worth its rows over the design effect, and its clusters if that cannot be told.
    let worth = |rows: f64, class: usize| (rows * of_rows.variance / variance).max(shares[class].recip()).min(rows);
    Spread {
        variance: if enough { variance } else { f64::NAN },
        effective: Classes {
            positives: worth(of_rows.effective.positives, 1),
            negatives: worth(of_rows.effective.negatives, 0),
        },
        degrees: shares[0].max(shares[1]).recip() - 1.0,
    }
}
