//! Ids that a spreadsheet has turned into dates: MARCH1 becomes `1-Mar`, and SEPT2 `2020-09-02`.

use crate::column::Text;

const MONTHS: [&[u8]; 12] =
    [b"jan", b"feb", b"mar", b"apr", b"may", b"jun", b"jul", b"aug", b"sep", b"oct", b"nov", b"dec"];

#[inline(always)]
pub(super) fn is_date_like(id: Text) -> bool {
    // A cheap sieve for the hot loop: does one of the first eight bytes lie among `,-./`?
    const ONES: u64 = u64::from_le_bytes([1; 8]);
    let others = (id.word() as u64 & (ONES * 0xfc)) ^ (ONES * 0x2c);
    others.wrapping_sub(ONES) & !others & (ONES * 0x80) != 0 && parses_as_date(id.bytes())
}

#[inline(never)]
fn parses_as_date(id: &[u8]) -> bool {
    let is_month = |part: &[u8]| MONTHS.iter().any(|month| part.eq_ignore_ascii_case(month));
    if !id[0].is_ascii_digit() && id.get(3) != Some(&b'-') {
        return false;
    }
    let number = |part: &[u8], digits: usize| (1..=digits).contains(&part.len()) && part.iter().all(u8::is_ascii_digit);
    let date = id.split(|byte| b" T".contains(byte)).next().filter(|date| date.len() >= 8).unwrap_or(id);
    let mut parts = date.split(|byte| b"-/.".contains(byte)).map(<[u8]>::trim_ascii);
    match [parts.next(), parts.next(), parts.next(), parts.next()] {
        // Worm genes such as `mar-1` and `sep-1` are lower case, and a spreadsheet writes `Mar-01`.
        [Some(a), Some(b), None, _] => {
            (number(a, 2) && is_month(b)) || (is_month(a) && a[0].is_ascii_uppercase() && b.len() == 2 && number(b, 2))
        }
        [Some(a), Some(b), Some(c), None] => {
            let has_year = a.len() == 4 || c.len() == 4 || date.contains(&b'/');
            number(a, 4) && number(c, 4) && (is_month(b) || (number(b, 2) && has_year))
        }
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dates_are_told_from_genes() {
        for id in ["1-Mar", "15-SEP", "Mar-01", "2020-03-01", "2020-03-01 00:00:00", "9/2/20", "01.03.2021", "1-Dec-19"]
        {
            assert!(is_date_like(Text::new(id.as_bytes())), "{id}");
        }
        for id in ["MARCH1", "HLA-A", "sep-1", "RP11-1134I14.2", "7157", "1-12345-A", "1.1.1", "NKX2-1", "-", ""] {
            assert!(!is_date_like(Text::new(id.as_bytes())), "{id}");
        }
    }
}
