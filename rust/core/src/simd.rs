//! The SIMD level, chosen once at run time. `CALIBRANK_SIMD` caps it.

use std::ops::{Deref, DerefMut};
use std::sync::OnceLock;

pub use fearless_simd::Level;
use fearless_simd::{Simd, i64x8, mask64x8, prelude::*, u8x64};

use crate::column::BLOCK;

/// Compiles an expression once for each SIMD level and runs the best. What it calls must be `#[inline(always)]`.
///
/// The expression becomes a closure, and a loop that stores cannot be vectorised while it reads a captured variable
/// through a pointer. Variables listed in brackets are copied in first.
macro_rules! vectorized {
    ([$($copied:ident),*] $body:expr) => {
        $crate::simd::vectorized!({
            $(let $copied = $copied;)*
            $body
        })
    };
    // The library's own dispatch has a level for SSE4.2 too, which would cost a tenth of the build for little.
    ($simd:ident => $body:expr) => {
        match $crate::simd::level() {
            #[cfg(target_arch = "x86_64")]
            $crate::simd::Level::Avx512(token) => $crate::simd::with_token(token, #[inline(always)] |$simd| $body),
            #[cfg(target_arch = "x86_64")]
            $crate::simd::Level::Avx2(token) => $crate::simd::with_token(token, #[inline(always)] |$simd| $body),
            #[cfg(target_arch = "x86_64")]
            level => $crate::simd::with_baseline(level, #[inline(always)] |$simd| $body),
            #[cfg(not(target_arch = "x86_64"))]
            level => fearless_simd::dispatch!(level, $simd => $body),
        }
    };
    ($body:expr) => {
        $crate::simd::vectorized!(_simd => $body)
    };
}
pub(crate) use vectorized;

#[cfg(target_arch = "x86_64")]
#[inline(always)]
pub(crate) fn with_token<S: Simd, T>(token: S, body: impl FnOnce(S) -> T) -> T {
    token.vectorize(
        #[inline(always)]
        || body(token),
    )
}

/// Kept out of its caller, with which the compiler would otherwise optimise it all over again.
#[cfg(target_arch = "x86_64")]
#[inline(never)]
pub(crate) fn with_baseline<T>(level: Level, body: impl FnOnce(fearless_simd::Sse2) -> T) -> T {
    body(level.as_sse2().expect("x86-64 has SSE2"))
}

/// The levels that this machine can run, weakest first.
pub fn available() -> Vec<(&'static str, Level)> {
    let best = Level::new();
    #[cfg(target_arch = "x86_64")]
    let levels = [
        ("baseline", Some(Level::baseline())),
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
        *levels.iter().find(|(name, _)| *name == cap || cap.starts_with("sse")).unwrap_or(&levels[levels.len() - 1])
    })
}

#[inline]
pub(crate) fn level() -> Level {
    chosen().1
}

/// Whether vectors have more than 128 bits.
#[inline(always)]
pub(crate) fn is_wide<S: Simd>(_: S) -> bool {
    size_of::<S::u8s>() > 16
}

/// Calls `visit` with the index of each byte that equals `wanted`. It is quick when few do.
#[inline(always)]
pub(crate) fn for_each_flagged<S: Simd>(simd: S, flags: &[u8], wanted: u8, mut visit: impl FnMut(usize)) {
    let (groups, rest) = flags.as_chunks::<64>();
    let mut last = [!wanted; 64];
    if !rest.is_empty() {
        last[..rest.len()].copy_from_slice(rest);
    }
    for index in 0..flags.len().div_ceil(64) {
        let group: u8x64<S> = (*groups.get(index).unwrap_or(&last)).simd_into(simd);
        let mut bits = group.simd_eq(u8x64::splat(simd, wanted)).to_bitmask();
        while bits != 0 {
            visit(index * 64 + bits.trailing_zeros() as usize);
            bits &= bits - 1;
        }
    }
}

/// Copies to the front of `out` the keys for which `wanted` holds, and returns how many. `out` must be as long as
/// `keys`.
///
/// `wanted` is given the index of eight keys and those keys, and gives a bit for each.
#[inline(always)]
pub(crate) fn keep<S: Simd>(
    simd: S,
    keys: &[i64],
    out: &mut [i64],
    mut wanted: impl FnMut(usize, i64x8<S>) -> u8,
) -> usize {
    let ((groups, rest), mut kept) = (keys.as_chunks::<8>(), 0);
    let one_by_one = |keys: &[i64], bits: u8, out: &mut [i64], kept: &mut usize| {
        for (lane, &key) in keys.iter().enumerate() {
            out[*kept] = key;
            *kept += usize::from(bits >> lane & 1);
        }
    };
    for (index, group) in groups.iter().enumerate() {
        let vector = i64x8::simd_from(simd, *group);
        let bits = wanted(8 * index, vector);
        // Narrower vectors have no instruction for this, and the library's shuffles are slower than a plain loop.
        if size_of::<S::i64s>() == 64 {
            vector.compress(mask64x8::from_bitmask(simd, bits.into())).store_slice(&mut out[kept..kept + 8]);
            kept += bits.count_ones() as usize;
        } else {
            one_by_one(group, bits, out, &mut kept);
        }
    }
    if !rest.is_empty() {
        let padded: [i64; 8] = std::array::from_fn(|lane| rest[lane.min(rest.len() - 1)]);
        one_by_one(rest, wanted(8 * groups.len(), padded.simd_into(simd)), out, &mut kept);
    }
    kept
}

/// Asks for the cache line at `address`, which may be anywhere.
#[inline(always)]
pub(crate) fn prefetch<T>(address: *const T) {
    prefetch_to::<3>(address.cast());
}

/// As [`prefetch`], but only as far as the second-level cache, which can wait for more lines at once.
#[inline(always)]
pub(crate) fn prefetch_far<T>(address: *const T) {
    prefetch_to::<2>(address.cast());
}

#[inline(always)]
fn prefetch_to<const LOCALITY: i32>(address: *const i8) {
    #[cfg(target_arch = "x86_64")]
    #[expect(unsafe_code, reason = "the intrinsic has no safe form")]
    // SAFETY: a prefetch never faults and has no effect that a program can observe.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<LOCALITY>(address);
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}

/// Working space that starts on a cache line. Otherwise each of the widest vectors would straddle two.
#[repr(align(64))]
pub(crate) struct Aligned<T, const N: usize = BLOCK>([T; N]);

impl<T: Copy + Default, const N: usize> Default for Aligned<T, N> {
    #[inline(always)]
    fn default() -> Self {
        Self([T::default(); N])
    }
}

impl<T, const N: usize> Deref for Aligned<T, N> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T, const N: usize> DerefMut for Aligned<T, N> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.0
    }
}

/// Room for a block of rows.
#[inline(always)]
pub(crate) fn aligned<T: Copy + Default>() -> Aligned<T> {
    Aligned::default()
}

/// Calls `visit` on the entries of two slices, eight to a turn of the loop. The compiler does not unroll a loop that
/// checks an index, and in the loops that index tables the turn would be a third of the work.
#[inline(always)]
pub(crate) fn unrolled<A: Copy, B>(from: &[A], to: &mut [B], mut visit: impl FnMut(A, &mut B)) {
    let ((from_groups, from_rest), (to_groups, to_rest)) =
        (from.as_chunks::<8>(), to[..from.len()].as_chunks_mut::<8>());
    for (from, to) in from_groups.iter().zip(to_groups) {
        for lane in 0..8 {
            visit(from[lane], &mut to[lane]);
        }
    }
    for (&from, to) in from_rest.iter().zip(to_rest) {
        visit(from, to);
    }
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
