//! The formulas. In each, a gene *weighs* max(K - rank, 0), and a set's score follows from the sum of its weights.

use super::table::{LANES, Totals};
use crate::ranking::auc_of_rank_sum;

/// Ranks start at 1 for the best value. K is the maximum rank, and m the size of a set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// Σ max(K - rank, 0) over its best possible value (Aibar et al. 2017, doi:10.1038/nmeth.4463). A tied gene has
    /// the mean of that term over its block.
    Aucell,
    /// 1 - (Σ min(rank, K) - m(m + 1)/2) / (mK - m(m + 1)/2) with average ranks, where a gene that is absent or not
    /// above 0 has rank K (Andreatta and Carmona 2021, doi:10.1016/j.csbj.2021.06.043).
    Ucell,
    /// The AUC against all other genes. K is the last rank, so a gene weighs as many genes as it beats.
    Auc,
}

/// Σ max(K - rank, 0) over the first ranks. Floats hold such counts exactly.
#[inline(always)]
pub(super) fn area(ranks: f64, max_rank: f64) -> f64 {
    let ranks = if ranks < max_rank { ranks } else { max_rank };
    ranks * (max_rank - 0.5 * (ranks + 1.0))
}

impl Method {
    /// K, in a sample that ranks so many genes.
    pub(super) fn max_rank(self, given: Option<u32>, n_ranked: usize) -> usize {
        match (self, given) {
            (Self::Auc, _) => n_ranked,
            (_, Some(given)) => given as usize,
            // With K = 1 no gene would count.
            (Self::Aucell, None) => n_ranked.div_ceil(20).max(2),
            (Self::Ucell, None) => 1500,
        }
    }

    /// Each sample's score for a set that lists so many genes.
    #[inline(always)]
    pub(super) fn scores(self, totals: &Totals, listed: f64, max_ranks: &[f64; LANES]) -> [f64; LANES] {
        let (Totals { sums, found }, mut scores) = (totals, [0.0; LANES]);
        match self {
            Self::Aucell => {
                for lane in 0..LANES {
                    scores[lane] = sums[lane] / area(found[lane], max_ranks[lane]);
                }
            }
            Self::Ucell => {
                for lane in 0..LANES {
                    let best = listed * (max_ranks[lane] - 0.5 * (listed + 1.0));
                    scores[lane] = if best > 0.0 { sums[lane] / best } else { f64::NAN };
                }
            }
            Self::Auc => {
                for lane in 0..LANES {
                    scores[lane] =
                        auc_of_rank_sum((2.0 * sums[lane]) as u64, found[lane] as u64, max_ranks[lane] as u64);
                }
            }
        }
        scores
    }
}
