//! calibrank's kernels. They read borrowed columns in cache-sized blocks and know nothing of Python.
//!
//! Most results follow from one primitive: for a chosen score, how many rows score worse and how many tie.
//! [`order`] finds those counts, and [`ranking`] and [`prediction`] turn them into statistics.

pub mod chance;
pub mod column;
pub mod directions;
mod error;
pub mod evidence;
pub mod grouped;
pub mod ids;
pub mod layers;
pub mod matrix;
pub mod memory;
pub mod model;
pub mod order;
pub mod parallel;
pub mod prediction;
mod random;
pub mod ranking;
mod scratch;
pub mod simd;
#[cfg(test)]
mod testing;
pub mod text;
pub mod variants;

pub use error::{Error, Result};
pub use scratch::Scratch;

/// The most rows that one in-memory column may have. Row numbers and doubled ranks then fit in 32 bits.
pub const MAX_ROWS: usize = i32::MAX as usize;
