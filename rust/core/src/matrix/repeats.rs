//! Genes that have several columns. An atlas has a few, so only those columns are touched and a row stays sparse.

use super::Row;
use crate::ids::NO_ID;
use crate::memory::{self, Grow};

pub struct Repeats {
    /// The columns of the repeated genes, one gene after another.
    columns: Vec<u32>,
    /// Where each gene ends in `columns`.
    ends: Vec<usize>,
    /// Each column's place in `columns`, or [`NO_ID`].
    places: Vec<u32>,
    mean: bool,
}

impl Repeats {
    /// A gene takes the `mean` of its columns, or else the best. Its first column stands for it.
    pub fn new(gene_of_column: &[u32], mean: bool) -> Self {
        let mut by_gene = memory::collected(gene_of_column.iter().copied().zip(0u32..));
        by_gene.sort_unstable();
        let (mut columns, mut ends, mut places) = (Vec::new(), Vec::new(), memory::filled(NO_ID, by_gene.len()));
        for same in by_gene.chunk_by(|a, b| a.0 == b.0).filter(|same| same.len() > 1) {
            columns.add_all(same.iter().map(|&(_, column)| column));
            ends.add(columns.len());
        }
        columns.iter().zip(0..).for_each(|(&column, place)| places[column as usize] = place);
        Self { columns, ends, places, mean }
    }

    /// The columns that are not the first of their gene.
    pub(super) fn n_surplus(&self) -> usize {
        self.columns.len() - self.ends.len()
    }

    /// The row with each repeated gene's value in its first column, and zeros in its others.
    pub(super) fn collapse<'a>(&self, row: &Row, higher_is_better: bool, columns: &'a mut Vec<u32>) -> Row<'a> {
        let mut values = memory::with_capacity(row.values.len() + self.ends.len());
        values.resize(row.values.len(), 0.0);
        row.values.copy_to(&mut values);
        let mut repeated = memory::zeroed::<f64>(self.columns.len());
        columns.clear();
        if let Some(stored) = row.columns {
            columns.add_all(stored.iter().copied());
            for (value, &column) in values.iter_mut().zip(stored) {
                if let Some(repeated) = repeated.get_mut(self.places[column as usize] as usize) {
                    *repeated = std::mem::take(value);
                }
            }
        } else {
            for (repeated, &column) in repeated.iter_mut().zip(&self.columns) {
                *repeated = std::mem::take(&mut values[column as usize]);
            }
        }
        let mut start = 0;
        for &end in &self.ends {
            let (first, value) = (self.columns[start], self.one_of(&mut repeated[start..end], higher_is_better));
            if row.columns.is_some() {
                columns.add(first);
                values.add(value);
            } else {
                values[first as usize] = value;
            }
            start = end;
        }
        Row { values: row.values.with_floats(values.into()), columns: row.columns.map(|_| &columns[..]) }
    }

    fn one_of(&self, values: &mut [f64], higher_is_better: bool) -> f64 {
        let [lowest, highest] = [f64::min, f64::max].map(|pick| values.iter().copied().fold(f64::NAN, pick));
        if !self.mean || lowest == highest {
            return if higher_is_better { highest } else { lowest };
        }
        // In order, so that the order of the columns cannot change the rounding.
        values.sort_unstable_by(f64::total_cmp);
        let measured = values.iter().filter(|value| !value.is_nan());
        measured.clone().sum::<f64>() / measured.count() as f64
    }
}
