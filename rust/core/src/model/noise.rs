//! The calibration error that a perfectly calibrated model would show by chance.

/// Counts less likely than this are dropped from the distribution, which keeps it short.
const NEGLIGIBLE: f64 = 1e-20;

/// The mean of |events - summed risk| if each row's outcome were drawn from its risk, by the exact (Poisson-binomial)
/// distribution. The time for each row grows with the standard deviation of the count.
pub fn expected_gap(risks: &[f64]) -> f64 {
    let (mut least, mut chances, mut next) = (0, vec![1.0], Vec::new());
    for &risk in risks {
        let (first, last) = (chances[0] * (1.0 - risk), chances[chances.len() - 1] * risk);
        next.clear();
        next.extend((first > NEGLIGIBLE).then_some(first));
        least += usize::from(first <= NEGLIGIBLE);
        let pairs = chances.iter().zip(&chances[1..]);
        next.extend(pairs.map(|(one_fewer, same)| one_fewer * risk + same * (1.0 - risk)));
        next.extend((last > NEGLIGIBLE).then_some(last));
        std::mem::swap(&mut chances, &mut next);
    }
    let mean: f64 = risks.iter().sum();
    (least..).zip(&chances).map(|(count, chance)| chance * (count as f64 - mean).abs()).sum()
}
