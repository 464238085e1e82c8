//! The keys of the rows of one class.

use std::ops::Range;

use crate::column::{BLOCK, KeyBlock, Numbers, RowBits, blocks, label, rows_with};
use crate::memory::{self, Grow};
use crate::random::Draws;
use crate::simd::{aligned, for_each_flagged, vectorized};
use crate::{Result, parallel};

/// From this many rows of a block on, decoding all its scores is cheaper than fetching theirs one by one.
const DENSE: usize = BLOCK / 32;

#[derive(Default)]
pub struct ClassKeys {
    /// The keys in row order, in a part for each thread.
    parts: Vec<Vec<i64>>,
    /// If they were asked for, the rows of the other class in each block.
    pub(super) others: Vec<RowBits>,
    /// Rows of the class that have no score.
    pub unscored: u64,
    /// Rows that have no label.
    pub unlabelled: u64,
}

impl ClassKeys {
    /// For the rows whose label code is `code`. Checks every label.
    pub fn new(labels: &Numbers, scores: &Numbers, code: u8, with_others: bool) -> Result<Self> {
        let (len, mut all) = (labels.len_with(scores)?, Self::default());
        let spans = parallel::cut(0..len, len.div_ceil(parallel::threads()).max(1 << 17).next_multiple_of(BLOCK));
        for part in parallel::map(spans, len, |span| Self::of_span(labels, scores, code, with_others, span)) {
            let part = part?;
            all.parts.extend(part.parts);
            all.others.add_all(part.others);
            (all.unscored, all.unlabelled) = (all.unscored + part.unscored, all.unlabelled + part.unlabelled);
        }
        Ok(all)
    }

    fn of_span(labels: &Numbers, scores: &Numbers, code: u8, with_others: bool, span: Range<usize>) -> Result<Self> {
        let (mut keys, mut others, mut members, mut unlabelled) = (Vec::new(), Vec::new(), 0, 0);
        let count = |bits: RowBits| bits.iter().map(|word| word.count_ones() as usize).sum::<usize>();
        let (mut buffer, mut block, mut kept, mut waiting) = (aligned(), KeyBlock::default(), aligned(), Vec::new());
        for rows in blocks(span.clone()) {
            let (codes, complete) = labels.labels(rows.clone(), &mut buffer)?;
            let chosen = rows_with(codes, code);
            let here = vectorized!(count(chosen));
            others.add_all(with_others.then(|| rows_with(codes, code ^ 1)));
            members += here;
            unlabelled += if complete { 0 } else { count(rows_with(codes, label::MISSING)) as u64 };
            if rows.start == span.start + 32 * BLOCK {
                // At this rate, so that the keys are seldom moved.
                keys.make_room(members * span.len().div_ceil(30 * BLOCK));
            }
            if (1..DENSE).contains(&here) {
                vectorized!(simd => for_each_flagged(simd, codes, code, |at| waiting.push((rows.start + at) as u32)));
            }
            if !waiting.is_empty() && (here >= DENSE || waiting.len() > BLOCK || rows.end == span.end) {
                keys.add_all(scores.keys_at(&waiting).flatten());
                waiting.clear();
            }
            if here >= DENSE {
                scores.keys(rows, &mut block);
                let len = block.keep(chosen, &mut kept);
                keys.make_room(len);
                keys.extend_from_slice(&kept[..len]);
            }
        }
        Ok(Self { unscored: (members - keys.len()) as u64, parts: vec![keys], others, unlabelled })
    }

    pub fn len(&self) -> usize {
        self.parts.iter().map(Vec::len).sum()
    }

    pub fn parts(&self) -> impl Iterator<Item = &[i64]> + Clone {
        self.parts.iter().map(Vec::as_slice)
    }
}

pub struct PositiveKeys {
    pub keys: Vec<i64>,
    pub unscored: u64,
    pub unlabelled: u64,
}

/// The keys of the positive rows, in row order. Checks every label.
pub fn positive_keys(labels: &Numbers, scores: &Numbers) -> Result<PositiveKeys> {
    let found = ClassKeys::new(labels, scores, label::POSITIVE, false)?;
    let mut keys = memory::with_capacity(found.len());
    found.parts().for_each(|part| keys.add_all(part.iter().copied()));
    Ok(PositiveKeys { keys, unscored: found.unscored, unlabelled: found.unlabelled })
}

/// The share of positive rows in a small sample of a column that is not empty.
pub(crate) fn positive_share(labels: &Numbers) -> f64 {
    let (probes, mut draws) = ((labels.len() / 256).clamp(32, 512), Draws::new(0, 0));
    (0..probes).filter(|_| labels.float(draws.below(labels.len())) == 1.0).count() as f64 / probes as f64
}
