//! Lines into cells.

use fearless_simd::{Simd, prelude::*, u8x64};
use memchr::{memchr, memchr2, memchr3, memmem};

use super::numbers::{MISSING_MARKS, SPREADSHEET_ERRORS, is_among};
use crate::column::{Text, decode};
use crate::memory::{self, Grow};
use crate::simd::vectorized;

#[derive(Clone, Copy)]
pub struct Dialect {
    /// A space stands for any run of white space.
    pub separator: u8,
    pub quotes: bool,
}

/// Whether a line that begins with this cell is a comment. A spreadsheet's errors start with `#` too, but are data.
pub fn is_comment(cell: &[u8]) -> bool {
    cell.starts_with(b"#") && !is_among(cell, &MISSING_MARKS) && !is_among(cell, &SPREADSHEET_ERRORS)
}

#[derive(PartialEq)]
pub(super) enum Split {
    Row,
    End,
    /// The text ends inside a quoted cell.
    OpenQuote,
    /// A quote was left open, and another closed it some rows on.
    StrayQuote,
}

/// Takes rows from some whole lines.
pub(super) struct Splitter<'a> {
    dialect: Dialect,
    text: &'a [u8],
    /// Where the next row starts, in bytes and in lines.
    pub at: usize,
    pub line: usize,
    pub n_cells: usize,
    /// Where the cells lie: in `unquoted` if the row `has_quote`s that needed care, and else in `text`.
    cells: Vec<(usize, usize)>,
    unquoted: Vec<u8>,
    has_quote: bool,
    /// Whether the last row had whole cells in quotes, as the next is then likely to.
    encloses: bool,
}

impl<'a> Splitter<'a> {
    pub fn new(dialect: Dialect, text: &'a [u8]) -> Self {
        Self {
            dialect,
            text,
            at: 0,
            line: 0,
            n_cells: 0,
            cells: Vec::new(),
            unquoted: Vec::new(),
            has_quote: false,
            encloses: false,
        }
    }

    /// A cell of the last row, without surrounding white space.
    #[inline(always)]
    pub fn cell(&self, place: usize) -> &[u8] {
        let (start, end) = self.cells[place];
        let cell = if self.has_quote { &self.unquoted[start..end] } else { &self.text[start..end] };
        if cell.len() == 1 && cell[0].is_ascii_graphic() { cell } else { Text::new(cell).trimmed().bytes() }
    }

    pub fn all_cells(&self) -> impl Iterator<Item = &[u8]> {
        (0..self.cells.len()).map(|place| self.cell(place))
    }

    /// Moves to the next row. All its cells are counted, but only the first `kept` need be found.
    #[inline(always)]
    pub fn next<S: Simd>(&mut self, simd: S, kept: usize) -> Split {
        if self.at >= self.text.len() {
            return Split::End;
        }
        let mut end = self.at;
        if self.dialect.separator == b' ' {
            end = self.split_aligned();
        } else if !self.encloses {
            end = self.split_plain::<S, false>(simd, kept).0;
            self.encloses = self.text.get(end) == Some(&b'"');
        }
        if self.encloses {
            let n_marks;
            (end, n_marks) = self.split_plain::<S, true>(simd, usize::MAX);
            self.has_quote = 2 * self.strip_quotes() != n_marks;
            self.encloses = n_marks > 0;
        } else {
            self.has_quote = self.text.get(end) == Some(&b'"');
        }
        if self.has_quote {
            return self.split_quoted();
        }
        self.end_line(end);
        Split::Row
    }

    #[inline(always)]
    fn end_line(&mut self, end: usize) {
        self.at = self.text.len().min(end + 1 + usize::from(self.text[end..].starts_with(b"\r\n")));
        self.line += 1;
    }

    /// Takes off the quotes that enclose cells, and gives the number of those cells.
    #[inline(always)]
    fn strip_quotes(&mut self) -> usize {
        let mut n_enclosed = 0;
        for (start, end) in &mut self.cells {
            let is_enclosed = usize::from(matches!(self.text[*start..*end], [b'"', .., b'"']));
            (*start, *end, n_enclosed) = (*start + is_enclosed, *end - is_enclosed, n_enclosed + is_enclosed);
        }
        n_enclosed
    }

