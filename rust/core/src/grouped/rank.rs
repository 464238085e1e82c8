//! pandas' `rank`: of columns, of the rows across them, and within groups.

use std::ops::Range;

use super::counts::{Counter, LARGE, count_column, unpack};
use super::grouping::{Shares, batches, read_keys};
use crate::column::{BLOCK, KeyBlock, Numbers, blocks};
use crate::memory::{collected, with_capacity};
use crate::scratch::reuse;
use crate::simd::{prefetch, vectorized};
use crate::{Result, Scratch, parallel};

/// The values that a thread takes at a time.
const JOB: usize = 1 << 15;
/// The lines that are turned together, so that each place gets a whole cache line of keys.
const TURNED: usize = 8;

/// The rank that tied values get.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    Average,
    Min,
    Max,
    /// As `Min`, counting distinct values.
    Dense,
    /// In the order of their rows.
    First,
}

#[derive(Clone, Copy, Debug)]
pub struct Rule {
    pub method: Method,
    /// Whether ranks are divided by the highest that there could be.
    pub as_fraction: bool,
}

impl Rule {
    /// Replaces the packed counts of the `n_ranked` values of one ranking with the bits of their ranks.
    fn finish(self, counts: &mut [i64], n_ranked: usize, spare: &mut Vec<u32>) {
        let (mut highest, whole) = (n_ranked as u32, |rank: u32| i64::from(rank) << 32);
        if matches!(self.method, Method::Dense | Method::First) {
            let seen = reuse(spare, n_ranked + 1);
            seen.fill(0);
            if self.method == Method::Dense {
                counts.iter().for_each(|&entry| seen[unpack(entry).1 as usize] = 1);
                (seen[0], highest) = (0, 0);
                for mark in &mut *seen {
                    highest += *mark;
                    *mark = highest;
                }
                counts.iter_mut().for_each(|entry| *entry = whole(seen[unpack(*entry).1 as usize]));
            } else {
                for entry in &mut *counts {
                    let (worse, no_better) = unpack(*entry);
                    if no_better > worse + 1 {
                        seen[worse as usize] += 1;
                        *entry = whole(worse + seen[worse as usize]);
                    }
                }
            }
        }
        let share_of_min = match self.method {
            Method::Min => 1.0,
            Method::Average => 0.5,
            _ => 0.0,
        };
        let (as_fraction, highest) = (self.as_fraction, f64::from(highest));
        let convert = |counts: &mut [i64]| {
            vectorized!([share_of_min, as_fraction, highest] {
                for entry in counts.iter_mut() {
                    let (worse, no_better) = unpack(*entry);
                    let (min, max) = (f64::from(worse as i32) + 1.0, f64::from(no_better as i32));
                    let rank = if no_better == 0 { f64::NAN } else { max + share_of_min * (min - max) };
                    *entry = (if as_fraction { rank / highest } else { rank }).to_bits() as i64;
                }
            });
        };
        match counts.len() {
            len @ LARGE.. => drop(parallel::map(counts.chunks_mut(JOB), len, convert)),
            _ => convert(counts),
        }
    }
}

#[derive(Default)]
struct Space {
    counter: Counter,
    spare: Vec<u32>,
}

impl Space {
    fn rank(&mut self, keys: &mut [i64], present: &[u8], rule: Rule) -> Result<()> {
        let n_ranked = self.counter.count_present(keys, present)?;
        rule.finish(keys, n_ranked, &mut self.spare);
        Ok(())
    }
}

/// Each of `parts` holds one or more lines of `length` values. Ranks each line, and writes them one after another.
pub fn rank_along(parts: &[Numbers], length: usize, rule: Rule, out: &mut [f64]) -> Result<()> {
    let (total, mut out) = (out.len(), bytemuck::cast_slice_mut::<_, i64>(out));
    let step = (JOB / length.max(1)).max(1) * length.max(1);
    let rows = parts.iter().flat_map(|part| parallel::cut(0..part.len(), step).map(move |rows| (part, rows)));
    let jobs = rows.filter_map(|(part, rows)| Some((part, rows.clone(), out.split_off_mut(..rows.len())?)));
    let shared = if length > LARGE { 0 } else { total };
    let done = parallel::map_with(jobs, shared, <(Space, Vec<u8>)>::default, |(space, present), (part, rows, out)| {
        if length > LARGE {
            let n_ranked = count_column(&part.slice(rows), out)?;
            rule.finish(out, n_ranked, &mut space.spare);
            return Ok(());
        }
        let present = reuse(present, out.len());
        read_keys(part, rows, out, present);
        out.chunks_mut(length).zip(present.chunks(length)).try_for_each(|(keys, flags)| space.rank(keys, flags, rule))
    });
    done.into_iter().collect()
}

/// As [`rank_along`], but ranks the values that lie at the same place in each line.
pub fn rank_across(parts: &[Numbers], length: usize, rule: Rule, out: &mut [f64]) -> Result<()> {
    if out.is_empty() {
        return Ok(());
    }
    let lines =
        collected(parts.iter().flat_map(|part| (0..part.len()).step_by(length).map(move |start| (part, start))));
    // Wide enough to repay a visit to each line, and if possible narrow enough for the turned copy to stay in cache.
    let width = (2 * JOB / lines.len()).clamp(64, BLOCK).min(length.div_ceil(parallel::threads())).next_multiple_of(8);
    let share = length.div_ceil(8 * parallel::threads()).next_multiple_of(width);
    let mut jobs = collected(parallel::cut(0..length, share).map(|places| (places, with_capacity(lines.len()))));
    let total = out.len();
    for line in bytemuck::cast_slice_mut::<_, i64>(out).chunks_mut(length) {
        jobs.iter_mut().zip(line.chunks_mut(share)).for_each(|((_, outs), out)| outs.push(out));
    }
    let job = |(space, tile): &mut (Space, Tile), (places, mut outs): (Range<usize>, Vec<&mut [i64]>)| {
        for columns in parallel::cut(0..places.len(), width) {
            tile.read(&lines, places.start + columns.start..places.start + columns.end);
            for (keys, present) in
                tile.keys.chunks_mut(tile.stride).zip(tile.present.chunks(tile.stride)).take(columns.len())
            {
                space.rank(&mut keys[..lines.len()], &present[..lines.len()], rule)?;
            }
            tile.write(&mut outs, columns);
        }
        Ok(())
    };
    parallel::map_with(jobs, total, Default::default, job).into_iter().collect()
}

