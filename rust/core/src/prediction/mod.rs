//! Statistics of predicted risks against binary outcomes.

mod bins;
mod bootstrap;
mod curves;
mod discrimination;
mod gaps;
mod logistic;
mod noise;
mod paired;

pub use bins::{BinSums, bin_sums, check_probabilities};
pub use bootstrap::Bootstrap;
pub use curves::{Shape, shape};
pub use discrimination::{Discrimination, discriminate};
pub use gaps::bin_gaps;
pub use logistic::{CalibrationLine, Coefficient, LOGIT_CLIP, calibration_line};
pub use noise::expected_gaps;
pub use paired::paired_variance;