    /// Splits up to the end of the line or the first quote, and gives that place. With `PAST_QUOTES` it takes a quote
    /// for an ordinary character, and also gives the number of quotes and backslashes.
    #[inline(always)]
    fn split_plain<S: Simd, const PAST_QUOTES: bool>(&mut self, simd: S, kept: usize) -> (usize, usize) {
        let (mut at, mut start, mut n_cells, mut n_marks) = (self.at, self.at, 1, 0);
        let quote = if self.dialect.quotes && !PAST_QUOTES { b'"' } else { b'\n' };
        self.cells.clear();
        loop {
            let rest = &self.text[at..];
            let bytes: u8x64<S> = rest.first_chunk().copied().unwrap_or_else(|| padded(rest)).simd_into(simd);
            let stops = (bytes.simd_eq(u8x64::splat(simd, b'\n'))
                | bytes.simd_eq(u8x64::splat(simd, b'\r'))
                | bytes.simd_eq(u8x64::splat(simd, quote)))
            .to_bitmask();
            let within = stops.wrapping_sub(1) & !stops;
            let mut separators = bytes.simd_eq(u8x64::splat(simd, self.dialect.separator)).to_bitmask() & within;
            n_cells += separators.count_ones() as usize;
            if PAST_QUOTES {
                n_marks += ((bytes.simd_eq(b'"') | bytes.simd_eq(b'\\')).to_bitmask() & within).count_ones() as usize;
            }
            while separators != 0 && self.cells.len() < kept {
                let end = at + separators.trailing_zeros() as usize;
                self.cells.add((start, end));
                (start, separators) = (end + 1, separators & (separators - 1));
            }
            if stops != 0 {
                let end = at + stops.trailing_zeros() as usize;
                if self.cells.len() < kept {
                    self.cells.add((start, end));
                }
                self.n_cells = n_cells;
                return (end, n_marks);
            }
            at += 64;
        }
    }

    fn split_aligned(&mut self) -> usize {
        let rest = &self.text[self.at..];
        let end = self.at + memchr3(b'\n', b'\r', b'"', rest).unwrap_or(rest.len());
        let mut start = self.at;
        self.cells.clear();
        for word in self.text[self.at..end].split(u8::is_ascii_whitespace) {
            if !word.is_empty() {
                self.cells.add((start, start + word.len()));
            }
            start += word.len() + 1;
        }
        if self.cells.is_empty() {
            self.cells.add((end, end));
        }
        self.n_cells = self.cells.len();
        end
    }

