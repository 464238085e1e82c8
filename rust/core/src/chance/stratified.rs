//! The rank sum of random sets that take as many genes from each [stratum](RowStrata) as a given set does.
//!
//! The genes of the largest stratum need not be ranked: they have the ranks that the others leave.

use super::pool::{Pool, Runs};
use super::rank_sum::{several_pools, widest_small_tie};
use super::{RowStrata, Tails};
use crate::memory::{collected, with_capacity, zeroed};
use crate::order::RankCount;
use crate::order::records::sorted;
use crate::{Result, parallel};

pub struct StratifiedNull {
    pools: Vec<Pool>,
    largest: u32,
    n_ranked: u64,
}

impl StratifiedNull {
    /// `genes` has the stratum and rank count of each gene outside the largest stratum. `ties` is as for a
    /// [`RankSumNull`](super::RankSumNull).
    pub fn new(
        strata: &RowStrata,
        genes: impl Iterator<Item = (u32, RankCount)>,
        ties: &[RankCount],
        n_ranked: u64,
    ) -> Result<Self> {
        let (largest, mut next) = (strata.largest, 0);
        let record =
            |(stratum, gene): (u32, RankCount)| [(gene.worse << 32 | u64::from(stratum)) as i64, gene.tied as i64];
        let placed = sorted(collected(genes.chain(ties.iter().map(|&tie| (largest, tie))).map(record)).into())?;
        let mut runs = collected((0..strata.count).map(|_| Runs::default()));
        for block in placed.chunk_by(|a, b| a[0] >> 32 == b[0] >> 32) {
            let tie = RankCount { worse: block[0][0] as u64 >> 32, tied: block[0][1] as u64 };
            let mut left = tie.tied;
            for same in block.chunk_by(|a, b| a == b).filter(|same| same[0][0] as u32 != largest) {
                runs[same[0][0] as u32 as usize].push(tie.doubled_rank(), same.len() as u64, 0);
                left -= same.len() as u64;
            }
            runs[largest as usize].push(2 * next, tie.worse - next, 2);
            runs[largest as usize].push(tie.doubled_rank(), left, 0);
            next = tie.worse + tie.tied;
        }
        runs[largest as usize].push(2 * next, n_ranked - next, 2);
        let pools = parallel::map(runs, placed.len(), |runs| Pool::with_parts(runs, 3));
        Ok(Self { pools, largest, n_ranked })
    }

    /// For the set of the ranked genes that have these strata and rank counts.
    pub fn tails(&self, genes: &[(u32, RankCount)]) -> Tails {
        if genes.is_empty() || genes.len() as u64 >= self.n_ranked {
            return Tails::UNDEFINED;
        }
        let (mut drawn, mut sum) = (zeroed::<u32>(self.pools.len()), 0);
        let mut strata = with_capacity(genes.len().min(drawn.len()));
        for &(stratum, gene) in genes {
            if drawn[stratum as usize] == 0 {
                strata.push(stratum as usize);
            }
            drawn[stratum as usize] += 1;
            sum += gene.doubled_rank() as i64;
        }
        // In one order, so that rounding does not depend on that of the genes.
        strata.sort_unstable();
        let draws = collected(strata.into_iter().map(|stratum| (&self.pools[stratum], u64::from(drawn[stratum]))));
        let ties = genes.iter().filter(|(stratum, _)| *stratum == self.largest).map(|(_, gene)| gene.tied);
        several_pools(&draws, sum, widest_small_tie(ties, self.n_ranked))
    }
}
