//! Where scores stand among one another. Everything here works on keys, where greater is better.

pub(crate) mod cells;
mod class;
mod count;
mod grid;
mod leaders;
mod lines;
pub(crate) mod local;
pub(crate) mod partition;
#[cfg(target_arch = "x86_64")]
mod prefixes;
mod rank;
pub(crate) mod records;
mod search;
pub(crate) mod splitter;
mod steps;
#[cfg(test)]
mod tests;
mod ties;
mod top;
mod tree;
#[cfg(target_arch = "x86_64")]
mod tree_avx512;
mod walk;
mod whole;
mod wins;

pub use class::positive_keys;
pub(crate) use class::{ClassKeys, positive_share};
pub(crate) use count::Histogram;
pub use count::{RankCount, Ties, count_intervals, count_intervals_around, rank_counts_of_intervals, thresholds_of};
pub(crate) use leaders::Leaders;
pub use leaders::all_differ;
pub use rank::{percent_rank, rank_rows};
pub use search::ThresholdSearch;
pub use steps::{steps_of_intervals, walk_steps};
pub use ties::{LARGE_SHARE, common_keys};
pub use top::best_rows;
pub use walk::{Classes, Step, Walk, Weight};
pub use wins::{Wins, count_wins};