    fn split_quoted(&mut self) -> Split {
        let rest = &self.text[self.at..];
        let line = &rest[..memchr2(b'\n', b'\r', rest).unwrap_or(rest.len())];
        // R escapes a quote with a backslash, which elsewhere is an ordinary last character of a cell.
        let is_escaped = memchr(b'\\', line).is_some()
            && memmem::find(line, br#"\""#).is_some()
            && self.unquote(line, true).is_some_and(|(_, tidy)| tidy);
        let first = line.split(|&byte| byte == self.dialect.separator).next().unwrap_or(line);
        if is_escaped || is_comment(first.trim_ascii()) {
            // A comment's quotes open nothing.
            if !is_escaped && self.unquote(line, false).is_none() {
                self.cells.add((0, self.unquoted.len()));
                self.n_cells = self.cells.len();
            }
            self.end_line(self.at + line.len());
            return Split::Row;
        }
        let Some((len, tidy)) = self.unquote(rest, false) else { return Split::OpenQuote };
        if len > line.len() {
            if !tidy || self.n_cells == 1 || self.swallows_rows() {
                return Split::StrayQuote;
            }
            let breaks = rest[..len].windows(2).filter(|two| two[0] == b'\n' || (two[0] == b'\r' && two[1] != b'\n'));
            self.line += breaks.count();
        }
        self.end_line(self.at + len);
        Split::Row
    }

    /// Copies out the cells of the first row of `text`. Gives its length, and whether quotes enclose whole cells.
    fn unquote(&mut self, text: &[u8], backslash: bool) -> Option<(usize, bool)> {
        let separator = self.dialect.separator;
        let is_gap = |byte: u8| byte == b' ' || (byte == b'\t' && separator != b'\t');
        let is_end = |byte: u8| byte == b'\n' || byte == b'\r';
        self.cells.clear();
        self.unquoted.clear();
        let (mut at, mut tidy) = (0, true);
        loop {
            at += text[at..].iter().take_while(|&&byte| is_gap(byte)).count();
            if separator == b' ' && text.get(at).is_none_or(|&byte| is_end(byte)) {
                break;
            }
            let (start, is_quoted) = (self.unquoted.len(), text.get(at) == Some(&b'"'));
            if is_quoted {
                loop {
                    let inside = &text[at + 1..at + 1 + memchr(b'"', &text[at + 1..])?];
                    self.unquoted.make_room(inside.len() + 1);
                    self.unquoted.extend_from_slice(inside);
                    at += inside.len() + 1;
                    if backslash && inside.ends_with(b"\\") {
                        self.unquoted.pop();
                    } else {
                        at += 1;
                        if text.get(at) != Some(&b'"') {
                            break;
                        }
                    }
                    self.unquoted.push(b'"');
                }
            }
            let ends_cell = |byte: u8| byte == separator || is_end(byte) || (separator == b' ' && byte == b'\t');
            let bare = &text[at..at + text[at..].iter().take_while(|&&byte| !ends_cell(byte)).count()];
            tidy &= if is_quoted { bare.trim_ascii().is_empty() } else { !(backslash && bare.contains(&b'"')) };
            self.unquoted.make_room(bare.len());
            self.unquoted.extend_from_slice(bare);
            self.cells.add((start, self.unquoted.len()));
            at += bare.len();
            if text.get(at).is_none_or(|&byte| is_end(byte)) {
                break;
            }
            at += 1;
        }
        self.n_cells = self.cells.len();
        Some((at, tidy))
    }

    /// Whether a line inside a cell has the separators of a whole row. In prose, a space follows each comma.
    #[cold]
    fn swallows_rows(&self) -> bool {
        let separator = self.dialect.separator;
        let mut inner = self.all_cells().flat_map(|cell| cell.split(|&byte| byte == b'\n' || byte == b'\r').skip(1));
        separator != b' '
            && inner.any(|line| {
                line.windows(2).filter(|two| two[0] == separator && two[1] != b' ').count() >= self.n_cells - 1
            })
    }
}

#[cold]
fn padded(end: &[u8]) -> [u8; 64] {
    std::array::from_fn(|at| end.get(at).copied().unwrap_or(b'\n'))
}

pub struct Row {
    /// Counting from 1.
    pub line: usize,
    pub offset: usize,
    pub cells: Vec<String>,
}

pub struct Rows {
    pub rows: Vec<Row>,
    /// The rows that are not comments, and their cells.
    pub n_content: usize,
    pub n_cells: usize,
    /// The line of a quote that ended the splitting.
    pub open_quote: Option<usize>,
}

/// Of a long run of comments only the last are kept, since a header may be among those.
const MOST_COMMENTS: usize = 256;

/// The first rows of some whole lines, without the blank ones. `enough` is asked with the counts of rows and cells.
pub fn split_rows(text: &[u8], dialect: Dialect, enough: impl Fn(usize, usize) -> bool) -> Rows {
    let mut splitter = Splitter::new(dialect, text);
    let mut found = Rows { rows: Vec::new(), n_content: 0, n_cells: 0, open_quote: None };
    let mut n_comments = 0;
    while !enough(found.n_content, found.n_cells) {
        let (line, offset) = (splitter.line + 1, splitter.at);
        match vectorized!(simd => splitter.next(simd, usize::MAX)) {
            Split::Row if splitter.all_cells().all(<[u8]>::is_empty) => continue,
            Split::Row => {}
            Split::End => break,
            Split::OpenQuote | Split::StrayQuote => return Rows { open_quote: Some(line), ..found },
        }
        if is_comment(splitter.cell(0)) {
            n_comments += 1;
            if n_comments == 2 * MOST_COMMENTS {
                let end = found.rows.len();
                found.rows.drain(end + 1 - n_comments..end + 1 - MOST_COMMENTS);
                n_comments = MOST_COMMENTS;
            }
        } else {
            (found.n_content, found.n_cells, n_comments) = (found.n_content + 1, found.n_cells + splitter.n_cells, 0);
        }
        found.rows.add(Row { line, offset, cells: memory::collected(splitter.all_cells().map(decode)) });
    }
    found
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    proptest! {
        #![proptest_config(seeded(3000))]

        #[test]
        fn simply_quoted_rows_split_as_any_others(text in r#"((("[a #]{0,40}"|[a1 #]{0,3}|["a,\\ ]{1,3}),){0,3}("a?")?\r?\n){1,4}"#) {
            let dialect = Dialect { separator: b',', quotes: true };
            let (mut quick, mut careful) = (Splitter::new(dialect, text.as_bytes()), Splitter::new(dialect, text.as_bytes()));
            careful.has_quote = true;
            while careful.at < text.len() {
                let split = careful.split_quoted();
                prop_assert!(vectorized!(simd => quick.next(simd, usize::MAX)) == split);
                if split != Split::Row {
                    break;
                }
                prop_assert!(quick.all_cells().eq(careful.all_cells()));
                prop_assert_eq!((quick.at, quick.line, quick.n_cells), (careful.at, careful.line, careful.n_cells));
            }
        }
    }
}
