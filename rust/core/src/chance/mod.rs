//! How random gene sets would rank.

mod matched;
mod pool;
mod rank_sum;
mod saddlepoint;
mod series;
mod strata;
#[cfg(test)]
mod tests;

pub use matched::{Stratum, matched_medians};
pub use rank_sum::{RankSumNull, StratifiedNull, Tails};
pub use strata::row_strata;
