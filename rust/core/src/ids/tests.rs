use std::collections::HashMap;

use proptest::prelude::*;

use super::*;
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
