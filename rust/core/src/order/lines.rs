//! How many of millions of unsorted keys lie above another key, from one visit to one cache line.
//!
//! A key has a *position* that rises with it: the number of a line, and a 16-bit fingerprint within the line. The range
//! of the keys is cut into equal zones, and a zone into as many equal lines as its keys call for. A line holds
//!
//! ```text
//! | 30 fingerprints, in any order, then zeros | the keys in all later lines (31 bits) | overflowed (1 bit) |
//! ```

use fearless_simd::{Simd, prelude::*, u16x32};

use super::ClassKeys;
use crate::column::BLOCK;
use crate::memory::Grow;
use crate::simd::{Aligned, aligned, keep, prefetch, unrolled, vectorized};
use crate::{Result, Scratch, parallel};

const PLACES: usize = 30;
/// Up to this many keys, making the zones takes much of the time, and the lines are all in cache.
const FEW_KEYS: usize = 1 << 15;
const OVERFLOWED: u32 = 1 << 31;
const AHEAD: usize = 48;

type Line = [u16; 32];
/// Room for the positions of a block of keys, and for looking ahead of the last.
pub(super) type Positions = Aligned<u64, { BLOCK + AHEAD }>;

#[inline(always)]
fn header_of(line: &Line) -> u32 {
    bytemuck::pod_read_unaligned(bytemuck::cast_slice(&line[PLACES..]))
}

#[inline(always)]
fn set_header(line: &mut Line, header: u32) {
    line[PLACES..].copy_from_slice(&bytemuck::cast::<_, [u16; 2]>(header));
}

#[derive(Clone, Copy)]
struct Zoning {
    /// The bits of a key that lie within its zone.
    shift: u32,
    /// The zone of the lowest key is 1. Zone 0 and the last take the keys beyond either end.
    origin: i64,
    last: i64,
}

impl Zoning {
    fn new(low: i64, high: i64, most_zones: u64) -> Self {
        let fits = |shift: &u32| (high >> shift).abs_diff(low >> shift) < most_zones;
        let shift = (2..64).find(fits).unwrap_or(63);
        Self { shift, origin: (low >> shift) - 1, last: (high >> shift) - (low >> shift) + 2 }
    }

    fn zones(self, keys: &[i64], zones: &mut [u32]) {
        let Self { shift, origin, last } = self;
        vectorized!([shift, origin, last] {
            for (zone, &key) in zones.iter_mut().zip(keys) {
                *zone = ((key >> shift) - origin).max(0).min(last) as u32;
            }
        });
    }
}

pub(super) struct Lines {
    zoning: Zoning,
    /// For each zone, its first line in the high half, and how many it has in the low half.
    zones: Vec<u64>,
    all: Scratch<Line>,
    /// Whether keys that share a position are equal.
    exact: bool,
}

/// A key that positions alone cannot place.
#[derive(Clone, Copy)]
pub(super) struct Unsettled {
    pub(super) key: i64,
    /// The keys above this position have been counted.
    pub(super) last: u64,
}

