//! A random share of the genes that does not depend on their order.

use crate::column::{Numbers, Texts};
use crate::memory::{Grow, collected};
use crate::random::nth_draw;
use crate::{Result, parallel};

/// About `share` of the genes, in ascending order, chosen by a hash of the id. A gene without one goes by its score.
pub fn sample_genes(ids: &Texts, scores: &Numbers, share: f64) -> Result<Vec<u32>> {
    let (len, limit) = (scores.check_len("the gene ids", ids.len())?, (share * u64::MAX as f64) as u64);
    let parts = parallel::map(parallel::spans(len, 0), len, |span| {
        let (mut chosen, mut gene) = (Vec::new(), span.start);
        ids.for_each(span, |id| {
            let hash = match id.bytes().len() {
                0 => nth_draw(scores.key(gene).unwrap_or(0) as u64, 0),
                len => (0..len.div_ceil(8)).fold(0, |hash, place| nth_draw(hash ^ id.word(place), 0)),
            };
            if hash <= limit {
                chosen.add(gene as u32);
            }
            gene += 1;
        });
        chosen
    });
    Ok(collected(parts.into_iter().flatten()))
}
