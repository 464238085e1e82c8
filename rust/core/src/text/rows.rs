//! The rows of a table's body: which are data, and what their cells hold.

use fearless_simd::Simd;

use super::numbers::{MISSING_MARKS, NumberFormat, Refusal, decimal_marks, is_among, whole_number};
use super::split::{Dialect, Split, Splitter, is_comment};
use crate::column::decode;
use crate::memory::{self, Grow};

#[derive(Clone, Copy)]
pub enum Rule {
    Text { whole_numbers: bool },
    Number(NumberFormat),
}

#[derive(Clone)]
pub struct Column {
    pub place: usize,
    pub rule: Rule,
    /// Cells that are missing values: in a column of numbers, besides the usual marks.
    pub missing: Vec<String>,
}

pub struct Plan {
    pub dialect: Dialect,
    pub width: usize,
    /// The header's cells, so that a repeat of it is skipped.
    pub header: Vec<String>,
    /// The places of all columns of numbers, which tell a row from a comment.
    pub numeric: Vec<usize>,
    pub columns: Vec<Column>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum FaultKind {
    CellCount,
    OpenQuote,
    /// A whole row of data that starts like a comment.
    MarkedRow,
    Totals,
    NotUtf8,
    NotANumber,
    OutOfRange,
    LargeInteger,
}

#[derive(Clone)]
pub struct Fault {
    pub kind: FaultKind,
    pub line: usize,
    pub n_cells: usize,
    /// For a fault of one cell, its column among those that are read, and its text. Else the row's first cell.
    pub column: usize,
    pub cell: String,
}

impl Fault {
    pub(super) fn new(kind: FaultKind, line: usize) -> Self {
        Self { kind, line, n_cells: 0, column: 0, cell: String::new() }
    }
}

#[derive(Clone, Default)]
pub(super) struct TextPart {
    pub data: Vec<u8>,
    pub ends: Vec<u32>,
}

/// What some lines held. Lines are counted from their start.
#[derive(Default)]
pub(super) struct Part {
    /// Row after row, so that a wide table needs no vector for each column.
    pub numbers: Vec<f64>,
    pub texts: Vec<TextPart>,
    pub n_rows: usize,
    pub n_lines: usize,
    pub n_headers: usize,
    pub n_totals: usize,
    /// The line of the last row, if it is labelled as a total.
    pub last_total: Option<usize>,
    /// Where a row starts whose quote is still open at the end.
    pub unfinished: Option<usize>,
}

impl Plan {
    #[inline(always)]
    pub(super) fn parse<S: Simd>(&self, simd: S, text: &[u8]) -> Result<Part, Fault> {
        let n_texts = self.columns.iter().filter(|column| matches!(column.rule, Rule::Text { .. })).count();
        let mut part = Part { texts: memory::filled(TextPart::default(), n_texts), ..Part::default() };
        let kept = self.columns.iter().map(|column| column.place + 1).max().unwrap_or(1);
        let heading = self.header.first().map_or(&b""[..], String::as_bytes);
        let (mut row, mut spare) = (Splitter::new(self.dialect, text), Vec::new());
        loop {
            let (start, line) = (row.at, row.line);
            match row.next(simd, kept) {
                Split::Row => {}
                Split::End => return Ok(Part { n_lines: line, ..part }),
                Split::OpenQuote => return Ok(Part { n_lines: line, unfinished: Some(start), ..part }),
                Split::StrayQuote => return Err(Fault::new(FaultKind::OpenQuote, line)),
            }
            let first = row.cell(0);
            if row.n_cells != self.width || matches!(first, [] | [b'#' | 0xef, ..]) || first == heading {
                (row.at, row.line) = (start, line);
                row.next(simd, usize::MAX);
                let is_data = self.is_data(&row, &mut part);
                if !is_data.map_err(|kind| Fault {
                    n_cells: row.n_cells,
                    cell: decode(row.cell(0)),
                    ..Fault::new(kind, line)
                })? {
                    continue;
                }
            }
            part.last_total = is_total(row.cell(0)).then_some(line);
            part.n_totals += usize::from(part.last_total.is_some());
            part.n_rows += 1;
            let mut n_texts = 0;
            for (index, column) in self.columns.iter().enumerate() {
                let cell = row.cell(column.place);
                let is_missing = is_among(cell, &column.missing);
                let fault = |kind| Fault { column: index, cell: decode(cell), ..Fault::new(kind, line) };
                match column.rule {
                    Rule::Number(_) if is_missing => part.numbers.add(f64::NAN),
                    Rule::Number(format) => match format.parse(cell, &mut spare) {
                        Ok(value) => part.numbers.add(value),
                        Err(Refusal::NotANumber) => return Err(fault(FaultKind::NotANumber)),
                        Err(Refusal::OutOfRange) => return Err(fault(FaultKind::OutOfRange)),
                        Err(Refusal::LargeInteger) => return Err(fault(FaultKind::LargeInteger)),
                    },
                    Rule::Text { .. } if !is_utf8(cell) => return Err(fault(FaultKind::NotUtf8)),
                    Rule::Text { whole_numbers } => {
                        let texts = &mut part.texts[n_texts];
                        n_texts += 1;
                        match whole_numbers.then(|| whole_number(cell, &mut spare)).flatten() {
                            Some(number) => texts.add(itoa::Buffer::new().format(number).as_bytes()),
                            None => texts.add(if is_missing { b"" } else { without_quotes(cell) }),
                        }
                    }
                }
            }
        }
    }

