//! `calibrank._core`: borrows Python's buffers, releases the GIL, calls the kernels and maps their errors.

// PyO3 hands over arguments by value.
#![allow(clippy::needless_pass_by_value)]

mod buffers;
mod call;
mod columns;
mod directions;
mod ids;
mod objects;
mod prediction;
mod ranking;

use pyo3::prelude::*;

/// The threads that large inputs use.
#[pyfunction]
fn thread_count() -> usize {
    calibrank_core::parallel::threads()
}

/// The SIMD level in use, and all that this machine can run.
#[pyfunction]
fn simd_levels() -> (&'static str, Vec<&'static str>) {
    let available = calibrank_core::simd::available();
    (calibrank_core::simd::chosen().0, available.into_iter().map(|level| level.0).collect())
}

#[pymodule]
mod _core {
    #[pymodule_export]
    use super::{
        columns::{Numbers, Texts},
        directions::{change_counts, direction_counts, direction_weights},
        ids::{Groups, Matcher, loose_forms},
        prediction::{
            Bootstrap, bin_gaps, bin_sums, calibration_line, discriminate, discriminate_slots, expected_gaps,
            model_shape, paired_variance, positive_keys,
        },
        ranking::{
            Standings, benjamini_hochberg, composite, count_slots, matched_medians, percent_rank, recall_at_k,
            rungs_of, survey_scores, validate_many,
        },
        simd_levels, thread_count,
    };

    #[pymodule_export]
    #[allow(non_upper_case_globals)]
    const __version__: &str = env!("CARGO_PKG_VERSION");
    #[pymodule_export]
    const DEBUG_BUILD: bool = cfg!(debug_assertions);
    #[pymodule_export]
    const EXACT_TIE_ROWS: u64 = calibrank_core::order::EXACT_TIE_ROWS;
    #[pymodule_export]
    const LOGIT_CLIP: f64 = calibrank_core::prediction::LOGIT_CLIP;
    #[pymodule_export]
    const NO_ID: u32 = calibrank_core::ids::NO_ID;
    #[pymodule_export]
    const NO_ID_MARKS: [&str; 10] = calibrank_core::ids::NO_ID_MARKS;
}