impl Lines {
    /// `keys` must not be empty. Two different keys of their column differ in more than their low `idle_bits`.
    pub(super) fn new(keys: &ClassKeys, idle_bits: u32) -> Result<Self> {
        let widen = |(low, high): (i64, i64), (a, b): (i64, i64)| (low.min(a), high.max(b));
        let ends =
            |part: &[i64]| vectorized!(part.iter().fold((i64::MAX, i64::MIN), |ends, &key| widen(ends, (key, key))));
        let (low, high) = parallel::map(keys.parts(), keys.len(), ends).into_iter().fold((i64::MAX, i64::MIN), widen);
        // Keys crowd at one end of a wide zone, so its lines need more room.
        let (most_zones, keys_a_line) = match keys.len() {
            // Floats of both signs span so many powers of two that each zone takes a whole one.
            ..=FEW_KEYS if Zoning::new(low, high, 2048).shift > f64::MANTISSA_DIGITS - 3 => (4096, 4),
            ..=FEW_KEYS => (2048, 8),
            _ if Zoning::new(low, high, 4096).shift > f64::MANTISSA_DIGITS - 7 => (1 << 14, 15),
            _ => (4096, 15),
        };
        let zoning = Zoning::new(low, high, most_zones);
        let n_zones = zoning.last as usize + 1;
        let counts = parallel::map(keys.parts(), keys.len(), |part| {
            let (mut counts, mut zones) = (vec![0u32; n_zones], aligned());
            for keys in part.chunks(BLOCK) {
                zoning.zones(keys, &mut zones);
                unrolled(keys, &mut zones, |_, zone| counts[*zone as usize] += 1);
            }
            counts
        });
        let counts: Vec<u32> = (0..n_zones).map(|zone| counts.iter().map(|counts| counts[zone]).sum()).collect();
        // For a narrow type it costs little to give every possible key a position of its own.
        let lines_for_exact = 1u32 << zoning.shift.saturating_sub(idle_bits + 15).min(31);
        let exact = lines_for_exact <= 64 && idle_bits > 0 || lines_for_exact == 1;
        let (mut zones, mut next, mut after_keys) = (vec![0; n_zones], 0, true);
        for (zone, &count) in zones.iter_mut().zip(&counts) {
            let lines =
                if count == 0 { 0 } else { count.div_ceil(keys_a_line).max(if exact { lines_for_exact } else { 1 }) };
            // Neighbouring zones without keys share one empty line.
            next += u32::from(count == 0 && after_keys);
            *zone = u64::from(next - u32::from(count == 0)) << 32 | u64::from(lines);
            (next, after_keys) = (next + lines, count > 0);
        }
        let mut table = Self { zoning, zones, all: Vec::new().into(), exact };
        table.all = table.filled(keys, &counts, Scratch::zeroed(next as usize)?);
        Ok(table)
    }

