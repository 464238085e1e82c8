//! The weight of the rows below and at given scores, by class, in one pass. It adds across batches.
//!
//! Each row has a *cell*: twice its interval among the thresholds, plus its class. So step `i` has the cells from `4i`:
//! its gap, one for positives that are at no threshold, its tied negatives, and its positives. After the last step's
//! gap come the rows that lack a value.

use std::ops::Range;

use super::Sample;
use super::discrimination::{Multiply, placements};
use crate::column::{BLOCK, KeyBlock, blocks, label};
use crate::memory::{self, Grow};
use crate::order::{Classes, Step, ThresholdSearch, Walk};
use crate::simd::vectorized;
use crate::{Result, parallel};

/// What a row adds to its cell.
pub trait Counted: Multiply {
    const WEIGHTED: bool;

    fn of(weight: f64) -> Self;
}

impl Counted for u64 {
    const WEIGHTED: bool = false;

    #[inline(always)]
    fn of(_: f64) -> Self {
        1
    }
}

impl Counted for f64 {
    const WEIGHTED: bool = true;

    #[inline(always)]
    fn of(weight: f64) -> Self {
        weight
    }
}

pub(super) fn n_cells(n_thresholds: usize) -> usize {
    4 * (n_thresholds + 1)
}

pub(super) fn steps_of_cells<W: Counted>(cells: &[W], steps: &mut Vec<Step<W>>) {
    steps.clear();
    steps.add_all(cells.as_chunks::<4>().0.iter().map(|&[gap, _, tied, positives]| Step { gap, positives, tied }));
    if let Some(last) = steps.last_mut() {
        *last = Step { gap: last.gap, ..Step::default() };
    }
}

/// The placement of the rows in each cell; NaN for those that lack a value.
pub(super) fn placements_of_cells<W: Counted>(walk: Walk<W>, table: &mut Vec<f64>) {
    table.clear();
    table.make_room(4 * walk.steps.len());
    for (step, below) in walk.iter() {
        let placed = placements(step, below, walk.total);
        table.extend([placed.gap.float(), f64::NAN, placed.tied.float(), placed.positives.float()]);
    }
}

pub struct Counts<W> {
    pub cells: Vec<W>,
    /// The rows that have both an outcome and a score.
    pub rows: Classes,
}

/// Sums `value(weight)` by cell, for sorted and distinct `thresholds`. `cell_of_row`, unless empty, is filled too.
pub fn count_cells<W: Counted>(
    sample: &Sample,
    thresholds: &[i64],
    value: impl Fn(f64) -> W + Sync,
    cell_of_row: &mut [u32],
) -> Result<Counts<W>> {
    let (len, size) = (sample.rows()?, n_cells(thresholds.len()));
    let search = ThresholdSearch::new(thresholds, len);
    let lacking = size as u32 - 2;
    // The parts depend on the sizes alone, so that sums of weights do not depend on the threads.
    let rows_each = (len / 64).max(2 * size).max(1 << 16).next_multiple_of(BLOCK);
    let outs = cell_of_row.chunks_mut(rows_each).map(Some).chain(std::iter::repeat_with(|| None));
    let count = |(span, mut out): (Range<usize>, Option<&mut [u32]>)| {
        let mut counts = Counts { cells: memory::zeroed::<W>(size), rows: Classes::default() };
        let (mut keys, mut cells, mut classes, mut weights) =
            (KeyBlock::default(), [0; BLOCK], [0; BLOCK], [0.0; BLOCK]);
        for rows in blocks(span.clone()) {
            let (classes, _) = sample.outcomes.labels(rows.clone(), &mut classes)?;
            sample.scores.keys(rows.clone(), &mut keys);
            let cells = search.block_intervals(&keys, &mut cells);
            let (used, positives) = vectorized!([lacking] {
                let (mut used, mut positives) = (0u32, 0u32);
                for (cell, &class) in cells.iter_mut().zip(classes) {
                    *cell = if class == label::MISSING { lacking } else { lacking.min(2 * *cell + u32::from(class)) };
                    (used, positives) = (used + u32::from(*cell < lacking), positives + (*cell & 1));
                }
                (used, positives)
            });
            counts.rows.positives += u64::from(positives);
            counts.rows.negatives += u64::from(used - positives);
            if W::WEIGHTED {
                sample.weights(rows.clone(), &mut weights, |at| cells[at] < lacking)?;
            }
            cells.iter().zip(&weights).for_each(|(&cell, &weight)| counts.cells[cell as usize] += value(weight));
            if let Some(out) = &mut out {
                out[rows.start - span.start..][..rows.len()].copy_from_slice(cells);
            }
        }
        Ok(counts)
    };
    let mut parts = parallel::map(parallel::cut(0..len, rows_each).zip(outs), len, count).into_iter();
    let first = parts.next().unwrap_or_else(|| count((0..0, None)))?;
    parts.try_fold(first, |mut all, part: Result<Counts<W>>| {
        let part = part?;
        all.cells.iter_mut().zip(part.cells).for_each(|(cell, more)| *cell += more);
        all.rows.positives += part.rows.positives;
        all.rows.negatives += part.rows.negatives;
        Ok(all)
    })
}
