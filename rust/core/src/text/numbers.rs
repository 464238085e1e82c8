//! Cells into numbers.

use crate::memory::Grow;

pub const MISSING_MARKS: [&str; 17] = [
    "", ".", "-", "NA", "na", "N/A", "n/a", "#N/A", "#NA", "<NA>", "NaN", "nan", "NAN", "-nan", "NULL", "null", "None",
];
pub const SPREADSHEET_ERRORS: [&str; 7] = ["#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#SPILL!", "#VALUE!"];

/// Sizes beyond these are squeezed, in order, into the floats that are left.
const TINY: f64 = 1e-310;
const HUGE: f64 = 1e300;
/// From here on a float cannot hold every integer.
const EXACT: f64 = (1u64 << 53) as f64;

#[inline(always)]
pub(super) fn is_among(cell: &[u8], words: &[impl AsRef<[u8]>]) -> bool {
    words.iter().any(|word| word.as_ref() == cell)
}

/// How a column writes its numbers. What it does not allow for is refused, so that the reader can choose another.
#[derive(Clone, Copy)]
#[expect(clippy::struct_excessive_bools, reason = "each is learnt on its own")]
pub struct NumberFormat {
    pub decimal_comma: bool,
    /// Whether the mark is so certain that `1,234` or `1.234` with the other one is a thousand and more.
    pub mark_is_certain: bool,
    /// Whether numbers beyond a float's range are squeezed into it.
    pub squeezed: bool,
    /// Whether integers beyond 2^53 may be rounded.
    pub rounded: bool,
}

pub(super) enum Refusal {
    NotANumber,
    OutOfRange,
    LargeInteger,
}

impl NumberFormat {
    /// The number in a cell, or NaN for a mark of a missing one.
    #[inline(always)]
    pub(super) fn parse(self, cell: &[u8], spare: &mut Vec<u8>) -> Result<f64, Refusal> {
        if !self.decimal_comma
            && let Ok(value) = fast_float2::parse::<f64, _>(cell)
            && ((TINY..EXACT).contains(&value.abs()) || (value == 0.0 && cell.len() < 6))
        {
            return Ok(value);
        }
        self.parse_unusual(cell, spare)
    }

    #[inline(never)]
    fn parse_unusual(self, cell: &[u8], spare: &mut Vec<u8>) -> Result<f64, Refusal> {
        if !cell.last().is_some_and(u8::is_ascii_digit) && is_among(cell, &MISSING_MARKS) {
            return Ok(f64::NAN);
        }
        self.spell_plainly(cell, spare).ok_or(Refusal::NotANumber)?;
        let value: f64 = fast_float2::parse(&*spare).map_err(|_| Refusal::NotANumber)?;
        let size = value.abs();
        if !self.rounded && size >= EXACT && spare[1..].iter().all(u8::is_ascii_digit) {
            return Err(Refusal::LargeInteger);
        }
        match (!(TINY..=HUGE).contains(&size)).then(|| magnitude(spare)).flatten() {
            Some(power) if self.squeezed && size < TINY => Ok((TINY * (TINY.log10() / power)).copysign(value)),
            Some(power) if self.squeezed => Ok((HUGE * (1.0 + power - HUGE.log10())).copysign(value)),
            Some(_) if size == 0.0 || size.is_infinite() => Err(Refusal::OutOfRange),
            _ => Ok(value),
        }
    }

