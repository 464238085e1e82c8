//! Variant keys, and the join of a score file with its truth.

pub mod bgzip;
