//! What a model report needs from the order of the scores, in one walk: the curves and the isotonic fit.

use crate::Result;
use crate::column::Numbers;
use crate::order::{Classes, Walk, walk_steps};
use crate::prediction::Discrimination;

/// A curve gets a point each time the two classes together have advanced by this share of one of them.
const RESOLUTION: f64 = 1.0 / 200.0;

pub struct Shape {
    pub discrimination: Discrimination,
    /// The rows below each of a few hundred thresholds, lowest first.
    pub thresholds: Vec<Classes>,
    /// The Brier score that the best non-decreasing recalibration of the scores would have.
    pub isotonic_brier: f64,
}

pub fn shape(labels: &Numbers, scores: &Numbers) -> Result<Shape> {
    let walked = walk_steps(labels, scores, |walk| (Discrimination::of::<true>(walk), thresholds(walk), pool(walk)))?;
    let mut pools = Vec::new();
    walked.parts.iter().flat_map(|part| &part.2).for_each(|&block| push_pooled(&mut pools, block));
    let errors: f64 = pools.iter().map(|pool| pool.positives as f64 * pool.negatives as f64 / pool.rows() as f64).sum();
    let mut thresholds = vec![Classes::default()];
    thresholds.extend(walked.parts.iter().flat_map(|part| &part.1).chain([&walked.total]));
    thresholds.dedup();
    Ok(Shape {
        discrimination: Discrimination::merge(walked.parts.iter().map(|part| part.0)),
        thresholds,
        isotonic_brier: errors / walked.total.rows() as f64,
    })
}

/// The corners of the steps at which the curve passes a multiple of the resolution.
fn thresholds(walk: Walk) -> Vec<Classes> {
    let scale = |count: u64| 1.0 / (RESOLUTION * count.max(1) as f64);
    let (per_positive, per_negative) = (scale(walk.total.positives), scale(walk.total.negatives));
    let mark = |at: Classes| (at.positives as f64 * per_positive + at.negatives as f64 * per_negative) as u32;
    let mut points = Vec::new();
    for (step, below) in walk.iter().filter(|(step, _)| step.positives > 0) {
        let after = Classes { positives: below.positives + step.positives, negatives: below.negatives + step.tied };
        if mark(Classes { negatives: below.negatives - step.gap, ..below }) != mark(after) {
            points.extend([below, after]);
        }
    }
    points
}

fn pool(walk: Walk) -> Vec<Classes> {
    let mut pools = Vec::new();
    for step in walk.steps {
        push_pooled(&mut pools, Classes { positives: 0, negatives: step.gap });
        push_pooled(&mut pools, Classes { positives: step.positives, negatives: step.tied });
    }
    pools
}

/// Pool adjacent violators: merges `block` with those before it until event rates strictly rise.
fn push_pooled(pools: &mut Vec<Classes>, mut block: Classes) {
    if block.rows() == 0 {
        return;
    }
    while let Some(last) = pools.pop_if(|last| last.positives * block.negatives >= block.positives * last.negatives) {
        block = Classes { positives: block.positives + last.positives, negatives: block.negatives + last.negatives };
    }
    pools.push(block);
}
