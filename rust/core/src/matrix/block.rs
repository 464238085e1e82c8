//! Rows of a matrix in any layout, read one at a time as ordinary columns of numbers.

use std::ops::Range;
use std::sync::Arc;

use super::dense::{self, Dense};
use super::sparse::{ColumnList, Compressed, Cursors};
use crate::column::Numbers;
use crate::{Error, MAX_ROWS, Result, parallel};

/// What messages call a row's values.
pub(super) const NAME: &str = "the matrix";

enum Layout {
    Rows(Vec<Numbers>),
    Columns(Vec<Numbers>),
    Dense(Dense),
    SparseRows(Compressed),
    /// The indices of each column rise strictly.
    SparseColumns(Compressed),
}

/// Consecutive rows of a borrowed matrix.
#[derive(Clone)]
pub struct Block {
    layout: Arc<Layout>,
    rows: Range<usize>,
    n_columns: usize,
}

pub struct Row<'a> {
    pub values: Numbers,
    /// The column of each value, each at most once and in any order. The other columns hold zeros.
    /// `None` if there is a value for every column, in order.
    pub columns: Option<&'a [u32]>,
}

impl Block {
    fn new(layout: Layout, n_rows: usize, n_columns: usize) -> Result<Self> {
        if n_rows.max(n_columns) > MAX_ROWS {
            return Err(Error::Input(format!("A matrix may have at most {MAX_ROWS} rows or columns. Split it.")));
        }
        Ok(Self { layout: Arc::new(layout), rows: 0..n_rows, n_columns })
    }

    pub fn of_rows(rows: Vec<Numbers>) -> Result<Self> {
        let (n_rows, n_columns) = (rows.len(), common_len(&rows)?);
        Self::new(Layout::Rows(rows), n_rows, n_columns)
    }

    pub fn of_columns(columns: Vec<Numbers>) -> Result<Self> {
        let (n_rows, n_columns) = (common_len(&columns)?, columns.len());
        Self::new(Layout::Columns(columns), n_rows, n_columns)
    }

    pub fn dense(matrix: Dense) -> Result<Self> {
        let [n_rows, n_columns] = matrix.shape;
        Self::new(Layout::Dense(matrix), n_rows, n_columns)
    }

    pub fn sparse_rows(matrix: Compressed) -> Result<Self> {
        let (n_rows, n_columns) = (matrix.n_lines(), matrix.width());
        Self::new(Layout::SparseRows(matrix), n_rows, n_columns)
    }

    pub fn sparse_columns(matrix: Compressed) -> Result<Self> {
        if matrix.indices_rise()? {
            let (n_rows, n_columns) = (matrix.width(), matrix.n_lines());
            return Self::new(Layout::SparseColumns(matrix), n_rows, n_columns);
        }
        // The entries of a few rows could be anywhere, so they are all put in order once.
        Self::sparse_rows(matrix.transposed())
    }

    /// Some of these rows.
    #[must_use]
    pub fn rows(&self, rows: Range<usize>) -> Self {
        let at = |row: usize| (self.rows.start + row).min(self.rows.end);
        Self { rows: at(rows.start)..at(rows.end), ..self.clone() }
    }

    pub fn n_rows(&self) -> usize {
        self.rows.len()
    }

    pub fn n_columns(&self) -> usize {
        self.n_columns
    }

    /// About how many values these rows store.
    pub fn n_stored(&self) -> usize {
        match &*self.layout {
            Layout::SparseRows(matrix) => matrix.n_entries(self.rows.clone()),
            Layout::SparseColumns(matrix) => {
                matrix.n_entries(0..self.n_columns).div_ceil(matrix.width().max(1)) * self.n_rows()
            }
            _ => self.n_rows() * self.n_columns,
        }
    }

    /// A thread should read runs of so many rows whole. It is a multiple of 16.
    pub fn tile_rows(&self) -> usize {
        match &*self.layout {
            // Starting a run means a search in every column.
            Layout::SparseColumns(_) => {
                self.n_rows().div_ceil(2 * parallel::threads()).max(1).next_multiple_of(self.rows_turned())
            }
            _ => self.rows_turned(),
        }
    }

    /// How many rows a reader transposes at once.
    fn rows_turned(&self) -> usize {
        match &*self.layout {
            Layout::Columns(_) => 64,
            Layout::Dense(matrix) if matrix.is_by_column() => 32,
            Layout::SparseColumns(_) => 256,
            _ => 16,
        }
    }

    pub fn reader(&self) -> Reader<'_> {
        Reader { block: self, tile: None, cursors: Cursors::default(), columns: ColumnList::default() }
    }
}

fn common_len(lines: &[Numbers]) -> Result<usize> {
    lines.iter().try_fold(0, |_, line| lines[0].len_with(line))
}

/// One thread's way into a block. A layout that goes by column is transposed a tile of rows at a time.
pub struct Reader<'a> {
    block: &'a Block,
    tile: Option<(Range<usize>, Layout)>,
    cursors: Cursors,
    columns: ColumnList,
}

impl Reader<'_> {
    pub fn read(&mut self, row: usize) -> Result<Row<'_>> {
        let at = self.block.rows.start + row;
        if !self.tile.as_ref().is_some_and(|(rows, _)| rows.contains(&at)) {
            self.turn_tile(row);
        }
        let (layout, at) = self.tile.as_ref().map_or((&*self.block.layout, at), |(rows, tile)| (tile, at - rows.start));
        match layout {
            Layout::Rows(rows) => Ok(Row { values: rows[at].clone(), columns: None }),
            Layout::Dense(matrix) => Ok(Row { values: matrix.row(at)?, columns: None }),
            Layout::SparseRows(matrix) => matrix.row(at, &mut self.columns),
            Layout::Columns(_) | Layout::SparseColumns(_) => unreachable!("such a layout is read from a tile"),
        }
    }

    fn turn_tile(&mut self, row: usize) {
        let size = self.block.rows_turned();
        let first = self.block.rows.start + row / size * size;
        let rows = first..self.block.rows.end.min(first + size);
        self.tile = None;
        let tile = match &*self.block.layout {
            Layout::Columns(columns) => Layout::Dense(dense::rows_of(columns, rows.clone())),
            Layout::Dense(matrix) if matrix.is_by_column() => Layout::Dense(matrix.by_row(rows.clone())),
            Layout::SparseColumns(matrix) => {
                Layout::SparseRows(matrix.transposed_part(rows.clone(), &mut self.cursors))
            }
            _ => return,
        };
        self.tile = Some((rows, tile));
    }
}
