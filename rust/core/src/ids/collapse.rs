//! One score for each gene from the scores of its rows, as a state that merges across threads, batches and machines.

use super::Groups;
use super::totals::Totals;
use crate::column::{BLOCK, KeyBlock, NumberChunk, NumberType, Numbers, Texts, Values, blocks};
use crate::grouped::Grouping;
use crate::simd::{sum_pairs, vectorized};
use crate::{Error, Result, Scratch, memory, parallel};

/// The genes of one job, whose totals stay in cache.
const SHARE: usize = 1 << 18;

/// What becomes of a gene that has several scored rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Duplicates {
    Best,
    Mean,
    Error,
    /// The caller vouches that there is none, so nobody looks. One that is met anyway is an error.
    Keep,
}

/// Scores in which an entry may stand for several rows of its gene. Collapsing them again gives what collapsing all
/// those rows at once would.
#[derive(Clone)]
pub struct PartialScores {
    /// The best score or the mean. The mean of integers is rounded towards the worse end.
    pub scores: Numbers,
    /// The scored rows that each entry stands for. `None` if each is one row.
    pub n_rows: Option<Numbers>,
    /// For means: the sum of an entry's rows, less `n_rows` times its score.
    pub remainders: Option<Numbers>,
}

#[derive(Default)]
pub struct Repeats {
    /// The scored rows of each entry, if any entry has several.
    pub n_rows: Option<Vec<u32>>,
    /// How many scored rows there are beyond the first of each entry.
    pub surplus: u64,
}

impl From<Numbers> for PartialScores {
    fn from(scores: Numbers) -> Self {
        Self { scores, n_rows: None, remainders: None }
    }
}

impl PartialScores {
    /// The entries of one or more parts, one after another.
    pub fn joined(parts: &[&Self]) -> Result<Self> {
        let join = |field: fn(&Self) -> &Option<Numbers>, usual: f64| {
            let filled = |part: &&Self| field(part).clone().map_or_else(|| constant(usual, part.scores.len()), Ok);
            let joined = || Numbers::joined(&parts.iter().map(filled).collect::<Result<Vec<_>>>()?);
            parts.iter().any(|part| field(part).is_some()).then(joined).transpose()
        };
        // Keys only compare within one family of types. A part without any score may have come in another.
        let has_scores = |part: &Numbers| (0..part.len()).any(|row| part.key(row).is_some());
        let model = parts.iter().map(|part| &part.scores).find(|part| has_scores(part)).unwrap_or(&parts[0].scores);
        let comparable = |Self { scores, .. }: &&Self| match scores.number_type().widened() {
            family if family == model.number_type().widened() => Ok(scores.clone()),
            _ if has_scores(scores) => Err(Error::Input(format!(
                "The type of {} differs between the parts of the table. Cast it to float64.",
                scores.name()
            ))),
            _ => Ok(model.with_keys(Scratch::zeroed(scores.len())?, Some(Scratch::zeroed(scores.len())?))),
        };
        Ok(Self {
            scores: Numbers::joined(&parts.iter().map(comparable).collect::<Result<Vec<_>>>()?)?,
            n_rows: join(|part| &part.n_rows, 1.0)?,
            remainders: join(|part| &part.remainders, 0.0)?,
        })
    }

    pub(super) fn take(&self, entries: &[u32]) -> Result<Self> {
        let take = |column: &Option<Numbers>| column.as_ref().map(|column| column.take(entries)).transpose();
        Ok(Self {
            scores: self.scores.take(entries)?,
            n_rows: take(&self.n_rows)?,
            remainders: take(&self.remainders)?,
        })
    }

    /// An entry for each gene, missing where all its rows are. `row_of` tells an error where an entry is in `ids`.
    pub fn collapse(
        &self,
        groups: &Groups,
        rule: Duplicates,
        ids: &Texts,
        row_of: impl Fn(usize) -> usize,
    ) -> Result<Self> {
        self.scores.check_len("the gene ids", groups.codes.len())?;
        if matches!(rule, Duplicates::Error | Duplicates::Keep) {
            self.refuse_repeats(groups, ids, row_of)?;
        }
        self.totals(&groups.codes, groups.n_genes, rule)
    }

    /// As [`collapse`](Self::collapse), given the gene of each entry. Repeats are never refused.
    pub fn totals(&self, genes: &[u32], n_genes: usize, rule: Duplicates) -> Result<Self> {
        if n_genes <= SHARE {
            let mut totals = Totals::new(self, rule);
            totals.add(0..genes.len(), genes, n_genes);
            return totals.finish();
        }
        let shares = memory::collected(genes.iter().map(|gene| gene / SHARE as u32));
        let shares = Grouping::new(&shares, n_genes.div_ceil(SHARE))?;
        let parts = parallel::map(0..shares.n_groups(), genes.len(), |share| {
            let span = shares.span(share);
            let entries = memory::collected(shares.rows(span).map(|entry| entry as u32));
            let own = memory::collected(entries.iter().map(|&entry| genes[entry as usize] % SHARE as u32));
            self.take(&entries)?.totals(&own, SHARE.min(n_genes - share * SHARE), rule)
        });
        let parts = parts.into_iter().collect::<Result<Vec<_>>>()?;
        Self::joined(&parts.iter().collect::<Vec<_>>())
    }

