//! The text of one row.

use crate::memory::Grow;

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

    #[inline(always)]
    pub(super) fn append_to(self, data: &mut Vec<u8>) {
        data.make_room(self.len.max(16));
        match self.rest.first_chunk::<16>() {
            // A copy of a fixed size needs no call.
            Some(padded) if self.len <= 16 => {
                data.extend_from_slice(padded);
                data.truncate(data.len() - 16 + self.len);
            }
            _ => data.extend_from_slice(self.bytes()),
        }
    }

    /// Without surrounding white space, Unicode's included.
    #[inline(always)]
    #[must_use]
    pub fn trimmed(self) -> Self {
        // Field by field: a copy of the whole would go through memory, and wait there for every load before it.
        let Self { mut rest, mut len } = self;
        if !matches!(&rest[..len], [first, .., last] if first.is_ascii_graphic() && last.is_ascii_graphic()) {
            rest = trim(&rest[..len]);
            len = rest.len();
        }
        Self { rest, len }
    }
}

#[cold]
pub(super) fn load_short<const N: usize>(bytes: &[u8]) -> [u8; N] {
    std::array::from_fn(|at| bytes.get(at).copied().unwrap_or(0))
}

/// Whether `bytes` is one of the characters beyond ASCII that Unicode counts as white space.
fn is_wide_space(bytes: &[u8]) -> bool {
    matches!(
        bytes,
        [0xc2, 0x85 | 0xa0]
            | [0xe1, 0x9a, 0x80]
            | [0xe2, 0x80, 0x80..=0x8a | 0xa8 | 0xa9 | 0xaf]
            | [0xe2, 0x81, 0x9f]
            | [0xe3, 0x80, 0x80]
    )
}

/// Works on bytes, since a `str` must not change once it is checked and another thread may write to these.
#[cold]
fn trim(mut bytes: &[u8]) -> &[u8] {
    let is_space = |part: &[u8]| matches!(part, [9..=13 | b' ']) || is_wide_space(part);
    while let Some(width) = (1..=bytes.len().min(3)).find(|&width| is_space(&bytes[..width])) {
        bytes = &bytes[width..];
    }
    while let Some(kept) = (bytes.len().saturating_sub(3)..bytes.len()).find(|&kept| is_space(&bytes[kept..])) {
        bytes = &bytes[..kept];
    }
    bytes
}

/// Borrowed bytes as text, with U+FFFD for what is not UTF-8. They are copied before they are checked, because another
/// thread may write to them, and a `str` that changed after its check would be read out of bounds.
#[expect(clippy::disallowed_methods, reason = "the bytes are a private copy")]
pub fn decode(bytes: &[u8]) -> String {
    String::from_utf8(crate::memory::copied(bytes))
        .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned())
}

#[cfg(test)]
mod tests {
    #[test]
    fn trimming_bytes_agrees_with_trimming_text() {
        for character in (0..0x3100).filter_map(char::from_u32) {
            let text = format!("{character} {character}x{character}\t{character}");
            assert_eq!(super::trim(text.as_bytes()), text.trim().as_bytes(), "{character:?}");
        }
    }
}
