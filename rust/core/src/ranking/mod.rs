//! Statistics of gene sets in a ranking.

mod many;
pub(crate) mod median;
mod recall;
mod sets;

pub use many::{ManyRankings, SetMembers, benjamini_hochberg};
pub use recall::{Cutoff, Recall, recall_at_k};
pub use sets::{Ranked, SetSummary, Standings};
