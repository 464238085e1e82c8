//! A column of ids, scanned once for all the scores that go with it: which entries are one gene, and which the
//! controls.

use std::sync::{Arc, OnceLock};

use super::matcher::distinct_ids;
use super::{Duplicates, IdScan, Links, Matcher, NO_ID, PartialScores};
use crate::column::{Numbers, Texts};
use crate::{Result, memory};

/// How to read a column of ids.
#[derive(Clone, Copy)]
pub struct IdRules<'a> {
    pub matcher: &'a Matcher,
    pub duplicates: Duplicates,
    /// Whether a repeated `NA` means "no id", as it does in a file.
    pub marks_are_missing: bool,
}

pub struct GeneIndex {
    ids: Texts,
    pub rule: Duplicates,
    pub scan: IdScan,
    pub links: Links,
    /// The gene that each control matches, or [`NO_ID`].
    pub matches: Arc<[u32]>,
    /// The candidates that name a gene, if one of them repeats although the caller said that none does.
    unexpected_repeats: Option<Vec<u32>>,
    first_rows: OnceLock<Vec<u32>>,
}

impl GeneIndex {
    pub fn new(ids: &Texts, IdRules { matcher, duplicates: rule, marks_are_missing }: IdRules) -> Result<Self> {
        let scan = matcher.scan(ids, rule != Duplicates::Keep, marks_are_missing)?;
        let candidates = ids.take(&scan.candidates);
        let (links, (named, repeats)) = (matcher.links(&candidates), distinct_ids(&candidates, marks_are_missing)?);
        let matches = links.resolve(named.iter().map(|&at| (at, scan.gene_of(scan.candidates[at as usize])))).into();
        let unexpected_repeats = repeats.then_some(named);
        Ok(Self { ids: ids.clone(), rule, scan, links, matches, unexpected_repeats, first_rows: OnceLock::new() })
    }

    pub fn ids(&self) -> &Texts {
        &self.ids
    }

    pub fn n_genes(&self) -> usize {
        self.scan.groups.as_ref().map_or(self.ids.len(), |groups| groups.n_genes)
    }

    /// Whether a possible control has several entries under [`Duplicates::Keep`].
    pub fn has_unexpected_repeats(&self) -> bool {
        self.unexpected_repeats.is_some()
    }

    /// Where a gene first appears among the ids.
    pub fn first_row(&self, gene: u32) -> u32 {
        self.scan
            .groups
            .as_ref()
            .map_or(gene, |groups| self.first_rows.get_or_init(|| groups.first_rows())[gene as usize])
    }

    /// A column that goes with the ids, with one entry for each gene.
    pub fn collapse(&self, column: &PartialScores, rule: Duplicates) -> Result<PartialScores> {
        column.scores.check_len("the gene ids", self.ids.len())?;
        self.scan.groups.as_ref().map_or_else(|| Ok(column.clone()), |groups| groups.collapse(&self.ids, column, rule))
    }

    /// As `matches`, except that a control with [unexpected repeats](Self::has_unexpected_repeats) takes its best row.
    pub fn matches_for(&self, scores: &Numbers) -> Result<Arc<[u32]>> {
        let Some(named) = &self.unexpected_repeats else { return Ok(self.matches.clone()) };
        let rows = &self.scan.candidates;
        let mut codes = memory::zeroed(rows.len());
        let mut best = memory::filled(NO_ID, super::factorize(&self.ids.take(rows), &mut codes)?.len());
        for (&row, &code) in rows.iter().zip(&codes) {
            let best = &mut best[code as usize];
            if *best == NO_ID || scores.key(row as usize) > scores.key(*best as usize) {
                *best = row;
            }
        }
        Ok(self.links.resolve(named.iter().map(|&at| (at, best[codes[at as usize] as usize]))).into())
    }
}
