//! Strata of genes with like numbers of rows. A gene's best score rises with its rows, so only such genes compare.

use foldhash::HashMap;

use crate::memory::{Grow, collected};

const GENES_PER_STRATUM: u32 = 25;
/// Under noise, a gene with this many times another's rows beats it 55% of the time. A stratum stays small rather than
/// span more, or a few very long genes would be set against short ones.
const WIDEST_RATIO: f64 = 1.2;

/// Each gene's stratum, and the number of strata. Equal counts always share one. Genes without rows get `u32::MAX`.
pub fn row_strata(n_rows: &[u32]) -> (Vec<u32>, u32) {
    const COMMON: usize = 4096;
    let (mut common, mut rare) = (vec![0u32; COMMON], HashMap::<u32, u32>::default());
    for &rows in n_rows {
        if let Some(genes) = common.get_mut(rows as usize) {
            *genes += 1;
        } else {
            rare.make_room(1);
            *rare.entry(rows).or_default() += 1;
        }
    }
    // Each count of genes is now replaced by its stratum.
    let levels = (0..).zip(&mut common).skip(1).chain(rare.iter_mut().map(|(&rows, genes)| (rows, genes)));
    let mut levels = collected(levels.filter(|(_, genes)| **genes > 0));
    levels.sort_unstable_by_key(|&(rows, _)| std::cmp::Reverse(rows));
    let (mut n_strata, mut size, mut most_rows) = (0, GENES_PER_STRATUM, 0);
    for (rows, genes) in levels {
        if size.max(*genes) >= GENES_PER_STRATUM || f64::from(most_rows) > WIDEST_RATIO * f64::from(rows) {
            (n_strata, size, most_rows) = (n_strata + 1, 0, rows);
        }
        size += std::mem::replace(genes, n_strata - 1);
    }
    common[0] = u32::MAX;
    (collected(n_rows.iter().map(|rows| *common.get(*rows as usize).unwrap_or_else(|| &rare[rows]))), n_strata)
}
