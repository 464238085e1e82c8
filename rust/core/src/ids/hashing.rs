//! A hash on which all spellings of an id agree, computed a block at a time.
//!
//! Most ids are short and plain, so that hashing them is the same few operations on each, which SIMD does eight at a
//! time. No library hash can be run that way. Equal hashes are always confirmed on the text.

use std::ops::Range;

use super::spelling::stem;
use crate::column::{BLOCK, Text, Texts, WordBlock, decode};
use crate::simd::{for_each_flagged, vectorized};

const ONES: u64 = u64::from_le_bytes([1; 8]);
const HIGH_BITS: u64 = ONES * 0x80;
const MULTIPLIERS: [u64; 2] = [0x9e37_79b9_7f4a_7c15, 0xd134_2543_de82_ef95];

/// What the word at `place` adds to the hash. Case is ignored, and a word of padding adds nothing.
#[inline(always)]
fn term(word: u64, place: usize) -> u64 {
    let word = word & !(ONES * 0x20);
    let mixed =
        (word ^ word >> 29).wrapping_mul(MULTIPLIERS[0].wrapping_add(MULTIPLIERS[1].wrapping_mul(2 * place as u64)));
    mixed ^ mixed >> 32
}

/// The hash is never 0, which stands for a row without an id.
#[inline(always)]
fn finish(terms: u64) -> i64 {
    let mixed = terms.wrapping_mul(MULTIPLIERS[1]);
    (mixed ^ mixed >> 32 | 1 << 31) as i64
}

/// The sum of the terms of a text, and the bits that are set in any of its words.
#[inline(always)]
fn terms_of(text: Text) -> (u64, u64) {
    let words = (0..text.bytes().len().div_ceil(8)).map(|place| (text.word(place), place));
    words.fold((0, 0), |(terms, bits), (word, place)| (terms.wrapping_add(term(word, place)), bits | word))
}

/// The hash of one id. Ids with the same [`loose_form`](super::loose_form) have the same hash.
#[inline(always)]
pub(super) fn loose_hash(id: Text) -> i64 {
    let stem = id.truncated(stem(id.bytes()).len());
    match terms_of(stem) {
        _ if id.bytes().is_empty() => 0,
        (terms, bits) if bits & HIGH_BITS == 0 => finish(terms),
        _ => finish(terms_of(Text::new(decode(stem.bytes()).to_lowercase().as_bytes())).0),
    }
}

/// The high bit of each byte below `limit`, and perhaps of bytes above one that is. Bytes must be ASCII.
#[inline(always)]
fn bytes_below(word: u64, limit: u8) -> u64 {
    word.wrapping_sub(ONES * u64::from(limit)) & !word & HIGH_BITS
}

/// Hashes ids of up to `WORDS` words, and flags those that are longer or may have spaces, a suffix or a date.
#[inline(always)]
fn hash_plain<const WORDS: usize>(block: &WordBlock, hashes: &mut [i64], unusual: &mut [u8]) {
    for (row, (hash, unusual)) in hashes.iter_mut().zip(unusual).enumerate().take(BLOCK) {
        let (len, mut terms, mut odd_bytes, mut marks) = (u64::from(block.lens[row]), 0u64, 0, [0; WORDS]);
        for (place, marks) in marks.iter_mut().enumerate() {
            let bits = (8 * len).saturating_sub(64 * place as u64);
            let beyond = if bits >= 64 { 0 } else { u64::MAX << bits };
            let word = block.words[place][row] & !beyond;
            terms = terms.wrapping_add(term(word, place));
            odd_bytes |= (word & HIGH_BITS | bytes_below(word, b'-')) & !beyond;
            // Among plain bytes, those below the digits are `-./`.
            *marks = bytes_below(word, b'0') & !beyond;
        }
        let (start, marked) = (block.words[0][row], marks.iter().fold(0, |all, marks| all | marks) != 0);
        let may_be_ensembl = (start | 0x20_2020) & 0xff_ffff == u64::from_le_bytes(*b"ens\0\0\0\0\0");
        let may_be_date = (len <= 11) | (start >> 32 & 0xff00_00ff == 0x2d00_002d);
        *hash = if len == 0 { 0 } else { finish(terms) };
        *unusual = u8::from((odd_bytes != 0) | (len > 8 * WORDS as u64) | (marked & (may_be_ensembl | may_be_date)));
    }
}

