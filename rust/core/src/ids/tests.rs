use std::collections::HashMap;

use proptest::prelude::*;

use super::*;
use crate::random::Draws;
use crate::testing::{seeded, texts};

proptest! {
    #![proptest_config(seeded(200))]

    /// The alphabet makes many ids that differ only in case or suffix, and so share a hash.
    #[test]
    fn factorizing_agrees_with_a_hash_map(ids in prop::collection::vec(" ?[aAb]{0,3}( \\([12]\\))?(-{11}|-{27})?[ab]{0,3}[ \0]?", 0..1500)) {
        let (mut codes, mut seen) = (vec![0; ids.len()], HashMap::new());
        let first_rows = factorize::by_partition(&texts(&ids), &mut codes).unwrap();
        let mut by_table = vec![0; ids.len()];
        prop_assert_eq!(&factorize::by_table(&texts(&ids), &mut by_table, 0), &first_rows);
        prop_assert_eq!(&by_table, &codes);
        for (row, id) in ids.iter().map(|id| id.trim()).enumerate() {
            let next = (seen.len() as u32, row as u32);
            let (code, first) = if id.is_empty() { (NO_ID, 0) } else { *seen.entry(id).or_insert(next) };
            prop_assert_eq!(codes[row], code);
            prop_assert_eq!(first_rows.get(code as usize).copied().unwrap_or(0), first);
        }
    }
}

/// Distinct ids, some of which are then copied, respelt, blanked or marked as missing.
fn ids_with_repeats(len: usize, n_changed: usize) -> Vec<String> {
    let (mut ids, mut draws): (Vec<_>, _) =
        ((0..len).map(|row| format!("G{row}")).collect(), Draws::new(len as u64, 0));
    for _ in 0..n_changed {
        let other = ids[draws.below(len)].clone();
        let choices = [other.to_lowercase(), other.clone(), other, String::new(), "NA".into()];
        ids[draws.below(len)].clone_from(&choices[draws.below(5)]);
    }
    ids
}

#[test]
fn genes_agree_with_a_hash_map_however_few_ids_repeat() {
    let sizes =
        [(1, 0), (700, 9), (70_001, 0), (70_001, 300), (70_001, 30_000), (1_400_000, 500), (1_400_000, 900_000)];
    for (len, n_changed) in sizes {
        let (ids, mut seen, mut n_genes) = (ids_with_repeats(len, n_changed), HashMap::new(), 0);
        let gene = |id| {
            let gene = if ["", "NA"].contains(&id) { n_genes } else { *seen.entry(id).or_insert(n_genes) };
            n_genes += u32::from(gene == n_genes);
            gene
        };
        let want: Vec<u32> = ids.iter().map(String::as_str).map(gene).collect();
        let scan =
            Matcher::new(&texts(&ids[..1]), &texts(&ids[..0]), Vec::new()).scan(&texts(&ids), true, true).unwrap();
        assert!((0..len as u32).map(|row| scan.gene_of(row)).eq(want), "{len} rows, {n_changed} changed");
        assert_eq!((scan.groups.is_some(), scan.candidates[0]), (n_genes < len as u32, 0));
    }
}

fn matches(controls: &[&str], other_names: &[(&str, u32, u8)], ids: &[&str]) -> Vec<Option<u32>> {
    let names: Vec<_> = other_names.iter().map(|other| other.0).collect();
    let owners = other_names.iter().map(|other| (other.1, other.2)).collect();
    let genes = Matcher::new(&texts(controls), &texts(&names), owners).resolve(&texts(ids), true).unwrap();
    genes.into_iter().map(|gene| (gene != NO_ID).then_some(gene)).collect()
}

#[test]
fn an_exact_match_wins_and_rivals_cancel_out() {
    assert_eq!(matches(&["Tp53", "tp53", "KRAS"], &[], &["TP53", "Tp53", "kras"]), [Some(1), None, Some(2)]);
}

#[test]
fn other_names_are_tried_by_tier_and_only_when_the_control_fits_nothing() {
    let others = [("X", 0, 0), ("Y", 0, 1), ("Z", 0, 1)];
    assert_eq!(matches(&["Ab"], &others, &["Y", "X"]), [Some(1)]);
    assert_eq!(matches(&["Ab"], &others, &["Y", "Z"]), [None]);
    assert_eq!(matches(&["Ab"], &others, &["X", "AB", "ab"]), [None]);
}

#[test]
fn a_repeated_mark_is_no_gene() {
    assert_eq!(matches(&["NA", "nan"], &[], &["NA", "nan", "NA"]), [None, Some(1)]);
}