    /// Each thread fills the lines of its own zones, with the keys that it picks from all.
    fn filled(&self, keys: &ClassKeys, counts: &[u32], mut lines: Scratch<Line>) -> Scratch<Line> {
        let (threads, n_lines) = (if keys.len() < 1 << 16 { 1 } else { parallel::threads().min(8) }, lines.len());
        let first_zone =
            |share: usize| self.zones.partition_point(|zone| ((zone >> 32) as usize) < share * n_lines / threads);
        let first_line = |zone: usize| self.zones.get(zone).map_or(n_lines, |zone| (zone >> 32) as usize);
        let mut rest = &mut *lines;
        let shares = (0..threads).map(|share| {
            let zones = first_zone(share)..first_zone(share + 1);
            let own = rest.split_off_mut(..first_line(zones.end) - first_line(zones.start)).unwrap_or_default();
            (first_line(zones.start), zones, own)
        });
        let Zoning { shift, origin, .. } = self.zoning;
        parallel::map(shares, keys.len(), |(first, zones, lines)| {
            let mut above: u32 = counts[zones.end..].iter().sum();
            let (mut own, mut positions) =
                (Aligned::<i64, { 2 * BLOCK }>::default(), Aligned::<u64, { 2 * BLOCK + AHEAD }>::default());
            let (low, high) = (zones.start as i64 + origin, zones.end as i64 + origin);
            for keys in keys.parts().flat_map(|part| part.chunks(2 * BLOCK)) {
                let len = vectorized!(simd => keep(simd, keys, &mut own, #[inline(always)] |at, some| {
                    prefetch(keys.as_ptr().wrapping_add(at + 2 * BLOCK));
                    let zones = some >> shift;
                    (zones.simd_ge(low) & zones.simd_lt(high)).to_bitmask() as u8
                }));
                self.positions(&own[..len], &mut positions);
                let line_of = |position: u64| ((position >> 16) as usize).wrapping_sub(first);
                positions[..AHEAD].iter().for_each(|&ahead| prefetch(lines.as_ptr().wrapping_add(line_of(ahead))));
                for (&position, &ahead) in positions[..len].iter().zip(&positions[AHEAD..]) {
                    prefetch(lines.as_ptr().wrapping_add(line_of(ahead)));
                    let line = &mut lines[line_of(position)];
                    let count = header_of(line);
                    line[(count as usize).min(PLACES - 1)] = position as u16;
                    set_header(line, count + 1);
                }
            }
            for line in lines.iter_mut().rev() {
                let count = header_of(line);
                set_header(line, above | if count as usize > PLACES { OVERFLOWED } else { 0 });
                above += count;
            }
        });
        lines
    }

    pub(super) fn len(&self) -> usize {
        self.all.len()
    }

    /// Writes the position of each key. No fingerprint is 0, which marks an empty place.
    pub(super) fn positions(&self, keys: &[i64], positions: &mut [u64]) {
        let (zoning, zones, mut numbers) = (self.zoning, self.zones.as_slice(), aligned());
        for (keys, positions) in keys.chunks(BLOCK).zip(positions.chunks_mut(BLOCK)) {
            zoning.zones(keys, &mut numbers);
            unrolled(&numbers[..keys.len()], positions, |zone, out| *out = zones[zone as usize]);
            vectorized!([zoning] {
                for (position, &key) in positions.iter_mut().zip(keys) {
                    let within = (key as u64) << (64 - zoning.shift) >> 32;
                    *position = (*position >> 32 << 16) + ((within * u64::from(*position as u32)) >> 16);
                    *position |= u64::from(*position << 48 == 0);
                }
            });
        }
    }

    /// Twice the number of the table's keys above these keys, ties counting half, apart from what is left `unsettled`.
    pub(super) fn doubled_above(&self, keys: &[i64], positions: &mut Positions, unsettled: &mut Vec<Unsettled>) -> u64 {
        self.positions(keys, positions);
        vectorized!(simd => self.count(simd, keys, positions, unsettled))
    }

    /// A group of keys is counted in vectors, on the chance that none of them ties or meets an overflow.
    #[inline(always)]
    fn count<S: Simd>(&self, simd: S, keys: &[i64], positions: &Positions, unsettled: &mut Vec<Unsettled>) -> u64 {
        const GROUP: usize = 16;
        let (lines, zero) = (&*self.all, u16x32::splat(simd, 0));
        let in_use = u16x32::from_fn(simd, |place| u16::from(place < PLACES));
        let fetch = |position: u64| prefetch(lines.as_ptr().wrapping_add((position >> 16) as usize));
        positions[..AHEAD].iter().for_each(|&ahead| fetch(ahead));
        let ((groups, rest), (mut higher, mut equal, mut headers)) = (keys.as_chunks::<GROUP>(), (zero, zero, 0));
        let mut doubled = 0;
        for (start, keys) in (0..).step_by(GROUP).zip(groups) {
            let (window, before) = (&positions[start..][..GROUP + AHEAD], (higher, equal, headers));
            for at in 0..GROUP {
                fetch(window[at + AHEAD]);
                let (line, fingerprint) = (&lines[(window[at] >> 16) as usize], window[at] as u16);
                let held = u16x32::simd_from(simd, *line);
                higher = held.simd_gt(fingerprint).select(higher + in_use, higher);
                equal = held.simd_eq(fingerprint).select(equal + in_use, equal);
                headers += u64::from(header_of(line));
            }
            if headers - before.2 >= u64::from(OVERFLOWED) || !self.exact && equal.simd_gt(before.1).any_true() {
                (higher, equal, headers) = before;
                doubled += self.one_by_one(keys, window, unsettled);
            }
        }
        doubled += self.one_by_one(rest, &positions[groups.len() * GROUP..], unsettled);
        doubled + 2 * (headers + u64::from(higher.reduce_sum())) + u64::from(equal.reduce_sum())
    }

    #[inline(never)]
    fn one_by_one(&self, keys: &[i64], positions: &[u64], unsettled: &mut Vec<Unsettled>) -> u64 {
        let mut doubled = 0;
        vectorized!(simd => for (&key, &position) in keys.iter().zip(positions) {
            let line = &self.all[(position >> 16) as usize];
            let (header, held) = (header_of(line), u16x32::simd_from(simd, *line));
            let count = |places: u64| u64::from((places % (1 << PLACES)).count_ones());
            let higher = count(held.simd_gt(position as u16).to_bitmask());
            let equal = count(held.simd_eq(position as u16).to_bitmask());
            doubled += 2 * u64::from(header & !OVERFLOWED);
            if header & OVERFLOWED != 0 {
                unsettled.add(Unsettled { key, last: position | 0xffff });
            } else if equal > 0 && !self.exact {
                unsettled.add(Unsettled { key, last: position });
                doubled += 2 * higher;
            } else {
                doubled += 2 * higher + equal;
            }
        });
        doubled
    }
}
