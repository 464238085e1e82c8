//! Working space that grows with the input: refused with an error when memory is short, and on huge pages.

use std::ops::{Deref, DerefMut};

use bytemuck::Pod;
use memmap2::MmapMut;

use crate::memory::Grow;
use crate::{Error, Result};

const HUGE_PAGE: usize = 2 << 20;

/// A zeroed slice. Large ones ask for huge pages, since faulting them in 4 KiB at a time would cost more than the
/// kernels do.
pub struct Scratch<T>(Storage<T>);

enum Storage<T> {
    Heap(Vec<T>),
    Mapped(MmapMut, usize),
}

impl<T: Pod> Scratch<T> {
    pub fn zeroed(len: usize) -> Result<Self> {
        let bytes = len.saturating_mul(size_of::<T>()).min(isize::MAX as usize);
        if bytes < HUGE_PAGE {
            return Ok(Self(Storage::Heap(crate::memory::zeroed(len))));
        }
        let map = MmapMut::map_anon(bytes.next_multiple_of(HUGE_PAGE)).map_err(|_| Error::OutOfMemory(bytes))?;
        // Only advice: without huge pages the answer is the same.
        #[cfg(target_os = "linux")]
        let _ = map.advise(memmap2::Advice::HugePage);
        Ok(Self(Storage::Mapped(map, bytes)))
    }
}

impl<T> From<Vec<T>> for Scratch<T> {
    fn from(values: Vec<T>) -> Self {
        Self(Storage::Heap(values))
    }
}

impl<T: Pod> Deref for Scratch<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        match &self.0 {
            Storage::Heap(values) => values,
            Storage::Mapped(map, bytes) => bytemuck::cast_slice(&map[..*bytes]),
        }
    }
}

impl<T: Pod> DerefMut for Scratch<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        match &mut self.0 {
            Storage::Heap(values) => values,
            Storage::Mapped(map, bytes) => bytemuck::cast_slice_mut(&mut map[..*bytes]),
        }
    }
}

impl<T: Pod> AsRef<[u8]> for Scratch<T> {
    fn as_ref(&self) -> &[u8] {
        bytemuck::cast_slice(self)
    }
}

/// Grows `buffer` to at least `len` and returns that much of it, holding whatever it held.
#[inline]
pub(crate) fn reuse<T: Copy + Default>(buffer: &mut Vec<T>, len: usize) -> &mut [T] {
    if buffer.len() < len {
        buffer.make_room(len - buffer.len());
        buffer.resize(len, T::default());
    }
    &mut buffer[..len]
}
