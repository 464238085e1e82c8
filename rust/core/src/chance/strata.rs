//! Strata of about 25 genes that resemble one another, from which random sets are drawn.

use foldhash::HashMap;

use crate::Result;
use crate::column::{NumberType, Numbers};
use crate::memory::{Grow, collected, zeroed};
use crate::order::{Ties, percent_rank};

const GENES_PER_STRATUM: u32 = 25;
/// Under noise, a gene with this many times another's rows beats it 55% of the time. A stratum stays small rather than
/// span more, or a few very long genes would be set against short ones.
const WIDEST_RATIO: f64 = 1.2;

/// Strata by number of rows, since a gene's best score rises with it: each gene's stratum, and how many there are.
/// Equal counts always share one. Genes without rows get `u32::MAX`.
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

/// Each gene's stratum, when the genes are cut into bands by `first` and each band into strata by `second`. Genes that
/// tie in both share a stratum.
///
/// Bands hold 3, 9, 15 and so on genes from each end. That is where controls crowd, and neighbours differ most.
pub fn crossed_strata(first: &Numbers, second: &Numbers) -> Result<Vec<u32>> {
    let len = first.len_with(second)?;
    let last = len.saturating_sub(1) as f64;
    let percentiles = |column: &Numbers| {
        let mut out = zeroed(len);
        percent_rank(column, Ties::Average, &mut out).map(|()| out)
    };
    let from_end = |share: f64| ((share * last + 0.25) / 3.0).sqrt() as u32;
    let middle = from_end(0.5);
    let band = |share: f64| if share < 0.5 { from_end(share) } else { 2 * middle + 1 - from_end(1.0 - share) };
    let bands = collected(percentiles(first)?.into_iter().map(band));
    let mut sizes = zeroed::<u32>(2 * middle as usize + 2);
    bands.iter().for_each(|&band| sizes[band as usize] += 1);
    // For each band: the genes before it, the strata before it, and its strata for each gene.
    let layout = collected(sizes.iter().scan((0, 0), |(genes, strata), &size| {
        let parts = ((size + GENES_PER_STRATUM / 2) / GENES_PER_STRATUM).max(1 + u32::from(size >= 12));
        let before = (f64::from(*genes), *strata, f64::from(parts) / f64::from(size));
        (*genes, *strata) = (*genes + size, *strata + parts);
        Some(before)
    }));
    let mut order = percentiles(second)?;
    order.iter_mut().zip(&bands).for_each(|(within, &band)| *within = f64::from(band) + *within / 2.0);
    let order = percentiles(&Numbers::owned("the strata", NumberType::F64, order.into(), None))?;
    Ok(collected(order.into_iter().zip(bands).map(|(share, band)| {
        let (genes, strata, density) = layout[band as usize];
        strata + ((share * last + 0.5 - genes) * density) as u32
    })))
}
