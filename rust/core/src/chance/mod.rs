//! How random gene sets would rank.

mod matched;
mod pool;
mod rank_sum;
mod saddlepoint;
mod sample;
mod series;
mod strata;
#[cfg(test)]
mod tests;
mod untied;

pub use matched::MatchedSets;
pub use rank_sum::{RankSumNull, StratifiedNull, Tails};
pub use sample::sample_genes;
pub(crate) use series::Series;
pub use strata::{crossed_strata, row_strata};
