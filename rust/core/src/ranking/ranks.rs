//! Where the controls stand in one ranking. Every figure of a gene set follows from this.

use std::sync::Arc;

use crate::chance::{RankSumNull, RowStrata, StratifiedNull};
use crate::column::Numbers;
use crate::ids::{NO_ID, PartialScores};
use crate::order::{
    LARGE_SHARE, RankCount, common_keys, count_intervals, rank_counts_of_intervals, rank_rows, thresholds_of,
};
use crate::simd::vectorized;
use crate::{Result, Scratch, memory};

/// One ranking, with an entry for each gene, and the controls matched to its genes.
pub struct Ranking {
    /// The scores as they are shown.
    pub values: Numbers,
    /// A column that ranks as they do.
    pub order: Numbers,
    /// The scored rows of each gene, if any has several.
    pub n_rows: Option<Vec<u32>>,
    /// The gene of each control, or [`NO_ID`].
    pub genes: Arc<[u32]>,
    /// Where each control's score is. It differs from `genes` only in a sparse row.
    pub entries: Arc<[u32]>,
    /// In a sparse row, the last entry is a zero that stands for this many genes more.
    pub more_zeros: u64,
}

impl Ranking {
    pub fn new(scores: &PartialScores, genes: Arc<[u32]>) -> Self {
        let ((values, order), n_rows) = (scores.finished(), scores.repeats().n_rows);
        let order = order.unwrap_or_else(|| values.clone());
        Self { values, order, n_rows, entries: genes.clone(), genes, more_zeros: 0 }
    }
}

/// What a set's rank sum is compared with.
pub(super) enum Null {
    Plain {
        null: RankSumNull,
        /// Whether any control ties with another gene.
        any_tied: bool,
    },
    /// A gene with more rows has more chances of a good score, so random sets keep the numbers of rows.
    ByRows {
        null: StratifiedNull,
        /// Of each control.
        strata: Vec<u32>,
    },
}

pub struct ControlRanks {
    pub n_ranked: u64,
    /// The gene of each control, or [`NO_ID`].
    pub genes: Arc<[u32]>,
    /// Of each control. `tied` is 0 for one that is absent or has no score.
    pub rank_counts: Vec<RankCount>,
    pub(super) null: Null,
}

/// The rank counts of some entries, and of the large blocks of ties in ascending order.
struct Counted {
    n_ranked: u64,
    rank_counts: Vec<RankCount>,
    ties: Vec<RankCount>,
}

impl ControlRanks {
    pub fn of(ranking: &Ranking) -> Result<Self> {
        let (scores, genes) = (&ranking.order, ranking.genes.clone());
        if let Some(n_rows) = &ranking.n_rows {
            let (strata, mut entries, n_controls) =
                (RowStrata::new(n_rows), memory::copied(&ranking.entries), ranking.entries.len());
            strata.outside_largest(n_rows, &mut entries);
            let Counted { n_ranked, rank_counts, ties } = count(scores, &entries)?;
            let stratum = |&entry: &u32| strata.of(n_rows.get(entry as usize).copied().unwrap_or(0));
            let outside = entries[n_controls..].iter().map(stratum).zip(rank_counts[n_controls..].iter().copied());
            let null = Null::ByRows {
                null: StratifiedNull::new(&strata, outside, &ties, n_ranked)?,
                strata: memory::collected(ranking.entries.iter().map(stratum)),
            };
            return Ok(Self { n_ranked, genes, rank_counts: memory::copied(&rank_counts[..n_controls]), null });
        }
        let counted = if ranking.more_zeros > 0 { count_sparse(ranking)? } else { count(scores, &ranking.entries)? };
        Ok(Self::plain(counted, genes))
    }

    /// For a table that is never in memory as a whole. `counts` are those of [`count_intervals`] for the
    /// [`Thresholds`].
    pub fn of_counts(thresholds: &Thresholds, counts: &[u64], genes: Arc<[u32]>) -> Self {
        Self::plain(thresholds.read(counts), genes)
    }

    fn plain(Counted { n_ranked, rank_counts, ties }: Counted, genes: Arc<[u32]>) -> Self {
        let any_tied = vectorized!(rank_counts.iter().fold(false, |any, rank_count| any | (rank_count.tied > 1)));
        Self { n_ranked, genes, rank_counts, null: Null::Plain { null: RankSumNull::new(n_ranked, &ties), any_tied } }
    }
}

impl RankCount {
    fn is_large_tie(self, n_ranked: u64) -> bool {
        (self.tied > 1) & (self.tied * LARGE_SHARE >= n_ranked)
    }
}

