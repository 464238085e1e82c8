//! Delimited text.

use calibrank_core::memory;
use calibrank_core::text::{self, Cells, Dialect, NumberFormat};
use numpy::{IntoPyArray, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::types::PyList;

use crate::call::run;
use crate::columns::Texts;

/// The fields of `layout.Dialect`.
#[derive(FromPyObject)]
struct GivenDialect {
    separator: char,
    quotes: bool,
}

impl From<GivenDialect> for Dialect {
    fn from(given: GivenDialect) -> Self {
        Self { separator: given.separator as u8, quotes: given.quotes }
    }
}

#[pyclass(frozen, get_all, module = "calibrank._core")]
struct TextRow {
    line: usize,
    offset: usize,
    cells: Py<PyList>,
}

#[pyclass(frozen, get_all, module = "calibrank._core")]
struct TextRows {
    rows: Py<PyList>,
    is_enough: bool,
    open_quote: Option<usize>,
}

#[pyfunction]
#[pyo3(signature = (text, dialect, most_rows=None))]
fn split_rows(py: Python, text: &[u8], dialect: GivenDialect, most_rows: Option<usize>) -> PyResult<TextRows> {
    // Few rows of a wide table tell as much as many of a narrow one.
    let enough = |rows, cells| most_rows.is_some_and(|most| rows >= most || (rows >= 20 && cells >= 50 * most));
    let found = run(py, || Ok(text::split_rows(text, dialect.into(), enough)))?;
    let is_enough = enough(found.n_content, found.n_cells);
    let rows = PyList::empty(py);
    for text::Row { line, offset, cells } in found.rows {
        rows.append(TextRow { line, offset, cells: PyList::new(py, cells)?.unbind() })?;
    }
    Ok(TextRows { rows: rows.unbind(), is_enough, open_quote: found.open_quote })
}

#[pyfunction]
fn decimal_marks(cell: &str) -> &'static str {
    text::decimal_marks(cell.as_bytes())
}

#[pyfunction]
fn is_comment(cell: &str) -> bool {
    text::is_comment(cell.as_bytes())
}

#[pyclass(frozen, module = "calibrank._core")]
struct TextColumn(text::Column);

#[pymethods]
impl TextColumn {
    #[staticmethod]
    fn of_texts(place: usize, missing: Vec<String>, whole_numbers: bool) -> Self {
        Self(text::Column { place, missing, rule: text::Rule::Text { whole_numbers } })
    }

    #[staticmethod]
    #[pyo3(signature = (place, missing, *, decimal_comma, mark_is_certain, squeezed, rounded))]
    #[expect(clippy::fn_params_excessive_bools, reason = "they are keywords")]
    fn of_numbers(
        place: usize,
        missing: Vec<String>,
        decimal_comma: bool,
        mark_is_certain: bool,
        squeezed: bool,
        rounded: bool,
    ) -> Self {
        let format = NumberFormat { decimal_comma, mark_is_certain, squeezed, rounded };
        Self(text::Column { place, missing, rule: text::Rule::Number(format) })
    }
}

#[pyclass(frozen, eq, hash, rename_all = "SCREAMING_SNAKE_CASE", module = "calibrank._core")]
#[derive(Clone, Copy, PartialEq, Hash)]
enum TextFaultKind {
    CellCount,
    OpenQuote,
    MarkedRow,
    Totals,
    NotUtf8,
    NotANumber,
    OutOfRange,
    LargeInteger,
}

#[pyclass(frozen, get_all, module = "calibrank._core")]
struct TextFault {
    kind: TextFaultKind,
    line: usize,
    n_cells: usize,
    column: usize,
    cell: String,
}

impl From<text::Fault> for TextFault {
    fn from(text::Fault { kind, line, n_cells, column, cell }: text::Fault) -> Self {
        let kind = match kind {
            text::FaultKind::CellCount => TextFaultKind::CellCount,
            text::FaultKind::OpenQuote => TextFaultKind::OpenQuote,
            text::FaultKind::MarkedRow => TextFaultKind::MarkedRow,
            text::FaultKind::Totals => TextFaultKind::Totals,
            text::FaultKind::NotUtf8 => TextFaultKind::NotUtf8,
            text::FaultKind::NotANumber => TextFaultKind::NotANumber,
            text::FaultKind::OutOfRange => TextFaultKind::OutOfRange,
            text::FaultKind::LargeInteger => TextFaultKind::LargeInteger,
        };
        Self { kind, line, n_cells, column, cell }
    }
}

#[pyclass(frozen, get_all, module = "calibrank._core")]
struct ParsedColumn {
    values: Py<PyAny>,
    offsets: Option<Py<PyAny>>,
}

#[pyclass(module = "calibrank._core")]
struct TextParser(text::Parser);

#[pymethods]
impl TextParser {
    #[new]
    #[pyo3(signature = (dialect, columns, *, width, header, numeric, line))]
    fn new(
        dialect: GivenDialect,
        columns: Vec<PyRef<TextColumn>>,
        width: usize,
        header: Vec<String>,
        numeric: Vec<usize>,
        line: usize,
    ) -> PyResult<Self> {
        crate::call::guarded(|| {
            let columns = memory::collected(columns.iter().map(|column| column.0.clone()));
            Ok(Self(text::Parser::new(text::Plan { dialect: dialect.into(), width, header, numeric, columns }, line)))
        })
    }

    fn feed(&mut self, py: Python, lines: PyReadonlyArray1<u8>, longest: usize) -> PyResult<Option<TextFault>> {
        let lines = lines.as_slice()?;
        run(py, || Ok(self.0.feed(lines, longest).err().map(TextFault::from)))
    }

    fn finish(&self) -> Option<TextFault> {
        self.0.finish().err().map(TextFault::from)
    }

    #[getter]
    fn n_rows(&self) -> usize {
        self.0.n_rows
    }

    #[getter]
    fn n_bytes(&self) -> usize {
        self.0.n_bytes()
    }

    #[getter]
    fn n_headers(&self) -> usize {
        self.0.n_headers
    }

    fn take(&mut self, py: Python) -> PyResult<Vec<ParsedColumn>> {
        let parsed = |cells| match cells {
            Cells::Numbers(values) => {
                ParsedColumn { values: values.into_pyarray(py).into_any().unbind(), offsets: None }
            }
            Cells::Texts { offsets, data } => ParsedColumn {
                values: data.into_pyarray(py).into_any().unbind(),
                offsets: Some(offsets.into_pyarray(py).into_any().unbind()),
            },
        };
        crate::call::guarded(|| Ok(memory::collected(self.0.take().into_iter().map(parsed))))
    }
}

#[pyfunction]
fn near_misses(py: Python, missing: Vec<String>, ids: &Texts) -> PyResult<Vec<(usize, String)>> {
    run(py, || Ok(text::near_misses(&missing, &ids.0)))
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<TextRow>()?;
    module.add_class::<TextRows>()?;
    module.add_class::<TextColumn>()?;
    module.add_class::<TextFaultKind>()?;
    module.add_class::<TextFault>()?;
    module.add_class::<ParsedColumn>()?;
    module.add_class::<TextParser>()?;
    module.add_function(wrap_pyfunction!(split_rows, module)?)?;
    module.add_function(wrap_pyfunction!(decimal_marks, module)?)?;
    module.add_function(wrap_pyfunction!(is_comment, module)?)?;
    module.add_function(wrap_pyfunction!(near_misses, module)?)?;
    module.add("MISSING_MARKS", text::MISSING_MARKS)?;
    module.add("SPREADSHEET_ERRORS", text::SPREADSHEET_ERRORS)
}
