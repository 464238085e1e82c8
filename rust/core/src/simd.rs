//! The SIMD level, chosen once at run time. `CALIBRANK_SIMD` caps it.

use std::sync::OnceLock;

pub use fearless_simd::Level;

/// Compiles an expression once for each SIMD level and runs the best. What it calls must be `#[inline(always)]`.
macro_rules! vectorized {
    ($body:expr) => {
        fearless_simd::dispatch!($crate::simd::level(), _ => $body)
    };
}
pub(crate) use vectorized;

/// The levels that this machine can run, weakest first.
pub fn available() -> Vec<(&'static str, Level)> {
    let best = Level::new();
    #[cfg(target_arch = "x86_64")]
    let levels = [
        ("baseline", Some(Level::baseline())),
        ("sse4.2", best.as_sse4_2().map(Level::Sse4_2)),
        ("avx2", best.as_avx2().map(Level::Avx2)),
        ("avx512", best.as_avx512().map(Level::Avx512)),
    ];
    #[cfg(not(target_arch = "x86_64"))]
    let levels = [("baseline", Some(best))];
    levels.into_iter().filter_map(|(name, level)| Some((name, level?))).collect()
}

pub fn chosen() -> &'static (&'static str, Level) {
    static CHOSEN: OnceLock<(&str, Level)> = OnceLock::new();
    CHOSEN.get_or_init(|| {
        let cap = std::env::var("CALIBRANK_SIMD").unwrap_or_default();
        let levels = available();
        *levels.iter().find(|(name, _)| *name == cap).unwrap_or(&levels[levels.len() - 1])
    })
}

#[inline]
pub(crate) fn level() -> Level {
    chosen().1
}

/// Asks for the cache line at `address`, which may be anywhere.
#[inline(always)]
pub(crate) fn prefetch<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch never faults and has no effect that a program can observe.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}

const LANES: usize = 16;

/// The sum of `term(a, b)` over two slices. Independent lanes let the compiler use SIMD without reordering the
/// additions, so every level gives the same bits.
#[inline(always)]
pub(crate) fn sum_pairs<A: Copy, B: Copy>(a: &[A], b: &[B], term: impl Fn(A, B) -> f64) -> f64 {
    let (a_groups, a_rest) = a.as_chunks::<LANES>();
    let (b_groups, b_rest) = b[..a.len()].as_chunks::<LANES>();
    let mut lanes = [0.0; LANES];
    for (a, b) in a_groups.iter().zip(b_groups) {
        for lane in 0..LANES {
            lanes[lane] += term(a[lane], b[lane]);
        }
    }
    let mut total = 0.0;
    for (&a, &b) in a_rest.iter().zip(b_rest) {
        total += term(a, b);
    }
    lanes.iter().fold(total, |total, lane| total + lane)
}
