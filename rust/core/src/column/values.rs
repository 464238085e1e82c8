//! One buffer of numbers in any type, stride and byte order, and its decoding.

use bytes::Bytes;
use half::f16;

use crate::simd::{is_wide, prefetch, vectorized};

/// The codes to which a column of labels is decoded.
pub mod label {
    pub const NEGATIVE: u8 = 0;
    pub const POSITIVE: u8 = 1;
    pub const MISSING: u8 = 2;
    pub const INVALID: u8 = 3;
}

/// The sign of a missing value. Other signs are 0, 1 above zero and 2 below: bits, which SIMD makes more cheaply than
/// ±1.
pub const NO_SIGN: i8 = 4;
/// The key of NaN. No other float has it.
pub(super) const NAN_KEY: i64 = i64::MIN;
/// How far ahead of the block being decoded the next bytes are asked for, so that memory works while kernels do.
const PREFETCH_BYTES: usize = 4096;
const GROUP: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NumberType {
    /// Arrow's bool: one bit a row.
    Bit,
    Bool,
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
    F16,
    F32,
    F64,
}

impl NumberType {
    pub fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64)
    }

    /// The widest type with the same keys. Keys compare across columns only when this agrees.
    #[must_use]
    pub fn widened(self) -> Self {
        match self {
            Self::F16 | Self::F32 | Self::F64 => Self::F64,
            Self::U64 => Self::U64,
            _ => Self::I64,
        }
    }

    pub fn bytes(self) -> usize {
        match self {
            Self::Bit | Self::Bool | Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 | Self::F16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }

    /// The key of the size of the value that has this key. The type must not be `U64`.
    #[inline(always)]
    pub(super) fn key_of_size(self, key: i64) -> i64 {
        if self.is_float() { key ^ (key >> 63) } else { key.saturating_abs() }
    }

    /// The bits, in the widened type, of the value that has this key.
    #[inline(always)]
    pub(super) fn bits_of_key(self, key: i64) -> i64 {
        match self.widened() {
            Self::F64 => flip_negative(key),
            Self::U64 => key ^ i64::MIN,
            _ => key,
        }
    }
}

/// Between a float's bits and a key: negative floats count the wrong way, so all but their sign is inverted.
#[inline(always)]
fn flip_negative(bits: i64) -> i64 {
    bits ^ ((bits >> 63) & i64::MAX)
}

/// A stored number.
pub(super) trait Element: Copy {
    fn float(self) -> f64;
    /// An integer that sorts as the value does, and is equal only for equal values.
    fn key(self) -> i64;
    fn label(self) -> u8;
    fn sign(self) -> i8;
}

impl Element for f64 {
    #[inline(always)]
    fn float(self) -> f64 {
        self
    }
    #[inline(always)]
    fn key(self) -> i64 {
        // Adding zero turns -0.0 into 0.0.
        if self.is_nan() { NAN_KEY } else { flip_negative((self + 0.0).to_bits() as i64) }
    }
    #[inline(always)]
    fn label(self) -> u8 {
        let other = if self.is_nan() { label::MISSING } else { label::INVALID };
        if self == 0.0 || self == 1.0 { u8::from(self == 1.0) } else { other }
    }
    #[inline(always)]
    fn sign(self) -> i8 {
        if self.is_nan() { NO_SIGN } else { i8::from(self > 0.0) | i8::from(self < 0.0) << 1 }
    }
}

macro_rules! integer_elements {
    ($($type:ty: $offset:expr),*) => {$(
        #[allow(clippy::cast_lossless)]
        impl Element for $type {
            #[inline(always)]
            fn float(self) -> f64 {
                self as f64
            }
            #[inline(always)]
            fn key(self) -> i64 {
                self as i64 ^ $offset
            }
            #[inline(always)]
            fn label(self) -> u8 {
                if self & !1 == 0 { self as u8 } else { label::INVALID }
            }
            #[inline(always)]
            fn sign(self) -> i8 {
                i8::from(self > 0) | i8::from(self < Self::default()) << 1
            }
        }
    )*};
}
integer_elements!(i8: 0, i16: 0, i32: 0, i64: 0, u8: 0, u16: 0, u32: 0, u64: i64::MIN);

/// What numbers are decoded to: `f64` values, `i64` keys, `u8` label codes or `i8` signs.
pub(super) trait Decoded: Copy + Default {
    fn of(element: impl Element) -> Self;
}

impl Decoded for f64 {
    #[inline(always)]
    fn of(element: impl Element) -> Self {
        element.float()
    }
}

impl Decoded for i64 {
    #[inline(always)]
    fn of(element: impl Element) -> Self {
        element.key()
    }
}

