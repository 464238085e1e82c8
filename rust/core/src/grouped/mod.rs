//! Work on the rows of each group: ranks, and how well scores put the true rows first.

mod grouping;

pub use grouping::Grouping;
