//! How random gene sets would rank.

mod matched;

pub use matched::{Stratum, matched_medians};
