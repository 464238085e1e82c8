//! The discrimination of a sample: whole, or in batches.

use super::design::{Spread, spread_of_rows, spread_of_steps};
use super::placements::Placed;
use super::thresholds::{Counted, steps_of_cells};
use super::{Discrimination, Figures, Sample};
use crate::order::{Classes, Walk, count_wins, walk_steps};
use crate::{Result, memory};

/// How much to find. Each costs more than the one before, and includes it; what is not found is NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    Auc,
    Precision,
    Variance,
}

/// For the rows that have both an outcome and a score.
pub fn discriminate(sample: &Sample, detail: Detail) -> Result<Figures> {
    let (outcomes, scores) = (&sample.outcomes, &sample.scores);
    let plain = |sums: Discrimination| sums.with_spread(sums.total, Spread::of_plain_rows(f64::NAN, sums.total));
    match detail {
        _ if sample.weights.is_some() => by_design::<f64>(sample, detail == Detail::Variance),
        Detail::Variance if sample.clusters.is_some() => by_design::<u64>(sample, true),
        Detail::Variance => {
            Ok(Discrimination::merge(walk_steps(outcomes, scores, Discrimination::of::<true>)?.parts).figures())
        }
        Detail::Auc | Detail::Precision => {
            if detail == Detail::Auc
                && let Some(wins) = count_wins(outcomes, scores)?
            {
                return Ok(plain(Discrimination::of_wins(&wins)));
            }
            Ok(plain(Discrimination::merge(walk_steps(outcomes, scores, Discrimination::of::<false>)?.parts)))
        }
    }
}

fn by_design<W: Counted>(sample: &Sample, with_variance: bool) -> Result<Figures> {
    let placed = Placed::<W>::new(sample, with_variance)?;
    let spread = if with_variance {
        spread_of_rows(sample, placed.sums.weight(), placed.sums.auc(), |rows, out| placed.read(rows, out))?
    } else {
        Spread::of_plain_rows(f64::NAN, placed.rows)
    };
    Ok(placed.sums.with_spread(placed.rows, spread))
}

/// From the results of [`count_cells`](super::count_cells) at every positive's score, added over all batches.
/// `squared` has the squares of the weights, and is empty if `cells` counts plain rows.
pub fn discriminate_cells(rows: Classes, cells: &[f64], squared: &[f64]) -> Figures {
    if squared.is_empty() {
        let mut steps = Vec::new();
        steps_of_cells(&memory::collected(cells.iter().map(|&count| count as u64)), &mut steps);
        return Discrimination::of::<true>(Walk::whole(&steps)).figures();
    }
    let (mut steps, mut squared_steps) = (Vec::new(), Vec::new());
    steps_of_cells(cells, &mut steps);
    steps_of_cells(squared, &mut squared_steps);
    let walk = Walk::whole(&steps);
    let sums = Discrimination::of::<false>(walk);
    sums.with_spread(rows, spread_of_steps(walk, &squared_steps, sums.auc()))
}
