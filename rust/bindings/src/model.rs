//! A cohort sorted by risk, and what is fitted to it.

use std::ops::Range;

use calibrank_core::{memory, model};
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::exceptions::PyIndexError;
use pyo3::prelude::*;

use crate::call::{Array, copied, guarded, run};
use crate::prediction::Sample;

/// A Python class with the named fields of the core's struct of the same name.
macro_rules! record {
    ($name:ident { $($field:ident: $kind:ty),* }) => {
        #[pyclass(frozen, get_all, module = "calibrank._core")]
        #[derive(Clone)]
        struct $name { $($field: $kind),* }

        impl From<model::$name> for $name {
            fn from(core: model::$name) -> Self {
                Self { $($field: core.$field.into()),* }
            }
        }
    };
}

record!(Ratio { value: f64, variance: f64, degrees: f64, units: f64, row_variance: f64, cluster_size: f64 });
record!(Coefficient { value: f64, variance: f64, degrees: f64, design_effect: f64 });
record!(CalibrationLine {
    intercept: Coefficient,
    slope: Coefficient,
    free_intercept: f64,
    deviance: f64,
    excess: f64
});
record!(Likelihood { gradient: [f64; 2], information: [f64; 3] });
record!(Excursion { size: f64, variance: f64, degrees: f64 });

#[pyclass(frozen, get_all, module = "calibrank._core")]
struct RangeSums {
    non_events: Py<PyArray1<f64>>,
    events: Py<PyArray1<f64>>,
    non_event_squares: Py<PyArray1<f64>>,
    event_squares: Py<PyArray1<f64>>,
    risk: Py<PyArray1<f64>>,
    variance: Py<PyArray1<f64>>,
}

#[pyclass(frozen, module = "calibrank._core")]
struct Cohort(model::Cohort);

impl Cohort {
    fn rows(&self, start: usize, stop: usize) -> PyResult<Range<usize>> {
        (start <= stop && stop <= self.0.len())
            .then_some(start..stop)
            .ok_or_else(|| PyIndexError::new_err((start, stop)))
    }
}

#[pymethods]
impl Cohort {
    #[new]
    fn new(py: Python, sample: Sample) -> PyResult<Self> {
        run(py, || model::Cohort::new(&sample.0)).map(Self)
    }

    fn __len__(&self) -> usize {
        self.0.len()
    }

    #[getter]
    fn weighted(&self) -> bool {
        self.0.is_weighted()
    }

    #[getter]
    fn simple(&self) -> bool {
        self.0.is_simple()
    }

    #[getter]
    fn n_clusters(&self) -> Option<usize> {
        self.0.clusters.as_ref().map(|clusters| clusters.count)
    }

    #[getter]
    fn interior(&self) -> (usize, usize) {
        (self.0.interior.start, self.0.interior.end)
    }

    fn risks<'py>(&self, py: Python<'py>, start: usize, stop: usize) -> PyResult<Array<'py, f64>> {
        let rows = self.rows(start, stop)?;
        Ok(guarded(|| Ok(memory::copied(&self.0.risks[rows])))?.into_pyarray(py))
    }

    fn rows_below(&self, risks: PyReadonlyArray1<f64>) -> Vec<usize> {
        risks.as_array().iter().map(|&risk| self.0.rows_below(risk)).collect()
    }

    fn even_cuts(&self, parts: usize, balanced: bool) -> Vec<usize> {
        model::even_cuts(&self.0, parts, balanced)
    }

    fn sums(&self, py: Python, cuts: Vec<usize>) -> PyResult<RangeSums> {
        let sums = run(py, || Ok(model::sums_between(&self.0, &cuts)))?;
        let column = |field: fn(&model::Sums) -> f64| PyArray1::from_iter(py, sums.iter().map(field)).unbind();
        Ok(RangeSums {
            non_events: column(|sums| sums.weight[0]),
            events: column(|sums| sums.weight[1]),
            non_event_squares: column(|sums| sums.squared_weight[0]),
            event_squares: column(|sums| sums.squared_weight[1]),
            risk: column(|sums| sums.risk),
            variance: column(|sums| sums.variance),
        })
    }

    fn confident_misses(&self) -> usize {
        self.0.confident_misses()
    }

    fn observed_over_expected(&self, py: Python) -> PyResult<Ratio> {
        run(py, || Ok(self.0.observed_over_expected().into()))
    }

    fn table_ratio(
        &self,
        py: Python,
        rows: (usize, usize),
        cut: usize,
        numerator: [f64; 4],
        denominator: [f64; 4],
    ) -> PyResult<Ratio> {
        let rows = self.rows(rows.0, rows.1)?;
        run(py, || Ok(self.0.table_ratio(rows, cut, numerator, denominator).into()))
    }

    fn expected_gap(&self, py: Python, start: usize, stop: usize) -> PyResult<f64> {
        let rows = self.rows(start, stop)?;
        run(py, || Ok(model::expected_gap(&self.0.risks[rows])))
    }

    fn isotonic_brier(&self, py: Python) -> PyResult<f64> {
        run(py, || Ok(model::isotonic_brier(&self.0)))
    }

    fn calibration_line(&self, py: Python) -> PyResult<CalibrationLine> {
        run(py, || model::calibration_line(&self.0).map(Into::into))
    }

    fn likelihood(&self, py: Python, intercept: f64, slope: f64) -> PyResult<Likelihood> {
        run(py, || Ok(model::likelihood(&self.0, [intercept, slope]).into()))
    }

    fn largest_excursion(&self, py: Python, intercept: f64) -> PyResult<Excursion> {
        run(py, || model::largest_excursion(&self.0, intercept).map(Into::into))
    }
}

#[pyfunction]
fn ratio_of_sums(
    py: Python,
    numerators: PyReadonlyArray1<f64>,
    denominators: PyReadonlyArray1<f64>,
    clusters: Option<PyReadonlyArray1<u32>>,
) -> PyResult<Ratio> {
    let (above, below) = (numerators.as_slice()?, denominators.as_slice()?);
    let codes = clusters.as_ref().map(copied).transpose()?;
    run(py, || {
        let clusters = codes.and_then(model::Clusters::new);
        Ok(model::ratio(0..above.len(), clusters.as_ref(), |row| [above[row], below[row]]).into())
    })
}

#[pyfunction]
fn loess<'py>(
    py: Python<'py>,
    x: PyReadonlyArray1<f64>,
    y: PyReadonlyArray1<f64>,
    weights: PyReadonlyArray1<f64>,
    span: f64,
    points: PyReadonlyArray1<f64>,
) -> PyResult<Array<'py, f64>> {
    let (x, y, weights, points) = (x.as_slice()?, y.as_slice()?, weights.as_slice()?, points.as_slice()?);
    Ok(run(py, || Ok(model::loess(x, y, weights, span, points)))?.into_pyarray(py))
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<Cohort>()?;
    module.add_class::<RangeSums>()?;
    module.add_class::<Ratio>()?;
    module.add_class::<Coefficient>()?;
    module.add_class::<CalibrationLine>()?;
    module.add_class::<Likelihood>()?;
    module.add_class::<Excursion>()?;
    module.add_function(wrap_pyfunction!(ratio_of_sums, module)?)?;
    module.add_function(wrap_pyfunction!(loess, module)?)
}
