//! The genes at the top of a ranking.

use crate::column::{KeyBlock, Numbers, Text, blocks};
use crate::ids::GeneIndex;
use crate::order::best_rows;
use crate::parallel;

pub struct Top {
    /// The best keys, best first.
    pub keys: Vec<i64>,
    /// The gene of each. Where the first few tie, they go by id, so that the order of the rows does not matter.
    pub genes: Vec<u32>,
}

/// `scores` has an entry for each gene of `index`. The first `n_genes` of `n_keys` are put in order.
pub fn top_of(index: &GeneIndex, scores: &Numbers, n_keys: usize, n_genes: usize) -> Top {
    let mut best = best_rows(scores, n_keys);
    let keys: Vec<i64> = best.iter().map(|&(key, _)| key).collect();
    let last = keys.get(n_genes.saturating_sub(1)).copied().unwrap_or(i64::MIN);
    if keys.get(n_keys - 1) == Some(&last) {
        // The tie for the last place goes on beyond these rows.
        let firsts = parallel::map(parallel::spans(scores.len(), 0), scores.len(), |span| {
            let (mut firsts, mut block) = (Vec::<(Vec<u8>, u32)>::new(), KeyBlock::default());
            let (mut spare, mut worst_start) = (Vec::new(), u128::MAX);
            for genes in blocks(span) {
                scores.keys(genes.clone(), &mut block);
                for (gene, _) in (genes.start as u32..).zip(block.iter()).filter(|&(_, key)| key == Some(last)) {
                    let id = id_of(index, gene, &mut spare);
                    if start_of(id) > worst_start {
                        continue;
                    }
                    let place = firsts.partition_point(|(other, _)| **other <= *id.bytes());
                    if place < n_genes {
                        firsts.insert(place, (id.bytes().to_vec(), gene));
                        firsts.truncate(n_genes);
                        worst_start = firsts.get(n_genes - 1).map_or(u128::MAX, |(id, _)| start_of(Text::new(id)));
                    }
                }
            }
            firsts
        });
        // The firsts take the places of as many other genes with that key.
        let mut firsts: Vec<_> = firsts.into_iter().flatten().collect();
        firsts.sort_unstable();
        firsts.truncate(n_genes);
        best.retain(|&(_, gene)| firsts.iter().all(|&(_, first)| first != gene));
        let place = best.partition_point(|&(key, _)| key > last);
        best.splice(place..place, firsts.into_iter().map(|(_, gene)| (last, gene)));
        best.truncate(n_keys);
    }
    let contenders = best.partition_point(|&(key, _)| key >= last);
    best[..contenders].sort_by_cached_key(|&(key, gene)| (!key, id_of(index, gene, &mut Vec::new()).bytes().to_vec()));
    Top { keys, genes: best.into_iter().map(|(_, gene)| gene).collect() }
}

#[inline(always)]
fn id_of<'a>(index: &'a GeneIndex, gene: u32, spare: &'a mut Vec<u8>) -> Text<'a> {
    let id = index.ids().get(index.first_row(gene) as usize, spare);
    // No text holds this byte, so genes without an id come last.
    if id.bytes().is_empty() { Text::new(&[u8::MAX]) } else { id }
}

/// The first 16 bytes, as a number that sorts as they do.
#[inline(always)]
fn start_of(id: Text) -> u128 {
    u128::from(id.word(0).swap_bytes()) << 64 | u128::from(id.word(1).swap_bytes())
}
