//! The median of a few hundred ranks, for callers that need thousands of them.

use std::ops::{Add, BitOr, Shl};

/// Above this many values, selection beats counting.
const COUNTING_LIMIT: usize = 4096;

/// The sum of the two middle values (twice the middle one if the count is odd). None exceeds `limit`. May reorder.
///
/// It fixes one bit of the answer at a time by counting the values below. That is more comparisons than selection
/// makes, but they run 16 or 32 at a time and never branch.
#[inline(always)]
pub(super) fn middle_sum<T>(values: &mut [T], limit: u64) -> u64
where
    T: Copy + Ord + From<bool> + Into<u64> + Add<Output = T> + BitOr<Output = T> + Shl<u32, Output = T>,
{
    let (upper_place, zero) = (values.len() / 2, T::from(false));
    let count_below = |values: &[T], bound: T| values.iter().fold(zero, |n, &value| n + T::from(value < bound)).into();
    let mut upper = zero;
    if values.len() > COUNTING_LIMIT {
        upper = *values.select_nth_unstable(upper_place).1;
    } else {
        for bit in (0..u64::BITS - limit.leading_zeros()).rev() {
            let trial = upper | T::from(true) << bit;
            upper = std::hint::select_unpredictable(count_below(values, trial) <= upper_place as u64, trial, upper);
        }
    }
    if values.len() % 2 == 1 || values.iter().filter(|&&value| value < upper).count() < upper_place {
        return 2 * upper.into();
    }
    upper.into() + values.iter().fold(zero, |lower, &value| lower.max(if value < upper { value } else { zero })).into()
}
