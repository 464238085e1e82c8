//! Each bin's events less its summed risk, which is all that the calibration error needs.
//!
//! With few bins and one sum each, the sums fit in registers, and the pass is as quick as reading the memory.

use fearless_simd::{Simd, f64x8, prelude::*};

use super::bins::{Binner, Block};
use crate::column::{BLOCK, Numbers, blocks};
use crate::simd::{self, prefetch, vectorized};
use crate::{Result, parallel};

/// The bins whose sums are held at once.
const AT_ONCE: usize = 10;

/// The gap of each bin, and the number of rows that have both an outcome and a risk. The gaps add across batches.
pub fn bin_gaps(labels: &Numbers, risks: &Numbers, edges: &[f64]) -> Result<(Vec<f64>, u64)> {
    let binner = Binner::new(labels, risks, edges)?;
    let n_bins = binner.n_bins;
    // Only the widest vectors compare with every edge more quickly than a row's bin is looked up.
    let few_bins = n_bins <= 3 * AT_ONCE && simd::has_avx512(simd::level());
    let parts = parallel::map(parallel::spans(risks.len(), n_bins), risks.len(), |span| {
        let (mut gaps, mut block, mut used) = (vec![0.0; n_bins + 1], Block::default(), span.len() as u64);
        let mut from_edge = vec![[[0.0; 8]; AT_ONCE]; if few_bins { n_bins.div_ceil(AT_ONCE) } else { 0 }];
        for rows in blocks(span) {
            if few_bins && rows.len() == BLOCK && labels.labels(rows.clone(), &mut block.outcomes)?.1 {
                let stored = risks.stored_floats(rows.clone());
                let values =
                    stored.unwrap_or_else(|| bytemuck::cast_slice(risks.floats(rows.clone(), &mut block.risks)));
                let mut groups = from_edge.iter_mut().zip(edges[..n_bins].chunks(AT_ONCE));
                let add = |(sums, edges)| vectorized!(simd => add_from_edges(simd, values, &block.outcomes, edges, binner.limits, sums));
                if groups.all(add) {
                    continue;
                }
            }
            binner.read(rows.clone(), &mut block)?;
            for ((&bin, &risk), &outcome) in block.bins.iter().zip(&block.risks).zip(&block.outcomes).take(rows.len()) {
                gaps[bin as usize] += f64::from(outcome) - risk;
                used -= u64::from(bin as usize == n_bins);
            }
        }
        for (bin, lanes) in from_edge.as_flattened().iter().enumerate().take(n_bins) {
            let total: f64 = lanes.iter().sum();
            gaps[bin] += total;
            // What lies beyond this edge was also counted in the bin before it.
            gaps[bin.checked_sub(1).unwrap_or(n_bins)] -= total;
        }
        Ok((gaps, used))
    });
    parts.into_iter().try_fold((vec![0.0; n_bins], 0), |(mut gaps, used), part: Result<(Vec<f64>, u64)>| {
        let (more_gaps, more_used) = part?;
        gaps.iter_mut().zip(more_gaps).for_each(|(gap, more)| *gap += more);
        Ok((gaps, used + more_used))
    })
}

/// Adds outcome less risk to the sum of each edge that the risk reaches. If a risk is missing or outside `limits`,
/// it adds nothing and returns false.
#[inline(always)]
fn add_from_edges<S: Simd>(
    simd: S,
    risks: &[[u8; 8]],
    outcomes: &[u8; BLOCK],
    edges: &[f64],
    limits: (f64, f64),
    sums: &mut [[f64; 8]; AT_ONCE],
) -> bool {
    let splat = |value: f64| f64x8::splat(simd, value);
    let edges: [_; AT_ONCE] = std::array::from_fn(|at| splat(edges.get(at).copied().unwrap_or(f64::INFINITY)));
    let mut totals: [f64x8<S>; AT_ONCE] = sums.map(|lanes| lanes.simd_into(simd));
    let (low, high, mut inside) = (splat(limits.0), splat(limits.1), u64::MAX);
    for (risks, outcomes) in risks.as_chunks::<8>().0.iter().zip(outcomes.as_chunks::<8>().0) {
        prefetch(risks.as_ptr().wrapping_add(BLOCK));
        let risk: f64x8<S> = bytemuck::cast::<_, [f64; 8]>(*risks).simd_into(simd);
        let outcome: f64x8<S> = std::array::from_fn(|lane| f64::from(outcomes[lane])).simd_into(simd);
        inside &= (risk.simd_ge(low) & risk.simd_le(high)).to_bitmask();
        for (total, &edge) in totals.iter_mut().zip(&edges) {
            *total = risk.simd_ge(edge).select(*total + (outcome - risk), *total);
        }
    }
    if inside == 0xff {
        *sums = totals.map(Into::into);
    }
    inside == 0xff
}
