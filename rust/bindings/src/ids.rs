//! Id matching and repeated ids.

use std::sync::Arc;

use calibrank_core::{column, ids, memory};
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::call::{Array, copied, guarded, run};
use crate::columns::{Numbers, Texts};

#[pyclass(frozen, eq, hash, from_py_object, rename_all = "UPPERCASE", module = "calibrank._core")]
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Duplicates {
    Best,
    Mean,
    Error,
    Keep,
}

impl From<Duplicates> for ids::Duplicates {
    fn from(rule: Duplicates) -> Self {
        match rule {
            Duplicates::Best => Self::Best,
            Duplicates::Mean => Self::Mean,
            Duplicates::Error => Self::Error,
            Duplicates::Keep => Self::Keep,
        }
    }
}

#[pyclass(frozen, module = "calibrank._core")]
pub struct Matcher(pub ids::Matcher);

#[pymethods]
impl Matcher {
    #[new]
    fn new(py: Python, controls: &Texts, other_names: &Texts, owners: Vec<(u32, u8)>) -> PyResult<Self> {
        run(py, || Ok(ids::Matcher::new(&controls.0, &other_names.0, owners))).map(Self)
    }

    fn candidates<'py>(&self, py: Python<'py>, ids: &Texts) -> PyResult<Array<'py, u32>> {
        Ok(run(py, || self.0.scan(&ids.0, false, false))?.candidates.into_pyarray(py))
    }

    fn resolve<'py>(&self, py: Python<'py>, ids: &Texts, marks_are_missing: bool) -> PyResult<Array<'py, i64>> {
        let place = |gene: u32| if gene == ids::NO_ID { -1 } else { i64::from(gene) };
        let places =
            run(py, || Ok(memory::collected(self.0.resolve(&ids.0, marks_are_missing)?.into_iter().map(place))))?;
        Ok(places.into_pyarray(py))
    }
}

#[pyclass(frozen, module = "calibrank._core")]
pub struct IdRules {
    matcher: Py<Matcher>,
    duplicates: Duplicates,
    marks_are_missing: bool,
}

impl IdRules {
    pub fn borrowed(&self) -> ids::IdRules<'_> {
        let Self { duplicates, marks_are_missing, .. } = *self;
        ids::IdRules { matcher: &self.matcher.get().0, duplicates: duplicates.into(), marks_are_missing }
    }
}

#[pymethods]
impl IdRules {
    #[new]
    fn new(matcher: Py<Matcher>, duplicates: Duplicates, marks_are_missing: bool) -> Self {
        Self { matcher, duplicates, marks_are_missing }
    }
}

#[pyclass(frozen, module = "calibrank._core")]
pub struct PartialScores(pub ids::PartialScores);

#[pymethods]
impl PartialScores {
    #[new]
    #[pyo3(signature = (scores, n_rows=None, remainders=None))]
    fn new(scores: &Numbers, n_rows: Option<&Numbers>, remainders: Option<&Numbers>) -> Self {
        let [n_rows, remainders] = [n_rows, remainders].map(|column| column.map(|column| column.0.clone()));
        Self(ids::PartialScores { scores: scores.0.clone(), n_rows, remainders })
    }

    #[staticmethod]
    fn joined(py: Python, parts: Vec<PyRef<Self>>) -> PyResult<Self> {
        let parts: Vec<_> = parts.iter().map(|part| &part.0).collect();
        run(py, || ids::PartialScores::joined(&parts)).map(Self)
    }

    #[getter]
    fn scores(&self) -> Numbers {
        Numbers(self.0.scores.clone())
    }

    #[getter]
    fn n_rows(&self) -> Option<Numbers> {
        self.0.n_rows.clone().map(Numbers)
    }

    #[getter]
    fn remainders(&self) -> Option<Numbers> {
        self.0.remainders.clone().map(Numbers)
    }

    #[getter]
    fn higher_is_better(&self) -> bool {
        self.0.scores.higher_is_better()
    }

    fn best_of_items(&self, py: Python, items: PyReadonlyArray1<u32>, n_items: usize) -> PyResult<Numbers> {
        let items = copied(&items)?;
        run(py, || Ok(Numbers(self.0.totals(&items, n_items, ids::Duplicates::Best)?.scores)))
    }

    fn finish(&self, py: Python) -> PyResult<FinishedScores> {
        let ((values, order), repeats) = run(py, || Ok((self.0.finished(), self.0.repeats())))?;
        Ok(FinishedScores {
            shown: order.as_ref().map(|_| Py::new(py, Numbers(values.clone()))).transpose()?,
            order: Py::new(py, Numbers(order.unwrap_or(values)))?,
            n_rows: repeats.n_rows.map(|n_rows| n_rows.into_pyarray(py).unbind()),
            n_repeats: repeats.surplus,
        })
    }
}

