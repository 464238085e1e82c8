//! The columns that name a table's variants.

use std::ops::Range;

use super::cells::is_missing;
use super::key::{Key, NO_KEY, Variant, parse_position};
use crate::column::{BLOCK, Text, Texts, WordBlock, blocks, decode};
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
                let (mut words, mut short) = (WordBlock::default(), vec![ShortCells::EMPTY; 4]);
                for rows in blocks(rows) {
                    short
                        .iter_mut()
                        .zip(columns)
                        .for_each(|(cells, column)| cells.read(column, rows.clone(), &mut words));
                    let mut spares: [Vec<u8>; 4] = Default::default();
                    for (at, row) in rows.enumerate() {
                        let cells = [short[0].get(at), short[1].get(at), short[2].get(at), short[3].get(at)];
                        match Variant::of_cells(cells) {
                            Some(variant) => visit(Some(variant)),
                            None => visit(variant_of_row(columns, row, &mut spares)?),
                        }
                    }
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

/// A block of one column, read at once. The cells are not trimmed, and one that is too long to be held is empty.
#[derive(Clone)]
struct ShortCells([([u8; 16], usize); BLOCK]);

impl ShortCells {
    const EMPTY: Self = Self([([0; 16], 0); BLOCK]);

    fn read(&mut self, column: &Texts, rows: Range<usize>, words: &mut WordBlock) {
        let held =
            |words: [u64; 2], len: usize| (bytemuck::cast(words.map(u64::to_le)), if len <= 16 { len } else { 0 });
        for stretch in column.stretches(rows.clone()) {
            let cells = &mut self.0[stretch.rows.start - rows.start..stretch.rows.end - rows.start];
            let Some(dictionary) = stretch.dictionary() else {
                column.words(stretch.rows, words);
                for (at, cell) in cells.iter_mut().enumerate() {
                    *cell = held([words.words[0][at], words.words[1][at]], words.lens[at] as usize);
                }
                continue;
            };
            let (entries, mut spare) = (&mut [0; BLOCK][..cells.len()], Vec::new());
            stretch.entries(entries);
            // A block has few chromosomes and alleles.
            let mut recent = [(dictionary.len() as u32, held([0; 2], 0)); 16];
            for (cell, &entry) in cells.iter_mut().zip(&*entries) {
                let known = &mut recent[entry as usize % 16];
                if known.0 != entry {
                    let is_there = (entry as usize) < dictionary.len();
                    let text = if is_there { dictionary.get(entry as usize, &mut spare) } else { Text::default() };
                    *known = (entry, held([text.word(0), text.word(1)], text.bytes().len()));
                }
                *cell = known.1;
            }
        }
    }

    #[inline(always)]
    fn get(&self, at: usize) -> &[u8] {
        &self.0[at].0[..self.0[at].1]
    }
}

/// For the rows that [`ShortCells`] cannot serve.
#[inline(never)]
fn variant_of_row<'a>(
    columns: &'a [Texts; 4],
    row: usize,
    spares: &'a mut [Vec<u8>; 4],
) -> Result<Option<Variant<'a>>> {
    let [a, b, c, d] = spares;
    let cell = |at: usize, spare| columns[at].get(row, spare).bytes();
    let cells = [cell(0, a), cell(1, b), cell(2, c), cell(3, d)];
    if parse_position(cells[1]).is_none() && !is_missing(cells[1]) {
        return Err(no_position(&columns[1], cells));
    }
    Ok(Variant::of_cells(cells))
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
