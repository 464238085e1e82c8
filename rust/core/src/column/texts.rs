//! A column of ids or labels in any of Arrow's and `NumPy`'s layouts, read without copying.

use std::io::Write;
use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;

use super::chunked::Chunked;
use super::{BLOCK, NumberType, Numbers, Text, Validity, Values, blocks};
use crate::memory::{self, Grow};
use crate::simd::prefetch;
use crate::{Result, parallel};

#[derive(Clone)]
pub enum TextLayout {
    /// Arrow's string types: row `i` lies between offsets `i` and `i + 1`.
    Offsets {
        offsets: Values,
        data: Bytes,
    },
    /// Arrow's string views: 16 bytes a row that hold a short text or point into `buffers`.
    Views {
        views: Bytes,
        buffers: Vec<Bytes>,
    },
    /// `NumPy`'s zero-padded types: `width` bytes of UTF-8 (`cells` is `U8`) or UTF-32 (`U32`) a row.
    Fixed {
        cells: Values,
        width: usize,
    },
    Dictionary {
        codes: Values,
        entries: Texts,
    },
    /// Numbers, read as their digits.
    Digits(Numbers),
}

#[derive(Clone)]
pub struct TextChunk {
    pub layout: TextLayout,
    pub validity: Option<Validity>,
    pub len: usize,
}

impl TextChunk {
    /// `spare` holds the text of layouts that do not store UTF-8.
    #[inline(always)]
    fn get<'a>(&'a self, row: usize, spare: &'a mut Vec<u8>) -> Text<'a> {
        match &self.layout {
            _ if self.validity.as_ref().is_some_and(|validity| !validity.holds(row)) => Text::default(),
            TextLayout::Offsets { offsets, data } => between(data, offsets.get(row), offsets.get(row + 1)),
            TextLayout::Views { views, buffers } => viewed(views, buffers, row),
            TextLayout::Fixed { cells, width } => fixed(cells, *width, row, spare),
            TextLayout::Dictionary { codes, entries } => entry(entries, codes.get(row), spare),
            TextLayout::Digits(numbers) => digits(numbers, row, spare),
        }
    }

    /// Visits at most a block of rows. The two common layouts get loops of their own.
    #[inline(always)]
    pub(super) fn visit(&self, rows: Range<usize>, spare: &mut Vec<u8>, mut visit: impl FnMut(Text)) {
        let present = &mut [true; BLOCK][..rows.len()];
        if let Some(validity) = &self.validity {
            validity.apply(rows.start, present, false);
        }
        match &self.layout {
            TextLayout::Offsets { offsets, data } => {
                let ends = &mut [0i64; BLOCK][..rows.len()];
                offsets.read(rows.start + 1, ends);
                let (mut start, data) = (offsets.get(rows.start), &data[..]);
                for (&end, &present) in ends.iter().zip(&*present) {
                    prefetch(data.as_ptr().wrapping_add(start as usize + 2048));
                    visit(between(data, start, if present { end } else { start }));
                    start = end;
                }
            }
            TextLayout::Views { views, buffers } => {
                for (row, &present) in rows.zip(&*present) {
                    prefetch(views.as_ptr().wrapping_add(row * 16 + 2048));
                    visit(if present { viewed(views, buffers, row) } else { Text::default() });
                }
            }
            _ => rows.for_each(|row| visit(self.get(row, spare))),
        }
    }
}

#[inline(always)]
fn between(data: &[u8], start: i64, end: i64) -> Text<'_> {
    Text::within(data, start as usize, end.wrapping_sub(start) as usize)
}

#[inline(always)]
fn viewed<'a>(views: &'a [u8], buffers: &'a [Bytes], row: usize) -> Text<'a> {
    let view = u128::from_le_bytes(views.as_chunks::<16>().0[row]);
    let (len, buffer, start) = (view as u32 as usize, (view >> 64) as u32 as usize, (view >> 96) as usize);
    if len <= 12 {
        return Text::within(views, row * 16 + 4, len);
    }
    buffers.get(buffer).map_or_else(Text::default, |data| Text::within(data, start, len))
}

/// Ends `spare` with padding, so that its words can be loaded whole.
fn padded(spare: &mut Vec<u8>) -> Text<'_> {
    let len = spare.len();
    spare.extend_from_slice(&[0; 16]);
    Text::within(spare, 0, len)
}