    /// For a row that may be blank, a comment, a repeat of the header, or of the wrong width.
    #[inline(never)]
    fn is_data(&self, row: &Splitter, part: &mut Part) -> Result<bool, FaultKind> {
        if row.all_cells().all(<[u8]>::is_empty) {
            return Ok(false);
        }
        // Files that were joined end to end may each bring a byte-order mark.
        let first = row.cell(0).strip_prefix("\u{feff}".as_bytes()).unwrap_or(row.cell(0));
        if std::iter::once(first).chain(row.all_cells().skip(1)).eq(self.header.iter().map(String::as_bytes)) {
            part.n_headers += 1;
            return Ok(false);
        }
        if is_comment(first) {
            let is_marked = row.n_cells == self.width && first.get(1).is_some_and(|&byte| byte != b' ') && {
                let cells = self.numeric.iter().map(|&place| row.cell(place));
                let mut cells =
                    cells.filter(|cell| !cell.starts_with(b"#") && !is_among(cell, &MISSING_MARKS)).peekable();
                cells.peek().is_some() && cells.all(|cell| !decimal_marks(cell).is_empty())
            };
            return if is_marked { Err(FaultKind::MarkedRow) } else { Ok(false) };
        }
        let fits = row.n_cells >= self.width && row.all_cells().skip(self.width).all(<[u8]>::is_empty);
        if fits { Ok(true) } else { Err(FaultKind::CellCount) }
    }
}

impl TextPart {
    #[inline(always)]
    fn add(&mut self, cell: &[u8]) {
        self.data.make_room(cell.len());
        self.data.extend_from_slice(cell);
        self.ends.add(self.data.len() as u32);
    }
}

#[inline(always)]
#[expect(clippy::disallowed_methods, reason = "the text is only checked, and its buffer is the reader's own")]
fn is_utf8(cell: &[u8]) -> bool {
    cell.is_ascii() || str::from_utf8(cell).is_ok()
}

/// `'TP53'`, a twice quoted `"TP53"`, and the `="MARCH1"` that keeps a spreadsheet from making a date.
#[inline(always)]
fn without_quotes(cell: &[u8]) -> &[u8] {
    match cell {
        [b'\'', inner @ .., b'\''] | [b'"', inner @ .., b'"'] | [b'=', b'"', inner @ .., b'"'] => inner,
        _ => cell,
    }
}

#[inline(always)]
fn is_total(cell: &[u8]) -> bool {
    matches!(cell, [b'T' | b't', b'o' | b'O', ..] | [b'G' | b'g', b'r' | b'R', ..])
        && ["total", "totals", "total:", "grand total"].iter().any(|word| cell.eq_ignore_ascii_case(word.as_bytes()))
}
