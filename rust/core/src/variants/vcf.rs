//! VCF records as rows: one for each alternate allele, with INFO keys as columns.

use std::ops::Range;

use memchr::memmem::Finder;

use super::cells::is_missing;
use super::columns::Cells;
use crate::column::Texts;
use crate::memory::Grow;
use crate::parallel;

/// What the values of an INFO key belong to, as the `Number` of its header line says.
#[derive(Clone, Copy, PartialEq)]
pub enum Per {
    Record,
    /// `A`
    Alternate,
    /// `R`: the reference comes first.
    Allele,
    /// `0`: the key has no value, and is there or not.
    Flag,
}

pub struct Rows {
    /// The record of each row.
    pub records: Vec<u32>,
    /// The alternate allele, and then a column for each key. A missing value is empty.
    pub columns: Vec<Cells>,
}

/// `infos` may be None if there are no `keys`.
pub fn rows(alternates: &Texts, infos: Option<&Texts>, keys: &[(String, Per)]) -> Rows {
    let keys: Vec<_> = keys.iter().map(|(name, per)| (Finder::new(name), *per)).collect();
    let (n, split) = (alternates.len(), |records| split_records(alternates, infos, &keys, records));
    let parts = parallel::map(parallel::cut(0..n, 1 << 13), 8 * n, split);
    let mut records = Vec::new();
    parts.iter().for_each(|part| records.add_all(part.records.iter().copied()));
    let joined = |at| Cells::joined(&parts.iter().map(|part: &Rows| &part.columns[at]).collect::<Vec<_>>());
    Rows { records, columns: (0..=keys.len()).map(joined).collect() }
}

fn split_records(alternates: &Texts, infos: Option<&Texts>, keys: &[(Finder, Per)], records: Range<usize>) -> Rows {
    let mut columns: Vec<_> = (0..=keys.len()).map(|_| Cells::with_capacity(records.len())).collect();
    let (mut rows, mut spare, mut other_spare) = (Vec::new(), Vec::new(), Vec::new());
    for record in records {
        let mut n_alleles = 0;
        for allele in alternates.get(record, &mut spare).bytes().split(|&byte| byte == b',') {
            rows.add(record as u32);
            columns[0].append(allele);
            columns[0].end_cell();
            n_alleles += 1;
        }
        let info = infos.map_or(&[][..], |infos| infos.get(record, &mut other_spare).bytes());
        for ((key, per), column) in keys.iter().zip(&mut columns[1..]) {
            add_values(value(info, key), *per, n_alleles, column);
        }
    }
    Rows { records: rows, columns }
}

/// What follows `key=`, which is nothing for a flag.
fn value<'a>(info: &'a [u8], key: &Finder) -> Option<&'a [u8]> {
    key.find_iter(info).filter(|&at| at == 0 || info[at - 1] == b';').find_map(|at| {
        match &info[at + key.needle().len()..] {
            [] | [b';', ..] => Some(&[][..]),
            [b'=', rest @ ..] => Some(&rest[..memchr::memchr(b';', rest).unwrap_or(rest.len())]),
            _ => None,
        }
    })
}

fn add_values(value: Option<&[u8]>, per: Per, n_alleles: usize, column: &mut Cells) {
    let whole = if per == Per::Flag { if value.is_some() { b"1" } else { b"0" } } else { value.unwrap_or_default() };
    let skipped = usize::from(per == Per::Allele);
    let parts = || whole.split(|&byte| byte == b',');
    let is_each = matches!(per, Per::Alternate | Per::Allele) && parts().count() == n_alleles + skipped;
    // Annotators also declare `A` for a value for each transcript. With several alleles, none is known to be whose.
    let is_shared = matches!(per, Per::Record | Per::Flag) || (per == Per::Alternate && n_alleles == 1);
    let mut each = parts().skip(skipped);
    for _ in 0..n_alleles {
        let cell = if is_each { each.next() } else { is_shared.then_some(whole) };
        let (cell, start) = (cell.filter(|&cell| cell != b".").unwrap_or_default(), column.data.len());
        column.append(cell);
        // A list of numbers gets the separator that cannot be taken for a decimal mark.
        let is_number = |part: &[u8]| fast_float2::parse::<f64, _>(part).is_ok() || is_missing(part);
        if !cell.first().is_some_and(u8::is_ascii_alphabetic) && cell.contains(&b',') && parts().all(is_number) {
            column.data[start..].iter_mut().filter(|byte| **byte == b',').for_each(|byte| *byte = b';');
        }
        column.end_cell();
    }
}
