//! Resampling with replacement, for any metric: each replicate says how often each unit was drawn.
//!
//! A *unit* is a row or a cluster. The draws follow from the seed and the replicate's number, so neither threads nor
//! batches change them. They do not depend on the order of the rows either, if the units are numbered by their content.

use std::ops::Range;

use crate::column::{BLOCK, Numbers, blocks};
use crate::random::{nth_draw, stream};
use crate::simd::vectorized;
use crate::{memory, parallel};

pub struct Resampler {
    seed: u64,
    /// The units of each stratum. As many are drawn from it as it has.
    strata: Vec<Range<usize>>,
}

impl Resampler {
    /// Units are numbered stratum after stratum. Each stratum must have under 2^32.
    pub fn new(seed: u64, stratum_sizes: &[usize]) -> Self {
        let strata = stratum_sizes.iter().scan(0, |end, size| Some(std::mem::replace(end, *end + size)..*end));
        Self { seed, strata: memory::collected(strata) }
    }

    pub fn units(&self) -> usize {
        self.strata.last().map_or(0, |last| last.end)
    }

    /// Writes how often each unit is drawn. A byte is enough: the chance of k draws is under 1/k!.
    pub fn draw(&self, replicate: usize, counts: &mut [u8]) {
        let (stream, mut drawn) = (stream(self.seed, replicate as u64), [0u32; BLOCK]);
        counts.fill(0);
        for stratum in &self.strata {
            let (counts, size) = (&mut counts[stratum.clone()], u64::from(stratum.len() as u32));
            for draws in blocks(stratum.clone()) {
                let (drawn, first) = (&mut drawn[..draws.len()], draws.start as u64);
                vectorized!([stream, size, first] {
                    for (at, unit) in drawn.iter_mut().enumerate() {
                        // The top of a 64-bit by 32-bit product, from the halves that SIMD can multiply.
                        let bits = nth_draw(stream, first + at as u64);
                        *unit = (((bits >> 32) * size + ((u64::from(bits as u32) * size) >> 32)) >> 32) as u32;
                    }
                });
                count(drawn, counts);
            }
        }
    }

    /// `statistic` of each replicate's counts, in threads. `work` is about how many rows it reads.
    pub fn map<S, T: Send>(
        &self,
        replicates: Range<usize>,
        work: usize,
        space: impl Fn() -> S + Sync,
        statistic: impl Fn(&mut S, &[u8]) -> T + Sync,
    ) -> Vec<T> {
        let (work, space) = (replicates.len().saturating_mul(work), || (memory::zeroed(self.units()), space()));
        parallel::map_with(replicates, work, space, |(counts, space), replicate| {
            self.draw(replicate, counts);
            statistic(space, counts)
        })
    }
}

#[inline(never)]
fn count(drawn: &[u32], counts: &mut [u8]) {
    let mut add = |&unit: &u32| counts[unit as usize] = counts[unit as usize].wrapping_add(1);
    let (groups, rest) = drawn.as_chunks::<8>();
    groups.iter().for_each(|group| group.iter().for_each(&mut add));
    rest.iter().for_each(add);
}

/// The unit of each row, and the number of units: the clusters if there are any, else the rows.
///
/// They are numbered by a hash of their values, so neither the order of the rows, nor the names of the clusters, nor
/// the scale of the weights matters. Units that tie are alike, and may change places.
pub fn units(columns: &[&Numbers], weights: Option<&Numbers>, clusters: Option<&[u32]>) -> (Vec<u32>, usize) {
    let len = columns[0].len();
    let unit_of = |row: usize| clusters.map_or(row, |codes| codes[row] as usize);
    let n_units = (0..len).map(unit_of).max().map_or(0, |last| last + 1);
    let mut contents = memory::collected((0..n_units as u32).map(|unit| (0u64, 0f64, unit)));
    let mut buffer = [0.0; BLOCK];
    for rows in blocks(0..len) {
        let mut hashes = [0; BLOCK];
        for column in columns {
            for (hash, &mut value) in hashes.iter_mut().zip(column.floats(rows.clone(), &mut buffer)) {
                *hash = nth_draw(*hash ^ if value.is_nan() { u64::MAX } else { (value + 0.0).to_bits() }, 0);
            }
        }
        let weights = weights.map(|weights| weights.floats(rows.clone(), &mut buffer));
        for (at, row) in rows.enumerate() {
            let (hash, weight, _) = &mut contents[unit_of(row)];
            *hash = hash.wrapping_add(hashes[at]);
            *weight += weights.as_ref().map_or(0.0, |weights| weights[at].max(0.0) * hashes[at] as f64);
        }
    }
    contents.sort_unstable_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
    let mut numbers = memory::zeroed(n_units);
    (0..).zip(contents).for_each(|(number, (_, _, unit))| numbers[unit as usize] = number);
    (memory::collected((0..len).map(|row| numbers[unit_of(row)])), n_units)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_stratum_keeps_its_size_and_each_unit_is_as_likely() {
        let (resampler, runs) = (Resampler::new(7, &[1, 0, 3, 700]), 4000);
        let mut totals = [0.0; 704];
        for counts in resampler.map(0..runs, 704, || (), |(), counts| counts.to_vec()) {
            let drawn = |units: Range<usize>| counts[units].iter().map(|&count| usize::from(count)).sum::<usize>();
            assert_eq!([drawn(0..1), drawn(1..4), drawn(4..704)], [1, 3, 700]);
            totals.iter_mut().zip(counts).for_each(|(total, count)| *total += f64::from(count) / runs as f64);
        }
        assert!(totals.iter().all(|mean| (mean - 1.0).abs() < 4.5 / (runs as f64).sqrt()));
    }
}
