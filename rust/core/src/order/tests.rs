use proptest::prelude::*;

use super::*;
use crate::column::{NumberType, Numbers};
use crate::random::Draws;
use crate::simd;
use crate::testing::{integers, seeded};

/// Keys in clusters of very different widths, with ties and both extremes: the hard case for every guess.
fn keys(len: std::ops::Range<usize>) -> impl Strategy<Value = Vec<i64>> {
    let cluster = (prop_oneof![any::<i64>(), Just(i64::MIN), Just(i64::MAX), Just(0)], 0..63u32);
    (prop::collection::vec(cluster, 1..6), len, any::<u64>()).prop_map(|(clusters, len, seed)| {
        let mut draws = Draws::new(seed, 0);
        let key = |_| {
            let (centre, width) = clusters[draws.below(clusters.len())];
            centre.saturating_add(draws.below(2 << width) as i64 - (1 << width))
        };
        (0..len).map(key).collect()
    })
}

fn sorted(keys: &[i64]) -> Vec<i64> {
    let mut sorted = keys.to_vec();
    sorted.sort_unstable();
    sorted
}

fn below_and_up_to(sorted: &[i64], key: i64) -> (usize, usize) {
    (sorted.partition_point(|&other| other < key), sorted.partition_point(|&other| other <= key))
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn every_simd_level_and_guess_finds_the_same_intervals(keys in keys(1..6000), step in 1..200usize, many_keys: bool) {
        let mut thresholds = sorted(&keys.iter().copied().skip(1).step_by(step.div_ceil(8).pow(2)).collect::<Vec<_>>());
        thresholds.dedup();
        let want: Vec<_> = keys.iter().map(|&key| below_and_up_to(&thresholds, key)).map(|(a, b)| (a + b) as u32).collect();
        for (name, level) in simd::available() {
            let mut intervals = vec![0; keys.len()];
            ThresholdSearch::at_level(&thresholds, usize::from(many_keys) << 30, level).intervals(&keys, &mut intervals);
            prop_assert_eq!(&intervals, &want, "{}", name);
        }
    }

    #[test]
    fn counting_around_wide_gaps_changes_no_count(keys in keys(3000..9000), n_wide in 0..4usize) {
        let order = sorted(&keys);
        let mut thresholds: Vec<_> = order[keys.len() * 3 / 4..].iter().copied().step_by(90).collect();
        thresholds.dedup();
        let (wide, mut want): (Vec<_>, _) = ((1..thresholds.len()).step_by(2).take(n_wide).collect(), vec![0; 2 * thresholds.len() + 2]);
        keys.iter().map(|&key| below_and_up_to(&thresholds, key)).for_each(|(a, b)| want[a + b] += 1);
        prop_assert_eq!(count_intervals_around(&integers(&keys), &thresholds, &wide), want);
    }

    #[test]
    fn ranks_agree_with_a_sort(keys in keys(0..5000)) {
        let (order, mut packed) = (sorted(&keys), vec![0; keys.len()]);
        rank_rows(&integers(&keys), &mut packed, |rank_count, _| (rank_count.tied << 32 | rank_count.worse) as i64).unwrap();
        for (&key, packed) in keys.iter().zip(packed) {
            let (below, up_to) = below_and_up_to(&order, key);
            prop_assert_eq!(packed as usize, (up_to - below) << 32 | below);
        }
    }

    #[test]
    fn the_best_keys_and_the_large_ties_agree_with_a_sort(keys in keys(0..40_000)) {
        let order = sorted(&keys);
        let best: Vec<_> = order.iter().rev().take(100).copied().collect();
        prop_assert_eq!(best_rows(&integers(&keys), 100).iter().map(|&(key, _)| key).collect::<Vec<_>>(), best);
        let common: Vec<i64> = common_keys(&integers(&keys), false).into_iter().map(|(key, _)| key).collect();
        let is_large = |block: &&[i64]| block.len() > 1 && block.len() as u64 * LARGE_SHARE >= keys.len() as u64;
        prop_assert!(order.chunk_by(|a, b| a == b).filter(is_large).all(|block| common.contains(&block[0])));
    }
}

#[test]
fn large_blocks_of_ties_are_among_the_candidates() {
    let keys: Vec<i64> = (0..1 << 21).map(|row| if row % 1024 < 3 { -(row % 1024) } else { row }).collect();
    let common: Vec<i64> = common_keys(&integers(&keys), false).into_iter().map(|(key, _)| key).collect();
    assert_eq!(sorted(&common), [-2, -1, 0]);
}

/// Scores that are spread, crowded or tied to various degrees, as each type holds them, with some missing.
fn awkward_scores(seed: u64, len: usize) -> Numbers {
    let mut draws = Draws::new(seed, 0);
    let (crowd, late_ties, scale) = (draws.below(3) * 100, draws.below(3) * 100, 10f64.powi(draws.below(9) as i32 - 4));
    let values =
        (0..len).map(|row| match (draws.below(1 << 50) as f64 / (1u64 << 50) as f64 - 0.3, draws.below(len)) {
            (_, 0..100) => f64::NAN,
            (_, 100) => f64::INFINITY,
            (value, luck) if luck < 200 + crowd => 0.25 + value * 1e-13,
            (value, _) if row + late_ties > len => (value * 20.0).round() * scale,
            (value, _) => value.powi(3) * scale,
        });
    let values: Vec<f64> = values.collect();
    let column = match seed % 4 {
        0 => Numbers::owned(
            "scores",
            NumberType::F32,
            values.iter().map(|&value| value as f32).collect::<Vec<_>>().into(),
            None,
        ),
        1 => integers(&values.iter().map(|&value| (value.cbrt() * 1e11) as i64).collect::<Vec<_>>()),
        _ => Numbers::owned("scores", NumberType::F64, values.into(), None),
    };
    column.oriented(!seed.is_multiple_of(3))
}

#[test]
fn wins_agree_with_a_sort() {
    let mut counted = 0;
    for seed in 0..48 {
        let (len, mut draws) = (if seed % 5 < 2 { 9001 } else { 140_001 }, Draws::new(seed, 1));
        let (scores, share) = (awkward_scores(seed, len), [50, 200, 500, 950][draws.below(4)]);
        let labels: Vec<f64> = (0..len)
            .map(|_| if draws.below(99) == 0 { f64::NAN } else { f64::from(draws.below(1000) < share) })
            .collect();
        let column = Numbers::owned("y", NumberType::F64, labels.clone().into(), None);
        let Some(wins) = wins::by_lines(&column, &scores, u8::from(share <= 500)).unwrap() else { continue };
        let class = |label: f64| {
            sorted(&(0..len).filter(|&row| labels[row] == label).filter_map(|row| scores.key(row)).collect::<Vec<_>>())
        };
        let (negatives, positives) = (class(0.0), class(1.0));
        let want: usize = positives.iter().map(|&key| below_and_up_to(&negatives, key)).map(|(a, b)| a + b).sum();
        let total = Classes { positives: positives.len() as u64, negatives: negatives.len() as u64 };
        assert_eq!((wins.doubled, wins.total), (want as u128, total), "seed {seed}");
        counted += 1;
    }
    assert!(counted >= 20, "only {counted} cases took this path");
}
