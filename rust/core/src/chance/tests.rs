//! The rank sum's tails against its exact distribution, at every sum that can occur.

use std::collections::BTreeMap;

use super::{RankSumNull, RowStrata, StratifiedNull, Tails};
use crate::order::RankCount;
use crate::random::Draws;

fn rank_counts(sizes: &[u64]) -> Vec<RankCount> {
    sizes
        .iter()
        .scan(0, |worse, &tied| Some(RankCount { worse: std::mem::replace(worse, *worse + tied), tied }))
        .collect()
}

fn ranks(sizes: &[u64]) -> Vec<u32> {
    rank_counts(sizes)
        .iter()
        .flat_map(|tie| std::iter::repeat_n(tie.doubled_rank() as u32, tie.tied as usize))
        .collect()
}

/// The chance of each sum, after `drawn` of `ranks` are added to a sum with the chances `before`.
fn exact(before: &[f64], ranks: &[u32], drawn: usize) -> Vec<f64> {
    let len = before.len() + drawn * *ranks.iter().max().unwrap() as usize;
    let mut ways = vec![vec![0.0; len]; drawn + 1];
    ways[0][..before.len()].copy_from_slice(before);
    for &rank in ranks {
        for taken in (1..=drawn).rev() {
            let (fewer, more) = ways.split_at_mut(taken);
            more[0][rank as usize..].iter_mut().zip(&fewer[taken - 1]).for_each(|(more, fewer)| *more += fewer);
        }
    }
    let total: f64 = ways[drawn].iter().sum();
    ways[drawn].iter().map(|ways| ways / total).collect()
}

fn exact_p_values(chances: &[f64]) -> Vec<f64> {
    let running = |sum: &mut f64, chance: &f64| {
        *sum += chance;
        Some(*sum)
    };
    let higher: Vec<_> = chances.iter().rev().scan(0.0, running).collect();
    let lower = chances.iter().scan(0.0, running);
    lower.zip(higher.into_iter().rev()).map(|(lower, higher)| Tails { higher, lower }.two_sided()).collect()
}

/// The least ratio to the exact p-value, the greatest where that is over 1e-9, and the chance of 0.05 or less.
fn accuracy(sizes: &[u64], members: usize) -> [f64; 3] {
    let (ranks, mut figures) = (ranks(sizes), [f64::INFINITY, 0.0, 0.0]);
    let (null, chances) = (RankSumNull::new(ranks.len() as u64, &rank_counts(sizes)), exact(&[1.0], &ranks, members));
    for (sum, (&chance, want)) in
        chances.iter().zip(exact_p_values(&chances)).enumerate().filter(|(_, (c, _))| **c > 0.0)
    {
        let got = null.tails(members as u64, sum as u64, std::iter::empty()).two_sided();
        assert!(got > 0.0, "{got} for {want} at {sum}");
        figures = [
            figures[0].min(got / want),
            figures[1].max(got / want.max(1e-9)),
            figures[2] + chance * f64::from(got <= 0.05),
        ];
    }
    figures
}

#[test]
fn tails_follow_the_exact_distribution() {
    let untied = |n| vec![1; n];
    let cases = [
        ("untied", untied(400), 1.5),
        ("few genes", untied(14), 1.5),
        ("two scores", vec![392, 8], 1.01),
        ("two even scores", vec![190, 210], 1.6),
        ("95% zeros", [vec![380], untied(20)].concat(), 1.5),
        ("80% zeros", [vec![320], untied(80)].concat(), 4.0),
        ("40% zeros", [vec![160], untied(240)].concat(), 4.0),
        ("zeros in the middle", [untied(12), vec![360], untied(28)].concat(), 4.0),
        ("counts", vec![300, 60, 25, 9, 3, 1, 1, 1], 6.0),
        ("five grades", vec![80; 5], 1.6),
        ("uneven grades", vec![40, 150, 110, 70, 30], 8.0),
        ("capped", [untied(340), vec![60]].concat(), 4.0),
        ("rounded", (0..100).map(|at| 1 + at * 7 % 6).collect(), 4.0),
    ];
    for (name, sizes, most) in cases {
        for members in [1, 2, 3, 5, 10, 30].into_iter().filter(|&members| members < sizes.iter().sum::<u64>()) {
            let [low, high, level] = accuracy(&sizes, members as usize);
            assert!(
                low > 0.8 && high < most && level < 0.055,
                "{name}, {members} members: {low} to {high}, level {level}"
            );
        }
    }
}