    /// Writes the cell with a decimal point, ASCII signs and no thousands separators.
    fn spell_plainly(self, cell: &[u8], plain: &mut Vec<u8>) -> Option<()> {
        let (mark, other) = if self.decimal_comma { (b',', ".") } else { (b'.', ",") };
        plain.clear();
        plain.make_room(cell.len());
        let copy_digits = |text: &mut &[u8], plain: &mut Vec<u8>| {
            let n = text.iter().take_while(|byte| byte.is_ascii_digit()).count();
            plain.extend_from_slice(&text[..n]);
            *text = &text[n..];
            n
        };
        let mut rest = copy_sign(cell, plain);
        let may_group = !rest.starts_with(b"0") & (1..=3).contains(&copy_digits(&mut rest, plain));
        let separators = [other, " ", "'", "\u{a0}", "\u{2009}", "\u{202f}", "\u{2019}"];
        if may_group
            && rest.first().is_some_and(|&byte| byte != mark)
            && let Some(separator) = separators.into_iter().find(|text| rest.starts_with(text.as_bytes()))
        {
            if separator == other && rest.len() == 4 && !self.mark_is_certain {
                return None;
            }
            while let Some(group) = rest.strip_prefix(separator.as_bytes()) {
                rest = group;
                (copy_digits(&mut rest, plain) == 3).then_some(())?;
            }
        }
        while let [byte, after @ ..] = rest {
            (*byte != other.as_bytes()[0]).then_some(())?;
            plain.push(if *byte == mark { b'.' } else { *byte });
            rest = if byte | 0x20 == b'e' { copy_sign(after, plain) } else { after };
        }
        Some(())
    }
}

/// Journals typeset a minus as a minus sign or an en dash.
fn copy_sign<'a>(text: &'a [u8], plain: &mut Vec<u8>) -> &'a [u8] {
    match text {
        [sign @ (b'+' | b'-'), rest @ ..] => (plain.push(*sign), rest).1,
        [0xe2, 0x88, 0x92, rest @ ..] | [0xe2, 0x80, 0x93, rest @ ..] => (plain.push(b'-'), rest).1,
        _ => text,
    }
}

/// The decimal logarithm of a plainly spelt number's size, whatever its exponent. None for 0, `inf` and `nan`.
#[cold]
fn magnitude(plain: &[u8]) -> Option<f64> {
    let (digits, exponent) = plain.split_at(plain.iter().position(|byte| byte | 0x20 == b'e').unwrap_or(plain.len()));
    let first = digits.iter().position(|byte| (b'1'..=b'9').contains(byte))?;
    let point = digits.iter().position(|&byte| byte == b'.').unwrap_or(digits.len());
    let shift = point as f64 - first as f64 - f64::from(first < point);
    let leading = digits[first..].iter().filter(|byte| byte.is_ascii_digit()).take(17);
    let mantissa: f64 = leading.zip(0..).map(|(digit, place)| f64::from(digit - b'0') / 10f64.powi(place)).sum();
    let exponent: f64 = exponent.get(1..).map_or(Ok(0.0), fast_float2::parse).ok()?;
    Some(exponent + shift + mantissa.log10())
}

/// The decimal marks under which a cell is a number: none, one, or both for `12` and `1,234`.
pub fn decimal_marks(cell: &[u8]) -> &'static str {
    let spare = &mut Vec::new();
    let [point, comma] = [false, true].map(|decimal_comma| {
        let format = NumberFormat { decimal_comma, mark_is_certain: true, squeezed: true, rounded: true };
        format.parse(cell, spare).is_ok_and(|value| !value.is_nan())
    });
    ["", ".", ",", ".,"][usize::from(point) + 2 * usize::from(comma)]
}

/// The integer that pandas writes as `7157.0` and R as `1e+05`. A spreadsheet's `1.01E+08` has lost digits, and is
/// none.
#[inline(always)]
pub(super) fn whole_number(cell: &[u8], spare: &mut Vec<u8>) -> Option<i64> {
    let is_padded = matches!(cell, [b'0', b'0'..=b'9', ..]);
    if cell.iter().all(u8::is_ascii_digit) || is_padded || cell.contains(&b'E') {
        return None;
    }
    let decimal_comma = cell.contains(&b',') && cell.len() - cell.iter().rposition(|&byte| byte == b',')? != 4;
    let format = NumberFormat { decimal_comma, mark_is_certain: true, squeezed: false, rounded: true };
    format.parse(cell, spare).ok().filter(|value| value.fract() == 0.0 && value.abs() < EXACT).map(|value| value as i64)
}
