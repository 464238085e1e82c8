//! The resampler, and the replicates of a risk model.

use calibrank_core::memory::collected;
use calibrank_core::prediction::{self, RiskReplicate};
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use super::Sample;
use crate::call::{Array, copied, fill, run};

#[pyclass(frozen, module = "calibrank._core")]
pub struct Resampler(pub prediction::Resampler);

#[pymethods]
impl Resampler {
    #[new]
    fn new(sizes: Vec<usize>, seed: u64) -> Self {
        Self(prediction::Resampler::new(seed, &sizes))
    }

    #[getter]
    fn units(&self) -> usize {
        self.0.units()
    }

    fn counts<'py>(&self, py: Python<'py>, start: usize, stop: usize) -> PyResult<Array<'py, u8>> {
        let units = self.0.units();
        let draw = |counts: &mut [u8]| {
            (start..).zip(counts.chunks_mut(units.max(1))).for_each(|(replicate, out)| self.0.draw(replicate, out));
            Ok(())
        };
        Ok(fill(py, (start..stop).len() * units, draw)?.0)
    }
}

#[pyclass(frozen, get_all, module = "calibrank._core")]
struct RiskReplicates {
    auc: Py<PyArray1<f64>>,
    average_precision: Py<PyArray1<f64>>,
    total: Py<PyArray1<f64>>,
    squared_error: Py<PyArray1<f64>>,
    gaps: Py<PyArray1<f64>>,
}

impl RiskReplicates {
    fn of(py: Python, make: impl FnOnce() -> Vec<RiskReplicate> + Send) -> PyResult<Self> {
        let columns = run(py, || {
            let all = make();
            let column = |value: fn(&RiskReplicate) -> f64| collected(all.iter().map(value));
            Ok([
                column(|one| one.order.auc),
                column(|one| one.order.average_precision),
                column(|one| one.order.weight),
                column(|one| one.squared_error),
                collected(all.iter().flat_map(|one| one.gaps.iter().copied())),
            ])
        })?;
        let [auc, average_precision, total, squared_error, gaps] =
            columns.map(|values| values.into_pyarray(py).unbind());
        Ok(Self { auc, average_precision, total, squared_error, gaps })
    }
}

#[pyclass(frozen, get_all, module = "calibrank._core")]
struct RowVariances {
    effective_rows: f64,
    brier: f64,
    gaps: Py<PyArray1<f64>>,
}

#[pyclass(frozen, module = "calibrank._core")]
struct Bootstrap(prediction::Bootstrap);

#[pymethods]
impl Bootstrap {
    #[new]
    fn new(py: Python, sample: Sample, edges: PyReadonlyArray1<f64>) -> PyResult<Self> {
        let edges = copied(&edges)?;
        run(py, || prediction::Bootstrap::new(&sample.0, &edges)).map(Self)
    }

    #[getter]
    fn units(&self) -> usize {
        self.0.units
    }

    #[getter]
    fn rows(&self) -> usize {
        self.0.rows()
    }

    fn observed(&self, py: Python) -> PyResult<RiskReplicates> {
        RiskReplicates::of(py, || vec![self.0.observed()])
    }

    fn replicates(&self, py: Python, resampler: &Resampler, start: usize, stop: usize) -> PyResult<RiskReplicates> {
        RiskReplicates::of(py, || self.0.replicates(&resampler.0, start..stop))
    }

    fn row_variances(&self, py: Python) -> PyResult<RowVariances> {
        let prediction::RowVariances { effective_rows, brier, gaps } = run(py, || Ok(self.0.row_variances()))?;
        Ok(RowVariances { effective_rows, brier, gaps: gaps.into_pyarray(py).unbind() })
    }
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<Resampler>()?;
    module.add_class::<RiskReplicates>()?;
    module.add_class::<RowVariances>()?;
    module.add_class::<Bootstrap>()
}
