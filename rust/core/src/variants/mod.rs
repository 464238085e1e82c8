//! Variant keys, and the join of a score file with its truth.
//!
//! A file is inflated ([`bgzip`]), its lines are thinned to those that name a variant of the truth ([`sieve`]), and the
//! rows that are left are looked up ([`index`]). Only the scores of those that match are parsed ([`cells`]).

pub mod bgzip;
pub mod cells;
pub mod columns;
pub mod index;
pub mod key;
mod pattern;
pub mod sieve;
pub mod vcf;
