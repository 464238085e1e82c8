//! Blocks of lines into columns, on every core.

use super::rows::{Fault, FaultKind, Part, Plan, Rule};
use crate::memory::{self, Grow};
use crate::parallel;
use crate::simd::vectorized;

const SPAN_BYTES: usize = 1 << 17;

pub enum Cells {
    Numbers(Vec<f64>),
    /// In Arrow's layout.
    Texts {
        offsets: Vec<i32>,
        data: Vec<u8>,
    },
}

pub struct Parser {
    plan: Plan,
    /// The line that comes next.
    line: usize,
    /// The start of a row whose quoted cell runs on into the next block.
    unfinished: Vec<u8>,
    columns: Vec<Cells>,
    n_totals: usize,
    last_total: Option<usize>,
    /// The rows that wait to be taken.
    pub n_rows: usize,
    pub n_headers: usize,
}

fn no_cells(plan: &Plan) -> Vec<Cells> {
    memory::collected(plan.columns.iter().map(|column| match column.rule {
        Rule::Number(_) => Cells::Numbers(Vec::new()),
        Rule::Text { .. } => Cells::Texts { offsets: vec![0], data: Vec::new() },
    }))
}

impl Parser {
    pub fn new(plan: Plan, line: usize) -> Self {
        let columns = no_cells(&plan);
        Self { plan, line, unfinished: Vec::new(), columns, n_totals: 0, last_total: None, n_rows: 0, n_headers: 0 }
    }

    /// Parses the next whole lines. A quote that is still open after `longest` bytes is taken for a mistake.
    pub fn feed(&mut self, lines: &[u8], longest: usize) -> Result<(), Fault> {
        let mut joined = std::mem::take(&mut self.unfinished);
        if !joined.is_empty() {
            joined.add_all(lines.iter().copied());
        }
        let text = if joined.is_empty() { lines } else { &joined };
        let mut start = 0;
        let spans = std::iter::from_fn(|| {
            let end = text.get(start + SPAN_BYTES..).and_then(|rest| memchr::memchr(b'\n', rest));
            let span = start..end.map_or(text.len(), |end| start + SPAN_BYTES + end + 1);
            start = span.end;
            (!span.is_empty()).then_some(span)
        });
        let parse = |text: &[u8]| vectorized!(simd => self.plan.parse(simd, text));
        let mut parts = Vec::new();
        for (span, mut part) in parallel::map(spans, text.len() / 4, |span| (span.clone(), parse(&text[span]))) {
            // Each span was parsed as if it began with a row, which the next does not if this one ends in a quote.
            let is_cut = part.as_ref().is_ok_and(|part| part.unfinished.is_some());
            if is_cut && span.end < text.len() {
                part = parse(&text[span.start..]);
            }
            let part = part.map_err(|fault| Fault { line: self.line + fault.line, ..fault })?;
            if part.n_rows > 0 {
                self.last_total = part.last_total.map(|line| self.line + line);
            }
            self.line += part.n_lines;
            self.n_rows += part.n_rows;
            self.n_headers += part.n_headers;
            self.n_totals += part.n_totals;
            if let Some(at) = part.unfinished {
                self.unfinished = memory::copied(&text[span.start + at..]);
            }
            parts.push(part);
            if is_cut {
                break;
            }
        }
        self.append(&parts, text.len() / 4);
        if self.unfinished.len() > longest { Err(Fault::new(FaultKind::OpenQuote, self.line)) } else { Ok(()) }
    }

    fn append(&mut self, parts: &[Part], work: usize) {
        let (mut n_numbers, mut n_texts) = (0, 0);
        let mut columns = memory::collected(self.columns.iter_mut().map(|cells| {
            let count = if matches!(cells, Cells::Numbers(_)) { &mut n_numbers } else { &mut n_texts };
            *count += 1;
            (*count - 1, cells)
        }));
        let together = columns.len().div_ceil(64).max(1);
        parallel::map(columns.chunks_mut(together), work, |columns| {
            for (index, cells) in columns {
                for part in parts.iter().filter(|part| part.n_rows > 0) {
                    match cells {
                        Cells::Numbers(values) => {
                            values.add_all(part.numbers.chunks_exact(n_numbers).map(|row| row[*index]));
                        }
                        Cells::Texts { offsets, data } => {
                            let (texts, before) = (&part.texts[*index], data.len() as i32);
                            offsets.add_all(texts.ends.iter().map(|&end| before + end as i32));
                            data.make_room(texts.data.len());
                            data.extend_from_slice(&texts.data);
                        }
                    }
                }
            }
        });
    }

    /// The size of the columns that wait to be taken. They must be taken well before 2 GiB.
    pub fn n_bytes(&self) -> usize {
        let size = |cells: &Cells| match cells {
            Cells::Numbers(values) => 8 * values.len(),
            Cells::Texts { offsets, data } => 4 * offsets.len() + data.len(),
        };
        self.columns.iter().map(size).sum()
    }

    pub fn take(&mut self) -> Vec<Cells> {
        self.n_rows = 0;
        std::mem::replace(&mut self.columns, no_cells(&self.plan))
    }

    /// What is wrong if the text ends here.
    pub fn finish(&self) -> Result<(), Fault> {
        match self.last_total {
            _ if !self.unfinished.is_empty() => Err(Fault::new(FaultKind::OpenQuote, self.line)),
            Some(line) if self.n_totals == 1 => Err(Fault::new(FaultKind::Totals, line)),
            _ => Ok(()),
        }
    }
}
