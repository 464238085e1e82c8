//! Sorting records by their first word: into buckets that fit the cache, and then each bucket.

use crate::column::BLOCK;
use crate::order::ThresholdSearch;
use crate::random::Draws;
use crate::{Result, Scratch, parallel};

/// Fewer records than this are sorted in one piece.
const SHORT: usize = 100_000;
const RECORDS_PER_BUCKET: usize = 8192;
const SAMPLES_PER_BUCKET: usize = 8;

pub(crate) fn sorted<const N: usize>(mut records: Scratch<[i64; N]>) -> Result<Scratch<[i64; N]>>
where
    [i64; N]: bytemuck::Pod,
{
    let len = records.len();
    if len < SHORT {
        sort_in_one_piece(&mut records);
        return Ok(records);
    }
    let limits = bucket_limits(&records);
    let (search, n_buckets) = (ThresholdSearch::new(&limits, len), limits.len() + 1);
    let mut buckets = Scratch::<u16>::zeroed(len)?;
    let span = len.div_ceil(16);
    let counts = parallel::map(records.chunks(span).zip(buckets.chunks_mut(span)), len, |(records, buckets)| {
        let (mut counts, mut keys, mut found) = (vec![0; n_buckets], [0; BLOCK], [0; BLOCK]);
        for (records, buckets) in records.chunks(BLOCK).zip(buckets.chunks_mut(BLOCK)) {
            keys.iter_mut().zip(records).for_each(|(key, record)| *key = record[0]);
            search.intervals(&keys[..records.len()], &mut found);
            for (bucket, &found) in buckets.iter_mut().zip(&found) {
                *bucket = (found / 2) as u16;
                counts[usize::from(*bucket)] += 1;
            }
        }
        counts
    });

    let mut out = Scratch::<[i64; N]>::zeroed(len)?;
    let sizes = (0..n_buckets).flat_map(|bucket| counts.iter().map(move |counts| counts[bucket]));
    let mut places: Vec<Vec<_>> = counts.iter().map(|_| Vec::new()).collect();
    for (index, run) in split(&mut out, sizes).enumerate() {
        places[index % counts.len()].push(run.iter_mut());
    }
    parallel::map(
        records.chunks(span).zip(buckets.chunks(span)).zip(places),
        len,
        |((records, buckets), mut places)| {
            for (record, &bucket) in records.iter().zip(buckets) {
                if let Some(place) = places[usize::from(bucket)].next() {
                    crate::simd::prefetch(std::ptr::from_ref(place).wrapping_add(8));
                    *place = *record;
                }
            }
        },
    );
    let sizes = (0..n_buckets).map(|bucket| counts.iter().map(|counts| counts[bucket]).sum());
    parallel::map(split(&mut out, sizes), len, sort_in_one_piece);
    Ok(out)
}

fn sort_in_one_piece<const N: usize>(records: &mut [[i64; N]]) {
    records.sort_unstable_by_key(|record| record[0]);
}

/// Distinct keys that split a random sample of the records evenly.
fn bucket_limits<const N: usize>(records: &[[i64; N]]) -> Vec<i64> {
    let (mut draws, count) = (Draws::new(0, 0), (records.len() / RECORDS_PER_BUCKET).min(512) * SAMPLES_PER_BUCKET);
    let mut sample: Vec<i64> = (0..count).map(|_| records[draws.below(records.len())][0]).collect();
    sample.sort_unstable();
    let mut limits: Vec<i64> = sample.into_iter().step_by(SAMPLES_PER_BUCKET).skip(1).collect();
    limits.dedup();
    limits
}

fn split<T>(mut values: &mut [T], sizes: impl Iterator<Item = usize>) -> impl Iterator<Item = &mut [T]> {
    sizes.filter_map(move |size| values.split_off_mut(..size))
}
