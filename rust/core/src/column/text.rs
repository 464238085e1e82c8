//! The text of one row.

/// One row's text. It keeps the rest of its buffer in view, so that a short text can be loaded as one word.
#[derive(Clone, Copy, Default)]
pub struct Text<'a> {
    pub(super) rest: &'a [u8],
    len: usize,
}

impl<'a> Text<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { rest: bytes, len: bytes.len() }
    }

    /// `len` bytes at `start`, cut to the buffer so that offsets changed by another thread do no harm.
    #[inline(always)]
    pub(super) fn within(data: &'a [u8], start: usize, len: usize) -> Self {
        let rest = data.get(start..).unwrap_or_default();
        Self { rest, len: len.min(rest.len()) }
    }

    #[inline(always)]
    pub fn bytes(self) -> &'a [u8] {
        &self.rest[..self.len]
    }

    #[inline(always)]
    #[must_use]
    pub fn truncated(self, len: usize) -> Self {
        Self { len: len.min(self.len), ..self }
    }

    /// Bytes `8 * place` to `8 * place + 8` as a little-endian number, padded with zeros.
    #[inline(always)]
    pub fn word(self, place: usize) -> u64 {
        let (bytes, kept) = (self.rest.get(8 * place..).unwrap_or_default(), self.len.saturating_sub(8 * place).min(8));
        let loaded = bytes.first_chunk().copied().unwrap_or_else(|| load_short(bytes));
        u64::from_le_bytes(loaded) & u64::MAX.unbounded_shr(64 - 8 * kept as u32)
    }

    /// Without surrounding white space, Unicode's included.
    #[inline(always)]
    #[must_use]
    pub fn trimmed(self) -> Self {
        match self.bytes() {
            [first, .., last] if first.is_ascii_graphic() && last.is_ascii_graphic() => self,
            bytes => Self::new(trim(bytes)),
        }
    }
}

#[cold]
pub(super) fn load_short<const N: usize>(bytes: &[u8]) -> [u8; N] {
    std::array::from_fn(|at| bytes.get(at).copied().unwrap_or(0))
}

#[cold]
fn trim(bytes: &[u8]) -> &[u8] {
    str::from_utf8(bytes).map_or(bytes.trim_ascii(), |text| text.trim().as_bytes())
}
