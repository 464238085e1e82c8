//! One score for each gene from the scores of its rows.

use super::Groups;
use crate::column::{BLOCK, KeyBlock, Numbers, blocks};
use crate::simd::prefetch;
use crate::{Error, Result, Scratch};

#[derive(Clone, Copy, Debug)]
pub enum Collapse {
    Best,
    Mean,
}

/// A column with a row for each gene, missing where all its rows are.
pub fn collapse(scores: &Numbers, groups: &Groups, how: Collapse) -> Result<Numbers> {
    scores.check_len("the gene ids", groups.codes.len())?;
    match how {
        Collapse::Best => best(scores, groups),
        Collapse::Mean => mean(scores, groups),
    }
}

fn best(scores: &Numbers, groups: &Groups) -> Result<Numbers> {
    let (mut best, mut present) = (Scratch::<i64>::zeroed(groups.n_genes)?, Scratch::<u8>::zeroed(groups.n_genes)?);
    let (keys, flags, mut block) = (&mut *best, &mut *present, KeyBlock::default());
    let codes = &*groups.codes;
    keys.fill(i64::MIN);
    for rows in blocks(0..scores.len()) {
        scores.keys(rows.clone(), &mut block);
        for (row, (key, &gene)) in rows.clone().zip(block.iter().zip(&codes[rows])) {
            let ahead = codes.get(row + 32).map_or(0, |&gene| gene as usize);
            prefetch(keys.as_ptr().wrapping_add(ahead));
            prefetch(flags.as_ptr().wrapping_add(ahead));
            keys[gene as usize] = keys[gene as usize].max(key.unwrap_or(i64::MIN));
            flags[gene as usize] |= u8::from(key.is_some());
        }
    }
    let present = flags.contains(&0).then_some(present);
    Ok(scores.with_keys(best, present))
}

/// Sums carry their rounding error, so that the mean does not depend on row order and equal means still tie.
fn mean(scores: &Numbers, groups: &Groups) -> Result<Numbers> {
    /// Scores this large are summed apart and scaled down, so that a sum cannot overflow.
    const HUGE: f64 = 1e290;
    const SCALE: f64 = (1u64 << 32) as f64;
    let (mut sums, mut buffer) = (Scratch::<[f64; 4]>::zeroed(groups.n_genes)?, [0.0; BLOCK]);
    let by_gene = &mut *sums;
    for rows in blocks(0..scores.len()) {
        for (&score, &gene) in scores.floats(rows.clone(), &mut buffer).iter().zip(&groups.codes[rows]) {
            let [sum, error, huge, count] = &mut by_gene[gene as usize];
            if score.abs() > HUGE {
                *huge += score / SCALE;
            } else if !score.is_nan() {
                let total = *sum + score;
                let added = total - *sum;
                *error += (*sum - (total - added)) + (score - added);
                *sum = total;
            }
            *count += f64::from(!score.is_nan());
        }
    }
    let mut means = Scratch::zeroed(groups.n_genes)?;
    for (mean, &[sum, error, huge, count]) in means.iter_mut().zip(&*sums) {
        if huge.is_nan() {
            return Err(Error::NoMean(scores.name().into()));
        }
        let rough = sum / count;
        *mean = rough + (rough.mul_add(-count, sum) + error) / count + huge / count * SCALE;
    }
    Ok(scores.with_floats(means))
}