#[test]
fn no_pattern_of_ties_gives_under_half_the_exact_value() {
    for case in 0..400 {
        let mut random = Draws::new(2, case);
        let (blocks, share) = (2 + random.below(40), 1 + random.below(12));
        let size = |_| if random.below(share) == 0 { 1 + random.below(8).pow(3) as u64 / 4 } else { 1 };
        let sizes: Vec<_> = (0..blocks).map(size).collect();
        let members = 1 + random.below(12.min(sizes.iter().sum::<u64>() as usize - 1));
        let [low, _, level] = accuracy(&sizes, members);
        assert!(low > 0.5 && level < 0.07, "{sizes:?}, {members} members: {low}, level {level}");
    }
}

#[test]
fn a_small_tie_at_the_top_is_allowed_for() {
    let (n, tie) = (20_000, RankCount { worse: 19_985, tied: 15 });
    for members in 1..=15 {
        let want: f64 = (0..members).map(|drawn| (tie.tied - drawn) as f64 / (n - drawn) as f64).product();
        let got =
            RankSumNull::new(n, &[tie]).tails(members, members * tie.doubled_rank(), [tie.tied].into_iter()).higher;
        assert!((0.99..20.0).contains(&(got / want)), "{members} members: {got} for {want}");
    }
}

#[test]
fn stratified_tails_follow_the_exact_distribution() {
    let sparse = [vec![270], vec![1; 30]].concat();
    for (sizes, most) in [(vec![1; 300], 3.0), (vec![60; 5], 3.0), (sparse, 30.0)] {
        for (case, strata) in [
            vec![(25, 1); 12],
            vec![(250, 6), (40, 2), (8, 1), (2, 1)],
            vec![(100, 5); 3],
            vec![(3, 1); 100],
            vec![(150, 1); 2],
        ]
        .into_iter()
        .enumerate()
        {
            let (mut ranks, mut random) = (ranks(&sizes), Draws::new(1, case as u64));
            (1..ranks.len()).for_each(|at| ranks.swap(at, random.below(at + 1)));
            let (mut n_rows, mut chances, mut groups) = (Vec::new(), vec![1.0], Vec::new());
            for (number, &(size, drawn)) in strata.iter().enumerate() {
                let (genes, drawn) = (n_rows.len()..n_rows.len() + size, if number < 12 { drawn } else { 0 });
                n_rows.resize(genes.end, 1 << number.min(12));
                chances = exact(&chances, &ranks[genes.clone()], drawn);
                let mut genes: Vec<_> = genes.map(|gene| gene as u32).collect();
                genes.sort_unstable_by_key(|&gene| ranks[gene as usize]);
                groups.push((genes, drawn));
            }
            let (strata, blocks) = (RowStrata::new(&n_rows), rank_counts(&sizes));
            let block_of = |rank: u32| *blocks.iter().find(|block| block.doubled_rank() == rank.into()).unwrap();
            let placed: Vec<_> = n_rows.iter().zip(&ranks).map(|(&n, &rank)| (strata.of(n), block_of(rank))).collect();
            let outside = placed.iter().copied().filter(|gene| gene.0 != strata.largest);
            let null = StratifiedNull::new(&strata, outside, &blocks, ranks.len() as u64).unwrap();
            let (want, mut ratios) = (exact_p_values(&chances), BTreeMap::new());
            for _ in 0..300 {
                // Sets from ever nearer the top reach every part of the tail.
                let (mut set, share) = (Vec::new(), 1 + random.below(30));
                for (genes, drawn) in &groups {
                    let mut top = genes[genes.len() - (genes.len() / share + drawn).min(genes.len())..].to_vec();
                    set.extend((0..*drawn).map(|_| top.swap_remove(random.below(top.len()))));
                }
                let sum: usize = set.iter().map(|&gene| ranks[gene as usize] as usize).sum();
                let set: Vec<_> = set.iter().map(|&gene| placed[gene as usize]).collect();
                ratios.insert(sum, null.tails(&set).two_sided() / want[sum]);
            }
            let (low, high) =
                ratios.values().fold((f64::INFINITY, 0.0f64), |(low, high), &r| (low.min(r), high.max(r)));
            assert!(low > 0.8 && high < most, "{} ties, case {case}: {low} to {high}", sizes.len());
        }
    }
}

#[test]
fn strata_hold_genes_with_like_rows() {
    let n_rows: Vec<u32> = [vec![0], vec![1; 500], vec![2; 3], (1000..1060).collect(), vec![90_000]].concat();
    let (found, mut outside) = (RowStrata::new(&n_rows), Vec::new());
    let (strata, count) = (n_rows.iter().map(|&rows| found.of(rows)).collect::<Vec<_>>(), found.count);
    found.outside_largest(&n_rows, &mut outside);
    assert!(outside.into_iter().eq(501..565));
    let sizes: Vec<_> = strata.chunk_by(|a, b| a == b).map(<[u32]>::len).collect();
    assert_eq!((strata[0], count, sizes), (u32::MAX, 6, vec![1, 500, 3, 10, 25, 25, 1]));
}
