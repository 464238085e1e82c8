//! Ranks, recall and the statistics of gene sets.

use std::num::NonZeroU64;

use calibrank_core::order::{self, Ties};
use calibrank_core::ranking::{self, Cutoff, ManyRankings, SetMembers};
use numpy::{IntoPyArray, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::call::{Array, copied, fill, run};
use crate::columns::Numbers;
use crate::ids::{Groups, collapse_rule};

type Cutoffs = Vec<(u64, Option<NonZeroU64>)>;

fn to_cutoffs(cutoffs: Cutoffs) -> Vec<Cutoff> {
    cutoffs.into_iter().map(|(numerator, denominator)| Cutoff { numerator, denominator }).collect()
}

#[pyfunction]
fn percent_rank<'py>(py: Python<'py>, scores: &Numbers, ties: &str) -> PyResult<Array<'py, f64>> {
    let ties = match ties {
        "min" => Ties::Min,
        "max" => Ties::Max,
        _ => Ties::Average,
    };
    Ok(fill(py, scores.0.len(), |out| order::percent_rank(&scores.0, ties, out))?.0)
}

#[pyfunction]
fn recall_at_k(py: Python, y: &Numbers, scores: &Numbers, cutoffs: Cutoffs) -> PyResult<(Vec<f64>, u64)> {
    run(py, || ranking::recall_at_k(&y.0, &scores.0, &to_cutoffs(cutoffs)))
}

#[pyfunction]
fn survey_scores<'py>(
    py: Python<'py>,
    scores: &Numbers,
    n_best: usize,
    whole_table: bool,
) -> PyResult<(u64, Array<'py, i64>, Array<'py, i64>)> {
    let (n_ranked, best, ties) = run(py, || {
        let (best, n_ranked) = order::best_keys(&scores.0, n_best);
        let needed = !whole_table || n_ranked > order::EXACT_TIE_ROWS;
        Ok((n_ranked, best, if needed { order::large_tie_candidates(&scores.0, n_ranked) } else { Vec::new() }))
    })?;
    Ok((n_ranked, best.into_pyarray(py), ties.into_pyarray(py)))
}

#[pyfunction]
fn rungs_of<'py>(py: Python<'py>, keys: PyReadonlyArray1<i64>) -> PyResult<(Array<'py, i64>, Array<'py, u32>)> {
    let keys = copied(&keys)?;
    let (rungs, places) = run(py, || Ok(order::rungs_of(&keys)))?;
    Ok((rungs.into_pyarray(py), places.into_pyarray(py)))
}

#[pyfunction]
fn count_slots<'py>(py: Python<'py>, scores: &Numbers, rungs: PyReadonlyArray1<i64>) -> PyResult<Array<'py, u64>> {
    let rungs = copied(&rungs)?;
    Ok(run(py, || Ok(order::count_slots(&scores.0, &rungs)))?.into_pyarray(py))
}

#[pyclass(frozen, module = "calibrank._core")]
pub struct Standings(ranking::Standings);

/// Median percentile, AUC, its variance and p-value, and for each cutoff k and the expected, worst and best hits.
type SetFigures = (f64, f64, f64, f64, Vec<(u64, f64, u64, u64)>);

#[pymethods]
impl Standings {
    #[new]
    fn new(py: Python, counts: PyReadonlyArray1<u64>, all_scores: Option<&Numbers>) -> PyResult<Self> {
        let counts = copied(&counts)?;
        run(py, || ranking::Standings::new(&counts, all_scores.map(|scores| &scores.0))).map(Self)
    }

    fn percentiles<'py>(&self, py: Python<'py>, ties: &str) -> Array<'py, f64> {
        self.0.percentiles(if ties == "min" { Ties::Min } else { Ties::Average }).into_pyarray(py)
    }

    fn summarize(&self, py: Python, rungs: PyReadonlyArray1<u32>, cutoffs: Cutoffs) -> PyResult<SetFigures> {
        let rungs = copied(&rungs)?;
        let (summary, variance, recalls) = run(py, || Ok(self.0.summarize(&rungs, &to_cutoffs(cutoffs))))?;
        let recalls = recalls.into_iter().map(|recall| (recall.k, recall.expected(), recall.worst(), recall.best()));
        Ok((summary.median_percentile, summary.auc, variance, summary.p_value, recalls.collect()))
    }
}

#[pyfunction]
fn validate_many<'py>(
    py: Python<'py>,
    rankings: Vec<PyRef<Numbers>>,
    groups: Option<&Groups>,
    mean: bool,
    sets: (PyReadonlyArray1<u32>, PyReadonlyArray1<u32>, Vec<usize>),
    cutoffs: Cutoffs,
) -> PyResult<Array<'py, f64>> {
    let rankings: Vec<_> = rankings.iter().map(|scores| scores.0.clone()).collect();
    let (sets, cutoffs) =
        (SetMembers { genes: copied(&sets.0)?, members: copied(&sets.1)?, ends: sets.2 }, to_cutoffs(cutoffs));
    let len = (ManyRankings::FIGURES + cutoffs.len()) * rankings.len() * sets.ends.len();
    let repeats = groups.map(|groups| (&groups.0, collapse_rule(mean)));
    Ok(fill(py, len, |out| {
        ManyRankings { rankings: &rankings, repeats, sets: &sets, cutoffs: &cutoffs }.validate(out)
    })?
    .0)
}

#[pyfunction]
fn benjamini_hochberg<'py>(py: Python<'py>, p_values: &Numbers) -> PyResult<Array<'py, f64>> {
    Ok(fill(py, p_values.0.len(), |out| ranking::benjamini_hochberg(&p_values.0, out))?.0)
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<Standings>()?;
    module.add_function(wrap_pyfunction!(percent_rank, module)?)?;
    module.add_function(wrap_pyfunction!(recall_at_k, module)?)?;
    module.add_function(wrap_pyfunction!(survey_scores, module)?)?;
    module.add_function(wrap_pyfunction!(rungs_of, module)?)?;
    module.add_function(wrap_pyfunction!(count_slots, module)?)?;
    module.add_function(wrap_pyfunction!(validate_many, module)?)?;
    module.add_function(wrap_pyfunction!(benjamini_hochberg, module)?)?;
    module.add("EXACT_TIE_ROWS", order::EXACT_TIE_ROWS)
}