    fn refuse_repeats(&self, groups: &Groups, ids: &Texts, row_of: impl Fn(usize) -> usize) -> Result<()> {
        let mut first = memory::filled(u32::MAX, groups.n_genes);
        for (entry, &gene) in groups.codes.iter().enumerate().filter(|&(entry, _)| self.scores.key(entry).is_some()) {
            let earlier = std::mem::replace(&mut first[gene as usize], entry as u32);
            if earlier != u32::MAX {
                let (id, earlier, later) = (ids.string(row_of(entry)), row_of(earlier as usize), row_of(entry));
                let place = match self.n_rows {
                    None => format!("rows {earlier} and {later} (counting from 0)"),
                    Some(_) => "more than one row".into(),
                };
                return Err(Error::Input(format!(
                    "Gene '{}' has a score in {place}. Remove the repeats, or set duplicates to \"best\" or \"mean\".",
                    id.escape_debug()
                )));
            }
        }
        Ok(())
    }

    pub fn repeats(&self) -> Repeats {
        let Some(n_rows) = &self.n_rows else { return Repeats::default() };
        let mut scored = memory::zeroed::<u32>(n_rows.len());
        let parts = parallel::map((0..).step_by(SHARE).zip(scored.chunks_mut(SHARE)), n_rows.len(), |(first, out)| {
            let (mut block, mut buffer, mut surplus) = (KeyBlock::default(), [0.0; BLOCK], 0);
            for (entries, out) in blocks(first..first + out.len()).zip(out.chunks_mut(BLOCK)) {
                let counts = n_rows.floats(entries.clone(), &mut buffer);
                self.scores.keys(entries, &mut block);
                let flags = counts.iter_mut().zip(block.present().unwrap_or_default());
                flags.for_each(|(count, &flag)| *count *= f64::from(flag));
                surplus += vectorized!(sum_pairs(counts, counts, |count, _| (count - 1.0).max(0.0))) as u64;
                // Adding this leaves a whole number in the low bits, which unlike a cast is one step for a vector.
                let whole = |count: f64| (count.min(u32::MAX.into()) + (1u64 << 52) as f64).to_bits() as u32;
                vectorized!(out.iter_mut().zip(&*counts).for_each(|(out, &count)| *out = whole(count)));
            }
            surplus
        });
        let surplus = parts.iter().sum();
        Repeats { n_rows: (surplus > 0).then_some(scored), surplus }
    }

    /// The scores. For means of integers so large that floats cannot tell them apart, also a column that ranks as they
    /// do.
    pub fn finished(&self) -> (Numbers, Option<Numbers>) {
        let scores = &self.scores;
        let (Some(n_rows), Some(remainders), false) = (&self.n_rows, &self.remainders, scores.number_type().is_float())
        else {
            return (scores.clone(), None);
        };
        let sign = if scores.higher_is_better() { 1.0 } else { -1.0 };
        let sum = |gene| scores.float(gene).mul_add(n_rows.float(gene), sign * remainders.float(gene));
        let means = memory::collected((0..scores.len()).map(|gene| sum(gene) / n_rows.float(gene)));
        let means = scores.with_floats(means.into());
        if !(0..scores.len()).any(|gene| sum(gene).abs() * n_rows.float(gene) >= (1u64 << 52) as f64) {
            return (means, None);
        }
        let fraction = |gene| (remainders.float(gene) / n_rows.float(gene)).to_bits();
        let exact = (0..scores.len()).filter_map(|gene| Some(((scores.key(gene)?, fraction(gene)), gene)));
        let (mut exact, mut order) = (memory::collected(exact), memory::filled(f64::NAN, scores.len()));
        exact.sort_unstable();
        for (place, equal) in exact.chunk_by(|a, b| a.0 == b.0).enumerate() {
            equal.iter().for_each(|&(_, gene)| order[gene] = place as f64);
        }
        (means, Some(floats(order)))
    }
}

pub(super) fn floats(values: Vec<f64>) -> Numbers {
    Numbers::owned("", NumberType::F64, values.into(), None)
}

fn constant(value: f64, len: usize) -> Result<Numbers> {
    let values = Values { stride: 0, ..Values::packed(value.to_ne_bytes().to_vec().into(), NumberType::F64, 0) };
    Numbers::new("", vec![NumberChunk { values, validity: None, len }])
}
