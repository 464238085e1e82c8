//! Statistics of predicted risks against binary outcomes.

mod binner;
mod bins;
mod bootstrap;
mod curves;
mod discrimination;
mod even;
mod gaps;
mod logistic;
mod noise;
mod paired;

pub use binner::check_probabilities;
pub use bins::{BinSums, bin_sums};
pub use bootstrap::Bootstrap;
pub use curves::{Shape, shape};
pub use discrimination::{Discrimination, discriminate};
pub use gaps::bin_gaps;
pub use logistic::{CalibrationLine, Coefficient, LOGIT_CLIP, calibration_line};
pub use noise::expected_gaps;
pub use paired::paired_variance;
