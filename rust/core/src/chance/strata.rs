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

/// Genes are taken so many at a time, since long runs of them have the same number of rows.
const RUN: usize = 64;

/// Strata by number of rows, since a gene's best score rises with it. Equal counts always share one.
pub struct RowStrata {
    /// The stratum of each number of rows.
    common: Vec<u32>,
    rare: HashMap<u32, u32>,
    pub count: u32,
    /// The stratum that has the most genes.
    pub largest: u32,
}

#[inline(always)]
fn all_equal(run: &[u32]) -> bool {
    run.iter().fold(true, |equal, &rows| equal & (rows == run[0]))
}

impl RowStrata {
    pub fn new(n_rows: &[u32]) -> Self {
        const COMMON: usize = 4096;
        let (mut common, mut rare) = (vec![0u32; COMMON], HashMap::<u32, u32>::default());
        let mut add = |rows: u32, more: usize| {
            if let Some(genes) = common.get_mut(rows as usize) {
                *genes += more as u32;
            } else {
                rare.make_room(1);
                *rare.entry(rows).or_default() += more as u32;
            }
        };
        for run in n_rows.chunks(RUN) {
            if all_equal(run) { add(run[0], run.len()) } else { run.iter().for_each(|&rows| add(rows, 1)) }
        }
        // Each count of genes is now replaced by its stratum.
        let levels = (0..).zip(&mut common).skip(1).chain(rare.iter_mut().map(|(&rows, genes)| (rows, genes)));
        let mut levels = collected(levels.filter(|(_, genes)| **genes > 0));
        levels.sort_unstable_by_key(|&(rows, _)| std::cmp::Reverse(rows));
        let (mut count, mut size, mut most_rows, mut largest) = (0, GENES_PER_STRATUM, 0, (0, 0));
        for (rows, genes) in levels {
            if size.max(*genes) >= GENES_PER_STRATUM || f64::from(most_rows) > WIDEST_RATIO * f64::from(rows) {
                (count, size, most_rows) = (count + 1, 0, rows);
            }
            size += std::mem::replace(genes, count - 1);
            largest = largest.max((size, count - 1));
        }
        common[0] = u32::MAX;
        Self { common, rare, count, largest: largest.1 }
    }

    /// The stratum of a gene that has this many rows, or `u32::MAX` for none.
    #[inline]
    pub fn of(&self, rows: u32) -> u32 {
        *self.common.get(rows as usize).unwrap_or_else(|| &self.rare[&rows])
    }

    /// Adds the genes that have rows and are not in the largest stratum.
    pub fn outside_largest(&self, n_rows: &[u32], genes: &mut Vec<u32>) {
        let is_outside = |rows: u32| (rows > 0) & (self.of(rows) != self.largest);
        for (first, run) in (0..).step_by(RUN).zip(n_rows.chunks(RUN)) {
            if is_outside(run[0]) || !all_equal(run) {
                let (mut kept, mut len) = ([0; RUN], 0);
                for (gene, &rows) in (first..).zip(run) {
                    kept[len % RUN] = gene;
                    len += usize::from(is_outside(rows));
                }
                genes.add_all(kept[..len].iter().copied());
            }
        }
    }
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
