//! Scores that are made of layers of evidence.

mod composite;

pub use composite::composite;
