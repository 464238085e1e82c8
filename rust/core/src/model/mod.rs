//! What the validation of a risk model needs beyond the bare metrics.

mod curves;
mod logistic;
mod noise;

pub use curves::{Shape, shape};
pub use logistic::{CalibrationLine, Coefficient, LOGIT_CLIP, calibration_line};
pub use noise::expected_gaps;
