//! Likelihood ratios and evidence thresholds, in the sample and in its resamples.

use std::ops::Range;

use calibrank_core::evidence::{self, Class, Replicate, Settings};
use calibrank_core::memory;
use calibrank_core::prediction::Resampler;
use numpy::{IntoPyArray, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::call::{Array, copied, run};

/// A seed, and the numbers of the first replicate and of the one after the last. None is the sample as it is.
type Resamples = Option<(u64, usize, usize)>;

#[pyclass(frozen, module = "calibrank._core")]
pub struct LocalRatios(evidence::Calibration);

impl LocalRatios {
    fn each<'py>(
        &self,
        py: Python<'py>,
        resamples: Resamples,
        job: impl Fn(&Replicate) -> Vec<f64> + Sync + Send,
    ) -> PyResult<Array<'py, f64>> {
        let sizes = self.0.class_sizes();
        let (n, one) =
            (sizes[0] + sizes[1], |space: &mut Vec<u32>, counts: &[u8]| job(&self.0.weighted(counts, space)));
        let many = |seed, replicates: Range<usize>| Resampler::new(seed, &sizes).map(replicates, n, Vec::new, one);
        let values = run(py, || {
            Ok(match resamples {
                Some((seed, start, stop)) => memory::collected(many(seed, start..stop).into_iter().flatten()),
                None => one(&mut Vec::new(), &memory::filled(1, n)),
            })
        })?;
        Ok(values.into_pyarray(py))
    }
}

#[pymethods]
impl LocalRatios {
    #[new]
    #[pyo3(signature = (benign, pathogenic, reference, repeats, *, n_labelled, reference_share, least_count, rounding))]
    #[expect(clippy::too_many_arguments, reason = "the settings are passed by name")]
    fn new(
        py: Python,
        benign: PyReadonlyArray1<f64>,
        pathogenic: PyReadonlyArray1<f64>,
        reference: PyReadonlyArray1<f64>,
        repeats: PyReadonlyArray1<f64>,
        n_labelled: f64,
        reference_share: f64,
        least_count: f64,
        rounding: f64,
    ) -> PyResult<Self> {
        let settings = Settings { n_labelled, reference_share, least_count, rounding };
        let (benign, pathogenic) = (copied(&benign)?, copied(&pathogenic)?);
        let (reference, repeats) = (copied(&reference)?, copied(&repeats)?);
        run(py, || Ok(Self(evidence::Calibration::new(&benign, &pathogenic, &reference, &repeats, settings))))
    }

    /// For each replicate, the ratio at each score.
    fn ratios<'py>(&self, py: Python<'py>, scores: Vec<f64>, resamples: Resamples) -> PyResult<Array<'py, f64>> {
        self.each(py, resamples, |sample| scores.iter().map(|&score| sample.ratio(score)).collect())
    }

    /// For each replicate, the pathogenic threshold of each level and then the benign one.
    fn thresholds<'py>(&self, py: Python<'py>, levels: Vec<f64>, resamples: Resamples) -> PyResult<Array<'py, f64>> {
        self.each(py, resamples, |sample| {
            let mut both = vec![f64::NAN; 2 * levels.len()];
            let (pathogenic, benign) = both.split_at_mut(levels.len());
            sample.thresholds(Class::Pathogenic, &levels, pathogenic);
            sample.thresholds(Class::Benign, &levels, benign);
            both
        })
    }
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<LocalRatios>()
}
