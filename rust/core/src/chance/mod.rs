//! How random gene sets would rank.

mod matched;
mod pool;
mod rank_sum;
mod saddlepoint;
mod sample;
mod series;
mod strata;
mod stratified;
#[cfg(test)]
mod tests;
mod untied;

pub use matched::MatchedSets;
pub use rank_sum::{RankSumNull, Tails};
pub use sample::sample_genes;
pub(crate) use series::{Series, SideBySide};
pub use strata::{RowStrata, crossed_strata};
pub use stratified::StratifiedNull;
