//! Where the controls stand in one ranking.

use std::sync::Arc;

use calibrank_core::memory;
use calibrank_core::order::{self, RankCount, Ties};
use calibrank_core::ranking::{self, RankedSet, Ranking, Recall};
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use super::{Cutoffs, to_cutoffs};
use crate::call::{Array, copied, guarded, run};
use crate::columns::Numbers;
use crate::ids::GeneIndex;

type Controls<'py> = PyReadonlyArray1<'py, u32>;

fn array<T: numpy::Element>(py: Python, values: impl Iterator<Item = T>) -> PyResult<Py<PyArray1<T>>> {
    guarded(|| Ok(memory::collected(values).into_pyarray(py).unbind()))
}

#[pyclass(frozen, get_all, module = "calibrank._core")]
#[derive(Clone, Copy)]
struct SetFigures {
    median_percentile: f64,
    auc: f64,
    p_value: f64,
    higher: f64,
    lower: f64,
}

impl From<ranking::SetFigures> for SetFigures {
    fn from(ranking::SetFigures { median_percentile, auc, tails }: ranking::SetFigures) -> Self {
        Self { median_percentile, auc, p_value: tails.two_sided(), higher: tails.higher, lower: tails.lower }
    }
}

#[pyclass(frozen, get_all, module = "calibrank._core")]
#[derive(Clone, Copy)]
struct Hits {
    k: u64,
    expected: f64,
    worst: u64,
    best: u64,
}

#[pyclass(frozen, get_all, module = "calibrank._core")]
pub struct SetRanks {
    found: Py<PyArray1<u32>>,
    genes: Py<PyArray1<u32>>,
    percentiles: Py<PyArray1<f64>>,
    worse: Py<PyArray1<u64>>,
    tied: Py<PyArray1<u64>>,
    missing: Vec<u32>,
    figures: SetFigures,
    auc_variance: f64,
    hits: Vec<Hits>,
}

#[pyclass(frozen, get_all, module = "calibrank._core")]
struct Separation {
    auc: f64,
    average_precision: f64,
}

#[pyclass(frozen, module = "calibrank._core")]
pub struct ControlRanks(pub ranking::ControlRanks);

#[pymethods]
impl ControlRanks {
    #[new]
    fn new(py: Python, index: &GeneIndex, scores: &Numbers, n_rows: Option<PyReadonlyArray1<u32>>) -> PyResult<Self> {
        let n_rows = n_rows.map(|n_rows| copied(&n_rows)).transpose()?;
        run(py, || {
            scores.0.check_len("the genes", index.0.n_genes())?;
            let ranking = Ranking::new(&scores.0.clone().into(), index.0.matches_for(&scores.0)?);
            ranking::ControlRanks::of(&Ranking { n_rows, ..ranking }).map(Self)
        })
    }

    #[getter]
    fn n_ranked(&self) -> u64 {
        self.0.n_ranked
    }

    fn genes(&self, py: Python) -> PyResult<Py<PyArray1<u32>>> {
        array(py, self.0.genes.iter().copied())
    }

    fn percentiles(&self, py: Python) -> PyResult<Py<PyArray1<f64>>> {
        array(py, self.0.rank_counts.iter().map(|rank_count| rank_count.percentile(Ties::Average, self.0.n_ranked)))
    }

    fn listed<'py>(&self, py: Python<'py>, controls: Controls) -> PyResult<Array<'py, u32>> {
        let controls = copied(&controls)?;
        Ok(run(py, || Ok(self.0.listed(&controls)))?.into_pyarray(py))
    }

    fn shared<'py>(&self, py: Python<'py>, controls: Controls, others: Controls) -> PyResult<Array<'py, bool>> {
        let (controls, others) = (copied(&controls)?, copied(&others)?);
        Ok(run(py, || Ok(self.0.shared(&controls, &others)))?.into_pyarray(py))
    }

    fn summarize(&self, py: Python, controls: Controls, cutoffs: Cutoffs) -> PyResult<SetRanks> {
        let controls = copied(&controls)?;
        let summary = run(py, || Ok(self.0.summarize(&controls, &to_cutoffs(cutoffs))))?;
        let rank_counts = summary.rank_counts.iter();
        let hits = |recall: &Recall| Hits {
            k: recall.k,
            expected: recall.expected(),
            worst: recall.worst(),
            best: recall.best(),
        };
        Ok(SetRanks {
            genes: array(py, summary.found.iter().map(|&control| self.0.genes[control as usize]))?,
            found: summary.found.into_pyarray(py).unbind(),
            percentiles: array(py, rank_counts.clone().map(|gene| gene.percentile(Ties::Average, self.0.n_ranked)))?,
            worse: array(py, rank_counts.clone().map(|gene| gene.worse))?,
            tied: array(py, rank_counts.map(|gene| gene.tied))?,
            missing: summary.missing,
            figures: summary.figures.into(),
            auc_variance: summary.auc_variance,
            hits: summary.recalls.iter().map(hits).collect(),
        })
    }

    fn separation(&self, py: Python, positive: Controls, negative: Controls) -> PyResult<Separation> {
        let (positive, negative) = (copied(&positive)?, copied(&negative)?);
        let found = run(py, || Ok(RankedSet::new(&self.0, &positive).against(&RankedSet::new(&self.0, &negative))))?;
        Ok(Separation { auc: found.auc, average_precision: found.average_precision })
    }
}

