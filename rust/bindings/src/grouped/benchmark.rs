//! Scores measured against labels, by group or as one list.

use calibrank_core::grouped::{self, Curves, Groups, Moments, Plan};
use calibrank_core::{column, memory};
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use super::Grouping;
use crate::call::{Array, fill, guarded, run};
use crate::columns::Numbers;
use crate::prediction::Sample;
use crate::ranking::{Cutoffs, to_cutoffs};

#[pyclass(frozen, get_all, module = "calibrank._core")]
struct GroupFigures {
    values: Py<PyArray1<f64>>,
    metrics: Py<PyArray1<i64>>,
    differences: Py<PyArray1<i64>>,
    roc: Py<PyArray1<i64>>,
    precision: Py<PyArray1<i64>>,
    hits: Py<PyArray1<i64>>,
    true_scored: Py<PyArray1<u64>>,
}

fn columns(scores: &[PyRef<Numbers>]) -> Vec<column::Numbers> {
    scores.iter().map(|scores| scores.0.clone()).collect()
}

/// `NumPy` has no 128-bit integers, so each sum goes as two parts that add up separately.
fn moments_array(py: Python, moments: &[Moments]) -> PyResult<Py<PyArray1<i64>>> {
    let parts = |&Moments { n, sum, squares }: &Moments| {
        [n, (sum >> 32) as i64, i64::from(sum as u32), (squares >> 32) as i64, i64::from(squares as u32)]
    };
    guarded(|| Ok(memory::collected(moments.iter().map(parts)).into_flattened().into_pyarray(py).unbind()))
}

#[pyfunction]
#[expect(clippy::too_many_arguments, reason = "they are passed by name")]
#[pyo3(signature = (*, grouping, is_true, scores, weights, absent, cutoffs, intervals, depth, start, stop))]
fn measure_groups(
    py: Python,
    grouping: &Grouping,
    is_true: PyReadonlyArray1<u8>,
    scores: Vec<PyRef<Numbers>>,
    weights: Option<&Numbers>,
    absent: PyReadonlyArray1<u32>,
    cutoffs: Cutoffs,
    intervals: usize,
    depth: usize,
    start: usize,
    stop: usize,
) -> PyResult<GroupFigures> {
    let (scores, plan) = (columns(&scores), Plan { cutoffs: to_cutoffs(cutoffs), intervals, depth });
    let (is_true, absent, weights) = (is_true.as_slice()?, absent.as_slice()?, weights.map(|weights| &weights.0));
    let groups = Groups { grouping: &grouping.0, is_true, scores: &scores, weights, absent };
    let len = plan.n_metrics() * scores.len() * (stop - start);
    let (values, sums) = fill(py, len, |values| grouped::evaluate(&groups, start..stop, &plan, values))?;
    let joined = |curve: fn(&Curves) -> &[i64]| {
        sums.curves.iter().flat_map(curve).copied().collect::<Vec<_>>().into_pyarray(py).unbind()
    };
    Ok(GroupFigures {
        values: values.unbind(),
        metrics: moments_array(py, &sums.metrics)?,
        differences: moments_array(py, &sums.differences)?,
        roc: joined(|curves| &curves.roc),
        precision: joined(|curves| &curves.precision),
        hits: joined(|curves| &curves.hits),
        true_scored: sums.true_scored.clone().into_pyarray(py).unbind(),
    })
}

#[pyclass(frozen, module = "calibrank._core")]
struct ListBootstrap(grouped::Bootstrap);

#[pymethods]
impl ListBootstrap {
    #[new]
    fn new(
        py: Python,
        sample: Sample,
        scores: Vec<PyRef<Numbers>>,
        by_name: Vec<usize>,
        absent: u64,
        cutoffs: Cutoffs,
    ) -> PyResult<Self> {
        let scores = columns(&scores);
        run(py, || grouped::Bootstrap::new(&sample.0, &scores, &by_name, absent, &to_cutoffs(cutoffs))).map(Self)
    }

    #[getter]
    fn work(&self) -> usize {
        self.0.work()
    }

    fn run(&self, py: Python, seed: u64, start: usize, stop: usize) -> PyResult<Py<PyArray1<i64>>> {
        moments_array(py, &run(py, || self.0.run(seed, start..stop))?)
    }
}

#[pyfunction]
fn t_tails<'py>(
    py: Python<'py>,
    t: PyReadonlyArray1<f64>,
    degrees: PyReadonlyArray1<f64>,
) -> PyResult<Array<'py, f64>> {
    let (t, degrees) = (t.as_slice()?, degrees.as_slice()?);
    let write = |out: &mut [f64]| {
        grouped::t_tails(t, degrees, out);
        Ok(())
    };
    Ok(fill(py, t.len(), write)?.0)
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<GroupFigures>()?;
    module.add_class::<ListBootstrap>()?;
    module.add_function(wrap_pyfunction!(measure_groups, module)?)?;
    module.add_function(wrap_pyfunction!(t_tails, module)?)?;
    module.add("MOMENT_BITS", Moments::FRACTION_BITS)?;
    module.add("CURVE_UNIT", Curves::UNIT)
}
