//! The narrowest window around a score that holds a quota of variants.
//!
//! The quota shrinks by the share of the window that lies outside the range of the scores. A wider window thus holds no
//! fewer variants and needs no more, so a score at distance d is inside just if those nearer than d fall short of the
//! quota for d. It follows too that neither end of the window moves down as its centre moves up.

/// A count this close to its quota, as a share of it, is equal to it.
const SLACK: f64 = 1e-9;

/// The distinct scores `low..high`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Window {
    pub low: u32,
    pub high: u32,
}

impl Window {
    pub fn covering(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    /// What the two share, which may be nothing.
    pub fn within(self, other: Self) -> Self {
        let low = self.low.max(other.low);
        Self { low, high: self.high.min(other.high).max(low) }
    }
}

pub(super) struct Windows<'a, F> {
    /// Distinct and rising.
    pub scores: &'a [f64],
    /// The number of variants below each of `scores`, and then of all.
    pub below: F,
    pub quota: f64,
    /// The least and the greatest score, labelled or not.
    pub range: (f64, f64),
    /// Distances that differ by less than this share of the scores' size are equal: 0.497 and 0.503 are as far from
    /// 0.5, which their floats are not.
    pub rounding: f64,
}

impl<F: Fn(usize) -> f64> Windows<'_, F> {
    /// The window around `centre`, of which `n_lower` scores are below it.
    pub fn around(&self, centre: f64, n_lower: u32) -> Window {
        let all = self.scores.len() as u32;
        self.between(centre, n_lower, Window { low: 0, high: 0 }, Window { low: all, high: all })
    }

    /// The same, given the windows of a lower and a higher centre.
    ///
    /// Each step tries a score on either side. If what lies between them falls short, the nearer one is inside, and
    /// otherwise the farther one is outside.
    #[inline]
    pub fn between(&self, centre: f64, n_lower: u32, lower: Window, higher: Window) -> Window {
        let (scores, middle) = (self.scores, n_lower as usize);
        let is_no_farther = |a: f64, b: f64| a <= b + self.rounding * (centre.abs() + b);
        let room = [centre - self.range.0, self.range.1 - centre];
        let (least, most) = (room[0].min(room[1]), room[0].max(room[1]));
        let falls_short = |low: usize, high: usize, reach: f64| {
            let held = (self.below)(high) - (self.below)(low);
            if is_no_farther(reach, least) {
                return held < self.quota * (1.0 - SLACK);
            }
            // While the quota is still shrinking, a count that just meets it at `reach` met it no sooner.
            let is_shrinking = least > 0.0 || !is_no_farther(reach, most);
            let slack = SLACK * reach + 2.0 * self.rounding * (centre.abs() + reach);
            held * 2.0 * reach < self.quota * (least + reach.min(most) + if is_shrinking { slack } else { -slack })
        };
        // The ends are known to lie in these ranges, limits included.
        let mut low = (middle.min(lower.low as usize), middle.min(higher.low as usize));
        let mut high = (middle.max(lower.high as usize), middle.max(higher.high as usize));
        while low.0 < low.1 && high.0 < high.1 {
            let (left, right) = (low.0.midpoint(low.1), high.0.midpoint(high.1));
            let (down, up) = (centre - scores[left], scores[right] - centre);
            match (falls_short(left + 1, right, down.min(up)), down <= up) {
                (true, true) => low.1 = left,
                (true, false) => high.0 = right + 1,
                (false, true) => high.1 = right,
                (false, false) => low.0 = left + 1,
            }
        }
        // One end is settled, and a score on the other side is also inside if it is no farther than that end.
        while low.0 < low.1 {
            let left = low.0.midpoint(low.1);
            let down = centre - scores[left];
            let is_matched = high.0 > middle && is_no_farther(down, scores[high.0 - 1] - centre);
            if is_matched || falls_short(left + 1, high.0, down) { low.1 = left } else { low.0 = left + 1 }
        }
        while high.0 < high.1 {
            let right = high.0.midpoint(high.1);
            let up = scores[right] - centre;
            let is_matched = low.0 < middle && is_no_farther(up, centre - scores[low.0]);
            if is_matched || falls_short(low.0, right, up) { high.0 = right + 1 } else { high.1 = right }
        }
        Window { low: low.0 as u32, high: high.0 as u32 }
    }
}