fn fixed<'a>(cells: &'a Values, width: usize, row: usize, spare: &'a mut Vec<u8>) -> Text<'a> {
    let cell = Text::within(&cells.data, cells.offset(row), width);
    if cells.number_type == NumberType::U8 {
        return cell.truncated(cell.bytes().iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1));
    }
    let units = cell.bytes().as_chunks::<4>().0;
    let units = &units[..units.iter().rposition(|&unit| unit != [0; 4]).map_or(0, |last| last + 1)];
    let points = units.iter().map(|&unit| u32::from_ne_bytes(unit));
    let points = points.map(|point| if cells.swapped { point.swap_bytes() } else { point });
    spare.clear();
    if points.clone().fold(0, |all, point| all | point) < 0x80 {
        spare.extend(points.map(|point| point as u8));
    } else {
        let text: String = points.map(|point| char::from_u32(point).unwrap_or(char::REPLACEMENT_CHARACTER)).collect();
        spare.extend_from_slice(text.as_bytes());
    }
    padded(spare)
}

fn entry<'a>(entries: &'a Texts, key: i64, spare: &'a mut Vec<u8>) -> Text<'a> {
    // The key of an unsigned 64-bit code has its top bit set.
    let code = (key & i64::MAX) as usize;
    if code < entries.len() { entries.get(code, spare) } else { Text::default() }
}

fn digits<'a>(numbers: &Numbers, row: usize, spare: &'a mut Vec<u8>) -> Text<'a> {
    let Some(key) = numbers.key(row) else { return Text::default() };
    let (number_type, mut buffer) = (numbers.number_type().widened(), itoa::Buffer::new());
    let bits = number_type.bits_of_key(key);
    spare.clear();
    match number_type {
        // Display writes a whole float without ".0", which suits ids that pandas turned into floats.
        NumberType::F64 => drop(write!(spare, "{}", f64::from_bits(bits as u64))),
        NumberType::U64 => spare.extend_from_slice(buffer.format(bits as u64).as_bytes()),
        _ => spare.extend_from_slice(buffer.format(bits).as_bytes()),
    }
    padded(spare)
}

/// Texts are trimmed as they are read, and a missing one reads as empty.
#[derive(Clone)]
pub struct Texts {
    name: Arc<str>,
    pub(super) chunks: Chunked<TextChunk>,
}

impl Texts {
    pub fn new(name: &str, chunks: Vec<TextChunk>) -> Result<Self> {
        Ok(Self { name: name.into(), chunks: Chunked::new(name, chunks, |chunk| chunk.len)? })
    }

    /// A column that owns `data`, in which each row ends at its entry of `ends`. `ends` begins with a 0.
    pub fn owned(name: &str, ends: Vec<i64>, mut data: Vec<u8>) -> Self {
        let len = ends.len() - 1;
        data.add_all([0; 16]);
        let offsets = Values::packed(Bytes::from_owner(crate::Scratch::from(ends)), NumberType::I64, 0);
        let chunk = TextChunk { layout: TextLayout::Offsets { offsets, data: data.into() }, validity: None, len };
        Self { name: name.into(), chunks: Chunked::single(chunk, len) }
    }

    /// The rows of one or more columns, one after another, without a copy.
    pub fn joined(parts: &[&Self]) -> Result<Self> {
        Self::new(parts[0].name(), memory::collected(parts.iter().flat_map(|part| part.chunks.chunks.iter().cloned())))
    }

    /// A column whose rows are places in `entries`. A code that is missing or out of range has no text.
    pub fn coded(codes: &Numbers, entries: &Self) -> Result<Self> {
        let chunk = |codes: &super::NumberChunk| TextChunk {
            layout: TextLayout::Dictionary { codes: codes.values.clone(), entries: entries.clone() },
            validity: codes.validity.clone(),
            len: codes.len,
        };
        Self::new(codes.name(), memory::collected(codes.chunks().iter().map(chunk)))
    }

