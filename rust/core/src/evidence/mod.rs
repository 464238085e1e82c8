//! The local likelihood ratio of a score, and the thresholds at which it reaches each level of evidence (Pejaver et al.
//! 2022, doi:10.1016/j.ajhg.2022.10.013).

mod thresholds;
mod window;

pub use thresholds::{Calibration, Class, Replicate, Settings};