/// The keys at some places of every line, turned so that those of one place are consecutive.
#[derive(Default)]
struct Tile {
    keys: Vec<i64>,
    present: Vec<u8>,
    stride: usize,
    blocks: [KeyBlock; TURNED],
}

impl Tile {
    fn read(&mut self, lines: &[(&Numbers, usize)], places: Range<usize>) {
        // An odd number of cache lines, or the places would compete for a few cache sets.
        self.stride = lines.len().next_multiple_of(TURNED) | TURNED;
        let (stride, len) = (self.stride, places.len() * self.stride);
        let (keys, present) = (reuse(&mut self.keys, len), reuse(&mut self.present, len));
        present.fill(1);
        let rows = |start: usize| start + places.start..start + places.end;
        for first in (0..lines.len()).step_by(TURNED) {
            for (line, block) in (first..lines.len()).zip(&mut self.blocks) {
                if let Some(&(part, start)) = lines.get(line + TURNED) {
                    let stored = part.stored(rows(start), part.number_type()).unwrap_or_default();
                    stored.iter().step_by(8).for_each(|value| prefetch(value));
                }
                lines[line].0.keys(rows(lines[line].1), block);
                if let Some(flags) = block.present() {
                    present[line..].iter_mut().step_by(stride).zip(flags).for_each(|(out, &flag)| *out = flag);
                }
            }
            // The last turn repeats its first line for those that it lacks.
            let read: [&[i64]; TURNED] = std::array::from_fn(|at| {
                &self.blocks[if first + at < lines.len() { at } else { 0 }].keys()[..places.len()]
            });
            for place in 0..places.len() {
                keys[place * stride + first..][..TURNED].copy_from_slice(&read.map(|keys| keys[place]));
            }
        }
    }

    fn write(&self, outs: &mut [&mut [i64]], places: Range<usize>) {
        for line in 0..outs.len() {
            if let Some(ahead) = outs.get(line + TURNED) {
                ahead[places.clone()].iter().step_by(8).for_each(|value| prefetch(value));
            }
            for (place, out) in outs[line][places.clone()].iter_mut().enumerate() {
                *out = self.keys[place * self.stride + line];
            }
        }
    }
}

/// Ranks each value within its group. A row whose code is not that of a group has no rank.
pub fn rank_groups(values: &Numbers, codes: &[u32], n_groups: usize, rule: Rule, out: &mut [f64]) -> Result<()> {
    values.check_len("by", codes.len())?;
    let of_present = codes_where_present(values, codes)?;
    let shares = Shares::count(of_present.as_deref().unwrap_or(codes), n_groups);
    let mut grouped = shares.scatter(|rows, keys, block: &mut KeyBlock| {
        values.keys(rows, block);
        keys.copy_from_slice(block.keys());
    })?;
    let (offsets, mut rest) = (&shares.offsets, &mut *grouped);
    let size = |groups: &Range<usize>| (offsets[groups.end] - offsets[groups.start]) as usize;
    let jobs =
        batches(offsets, JOB).into_iter().filter_map(|groups| Some((rest.split_off_mut(..size(&groups))?, groups)));
    let done = parallel::map_with(jobs, codes.len(), Space::default, |space, (mut keys, groups)| {
        let mut each = groups.filter_map(|group| keys.split_off_mut(..size(&(group..group + 1))));
        each.try_for_each(|keys| {
            space.counter.count(keys)?;
            rule.finish(keys, keys.len(), &mut space.spare);
            Ok(())
        })
    });
    done.into_iter().collect::<Result<()>>()?;
    shares.gather(&mut grouped, f64::NAN.to_bits() as i64, bytemuck::cast_slice_mut(out));
    Ok(())
}

/// The codes, with those of missing values out of every group. `None` if no value is missing.
fn codes_where_present(values: &Numbers, codes: &[u32]) -> Result<Option<Scratch<u32>>> {
    let lacks_any = |span| {
        let mut block = KeyBlock::default();
        blocks(span).any(|rows| {
            values.keys(rows, &mut block);
            block.present().is_some()
        })
    };
    if !parallel::map(parallel::spans(codes.len(), 0), codes.len(), lacks_any).contains(&true) {
        return Ok(None);
    }
    let mut masked = Scratch::zeroed(codes.len())?;
    parallel::map(parallel::cut(0..codes.len(), JOB).zip(masked.chunks_mut(JOB)), codes.len(), |(span, masked)| {
        let mut block = KeyBlock::default();
        masked.copy_from_slice(&codes[span.clone()]);
        for (rows, masked) in blocks(span).zip(masked.chunks_mut(BLOCK)) {
            values.keys(rows, &mut block);
            block.mark_missing(masked, u32::MAX);
        }
    });
    Ok(Some(masked))
}
