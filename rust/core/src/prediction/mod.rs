//! Statistics of predicted risks against binary outcomes.

pub(crate) mod binner;
mod bins;
mod bootstrap;
mod discrimination;
pub mod distributions;
mod even;
mod gaps;
mod interval;
mod paired;

pub use binner::check_probabilities;
pub use bins::{BinSums, bin_sums};
pub use bootstrap::Bootstrap;
pub use discrimination::{Discrimination, discriminate};
pub use gaps::bin_gaps;
pub use interval::AucLimits;
pub use paired::paired_variance;