/// As [`hash_block`], where ids are only compared as they are written, so that the versions of one need not collide.
pub(super) fn hash_as_written(ids: &Texts, rows: Range<usize>, block: &mut WordBlock, hashes: &mut [i64]) {
    hash_block(ids, rows, block, hashes, |_, id| if id.bytes().is_empty() { 0 } else { finish(terms_of(id).0) });
}

/// Writes the hashes of a block of rows. `of_unusual` gives that of each id that is not plain, as no date is.
pub(super) fn hash_block(
    ids: &Texts,
    rows: Range<usize>,
    block: &mut WordBlock,
    hashes: &mut [i64],
    mut of_unusual: impl FnMut(usize, Text) -> i64,
) {
    let (hashes, unusual) = (&mut hashes[..rows.len()], &mut [0u8; BLOCK][..rows.len()]);
    let long = ids.words(rows.clone(), block);
    let n_unusual = vectorized!({
        if long {
            hash_plain::<4>(block, hashes, unusual);
        } else {
            hash_plain::<2>(block, hashes, unusual);
        }
        unusual.iter().map(|&flag| u16::from(flag)).sum::<u16>()
    });
    let mut one_by_one = |at: usize, id: Text| hashes[at] = of_unusual(rows.start + at, id);
    if usize::from(n_unusual) > rows.len() / 2 {
        let mut places = 0..;
        ids.for_each(rows.clone(), |id| one_by_one(places.next().unwrap_or(0), id));
    } else if n_unusual > 0 {
        let (mut places, mut spare) = (Vec::with_capacity(n_unusual.into()), Vec::new());
        vectorized!(simd => for_each_flagged(simd, unusual, 1, |at| places.push(at)));
        places.into_iter().for_each(|at| one_by_one(at, ids.get(rows.start + at, &mut spare)));
    }
}

/// The hash of every row.
pub(super) fn hash_all(ids: &Texts) -> Vec<i64> {
    let (mut hashes, mut block) = (crate::memory::zeroed(ids.len()), WordBlock::default());
    for rows in crate::column::blocks(0..ids.len()) {
        hash_block(ids, rows.clone(), &mut block, &mut hashes[rows], |_, id| loose_hash(id));
    }
    hashes
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::ids::dates::is_date_like;
    use crate::ids::loose_form;
    use crate::testing::{seeded, texts};

    #[test]
    fn spellings_of_one_id_share_a_form_and_a_hash() {
        for (a, b) in [
            ("TP53", "tp53"),
            ("AAMP (14)", "Aamp"),
            ("ENSG00000141510.18", "ensg00000141510"),
            ("ENSMUSG00000059552.4", "ENSMUSG00000059552.13"),
            ("A-RATHER-LONG-IDENTIFIER-OF-OVER-32-BYTES (7)", "a-rather-long-identifier-of-over-32-bytes"),
            ("TNF\u{391}", "tnf\u{3b1}"),
        ] {
            assert_eq!(loose_form(a.as_bytes()), loose_form(b.as_bytes()));
            let hashes = hash_all(&texts(&[a, b]));
            assert_eq!(hashes[0], hashes[1], "{a}");
        }
    }

    #[test]
    fn numbered_ids_do_not_collide() {
        let ids: Vec<_> =
            (0..200_000).flat_map(|n| [format!("G{n}"), format!("chr1:{n}:A:T"), format!("ENSG{n:011}")]).collect();
        let mut hashes = hash_all(&texts(&ids));
        hashes.sort_unstable();
        hashes.dedup();
        assert_eq!(hashes.len(), ids.len());
    }

    proptest! {
        #![proptest_config(seeded(300))]

        #[test]
        fn blocks_agree_with_single_ids_and_miss_no_date(
            ids in prop::collection::vec("[A-Z0-9]{0,40}|[A-Z0-9]{3}|(ENSG|ensg| |1-|2020-03-0|9/2/)[0-9]{0,12}(\\.4| \\(7\\)|Mar|T00:00:00|\u{e9})?", 1..40),
        ) {
            let (column, mut hashes, mut seen) = (texts(&ids), vec![0; ids.len()], Vec::new());
            hash_block(&column, 0..ids.len(), &mut WordBlock::default(), &mut hashes, |row, id| {
                seen.push(row);
                loose_hash(id)
            });
            for (row, id) in ids.iter().enumerate() {
                prop_assert_eq!(hashes[row], loose_hash(Text::new(id.trim().as_bytes())));
                prop_assert!(seen.contains(&row) || !is_date_like(id.trim().as_bytes()), "{}", id);
            }
        }
    }
}
