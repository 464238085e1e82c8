use proptest::prelude::*;

use super::*;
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
    fn every_simd_level_and_guess_finds_the_same_slots(keys in keys(1..6000), step in 1..200usize, many_keys: bool) {
        let mut rungs = sorted(&keys.iter().copied().skip(1).step_by(step.div_ceil(8).pow(2)).collect::<Vec<_>>());
        rungs.dedup();
        let want: Vec<_> = keys.iter().map(|&key| below_and_up_to(&rungs, key)).map(|(a, b)| (a + b) as u32).collect();
        for (name, level) in simd::available() {
            let mut slots = vec![0; keys.len()];
            Ladder::at_level(&rungs, usize::from(many_keys) << 30, level).slots(&keys, &mut slots);
            prop_assert_eq!(&slots, &want, "{}", name);
        }
    }

    #[test]
    fn ranks_agree_with_a_sort(keys in keys(0..5000)) {
        let (order, mut packed) = (sorted(&keys), vec![0; keys.len()]);
        rank_rows(&integers(&keys), &mut packed, |standing, _| (standing.tied << 32 | standing.worse) as i64).unwrap();
        for (&key, packed) in keys.iter().zip(packed) {
            let (below, up_to) = below_and_up_to(&order, key);
            prop_assert_eq!(packed as usize, (up_to - below) << 32 | below);
        }
    }

    #[test]
    fn the_best_keys_and_the_tie_term_agree_with_a_sort(keys in keys(0..40_000)) {
        let order = sorted(&keys);
        let best: Vec<_> = order.iter().rev().take(100).copied().collect();
        prop_assert_eq!(best_keys(&integers(&keys), 100), (best, keys.len() as u64));
        let term: usize = order.chunk_by(|a, b| a == b).map(|block| block.len().pow(3) - block.len()).sum();
        prop_assert_eq!(exact_tie_term(&integers(&keys)).unwrap(), term as f64);
    }
}

#[test]
fn large_blocks_of_ties_are_among_the_candidates() {
    let keys: Vec<i64> = (0..1 << 21).map(|row| if row % 1024 < 3 { -(row % 1024) } else { row }).collect();
    assert_eq!(sorted(&large_tie_candidates(&integers(&keys), keys.len() as u64)), [-2, -1, 0]);
}
