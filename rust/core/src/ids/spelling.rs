//! What two spellings of one id may differ by: case, an Ensembl version, and a `DepMap` suffix.

use std::hash::{BuildHasher, Hasher};

use crate::column::Text;

/// What R, pandas, spreadsheets and annotators write for "no id". Once, it may be a gene; repeated in a file, it is not.
pub const NO_ID_MARKS: [&str; 10] = ["NA", "nan", "NaN", "N/A", "#N/A", "<NA>", "NULL", "None", ".", "-"];

/// The bit that tells upper from lower case, in each byte.
const CASE_BITS: u128 = u128::from_le_bytes([0x20; 16]);
const NON_ASCII_BITS: u128 = u128::from_le_bytes([0x80; 16]);

pub(super) fn is_no_id_mark(id: &[u8]) -> bool {
    id.len() <= 4 && NO_ID_MARKS.iter().any(|mark| mark.as_bytes() == id)
}

/// `id` without its final digits, if it has any.
#[inline(always)]
fn before_digits(id: &[u8]) -> Option<&[u8]> {
    let kept = id.iter().rposition(|byte| !byte.is_ascii_digit())? + 1;
    (kept < id.len()).then(|| &id[..kept])
}

/// `AAMP (14)` without ` (14)`.
fn without_depmap_suffix(id: &[u8]) -> Option<&[u8]> {
    Some(before_digits(id.strip_suffix(b")")?)?.strip_suffix(b" (")?.trim_ascii_end())
}

/// `ENSG00000141510.4` without `.4`. Other ids keep theirs: `AC012345.1` and `AC012345.2` are different genes.
#[inline(always)]
fn without_ensembl_version(id: &[u8]) -> Option<&[u8]> {
    let stable = before_digits(id)?.strip_suffix(b".")?;
    let (prefix, rest) = stable.split_first_chunk::<3>()?;
    let letters = rest.iter().position(|byte| !byte.is_ascii_alphabetic())?;
    let numbered = rest[letters..].iter().fold(true, |all, byte| all & byte.is_ascii_digit());
    (prefix.eq_ignore_ascii_case(b"ENS") && letters > 0 && numbered).then_some(stable)
}

#[inline(never)]
fn stem(id: &[u8]) -> &[u8] {
    let id = without_depmap_suffix(id).unwrap_or(id);
    without_ensembl_version(id).unwrap_or(id)
}

/// The form that all spellings of an id share.
pub fn loose_form(id: &[u8]) -> String {
    String::from_utf8_lossy(stem(id)).to_lowercase()
}

/// A hash on which ids with the same [`loose_form`] agree. It needs no copy unless the id is not ASCII.
#[inline(always)]
pub(super) fn loose_hash(id: Text) -> u64 {
    let word = id.word();
    let may_be_ensembl = (word as u32 | 0xff20_2020) == u32::from_le_bytes(*b"ens\xff");
    let suffixed = id.bytes().last() == Some(&b')') || (may_be_ensembl && id.bytes().contains(&b'.'));
    if suffixed || id.bytes().len() > 16 || word & NON_ASCII_BITS != 0 {
        return hash_unusual(if suffixed { id.truncated(stem(id.bytes()).len()) } else { id });
    }
    hash_words(word, &[])
}

#[inline(always)]
fn hash_words(first: u128, more: &[u128]) -> u64 {
    let mut hasher = foldhash::quality::FixedState::default().build_hasher();
    hasher.write_u128(first | CASE_BITS);
    for word in more {
        hasher.write_u128(word | CASE_BITS);
    }
    hasher.finish()
}

#[inline(never)]
fn hash_unusual(stem: Text) -> u64 {
    if stem.bytes().is_ascii() {
        return hash_any_length(stem);
    }
    hash_any_length(Text::new(String::from_utf8_lossy(stem.bytes()).to_lowercase().as_bytes()))
}

#[inline(always)]
fn hash_any_length(id: Text) -> u64 {
    let (bytes, first) = (id.bytes(), hash_words(id.word(), &[]));
    let Some(last) = bytes.last_chunk::<16>().filter(|_| bytes.len() > 16) else { return first };
    let words = bytes[16..].as_chunks::<16>().0.iter().chain([last]);
    // Multiplying spreads the bits that `hash_words` is about to set, so that none of the running hash is lost.
    let chain = |hash: u64| u128::from(hash ^ bytes.len() as u64) * 0x9e37_79b9_7f4a_7c15;
    words.fold(first, |hash, word| hash_words(chain(hash), &[u128::from_le_bytes(*word)]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_id_share_a_form_and_a_hash() {
        for (a, b) in [
            ("TP53", "tp53"),
            ("AAMP (14)", "Aamp"),
            ("ENSG00000141510.18", "ensg00000141510"),
            ("ENSMUSG00000059552.4", "ENSMUSG00000059552.13"),
            ("A-RATHER-LONG-IDENTIFIER-OF-40-BYTES (7)", "a-rather-long-identifier-of-40-bytes"),
            ("TNF\u{391}", "tnf\u{3b1}"),
        ] {
            assert_eq!(loose_form(a.as_bytes()), loose_form(b.as_bytes()));
            assert_eq!(loose_hash(Text::new(a.as_bytes())), loose_hash(Text::new(b.as_bytes())), "{a}");
        }
    }

    #[test]
    fn other_suffixes_stay() {
        for id in ["ac012345.1", "ensa.1", "ens1.1", "ensg1.1_par_y", "su(2)", "x (a)", "x ()"] {
            assert_eq!(loose_form(id.as_bytes()), id);
        }
    }
}
