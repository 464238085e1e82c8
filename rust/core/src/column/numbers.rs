//! A numeric column, read as floats, as labels or as order-preserving keys.

use std::ops::Range;
use std::sync::Arc;

use bytemuck::Pod;
use bytes::Bytes;

use super::chunked::Chunked;
use super::values::{Decoded, Element, NAN_KEY};
use super::{BLOCK, KeyBlock, NumberType, Validity, Values, blocks, label};
use crate::memory::{self, Grow};
use crate::simd::{prefetch, vectorized};
use crate::{Error, Result, Scratch};

#[derive(Clone)]
pub struct NumberChunk {
    pub values: Values,
    pub validity: Option<Validity>,
    pub len: usize,
}

#[derive(Clone)]
pub struct Numbers {
    name: Arc<str>,
    number_type: NumberType,
    chunks: Chunked<NumberChunk>,
    nullable: bool,
    /// All ones when lower scores are better. Keys are combined by XOR with it, so that a greater key is always better.
    flip: i64,
    /// Whether values are read without their signs.
    absolute: bool,
    /// Labels, and the range of codes whose rows are kept when keys are read.
    filter: Option<Arc<(Numbers, Range<u8>)>>,
}

impl Numbers {
    /// A column of chunks that all have the same type.
    pub fn new(name: &str, chunks: Vec<NumberChunk>) -> Result<Self> {
        let number_type = chunks.first().map_or(NumberType::F64, |chunk| chunk.values.number_type);
        let nullable = chunks.iter().any(|chunk| chunk.validity.is_some());
        let chunks = Chunked::new(name, chunks, |chunk| chunk.len)?;
        Ok(Self { name: name.into(), number_type, chunks, nullable, flip: 0, absolute: false, filter: None })
    }

    /// A column that owns its values. `present` has a byte a row.
    pub fn owned<T: Pod + Send>(
        name: &str,
        number_type: NumberType,
        values: Scratch<T>,
        present: Option<Scratch<u8>>,
    ) -> Self {
        let (len, nullable) = (values.len(), present.is_some());
        let flags = present.map(|flags| Values::packed(Bytes::from_owner(flags), NumberType::Bool, 0));
        let validity = flags.map(|flags| Validity { flags, present: true });
        let chunk = NumberChunk { values: Values::packed(Bytes::from_owner(values), number_type, 0), validity, len };
        Self {
            name: name.into(),
            number_type,
            chunks: Chunked::single(chunk, len),
            nullable,
            flip: 0,
            absolute: false,
            filter: None,
        }
    }

    /// A column like this one that holds the values of these keys. `present` has a byte a row.
    #[must_use]
    pub fn with_keys(&self, mut keys: Scratch<i64>, present: Option<Scratch<u8>>) -> Self {
        let number_type = self.number_type.widened();
        let (flip, all) = (self.flip, &mut *keys);
        vectorized!([number_type, flip] all.iter_mut().for_each(|key| *key = number_type.bits_of_key(*key ^ flip)));
        Self { flip: self.flip, ..Self::owned(&self.name, number_type, keys, present) }
    }

    /// A column with this one's name and direction that holds these values.
    #[must_use]
    pub fn with_floats(&self, values: Scratch<f64>) -> Self {
        Self { flip: self.flip, ..Self::owned(&self.name, NumberType::F64, values, None) }
    }

    #[must_use]
    pub fn oriented(&self, higher_is_better: bool) -> Self {
        Self { flip: if higher_is_better { 0 } else { -1 }, ..self.clone() }
    }

    /// The same column, whose keys and floats are those of the sizes of its values.
    #[must_use]
    pub fn absolute(&self) -> Self {
        Self { absolute: self.number_type != NumberType::U64, ..self.clone() }
    }

    /// The same column, with keys only for the rows whose label code lies in `codes`.
    #[must_use]
    pub fn only(&self, labels: &Self, codes: Range<u8>) -> Self {
        Self { filter: Some(Arc::new((labels.clone(), codes))), ..self.clone() }
    }

    /// These columns one after another, without a copy. Their keys must compare, and the first gives the direction.
    pub fn joined(parts: &[Self]) -> Result<Self> {
        let chunks = memory::collected(parts.iter().flat_map(|part| part.chunks.chunks.iter().cloned()));
        let whole = Self::new(parts[0].name(), chunks)?;
        Ok(Self {
            number_type: whole.number_type.widened(),
            flip: parts[0].flip,
            absolute: parts.iter().any(|part| part.absolute),
            ..whole
        })
    }

    /// Some consecutive rows, without a copy.
    #[must_use]
    pub fn slice(&self, rows: Range<usize>) -> Self {
        let piece = |(chunk, first, place): (&NumberChunk, usize, Range<usize>)| NumberChunk {
            values: chunk.values.starting_at(first),
            validity: (chunk.validity.as_ref()).map(|all| Validity { flags: all.flags.starting_at(first), ..*all }),
            len: place.len(),
        };
        let chunks =
            Chunked::of_parts(memory::collected(self.chunks.pieces(rows.clone()).map(piece)), |chunk| chunk.len);
        let filter = self.filter.as_deref().map(|(labels, kept)| Arc::new((labels.slice(rows), kept.clone())));
        Self { chunks, filter, name: self.name.clone(), ..*self }
    }

