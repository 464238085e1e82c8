//! The formulas. Each gives a gene a *weight* by its rank, and makes a score of the sum of a set's weights.

/// Ranks start at 1 for the best value. K is the maximum rank, and m the size of a set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// Σ max(K - rank, 0) over its best possible value (Aibar et al. 2017, doi:10.1038/nmeth.4463).
    Aucell,
    /// 1 - (Σ min(rank, K) - m(m + 1)/2) / (mK - m(m + 1)/2), where a gene that is absent or not above 0 has rank K
    /// (Andreatta and Carmona 2021, doi:10.1016/j.csbj.2021.06.043).
    Ucell,
    /// The AUC against all other genes.
    Auc,
}

/// What the formulas need to know of one sample. Counts are floats, which hold them exactly.
#[derive(Clone, Copy, Default)]
pub(super) struct Scale {
    pub(super) n_ranked: f64,
    pub(super) max_rank: f64,
}

impl Scale {
    /// Σ max(K - rank, 0) over the first ranks.
    #[inline(always)]
    fn area(self, ranks: f64) -> f64 {
        let ranks = if ranks < self.max_rank { ranks } else { self.max_rank };
        ranks * (self.max_rank - 0.5 * (ranks + 1.0))
    }
}

impl Method {
    /// The rank from which a gene weighs nothing.
    pub(super) fn max_rank(self, given: Option<u32>, n_ranked: usize) -> usize {
        match (self, given) {
            (Self::Auc, _) => n_ranked,
            (_, Some(given)) => given as usize,
            // With K = 1 no gene would count.
            (Self::Aucell, None) => n_ranked.div_ceil(20).max(2),
            (Self::Ucell, None) => 1500,
        }
    }

    /// The weight of each of `tied` genes that have `better` genes before them. It is never negative.
    #[inline(always)]
    pub(super) fn weight(self, better: f64, tied: f64, scale: Scale) -> f32 {
        let weight = match self {
            Self::Aucell => (scale.area(better + tied) - scale.area(better)) / tied,
            Self::Ucell => scale.max_rank - better - 0.5 * (tied + 1.0),
            // Twice the number of genes behind, where a tie counts half.
            Self::Auc => 2.0 * (scale.n_ranked - better) - tied - 1.0,
        };
        (if weight > 0.0 { weight } else { 0.0 }) as f32
    }

    /// The score of a set that lists so many genes, of which `found` are ranked and together weigh `sum`.
    #[inline(always)]
    pub(super) fn score(self, sum: f64, found: f64, listed: f64, scale: Scale) -> f64 {
        match self {
            Self::Aucell => sum / scale.area(found),
            Self::Ucell => {
                let best = listed * (scale.max_rank - 0.5 * (listed + 1.0));
                if best > 0.0 { sum / best } else { f64::NAN }
            }
            Self::Auc => (sum - found * (found - 1.0)) / (2.0 * found * (scale.n_ranked - found)),
        }
    }
}
