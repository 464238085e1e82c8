//! The running best score or sum of each gene, with its number of rows.

use std::ops::Range;

use super::collapse::floats;
use super::{Duplicates, PartialScores};
use crate::column::{BLOCK, KeyBlock, Numbers, blocks};
use crate::memory::{self, Grow};
use crate::simd::prefetch;
use crate::{Error, Result, Scratch};

/// Scores this large are summed apart and scaled down, so that a sum cannot overflow.
const HUGE: f64 = 1e290;
const SCALE: f64 = (1u64 << 32) as f64;

/// A sum that carries its rounding error, so that a mean does not depend on row order and equal means still tie.
#[derive(Clone, Copy, Default)]
struct FloatSum {
    sum: f64,
    error: f64,
    huge: f64,
    count: f64,
}

impl FloatSum {
    #[inline(always)]
    fn add(&mut self, term: f64) {
        let total = self.sum + term;
        let added = total - self.sum;
        self.error += (self.sum - (total - added)) + (term - added);
        self.sum = total;
    }

    /// The mean and its remainder.
    fn mean(self) -> (f64, f64) {
        let rest = |mean: f64| mean.mul_add(-self.count, self.sum) + self.error;
        let rough = self.sum / self.count;
        let mean = rough + rest(rough) / self.count;
        (mean + self.huge / self.count * SCALE, rest(mean))
    }
}

enum ByGene {
    /// The best key and the number of rows.
    Best(Vec<(i64, u64)>),
    FloatMean(Vec<FloatSum>),
    /// The sum of the keys, which for integers are the values give or take a constant, and the number of rows.
    IntegerMean(Vec<(i128, u64)>),
}

/// What is known of each gene while the entries of a column are added.
pub(super) struct Totals<'a> {
    column: &'a PartialScores,
    by_gene: ByGene,
}

fn grown<T: Clone>(totals: &mut Vec<T>, len: usize, nothing: T) -> &mut [T] {
    totals.make_room(len - totals.len());
    totals.resize(len, nothing);
    totals
}

impl<'a> Totals<'a> {
    pub(super) fn new(column: &'a PartialScores, rule: Duplicates) -> Self {
        let by_gene = match rule {
            Duplicates::Mean if column.scores.number_type().is_float() => ByGene::FloatMean(Vec::new()),
            Duplicates::Mean => ByGene::IntegerMean(Vec::new()),
            _ => ByGene::Best(Vec::new()),
        };
        Self { column, by_gene }
    }

    /// Adds these entries, given the gene of each.
    pub(super) fn add(&mut self, entries: Range<usize>, genes: &[u32], n_genes: usize) {
        let PartialScores { scores, n_rows, remainders } = self.column;
        let (mut block, mut values) = (KeyBlock::default(), [0.0; BLOCK]);
        let (mut counts, mut rests) = ([1.0; BLOCK], [0.0; BLOCK]);
        for (rows, genes) in blocks(entries).zip(genes.chunks(BLOCK)) {
            n_rows.iter().for_each(|n_rows| _ = n_rows.floats(rows.clone(), &mut counts));
            remainders.iter().for_each(|remainders| _ = remainders.floats(rows.clone(), &mut rests));
            match &mut self.by_gene {
                ByGene::Best(totals) => {
                    scores.keys(rows, &mut block);
                    add_best(grown(totals, n_genes, (i64::MIN, 0)), genes, &block, n_rows.as_ref().map(|_| &counts));
                }
                ByGene::FloatMean(totals) => {
                    let (totals, values) =
                        (grown(totals, n_genes, FloatSum::default()), scores.floats(rows, &mut values));
                    for (at, (&value, &gene)) in values.iter().zip(genes).enumerate().filter(|(_, (v, _))| !v.is_nan())
                    {
                        let (total, count) = (&mut totals[gene as usize], counts[at]);
                        total.count += count;
                        if value.abs() > HUGE {
                            total.huge += value / SCALE * count;
                        } else {
                            total.add(value * count);
                            if n_rows.is_some() {
                                total.error += value.mul_add(count, -(value * count)) + rests[at];
                            }
                        }
                    }
                }
                ByGene::IntegerMean(totals) => {
                    let totals = grown(totals, n_genes, (0, 0));
                    scores.keys(rows, &mut block);
                    for (at, (key, &gene)) in block.iter().zip(genes).enumerate() {
                        let (Some(key), (sum, count)) = (key, &mut totals[gene as usize]) else { continue };
                        *sum += i128::from(key) * i128::from(counts[at] as i64) + i128::from(rests[at] as i64);
                        *count += counts[at] as u64;
                    }
                }
            }
        }
    }

    pub(super) fn finish(self) -> Result<PartialScores> {
        let like = &self.column.scores;
        let ((scores, counts), remainders) = match self.by_gene {
            ByGene::Best(totals) => (of_keys(like, &totals, |total| total)?, None),
            ByGene::IntegerMean(totals) => {
                let divisor = |count: u64| i128::from(count.max(1));
                let mean = |(sum, count): (i128, u64)| (sum.div_euclid(divisor(count)) as i64, count);
                let rests = totals.iter().map(|&(sum, count)| sum.rem_euclid(divisor(count)) as f64);
                (of_keys(like, &totals, mean)?, Some(memory::collected(rests)))
            }
            ByGene::FloatMean(totals) if totals.iter().any(|total| total.huge.is_nan()) => {
                return Err(Error::NoMean(like.name().into()));
            }
            ByGene::FloatMean(totals) => {
                let each = |figure: fn(&FloatSum) -> f64| memory::collected(totals.iter().map(figure));
                let means = like.with_floats(each(|total| total.mean().0).into());
                ((means, each(|total| total.count)), Some(each(|total| total.mean().1)))
            }
        };
        Ok(PartialScores { scores, n_rows: Some(floats(counts)), remainders: remainders.map(floats) })
    }
}

/// A column `like` another and the rows of each gene, given the key and the rows of each of `totals`.
fn of_keys<T: Copy>(like: &Numbers, totals: &[T], read: impl Fn(T) -> (i64, u64)) -> Result<(Numbers, Vec<f64>)> {
    let (mut keys, mut counts) = (Scratch::zeroed(totals.len())?, memory::zeroed::<f64>(totals.len()));
    let mut any_unscored = false;
    for ((out, rows), &total) in keys.iter_mut().zip(&mut counts).zip(totals) {
        let (key, count) = read(total);
        (*out, *rows, any_unscored) = (key, count as i64 as f64, any_unscored | (count == 0));
    }
    let present = any_unscored.then(|| memory::collected(counts.iter().map(|&count| u8::from(count > 0.0))).into());
    Ok((like.with_keys(keys, present), counts))
}

fn add_best(totals: &mut [(i64, u64)], genes: &[u32], block: &KeyBlock, counts: Option<&[f64; BLOCK]>) {
    /// With more genes than this, their totals are not in cache.
    const MANY: usize = 1 << 17;
    if totals.len() > MANY {
        genes.iter().for_each(|&gene| prefetch(totals.as_ptr().wrapping_add(gene as usize)));
    }
    let mut add = |gene: u32, key: i64, count: u64| {
        let total = &mut totals[gene as usize];
        *total = (total.0.max(key), total.1 + count);
    };
    if block.present().is_none() && counts.is_none() {
        return genes.iter().zip(block.keys()).for_each(|(&gene, &key)| add(gene, key, 1));
    }
    for (at, (&gene, key)) in genes.iter().zip(block.iter()).enumerate() {
        add(gene, key.unwrap_or(i64::MIN), counts.map_or(1, |counts| counts[at] as u64) * u64::from(key.is_some()));
    }
}