    /// The numbers whose digits these are, if they all have one type.
    pub fn as_numbers(&self) -> Option<Numbers> {
        let numbers = |chunk: &TextChunk| match &chunk.layout {
            TextLayout::Digits(numbers) => Some(numbers.clone()),
            _ => None,
        };
        let parts: Vec<_> = self.chunks.chunks.iter().map(numbers).collect::<Option<_>>()?;
        let number_type = parts.first()?.number_type();
        Numbers::joined(&parts).ok().filter(|_| parts.iter().all(|part| part.number_type() == number_type))
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn len(&self) -> usize {
        self.chunks.len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline]
    pub fn get<'a>(&'a self, row: usize, spare: &'a mut Vec<u8>) -> Text<'a> {
        let (chunk, row) = self.chunks.locate(row);
        chunk.get(row, spare).trimmed()
    }

    /// For a loop that is at `rows[at]` and will [`get`](Self::get) the rows that follow.
    #[inline(always)]
    pub fn prefetch_ahead(&self, rows: &[u32], at: usize) {
        if let Some(&[near, .., far]) = rows.get(at + 16..at + 40) {
            self.prefetch(far as usize, false);
            self.prefetch(near as usize, true);
        }
    }

    /// Asks for what [`get`](Self::get) will read: first a row's offset or view, and once that has come, its `bytes`.
    #[inline(always)]
    fn prefetch(&self, row: usize, bytes: bool) {
        let (chunk, row) = self.chunks.locate(row);
        match (&chunk.layout, bytes) {
            (TextLayout::Offsets { offsets, data }, true) => {
                prefetch(data.as_ptr().wrapping_add(offsets.get::<i64>(row) as usize));
            }
            (TextLayout::Views { views, buffers }, true) => prefetch(viewed(views, buffers, row).rest.as_ptr()),
            // The words of a short text reach into the next view.
            (TextLayout::Views { views, .. }, false) => {
                [0, 19].into_iter().for_each(|at| prefetch(views.as_ptr().wrapping_add(16 * row + at)));
            }
            (
                TextLayout::Offsets { offsets: at, .. }
                | TextLayout::Fixed { cells: at, .. }
                | TextLayout::Dictionary { codes: at, .. },
                _,
            ) => at.prefetch(row),
            (TextLayout::Digits(_), _) => {}
        }
    }

    pub fn string(&self, row: usize) -> String {
        super::decode(self.get(row, &mut Vec::new()).bytes())
    }

    /// Calls `visit` with each row's text, in order.
    #[inline(always)]
    pub fn for_each(&self, rows: Range<usize>, mut visit: impl FnMut(Text)) {
        let mut spare = Vec::new();
        for (chunk, first, place) in self.chunks.pieces(rows) {
            for block in blocks(first..first + place.len()) {
                chunk.visit(
                    block,
                    &mut spare,
                    #[inline(always)]
                    |text| visit(text.trimmed()),
                );
            }
        }
    }

    /// Whether each row is `wanted`, ignoring ASCII case, as one bit a row.
    pub fn equals(&self, wanted: &str) -> Result<Numbers> {
        const SPAN: usize = 64 * BLOCK;
        let mut bits = crate::Scratch::<u8>::zeroed(self.len().div_ceil(8))?;
        let spans = parallel::cut(0..self.len(), SPAN).zip(bits.chunks_mut(SPAN / 8));
        parallel::map(spans, self.len(), |(rows, bits)| {
            let mut row = 0;
            self.for_each(rows, |text| {
                bits[row / 8] |= u8::from(text.bytes().eq_ignore_ascii_case(wanted.as_bytes())) << (row % 8);
                row += 1;
            });
        });
        let values = Values::packed(Bytes::from_owner(bits), NumberType::Bit, 0);
        Numbers::new(&self.name, vec![super::NumberChunk { values, validity: None, len: self.len() }])
    }

    #[must_use]
    pub fn take(&self, rows: &[u32]) -> Self {
        const SHARE: usize = 1 << 19;
        if rows.len() > SHARE {
            let parts = parallel::map(rows.chunks(SHARE), rows.len(), |rows| self.take(rows).chunks.chunks[0].clone());
            return Self { name: self.name.clone(), chunks: Chunked::of_parts(parts, |chunk| chunk.len) };
        }
        let (mut ends, mut spare) = (memory::with_capacity(rows.len() + 1), Vec::new());
        let mut data = memory::with_capacity(12 * rows.len() + 16);
        ends.push(0);
        for (at, &row) in rows.iter().enumerate() {
            self.prefetch_ahead(rows, at);
            self.get(row as usize, &mut spare).append_to(&mut data);
            ends.push(data.len() as i64);
        }
        Self::owned(&self.name, ends, data)
    }
}
