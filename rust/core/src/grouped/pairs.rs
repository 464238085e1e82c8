//! Pairs of scores, and the rows that they share.

use crate::column::BLOCK;
use crate::parallel;
use crate::prediction::distributions::t_tail;

/// (0, 1), (0, 2) and so on.
pub(super) fn pairs(n_scores: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..n_scores).flat_map(move |first| (first + 1..n_scores).map(move |second| (first, second)))
}

/// The distinct sets of rows that the scores have. A score is measured once on each, not once for each other score.
#[derive(Default)]
pub(super) struct Patterns {
    /// The first score that has each.
    pub(super) first_scores: Vec<usize>,
    /// `None` for a score that has no row.
    pub(super) of_score: Vec<Option<usize>>,
}

impl Patterns {
    /// The one that most scores have.
    pub(super) fn commonest(&self) -> usize {
        let scores_with = |pattern: &usize| self.of_score.iter().filter(|&&own| own == Some(*pattern)).count();
        (0..self.first_scores.len()).max_by_key(scores_with).unwrap_or(0)
    }

    /// `present` gives a score's flag for each row.
    #[inline(always)]
    pub(super) fn find<'a>(&mut self, n_scores: usize, present: impl Fn(usize) -> &'a [u8]) {
        self.first_scores.clear();
        self.of_score.clear();
        for score in 0..n_scores {
            let flags = present(score);
            let mut pattern = self.first_scores.iter().position(|&other| present(other) == flags);
            if pattern.is_none() && flags.contains(&1) {
                pattern = Some(self.first_scores.len());
                self.first_scores.push(score);
            }
            self.of_score.push(pattern);
        }
    }
}

/// [`t_tail`] for every comparison.
pub fn t_tails(t: &[f64], degrees: &[f64], out: &mut [f64]) {
    let pieces = out.chunks_mut(BLOCK).zip(t.chunks(BLOCK).zip(degrees.chunks(BLOCK)));
    // Each costs about as much as a hundred rows.
    parallel::map(pieces, 100 * t.len(), |(out, (t, degrees))| {
        out.iter_mut().zip(t.iter().zip(degrees)).for_each(|(out, (&t, &degrees))| *out = t_tail(t, degrees));
    });
}
