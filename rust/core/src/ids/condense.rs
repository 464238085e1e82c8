//! Shrinking a table towards one entry for each gene, so that repeated ids take memory by the gene and not by the row.

use std::ops::Range;

use super::groups::find_groups;
use super::hashing::hash_as_written;
use super::numbering::{MOST_NUMBERED, Numbering, estimate_distinct, rows_per_share, suits_numbering};
use super::totals::Totals;
use super::{Duplicates, NO_ID, PartialScores, is_no_id_mark};
use crate::column::Texts;
use crate::memory::Grow;
use crate::simd::vectorized;
use crate::{Result, memory, parallel};

/// Ids, which may repeat, with some columns of scores and the rule by which each collapses.
#[derive(Clone)]
pub struct GeneRows {
    pub ids: Texts,
    pub columns: Vec<(PartialScores, Duplicates)>,
}

impl GeneRows {
    fn joined(&self, parts: &[Self]) -> Result<Self> {
        let column = |(at, (_, rule)): (usize, &(_, Duplicates))| {
            Ok((PartialScores::joined(&parts.iter().map(|part| &part.columns[at].0).collect::<Vec<_>>())?, *rule))
        };
        Ok(Self {
            ids: Texts::joined(&parts.iter().map(|part| &part.ids).collect::<Vec<_>>())?,
            columns: self.columns.iter().enumerate().map(column).collect::<Result<_>>()?,
        })
    }

    /// The same genes in far fewer entries, if that is cheap. With `thorough`, also if it only halves them.
    ///
    /// An id may still repeat, and an entry without one is never merged with another.
    pub fn condensed(&self, marks_are_missing: bool, thorough: bool) -> Result<Option<Self>> {
        let len = self.ids.len();
        let distinct = estimate_distinct(&self.ids, if thorough { len } else { MOST_NUMBERED });
        self.columns.iter().try_for_each(|(column, _)| column.scores.check_len("the gene ids", len).map(drop))?;
        if suits_numbering(&self.ids, distinct) && self.columns.iter().all(|(_, rule)| *rule != Duplicates::Error) {
            let shares = parallel::cut(0..len, rows_per_share(len, distinct));
            let parts = parallel::map(shares, len, |rows| match self.by_codes(rows.clone(), marks_are_missing)? {
                Some(part) => Ok(part),
                None => self.by_numbering(rows, marks_are_missing, distinct),
            });
            let parts = parts.into_iter().collect::<Result<Vec<_>>>()?;
            return (len > 0).then(|| self.joined(&parts)).transpose();
        }
        if thorough && distinct <= len { self.by_groups(marks_are_missing) } else { Ok(None) }
    }

    /// One pass, in which the genes of the rows are never written out. `number` writes those of a run of rows, and
    /// returns how many genes there are so far, or `None` to give up.
    fn totals(
        &self,
        rows: Range<usize>,
        mut number: impl FnMut(Range<usize>, &mut [u32]) -> Option<usize>,
    ) -> Result<Option<Vec<(PartialScores, Duplicates)>>> {
        /// Long enough for the table of ids, and then each column's totals, to stay in cache during their turn.
        const RUN: usize = 1 << 16;
        let mut genes = vec![0; RUN.min(rows.len())];
        let mut totals: Vec<_> = self.columns.iter().map(|(column, rule)| Totals::new(column, *rule)).collect();
        for run in parallel::cut(rows, RUN) {
            let genes = &mut genes[..run.len()];
            let Some(n_genes) = number(run.clone(), genes) else { return Ok(None) };
            totals.iter_mut().for_each(|totals| totals.add(run.clone(), genes, n_genes));
        }
        totals.into_iter().zip(&self.columns).map(|(totals, (_, rule))| Ok(Some((totals.finish()?, *rule)))).collect()
    }

    fn by_numbering(&self, rows: Range<usize>, marks_are_missing: bool, distinct: usize) -> Result<Self> {
        let mut numbering = Numbering::new(&self.ids, marks_are_missing, distinct);
        let columns = self.totals(rows, |run, genes| {
            numbering.number(run.clone(), genes);
            if vectorized!(genes.iter().fold(0, |most, &gene| gene.max(most))) == NO_ID {
                for (row, gene) in run.zip(genes).filter(|(_, gene)| **gene == NO_ID) {
                    *gene = numbering.first_rows.len() as u32;
                    numbering.first_rows.add(row as u32);
                }
            }
            Some(numbering.first_rows.len())
        })?;
        Ok(Self { ids: self.ids.take(&numbering.first_rows), columns: columns.unwrap_or_default() })
    }

    /// If the rows share one dictionary and all have an id, their codes serve as genes and no text is read.
    fn by_codes(&self, rows: Range<usize>, marks_are_missing: bool) -> Result<Option<Self>> {
        let stretch_at = |row: usize| self.ids.stretches(row..row + 1).next();
        let ends = stretch_at(rows.start).zip(stretch_at(rows.end - 1));
        let whole = ends.filter(|(first, last)| first.chunk_start == last.chunk_start);
        let Some(entries) = whole.and_then(|(first, _)| first.dictionary()) else { return Ok(None) };
        let (mut all_named, mut is_used) = (true, memory::filled(false, entries.len() + 1));
        entries.for_each(0..entries.len(), |id| {
            all_named &= !(id.bytes().is_empty() || (marks_are_missing && is_no_id_mark(id.bytes())));
        });
        let columns = self.totals(rows, |run, codes| {
            for stretch in self.ids.stretches(run.clone()) {
                stretch.entries(&mut codes[stretch.rows.start - run.start..stretch.rows.end - run.start]);
            }
            codes.iter().for_each(|&code| is_used[code as usize] = true);
            (all_named && !is_used[entries.len()]).then_some(entries.len())
        })?;
        let Some(mut columns) = columns else { return Ok(None) };
        let used = memory::collected((0..entries.len() as u32).filter(|&entry| is_used[entry as usize]));
        if used.len() == entries.len() {
            return Ok(Some(Self { ids: entries.clone(), columns }));
        }
        for (column, _) in &mut columns {
            *column = column.take(&used)?;
        }
        Ok(Some(Self { ids: entries.take(&used), columns }))
    }

    fn by_groups(&self, marks_are_missing: bool) -> Result<Option<Self>> {
        let hash = |rows, block: &mut _, hashes: &mut [i64], (): &mut ()| {
            hash_as_written(&self.ids, rows, block, hashes);
        };
        let Some(groups) = find_groups(&self.ids, marks_are_missing, &hash)?.0 else { return Ok(None) };
        let collapsed =
            |(column, rule): &(PartialScores, Duplicates)| Ok((groups.collapse(&self.ids, column, *rule)?, *rule));
        let columns = self.columns.iter().map(collapsed).collect::<Result<_>>()?;
        Ok(Some(Self { ids: self.ids.take(&groups.first_rows()), columns }))
    }
}