    pub fn higher_is_better(&self) -> bool {
        self.flip == 0
    }

    pub fn chunks(&self) -> &[NumberChunk] {
        &self.chunks.chunks
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn number_type(&self) -> NumberType {
        self.number_type
    }

    pub fn len(&self) -> usize {
        self.chunks.len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The length of this column, which `other` must share.
    pub fn len_with(&self, other: &Self) -> Result<usize> {
        self.check_len(other.name(), other.len())
    }

    pub fn check_len(&self, second: &str, second_len: usize) -> Result<usize> {
        if self.len() == second_len {
            return Ok(second_len);
        }
        Err(Error::UnequalLengths {
            first: self.name().into(),
            first_len: self.len(),
            second: second.into(),
            second_len,
        })
    }

    /// The error for a value at `row` that breaks `rule`.
    pub fn bad_value(&self, row: usize, rule: &'static str, remedy: &'static str) -> Error {
        let value = match self.float(row) {
            value if value.is_nan() => "missing".into(),
            value if self.number_type.is_float() => format!("{value:?}"),
            value => value.to_string(),
        };
        Error::BadValue { name: self.name().into(), rule, row, value, remedy }
    }

    #[inline]
    fn read<T: Decoded>(&self, first: usize, out: &mut [T], missing: T) {
        for (chunk, row, place) in self.chunks.pieces(first..first + out.len()) {
            chunk.values.read(row, &mut out[place.clone()]);
            if let Some(validity) = &chunk.validity {
                validity.apply(row, &mut out[place], missing);
            }
        }
    }

    /// The values of at most a block of rows, with NaN where they are missing.
    pub fn floats<'a>(&self, rows: Range<usize>, buffer: &'a mut [f64]) -> &'a mut [f64] {
        let out = &mut buffer[..rows.len()];
        self.read(rows.start, out, f64::NAN);
        if self.absolute {
            vectorized!(out.iter_mut().for_each(|value| *value = value.abs()));
        }
        out
    }

    /// The bytes of these rows, if they are stored as consecutive values of an 8-byte type, without nulls.
    #[inline]
    pub fn stored(&self, rows: Range<usize>, number_type: NumberType) -> Option<&[[u8; 8]]> {
        let (NumberChunk { values, validity, len }, row) = self.chunks.locate(rows.start);
        let plain = values.number_type == number_type
            && values.stride == 8
            && !values.swapped
            && validity.is_none()
            && !self.absolute;
        (plain && row + rows.len() <= *len).then(|| &values.data[values.offset(row)..].as_chunks().0[..rows.len()])
    }

    /// Where a row is stored and the bytes from it to the next, for a kernel that prefetches as it works.
    #[inline]
    pub(crate) fn address(&self, row: usize) -> (*const u8, isize) {
        let (NumberChunk { values, .. }, row) = self.chunks.locate(row);
        let stride = if values.number_type == NumberType::Bit { 0 } else { values.stride };
        (values.data.as_ptr().wrapping_add(if stride == 0 { 0 } else { values.offset(row) }), stride)
    }

