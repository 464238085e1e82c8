//! Any number of rankings, whatever their layout. Each is read as a [`Ranking`], with its repeats collapsed and the
//! controls matched as if it were alone.

use std::sync::Arc;

use super::ranks::Ranking;
use crate::column::{Numbers, Texts};
use crate::grouped::Grouping;
use crate::ids::{Duplicates, GeneIndex, Groups, IdRules, Links, NO_ID, PartialScores, factorize, is_no_id_mark};
use crate::matrix::{self, Row};
use crate::memory::{self, Grow};
use crate::{Result, Scratch};

pub enum Rankings {
    /// A column of scores for each ranking. One ranking is the simplest case.
    Wide { index: Arc<GeneIndex>, columns: Vec<PartialScores> },
    /// A group of rows for each.
    Long(Box<LongTable>),
    /// A row for each, dense or sparse.
    Matrix { index: Arc<GeneIndex>, block: matrix::Block, directions: Vec<bool>, absolute: bool },
}

pub struct LongTable {
    ids: Texts,
    /// Each row's place among the distinct ids, or [`NO_ID`].
    keys: Scratch<u32>,
    /// Each distinct id's place among those that could be a control, or [`NO_ID`].
    candidate_of_key: Vec<u32>,
    /// The distinct ids that mean "no id" where they repeat.
    is_mark: Vec<bool>,
    links: Links,
    scores: Numbers,
    rows: Grouping,
    /// Whether higher is better, for each ranking.
    directions: Vec<bool>,
    rule: Duplicates,
}

impl LongTable {
    pub fn new(
        ids: &Texts,
        IdRules { matcher, duplicates: rule, marks_are_missing }: IdRules,
        scores: &Numbers,
        rows: Grouping,
        directions: Vec<bool>,
    ) -> Result<Self> {
        let mut keys = Scratch::zeroed(scores.check_len("the gene ids", ids.len())?)?;
        let distinct = ids.take(&factorize(ids, &mut keys)?);
        let candidates = matcher.scan(&distinct, false, false)?.candidates;
        let (mut candidate_of_key, mut is_mark) =
            (memory::filled(NO_ID, distinct.len()), memory::with_capacity(distinct.len()));
        candidates.iter().zip(0..).for_each(|(&key, place)| candidate_of_key[key as usize] = place);
        distinct.for_each(0..distinct.len(), |id| is_mark.push(marks_are_missing && is_no_id_mark(id.bytes())));
        let (ids, scores, links) = (ids.clone(), scores.clone(), matcher.links(&distinct.take(&candidates)));
        Ok(Self { ids, keys, candidate_of_key, is_mark, links, scores, rows, directions, rule })
    }

    /// `gene_of_key` is all [`NO_ID`], and is left so: the work grows with the ranking, and not with the table's ids.
    fn read(&self, ranking: usize, gene_of_key: &mut [u32]) -> Result<Ranking> {
        let (span, keys) = (self.rows.span(ranking), &*self.keys);
        let keys = memory::collected(self.rows.rows(span.clone()).map(|row| keys[row]));
        let (mut codes, mut n_genes) = (memory::with_capacity(keys.len()), 0);
        let (mut candidates, mut repeated_marks) = (Vec::new(), Vec::new());
        for &key in &keys {
            let mut gene = n_genes;
            if let Some(known) = gene_of_key.get_mut(key as usize) {
                let candidate = self.candidate_of_key[key as usize];
                if *known == NO_ID {
                    *known = gene;
                    candidates.add_all((candidate != NO_ID).then_some((candidate, gene)));
                } else if self.is_mark[key as usize] {
                    repeated_marks
                        .add_all((candidate != NO_ID && !repeated_marks.contains(&candidate)).then_some(candidate));
                } else if self.rule != Duplicates::Keep || candidate != NO_ID {
                    gene = *known;
                }
            }
            codes.push(gene);
            n_genes += u32::from(gene == n_genes);
        }
        keys.iter().filter(|&&key| key != NO_ID).for_each(|&key| gene_of_key[key as usize] = NO_ID);
        let scores = self.scores.oriented(self.directions[ranking]);
        let mut scores = PartialScores::from(match self.rows.order() {
            Some(order) => scores.take(&order[span.clone()])?,
            None => scores.slice(span.clone()),
        });
        if (n_genes as usize) < codes.len() {
            let row_of =
                |entry| self.rows.order().map_or(span.start + entry, |order| order[span.start + entry] as usize);
            scores = scores.collapse(
                &Groups { codes: codes.into(), n_genes: n_genes as usize },
                self.rule,
                &self.ids,
                row_of,
            )?;
        }
        let named = candidates.into_iter().filter(|(candidate, _)| !repeated_marks.contains(candidate));
        Ok(Ranking::new(&scores, self.links.resolve(named).into()))
    }
}

