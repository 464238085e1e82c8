//! Statistics of gene sets in rankings.

mod adjust;
mod many;
pub(crate) mod median;
mod rankings;
mod ranks;
mod recall;
mod screen;
mod separation;
mod sets;
mod top;

pub use adjust::benjamini_hochberg;
pub use many::PairCriteria;
pub use rankings::{LongTable, Rankings};
pub use ranks::{ControlRanks, Ranking, Thresholds};
pub use recall::{Cutoff, Recall, recall_at_k};
pub use screen::{Screen, ScreenCriteria};
pub use separation::RankedSet;
pub use sets::{SetFigures, SetSummary, auc_of_rank_sum, set_against_rest};
pub use top::{Top, top_of};
