//! What two spellings of one id may differ by: case, an Ensembl version, and a `DepMap` suffix.

/// What R, pandas, spreadsheets and annotators write for "no id". Once, it may be a gene; repeated in a file, it is
/// not.
pub const NO_ID_MARKS: [&str; 10] = ["NA", "nan", "NaN", "N/A", "#N/A", "<NA>", "NULL", "None", ".", "-"];

pub(crate) fn is_no_id_mark(id: &[u8]) -> bool {
    (id.len() <= 4 && NO_ID_MARKS.iter().any(|mark| mark.as_bytes() == id)) || super::dates::is_rounded(id)
}

/// `id` without its final digits, if it has any.
#[inline(always)]
fn before_digits(id: &[u8]) -> Option<&[u8]> {
    let kept = id.iter().rposition(|byte| !byte.is_ascii_digit())? + 1;
    (kept < id.len()).then(|| &id[..kept])
}

/// `AAMP (14)` without ` (14)`.
#[inline(always)]
fn without_depmap_suffix(id: &[u8]) -> Option<&[u8]> {
    Some(before_digits(id.strip_suffix(b")")?)?.strip_suffix(b" (")?.trim_ascii_end())
}

/// `ENSG00000141510.4` without `.4`. Other ids keep theirs: `AC012345.1` and `AC012345.2` are different genes.
#[inline(always)]
fn without_ensembl_version(id: &[u8]) -> Option<&[u8]> {
    id.first_chunk::<3>().filter(|prefix| prefix.eq_ignore_ascii_case(b"ENS"))?;
    let stable = before_digits(id)?.strip_suffix(b".")?;
    let rest = stable.get(3..)?;
    let letters = rest.iter().position(|byte| !byte.is_ascii_alphabetic())?;
    let numbered = rest[letters..].iter().fold(true, |all, byte| all & byte.is_ascii_digit());
    (letters > 0 && numbered).then_some(stable)
}

/// `id` without the suffixes that matching ignores.
#[inline(always)]
pub(super) fn stem(id: &[u8]) -> &[u8] {
    let id = without_depmap_suffix(id).unwrap_or(id);
    without_ensembl_version(id).unwrap_or(id)
}

/// The form that all spellings of an id share.
pub fn loose_form(id: &[u8]) -> String {
    crate::column::decode(stem(id)).to_lowercase()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn other_suffixes_stay() {
        for id in ["ac012345.1", "ensa.1", "ens1.1", "ensg1.1_par_y", "su(2)", "x (a)", "x ()"] {
            assert_eq!(loose_form(id.as_bytes()), id);
        }
    }
}
