//! The variance of the difference between two AUCs on the same rows (`DeLong`, `DeLong` and Clarke-Pearson 1988).

use crate::column::{Numbers, label};
use crate::order::rank_rows;
use crate::{Result, Scratch};

/// Both columns must be scored wherever there is a label. NaN unless each class has two rows.
pub fn paired_variance(labels: &Numbers, first: &Numbers, second: &Numbers) -> Result<f64> {
    const ABSENT: i64 = -1;
    let len = labels.len_with(first).and(labels.len_with(second))?;
    // A row's rank among all rows less its rank in its own class counts the rows of the other class below it.
    let (mut differences, mut ranks) = (Scratch::<i64>::zeroed(len)?, Scratch::zeroed(len)?);
    let mut classes = Scratch::<u8>::zeroed(len)?;
    let classes = &mut *classes;
    classes.fill(label::MISSING);
    for (scores, sign) in [(first, 1), (second, -1)] {
        for (codes, sign) in [(0..2, sign), (0..1, -sign), (1..2, -sign)] {
            let doubled = |standing: crate::order::Standing, _| (2 * standing.worse + standing.tied) as i64 + ABSENT;
            rank_rows(&scores.only(labels, codes.clone()), &mut ranks, doubled)?;
            for ((difference, class), &rank) in differences.iter_mut().zip(&mut *classes).zip(&*ranks) {
                *difference += sign * rank.max(0);
                *class = if rank == ABSENT { *class } else { codes.start };
            }
        }
    }
    let (mut counts, mut sums, mut spreads) = ([0.0; 3], [0; 3], [0.0; 3]);
    for (&class, &difference) in classes.iter().zip(&*differences) {
        counts[usize::from(class)] += 1.0;
        sums[usize::from(class)] += difference;
    }
    let means: [f64; 3] = std::array::from_fn(|class| sums[class] as f64 / counts[class]);
    for (&class, &difference) in classes.iter().zip(&*differences) {
        spreads[usize::from(class)] += (difference as f64 - means[usize::from(class)]).powi(2);
    }
    let of_mean = |own: usize| spreads[own] / (2.0 * counts[1 - own]).powi(2) / (counts[own] * (counts[own] - 1.0));
    Ok(of_mean(0) + of_mean(1))
}