impl Decoded for u8 {
    #[inline(always)]
    fn of(element: impl Element) -> Self {
        element.label()
    }
}

impl Decoded for i8 {
    #[inline(always)]
    fn of(element: impl Element) -> Self {
        element.sign()
    }
}

/// Calls `$self.$method(args…, parse)` with the function that reads one stored number of this buffer's type.
macro_rules! with_parser {
    ($self:ident.$method:ident($($argument:expr),*), bits => $bits:expr) => {
        match $self.number_type {
            NumberType::Bit => $bits,
            NumberType::Bool => $self.$method($($argument,)* |[byte]: [u8; 1]| u8::from(byte != 0)),
            NumberType::I8 => $self.$method($($argument,)* i8::from_ne_bytes),
            NumberType::I16 => $self.$method($($argument,)* i16::from_ne_bytes),
            NumberType::I32 => $self.$method($($argument,)* i32::from_ne_bytes),
            NumberType::I64 => $self.$method($($argument,)* i64::from_ne_bytes),
            NumberType::U8 => $self.$method($($argument,)* u8::from_ne_bytes),
            NumberType::U16 => $self.$method($($argument,)* u16::from_ne_bytes),
            NumberType::U32 => $self.$method($($argument,)* u32::from_ne_bytes),
            NumberType::U64 => $self.$method($($argument,)* u64::from_ne_bytes),
            NumberType::F16 => $self.$method($($argument,)* |bytes| f16::from_ne_bytes(bytes).to_f64()),
            NumberType::F32 => $self.$method($($argument,)* |bytes| f64::from(f32::from_ne_bytes(bytes))),
            NumberType::F64 => $self.$method($($argument,)* f64::from_ne_bytes),
        }
    };
}

#[derive(Clone)]
pub struct Values {
    pub data: Bytes,
    pub number_type: NumberType,
    /// Where row 0 lies in `data`: in bytes, or in bits for [`NumberType::Bit`].
    pub start: usize,
    /// Bytes from one row to the next. It may be zero or negative.
    pub stride: isize,
    /// Whether the byte order is the opposite of this machine's.
    pub swapped: bool,
}

impl Values {
    /// Values that follow one another, beginning `first` rows into `data`.
    pub fn packed(data: Bytes, number_type: NumberType, first: usize) -> Self {
        let bytes = number_type.bytes();
        Self { data, number_type, start: first * bytes, stride: bytes as isize, swapped: false }
    }

    pub(super) fn starting_at(&self, row: usize) -> Self {
        Self { start: self.offset(row), ..self.clone() }
    }

    #[inline(always)]
    pub(super) fn offset(&self, row: usize) -> usize {
        self.start.wrapping_add_signed(self.stride * row as isize)
    }

    #[inline(always)]
    fn bit(&self, row: usize) -> u8 {
        self.data[(self.start + row) / 8] >> ((self.start + row) % 8) & 1
    }

    #[inline(always)]
    fn get_with<T: Decoded, E: Element, const N: usize>(&self, row: usize, parse: impl Fn([u8; N]) -> E) -> T {
        let at = self.offset(row);
        let mut bytes = [0; N];
        bytes.copy_from_slice(&self.data[at..at + N]);
        if self.swapped {
            bytes.reverse();
        }
        T::of(parse(bytes))
    }

    #[inline(always)]
    pub(super) fn get<T: Decoded>(&self, row: usize) -> T {
        with_parser!(self.get_with(row), bits => T::of(self.bit(row)))
    }

    #[inline(always)]
    pub(super) fn prefetch(&self, row: usize) {
        prefetch(self.data.as_ptr().wrapping_add(self.offset(row)));
    }

    /// Decodes rows `first..first + out.len()`.
    #[inline(never)]
    pub(super) fn read<T: Decoded>(&self, first: usize, out: &mut [T]) {
        with_parser!(self.read_with(first, out), bits => self.read_bits(first, out));
    }

    /// Numbers that lie apart are first packed together, so that there is one loop to compile for each pair of types.
    fn read_with<T: Decoded, E: Element, const N: usize>(
        &self,
        first: usize,
        out: &mut [T],
        parse: impl Fn([u8; N]) -> E + Copy,
    ) {
        if self.stride == N as isize && !self.swapped {
            return decode(self.data[self.offset(first)..].as_chunks().0, out, parse);
        }
        let mut packed = [[0; N]; 4 * GROUP];
        for (first, out) in (first..).step_by(packed.len()).zip(out.chunks_mut(packed.len())) {
            self.pack(first, &mut packed[..out.len()]);
            decode(&packed, out, parse);
        }
    }

