//! Whether texts read just as they are stored, for the one function that must tell "a" from "a " as pandas does.

use super::{Texts, blocks};
use crate::parallel;

impl Texts {
    /// The rows that are not missing or empty, and have no space around them.
    pub fn count_verbatim(&self) -> usize {
        let counts = parallel::map(parallel::spans(self.len(), 0), self.len(), |span| {
            let (mut count, mut spare) = (0, Vec::new());
            for (chunk, first, place) in self.chunks.pieces(span) {
                for rows in blocks(first..first + place.len()) {
                    chunk.visit(rows, &mut spare, |text| {
                        let len = text.bytes().len();
                        count += usize::from(len > 0 && text.trimmed().bytes().len() == len);
                    });
                }
            }
            count
        });
        counts.into_iter().sum()
    }
}
