//! The isotonic regression of outcome on risk, by pooling adjacent violators.

use super::cohort::{Cohort, SPAN};
use crate::column::{BLOCK, blocks};
use crate::memory::Grow;
use crate::parallel;

/// The weight of some rows' non-events and events.
type Pool = [f64; 2];

/// The Brier score that the best non-decreasing recalibration of the risks would have.
///
/// Events followed by non-events always end in one pool. Tied risks lie in that order, so they need no care.
pub fn isotonic_brier(cohort: &Cohort) -> f64 {
    let parts = parallel::map(parallel::cut(0..cohort.len(), SPAN), cohort.len(), |span| {
        let (mut pools, mut ends) = (Vec::new(), [[0.0; 2]; BLOCK + 1]);
        for rows in blocks(span) {
            // The running sums before each event that follows a non-event, found without a branch.
            let (mut seen, mut count, mut last) = ([0.0; 2], 0, 1);
            for (&outcome, &weight) in cohort.outcomes[rows.clone()].iter().zip(cohort.weights(rows)) {
                ends[count] = seen;
                count += usize::from(outcome > last);
                let event = weight * f64::from(outcome);
                (seen, last) = ([seen[0] + (weight - event), seen[1] + event], outcome);
            }
            ends[count] = seen;
            let mut start = [0.0; 2];
            for &end in &ends[..=count] {
                pool(&mut pools, [end[0] - start[0], end[1] - start[1]]);
                start = end;
            }
        }
        pools
    });
    let mut pools = Vec::new();
    parts.into_iter().flatten().for_each(|next| pool(&mut pools, next));
    let errors: f64 = pools.iter().map(|[others, events]| others * events / (others + events)).sum();
    errors / pools.iter().map(|[others, events]| others + events).sum::<f64>()
}

/// Merges `next` with the pools before it until event rates strictly rise.
#[inline(always)]
fn pool(pools: &mut Vec<Pool>, mut next: Pool) {
    while let Some(last) = pools.pop_if(|last| last[1] * next[0] >= next[1] * last[0]) {
        next = [next[0] + last[0], next[1] + last[1]];
    }
    pools.add(next);
}
