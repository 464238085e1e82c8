//! Statistics of gene sets in a ranking.

mod composite;
mod many;
mod matched;
mod median;
mod recall;
mod sets;

pub use composite::composite;
pub use many::{ManyRankings, SetMembers, benjamini_hochberg};
pub use matched::{Stratum, matched_medians};
pub use recall::{Cutoff, Recall, recall_at_k};
pub use sets::{Ranked, SetSummary, Standings};