#[pyclass(frozen, module = "calibrank._core")]
struct Thresholds(ranking::Thresholds, Arc<[u32]>);

#[pymethods]
impl Thresholds {
    #[new]
    fn new(py: Python, index: &GeneIndex, scores: &Numbers, common: PyReadonlyArray1<i64>) -> PyResult<Self> {
        let common = copied(&common)?;
        run(py, || {
            let genes = index.0.matches_for(&scores.0)?;
            Ok(Self(ranking::Thresholds::new(&scores.0, &genes, common.into_iter()), genes))
        })
    }

    fn keys(&self, py: Python) -> PyResult<Py<PyArray1<i64>>> {
        array(py, self.0.keys.iter().copied())
    }

    fn ranks(&self, py: Python, counts: PyReadonlyArray1<u64>) -> PyResult<ControlRanks> {
        let counts = copied(&counts)?;
        run(py, || Ok(ControlRanks(ranking::ControlRanks::of_counts(&self.0, &counts, self.1.clone()))))
    }
}

#[pyclass(frozen, module = "calibrank._core")]
struct RankCounts(Vec<RankCount>, u64);

#[pymethods]
impl RankCounts {
    #[new]
    fn new(worse: PyReadonlyArray1<u64>, tied: PyReadonlyArray1<u64>, n_ranked: u64) -> PyResult<Self> {
        let rank_counts =
            copied(&worse)?.into_iter().zip(copied(&tied)?).map(|(worse, tied)| RankCount { worse, tied });
        guarded(|| Ok(Self(memory::collected(rank_counts), n_ranked)))
    }

    fn percentiles(&self, py: Python, ties: super::Ties) -> PyResult<Py<PyArray1<f64>>> {
        array(py, self.0.iter().map(|rank_count| rank_count.percentile(ties.into(), self.1)))
    }

    fn hits(&self, py: Python, cutoffs: Vec<u64>) -> PyResult<Py<PyArray1<f64>>> {
        array(py, cutoffs.into_iter().map(|k| Recall::of(&self.0, k, self.1).expected()))
    }
}

#[pyclass(frozen, get_all, module = "calibrank._core")]
struct Top {
    keys: Py<PyArray1<i64>>,
    genes: Py<PyArray1<u32>>,
}

#[pyfunction]
fn top_of(py: Python, index: &GeneIndex, scores: &Numbers, n_keys: usize, n_in_order: usize) -> PyResult<Top> {
    let top = run(py, || Ok(ranking::top_of(&index.0, &scores.0, n_keys, n_in_order)))?;
    Ok(Top { keys: top.keys.into_pyarray(py).unbind(), genes: top.genes.into_pyarray(py).unbind() })
}

#[pyclass(frozen, get_all, module = "calibrank._core")]
struct CommonKeys {
    keys: Py<PyArray1<i64>>,
    shares: Py<PyArray1<f64>>,
}

#[pyfunction]
fn common_keys(py: Python, scores: &Numbers) -> PyResult<CommonKeys> {
    let common = run(py, || Ok(order::common_keys(&scores.0, true)))?;
    let (keys, shares) = (common.iter().map(|&(key, _)| key), common.iter().map(|&(_, share)| share));
    Ok(CommonKeys { keys: array(py, keys)?, shares: array(py, shares)? })
}

#[pyfunction]
fn set_against_rest(py: Python, scores: &Numbers, members: usize) -> PyResult<SetFigures> {
    run(py, || ranking::set_against_rest(&scores.0, members)).map(SetFigures::from)
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<CommonKeys>()?;
    module.add_class::<ControlRanks>()?;
    module.add_class::<Hits>()?;
    module.add_class::<RankCounts>()?;
    module.add_class::<Separation>()?;
    module.add_class::<SetFigures>()?;
    module.add_class::<SetRanks>()?;
    module.add_class::<Thresholds>()?;
    module.add_class::<Top>()?;
    module.add_function(wrap_pyfunction!(common_keys, module)?)?;
    module.add_function(wrap_pyfunction!(set_against_rest, module)?)?;
    module.add_function(wrap_pyfunction!(top_of, module)?)?;
    module.add("LARGE_TIE_SHARE", order::LARGE_SHARE)
}