    #[inline(never)]
    fn pack<const N: usize>(&self, first: usize, out: &mut [[u8; N]]) {
        let (data, stride, mut done) = (&self.data[..], self.stride, 0);
        // One column of two, as `predict_proba(X)[:, 1]` is.
        if stride == 2 * N as isize {
            let pairs = data[self.offset(first)..].as_chunks::<N>().0.as_chunks::<2>().0;
            done = vectorized!(by_groups(pairs, out, |[first, _]| first));
        }
        if stride == -(N as isize) && !out.is_empty() {
            let stored = &data[self.offset(first + out.len() - 1)..].as_chunks::<N>().0[..out.len()];
            (0..size_of_val(stored))
                .step_by(64)
                .for_each(|at| prefetch(stored.as_ptr().wrapping_byte_add(at).wrapping_byte_sub(PREFETCH_BYTES)));
            vectorized!(out.iter_mut().zip(stored.iter().rev()).for_each(|(out, stored)| *out = *stored));
            done = out.len();
        }
        let (mut at, ahead) = (self.offset(first + done), stride.wrapping_mul(super::BLOCK as isize / 2));
        for bytes in &mut out[done..] {
            prefetch(data.as_ptr().wrapping_add(at).wrapping_offset(ahead));
            bytes.copy_from_slice(&data[at..at + N]);
            at = at.wrapping_add_signed(stride);
        }
        if self.swapped {
            out.iter_mut().for_each(|bytes| bytes.reverse());
        }
    }

    fn read_bits<T: Decoded>(&self, first: usize, out: &mut [T]) {
        let (head, body) = out.split_at_mut(((self.start + first).wrapping_neg() % 8).min(out.len()));
        let (groups, tail) = body.as_chunks_mut::<64>();
        let words = self.data[(self.start + first + head.len()) / 8..].as_chunks::<8>().0;
        vectorized!({
            for (group, word) in groups.iter_mut().zip(words) {
                let word = u64::from_le_bytes(*word);
                for (bit, out) in group.iter_mut().enumerate() {
                    *out = T::of(u8::from(word & (1 << bit) != 0));
                }
            }
        });
        let tail_first = first + head.len() + 64 * groups.len();
        for (row, out) in (first..).zip(head).chain((tail_first..).zip(tail)) {
            *out = T::of(self.bit(row));
        }
    }
}

#[inline(never)]
fn decode<T: Decoded, E: Element, const N: usize>(
    from: &[[u8; N]],
    out: &mut [T],
    parse: impl Fn([u8; N]) -> E + Copy,
) {
    // With narrow vectors, the plain loop below is as quick, and far smaller than unrolled groups.
    let done = vectorized!(simd => if is_wide(simd) { by_groups(from, out, #[inline(always)] |bytes| T::of(parse(bytes))) } else { 0 });
    for (out, &bytes) in out[done..].iter_mut().zip(&from[done..]) {
        *out = T::of(parse(bytes));
    }
}

/// Converts whole groups, asking for later bytes meanwhile, and returns how many rows that covered.
#[inline(always)]
fn by_groups<A: Copy, B: Copy>(from: &[A], out: &mut [B], convert: impl Fn(A) -> B) -> usize {
    let mut done = 0;
    for (out, group) in out.as_chunks_mut::<GROUP>().0.iter_mut().zip(from.as_chunks::<GROUP>().0) {
        for line in 0..size_of::<A>() {
            prefetch(group.as_ptr().cast::<u8>().wrapping_add(PREFETCH_BYTES * size_of::<A>().div_ceil(8) + line * 64));
        }
        // Through a local array, so that the compiler need not fear that `out` overlaps `from`.
        let mut converted = *out;
        for (converted, &stored) in converted.iter_mut().zip(group) {
            *converted = convert(stored);
        }
        *out = converted;
        done += GROUP;
    }
    done
}

/// Which rows of a chunk hold a value: an Arrow validity bitmap or a `NumPy` mask.
#[derive(Clone)]
pub struct Validity {
    pub flags: Values,
    /// What a present row's flag is: true in Arrow, false in a mask.
    pub present: bool,
}

impl Validity {
    #[inline(always)]
    pub(super) fn holds(&self, row: usize) -> bool {
        self.flags.get::<u8>(row) == u8::from(self.present)
    }

    /// Overwrites the entries of absent rows with `missing`. `out` is at most a block long.
    pub(super) fn apply<T: Copy>(&self, first: usize, out: &mut [T], missing: T) {
        let flags = &mut [0u8; super::BLOCK][..out.len()];
        self.flags.read(first, flags);
        let present = u8::from(self.present);
        vectorized!([present, missing] {
            for (out, &flag) in out.iter_mut().zip(&*flags) {
                *out = if flag == present { *out } else { missing };
            }
        });
    }
}
