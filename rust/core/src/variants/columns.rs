//! The columns that name a table's variants.

use std::ops::Range;

use super::cells::is_missing;
use super::key::{Key, NO_KEY, Variant, parse_position};
use crate::column::{Texts, decode};
use crate::memory::{self, Grow};
use crate::{Error, Result, parallel};

/// A variant is named by one column of text, or by chromosome, position, reference and alternate.
#[derive(Clone)]
pub enum KeyColumns<T> {
    One(T),
    Four([T; 4]),
}

impl<T> KeyColumns<T> {
    pub fn new(columns: Vec<T>) -> Result<Self> {
        let one = |columns: Vec<T>| <[T; 1]>::try_from(columns).map(|[column]| Self::One(column));
        let wrong = |columns: Vec<T>| Error::Input(format!("A variant has one column or four, not {}.", columns.len()));
        columns.try_into().map(Self::Four).or_else(one).map_err(wrong)
    }

    pub fn all(&self) -> &[T] {
        match self {
            Self::One(column) => std::slice::from_ref(column),
            Self::Four(columns) => columns,
        }
    }
}

impl KeyColumns<Texts> {
    pub fn n_rows(&self) -> Result<usize> {
        let first = &self.all()[0];
        match self.all().iter().find(|other| other.len() != first.len()) {
            None => Ok(first.len()),
            Some(other) => Err(Error::UnequalLengths {
                first: first.name().into(),
                first_len: first.len(),
                second: other.name().into(),
                second_len: other.len(),
            }),
        }
    }

    /// Calls `visit` with each row's variant. A position that is neither a number nor missing is an error.
    #[inline(always)]
    pub(super) fn for_each(&self, rows: Range<usize>, mut visit: impl FnMut(Option<Variant>)) -> Result<()> {
        match self {
            Self::One(column) => column.for_each(rows, |text| visit(Variant::of_text(text.bytes()))),
            Self::Four(columns) => {
                let mut spares: [Vec<u8>; 4] = Default::default();
                for row in rows {
                    let [a, b, c, d] = &mut spares;
                    let cell = |at: usize, spare| columns[at].get(row, spare).bytes();
                    let cells = [cell(0, a), cell(1, b), cell(2, c), cell(3, d)];
                    let variant = Variant::of_cells(cells);
                    if variant.is_none() && parse_position(cells[1]).is_none() && !is_missing(cells[1]) {
                        return Err(no_position(&columns[1], cells));
                    }
                    visit(variant);
                }
            }
        }
        Ok(())
    }

    pub fn keys(&self, out: &mut [Key]) -> Result<()> {
        const SPAN: usize = 1 << 14;
        let n = self.n_rows()?;
        let fill = |(rows, out): (Range<usize>, &mut [Key])| {
            let mut at = 0;
            self.for_each(rows, |variant| {
                out[at] = variant.map_or(NO_KEY, |variant| variant.key());
                at += 1;
            })
        };
        parallel::map(parallel::cut(0..n, SPAN).zip(out.chunks_mut(SPAN)), 4 * n, fill).into_iter().collect()
    }

    /// Each row's variant in its one spelling, or nothing.
    pub fn spelled(&self) -> Result<Cells> {
        let n = self.n_rows()?;
        let spell = |rows: Range<usize>| {
            let mut cells = Cells::with_capacity(rows.len());
            self.for_each(rows, |variant| {
                variant.inspect(|variant| variant.write(&mut cells.data));
                cells.end_cell();
            })?;
            Ok(cells)
        };
        let parts: Result<Vec<_>> = parallel::map(parallel::spans(n, 0), 4 * n, spell).into_iter().collect();
        Ok(Cells::joined(&parts?.iter().collect::<Vec<_>>()))
    }
}

#[cold]
fn no_position(column: &Texts, cells: [&[u8]; 4]) -> Error {
    let [chromosome, position, reference, alternate] = cells.map(|cell| decode(&cell[..cell.len().min(40)]));
    Error::Input(format!(
        "The variant {chromosome} {position} {reference} {alternate} has '{position}' in {}, where a position is \
         needed. Correct that row, or write . if its position is missing.",
        column.name()
    ))
}

/// A column of text in the making, in Arrow's layout.
pub struct Cells {
    /// A 0, and then where each cell ends.
    pub ends: Vec<i64>,
    pub data: Vec<u8>,
}

impl Cells {
    pub(super) fn with_capacity(rows: usize) -> Self {
        let mut ends = memory::with_capacity(rows + 1);
        ends.push(0);
        Self { ends, data: Vec::new() }
    }

    #[inline(always)]
    pub(super) fn end_cell(&mut self) {
        self.ends.add(self.data.len() as i64);
    }

    #[inline(always)]
    pub(super) fn append(&mut self, bytes: &[u8]) {
        self.data.make_room(bytes.len());
        self.data.extend_from_slice(bytes);
    }

    pub(super) fn joined(parts: &[&Self]) -> Self {
        let mut whole = Self::with_capacity(parts.iter().map(|part| part.ends.len()).sum());
        whole.data.make_room(parts.iter().map(|part| part.data.len()).sum());
        for part in parts {
            let start = whole.data.len() as i64;
            whole.ends.add_all(part.ends[1..].iter().map(|end| start + end));
            whole.append(&part.data);
        }
        whole
    }
}