impl Rankings {
    pub fn len(&self) -> usize {
        match self {
            Self::Wide { columns, .. } => columns.len(),
            Self::Long(table) => table.rows.n_groups(),
            Self::Matrix { block, .. } => block.n_rows(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// How many scores all the rankings hold.
    pub fn n_scores(&self) -> usize {
        match self {
            Self::Wide { index, columns } => index.ids().len() * columns.len(),
            Self::Long(table) => table.rows.n_rows(),
            Self::Matrix { block, .. } => block.n_stored(),
        }
    }

    /// How many consecutive rankings a [`Reader`] should be given at a time, if it matters.
    pub(super) fn run_length(&self) -> Option<usize> {
        if let Self::Matrix { block, .. } = self { Some(block.tile_rows()) } else { None }
    }

    pub(super) fn links(&self) -> &Links {
        match self {
            Self::Wide { index, .. } | Self::Matrix { index, .. } => &index.links,
            Self::Long(table) => &table.links,
        }
    }

    pub fn reader(&self) -> Reader<'_> {
        let (rows, n_keys) = match self {
            Self::Wide { .. } => (None, 0),
            Self::Long(table) => (None, table.is_mark.len()),
            Self::Matrix { block, .. } => (Some(block.reader()), block.n_columns()),
        };
        Reader { rankings: self, rows, by_key: memory::filled(NO_ID, n_keys) }
    }
}

/// One thread's way into some rankings.
pub struct Reader<'a> {
    rankings: &'a Rankings,
    rows: Option<matrix::Reader<'a>>,
    /// Working space with a place for each id, all [`NO_ID`] between reads.
    by_key: Vec<u32>,
}

impl Reader<'_> {
    pub fn read(&mut self, ranking: usize) -> Result<Ranking> {
        let of_column = |index: &GeneIndex, column: &PartialScores| {
            Ok(Ranking::new(&index.collapse(column, index.rule)?, index.matches.clone()))
        };
        let (index, row, higher_is_better, absolute) = match (self.rankings, &mut self.rows) {
            (Rankings::Wide { index, columns }, _) => return of_column(index, &columns[ranking]),
            (Rankings::Long(table), _) => return table.read(ranking, &mut self.by_key),
            (Rankings::Matrix { index, directions, absolute, block }, rows) => {
                (index, rows.get_or_insert_with(|| block.reader()).read(ranking)?, directions[ranking], *absolute)
            }
        };
        let Row { values, columns } = row;
        let values = if absolute { values.absolute() } else { values }.oriented(higher_is_better);
        let Some(columns) = columns else { return of_column(index, &values.into()) };
        let zero = Numbers::owned(values.name(), values.number_type().widened(), vec![0u64].into(), None);
        let (stored, zero_entry) = (Numbers::joined(&[values, zero])?, columns.len() as u32);
        columns.iter().zip(0..).for_each(|(&column, entry)| self.by_key[column as usize] = entry);
        let entry_of = |column: u32| self.by_key.get(column as usize).map_or(NO_ID, |&entry| entry.min(zero_entry));
        let n_zeros = (index.ids().len() - columns.len()) as u64;
        let read = if index.scan.groups.is_some() || n_zeros == 0 {
            // Repeated genes have numbers of rows to be tested by, which takes the rank of every gene.
            let all = stored.take(&memory::collected((0..index.ids().len() as u32).map(entry_of)));
            all.and_then(|all| of_column(index, &all.into()))
        } else {
            let entries = memory::collected(index.matches.iter().copied().map(entry_of)).into();
            Ok(Ranking { entries, more_zeros: n_zeros - 1, ..Ranking::new(&stored.into(), index.matches.clone()) })
        };
        columns.iter().for_each(|&column| self.by_key[column as usize] = NO_ID);
        read
    }
}
