//! Vectors that grow with the input. The standard library aborts the process when memory runs out; these do not.
//!
//! A shortage unwinds, through the thread pool too, and [`catching`] turns it into an [`Error`] at the boundary. So a
//! kernel that cannot fail in any other way need not return a `Result`.

use std::any::Any;
use std::collections::HashMap;
use std::hash::{BuildHasher, Hash};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use crate::{Error, Result};

/// Unwinds without the message that a panic prints.
#[cold]
pub fn out_of_memory(bytes: usize) -> ! {
    resume_unwind(Box::new(Error::OutOfMemory(bytes)))
}

/// What `job` returns, with a shortage of memory as its error. Any other panic is the outer error.
pub fn catching<T>(job: impl FnOnce() -> Result<T>) -> std::result::Result<Result<T>, Box<dyn Any + Send>> {
    catch_unwind(AssertUnwindSafe(job)).or_else(|payload| payload.downcast::<Error>().map(|error| Err(*error)))
}

/// As `Vec::with_capacity`.
pub fn with_capacity<T>(capacity: usize) -> Vec<T> {
    let mut values = Vec::new();
    if values.try_reserve_exact(capacity).is_err() {
        out_of_memory(capacity.saturating_mul(size_of::<T>()));
    }
    values
}

/// As `vec![value; len]`.
pub fn filled<T: Clone>(value: T, len: usize) -> Vec<T> {
    let mut values = with_capacity(len);
    values.resize(len, value);
    values
}

/// As `vec![0; len]`: pages are not touched until they are used.
pub fn zeroed<T: bytemuck::Zeroable>(len: usize) -> Vec<T> {
    bytemuck::try_zeroed_vec(len).unwrap_or_else(|()| out_of_memory(len.saturating_mul(size_of::<T>())))
}

/// As `to_vec`.
pub fn copied<T: Clone>(values: &[T]) -> Vec<T> {
    let mut copy = with_capacity(values.len());
    copy.extend_from_slice(values);
    copy
}

/// As `collect`.
pub fn collected<T>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut values = Vec::new();
    values.add_all(items);
    values
}

/// Growth of a collection.
pub trait Grow<T> {
    /// As `reserve`.
    fn make_room(&mut self, more: usize);

    /// As `push` or `insert`.
    fn add(&mut self, item: T);

    /// As `extend`.
    fn add_all(&mut self, items: impl IntoIterator<Item = T>) {
        let items = items.into_iter();
        self.make_room(items.size_hint().0);
        items.for_each(|item| self.add(item));
    }
}

impl<T> Grow<T> for Vec<T> {
    #[inline(always)]
    fn make_room(&mut self, more: usize) {
        if self.try_reserve(more).is_err() {
            out_of_memory(self.len().saturating_add(more).saturating_mul(size_of::<T>()));
        }
    }

    #[inline(always)]
    fn add(&mut self, item: T) {
        self.make_room(1);
        self.push(item);
    }

    #[inline(always)]
    fn add_all(&mut self, items: impl IntoIterator<Item = T>) {
        let items = items.into_iter();
        let (least, most) = items.size_hint();
        self.make_room(least);
        if most == Some(least) { self.extend(items) } else { items.for_each(|item| self.add(item)) }
    }
}

impl<K: Eq + Hash, V, S: BuildHasher> Grow<(K, V)> for HashMap<K, V, S> {
    #[inline(always)]
    fn make_room(&mut self, more: usize) {
        if self.try_reserve(more).is_err() {
            out_of_memory(self.len().saturating_add(more).saturating_mul(size_of::<(K, V)>()));
        }
    }

    #[inline(always)]
    fn add(&mut self, (key, value): (K, V)) {
        self.make_room(1);
        self.insert(key, value);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shortage_in_any_thread_is_an_error() {
        let too_much = || Ok(crate::parallel::map(0..4, usize::MAX, |_| filled(0u64, 1 << 50)));
        assert_eq!(catching(too_much).unwrap().unwrap_err(), Error::OutOfMemory(8 << 50));
    }
}
