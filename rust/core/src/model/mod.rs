//! What the validation of a risk model needs beyond the bare metrics. All of it works on rows sorted by risk.

mod cohort;
mod cumulative;
mod elementary;
mod isotonic;
mod loess;
mod logistic;
mod noise;
mod ratio;
mod sums;

pub use cohort::Cohort;
pub use cumulative::{Excursion, largest_excursion};
pub use isotonic::isotonic_brier;
pub use loess::loess;
pub use logistic::{CalibrationLine, Coefficient, Likelihood, calibration_line, likelihood};
pub use noise::expected_gap;
pub use ratio::{Clusters, Ratio, ratio};
pub use sums::{Sums, even_cuts, sums_between};