#[pyclass(frozen, get_all, module = "calibrank._core")]
struct FinishedScores {
    shown: Option<Py<Numbers>>,
    order: Py<Numbers>,
    n_rows: Option<Py<PyArray1<u32>>>,
    n_repeats: u64,
}

#[pyclass(frozen, module = "calibrank._core")]
struct Condensed(ids::GeneRows);

#[pymethods]
impl Condensed {
    #[getter]
    fn ids(&self) -> Texts {
        Texts(self.0.ids.clone())
    }

    #[getter]
    fn columns(&self) -> Vec<PartialScores> {
        self.0.columns.iter().map(|(column, _)| PartialScores(column.clone())).collect()
    }
}

#[pyfunction]
fn condense(
    py: Python,
    ids: &Texts,
    columns: Vec<(PyRef<PartialScores>, Duplicates)>,
    marks_are_missing: bool,
    thorough: bool,
) -> PyResult<Option<Condensed>> {
    let columns = columns.iter().map(|(column, rule)| (column.0.clone(), (*rule).into())).collect();
    let rows = ids::GeneRows { ids: ids.0.clone(), columns };
    Ok(run(py, || rows.condensed(marks_are_missing, thorough))?.map(Condensed))
}

#[pyclass(frozen, module = "calibrank._core")]
pub struct GeneIndex(pub Arc<ids::GeneIndex>);

#[pymethods]
impl GeneIndex {
    #[new]
    fn new(py: Python, ids: &Texts, rules: &IdRules) -> PyResult<Self> {
        run(py, || ids::GeneIndex::new(&ids.0, rules.borrowed())).map(|index| Self(index.into()))
    }

    #[getter]
    fn n_genes(&self) -> usize {
        self.0.n_genes()
    }

    #[getter]
    fn has_unexpected_repeats(&self) -> bool {
        self.0.has_unexpected_repeats()
    }

    fn matches<'py>(&self, py: Python<'py>) -> PyResult<Array<'py, u32>> {
        guarded(|| Ok(memory::copied(&self.0.matches).into_pyarray(py)))
    }

    fn candidates<'py>(&self, py: Python<'py>) -> PyResult<Array<'py, u32>> {
        guarded(|| {
            Ok(memory::collected(self.0.scan.candidates.iter().map(|&row| self.0.scan.gene_of(row))).into_pyarray(py))
        })
    }

    fn date_like(&self, py: Python) -> PyResult<Texts> {
        run(py, || Ok(Texts(self.0.ids().take(&self.0.scan.date_like))))
    }

    fn gene_of_row<'py>(&self, py: Python<'py>) -> PyResult<Option<Array<'py, u32>>> {
        guarded(|| Ok(self.0.scan.groups.as_ref().map(|groups| memory::copied(&groups.codes).into_pyarray(py))))
    }

    fn ids(&self, py: Python, genes: PyReadonlyArray1<u32>) -> PyResult<Texts> {
        let mut genes = copied(&genes)?;
        run(py, || {
            genes.iter_mut().for_each(|gene| *gene = self.0.first_row(*gene));
            Ok(Texts(self.0.ids().take(&genes)))
        })
    }

    fn collapse(&self, py: Python, column: &PartialScores, rule: Duplicates) -> PyResult<PartialScores> {
        run(py, || self.0.collapse(&column.0, rule.into())).map(PartialScores)
    }
}

#[pyfunction]
fn joined_texts(py: Python, parts: Vec<PyRef<Texts>>) -> PyResult<Texts> {
    let parts: Vec<_> = parts.iter().map(|part| &part.0).collect();
    run(py, || column::Texts::joined(&parts)).map(Texts)
}

#[pyfunction]
fn coded_texts(py: Python, codes: &Numbers, entries: &Texts) -> PyResult<Texts> {
    run(py, || column::Texts::coded(&codes.0, &entries.0)).map(Texts)
}

#[pyfunction]
fn loose_forms(ids: &Texts) -> PyResult<Vec<String>> {
    guarded(|| {
        let mut forms = memory::with_capacity(ids.0.len());
        ids.0.for_each(0..ids.0.len(), |id| forms.push(ids::loose_form(id.bytes())));
        Ok(forms)
    })
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<Condensed>()?;
    module.add_class::<Duplicates>()?;
    module.add_class::<FinishedScores>()?;
    module.add_class::<GeneIndex>()?;
    module.add_class::<IdRules>()?;
    module.add_class::<Matcher>()?;
    module.add_class::<PartialScores>()?;
    module.add_function(wrap_pyfunction!(coded_texts, module)?)?;
    module.add_function(wrap_pyfunction!(condense, module)?)?;
    module.add_function(wrap_pyfunction!(joined_texts, module)?)?;
    module.add_function(wrap_pyfunction!(loose_forms, module)?)?;
    module.add("NO_ID", ids::NO_ID)?;
    module.add("NO_ID_MARKS", ids::NO_ID_MARKS)
}