    /// The signs of at most a block of rows, with [`NO_SIGN`](super::NO_SIGN) where they are missing.
    pub fn signs<'a>(&self, rows: Range<usize>, buffer: &'a mut [i8]) -> &'a mut [i8] {
        let out = &mut buffer[..rows.len()];
        self.read(rows.start, out, super::NO_SIGN);
        out
    }

    /// The [`label`] codes of at most a block of rows, and whether none is missing.
    pub fn labels<'a>(&self, rows: Range<usize>, buffer: &'a mut [u8]) -> Result<(&'a [u8], bool)> {
        let out = &mut buffer[..rows.len()];
        self.read(rows.start, out, label::MISSING);
        let highest = vectorized!(out.iter().fold(0, |highest, &code| code.max(highest)));
        if highest < label::INVALID {
            return Ok((out, highest < label::MISSING));
        }
        let row = rows.start + out.iter().position(|&code| code == label::INVALID).unwrap_or(0);
        Err(self.bad_value(row, "must be bool, or 0 and 1", "For other labels, name the positive one: pos_label= in a metric or a scikit-learn scorer, event= (--event) for a table."))
    }

    /// Reads the keys of at most a block of rows.
    pub fn keys(&self, rows: Range<usize>, block: &mut KeyBlock) {
        block.len = rows.len();
        let (keys, present) = (&mut block.keys[..rows.len()], &mut block.present[..rows.len()]);
        // Every 64-bit pattern is a valid integer, so only the other types can spare a key to mean "missing".
        let spare_key = !matches!(self.number_type, NumberType::I64 | NumberType::U64);
        self.read(rows.start, keys, NAN_KEY);
        let may_lack = self.nullable || self.number_type.is_float();
        block.complete = !may_lack || vectorized!(keys.iter().fold(0, |least, &key| key.min(least))) != NAN_KEY;
        if self.filter.is_some() || !block.complete {
            if spare_key {
                vectorized!(present.iter_mut().zip(&*keys).for_each(|(flag, &key)| *flag = u8::from(key != NAN_KEY)));
            } else {
                self.read_validity(rows.start, present);
            }
        }
        if let Some((labels, kept)) = self.filter.as_deref() {
            let codes = &mut [0u8; BLOCK][..rows.len()];
            labels.read(rows.start, codes, label::MISSING);
            let Range { start, end } = *kept;
            vectorized!([start, end] present.iter_mut().zip(&*codes).for_each(|(flag, &code)| *flag &= u8::from((start <= code) & (code < end))));
            block.complete = false;
        }
        let Self { flip, number_type, .. } = *self;
        if self.absolute {
            vectorized!([number_type] keys.iter_mut().for_each(|key| *key = number_type.key_of_size(*key)));
        }
        if flip != 0 {
            vectorized!([flip] keys.iter_mut().for_each(|key| *key ^= flip));
        }
    }

    fn read_validity(&self, first: usize, present: &mut [u8]) {
        present.fill(1);
        for (chunk, row, place) in self.chunks.pieces(first..first + present.len()) {
            if let Some(validity) = &chunk.validity {
                validity.apply(row, &mut present[place], 0);
            }
        }
    }

    #[inline(always)]
    fn get<T: Decoded>(&self, row: usize) -> Option<T> {
        let (chunk, row) = self.chunks.locate(row);
        chunk.validity.as_ref().is_none_or(|validity| validity.holds(row)).then(|| chunk.values.get(row))
    }

    pub fn float(&self, row: usize) -> f64 {
        self.get(row).map_or(f64::NAN, |value: f64| if self.absolute { value.abs() } else { value })
    }

    #[inline]
    pub fn key(&self, row: usize) -> Option<i64> {
        if let Some((labels, kept)) = self.filter.as_deref()
            && !kept.contains(&labels.get(row).unwrap_or(label::MISSING))
        {
            return None;
        }
        self.get(row)
            .filter(|&key| key != NAN_KEY || !self.number_type.is_float())
            .map(|key| if self.absolute { self.number_type.key_of_size(key) } else { key })
            .map(|key: i64| key ^ self.flip)
    }

    /// The keys of scattered rows, asked for ahead of use since each is likely to miss the cache.
    pub fn keys_at<'a>(&'a self, rows: &'a [u32]) -> impl Iterator<Item = Option<i64>> + 'a {
        let plain = (!self.is_empty() && self.filter.is_none()).then(|| self.stored(0..self.len(), NumberType::F64));
        rows.iter().enumerate().map(move |(index, &row)| {
            if let Some(values) = plain.flatten() {
                rows.get(index + 40).inspect(|&&ahead| prefetch(values.as_ptr().wrapping_add(ahead as usize)));
                let key = f64::from_ne_bytes(values[row as usize]).key();
                return (key != NAN_KEY).then_some(key ^ self.flip);
            }
            if let Some(&ahead) = rows.get(index + 40) {
                let (chunk, row) = self.chunks.locate(ahead as usize);
                chunk.values.prefetch(row);
            }
            self.key(row as usize)
        })
    }

    /// The key that `value` has in a float column where higher is better.
    pub fn key_of_float(value: f64) -> i64 {
        value.key()
    }

    /// The keys of all rows that are not missing.
    pub fn present_keys(&self) -> Vec<i64> {
        let (mut keys, mut block) = (memory::with_capacity(self.len().min(1 << 20)), KeyBlock::default());
        for rows in blocks(0..self.len()) {
            self.keys(rows, &mut block);
            keys.make_room(block.len);
            keys.extend_from_slice(block.compact());
        }
        keys
    }

    pub fn take(&self, rows: &[u32]) -> Result<Self> {
        let (mut keys, mut present) = (Scratch::zeroed(rows.len())?, Scratch::zeroed(rows.len())?);
        for ((out, flag), key) in keys.iter_mut().zip(present.iter_mut()).zip(self.keys_at(rows)) {
            (*out, *flag) = (key.unwrap_or(0), u8::from(key.is_some()));
        }
        Ok(self.with_keys(keys, present.contains(&0).then_some(present)))
    }

    /// Writes every value to `out`, with NaN where it is missing.
    pub fn copy_to(&self, out: &mut [f64]) {
        for rows in blocks(0..self.len()) {
            self.floats(rows.clone(), &mut out[rows]);
        }
    }

    /// The first missing row and how many there are.
    pub fn missing(&self) -> (Option<usize>, usize) {
        let parts = crate::parallel::map(crate::parallel::spans(self.len(), 0), self.len(), |span| {
            let (mut first, mut count, mut block) = (None, 0, KeyBlock::default());
            for rows in blocks(span) {
                self.keys(rows.clone(), &mut block);
                if let Some(present) = block.present() {
                    first = first.or_else(|| Some(rows.start + present.iter().position(|&flag| flag == 0)?));
                    count += present.iter().map(|&flag| usize::from(flag == 0)).sum::<usize>();
                }
            }
            (first, count)
        });
        (parts.iter().find_map(|part| part.0), parts.iter().map(|part| part.1).sum())
    }
}
