//! Which rows have the same id. Unless only a few are suspected, partition the hashes and find equal ones in cache.
//! Either way, confirm on the text.

use foldhash::HashMap;

use super::spelling::is_no_id_mark;
use super::suspects::{HashRows, suspects};
use super::{Duplicates, PartialScores};
use crate::column::{Text, Texts};
use crate::memory::{self, Grow};
use crate::order::Leaders;
use crate::order::partition::{Partition, TILE};
use crate::simd::{prefetch, vectorized};
use crate::{Result, Scratch, parallel};

const ROWS_PER_BUCKET: usize = 10_000;
/// An entry is 32 bits of hash above a row number. With this bit set, the hash has given way to an earlier row.
const REPEAT: i64 = 1 << 31;

/// Each row's gene. Genes are numbered in order of first appearance, and a row without an id is a gene of its own.
pub struct Groups {
    pub codes: Scratch<u32>,
    pub n_genes: usize,
}

impl Groups {
    /// The first row of each gene.
    pub fn first_rows(&self) -> Vec<u32> {
        let (mut rows, mut next) = (memory::zeroed(self.n_genes + 1), 0);
        for (row, &code) in (0..).zip(&*self.codes) {
            rows[next] = row;
            next += usize::from(code as usize == next);
        }
        rows.truncate(self.n_genes);
        rows
    }

    /// Keeps the first of each gene's rows. `rows` must ascend, and hold all the rows of their genes.
    pub(super) fn keep_first(&self, rows: &mut Vec<u32>) {
        // Genes are numbered as they first appear, so a first row is one with a higher code than all before it.
        let mut next = 0;
        rows.retain(|&row| {
            let first = self.codes[row as usize] >= next;
            next = next.max(self.codes[row as usize] + 1);
            first
        });
    }

    /// A column of the table whose `ids` these are, with an entry for each gene.
    pub fn collapse(&self, ids: &Texts, column: &PartialScores, rule: Duplicates) -> Result<PartialScores> {
        column.collapse(self, rule, ids, |row| row)
    }
}

fn same_id(ids: &Texts, id: Text, row: usize, marks_are_missing: bool, spare: &mut Vec<u8>) -> bool {
    let other = ids.get(row, spare);
    let (len, other_len) = (id.bytes().len(), other.bytes().len());
    let equal = len == other_len
        && if len <= 16 {
            (id.word(0) == other.word(0)) & (id.word(1) == other.word(1))
        } else {
            id.bytes() == other.bytes()
        };
    equal && !(marks_are_missing && is_no_id_mark(id.bytes()))
}

/// The groups, or `None` if no id repeats, and what `hash_rows` gathered from each part of the column.
pub(super) fn find_groups<G: Default + Send>(
    ids: &Texts,
    marks_are_missing: bool,
    hash_rows: &dyn HashRows<G>,
) -> Result<(Option<Groups>, Vec<G>)> {
    let Some((rows, gathered)) = suspects(ids.len(), hash_rows)? else {
        return by_partition(ids, marks_are_missing, hash_rows);
    };
    let repeats = repeats_among(ids, &rows, marks_are_missing);
    if repeats.is_empty() {
        return Ok((None, gathered));
    }
    Ok((Some(number_around(ids.len(), &repeats)?), gathered))
}

/// The groups of a column in which only the rows of `repeats`, which ascend, are not the first of their gene.
fn number_around(len: usize, repeats: &[(u32, u32)]) -> Result<Groups> {
    let mut codes = Scratch::zeroed(len)?;
    parallel::map((0..).step_by(TILE).zip(codes.chunks_mut(TILE)), len, |(mut row, mut codes): (u32, &mut [u32])| {
        let mut before = repeats.partition_point(|repeat| repeat.0 < row);
        while !codes.is_empty() {
            let run = repeats.get(before).map_or(usize::MAX, |next| (next.0 - row) as usize + 1).min(codes.len());
            (row - before as u32..).zip(&mut codes[..run]).for_each(|(gene, code)| *code = gene);
            (row, codes, before) = (row + run as u32, &mut codes[run..], before + 1);
        }
    });
    repeats.iter().for_each(|&(row, first)| codes[row as usize] = codes[first as usize]);
    Ok(Groups { codes, n_genes: len - repeats.len() })
}

/// Those of these ascending rows that have the id of an earlier one, each with the first that has it.
fn repeats_among(ids: &Texts, rows: &[u32], marks_are_missing: bool) -> Vec<(u32, u32)> {
    let (mut first_seen, mut spare, mut repeats) = (HashMap::default(), Vec::new(), Vec::new());
    for (at, &row) in rows.iter().enumerate() {
        ids.prefetch_ahead(rows, at);
        let id = ids.get(row as usize, &mut spare).bytes();
        first_seen.make_room(1);
        let first = *first_seen.entry(memory::copied(id)).or_insert(row);
        if first != row && !(marks_are_missing && is_no_id_mark(id)) {
            repeats.add((row, first));
        }
    }
    repeats
}

