//! Threads: a private pool for each process, used only when the work is large enough to repay it.

use std::num::NonZero;
use std::ops::Range;
use std::sync::atomic::{AtomicPtr, Ordering};
use std::sync::{Mutex, PoisonError};

use crate::memory;

/// Below this many rows of work, waking threads costs more than it saves.
const PARALLEL_ROWS: usize = 100_000;
/// The most parts into which [`spans`] cuts a column.
const MAX_SPANS: usize = 128;

struct Pool {
    process: u32,
    threads: Option<rayon_core::ThreadPool>,
}

/// The pool of this process, if it has more than one thread.
///
/// A forked child inherits its parent's pool without the threads, so it makes its own. No lock is taken, because
/// a lock held during the fork would stay held in the child.
#[expect(unsafe_code, reason = "a lock could be held across a fork")]
fn pool() -> Option<&'static rayon_core::ThreadPool> {
    static POOL: AtomicPtr<Pool> = AtomicPtr::new(std::ptr::null_mut());
    // SAFETY: POOL only ever holds null or a leaked box, which is never freed or changed.
    let current = unsafe { POOL.load(Ordering::Acquire).as_ref() };
    if let Some(pool) = current.filter(|pool| pool.process == std::process::id()) {
        return pool.threads.as_ref();
    }
    let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
    let cap = std::env::var("CALIBRANK_THREADS").ok().and_then(|text| text.trim().parse::<NonZero<usize>>().ok());
    let count = cap.map_or(cores, |cap| cap.get().min(cores));
    let build =
        || rayon_core::ThreadPoolBuilder::new().num_threads(count).thread_name(|i| format!("calibrank-{i}")).build();
    let threads = if count > 1 { build().ok() } else { None };
    let pool: &'static Pool = Box::leak(Box::new(Pool { process: std::process::id(), threads }));
    POOL.store(std::ptr::from_ref(pool).cast_mut(), Ordering::Release);
    pool.threads.as_ref()
}

pub fn threads() -> usize {
    pool().map_or(1, rayon_core::ThreadPool::current_num_threads)
}

/// `job` on each item, with results in order. `rows` is the total work, which decides whether threads are used.
pub(crate) fn map<I: Send, T: Send>(
    items: impl IntoIterator<Item = I>,
    rows: usize,
    job: impl Fn(I) -> T + Sync,
) -> Vec<T> {
    map_with(items, rows, || (), |(), item| job(item))
}

/// As [`map`], for jobs that reuse working space. Each thread makes its own and takes items as it becomes free.
pub(crate) fn map_with<I: Send, S, T: Send>(
    items: impl IntoIterator<Item = I>,
    rows: usize,
    space: impl Fn() -> S + Sync,
    job: impl Fn(&mut S, I) -> T + Sync,
) -> Vec<T> {
    let queue = Queue::new(memory::collected(items));
    let results = Results::new(queue.len);
    in_threads(if rows >= PARALLEL_ROWS { queue.len } else { 1 }, &|| {
        let mut space = space();
        while let Some((index, item)) = queue.next() {
            results.set(index, job(&mut space, item));
        }
    });
    results.finish()
}

/// The items that no thread has taken yet. This and [`Results`] are compiled once for each type, not for each job.
struct Queue<I> {
    len: usize,
    left: Mutex<std::vec::IntoIter<I>>,
}

impl<I> Queue<I> {
    fn new(items: Vec<I>) -> Self {
        Self { len: items.len(), left: Mutex::new(items.into_iter()) }
    }

    #[inline(never)]
    fn next(&self) -> Option<(usize, I)> {
        let mut left = self.left.lock().ok()?;
        Some((self.len - left.len(), left.next()?))
    }
}

struct Results<T>(Mutex<Vec<Option<T>>>);

impl<T> Results<T> {
    #[inline(never)]
    fn new(len: usize) -> Self {
        let mut empty = memory::with_capacity(len);
        while empty.len() < len {
            empty.push(None);
        }
        Self(Mutex::new(empty))
    }

    #[inline(never)]
    fn set(&self, index: usize, result: T) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)[index] = Some(result);
    }

    #[inline(never)]
    fn finish(self) -> Vec<T> {
        let results = self.0.into_inner().unwrap_or_else(PoisonError::into_inner);
        let mut all = memory::with_capacity(results.len());
        for result in results {
            all.push(result.expect("every item was taken"));
        }
        all
    }
}

/// Runs `work` once on each of at most `most` threads. It is not generic, so that the pool's code is compiled once.
#[inline(never)]
fn in_threads(most: usize, work: &(dyn Fn() + Sync)) {
    match (most > 1).then(pool).flatten() {
        Some(pool) => {
            pool.scope(|scope| (0..pool.current_num_threads().min(most)).for_each(|_| scope.spawn(|_| work())));
        }
        None => work(),
    }
}

/// Cuts `range` into consecutive parts of at most `size`.
pub(crate) fn cut(range: Range<usize>, size: usize) -> impl Iterator<Item = Range<usize>> + Clone {
    range.clone().step_by(size).map(move |start| start..range.end.min(start + size))
}

/// Parts of `0..len` to share among threads. They depend on the length alone, so float sums do not depend on the
/// thread count. Each is long enough to repay a private accumulator of `state` entries.
pub(crate) fn spans(len: usize, state: usize) -> impl Iterator<Item = Range<usize>> {
    cut(0..len, (len / MAX_SPANS).max(state * 32).max(1 << 15).next_multiple_of(crate::column::BLOCK))
}