/// The scores at which rows are counted: those of some entries, and those that many rows may share.
pub struct Thresholds {
    /// Sorted and distinct.
    pub keys: Vec<i64>,
    /// Each entry's place among the keys, or [`NO_ID`].
    places: Vec<u32>,
}

impl Thresholds {
    pub fn new(scores: &Numbers, entries: &[u32], common: impl Iterator<Item = i64>) -> Self {
        let present = memory::collected(entries.iter().copied().filter(|&entry| entry != NO_ID));
        let found = memory::collected(scores.keys_at(&present));
        let (keys, places) = thresholds_of(&memory::collected(found.iter().flatten().copied().chain(common)));
        let (mut found, mut places) = (found.into_iter(), places.into_iter());
        let mut place = |entry| (entry != NO_ID).then(|| found.next()?.and_then(|_| places.next()))?;
        Self { keys, places: memory::collected(entries.iter().map(|&entry| place(entry).unwrap_or(NO_ID))) }
    }

    fn read(&self, counts: &[u64]) -> Counted {
        let (mut blocks, n_ranked) = rank_counts_of_intervals(counts);
        let rank_count = |&place: &u32| blocks.get(place as usize).copied().unwrap_or_default();
        let rank_counts = memory::collected(self.places.iter().map(rank_count));
        blocks.retain(|block| block.is_large_tie(n_ranked));
        Counted { n_ranked, rank_counts, ties: blocks }
    }
}

/// By whichever way is cheaper for the number of entries: ranking all rows, or counting them between thresholds.
fn count(scores: &Numbers, entries: &[u32]) -> Result<Counted> {
    if 6 * entries.iter().filter(|&&entry| entry != NO_ID).count() <= scores.len() {
        // The ties come first, since that pass brings a short column into cache for the scattered reads that follow.
        let common = common_keys(scores, false);
        let thresholds = Thresholds::new(scores, entries, common.into_iter().map(|(key, _)| key));
        return Ok(thresholds.read(&count_intervals(scores, &thresholds.keys)));
    }
    let (all, n_ranked) = rank_all(scores)?;
    let mut ties = Vec::new();
    if vectorized!([n_ranked] all.iter().fold(false, |any, &row| any | unpack(row).is_large_tie(n_ranked))) {
        // No two large blocks start in the same part of the ranking.
        let part = (n_ranked / LARGE_SHARE).max(1).ilog2();
        ties.resize((n_ranked >> part) as usize + 1, RankCount::default());
        for block in all.iter().map(|&row| unpack(row)).filter(|block| block.is_large_tie(n_ranked)) {
            ties[(block.worse >> part) as usize] = block;
        }
        ties.retain(|block| block.tied > 0);
    }
    Ok(Counted { n_ranked, rank_counts: pick(&all, entries), ties })
}

fn count_sparse(ranking: &Ranking) -> Result<Counted> {
    let (scores, more) = (&ranking.order, ranking.more_zeros);
    let entries = memory::collected(ranking.entries.iter().copied().chain([scores.len() as u32 - 1]));
    // Most controls are zeros, and the stored values are few, so ranking those is cheap either way.
    let Counted { n_ranked, mut rank_counts, mut ties } = count(scores, &entries)?;
    let zeros = rank_counts.pop().unwrap_or_default();
    if let Err(place) = ties.binary_search(&zeros) {
        ties.insert(place, zeros);
    }
    for rank_count in rank_counts.iter_mut().chain(&mut ties) {
        rank_count.tied += more * u64::from(*rank_count == zeros);
        rank_count.worse += more * u64::from(rank_count.worse > zeros.worse);
    }
    Ok(Counted { n_ranked: n_ranked + more, rank_counts, ties })
}

fn rank_all(scores: &Numbers) -> Result<(Scratch<i64>, u64)> {
    let mut all = Scratch::zeroed(scores.len())?;
    let n_ranked = rank_rows(scores, &mut all, |rank_count, _| (rank_count.tied << 32 | rank_count.worse) as i64)?;
    Ok((all, n_ranked))
}

#[inline(always)]
fn unpack(packed: i64) -> RankCount {
    RankCount { worse: u64::from(packed as u32), tied: packed as u64 >> 32 }
}

fn pick(all: &[i64], entries: &[u32]) -> Vec<RankCount> {
    memory::collected(entries.iter().map(|&entry| unpack(all.get(entry as usize).copied().unwrap_or(0))))
}
