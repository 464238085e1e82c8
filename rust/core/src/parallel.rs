//! Threads: a private pool for each process, used only when the work is large enough to repay it.

use std::num::NonZero;
use std::ops::Range;
use std::sync::atomic::{AtomicPtr, Ordering};

use rayon::prelude::*;

/// Below this many rows of work, waking threads costs more than it saves.
const PARALLEL_ROWS: usize = 100_000;
/// The most parts into which [`spans`] cuts a column.
const MAX_SPANS: usize = 128;

struct Pool {
    process: u32,
    threads: Option<rayon::ThreadPool>,
}

/// The pool of this process, if it has more than one thread.
///
/// A forked child inherits its parent's pool without the threads, so it makes its own. No lock is taken, because
/// a lock held during the fork would stay held in the child.
#[expect(unsafe_code, reason = "a lock could be held across a fork")]
fn pool() -> Option<&'static rayon::ThreadPool> {
    static POOL: AtomicPtr<Pool> = AtomicPtr::new(std::ptr::null_mut());
    // SAFETY: POOL only ever holds null or a leaked box, which is never freed or changed.
    let current = unsafe { POOL.load(Ordering::Acquire).as_ref() };
    if let Some(pool) = current.filter(|pool| pool.process == std::process::id()) {
        return pool.threads.as_ref();
    }
    let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
    let cap = std::env::var("CALIBRANK_THREADS").ok().and_then(|text| text.trim().parse::<NonZero<usize>>().ok());
    let count = cap.map_or(cores, |cap| cap.get().min(cores));
    let build = || rayon::ThreadPoolBuilder::new().num_threads(count).thread_name(|i| format!("calibrank-{i}")).build();
    let threads = if count > 1 { build().ok() } else { None };
    let pool: &'static Pool = Box::leak(Box::new(Pool { process: std::process::id(), threads }));
    POOL.store(std::ptr::from_ref(pool).cast_mut(), Ordering::Release);
    pool.threads.as_ref()
}

pub fn threads() -> usize {
    pool().map_or(1, rayon::ThreadPool::current_num_threads)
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
    let items: Vec<I> = items.into_iter().collect();
    let Some(pool) = (rows >= PARALLEL_ROWS && items.len() > 1).then(pool).flatten() else {
        let mut space = space();
        return items.into_iter().map(|item| job(&mut space, item)).collect();
    };
    let workers = pool.current_num_threads().min(items.len());
    let queue = std::sync::Mutex::new(items.into_iter().enumerate());
    let next = || queue.lock().ok()?.next();
    let work = |_| {
        let mut space = space();
        std::iter::from_fn(next).map(|(index, item)| (index, job(&mut space, item))).collect::<Vec<_>>()
    };
    let mut done: Vec<_> = pool.install(|| (0..workers).into_par_iter().with_max_len(1).flat_map_iter(work).collect());
    done.sort_unstable_by_key(|(index, _)| *index);
    done.into_iter().map(|(_, result)| result).collect()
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
