//! Ids that a spreadsheet has turned into dates: MARCH1 becomes `1-Mar`, and SEPT2 `2020-09-02`.

const MONTHS: [&[u8]; 12] =
    [b"jan", b"feb", b"mar", b"apr", b"may", b"jun", b"jul", b"aug", b"sep", b"oct", b"nov", b"dec"];

#[inline(always)]
pub(super) fn is_date_like(id: &[u8]) -> bool {
    id.len() >= 5 && (id[0].is_ascii_digit() || id[3] == b'-') && (parses_as_date(id) || is_rounded(id))
}

/// A long number that a spreadsheet has rounded, such as `1.01E+08`. Many ids may have become the same one.
pub(super) fn is_rounded(id: &[u8]) -> bool {
    let digits = |part: &[u8]| !part.is_empty() && part.iter().all(u8::is_ascii_digit);
    let Some(at) = id.windows(2).position(|pair| pair == b"E+") else { return false };
    let mantissa = match &id[..at] {
        [first, b'.', rest @ ..] => first.is_ascii_digit() && digits(rest),
        whole => whole.len() == 1 && digits(whole),
    };
    mantissa && digits(&id[at + 2..])
}

fn parses_as_date(id: &[u8]) -> bool {
    let is_month = |part: &[u8]| MONTHS.iter().any(|month| part.eq_ignore_ascii_case(month));
    let number = |part: &[u8], digits: usize| (1..=digits).contains(&part.len()) && part.iter().all(u8::is_ascii_digit);
    let iso_day = id.get(..10).filter(|day| day[4] == b'-' && day[7] == b'-' && id.get(10) == Some(&b'T'));
    let date = iso_day.or_else(|| id.split(|&byte| byte == b' ').next()).unwrap_or(id);
    let mut parts = date.split(|byte| b"-/.".contains(byte));
    match [parts.next(), parts.next(), parts.next(), parts.next()] {
        // Worm genes such as `mar-1` and `sep-1` are lower case, and a spreadsheet writes `Mar-01`.
        [Some(a), Some(b), None, _] => {
            (number(a, 2) && is_month(b)) || (is_month(a) && a[0].is_ascii_uppercase() && b.len() == 2 && number(b, 2))
        }
        [Some(a), Some(b), Some(c), None] => {
            let has_year = a.len() == 4 || c.len() == 4 || date.contains(&b'/');
            date.len() <= 11 && number(a, 4) && number(c, 4) && (is_month(b) || (number(b, 2) && has_year))
        }
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dates_are_told_from_genes() {
        for id in [
            "1-Mar",
            "15-SEP",
            "Mar-01",
            "2020-03-01",
            "2020-03-01 00:00:00",
            "9/2/20",
            "01.03.2021",
            "1-Dec-19",
            "1.01E+08",
            "2E+13",
        ] {
            assert!(is_date_like(id.as_bytes()), "{id}");
        }
        for id in [
            "MARCH1",
            "HLA-A",
            "sep-1",
            "RP11-1134I14.2",
            "7157",
            "1-12345-A",
            "1.1.1",
            "NKX2-1",
            "2310009E13",
            "-",
            "",
        ] {
            assert!(!is_date_like(id.as_bytes()), "{id}");
        }
    }
}
