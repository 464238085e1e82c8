//! Scores that are made of layers of evidence.

mod composite;
mod top;

pub use composite::{Weight, composite, total_weight};
pub use top::top_chances;