fn by_partition<G: Default + Send>(
    ids: &Texts,
    marks_are_missing: bool,
    hash_rows: &dyn HashRows<G>,
) -> Result<(Option<Groups>, Vec<G>)> {
    // With only a few buckets, each row would wait for the cursor that the one before it moved.
    let n_buckets = (ids.len() / ROWS_PER_BUCKET).max(ids.len().min(4096) / 256).next_power_of_two().min(2048);
    let mut entries = Scratch::zeroed(ids.len())?;
    let (mut partition, gathered) =
        Partition::new(&mut entries, &mut [], n_buckets + 1, |rows, entries, buckets, block, found| {
            hash_rows(rows.clone(), block, entries, found);
            vectorized!([n_buckets] {
                for ((entry, bucket), row) in entries.iter_mut().zip(buckets).zip(rows.clone()) {
                    *bucket = if *entry == 0 { n_buckets as u32 } else { *entry as u32 & (n_buckets as u32 - 1) };
                    *entry = *entry & !0xffff_ffff | row as i64;
                }
            });
            Ok(())
        })?;
    partition.map_buckets(1, <(Leaders, Vec<i64>)>::default, |(leaders, buffer), buckets| {
        for bucket in buckets.range.clone().filter(|&bucket| bucket < n_buckets) {
            let entries = buckets.gather(bucket, buffer);
            mark_repeats(entries, leaders.find(entries, !0xffff_ffff));
            buckets.put_back(bucket, entries);
        }
    });
    let mut leaders = Scratch::zeroed(ids.len())?;
    let tiles = entries.chunks(TILE).zip(leaders.chunks_mut(TILE)).enumerate();
    let strays = parallel::map(tiles, ids.len(), |(tile, (entries, leaders))| {
        confirm(ids, tile * TILE, entries, leaders, marks_are_missing)
    });
    drop(entries);
    // These rows share a hash with an earlier row of another id, so their equals are all among them.
    let repeats = repeats_among(ids, &memory::collected(strays.into_iter().flatten()), marks_are_missing);
    Ok((number_genes(leaders, &repeats), gathered))
}

/// Points each entry that shares a hash at the first row with it.
fn mark_repeats(entries: &mut [i64], leaders: &[u32]) {
    for (index, &leader) in leaders.iter().enumerate().filter(|&(index, &leader)| leader as usize != index) {
        entries[index] = entries[leader as usize] << 32 | REPEAT | entries[index] & (REPEAT - 1);
    }
}

/// Writes the leader of each row of a tile, and returns the rows whose text differs from their leader's.
fn confirm(ids: &Texts, first: usize, entries: &[i64], leaders: &mut [u32], marks_are_missing: bool) -> Vec<u32> {
    for &entry in entries {
        let row = (entry & (REPEAT - 1)) as u32;
        leaders[row as usize - first] = if entry & REPEAT == 0 { row } else { (entry >> 32) as u32 };
    }
    // The repeats are listed first, without a branch, so that many of their leaders' texts can be awaited at once.
    let (mut rows, mut len) = (memory::zeroed::<u32>(leaders.len() + 1), 0);
    for (row, &leader) in (first as u32..).zip(&*leaders) {
        rows[len] = row;
        len += usize::from(leader != row);
    }
    let earlier = memory::collected(rows[..len].iter().map(|&row| leaders[row as usize - first]));
    let (mut strays, mut spare, mut other_spare) = (Vec::new(), Vec::new(), Vec::new());
    for (at, (&row, &leader)) in rows.iter().zip(&earlier).enumerate() {
        ids.prefetch_ahead(&earlier, at);
        let id = ids.get(row as usize, &mut spare);
        if !same_id(ids, id, leader as usize, marks_are_missing, &mut other_spare) {
            leaders[row as usize - first] = row;
            if !(marks_are_missing && is_no_id_mark(id.bytes())) {
                strays.add(row);
            }
        }
    }
    strays
}

/// `codes` holds the leader of each row, apart from the rows of `repeats`.
fn number_genes(mut codes: Scratch<u32>, repeats: &[(u32, u32)]) -> Option<Groups> {
    repeats.iter().for_each(|&(row, first)| codes[row as usize] = first);
    let (slice, mut n_genes) = (&mut *codes, 0);
    for row in 0..slice.len() {
        slice.get(row + 32).inspect(|&&ahead| prefetch(slice.as_ptr().wrapping_add(ahead as usize)));
        let leader = slice[row] as usize;
        slice[row] = n_genes as u32;
        slice[row] = slice[leader];
        n_genes += usize::from(leader == row);
    }
    (n_genes < codes.len()).then_some(Groups { codes, n_genes })
}
