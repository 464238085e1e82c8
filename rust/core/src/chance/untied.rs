//! The tails of a small set's rank sum among ranks without ties.
//!
//! Mann and Whitney's U, plus uniform draws from 1 to m values, is a sum of m uniform draws from n + 1 to n + m values.
//! So U follows Irwin and Hall's distribution once it is shifted by the mean of the former. Their variance is left
//! out, which makes the tail larger by a share of about m⁵ / 72x² at a distance x from its end.

use super::Tails;
use super::pool::Pool;

/// The alternating sum loses too many digits beyond this.
const MOST_MEMBERS: u64 = 40;

/// None unless the tail is right to 5%. A `hidden_tie` among the members moves the sum by half of its width.
pub(super) fn tails(pool: &Pool, drawn: u64, sum: i64, hidden_tie: u64) -> Option<Tails> {
    if !pool.is_untied() || drawn > MOST_MEMBERS || 8 * drawn > pool.size {
        return None;
    }
    let (m, others) = (drawn as f64, (pool.size - drawn) as f64);
    let (excess, width) = ((sum as f64 - m * pool.mean) / 2.0, others + m.midpoint(1.0));
    let x = m * width / 2.0 - excess.abs() + hidden_tie as f64 / 2.0;
    if x <= 0.0 || 3.6 * x * x < m.powi(5) {
        return None;
    }
    let (x, mut coefficient, mut smaller) = (x / width, (1..=drawn).fold(1.0, |product, k| product / k as f64), 0.0);
    for k in (0..x.ceil() as u32).map(f64::from) {
        smaller += coefficient * (x - k).powi(drawn as i32);
        coefficient *= (k - m) / (k + 1.0);
    }
    let larger = (1.0 - smaller).max(smaller);
    Some(if excess > 0.0 { Tails { higher: smaller, lower: larger } } else { Tails { higher: larger, lower: smaller } })
}
